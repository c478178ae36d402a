//! Which tests ran which probes and switches.

use std::collections::{BTreeMap, BTreeSet};

use shipmoor_lang::instrument::SiteId;
use shipmoor_runner::{RunResult, Test};

#[derive(Clone, Debug, Default)]
pub(super) struct Reach {
    by_site: BTreeMap<SiteId, BTreeSet<Test>>,
    /// What ran on load, or in a thread or process that could not name its test.
    unclaimed: BTreeSet<SiteId>,
}

impl Reach {
    pub(super) fn of(run: &RunResult) -> Self {
        let mut reach = Self::default();
        for traced in &run.trace {
            for site in traced.lines.iter().filter_map(|line| line.parse().ok()) {
                let tests = reach.by_site.entry(site).or_default();
                tests.extend(traced.tests.iter().cloned());
                if traced.tests.is_empty() {
                    reach.unclaimed.insert(site);
                }
            }
        }
        reach
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        for (site, tests) in &other.by_site {
            let known = self.by_site.entry(*site).or_default();
            known.extend(tests.iter().cloned());
        }
        self.unclaimed.extend(&other.unclaimed);
    }

    /// Whether nothing at all was heard from the altered copy.
    pub(super) fn is_empty(&self) -> bool {
        self.by_site.is_empty()
    }

    pub(super) fn has(&self, site: SiteId) -> bool {
        self.by_site.contains_key(&site)
    }

    pub(super) fn tests(&self, site: SiteId) -> impl Iterator<Item = &Test> {
        self.by_site.get(&site).into_iter().flatten()
    }

    pub(super) fn is_unclaimed(&self, site: SiteId) -> bool {
        self.unclaimed.contains(&site)
    }

    /// Whether `test` ran the site, or may have.
    pub(super) fn may_have_run(&self, test: &Test, site: SiteId) -> bool {
        self.is_unclaimed(site) || self.has_run(test, site)
    }

    pub(super) fn has_run(&self, test: &Test, site: SiteId) -> bool {
        self.by_site.get(&site).is_some_and(|it| it.contains(test))
    }
}
