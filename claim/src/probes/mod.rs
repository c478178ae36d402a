//! One question each, answered from the source and the runs so far. See [`crate::run::Runs`].
//!
//! Each suite runs whole once, at `head`. Only the tests in question run on other trees: to explain
//! failures (`regression`), to find those that need the change (`fail_to_pass`), to see what became
//! of `base_tests`, and to test the runner itself (`canary`). Then `strength` asks whether the tests
//! hold the changed code.

mod base_tests;
mod behaviour;
mod build_checks;
mod canary;
mod candidates;
mod chance;
mod command;
mod contradiction;
mod coverage;
mod environment_failure;
mod fail_to_pass;
mod flakiness;
mod forbidden;
mod former_command;
mod gone_suites;
mod head;
mod intermittent;
mod missing_tests;
mod regression;
mod renames;
mod requested_tests;
mod samples;
mod shortfall;
mod strength;
mod suite;
mod task;
mod test_matching;

use std::collections::BTreeMap;

use shipmoor_runner::Selection;

use shipmoor_core::config::Depth;

use self::suite::SuiteProbes;
use crate::diff::sources::Sources;
use crate::diff::symbols;
use crate::evidence::Evidence;
use crate::exec::Progress;
use crate::intent::{Check, Intent};
use crate::run::{self, Runs, Step};
use crate::suite_check::SuiteCheck;
use crate::suites::Suites;

pub(crate) use behaviour::BehaviourProbe;
pub(crate) use environment_failure::explain as environment_failure;

/// All the probes of one check, with the answers that they have reached.
pub(crate) struct Probes<'a> {
    sources: &'a Sources,
    suites: &'a Suites,
    intent: &'a Intent,
    settings: Settings<'a>,
    per_suite: Vec<SuiteProbes<'a>>,
    /// By criterion: the tests that its own commit wrote.
    own_tests: BTreeMap<usize, Selection>,
}

#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    /// Names the planted tests. The code under test must not be able to guess it.
    pub(crate) seed: &'a str,
    /// The suites have a budget, so the tests nearest the change go first.
    pub(crate) is_budgeted: bool,
    /// Tests that the change cannot reach are left out.
    pub(crate) only_affected: bool,
    /// A run of a whole suite gives only one shard's part of it.
    pub(crate) is_shard: bool,
    pub(crate) depth: Depth,
}

impl<'a> Probes<'a> {
    pub(crate) fn new(
        sources: &'a Sources,
        suites: &'a Suites,
        intent: &'a Intent,
        settings: Settings<'a>,
    ) -> Self {
        let of_suite = |suite| SuiteProbes::new(SuiteCheck::new(suite, sources, intent), settings);
        Self {
            sources,
            suites,
            intent,
            settings,
            per_suite: suites.due.iter().map(of_suite).collect(),
            own_tests: BTreeMap::new(),
        }
    }

    pub(crate) fn with_own_tests(self, own_tests: BTreeMap<usize, Selection>) -> Self {
        Self { own_tests, ..self }
    }

    /// Tells of the failures that are known so far.
    pub(crate) fn alert(&self, runs: &Runs, progress: &Progress<'_>) {
        for alert in self.per_suite.iter().filter_map(|it| it.alert(runs)) {
            progress.alert(alert);
        }
    }

    /// Takes every probe as far as `runs` allows.
    pub(crate) fn advance(&mut self, runs: &Runs) -> Step<Evidence> {
        let suites = run::all(self.per_suite.iter_mut().map(|suite| suite.advance(runs)));
        let commands = command::probe_all(self.sources, self.suites, self.intent, runs);
        let builds = build_checks::probe_all(self.sources, self.suites, runs, self.settings);
        let mut evidence = Evidence {
            suites: suites?,
            commands: commands?,
            failed_build_checks: builds?,
            coverage: coverage::of(self.sources, self.suites),
            ..Evidence::default()
        };
        let probe_gone = |suite| gone_suites::probe(self.sources, suite, runs, &evidence.suites);
        evidence.gone_suites = run::all(self.suites.gone.iter().map(probe_gone))?;
        missing_tests::excuse_those_that_others_run(&mut evidence.suites);
        let each = self.suites.due.iter().zip(&evidence.suites);
        let hidden = run::all(each.map(|(suite, own)| former_command::probe(suite, runs, own)))?;
        evidence.hidden_failures = hidden.into_iter().flatten().collect();
        // Last, so that it takes from a budget only what the rest has left.
        let each = self.per_suite.iter().zip(&mut evidence.suites);
        run::all(each.map(|(probes, suite)| {
            strength::probe(&probes.check, runs, &probes.topics, self.settings, suite)
        }))?;
        for check in self.intent.checks() {
            if let Check::Symbol { name, path, .. } = check
                && let Some(place) =
                    symbols::find(self.sources, &self.intent.sources, name, path.as_deref())
            {
                evidence.symbols.insert((name.clone(), path.clone()), place);
            }
        }
        let each = self.per_suite.iter().zip(&evidence.suites);
        let finished: Vec<_> = each
            .map(|(probes, evidence)| test_matching::Finished {
                check: &probes.check,
                topics: &probes.topics,
                evidence,
            })
            .collect();
        evidence.task = task::evidence(self.sources, self.intent, &finished, &self.own_tests);
        Ok(evidence)
    }
}
