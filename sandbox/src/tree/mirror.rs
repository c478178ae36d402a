//! Private copies of dependency and build folders, for the tiers that have no copy-on-write.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::sync::version_of;
use super::{Folder, Node};
use crate::{folder, python};

/// A script or path file longer than this is no pointer.
const POINTER_BYTES: u64 = 256 << 10;

/// The tree is not at the repository's path, so whatever names that path must be made to name the
/// tree.
#[derive(Clone)]
pub(crate) struct Move {
    pub(crate) from: PathBuf,
    pub(crate) to: PathBuf,
}

impl Move {
    pub(crate) fn apply(&self, text: &OsStr) -> OsString {
        OsString::from_vec(self.rewrite(text.as_encoded_bytes()))
    }

    fn rewrite(&self, text: &[u8]) -> Vec<u8> {
        let [from, to] = [&self.from, &self.to].map(|path| path.as_os_str().as_encoded_bytes());
        let is_in_name =
            |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte) || !byte.is_ascii();
        let mut result = Vec::new();
        let mut done = 0;
        for start in memchr::memmem::find_iter(text, from) {
            let end = start + from.len();
            let is_whole = !text[..start].last().is_some_and(is_in_name)
                && !text.get(end).is_some_and(is_in_name);
            if is_whole && !text[start..].starts_with(to) {
                result.extend([&text[done..start], to].concat());
                done = end;
            }
        }
        result.extend(&text[done..]);
        result
    }

    /// The file's new content, if it is a script or path file that names the old place.
    fn rewrite_file(&self, path: &Path, meta: &Metadata) -> Option<Vec<u8>> {
        let name = path.file_name()?.to_str()?;
        let parent = path.parent()?;
        let is_pointer = parent.ends_with("bin")
            || parent.ends_with(".bin")
            || parent.ends_with("site-packages") && python::is_pointer(name);
        if !is_pointer || meta.len() > POINTER_BYTES {
            return None;
        }
        let old = fs::read(path).ok()?;
        Some(self.rewrite(&old)).filter(|new| *new != old && !old.contains(&0))
    }
}

/// Describes a copy of whatever is at `path`. Sockets and devices are left out.
pub(crate) fn mirror(path: &Path, moved: Option<&Move>) -> Option<Node> {
    describe(path.to_owned(), &fs::symlink_metadata(path).ok()?, moved)
}

fn describe(path: PathBuf, meta: &Metadata, moved: Option<&Move>) -> Option<Node> {
    if meta.is_symlink() {
        let target = fs::read_link(&path).ok()?;
        let Some(moved) = moved else {
            return Some(Node::Link(target));
        };
        // A relative link that leaves the repository would lead nowhere from the new place.
        let outside = path
            .canonicalize()
            .ok()
            .filter(|real| !real.starts_with(&moved.from));
        let leaves = target.starts_with("..").then_some(outside).flatten();
        return Some(Node::Link(
            leaves.unwrap_or_else(|| moved.apply(target.as_os_str()).into()),
        ));
    }
    if meta.is_dir() {
        // rustc's incremental state is most of a `target`, and a copy of it saves less than it
        // costs.
        let is_profile = path.join(".fingerprint").exists();
        let entries = folder::entries(&path)
            .filter(|entry| !(is_profile && entry.file_name() == "incremental"));
        let nodes = entries.filter_map(|entry| {
            Some((
                entry.file_name(),
                describe(entry.path(), &entry.metadata().ok()?, moved)?,
            ))
        });
        return Some(Node::Folder(Folder(nodes.collect())));
    }
    if !meta.is_file() {
        return None;
    }
    Some(
        match moved.and_then(|moved| moved.rewrite_file(&path, meta)) {
            Some(bytes) => Node::Made {
                bytes,
                executable: meta.permissions().mode() & 0o100 != 0,
            },
            None => Node::Copy {
                from: path,
                version: version_of(meta),
            },
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_path_is_moved() {
        let moved = Move {
            from: "/app".into(),
            to: "/app/.cache/tree".into(),
        };
        let text = "#!/app/bin/python\n'/app' /apple /srv/app /app/.cache/tree/x:/app";
        let expected = "#!/app/.cache/tree/bin/python\n'/app/.cache/tree' /apple /srv/app /app/.cache/tree/x:/app/.cache/tree";
        assert_eq!(moved.apply(text.as_ref()), expected);
    }
}
