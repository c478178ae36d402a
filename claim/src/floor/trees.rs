//! Builds one revision's product code with another's tests.

use std::collections::BTreeMap;

use shipmoor_core::Result;
use shipmoor_core::change::Change;
use shipmoor_core::git::{Mode, Object, Oid, Repo};
use shipmoor_lang::outline::Edit;
use shipmoor_runner::{Role, Suite};

use super::sources::Sources;

#[derive(Clone, Copy)]
pub(super) enum Tests {
    /// Base, with head's tests.
    Heads,
    /// Head, with base's tests.
    Bases,
}

/// `scripts` count as tests too, beside what the suites call tests.
pub(super) fn swapped(
    change: &Change,
    sources: &Sources,
    suites: &[&Suite],
    scripts: &[String],
    tests: Tests,
) -> Result<Oid> {
    let repo = &change.repo;
    let (host, donor) = match tests {
        Tests::Heads => (change.base_tree, change.head_tree),
        Tests::Bases => (change.head_tree, change.base_tree),
    };
    let mut edits = Vec::new();
    for delta in repo.deltas(host, donor)? {
        let path = delta.path.to_string_lossy().into_owned();
        let by_convention = suites.is_empty() && shipmoor_runner::looks_like_a_test(&path);
        if by_convention
            || scripts.contains(&path)
            || suites
                .iter()
                .any(|suite| suite.role(&path) != Role::Product)
        {
            edits.push((delta.path, delta.new));
            continue;
        }
        let text = match (
            sources.outline(host, &path)?,
            sources.outline(donor, &path)?,
        ) {
            (Some(ours), Some(theirs)) => ours.with_tests_of(&theirs),
            _ => with_settings(repo, suites, &path, delta.old, delta.new)?,
        };
        if let (Some(text), Some(object)) = (text, delta.old) {
            edits.push((
                delta.path,
                Some(Object {
                    id: repo.write_blob(text.as_bytes())?,
                    ..object
                }),
            ));
        }
    }
    repo.edit_tree(host, edits)
}

/// The manifest `host` with the runners' sections from `donor`; `None` if they are the same.
/// A manifest that one side lacks has empty sections.
pub(super) fn with_settings(
    repo: &Repo,
    suites: &[&Suite],
    path: &str,
    host: Option<Object>,
    donor: Option<Object>,
) -> Result<Option<String>> {
    let is_manifest = [".toml", ".cfg", ".ini", "package.json"]
        .iter()
        .any(|ending| path.ends_with(ending));
    let Some(host) = host.filter(|_| is_manifest) else {
        return Ok(None);
    };
    let read =
        |object| Ok::<_, shipmoor_core::Error>(repo.content(object)?.text().unwrap_or_default());
    let (host, donor) = (
        read(host)?,
        donor.map(read).transpose()?.unwrap_or_default(),
    );
    Ok(suites
        .iter()
        .find_map(|suite| suite.with_settings_of(path, &host, &donor)))
}

/// `tree` with its source files edited.
pub(super) fn edited(
    repo: &Repo,
    sources: &Sources,
    tree: Oid,
    edits: BTreeMap<String, Vec<Edit>>,
) -> Result<Oid> {
    let mut objects = Vec::new();
    for (path, edits) in edits {
        if let Some(outline) = sources.outline(tree, &path)? {
            let mode = repo
                .find(tree, &path)?
                .map_or(Mode::File, |object| object.mode);
            objects.push((
                path,
                Some(Object {
                    id: repo.write_blob(outline.edited(edits).as_bytes())?,
                    mode,
                }),
            ));
        }
    }
    repo.edit_tree(tree, objects)
}
