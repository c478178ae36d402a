//! The parts of the host's file system that a command sees. The deepest path decides.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::folder;
use crate::plan::Mount;

const SYSTEM: [&str; 16] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/opt",
    "/sys",
    "/nix/store",
    "/gnu/store",
    "/snap",
    "/home/linuxbrew/.linuxbrew",
    // Links that lead out of the folders above.
    "/etc/resolv.conf",
    "/etc/localtime",
    "/run/current-system",
];

/// The kernel's limit on links in one path.
const MOST_LINKS: usize = 40;

/// Every key is a real path: no link lies on the way to it.
#[derive(Clone, Debug, Default)]
pub(crate) struct MountTable(BTreeMap<PathBuf, Mount>);

impl MountTable {
    pub(crate) fn of_system() -> Self {
        let mut mounts = Self::default();
        for path in SYSTEM {
            mounts.read(Path::new(path));
        }
        // Root owns these, and so needs no capability to read them.
        if nix::unistd::geteuid().is_root() {
            let keys = ["/etc/ssh", "/etc/ssl/private", "/etc/pki/tls/private"].map(Path::new);
            let keys = keys
                .into_iter()
                .flat_map(folder::entries)
                .map(|entry| entry.path());
            let keys = keys.filter(|path| {
                !path.starts_with("/etc/ssh") || path.to_string_lossy().ends_with("_key")
            });
            let hashes = ["shadow", "shadow-", "gshadow", "gshadow-"]
                .map(|name| Path::new("/etc").join(name));
            for secret in keys.chain(hashes) {
                mounts.hide(&secret);
            }
        }
        mounts
    }

    /// Lets `path` be read under that name, unless something else is already said of it. Gives its
    /// real path.
    pub(crate) fn read(&mut self, path: &Path) -> Option<PathBuf> {
        let real = self.follow(path)?;
        if real.parent().is_none() {
            // These come from the sandbox itself, or hold the sockets of the host's services.
            let own = ["proc", "dev", "tmp", "run"];
            let entries = folder::entries(&real)
                .filter(|entry| !own.iter().any(|name| entry.file_name() == *name));
            let entries = entries
                .map(|entry| entry.path())
                .filter(|path| path.canonicalize().is_ok_and(|to| to != real));
            for path in entries {
                self.read(&path);
            }
        } else {
            self.0
                .entry(real.clone())
                .or_insert_with(|| Mount::Read(real.clone()));
        }
        Some(real)
    }

    /// Puts what `mount` makes of the real path of `path` there, whatever was said of it before.
    pub(crate) fn replace(&mut self, path: &Path, mount: impl FnOnce(PathBuf) -> Mount) {
        if let Some(real) = self.follow(path) {
            self.put(real.clone(), mount(real));
        }
    }

    /// `path` must be real, or absent from the host.
    pub(crate) fn put(&mut self, path: PathBuf, mount: Mount) {
        self.0.insert(path, mount);
    }

    /// Hides `path`, and forgets what was allowed beneath it.
    pub(crate) fn hide(&mut self, path: &Path) {
        if let Ok(real) = path.canonicalize() {
            self.0
                .retain(|inner, mount| !inner.starts_with(&real) || *mount == Mount::Hidden);
            self.put(real, Mount::Hidden);
        }
    }

    /// Hides `folder`, but for what was allowed beneath it, unless it was itself allowed by name.
    pub(crate) fn close(&mut self, folder: &Path) {
        if let Ok(real) = folder.canonicalize() {
            self.0.entry(real).or_insert(Mount::Hidden);
        }
    }

    pub(crate) fn take_within(&mut self, folder: &Path) -> Vec<(PathBuf, Mount)> {
        self.0
            .extract_if(.., |path, _| path.starts_with(folder))
            .collect()
    }

    /// Whether the host's own `real` path is seen.
    pub(crate) fn shows(&self, real: &Path) -> bool {
        real.ancestors()
            .find_map(|path| self.0.get_key_value(path))
            .is_some_and(|(path, mount)| match mount {
                Mount::Read(source) | Mount::Write(source) => source == path,
                _ => false,
            })
    }

    /// The real path of `path`. The links on the way to it become part of the table.
    pub(crate) fn follow(&mut self, path: &Path) -> Option<PathBuf> {
        // What is read already is known to be real, which spares most of the system calls of a
        // start.
        let is_read = |folder: &&Path| match self.0.get(*folder) {
            Some(Mount::Read(source)) => source == folder,
            _ => false,
        };
        let known = path
            .ancestors()
            .find(is_read)
            .or(path.is_absolute().then_some(Path::new("/")))?;
        let mut real = known.to_owned();
        let mut rest = path.strip_prefix(known).ok()?.to_owned();
        let mut links = Vec::new();
        while let Some(component) = rest.components().next() {
            let after: PathBuf = rest.components().skip(1).collect();
            match component {
                Component::ParentDir => drop(real.pop()),
                Component::CurDir => {}
                _ => real.push(component),
            }
            rest = after;
            if real.parent().is_some() && fs::symlink_metadata(&real).ok()?.is_symlink() {
                let target = fs::read_link(&real)
                    .ok()
                    .filter(|_| links.len() < MOST_LINKS)?;
                rest = target.join(rest);
                links.push((real.clone(), Mount::Link(target)));
                real.pop();
            }
        }
        self.0.extend(links);
        Some(real)
    }

    /// The mounts to make, parents first, less those that would change nothing.
    pub(crate) fn needed(&self) -> Vec<(PathBuf, Mount)> {
        let is_needed = |(path, mount): &(&PathBuf, &Mount)| {
            let above = path
                .ancestors()
                .skip(1)
                .find_map(|folder| self.0.get_key_value(folder));
            let is_seen = path.parent().is_some_and(|parent| self.shows(parent));
            match mount {
                Mount::Hidden => {
                    is_seen || matches!(above, Some((_, Mount::Layers { .. }))) && path.is_file()
                }
                Mount::Link(_) => !is_seen,
                Mount::Read(source) => {
                    !(is_seen && source == *path && matches!(above, Some((_, Mount::Read(_)))))
                }
                _ => true,
            }
        };
        self.0
            .iter()
            .filter(is_needed)
            .map(|(path, mount)| (path.clone(), mount.clone()))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_path_through_links_brings_its_links_and_nothing_beside_them() {
        let scratch = tempfile::tempdir().unwrap();
        let at = |path: &str| scratch.path().canonicalize().unwrap().join(path);
        fs::create_dir_all(at("real/tool/bin")).unwrap();
        fs::create_dir(at("links")).unwrap();
        symlink("../real", at("links/current")).unwrap();
        symlink("loop", at("loop")).unwrap();

        let mut mounts = MountTable::default();
        assert_eq!(
            mounts.read(&at("links/current/tool")),
            Some(at("real/tool"))
        );
        assert_eq!(mounts.read(&at("real/tool/bin")), Some(at("real/tool/bin")));
        assert_eq!(mounts.read(&at("loop")), None);
        mounts.hide(&at("loop"));
        assert_eq!(
            mounts.needed(),
            [
                (at("links/current"), Mount::Link("../real".into())),
                (at("real/tool"), Mount::Read(at("real/tool")))
            ]
        );
    }
}
