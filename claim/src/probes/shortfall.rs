//! Signs that a criterion is not done, although a test of it needs the change.

mod application;
mod deferred;
mod missing_name;
mod unloaded;
mod unreached;
mod unread_option;
mod unused;

use std::cell::LazyCell;

use self::deferred::Deferrals;
use self::missing_name::CodeWords;
use super::test_matching::Finished;
use crate::evidence::CriterionEvidence;
use crate::intent::Intent;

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
                .or_else(|| unread_option::find(criterion, suites.first()?.check.sources))
                .or_else(|| deferrals.concerning(intent, criterion));
        }
    }
}
