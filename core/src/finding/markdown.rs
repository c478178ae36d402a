//! A report as Markdown, for a job summary or a pull request comment.

use super::{FileStatus, Finding, Report};
use crate::escape::{markdown, markdown_code};

/// Keeps a summary within the 65,536 characters that GitHub allows a comment.
const ROOM: usize = 60_000;

impl Report {
    /// `command` is the one that made the report: `scan` or `review`.
    pub fn markdown(&self, command: &str) -> String {
        let mut page = format!(
            "<!-- shipmoor {command} -->\n## Shipmoor {command}\n\n{}.\n",
            self.summary()
        );
        let mut findings: Vec<_> = self.findings.iter().collect();
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        table(
            &mut page,
            &["Severity", "Where", "Rule", "Finding"],
            findings.into_iter().map(finding_row),
        );
        let suppressed = self.suppressed.iter().map(|suppressed| {
            let finding = &suppressed.finding;
            vec![
                code(&finding.location()),
                code(&finding.rule_id),
                markdown(&suppressed.reason),
            ]
        });
        table(&mut page, &["Suppressed", "Rule", "Reason"], suppressed);
        for (status, heading) in [
            (FileStatus::Failed, "Failed"),
            (FileStatus::Skipped, "Skipped"),
            (FileStatus::Checked, "Checked in part"),
        ] {
            let rows = self
                .files_that(status)
                .filter(|file| status != FileStatus::Checked || !file.reason.is_empty())
                .map(|file| vec![code(&file.path), markdown(&file.reason)]);
            table(&mut page, &[heading, "Reason"], rows);
        }
        page
    }
}

fn finding_row(finding: &Finding) -> Vec<String> {
    let mut text = markdown(&finding.message);
    if !finding.recommendation.is_empty() {
        // A reviewer recommends code; a rule recommends in words.
        let show = if finding.is_advisory() {
            code
        } else {
            markdown
        };
        text += &format!("<br>Fix: {}", show(&finding.recommendation));
    }
    vec![
        finding.severity.to_string(),
        code(&finding.location()),
        code(&finding.rule_id),
        text,
    ]
}

fn code(text: &str) -> String {
    markdown_code(text).replace('|', "\\|")
}

fn table(page: &mut String, headings: &[&str], rows: impl Iterator<Item = Vec<String>>) {
    let mut rows = rows
        .map(|cells| format!("| {} |\n", cells.join(" | ")))
        .peekable();
    if rows.peek().is_none() {
        return;
    }
    *page += &format!(
        "\n| {} |\n|{}\n",
        headings.join(" | "),
        "---|".repeat(headings.len())
    );
    while let Some(row) = rows.next_if(|row| page.len() + row.len() < ROOM) {
        *page += &row;
    }
    match rows.count() {
        0 => {}
        left => *page += &format!("\n{left} more did not fit; `--json` lists them all.\n"),
    }
}
