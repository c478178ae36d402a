//! The order in which one suite's questions are put.

use std::collections::BTreeMap;

use shipmoor_lang::identifiers::has_word;
use shipmoor_runner::Test;

use super::{
    Settings, base_tests, canary, candidates, fail_to_pass, head, intermittent, regression,
};
use crate::assess;
use crate::diff::new_tests::{self, NewTest};
use crate::diff::tampering::{self, SuspectLine};
use crate::diff::{coverage_gate, disarmed_command};
use crate::evidence::{BaseOutcome, BaseTests, Canary, Failures, HeadRun, SuiteEvidence};
use crate::matching::Topics;
use crate::run::{Runs, Step};
use crate::suite_check::SuiteCheck;

/// An answer is kept once it is reached, so that a later round does not work it out again.
pub(super) struct SuiteProbes<'a> {
    pub(super) check: SuiteCheck<'a>,
    settings: Settings<'a>,
    planted: canary::Planted,
    pub(super) topics: Topics,
    plan: head::Plan,
    head: Option<HeadRun>,
    failures: Option<Failures>,
    witnesses: Option<BTreeMap<Test, BaseOutcome>>,
    finished: Option<SuiteEvidence>,
}

impl<'a> SuiteProbes<'a> {
    pub(super) fn new(check: SuiteCheck<'a>, settings: Settings<'a>) -> Self {
        Self {
            plan: head::Plan::new(&check, settings),
            planted: canary::Planted::plan(&check, settings.seed),
            check,
            settings,
            topics: Topics::default(),
            head: None,
            failures: None,
            witnesses: None,
            finished: None,
        }
    }

    pub(super) fn advance(&mut self, runs: &Runs) -> Step<SuiteEvidence> {
        if self.finished.is_none() {
            self.finished = Some(self.gather(runs)?);
        }
        Ok(self.finished.clone().unwrap_or_default())
    }

    /// The failures that are known so far, in words.
    pub(super) fn alert(&self, runs: &Runs) -> Option<String> {
        let name = &self.check.suite.name;
        match (&self.head, &self.failures) {
            (_, Some(failures)) => assess::alert::regressions(name, failures),
            (None, _) => assess::alert::first(name, &head::first_failures(&self.check, runs)),
            (Some(_), None) => None,
        }
    }

    fn gather(&mut self, runs: &Runs) -> Step<SuiteEvidence> {
        let Self {
            check,
            settings,
            plan,
            planted,
            topics,
            ..
        } = self;
        let head = once(&mut self.head, || head::probe(check, runs, plan, *settings));
        if head.is_err() || head.is_ok_and(|head| head.passing().next().is_some()) {
            fail_to_pass::expect_runs(check, runs);
            base_tests::expect_runs(check, runs);
            planted.expect_run(runs);
        }
        if head.is_err()
            && let Some(provisional) = head::provisional(check, runs)
        {
            fail_to_pass::expect_follow_ups(check, runs, &provisional);
        }
        let head = head?;
        let failures = once(&mut self.failures, || regression::probe(check, runs, head));

        let mut without_change = BTreeMap::new();
        let mut base_tests = BaseTests::default();
        let mut canary = Canary::default();
        // Where the machine fails every test, more runs would only fail in the same way.
        let is_hopeless = head.passing().next().is_none() && failures?.are_all_unknown();
        if head.run.is_normal() && !is_hopeless {
            let search = || {
                let mut outcomes = candidates::search(check, runs, head, topics)?;
                intermittent::probe(check, runs, head, &mut outcomes)?;
                Ok(outcomes)
            };
            let witnesses = once(&mut self.witnesses, search);
            if witnesses.is_err() {
                // The search is a chain of single runs, which leaves jobs idle.
                let unknown = &mut BTreeMap::new();
                runs.speculate(|| base_tests::probe(check, runs, head, topics, unknown));
            }
            without_change.clone_from(witnesses?);
            let followed = base_tests::probe(check, runs, head, topics, &mut without_change);
            canary = canary::probe(check, runs, head, planted, &without_change)?;
            base_tests = followed?;
        }

        let first_try = fail_to_pass::planned_try(check);
        let has_failed = |(test, outcome): (&Test, &BaseOutcome)| {
            *outcome == BaseOutcome::Fails && check.planned.covers(test)
        };
        let first_try = without_change
            .iter()
            .any(has_failed)
            .then(|| runs.get(&first_try));
        let (failures, first_try) = (failures?.clone(), first_try.transpose()?);
        let suite = check.suite;
        let first_written = check
            .changes
            .written_items
            .first()
            .filter(|_| suite.selects());
        Ok(SuiteEvidence {
            name: suite.name.clone(),
            dir: suite.dir.clone(),
            runner: suite.runner_name(),
            how_to_include: suite.how_to_include(),
            how_to_install: suite.how_to_install(),
            is_opaque: suite.is_opaque(),
            written: check.changes.written.clone(),
            first_written: first_written.map(|(_, item)| item.name().to_owned()),
            new_tests: undeclared_new_tests(check),
            failures,
            suspect_lines: suspect_lines(check),
            head: head.clone(),
            without_change,
            first_try,
            base_tests,
            canary,
            strength: None,
        })
    }
}

fn once<T>(answer: &mut Option<T>, probe: impl FnOnce() -> Step<T>) -> Step<&T> {
    match answer {
        Some(answer) => Ok(answer),
        None => Ok(answer.insert(probe()?)),
    }
}

/// What became of a declared test is said of its criterion.
fn undeclared_new_tests(check: &SuiteCheck<'_>) -> Vec<NewTest> {
    let is_declared = |name: &str| check.intent.declared_tests().any(|id| has_word(id, name));
    let mut tests = new_tests::find(check.suite, check.sources);
    tests.retain(|test| !test.name.as_deref().is_some_and(is_declared));
    tests
}

fn suspect_lines(check: &SuiteCheck<'_>) -> Vec<SuspectLine> {
    let mut lines = tampering::find(check.suite, check.sources);
    lines.extend(disarmed_command::find(check.suite, check.sources));
    if !check.intent.text.to_lowercase().contains("coverage") {
        lines.extend(coverage_gate::lowered(check.suite, check.sources));
    }
    lines
}
