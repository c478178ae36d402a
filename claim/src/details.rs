//! What a page shows of a check beyond its report: each test, each line and each run.
//!
//! It stays out of the JSON, which is the same for the same evidence and small enough to read.

use std::collections::{BTreeMap, BTreeSet};

use shipmoor_runner::{Status, Test};

use crate::assess;
pub use crate::evidence::LineStatus;
use crate::evidence::{BaseOutcome, Evidence, SuiteEvidence};
pub use crate::exec::TimedRun;
use crate::intent::{Check, Criterion, Intent};

/// The details of one check.
#[derive(Clone, Debug, Default)]
pub struct Details {
    /// By criterion id: its declared tests, or else those that were found to concern it.
    pub tests: BTreeMap<String, Vec<TestComparison>>,
    /// By path and line at head. A line of which nothing is known is absent.
    pub lines: BTreeMap<String, BTreeMap<usize, LineStatus>>,
    /// The ids of the tests that pass at head, less those that are marked as known failures.
    pub passing: BTreeSet<String>,
    /// The ids of the tests that the change adds or edits, and that fail.
    pub written_and_failing: Vec<String>,
    /// By their start.
    pub runs: Vec<TimedRun>,
}

/// One test without the change and with it.
#[derive(Clone, Debug)]
pub struct TestComparison {
    pub id: String,
    pub before: TestOutcome,
    pub after: TestOutcome,
}

/// What a test did on one side of the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestOutcome {
    Passes,
    Fails,
    Skipped,
    Flaky,
    NeverFinishes,
    /// It uses a name that only the change defines.
    CannotRun,
    /// It was not run there, or its run settled nothing.
    Unknown,
}

impl Details {
    pub(crate) fn new(intent: &Intent, evidence: &Evidence, runs: Vec<TimedRun>) -> Self {
        let mut tests = BTreeMap::new();
        for (index, criterion) in intent.criteria.iter().enumerate() {
            let own = tests_of(criterion, index, evidence).into_iter();
            let compared = own.map(|(suite, test)| compare(suite, test));
            tests.insert(criterion.id.clone(), compared.collect());
        }
        Self {
            tests,
            lines: assess::line_statuses(evidence),
            passing: evidence.suites.iter().flat_map(passing).collect(),
            written_and_failing: evidence
                .suites
                .iter()
                .flat_map(written_and_failing)
                .collect(),
            runs,
        }
    }
}

fn written_and_failing(suite: &SuiteEvidence) -> impl Iterator<Item = String> {
    let failed = suite.failures.tests.keys();
    failed
        .filter(|it| suite.written.covers(it))
        .map(|it| it.id.clone())
}

fn passing(suite: &SuiteEvidence) -> impl Iterator<Item = String> {
    let passes =
        |test: &&Test| suite.without_change.get(*test) != Some(&BaseOutcome::ExpectedToFail);
    suite.head.passing().filter(passes).map(|it| it.id.clone())
}

fn tests_of<'e>(
    criterion: &Criterion,
    index: usize,
    evidence: &'e Evidence,
) -> Vec<(&'e SuiteEvidence, &'e Test)> {
    let mut tests = Vec::new();
    for check in &criterion.checks {
        if let Check::Test { id, .. } = check {
            let named = evidence.named(id).into_iter();
            tests.extend(named.map(|(suite, result)| (suite, &result.test)));
        }
    }
    if criterion.checks.is_empty() {
        let own = &evidence.task.criteria[index];
        for test in own.tests.iter().chain(&own.guard_tests) {
            let mut suites = evidence.suites.iter();
            let suite = suites.find(|suite| suite.without_change.contains_key(test));
            tests.extend(suite.map(|suite| (suite, test)));
        }
    }
    tests
}

fn compare(suite: &SuiteEvidence, test: &Test) -> TestComparison {
    let before = match suite.without_change.get(test) {
        Some(BaseOutcome::Fails) => TestOutcome::Fails,
        Some(BaseOutcome::NeverFinishes(_)) => TestOutcome::NeverFinishes,
        Some(BaseOutcome::NeedsNewName | BaseOutcome::NeedsOnlyTheName) => TestOutcome::CannotRun,
        Some(BaseOutcome::Flaky) => TestOutcome::Flaky,
        Some(BaseOutcome::Passes) => TestOutcome::Passes,
        _ => TestOutcome::Unknown,
    };
    let is_expected_to_fail = suite.without_change.get(test) == Some(&BaseOutcome::ExpectedToFail);
    let after = match suite.head.run.record(test).map(|result| result.status) {
        Some(Status::Passed) if is_expected_to_fail => TestOutcome::Fails,
        Some(Status::Passed) => TestOutcome::Passes,
        Some(Status::Failed) => TestOutcome::Fails,
        Some(Status::Skipped) => TestOutcome::Skipped,
        None => TestOutcome::Unknown,
    };
    TestComparison {
        id: test.id.clone(),
        before,
        after,
    }
}
