//! The words and colours that the page gives each kind of result.

use shipmoor_claim::details::{LineStatus, TestOutcome};
use shipmoor_claim::report::{CriterionReport, CriterionStatus, Effect, Fix};

/// A word or two in a colour. The words always say as much as the colour does.
pub(crate) struct Label {
    /// A class of `style.css`: `good`, `caution`, `bad` or `plain`.
    pub(crate) tone: &'static str,
    pub(crate) text: &'static str,
}

pub(crate) fn label(tone: &'static str, text: &'static str) -> Label {
    Label { tone, text }
}

pub(crate) fn criterion_label(criterion: &CriterionReport) -> Label {
    match criterion.result {
        CriterionStatus::Proven => label("good", "proven"),
        CriterionStatus::Supported => label("caution", "supported"),
        CriterionStatus::Accepted => label("caution", "accepted"),
        CriterionStatus::Open => label("caution", "open"),
        CriterionStatus::Blocked => label("bad", "blocked"),
    }
}

pub(crate) fn fix_label(fix: &Fix) -> Label {
    match fix.effect {
        Effect::Blocked => label("bad", "blocks"),
        Effect::Inconclusive => label("caution", "unclear"),
        Effect::Gap => label("plain", "gap"),
        Effect::Note => label("plain", "note"),
    }
}

pub(crate) fn outcome_label(outcome: &TestOutcome) -> Label {
    match outcome {
        TestOutcome::Passes => label("good", "passes"),
        TestOutcome::Fails => label("bad", "fails"),
        TestOutcome::NeverFinishes => label("bad", "never finishes"),
        TestOutcome::Skipped => label("caution", "skipped"),
        TestOutcome::Flaky => label("caution", "flaky"),
        TestOutcome::CannotRun => label("plain", "cannot run"),
        TestOutcome::Unknown => label("plain", "not known"),
    }
}

pub(crate) fn line_label(status: LineStatus) -> Label {
    match status {
        LineStatus::Held => label("good", "held"),
        LineStatus::Run => label("plain", "run"),
        LineStatus::NotRun => label("bad", "not run"),
    }
}
