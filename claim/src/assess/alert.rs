//! What is said of failures while the check still runs.

use shipmoor_runner::Test;

use super::diagnostic::names;
use crate::evidence::{FailureClass, Failures};

pub(crate) fn first(suite: &str, failed: &[Test]) -> Option<String> {
    if failed.is_empty() {
        return None;
    }
    let ids = names(failed.iter().map(|test| test.id.as_str()));
    Some(format!(
        "{suite}: failing among the declared and new tests: {ids}"
    ))
}

pub(crate) fn regressions(suite: &str, failures: &Failures) -> Option<String> {
    let tests = failures.tests.iter();
    let broken = tests.filter(|(_, class)| **class == FailureClass::Regression);
    let ids: Vec<_> = broken.map(|(test, _)| test.id.as_str()).collect();
    if ids.is_empty() {
        return None;
    }
    Some(format!(
        "{suite}: the change is blocked by {}",
        names(ids.into_iter())
    ))
}
