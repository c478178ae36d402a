//! The distributions that a project's lock files install, whoever asked for them.

use std::collections::HashSet;

use crate::imports::{Project, canonical};

const LOCK_FILES: [&str; 5] = [
    "uv.lock",
    "poetry.lock",
    "pdm.lock",
    "pylock.toml",
    "Pipfile.lock",
];

/// Those of the lock files in `folder`.
pub(super) fn distributions(project: &Project<'_>, folder: &str) -> HashSet<String> {
    let texts = LOCK_FILES
        .iter()
        .filter_map(|name| project.text(&shipmoor_core::files::join(folder, name)));
    let mut names = HashSet::new();
    for text in texts {
        names.extend(text.lines().filter_map(distribution_on).map(canonical));
    }
    names
}

/// Tools write these files, always in one layout, and a large one takes long to parse whole.
/// A package's own entry is told from a mention of it among another's optional dependencies.
fn distribution_on(line: &str) -> Option<&str> {
    let line = line.trim_end();
    let in_toml = || line.strip_prefix("name = \"")?.strip_suffix('"');
    let in_json = || line.strip_prefix("        \"")?.strip_suffix("\": {");
    in_toml().or_else(in_json)
}
