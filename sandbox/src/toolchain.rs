//! Finds the installs behind `PATH`, so that tools work as people install them and the rest of HOME stays hidden.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use shipmoor_core::dirs;

use crate::folder;
use crate::mount_table::MountTable;

/// What shows that a folder is one install, and holds nothing else of the user's.
const INSTALL_MARKS: [&str; 11] = [
    "pyvenv.cfg",
    "conda-meta",
    "lib/node_modules",
    "include/node",
    "lib/rustlib",
    "pkg/tool",
    "lib/jvm.cfg",
    "bin/m2.conf",
    // pyenv and rbenv; asdf and mise; Volta.
    "versions",
    "installs",
    "tools/image",
];

/// What the programs in any other `bin` folder may need from beside it.
const BESIDE_BIN: [&str; 4] = ["lib", "lib64", "libexec", "include"];

/// Variables that name an install.
const INSTALL_VARIABLES: [&str; 7] = [
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "UV_PROJECT_ENVIRONMENT",
    "PYENV_ROOT",
    "GOROOT",
    "JAVA_HOME",
    "UV_PYTHON_INSTALL_DIR",
];

pub(crate) struct Toolchains {
    pub(crate) view: MountTable,
    /// The real path of each install, and of each folder of programs.
    pub(crate) found: BTreeSet<PathBuf>,
    /// Folders that are never shown whole, and nor is any above them.
    private: Vec<PathBuf>,
}

impl Toolchains {
    /// The system's folders, and what `path` leads to.
    pub(crate) fn on(path: &OsStr, private: &[PathBuf]) -> Self {
        let home = dirs::home();
        let always = [
            home.as_ref().map(|home| home.join(".local")),
            home,
            Some(env::temp_dir()),
            Some("/tmp".into()),
        ];
        let private = always
            .iter()
            .flatten()
            .chain(private)
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        let mut toolchains = Self {
            view: MountTable::of_system(),
            found: BTreeSet::new(),
            private,
        };
        env::split_paths(path).for_each(|folder| toolchains.add_programs(&folder));
        for install in INSTALL_VARIABLES.into_iter().filter_map(env::var_os) {
            toolchains.add_install(Path::new(&install));
        }
        toolchains
    }

    /// One program, and the install that it is part of.
    pub(crate) fn add_program(&mut self, program: &Path) {
        if let Some(install) = program.parent().and_then(install_around) {
            self.add_install(&install);
        }
        self.add_target_of(program);
    }

    /// The file that `program` is or leads to, and the install around that.
    fn add_target_of(&mut self, program: &Path) {
        let Some(real) = self
            .view
            .follow(program)
            .filter(|real| real.is_file() && !self.view.shows(real))
        else {
            return;
        };
        if let Some(install) = real.parent().and_then(install_around) {
            self.add_install(&install);
        }
        self.view.read(&real);
    }

    pub(crate) fn add_install(&mut self, install: &Path) {
        let Some(real) = self
            .view
            .follow(install)
            .filter(|real| !self.is_private(real))
        else {
            return;
        };
        if self.found.insert(real.clone()) {
            self.view.read(&real);
            self.add_interpreter_of(&real);
            self.add_linked_versions(&real);
        }
    }

    /// A version manager's versions that are links to other places. Where such a link leads nowhere,
    /// the manager runs another version and says nothing.
    fn add_linked_versions(&mut self, manager: &Path) {
        let children = |folder: PathBuf| folder::entries(&folder).map(|entry| entry.path());
        let versions = children(manager.join("versions"))
            .chain(children(manager.join("installs")).flat_map(children));
        for version in versions.filter(|version| version.is_symlink()) {
            let Some(real) = self.view.follow(&version) else {
                continue;
            };
            // It may be a prefix with other things in it, so it is shown as if it were on PATH.
            self.add_programs(&real.join("bin"));
        }
    }

    /// The Python that a virtual environment was made from.
    pub(crate) fn add_interpreter_of(&mut self, venv: &Path) {
        let Ok(settings) = fs::read_to_string(venv.join("pyvenv.cfg")) else {
            return;
        };
        let home = settings
            .lines()
            .filter_map(|line| line.split_once('='))
            .find(|(key, _)| key.trim() == "home");
        if let Some(install) = home.and_then(|(_, bin)| install_around(Path::new(bin.trim()))) {
            self.add_install(&install);
        }
        self.add_program(&venv.join("bin/python"));
    }

    fn add_programs(&mut self, folder: &Path) {
        let Some(real) = self
            .view
            .follow(folder)
            .filter(|real| self.found.insert(real.clone()))
        else {
            return;
        };
        // A distribution's own programs lead only to its own folders, and there are thousands of them.
        if real == Path::new("/usr/bin") || real == Path::new("/usr/sbin") {
            return;
        }
        let is_private = self.is_private(&real);
        if !is_private {
            self.view.read(&real);
        }
        match (
            install_around(&real).filter(|install| !self.is_private(install)),
            real.parent(),
        ) {
            (Some(install), _) => self.add_install(&install),
            (None, Some(prefix))
                if real.ends_with("bin") && Some(prefix) != dirs::home().as_deref() =>
            {
                BESIDE_BIN
                    .iter()
                    .for_each(|name| drop(self.view.read(&prefix.join(name))));
            }
            _ => {}
        }
        for entry in folder::entries(&real) {
            let is_program = || {
                fs::metadata(entry.path()).is_ok_and(|meta| meta.permissions().mode() & 0o111 != 0)
            };
            // Most links lead to a neighbour, which is in view already.
            let leads_away = || {
                entry.file_type().is_ok_and(|kind| kind.is_symlink())
                    && fs::read_link(entry.path()).is_ok_and(|to| to.components().count() > 1)
            };
            if (is_private || leads_away()) && is_program() {
                self.add_target_of(&entry.path());
            }
        }
    }

    fn is_private(&self, real: &Path) -> bool {
        self.private.iter().any(|private| private.starts_with(real))
    }
}

/// The install that a folder of programs belongs to, if it can be recognised.
fn install_around(programs: &Path) -> Option<PathBuf> {
    if let Some(packages) = outermost_node_modules(programs) {
        return Some(packages.to_owned());
    }
    let is_python = |prefix: &Path| {
        folder::entries(&prefix.join("lib")).any(|entry| {
            entry.file_name().to_string_lossy().starts_with("python")
                && entry.path().join("os.py").exists()
        })
    };
    let is_programs = ["bin", "sbin", "shims", "condabin", "libexec"]
        .iter()
        .any(|name| programs.ends_with(name));
    let prefix = programs.parent().filter(|_| is_programs)?;
    (INSTALL_MARKS.iter().any(|mark| prefix.join(mark).exists()) || is_python(prefix))
        .then(|| prefix.to_owned())
}

pub(crate) fn outermost_node_modules(path: &Path) -> Option<&Path> {
    path.ancestors()
        .filter(|folder| folder.ends_with("node_modules"))
        .last()
}
