//! What the templates read, and the words and colours that they use.

use askama::Template;
use shipmoor_claim::details::{TestComparison, TestOutcome};
use shipmoor_claim::report::{
    BehaviourSummary, CriterionReport, CriterionStatus, Effect, Fix, JudgeOutcome,
};
use shipmoor_claim::{Report, Verdict};
use shipmoor_core::Result;
use shipmoor_core::finding::{ChangeStatus, Finding};
use shipmoor_core::lines::RowKind;
use shipmoor_core::text::count;

use crate::Content;
use crate::annotations::Annotation;
use crate::diff::{self, FileDiff};
use crate::timeline::Timeline;

/// The rows of one table: a criterion's tests, or the findings.
const MOST_ROWS: usize = 200;

#[derive(Template)]
#[template(path = "page.html")]
pub(crate) struct Page<'a> {
    content: Content<'a>,
    report: &'a Report,
    files: Vec<FileDiff>,
    findings: Vec<&'a Finding>,
    timeline: Timeline<'a>,
}

/// A word or two in a colour. The words always say as much as the colour does.
pub(crate) struct Label {
    /// A class of `style.css`: `good`, `caution`, `bad` or `plain`.
    pub(crate) tone: &'static str,
    pub(crate) text: &'static str,
}

pub(crate) fn label(tone: &'static str, text: &'static str) -> Label {
    Label { tone, text }
}

impl<'a> Page<'a> {
    pub(crate) fn new(content: Content<'a>) -> Result<Self> {
        let reports = [Some(content.scan), content.review].into_iter().flatten();
        let findings: Vec<_> = reports
            .flat_map(|report| &report.findings)
            .filter(|finding| finding.change_status != ChangeStatus::Existing)
            .collect();
        Ok(Self {
            content,
            report: content.report,
            files: diff::files(content, &findings)?,
            findings,
            timeline: Timeline::of(&content.details.runs),
        })
    }

    /// The verdict's colour, and what it means to someone who has read nothing else.
    fn verdict(&self) -> Label {
        match self.report.verdict {
            Verdict::Blocked => label("bad", "The check found something wrong with this change."),
            Verdict::Inconclusive => label(
                "caution",
                "The tests do not show whether this change does what its task asked.",
            ),
            Verdict::ReadyWithGaps => label(
                "good",
                "Nothing was found wrong, but not all of this change is proven.",
            ),
            Verdict::Ready => label("good", "The declared checks prove every requirement."),
        }
    }

    fn tests(&self, criterion: &CriterionReport) -> &[TestComparison] {
        let tests = self.content.details.tests.get(&criterion.id);
        tests.map_or(&[], Vec::as_slice)
    }

    /// With its headline. `None` if no function was looked at.
    fn behaviour(&self) -> Option<(&BehaviourSummary, String)> {
        let behaviour = self.report.behaviour.as_ref()?;
        Some((behaviour, behaviour.headline()?))
    }

    /// Whatever is worth knowing, and needs no step.
    fn notes(&self) -> Vec<&str> {
        let problems = self.report.problems.iter();
        let mild = problems.filter(|problem| problem.effect == Effect::Note);
        mild.map(|problem| problem.message.as_str())
            .chain(self.report.notes.iter().map(|note| note.as_str()))
            .chain(self.report.sandbox.tests.notes.iter().map(String::as_str))
            .collect()
    }

    /// The id of the file's diff. It is a number, so that no path ends up in an address.
    fn anchor(&self, path: &str) -> Option<String> {
        let index = self.files.iter().position(|file| file.path == path)?;
        Some(format!("file-{index}"))
    }
}

fn criterion_label(criterion: &CriterionReport) -> Label {
    match criterion.result {
        CriterionStatus::Proven => label("good", "proven"),
        CriterionStatus::Supported => label("caution", "supported"),
        CriterionStatus::Accepted => label("caution", "accepted"),
        CriterionStatus::Open => label("caution", "open"),
        CriterionStatus::Blocked => label("bad", "blocked"),
    }
}

fn fix_label(fix: &Fix) -> Label {
    match fix.effect {
        Effect::Blocked => label("bad", "blocks"),
        Effect::Inconclusive => label("caution", "unsettled"),
        Effect::Gap => label("plain", "gap"),
        Effect::Note => label("plain", "note"),
    }
}

fn outcome_label(outcome: &TestOutcome) -> Label {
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
