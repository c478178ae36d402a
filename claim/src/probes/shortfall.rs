//! Signs that a criterion is not done, although a test of it needs the change.

mod application;
mod deferred;
mod missing_name;
mod stores;
mod unloaded;
mod unreached;
mod unread_setting;
mod unused;

use std::cell::LazyCell;

use shipmoor_runner::Test;

use self::deferred::Deferrals;
use self::missing_name::CodeWords;
use super::test_matching::Finished;
use crate::diff::sources::Revision;
use crate::evidence::{CriterionEvidence, Shortfall};
use crate::intent::{Criterion, Intent, requests};

/// Fills in the shortfall of each of `criteria` that has tests.
pub(super) fn find(intent: &Intent, suites: &[Finished<'_>], criteria: &mut [CriterionEvidence]) {
    let deferrals = LazyCell::new(|| Deferrals::of(suites));
    let words = LazyCell::new(|| suites.first().map(|it| CodeWords::of(it.check.sources)));
    for (criterion, evidence) in intent.criteria.iter().zip(criteria) {
        // In a ticket, a spare test is easily taken for that of a forgotten criterion.
        let is_matched = !evidence.tests.is_empty() || !evidence.guard_tests.is_empty();
        if is_matched && intent.criteria.len() > 1 {
            evidence.shortfall = words.as_ref().and_then(|it| it.missing_for(criterion));
        }
        if !evidence.tests.is_empty() && evidence.shortfall.is_none() && !intent.is_to_mend_tests()
        {
            evidence.shortfall = unreached::never_run(criterion, suites)
                .or_else(|| unused::only_tests_call(intent, criterion, &evidence.tests, suites))
                .or_else(|| unloaded::find(intent, criterion, &evidence.tests, suites))
                .or_else(|| unread_setting::find(criterion, suites.first()?.check.sources))
                .or_else(|| still_panics(criterion, &evidence.tests, suites))
                .or_else(|| deferrals.concerning(intent, criterion));
        }
    }
}

/// A panic is to end, and each test of the criterion expects one.
fn still_panics(
    criterion: &Criterion,
    tests: &[Test],
    suites: &[Finished<'_>],
) -> Option<Shortfall> {
    let expects_a_panic = |test: &Test| {
        let mut checks = suites.iter().map(|it| it.check);
        let definition = checks.find_map(|it| it.definition(Revision::Head, test));
        definition.is_some_and(|it| it.item().is_inverted)
    };
    let is_unfixed =
        requests::asks_to_end_a_panic(&criterion.text) && tests.iter().all(expects_a_panic);
    tests
        .first()
        .filter(|_| is_unfixed)
        .cloned()
        .map(Shortfall::StillPanics)
}
