//! The tests that each commit of a branch wrote.

use std::collections::BTreeMap;

use shipmoor_core::Result;
use shipmoor_core::change::Change;
use shipmoor_runner::{Selection, Suite};

use super::sources::Sources;
use super::test_changes::TestChanges;
use crate::intent::Intent;

/// By the index of the criterion that the commit's subject leads.
pub(crate) fn own_tests(
    change: &Change,
    suites: &[Suite],
    intent: &Intent,
) -> Result<BTreeMap<usize, Selection>> {
    let mut own = BTreeMap::new();
    // A lone commit is the whole change, so its tests tell one subject from no other.
    if change.commits.len() < 2 {
        return Ok(own);
    }
    for commit in &change.commits {
        let subject = commit.message.lines().next().map(str::trim);
        let criterion = intent
            .criteria
            .iter()
            .position(|it| it.text.lines().next() == subject);
        let (Some(criterion), [parent]) = (criterion, &commit.parents[..]) else {
            continue;
        };
        let base_tree = change.repo.commit(*parent)?.tree;
        let sources = Sources::of(&Change {
            base_tree,
            head_tree: commit.tree,
            files: change.repo.diff(base_tree, commit.tree)?,
            scope: String::new(),
            ..change.clone()
        })?;
        let tests: &mut Selection = own.entry(criterion).or_default();
        for suite in suites {
            *tests = tests.union(TestChanges::of(suite, &sources).first_candidates());
        }
        sources.finish()?;
    }
    Ok(own)
}
