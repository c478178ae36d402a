//! The flags that declare a test, and the one step from supported criteria to proven ones.

use shipmoor_core::mask::Masked;
use shipmoor_core::{escape, masked};
use shipmoor_runner::Test;

use crate::intent::{Criterion, Intent};
use crate::report::{CriterionReport, CriterionStatus};

/// What declares `test` for `criterion` in this intent.
pub(super) fn declaring(intent: &Intent, criterion: &Criterion, test: &Test) -> Masked {
    if intent.criteria.len() == 1 {
        masked!("--test {}", Masked::identifier(&escape::shell(&test.id)))
    } else {
        proving(&criterion.id, &test.id)
    }
}

/// The flags that declare the test of each criterion which only lacks a person's word for it.
pub(super) fn declaring_all<'r>(
    criteria: impl Iterator<Item = &'r CriterionReport>,
) -> Option<Masked> {
    let supported = criteria.filter(|it| it.result == CriterionStatus::Supported && it.needs_proof);
    let flags: Vec<_> = supported
        .filter_map(|it| Some(proving(&it.id, it.likely_tests.first()?)))
        .collect();
    (!flags.is_empty()).then(|| Masked::join(flags, " "))
}

fn proving(criterion: &str, test: &str) -> Masked {
    masked!(
        "--prove {}",
        Masked::identifier(&escape::shell(&format!("{criterion}={test}")))
    )
}
