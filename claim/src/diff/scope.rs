//! What a check of one folder, as in `claim-check src`, still has to look at outside it.

use std::path::Path;

use shipmoor_core::Result;
use shipmoor_core::change::Change;
use shipmoor_core::files;
use shipmoor_core::git::FileChange;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::paths::file_name;
use shipmoor_runner::looks_like_a_test;

/// Beside manifests, the files that make a folder a project of its own.
const MARKERS: [&str; 4] = ["Makefile", "pytest.ini", "tox.ini", "manage.py"];

/// The nearest folder that holds both the scope and a project. Base decides, since a change could
/// otherwise hide the tests above it by adding a manifest.
pub(crate) fn project(change: &Change) -> Result<String> {
    if change.scope.is_empty() {
        return Ok(String::new());
    }
    let mut paths = change.base().paths()?;
    if !paths.iter().any(|it| files::is_within(it, &change.scope)) {
        paths = change.head().paths()?;
    }
    paths.retain(|it| {
        FileKind::of(it) == Some(FileKind::Manifest) || MARKERS.contains(&file_name(it))
    });
    let mut folders = Path::new(&change.scope)
        .ancestors()
        .filter_map(Path::to_str);
    let found = folders.find(|folder| paths.iter().any(|it| files::is_within(it, folder)));
    Ok(found.unwrap_or_default().to_owned())
}

/// The changed files outside the scope: the tests of its project, which count, and the others.
pub(crate) fn outside(change: &Change) -> Result<(Vec<FileChange>, Vec<FileChange>)> {
    if change.scope.is_empty() {
        return Ok(Default::default());
    }
    let project = project(change)?;
    let all = change.repo.diff(change.base_tree, change.head_tree)?;
    let outside = all.into_iter().filter(|file| !change.is_in_scope(file));
    Ok(outside.partition(|file| {
        let path = file.old_path();
        !change.files.is_empty() && looks_like_a_test(path) && files::is_within(path, &project)
    }))
}
