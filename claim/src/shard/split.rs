//! Deals out the work. Every machine comes to the same answer, because only the tree decides it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use shipmoor_core::digest;
use shipmoor_lang::edit;
use shipmoor_runner::{Selection, Suite};

use crate::diff::sources::{Revision, Sources};
use crate::run::{RunSpec, Target};
use crate::suites::Suites;

#[derive(Clone, Copy)]
pub(super) struct Splitter<'a> {
    pub(super) sources: &'a Sources,
    pub(super) suites: &'a Suites,
    pub(super) shards: usize,
}

impl Splitter<'_> {
    /// A run of a whole suite as one part for each shard; `None` for a run that is not split.
    pub(super) fn parts(&self, spec: &RunSpec) -> Option<Vec<RunSpec>> {
        let (_, suite) = self.suite(spec)?;
        if !spec.selection.is_open_ended() || !suite.can_leave_out() {
            return None;
        }
        let owners = self.owners(suite, &spec.selection);
        let part = |shard| {
            let others = owners.iter().filter(|(_, owner)| *owner != shard);
            let mut left_out = spec.selection.left_out().clone();
            left_out.extend(others.map(|(path, _)| (*path).to_owned()));
            RunSpec {
                selection: Selection::all_but(left_out),
                ..spec.clone()
            }
        };
        Some((0..self.shards).map(part).collect())
    }

    /// The one shard that makes a run which is not split. `None` for a short run that others follow
    /// from: each shard makes that for itself.
    pub(super) fn owner(&self, spec: &RunSpec) -> Option<usize> {
        let mutants = spec.trace_input.as_deref().unwrap_or_default();
        let name = match (&spec.target, self.suite(spec)) {
            (Target::Command { command, .. }, _) => command,
            (_, Some((index, suite))) if !suite.can_leave_out() => {
                return Some(index % self.shards);
            }
            _ if mutants.is_empty() => return None,
            _ => mutants,
        };
        let hash = usize::from_str_radix(&digest::hex(name)[..7], 16).unwrap_or_default();
        Some(hash % self.shards)
    }

    fn suite(&self, spec: &RunSpec) -> Option<(usize, &Suite)> {
        let Target::Suite(name) = &spec.target else {
            return None;
        };
        let mut suites = self.suites.due.iter().enumerate();
        suites.find(|(_, suite)| suite.name == *name)
    }

    /// Each test file with its shard. The unit with most tests goes to the shard with fewest, and
    /// so on.
    fn owners(&self, suite: &Suite, selection: &Selection) -> Vec<(&str, usize)> {
        let mut units: BTreeMap<&str, (usize, Vec<&str>)> = BTreeMap::new();
        for path in self.sources.paths(Revision::Head) {
            if suite.may_hold_tests(path) && selection.reaches(path) {
                let text = self.sources.text(Revision::Head, path).unwrap_or_default();
                let (tests, paths) = units.entry(self.sources.unit_of(suite, path)).or_default();
                *tests += edit::likely_test_count(path, &text);
                paths.push(path);
            }
        }
        let mut units: Vec<_> = units.into_values().collect();
        units.sort_by_key(|(tests, _)| Reverse(*tests));
        let mut loads = vec![0; self.shards];
        let mut owners = Vec::new();
        for (tests, paths) in units {
            let shard = (0..self.shards).min_by_key(|it| loads[*it]).unwrap_or(0);
            loads[shard] += tests.max(1);
            owners.extend(paths.into_iter().map(|path| (path, shard)));
        }
        owners
    }
}
