//! The working copy's `target`: whether it is worth starting from, and whether the user's cargo has moved it on.

use std::collections::BTreeSet;
use std::fs::{DirEntry, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::folder;

/// A build that is under way may write while it is looked at.
const CLOCK_SLACK: Duration = Duration::from_secs(1);

pub(crate) fn is_of_use(target: &Path) -> bool {
    // No file of the revision could look newer than a build from the future.
    !has_changed_since(target, SystemTime::now() + CLOCK_SLACK) && !is_only_checked(target)
}

/// Whether anything that can be linked or run was built in `target` after `time`.
pub(crate) fn has_changed_since(target: &Path, time: SystemTime) -> bool {
    let is_later = |meta: Metadata| meta.modified().is_ok_and(|modified| modified > time);
    let changed = output_folders(target).filter(|deps| deps.metadata().is_ok_and(is_later));
    changed
        .flat_map(|deps| folder::entries(&deps))
        .any(|entry| is_code(&entry) && entry.metadata().is_ok_and(is_later))
}

/// An editor's `cargo check` compiles only macros and build scripts. Tests would build the rest on every run.
fn is_only_checked(target: &Path) -> bool {
    let (mut built, mut checked) = (BTreeSet::new(), BTreeSet::new());
    for entry in output_folders(target).flat_map(|deps| folder::entries(&deps)) {
        let file = entry.file_name().to_string_lossy().into_owned();
        let name = file
            .split('-')
            .next()
            .unwrap_or_default()
            .trim_start_matches("lib")
            .to_owned();
        if is_code(&entry) {
            built.insert(name);
        } else if file.ends_with(".rmeta") {
            checked.insert(name);
        }
    }
    checked.difference(&built).count() > built.len()
}

/// The `deps` of each profile, whose folder is in `target` or in that of a platform.
fn output_folders(target: &Path) -> impl Iterator<Item = PathBuf> {
    let inside = |folder: &Path| folder::entries(folder).map(|entry| entry.path());
    inside(target)
        .flat_map(move |first| inside(&first).chain([first]))
        .map(|profile| profile.join("deps"))
}

fn is_code(entry: &DirEntry) -> bool {
    entry
        .path()
        .extension()
        .is_none_or(|kind| kind == "rlib" || kind == "so")
        && entry.file_type().is_ok_and(|kind| kind.is_file())
}
