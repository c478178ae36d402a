//! What the templates read.

use askama::Template;
use shipmoor_claim::details::TestComparison;
use shipmoor_claim::report::{BehaviourSummary, CriterionReport, Effect, JudgeOutcome};
use shipmoor_claim::{Report, Verdict};
use shipmoor_core::Result;
use shipmoor_core::finding::{ChangeStatus, Finding};
use shipmoor_core::lines::RowKind;
use shipmoor_core::text::count;

use crate::Content;
use crate::annotations::Annotation;
use crate::diff::{self, FileDiff};
use crate::label::{Label, criterion_label, fix_label, label, outcome_label};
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
    /// Without it, a review that failed would look like one that found nothing.
    review_summary: Option<String>,
    timeline: Timeline<'a>,
}

impl<'a> Page<'a> {
    pub(crate) fn new(content: Content<'a>) -> Result<Self> {
        let reports = [Some(content.scan), content.review].into_iter().flatten();
        let findings: Vec<_> = reports
            .flat_map(|report| &report.findings)
            .filter(|finding| {
                finding.is_advisory() || finding.change_status != ChangeStatus::Existing
            })
            .collect();
        Ok(Self {
            content,
            report: content.report,
            files: diff::files(content, &findings)?,
            findings,
            review_summary: content.review.map(|it| format!("Review: {}", it.summary())),
            timeline: Timeline::of(&content.details.runs),
        })
    }

    /// The verdict's colour, and what it means to someone who has read nothing else.
    fn verdict(&self) -> Label {
        let tone = match self.report.verdict {
            Verdict::Blocked => "bad",
            Verdict::Inconclusive => "caution",
            Verdict::ReadyWithGaps | Verdict::Ready => "good",
        };
        label(tone, self.report.verdict.meaning())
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
            .chain(self.review_summary.as_deref())
            .collect()
    }

    /// The id of the file's diff. It is a number, so that no path ends up in an address.
    fn anchor(&self, path: &str) -> Option<String> {
        let index = self.files.iter().position(|file| file.path == path)?;
        Some(format!("file-{index}"))
    }
}

/// A message in parts, each with whether it stood between backticks. One whose backticks do not
/// pair up, or that has a fence, is left whole.
fn code_spans(text: &str) -> Vec<(bool, &str)> {
    let parts: Vec<_> = text.split('`').collect();
    if parts.len().is_multiple_of(2) || text.contains("``") {
        return vec![(false, text)];
    }
    [false, true].into_iter().cycle().zip(parts).collect()
}

#[cfg(test)]
mod tests {
    use super::code_spans;

    #[test]
    fn only_paired_backticks_mark_code() {
        assert_eq!(
            code_spans("a `b` c"),
            [(false, "a "), (true, "b"), (false, " c")]
        );
        for text in ["a `b", "``a``"] {
            assert_eq!(code_spans(text), [(false, text)]);
        }
    }
}
