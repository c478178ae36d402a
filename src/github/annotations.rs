//! Workflow commands that mark a run's page and the lines of its diff.

use shipmoor_claim::report::{CriterionStatus, Effect, ProblemKind, word};
use shipmoor_core::escape;
use shipmoor_core::finding::sarif::{Entry, Level};
use shipmoor_core::finding::{ChangeStatus, Finding};

use super::Reports;
use super::inline::has_a_place;

struct Annotation<'a> {
    level: Level,
    title: String,
    message: String,
    path: Option<&'a str>,
    lines: Option<(usize, usize)>,
}

/// A line each. GitHub shows only the first ten of a level, so the verdict's causes come first.
pub(crate) fn render(reports: &Reports) -> String {
    let mut annotations = Vec::new();
    if let Some(claim) = &reports.claim {
        let problems = claim
            .problems
            .iter()
            .filter(|p| p.kind != ProblemKind::Scan || reports.scan.is_none());
        annotations.extend(problems.map(|problem| Annotation {
            level: match problem.effect {
                Effect::Blocked => Level::Error,
                Effect::Inconclusive => Level::Warning,
                Effect::Gap | Effect::Note => Level::Note,
            },
            title: word(problem.kind),
            message: problem.message.to_string(),
            path: problem.path.as_deref(),
            lines: problem.line.map(|line| (line, line)),
        }));
        for criterion in &claim.criteria {
            let level = match criterion.result {
                CriterionStatus::Proven
                | CriterionStatus::Supported
                | CriterionStatus::Accepted => continue,
                _ if !criterion.required => Level::Note,
                CriterionStatus::Blocked => Level::Error,
                CriterionStatus::Open => Level::Warning,
            };
            let said = criterion
                .text
                .lines()
                .take(1)
                .chain(criterion.reason.as_deref());
            let message = said
                .chain(criterion.next.as_deref())
                .collect::<Vec<_>>()
                .join("\n");
            let title = format!("criterion {} is {}", criterion.id, word(criterion.result));
            annotations.push(Annotation {
                level,
                title,
                message,
                path: None,
                lines: None,
            });
        }
    }
    let findings = reports
        .scan
        .iter()
        .chain(&reports.review)
        .flat_map(|report| &report.findings);
    annotations.extend(
        findings
            .filter(|found| found.is_advisory() || found.change_status != ChangeStatus::Existing)
            .map(of_finding),
    );
    annotations.iter().map(Annotation::command).collect()
}

fn of_finding(finding: &Finding) -> Annotation<'_> {
    Annotation {
        level: if finding.is_advisory() {
            Level::Note
        } else {
            Entry::from(finding).level
        },
        title: finding.rule_id.clone(),
        message: format!("{}\n{}", finding.message, finding.recommendation),
        path: Some(&finding.path),
        lines: has_a_place(finding).then_some((finding.start_line, finding.end_line)),
    }
}

impl Annotation<'_> {
    fn command(&self) -> String {
        let name = match self.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Note => "notice",
        };
        let file = self
            .path
            .map(|path| format!(",file={}", property(path)))
            .unwrap_or_default();
        let lines = self
            .lines
            .map(|(start, end)| format!(",line={start},endLine={end}"))
            .unwrap_or_default();
        let title = property(&format!("Shipmoor: {}", self.title));
        format!(
            "::{name} title={title}{file}{lines}::{}\n",
            data(self.message.trim_end())
        )
    }
}

fn data(text: &str) -> String {
    escape::terminal(text)
        .replace('%', "%25")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_end_a_property_or_start_a_command() {
        let annotation = Annotation {
            level: Level::Note,
            title: "a::b".to_owned(),
            message: "100%0A\r::stop-commands::x\n::error::y".to_owned(),
            path: Some("a,line=9.py"),
            lines: Some((1, 2)),
        };
        assert_eq!(
            annotation.command(),
            "::notice title=Shipmoor%3A a%3A%3Ab,file=a%2Cline=9.py,line=1,endLine=2\
             ::100%250A\\r::stop-commands::x%0A\\::error::y\n"
        );
    }
}
