//! Python's compiled files, as a build to cache. Without them every run compiles all that it imports.
//!
//! Python takes a compiled file if its source has the size and time that it had then. The build
//! cache dates a file as it was dated then only while it is unchanged, which makes that check exact.

use std::ffi::OsStr;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use shipmoor_core::git::Delta;

use crate::build_cache::BuildCache;
use crate::inventory::KeptKind;
use crate::sandbox::Shared;
use crate::tree::Revision;
use crate::{Tier, folder};

const FOLDER: &str = "__pycache__";
/// Fewer files than this compile in less time than one more run takes to start.
const FEWEST_FILES: usize = 20;
/// Files that can turn a warning into an error. Some warnings come only from compiling.
const SETTINGS: [&str; 9] = [
    ".shipmoor.yaml",
    "conftest.py",
    "pyproject.toml",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "setup.cfg",
    "tox.ini",
];

/// Whether compiling takes long enough for a cache of it to pay.
pub(crate) fn is_worth_caching(shared: &Shared) -> bool {
    let mut sources = 0;
    (shared.head.files).each(&mut PathBuf::new(), &mut |path, _| {
        sources += usize::from(path.extension().is_some_and(|it| it == "py"));
    });
    is_cacheable(shared) && (sources >= FEWEST_FILES || has_uncompiled_packages(shared))
}

/// Files can be dated for only one build, and an installed copy is not dated by its content.
fn is_cacheable(shared: &Shared) -> bool {
    let inventory = &shared.inventory;
    let has_other_builds = inventory.is_compiled()
        || inventory.has_go
        || inventory.paths(KeptKind::Configured).next().is_some();
    shared.support.tier == Tier::Overlay && !has_other_builds && shared.copies.is_empty()
}

/// uv installs packages without compiling them.
fn has_uncompiled_packages(shared: &Shared) -> bool {
    let root = shared.change.repo.root();
    let installs = shared.inventory.paths(KeptKind::Dependencies);
    let sites = installs.flat_map(|path| super::site_packages(&root.join(path)));
    sites
        .map(|site| site.join("_pytest"))
        .any(|pytest| pytest.is_dir() && !pytest.join(FOLDER).is_dir())
}

/// The folders of compiled files among what a run wrote to `upper`, as paths from there.
pub(crate) fn folders_to_keep(shared: &Shared, upper: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if is_cacheable(shared) {
        folder::walk(upper, |path, meta| {
            if meta.is_dir() && path.ends_with(FOLDER) && can_be_kept(path) {
                folders.extend(path.strip_prefix(upper).map(Path::to_owned));
            }
        });
    }
    folders
}

fn can_be_kept(compiled: &Path) -> bool {
    let has = |entry: &DirEntry, extension| entry.path().extension() == Some(OsStr::new(extension));
    // Numba keeps machine code here too, into which it has built other files.
    let is_only_bytecode = folder::entries(compiled).all(|entry| has(&entry, "pyc"));
    // What `setup` generates can differ between trees, and yet have the same size and time.
    let mut beside = folder::entries(compiled.parent().unwrap_or(compiled));
    is_only_bytecode && !beside.any(|entry| has(&entry, "py"))
}

/// Whether `revision` does the same with the compiled files in `cached` as without them.
pub(crate) fn fits(shared: &Shared, cached: &BuildCache, revision: &Revision) -> bool {
    let compiled = cached.builds.iter().filter(|path| path.ends_with(FOLDER));
    let packages: Vec<_> = compiled.filter_map(|path| path.parent()).collect();
    if packages.is_empty() {
        return true;
    }
    let repo = &shared.change.repo;
    // They would bring back a folder that is gone, and Python can import an empty one.
    let is_there = |package: &Path| {
        revision.files.folder(package).is_some()
            || shared.inventory.keeps(package) && repo.root().join(package).is_dir()
    };
    let sets_warnings = |delta: &Delta| SETTINGS.iter().any(|name| delta.path.ends_with(name));
    let deltas = repo.deltas(cached.tree, revision.tree);
    is_cacheable(shared)
        && packages.into_iter().all(is_there)
        && deltas.is_ok_and(|deltas| !deltas.iter().any(sets_warnings))
}
