//! Sorts what the working copy holds beyond the revision into what tests may see and what stays
//! hidden.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use shipmoor_core::change::Change;
use shipmoor_core::git::Ignores;

use crate::toolchain::outermost_node_modules;
use crate::tree::{Folder, Node};
use crate::{BUILD_FOLDER, Error, Result, folder, live_build, python};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KeptKind {
    /// Installed packages, or a small file that installing made.
    Dependencies,
    /// A compiled extension module. Nothing rebuilds it for the revision.
    Extension,
    /// Output of a tool that goes by file times to tell what to rebuild.
    Build,
    /// Named by `sandbox.keep`.
    Configured,
}

/// Paths are from the root.
#[derive(Default)]
pub(crate) struct Inventory {
    pub(crate) kept: BTreeMap<PathBuf, KeptKind>,
    /// Ignored paths that stay hidden, and that a test might miss.
    pub(crate) hidden: Vec<PathBuf>,
    pub(crate) has_rust: bool,
    pub(crate) has_go: bool,
    pub(crate) has_python: bool,
    /// The working copy's folders that hold a build of Maven's or Gradle's.
    pub(crate) java_builds: Vec<PathBuf>,
    /// The [`BUILD_FOLDER`] of each CMake or Gradle project.
    pub(crate) build_folders: Vec<PathBuf>,
}

/// Ignored names that installing dependencies leaves in a project.
const INSTALLED: [&str; 14] = [
    "vendor",
    "__pypackages__",
    ".pixi",
    ".yarn",
    ".pnp.cjs",
    ".pnp.loader.mjs",
    "Cargo.lock",
    "go.work",
    "go.work.sum",
    "uv.lock",
    "_version.py",
    ".python-version",
    ".tool-versions",
    ".nvmrc",
];

const GRADLE_FILES: [&str; 4] = [
    "settings.gradle",
    "settings.gradle.kts",
    "build.gradle",
    "build.gradle.kts",
];

struct Walker<'a> {
    root: &'a Path,
    ignores: [Ignores; 2],
    keep: GlobSet,
    clean: bool,
    inventory: Inventory,
}

impl Inventory {
    /// Looks in each folder of `head`. `keep` holds paths or globs from the root.
    pub(crate) fn take(change: &Change, head: &Folder, keep: &[&str], clean: bool) -> Result<Self> {
        let repo = &change.repo;
        let mut globs = GlobSetBuilder::new();
        let mut inventory = Inventory::default();
        for pattern in keep {
            let refused = |reason| Error::Config {
                key: "keep",
                value: (*pattern).to_owned(),
                reason,
            };
            let path: PathBuf = Path::new(pattern)
                .components()
                .filter(|part| *part != Component::CurDir)
                .collect();
            if path.as_os_str().is_empty() || path.iter().any(|name| name == ".." || name == ".git")
            {
                return Err(refused(
                    "it takes paths inside the work tree, absolute paths, and paths under ~/",
                ));
            }
            let text = path.to_string_lossy();
            let glob = GlobBuilder::new(text.trim_end_matches("/**"))
                .literal_separator(true)
                .build();
            globs.add(glob.map_err(|_| refused("it is not a valid glob"))?);
            // The walk below does not enter ignored folders, and this may lie inside one.
            let parent = repo.root().join(path.parent().unwrap_or(&path));
            if head.get(&path).is_none()
                && folder::is_real(&parent)
                && repo.root().join(&path).exists()
            {
                inventory.kept.insert(path, KeptKind::Configured);
            }
        }
        let mut walker = Walker {
            root: repo.root(),
            ignores: [change.base_tree, change.head_tree].map(|tree| repo.ignores(tree)),
            keep: globs.build().map_err(std::io::Error::other)?,
            clean,
            inventory,
        };
        walker.visit(Path::new(""), head)?;
        Ok(walker.inventory)
    }

    /// Whether `path` is kept, or lies in a folder that is.
    pub(crate) fn keeps(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.kept.contains_key(above))
    }

    /// Whether cargo, CMake or Gradle builds part of the project.
    pub(crate) fn is_compiled(&self) -> bool {
        self.has_rust || !self.build_folders.is_empty()
    }

    /// Whether the working copy has a build that workspaces start from.
    pub(crate) fn has_live_build(&self) -> bool {
        self.paths(KeptKind::Build).next().is_some()
    }

    pub(crate) fn paths(&self, kind: KeptKind) -> impl Iterator<Item = &PathBuf> {
        self.kept
            .iter()
            .filter(move |(_, other)| **other == kind)
            .map(|(path, _)| path)
    }
}

impl Walker<'_> {
    fn visit(&mut self, at: &Path, tracked: &Folder) -> Result<()> {
        self.inventory.has_rust |= tracked.has("Cargo.toml");
        self.inventory.has_go |= tracked.has("go.mod");
        self.inventory.has_python |= python::is_project(tracked);
        let has_gradle = GRADLE_FILES.iter().any(|name| tracked.has(name));
        if has_gradle || tracked.has("pom.xml") {
            self.inventory.java_builds.push(self.root.join(at));
        }
        if has_gradle || tracked.has("CMakeLists.txt") {
            self.inventory.build_folders.push(at.join(BUILD_FOLDER));
        }
        for entry in folder::entries(&self.root.join(at)) {
            let name = entry.file_name();
            let is_folder = entry.file_type()?.is_dir();
            let node = tracked.0.get(&name);
            // A link named `node_modules` gets past the pattern `node_modules/`, and so into the
            // tree.
            if name == ".git" || !is_folder && node.is_some() && !entry.file_type()?.is_symlink() {
                continue;
            }
            let path = at.join(&name);
            match node {
                // An ignored folder may hold a few tracked files, such as a patched package.
                Some(Node::Folder(inner)) if is_folder => {
                    if self.keep.is_match(&path)
                        || name == "node_modules" && self.is_ignored(&path, true)?
                    {
                        self.keep_ignored_in(&path, inner)?;
                    } else {
                        self.visit(&path, inner)?;
                    }
                }
                Some(_) if is_installed_packages(&entry.path()) => {
                    self.inventory.kept.insert(path, KeptKind::Dependencies);
                }
                Some(_) => {}
                None => self.classify(path, is_folder)?,
            }
        }
        Ok(())
    }

    fn keep_ignored_in(&mut self, at: &Path, tracked: &Folder) -> Result<()> {
        for entry in folder::entries(&self.root.join(at)) {
            let path = at.join(entry.file_name());
            let is_folder = entry.file_type()?.is_dir();
            match tracked.0.get(&entry.file_name()) {
                Some(Node::Folder(inner)) if is_folder => self.keep_ignored_in(&path, inner)?,
                None if self.is_ignored(&path, is_folder)? => {
                    self.inventory.kept.insert(path, KeptKind::Configured);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn classify(&mut self, path: PathBuf, is_folder: bool) -> Result<()> {
        let live = self.root.join(&path);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_output = ["CACHEDIR.TAG", ".rustc_info.json"]
            .iter()
            .any(|mark| live.join(mark).exists());
        let kind = if self.keep.is_match(&path) {
            KeptKind::Configured
        } else if is_installed_packages(&live) {
            KeptKind::Dependencies
        } else if name == "target" && is_folder && is_output {
            if !live_build::is_of_use(&live) {
                return Ok(());
            }
            KeptKind::Build
        } else if name.ends_with("cache__")
            || name.ends_with("_cache")
            || !self.is_ignored(&path, live.is_dir())?
        {
            return Ok(());
        } else if INSTALLED.contains(&&*name) || name.ends_with(".egg-info") {
            KeptKind::Dependencies
        } else if !is_folder && (name.ends_with(".so") || name.ends_with(".node")) {
            KeptKind::Extension
        } else {
            self.keep_fetched_sources(&path);
            self.inventory.hidden.push(path);
            return Ok(());
        };
        if !(self.clean && matches!(kind, KeptKind::Build | KeptKind::Extension)) {
            self.inventory.kept.insert(path, kind);
        }
        Ok(())
    }

    /// Keeps what CMake's FetchContent has downloaded into a build in or just beneath `path`.
    fn keep_fetched_sources(&mut self, path: &Path) {
        if self.inventory.build_folders.is_empty() {
            return;
        }
        let live = self.root.join(path);
        let builds = folder::entries(&live).map(|entry| entry.path());
        for build in builds.chain([live.clone()]) {
            let downloads = build.join("_deps");
            if !folder::is_real(&downloads) {
                continue;
            }
            for entry in folder::entries(&downloads) {
                if entry.file_name().to_string_lossy().ends_with("-src")
                    && entry.file_type().is_ok_and(|kind| kind.is_dir())
                    && let Ok(source) = entry.path().strip_prefix(self.root)
                {
                    self.inventory
                        .kept
                        .insert(source.to_owned(), KeptKind::Dependencies);
                }
            }
        }
    }

    fn is_ignored(&mut self, path: &Path, is_folder: bool) -> Result<bool> {
        let [base, head] = &mut self.ignores;
        Ok(base.hides(path, is_folder)? || head.hides(path, is_folder)?)
    }
}

/// Whether `path` is, or leads to, a folder of installed packages. A link has to prove it: a change
/// can add a link of any name, to any place.
pub(crate) fn is_installed_packages(path: &Path) -> bool {
    let is_package = |entry: fs::DirEntry| {
        ["package.json", "index.js"]
            .iter()
            .any(|file| entry.path().join(file).exists())
    };
    let Ok(real) = path.canonicalize() else {
        return false;
    };
    let is_home = || shipmoor_core::dirs::home().is_some_and(|home| home.starts_with(&real));
    let is_for_node = path.ends_with("node_modules")
        && (real.ends_with("node_modules") || !is_home() && folder::entries(&real).any(is_package));
    real.is_dir()
        && (is_for_node
            || ["pyvenv.cfg", "conda-meta"]
                .iter()
                .any(|mark| real.join(mark).exists()))
}

/// The places outside `root` that the links in a `node_modules` lead to, as `npm link` and shared
/// stores leave them.
pub(crate) fn linked_packages(node_modules: &Path, root: &Path) -> Vec<PathBuf> {
    let entries = folder::entries(node_modules).flat_map(|entry| {
        let is_group =
            entry.file_name().to_string_lossy().starts_with('@') || entry.file_name() == ".bin";
        if is_group {
            folder::entries(&entry.path()).collect()
        } else {
            vec![entry]
        }
    });
    let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    links
        .filter_map(|link| {
            link.path()
                .canonicalize()
                .ok()
                .filter(|real| !real.starts_with(root))
        })
        .filter_map(|real| {
            let store = outermost_node_modules(&real).map(Path::to_owned);
            store.or_else(|| real.join("package.json").exists().then_some(real))
        })
        .collect()
}
