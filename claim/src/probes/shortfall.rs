//! Signs that a criterion is not done, although a test of it needs the change.

mod deferred;
mod unreached;
mod unread_option;
mod unused;

use self::deferred::Deferrals;
use super::test_matching::Finished;
use crate::evidence::CriterionEvidence;
use crate::intent::Intent;

/// Fills in the shortfall of each of `criteria` that has tests.
pub(super) fn find(intent: &Intent, suites: &[Finished<'_>], criteria: &mut [CriterionEvidence]) {
    let deferrals = std::cell::LazyCell::new(|| Deferrals::of(suites));
    for (criterion, evidence) in intent.criteria.iter().zip(criteria) {
        if !evidence.tests.is_empty() {
            evidence.shortfall = unreached::never_run(criterion, suites)
                .or_else(|| unused::only_tests_call(intent, criterion, &evidence.tests, suites))
                .or_else(|| unread_option::find(criterion, suites.first()?.check.sources))
                .or_else(|| deferrals.concerning(intent, criterion));
        }
    }
}
