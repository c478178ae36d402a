//! Does a failure that base does not account for come every time, and if not, is that new?

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use shipmoor_runner::{Ending, Selection, Status, Test};

use super::samples::SHORTEST_TIMEOUT;
use crate::evidence::{FailureClass, HeadRun, Unknown};
use crate::run::{Outcome, Run, RunSpec, Runs, Step, Variant};
use crate::suite_check::{SuiteCheck, selection_of};

const RERUNS: u8 = 2;
/// Three failures in a row are common for a test that fails on base half the time.
const RERUNS_IF_FLAKY_ON_BASE: u8 = 6;
/// With these, a test that was flaky all along reads as newly flaky in about one check of a hundred.
const HEAD_SAMPLES: RangeInclusive<u8> = 3..=8;
const BASE_SAMPLES: [RangeInclusive<u8>; 3] = [2..=3, 4..=7, 8..=13];

/// A test that failed at head, and is new or passed on base.
pub(super) struct Suspect<'t> {
    pub(super) test: &'t Test,
    pub(super) is_flaky_on_base: bool,
}

/// Classifies `suspects`, and the tests that passed at head only when the runner retried them.
pub(super) fn classify(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    head: &HeadRun,
    mut suspects: Vec<Suspect<'_>>,
) -> Step<BTreeMap<Test, FailureClass>> {
    let mut classes = BTreeMap::new();
    let retried = head
        .run
        .with_status(Status::Passed)
        .filter(|it| it.was_retried);
    let mut flaky: Vec<_> = retried.map(|result| &result.test).collect();

    for attempt in 1..=RERUNS_IF_FLAKY_ON_BASE {
        let alone = selection_of(suspects.iter().map(|suspect| suspect.test));
        let apart = runs.get(&nth_rerun(check, head, &alone, attempt))?;
        let mut remaining = Vec::new();
        for suspect in suspects {
            let test = suspect.test;
            // A test that passes alone may still have been broken through order or shared state.
            let run = match by_id_or_function(&apart, test) {
                Outcome::Failed(_) | Outcome::Unfinished => Arc::clone(&apart),
                _ => runs.get(&nth_rerun(check, head, &head.selection, attempt))?,
            };
            let most = if suspect.is_flaky_on_base {
                RERUNS_IF_FLAKY_ON_BASE
            } else {
                RERUNS
            };
            let class = match by_id_or_function(&run, test) {
                Outcome::Passed(_) if suspect.is_flaky_on_base => FailureClass::Flaky,
                Outcome::Passed(_) => {
                    flaky.push(test);
                    continue;
                }
                Outcome::Unfinished => {
                    FailureClass::Unknown(Unknown::unfinished(&Variant::Head, &run))
                }
                _ if attempt < most => {
                    remaining.push(suspect);
                    continue;
                }
                _ => FailureClass::Regression,
            };
            classes.insert(test.clone(), class);
        }
        suspects = remaining;
    }
    classes.extend(old_or_new(check, runs, head, flaky)?);
    Ok(classes)
}

/// Every test that failed at head, once more and away from the rest.
pub(super) fn failures_apart(check: &SuiteCheck<'_>, head: &HeadRun) -> RunSpec {
    let failed = head.run.with_status(Status::Failed).map(|it| &it.test);
    nth_rerun(check, head, &selection_of(failed), 1)
}

/// Whether the test has another id in each run, as one with a random parameter does.
pub(super) fn has_unstable_id(runs: &Runs, apart: &RunSpec, test: &Test) -> Step<bool> {
    let again = runs.get(apart)?;
    Ok(again.is_normal() && again.record(test).is_none() && !again.rows(test).is_empty())
}

/// Whether the test passes at head when it runs apart, and fails again with the whole suite.
pub(super) fn fails_only_in_the_suite(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    head: &HeadRun,
    apart: &RunSpec,
    test: &Test,
) -> Step<bool> {
    if !runs.get(apart)?.outcome(test).is_pass() {
        return Ok(false);
    }
    let whole = runs.get(&nth_rerun(check, head, &head.selection, 1))?;
    Ok(whole.outcome(test).is_failure())
}

fn old_or_new(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    head: &HeadRun,
    flaky: Vec<&Test>,
) -> Step<BTreeMap<Test, FailureClass>> {
    let mut classes: BTreeMap<_, _> = flaky
        .iter()
        .map(|it| ((*it).clone(), FailureClass::Flaky))
        .collect();
    let mut doubtful = flaky;
    doubtful.retain(|test| check.may_exist_on_base(test));

    let spec = check.spec(Variant::Base, &selection_of(doubtful.iter().copied()));
    let first_on_base = runs.get(&spec)?;
    doubtful.retain(|test| {
        let outcome = by_id_or_function(&first_on_base, test);
        outcome.is_unfinished() || outcome.is_clean_pass()
    });

    let selection = selection_of(doubtful.iter().copied());
    let at_head = runs.repeats(&rerun(check, head, &selection), HEAD_SAMPLES)?;
    doubtful.retain(|test| {
        at_head
            .iter()
            .any(|run| !by_id_or_function(run, test).is_clean_pass())
    });

    let mut unfinished = None;
    for attempts in BASE_SAMPLES {
        let spec = check.spec(Variant::Base, &selection_of(doubtful.iter().copied()));
        for run in runs.repeats(&spec, attempts)? {
            doubtful.retain(|test| match by_id_or_function(&run, test) {
                Outcome::Unfinished => {
                    unfinished = Some(Unknown::unfinished(&Variant::Base, &run));
                    true
                }
                outcome => outcome.is_clean_pass(),
            });
        }
    }
    let class = unfinished.map_or(FailureClass::NewlyFlaky, FailureClass::Unknown);
    classes.extend(
        doubtful
            .into_iter()
            .map(|test| (test.clone(), class.clone())),
    );
    Ok(classes)
}

fn rerun(check: &SuiteCheck<'_>, head: &HeadRun, selection: &Selection) -> RunSpec {
    // What hung once would hang each rerun, and the failures were recorded before it.
    let has_hung = matches!(head.run.ending, Ending::Limit(_));
    let timeout = has_hung.then_some(SHORTEST_TIMEOUT);
    check.spec(Variant::Head, selection).with_timeout(timeout)
}

/// The new tests have run alone beside the suite, and that run is their first rerun.
fn nth_rerun(check: &SuiteCheck<'_>, head: &HeadRun, selection: &Selection, n: u8) -> RunSpec {
    let spec = rerun(check, head, selection);
    let is_apart = spec.selection != check.suite.widened(&head.selection) && !head.is_slice;
    spec.attempt(n - u8::from(is_apart))
}

/// Between runs of one tree an id goes missing only if it is made anew each time.
fn by_id_or_function<'r>(run: &'r Run, test: &Test) -> Outcome<'r> {
    match run.outcome(test) {
        Outcome::Absent => run.outcome_of_function(test),
        outcome => outcome,
    }
}
