//! A scan or a review as a person reads it.

use std::collections::BTreeMap;

use shipmoor_core::escape::{terminal, terminal_line};
use shipmoor_core::finding::{
    CODE, ChangeStatus, Confidence, FileStatus, Finding, Report, Severity, Threshold,
};
use shipmoor_core::text::count;

use crate::args::output::Render;
use crate::ui::{BAD, BOLD, CAUTION, DIM, GOOD};

/// How many lines of code are shown for a finding, and how many files are named for a reason to skip.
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
        match *self {
            Self::Review(_) => "A review is advice: it never gates.".to_owned(),
            Self::Scan(report, threshold) => match report.gating(threshold).count() {
                0 => format!("{GOOD}PASSED{GOOD:#} with --fail-on {threshold}"),
                n => format!(
                    "{BAD}FAILED{BAD:#} with --fail-on {threshold}: {}",
                    count(n, "gating finding")
                ),
            },
        }
    }
}

impl Render for Findings<'_> {
    fn terminal(&self) -> String {
        let report = self.report();
        let mut text: String = report.findings.iter().map(finding).collect();
        for suppressed in &report.suppressed {
            let (place, rule) = (suppressed.finding.location(), &suppressed.finding.rule_id);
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
    let mut tags = vec![finding.rule_id.clone()];
    if finding.confidence == Confidence::Low || finding.is_advisory() {
        tags.push(format!("{} confidence", finding.confidence));
    }
    if finding.change_status == ChangeStatus::Existing {
        tags.push("existing".to_owned());
    }
    let noted = |key| {
        finding
            .evidence
            .get(key)
            .filter(|_| finding.is_advisory())
            .map(|value| value.as_str())
    };
    let off_its_code =
        noted("position").filter(|position| !matches!(*position, "exact" | "partial"));
    tags.extend(off_its_code.map(|position| format!("position: {position}")));
    tags.extend(noted("verified").map(|verified| format!("verified: {verified}")));
    let (place, tags) = (
        terminal_line(&finding.location()),
        terminal_line(&tags.join(", ")),
    );
    let mut text = format!(
        "{BOLD}{place}{BOLD:#} {style}{}{style:#} {DIM}{tags}{DIM:#}\n",
        finding.severity
    );
    text += &indented("", &finding.message);
    let code = finding
        .evidence
        .get(CODE)
        .map(|code| terminal(code))
        .unwrap_or_default();
    for (number, line) in (finding.start_line..).zip(code.lines().take(SHOWN)) {
        let number = if off_its_code.is_some() {
            String::new()
        } else {
            number.to_string()
        };
        text += &format!("  {DIM}{number:>4} |{DIM:#} {line}\n");
    }
    text += &indented("fix: ", &finding.recommendation);
    if let Some(command) = noted("reproduce") {
        let output: Vec<_> = noted("output").unwrap_or_default().lines().collect();
        text += &indented("reproduce: ", command);
        text += &indented(
            "   output: ",
            &output[output.len().saturating_sub(SHOWN)..].join("\n"),
        );
        text += &indented("  not run: ", noted("not_run_because").unwrap_or_default());
    }
    text + "\n"
}

fn indented(label: &str, text: &str) -> String {
    let labels =
        std::iter::once(label.to_owned()).chain(std::iter::repeat(" ".repeat(label.len())));
    terminal(text)
        .lines()
        .zip(labels)
        .map(|(line, label)| format!("  {label}{line}\n"))
        .collect()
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
