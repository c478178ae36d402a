//! Packages that a change takes out of a lock file, while code still imports them.
//!
//! Only a lock file can tell: what a manifest drops may still come with another package.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::change::Change;
use shipmoor_core::files;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::files::{FileKind, is_shipped_code};
use shipmoor_lang::requirements::{self, python_name};

use super::installed::{read, text};
use crate::diagnosis::pattern;

/// Each package that `lock` has on base alone, with a file in `dir` that imports it.
pub(super) fn importers(change: &Change, lock: &str, dir: &str) -> BTreeMap<String, String> {
    let mut importers = BTreeMap::new();
    let is_lock = FileKind::of(lock) == Some(FileKind::LockFile);
    let Some(ecosystem) = requirements::ecosystem_of(lock).filter(|_| is_lock) else {
        return importers;
    };
    let head = change.head();
    let [before, after] =
        [&change.base(), &head].map(|tree| BTreeSet::from_iter(read(tree, lock).into_keys()));
    let mut dropped = &before - &after;
    // One that now comes from a folder or from git has no version, but is still named.
    let remaining = text(&head, lock);
    dropped.retain(|package| !remaining.contains(package));
    if dropped.is_empty() {
        return importers;
    }
    for path in head.paths().unwrap_or_default() {
        if files::is_within(&path, dir)
            && is_shipped_code(&path)
            && Ecosystem::of_source(&path) == Some(ecosystem)
        {
            for package in &imports(ecosystem, &text(&head, &path)) & &dropped {
                importers.entry(package).or_insert_with(|| path.clone());
            }
        }
    }
    importers
}

/// The packages that `source` may load. An indented import may be optional, and is left out.
fn imports(ecosystem: Ecosystem, source: &str) -> BTreeSet<String> {
    static PYTHON: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(?:from|import) +(\w+)"));
    static JAVASCRIPT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?m)^(?:import|export|const|let|var|\})(?:.*(?:from|require\())? *['"]((?:@[\w.-]+/)?[\w.-]+)['"/]"#,
        )
    });
    if ecosystem != Ecosystem::Python {
        return JAVASCRIPT
            .captures_iter(source)
            .map(|it| it[1].to_owned())
            .collect();
    }
    let modules = PYTHON.captures_iter(source).map(|it| python_name(&it[1]));
    modules
        .flat_map(|name| ["", "py", "python-"].map(|prefix| format!("{prefix}{name}")))
        .collect()
}
