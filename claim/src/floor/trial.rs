//! One suite's part in a check: its trees, and what their runs showed.

use std::collections::BTreeMap;
use std::sync::Arc;

use shipmoor_core::Result;
use shipmoor_core::git::Oid;
use shipmoor_core::mask::Masked;
use shipmoor_runner::{RunResult, Selection, Status, Suite, Test, TestFilter, TestResult};

use super::failures::Fates;
use super::head::Head;
use super::lab::{FIRST_LEASH, Side, Stage};
use super::sources::Definition;
use super::survey::Survey;
use super::topics::Topics;
use super::trees::{self, Tests};
use super::witnesses::Before;
use super::{Found, Lab, naming};
use crate::intent::{Check, Intent};
use crate::report::SuiteSummary;

pub(super) struct Trial<'a> {
    pub(super) lab: &'a Lab<'a>,
    pub(super) suite: &'a Suite,
    pub(super) intent: &'a Intent,
    pub(super) survey: Survey,
    /// Base with head's tests.
    pub(super) before: Stage,
    /// Head with base's tests.
    pub(super) inherited: Stage,
    pub(super) base: Stage,
}

pub(super) struct Tried<'a> {
    pub(super) trial: Trial<'a>,
    pub(super) head: Head,
    pub(super) fates: Fates,
    /// What the tests in question, all of which pass at head, did without the change.
    pub(super) before: BTreeMap<Test, Before>,
    pub(super) topics: Topics,
    pub(super) found: Vec<Found>,
    pub(super) notes: Vec<Masked>,
}

impl<'a> Trial<'a> {
    pub(super) fn new(lab: &'a Lab<'a>, suite: &'a Suite, intent: &'a Intent) -> Result<Self> {
        let swapped = |tests| trees::swapped(lab.change, &lab.sources, &[suite], &[], tests);
        let before = Stage::new(
            swapped(Tests::Heads)?,
            Side::BaseWithHeadsTests,
            "on base with head's tests",
        );
        Ok(Self {
            lab,
            suite,
            intent,
            survey: Survey::of(lab.change, suite, &lab.sources)?,
            before: Stage {
                leash: suite.selects().then_some(FIRST_LEASH),
                ..before
            },
            inherited: Stage::new(
                swapped(Tests::Bases)?,
                Side::Head,
                "at head with base's tests",
            ),
            base: Stage::new(lab.change.base_tree, Side::Base, "on base"),
        })
    }

    /// Where only tests changed, base with head's tests is head.
    pub(super) fn can_have_witnesses(&self) -> bool {
        self.survey.touches_product && self.before.tree != self.lab.change.head_tree
    }

    pub(super) fn run_on(&self, stage: Stage, selection: &Selection) -> Arc<RunResult> {
        self.lab
            .run(self.suite, stage, &self.suite.widened(selection))
    }

    /// Runs `tests`. Those that `planned` covers come from that run, which is likely made already.
    pub(super) fn observe(&self, stage: Stage, planned: &Selection, tests: &[&Test]) -> RunResult {
        let (covered, others): (Vec<&Test>, Vec<&Test>) =
            tests.iter().partition(|test| planned.covers(test));
        let mut run = RunResult::default();
        if !covered.is_empty() {
            run.absorb(&self.run_on(stage, planned));
        }
        run.absorb(&self.run_on(stage, &selection_of(&others)));
        run
    }

    pub(super) fn define(&self, tree: Oid, test: &Test) -> Result<Option<Definition>> {
        self.lab.sources.define(tree, test, &self.survey.modules)
    }

    pub(super) fn define_at_head(&self, test: &Test) -> Result<Option<Definition>> {
        self.define(self.lab.change.head_tree, test)
    }

    /// The ids that the intent's criteria declare.
    pub(super) fn declared_ids(&self) -> impl Iterator<Item = &str> {
        let checks = self
            .intent
            .criteria
            .iter()
            .flat_map(|criterion| &criterion.checks);
        checks.filter_map(|check| {
            if let Check::Test { id, .. } = check {
                Some(id.as_str())
            } else {
                None
            }
        })
    }

    pub(super) fn reproduce(&self, test: Option<&Test>) -> Masked {
        self.lab
            .reproduce(&self.suite.reproduce(&self.lab.change.head(), test))
    }

    pub(super) fn name(&self) -> Masked {
        Masked::identifier(&self.suite.name)
    }
}

impl Tried<'_> {
    pub(super) fn witnesses(&self) -> impl Iterator<Item = &Test> {
        self.before
            .iter()
            .filter(|(_, before)| before.is_witness())
            .map(|(test, _)| test)
    }

    /// The records at head of every test that a criterion declares.
    pub(super) fn declared(&self) -> Vec<&TestResult> {
        let named = self
            .trial
            .declared_ids()
            .flat_map(|id| naming::members(std::slice::from_ref(self), id));
        named.map(|(_, record)| record).collect()
    }

    pub(super) fn passing(&self) -> impl Iterator<Item = &Test> {
        self.head
            .run
            .with_status(Status::Passed)
            .map(|record| &record.test)
    }

    pub(super) fn summary(&self) -> SuiteSummary {
        let [passed, failed, skipped] = [Status::Passed, Status::Failed, Status::Skipped]
            .map(|status| self.head.run.with_status(status).count());
        let suite = self.trial.suite;
        SuiteSummary {
            name: suite.name.clone(),
            runner: suite.runner_name().to_owned(),
            passed,
            failed,
            skipped,
        }
    }
}

pub(super) fn selection_of(tests: &[&Test]) -> Selection {
    tests.iter().map(|test| TestFilter::from(*test)).collect()
}
