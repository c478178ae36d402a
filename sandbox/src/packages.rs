//! The downloaded packages and build caches that tools keep in HOME, without the credentials that lie beside them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use shipmoor_core::{dirs, mask};

use crate::mount_table::MountTable;
use crate::plan::{Environment, Mount};
use crate::{folder, python};

/// What chooses a tool's version, and the environments of Poetry and Pipenv.
const IN_HOME: [&str; 4] = [
    ".tool-versions",
    ".config/mise/config.toml",
    ".cache/pypoetry/virtualenvs",
    ".local/share/virtualenvs",
];

pub(crate) struct Packages {
    rustup: Option<PathBuf>,
    cargo: Option<PathBuf>,
    go_modules: Option<PathBuf>,
    /// The pnpm and Yarn that Corepack has fetched.
    corepack: Option<PathBuf>,
    /// The user's own Go build cache.
    pub(crate) go_builds: Option<PathBuf>,
}

impl Packages {
    pub(crate) fn find() -> Self {
        let in_home = |path: &str| Some(dirs::home()?.join(path));
        let named = |variable: &str| env::var_os(variable).map(PathBuf::from);
        let first = |places: Vec<Option<PathBuf>>| {
            places
                .into_iter()
                .flatten()
                .find(|path| path.is_absolute() && path.is_dir())
        };
        // HOME may be a scratch folder while PATH still leads to the real toolchain.
        let path = env::var_os("PATH").unwrap_or_default();
        let cargo_home = env::split_paths(&path).find(|folder| folder.ends_with(".cargo/bin"));
        let beside_cargo = |name: &str| Some(cargo_home.as_ref()?.parent()?.with_file_name(name));
        let go_path = env::var_os("GOPATH").and_then(|list| env::split_paths(&list).next());
        let caches = named("XDG_CACHE_HOME").or_else(|| in_home(".cache"));
        Self {
            rustup: first(vec![
                named("RUSTUP_HOME"),
                beside_cargo(".rustup"),
                in_home(".rustup"),
            ]),
            cargo: first(vec![
                named("CARGO_HOME"),
                in_home(".cargo"),
                beside_cargo(".cargo"),
            ]),
            go_modules: first(vec![
                named("GOMODCACHE"),
                go_path.map(|path| path.join("pkg/mod")),
                in_home("go/pkg/mod"),
            ]),
            corepack: first(vec![
                named("COREPACK_HOME"),
                caches.as_ref().map(|path| path.join("node/corepack")),
            ]),
            go_builds: first(vec![
                named("GOCACHE"),
                caches.map(|path| path.join("go-build")),
            ])
            .and_then(|path| path.canonicalize().ok()),
        }
    }

    /// Shows them read-only, at their own paths: a build is reused only if its dependencies have not moved.
    pub(crate) fn show(&self, view: &mut MountTable, env: &mut Environment) {
        for (variable, path) in [
            ("RUSTUP_HOME", &self.rustup),
            ("CARGO_HOME", &self.cargo),
            ("GOMODCACHE", &self.go_modules),
            ("COREPACK_HOME", &self.corepack),
        ] {
            env.extend(path.iter().map(|path| (variable.into(), path.into())));
        }
        let in_cargo = ["bin", "registry", "git", "config.toml", "config"]
            .map(|name| Some(self.cargo.as_ref()?.join(name)));
        let in_home = IN_HOME.map(|name| Some(dirs::home()?.join(name)));
        for path in [&self.rustup, &self.go_modules, &self.corepack]
            .into_iter()
            .chain(&in_cargo)
            .chain(&in_home)
            .flatten()
        {
            if !holds_a_secret(path) {
                view.read(path);
            }
        }
        if let Some(cargo) = &self.cargo {
            ["credentials.toml", "credentials"]
                .iter()
                .for_each(|name| view.hide(&cargo.join(name)));
        }
    }

    /// The programs that `cargo install --path` built from a folder of the working copy at `root`.
    pub(crate) fn installed_from(&self, root: &Path) -> Vec<PathBuf> {
        #[derive(Default, Deserialize)]
        struct Installed {
            /// Programs by `NAME VERSION (SOURCE)`.
            v1: BTreeMap<String, Vec<String>>,
        }
        let Some(cargo) = &self.cargo else {
            return Vec::new();
        };
        let listing = fs::read_to_string(cargo.join(".crates.toml")).unwrap_or_default();
        let installed: Installed = toml::from_str(&listing).unwrap_or_default();
        let is_ours = |package: &str| {
            let source = package.split_once("(path+file://").map(|(_, it)| it);
            let folder = source.unwrap_or_default().trim_end_matches(')');
            Path::new(&*percent_decode_str(folder).decode_utf8_lossy()).starts_with(root)
        };
        let ours = installed.v1.iter().filter(|(package, _)| is_ours(package));
        let names = ours.flat_map(|(_, names)| names);
        names.map(|name| cargo.join("bin").join(name)).collect()
    }

    /// Cargo keeps its locks and its usage database at the top of its home.
    pub(crate) fn give_cargo_a_home(&self, view: &mut MountTable) {
        self.cargo
            .iter()
            .for_each(|cargo| view.replace(cargo, |_| Mount::Memory));
    }

    /// Those that a build unpacks into or locks.
    pub(crate) fn written_by(&self, rust: bool, go: bool) -> Vec<PathBuf> {
        let of_rust =
            ["registry", "git"].map(|name| Some(self.cargo.as_ref().filter(|_| rust)?.join(name)));
        let of_go = self.go_modules.clone().filter(|_| go);
        of_rust
            .into_iter()
            .chain([of_go])
            .flatten()
            .filter_map(|path| path.canonicalize().ok())
            .collect()
    }

    /// Paths whose times change when a toolchain or an environment is installed, set up or chosen.
    pub(crate) fn landmarks(&self) -> Vec<PathBuf> {
        let children = |path: &Path| folder::entries(path).map(|entry| entry.path());
        let mut paths = Vec::new();
        if let Some(rustup) = &self.rustup {
            paths.extend(children(&rustup.join("toolchains")).map(|it| it.join("bin")));
            paths.push(rustup.join("settings.toml"));
        }
        if let Some(cargo) = &self.cargo {
            paths.extend(["config.toml", "config", "bin"].map(|name| cargo.join(name)));
        }
        for place in IN_HOME
            .iter()
            .filter_map(|name| Some(dirs::home()?.join(name)))
        {
            paths.extend(children(&place).flat_map(|venv| python::site_packages(&venv)));
            paths.push(place);
        }
        paths
    }
}

/// The files above the repository that choose a tool's version for all that lies beneath them.
pub(crate) fn version_files_above(root: &Path) -> Vec<PathBuf> {
    const NAMES: [&str; 6] = [
        ".python-version",
        ".tool-versions",
        ".nvmrc",
        ".node-version",
        "rust-toolchain",
        "rust-toolchain.toml",
    ];
    root.ancestors()
        .skip(1)
        .flat_map(|folder| NAMES.map(|name| folder.join(name)))
        .filter(|file| file.is_file() && !file.is_symlink())
        .collect()
}

fn holds_a_secret(file: &Path) -> bool {
    let is_secret = |key: &str| {
        ["token", "password", "secret"]
            .iter()
            .any(|word| key.to_lowercase().contains(word))
    };
    let text = fs::read_to_string(file).unwrap_or_default();
    let mut settings = text.lines().filter_map(|line| line.rsplit_once('='));
    settings.any(|(key, _)| is_secret(key)) || !mask::secrets(&text).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_in_an_address_is_a_secret() {
        let holds = |text: &str| {
            let file = tempfile::NamedTempFile::new().unwrap();
            fs::write(&file, text).unwrap();
            holds_a_secret(file.path())
        };
        let password = shipmoor_core::digest::hex("made up");
        assert!(holds(&format!(
            "[env]\nDB = \"postgres://shop:{password}@db/shop\"\n"
        )));
        assert!(holds(&format!("[env]\nMAIL_API_KEY = \"{password}\"\n")));
        assert!(!holds("[tools]\nnode = \"22\"\n"));
    }
}
