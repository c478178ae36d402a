//! The files that a change leaves alone, and that import a module which it moves or deletes.

use std::collections::HashSet;

use rayon::prelude::*;
use shipmoor_core::Result;
use shipmoor_core::change::Change;
use shipmoor_core::files::Content;
use shipmoor_core::finding::ChangeStatus;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::paths::{file_name, parent, stem};

use crate::imports::Project;
use crate::scanner::{Found, Scanned, Scanner};

/// Each such file, with only the imports that no longer resolve.
pub(crate) fn left_dangling(
    change: &Change,
    scanner: &Scanner,
    [before, after]: [&Project<'_>; 2],
) -> Result<Vec<Scanned>> {
    let taken_away = change.paths_taken_away().filter(|it| is_script(it));
    let names: HashSet<_> = taken_away.map(imported_as).collect();
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let changed: HashSet<_> = change.files.iter().map(|file| &file.path).collect();
    let head = change.head();
    let mut untouched = head.paths()?;
    untouched.retain(|path| is_script(path) && !changed.contains(path));

    let scan = |path: &String| {
        let text = head.read(path).ok()?.text()?;
        let mut words = text.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it));
        words.find(|word| names.contains(word))?;
        let [old, mut new] =
            [before, after].map(|it| scanner.scan(it, path, Content::Text(text.clone())));
        let is_old = |found: &Found| old.found.iter().any(|it| it.key == found.key);
        new.found
            .retain(|it| it.rule.name == "phantom_import" && !is_old(it));
        for found in &mut new.found {
            found.finding.change_status = ChangeStatus::Introduced;
        }
        (!new.found.is_empty()).then_some(new)
    };
    Ok(untouched.par_iter().filter_map(scan).collect())
}

/// No compiler checks the imports of these.
fn is_script(path: &str) -> bool {
    matches!(
        Ecosystem::of_source(path),
        Some(Ecosystem::Python | Ecosystem::JavaScript)
    )
}

fn imported_as(path: &str) -> &str {
    match stem(path) {
        "__init__" | "index" => file_name(parent(path)),
        name => name,
    }
}
