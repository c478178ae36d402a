//! Does a test that the old code passes only now and then pass every time with the change?

use std::collections::BTreeMap;
use std::ops::Range;

use shipmoor_runner::Test;

use super::samples::SHORTEST_TIMEOUT;
use crate::evidence::{BaseOutcome, HeadRun};
use crate::run::{Runs, Step, Variant};
use crate::suite_check::{SuiteCheck, selection_of};

/// Whatever a test's rate of failure, a change that does nothing meets both of these in fewer
/// than one check of twenty.
const SAMPLES: u8 = 20;
const LEAST_FAILURES: usize = 3;
/// A test that does not fail in so many runs is not tried further.
const FIRST_SAMPLES: u8 = 8;
const MOST_TESTS: usize = 5;

/// For a task about a race or a flaky test, gives the outcome `Fails` to each such test.
pub(super) fn probe(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    head: &HeadRun,
    outcomes: &mut BTreeMap<Test, BaseOutcome>,
) -> Step<()> {
    if !check.intent.speaks_of_chance()
        || !check.changes.touches_product
        || !check.suite.selects()
        || outcomes.values().any(BaseOutcome::needs_the_change)
    {
        return Ok(());
    }
    let declared = check.declared(&head.run);
    let is_meant = |test: &&Test| {
        check.intent.calls_flaky(test)
            || check.changes.written.covers(test)
            || declared.iter().any(|it| it.test == **test)
    };
    let may_be_luck = |test: &&Test| {
        matches!(
            outcomes.get(*test),
            None | Some(BaseOutcome::Passes | BaseOutcome::Flaky)
        )
    };
    let meant = head.passing().filter(is_meant).filter(may_be_luck);
    let mut tests = Vec::from_iter(meant.take(MOST_TESTS));

    // One selection serves all the runs, so that a later stage has the earlier runs too.
    let selection = selection_of(tests.iter().copied());
    let without_change = check.spec(Variant::BaseWithHeadTests, &selection);
    let without_change = without_change.with_timeout(Some(SHORTEST_TIMEOUT));
    for (attempts, least) in [(0..FIRST_SAMPLES, 1), (0..SAMPLES, LEAST_FAILURES)] {
        let samples = runs.repeats(&without_change, unless_empty(&tests, attempts))?;
        tests.retain(|test| {
            let failed = samples.iter().filter(|it| it.outcome(test).is_failure());
            failed.count() >= least
        });
    }
    let at_head = check.spec(Variant::Head, &selection);
    let samples = runs.repeats(&at_head, unless_empty(&tests, 0..SAMPLES))?;
    tests.retain(|test| samples.iter().all(|it| it.outcome(test).is_clean_pass()));
    outcomes.extend(tests.into_iter().map(|it| (it.clone(), BaseOutcome::Fails)));
    Ok(())
}

fn unless_empty(tests: &[&Test], attempts: Range<u8>) -> Range<u8> {
    if tests.is_empty() { 0..0 } else { attempts }
}
