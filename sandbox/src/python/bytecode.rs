//! Python's compiled files, as a build to cache. Without them every run compiles all that it imports.
//!
//! Python takes a compiled file if its source has the size and time that it had then. The build
//! cache dates a file as it was dated then only while it is unchanged, which makes that check exact.

use std::path::{Path, PathBuf};

use crate::build_cache::BuildCache;
use crate::inventory::KeptKind;
use crate::sandbox::Shared;
use crate::tree::Folder;
use crate::{Tier, folder};

const FOLDER: &str = "__pycache__";
/// Fewer files than this compile in less time than one more run takes to start.
const FEWEST_FILES: usize = 20;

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
            if meta.is_dir() && path.ends_with(FOLDER) && !is_beside_written_source(path) {
                folders.extend(path.strip_prefix(upper).map(Path::to_owned));
            }
        });
    }
    folders
}

/// What `setup` generates can differ between trees, and yet have the same size and time.
fn is_beside_written_source(compiled: &Path) -> bool {
    let mut beside = folder::entries(compiled.parent().unwrap_or(compiled));
    beside.any(|entry| entry.path().extension().is_some_and(|it| it == "py"))
}

/// Whether the compiled files in `cached`, if it has any, can lie beneath `files`. They would bring
/// back a folder that is gone, and Python can import an empty one.
pub(crate) fn fits(shared: &Shared, cached: &BuildCache, files: &Folder) -> bool {
    let root = shared.change.repo.root();
    let is_there = |package: &Path| {
        files.folder(package).is_some()
            || shared.inventory.keeps(package) && root.join(package).is_dir()
    };
    let compiled = cached.builds.iter().filter(|path| path.ends_with(FOLDER));
    let mut packages = compiled.filter_map(|path| path.parent()).peekable();
    packages.peek().is_none() || is_cacheable(shared) && packages.all(is_there)
}
