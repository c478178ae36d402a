//! A scan or a review as a person reads it.

use std::collections::BTreeMap;

use shipmoor_core::escape::{terminal, terminal_line};
use shipmoor_core::finding::{
    CODE, ChangeStatus, Confidence, FileStatus, Finding, Report, Severity, Threshold,
};
use shipmoor_core::text::count;

use super::Render;
use crate::ui::{BAD, BOLD, CAUTION, DIM, GOOD};

/// How many lines of code are shown for a finding, and how many files are named for a reason to
/// skip.
const SHOWN: usize = 5;

pub(crate) enum Findings<'a> {
    Scan(&'a Report, Threshold),
    Review(&'a Report),
}

impl Findings<'_> {
    fn report(&self) -> &Report {
        match self {
            Self::Scan(report, _) | Self::Review(report) => report,
        }
    }

    fn conclusion(&self) -> String {
        let Self::Scan(report, threshold) = *self else {
            return "A review is advice: it never fails the build.".to_owned();
        };
        match report.gating(threshold).count() {
            0 => format!("{GOOD}PASSED{GOOD:#} with --fail-on {threshold}"),
            n => format!(
                "{BAD}FAILED{BAD:#} with --fail-on {threshold}: {} to fix",
                count(n, "finding")
            ),
        }
    }
}

impl Render for Findings<'_> {
    fn terminal(&self) -> String {
        let report = self.report();
        let mut text: String = report.findings.iter().map(finding).collect();
        for suppressed in &report.suppressed {
            let place = suppressed.finding.location();
            let rule = &suppressed.finding.rule_id;
            text += &aside(
                "suppressed",
                &format!("{place} {rule}: {}", &*suppressed.reason),
            );
        }
        for (status, label) in [
            (FileStatus::Checked, "note"),
            (FileStatus::Skipped, "skipped"),
            (FileStatus::Failed, "failed"),
        ] {
            let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
            for file in report
                .files_that(status)
                .filter(|file| !file.reason.is_empty())
            {
                by_reason.entry(&file.reason).or_default().push(&file.path);
            }
            for (reason, paths) in by_reason {
                text += &aside(label, &format!("{}: {reason}", some_of(&paths)));
            }
        }
        format!("{text}{}\n{}\n", report.summary(), self.conclusion())
    }

    fn json(&self) -> String {
        self.report().json()
    }

    fn sarif(&self) -> String {
        self.report().sarif()
    }

    fn markdown(&self) -> String {
        self.report().markdown(if matches!(self, Self::Scan(..)) {
            "scan"
        } else {
            "review"
        })
    }
}

/// One finding, with its code and a blank line after it.
pub(crate) fn finding(finding: &Finding) -> String {
    let style = match finding.severity {
        Severity::Critical | Severity::High if !finding.is_advisory() => BAD,
        Severity::Low => BOLD,
        _ => CAUTION,
    };
    let place = terminal_line(&finding.location());
    let severity = finding.severity;
    let tags = terminal_line(&tags(finding).join(", "));
    let mut text = format!("{BOLD}{place}{BOLD:#} {style}{severity}{style:#} {DIM}{tags}{DIM:#}\n");
    text += &indented("", &finding.message);
    text += &code(finding);
    text += &indented("fix: ", &finding.recommendation);
    if let Some(command) = review_evidence(finding, "reproduce") {
        let output = review_evidence(finding, "output").unwrap_or_default();
        let lines: Vec<_> = output.lines().collect();
        let last_lines = lines[lines.len().saturating_sub(SHOWN)..].join("\n");
        let not_run = review_evidence(finding, "not_run_because").unwrap_or_default();
        text += &indented("reproduce: ", command);
        text += &indented("   output: ", &last_lines);
        text += &indented("  not run: ", not_run);
    }
    text + "\n"
}

fn review_evidence<'a>(finding: &'a Finding, key: &str) -> Option<&'a str> {
    let value = finding.evidence.get(key)?;
    finding.is_advisory().then_some(value.as_str())
}

/// How a comment was placed, if that is not on the lines that it quotes.
fn inexact_position(finding: &Finding) -> Option<&str> {
    review_evidence(finding, "position").filter(|it| !matches!(*it, "exact" | "partial"))
}

fn tags(finding: &Finding) -> Vec<String> {
    let mut tags = vec![finding.rule_id.clone()];
    if finding.confidence == Confidence::Low || finding.is_advisory() {
        tags.push(format!("{} confidence", finding.confidence));
    }
    if finding.change_status == ChangeStatus::Existing {
        tags.push("existing".to_owned());
    }
    if let Some(position) = inexact_position(finding) {
        tags.push(format!("position: {position}"));
    }
    if let Some(verified) = review_evidence(finding, "verified") {
        tags.push(format!("verified: {verified}"));
    }
    tags
}

fn code(finding: &Finding) -> String {
    let Some(code) = finding.evidence.get(CODE) else {
        return String::new();
    };
    let mut text = String::new();
    for (number, line) in (finding.start_line..).zip(terminal(code).lines().take(SHOWN)) {
        let number = match inexact_position(finding) {
            Some(_) => String::new(),
            None => number.to_string(),
        };
        text += &format!("  {DIM}{number:>4} |{DIM:#} {line}\n");
    }
    text
}

fn indented(label: &str, text: &str) -> String {
    let width = label.len();
    let mut lines = String::new();
    for (index, line) in terminal(text).lines().enumerate() {
        let label = if index == 0 { label } else { "" };
        lines += &format!("  {label:width$}{line}\n");
    }
    lines
}

fn aside(label: &str, text: &str) -> String {
    format!("{DIM}{label}:{DIM:#} {}\n", terminal_line(text))
}

fn some_of(paths: &[&str]) -> String {
    match paths.split_at_checked(SHOWN) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => paths.join(", "),
    }
}
