//! Packages that a change takes out of a lock file, while code still imports them.
//!
//! Only a lock file can tell: what a manifest drops may still come with another package.

use std::collections::{BTreeMap, BTreeSet};

use shipmoor_core::files::{self, Files};
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::files::{FileKind, is_shipped_code};
use shipmoor_lang::imports;
use shipmoor_lang::requirements::{self, python_name};

use super::installed::{ChangedManifest, text};

/// Each package that `lock` has on base alone, with a file in `dir` that imports it.
pub(super) fn importers(
    head: &Files,
    lock: &ChangedManifest,
    dir: &str,
) -> BTreeMap<String, String> {
    let mut importers = BTreeMap::new();
    let is_lock = FileKind::of(&lock.path) == Some(FileKind::LockFile);
    let Some(ecosystem) = requirements::ecosystem_of(&lock.path).filter(|_| is_lock) else {
        return importers;
    };
    // One that now comes from a folder or from git has no version, but is still named.
    let is_dropped = |package: &&String| {
        !lock.after.contains_key(*package) && !lock.text_after.contains(*package)
    };
    let dropped = BTreeSet::from_iter(lock.before.keys().filter(is_dropped).cloned());
    if dropped.is_empty() {
        return importers;
    }
    for path in head.paths().unwrap_or_default() {
        if files::is_within(&path, dir)
            && is_shipped_code(&path)
            && Ecosystem::of_source(&path) == Some(ecosystem)
        {
            for package in &packages(ecosystem, &text(head, &path)) & &dropped {
                importers.entry(package).or_insert_with(|| path.clone());
            }
        }
    }
    importers
}

/// The packages that `source` may load.
fn packages(ecosystem: Ecosystem, source: &str) -> BTreeSet<String> {
    if ecosystem != Ecosystem::Python {
        let names = imports::of_javascript(source).into_iter();
        return names.map(str::to_owned).collect();
    }
    let modules = imports::of_python(source).into_iter().map(python_name);
    modules
        .flat_map(|name| ["", "py", "python-"].map(|prefix| format!("{prefix}{name}")))
        .collect()
}
