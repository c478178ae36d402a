//! `shipmoor.scan.v1`: the findings of one run, and what became of each file.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Finding, Severity, Threshold, sarif};
use crate::mask::Masked;
use crate::text::count;

/// The result of a scan or a review.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    schema_version: Version,
    /// By path, then by line.
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub files: Vec<FileReport>,
    /// Findings that a comment in the source set aside.
    #[serde(default)]
    pub suppressed: Vec<Suppressed>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
enum Version {
    #[default]
    #[serde(rename = "shipmoor.scan.v1")]
    V1,
}

/// What became of one file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FileReport {
    pub path: String,
    pub status: FileStatus,
    /// Why it was skipped or failed, or what was left out of a checked file.
    #[serde(default)]
    pub reason: Masked,
}

/// Whether a file was read to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FileStatus {
    Checked,
    Skipped,
    Failed,
}

/// A finding that a `shipmoor: ignore` comment set aside.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Suppressed {
    #[serde(flatten)]
    pub finding: Finding,
    /// The reason that the comment gives.
    pub reason: Masked,
}

impl Report {
    /// Sorts both lists, so that the same input gives the same bytes.
    pub fn new(mut findings: Vec<Finding>, mut files: Vec<FileReport>) -> Self {
        findings
            .sort_by(|a, b| (&a.path, a.start_line, &a.id).cmp(&(&b.path, b.start_line, &b.id)));
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Self {
            findings,
            files,
            ..Self::default()
        }
    }

    /// The findings that fail the build at `threshold`.
    pub fn gating(&self, threshold: Threshold) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(move |finding| finding.gates(threshold))
    }

    /// The files with this status, by path.
    pub fn files_that(&self, status: FileStatus) -> impl Iterator<Item = &FileReport> {
        self.files.iter().filter(move |file| file.status == status)
    }

    /// A severity with no finding has no entry.
    pub fn counts_by_severity(&self) -> BTreeMap<Severity, usize> {
        let mut counts = BTreeMap::new();
        for finding in &self.findings {
            *counts.entry(finding.severity).or_default() += 1;
        }
        counts
    }

    /// "2 findings (1 high, 1 low) in 14 files checked; 3 skipped".
    pub fn summary(&self) -> String {
        let counts: Vec<_> = self
            .counts_by_severity()
            .iter()
            .rev()
            .map(|(level, n)| format!("{n} {level}"))
            .collect();
        let found = match self.findings.len() {
            0 => "No findings".to_owned(),
            n => format!("{} ({})", count(n, "finding"), counts.join(", ")),
        };
        let checked = count(self.files_that(FileStatus::Checked).count(), "file");
        let mut summary = format!("{found} in {checked} checked");
        let skipped = self.files_that(FileStatus::Skipped).count();
        let failed = self.files_that(FileStatus::Failed).count();
        for (n, noun, what) in [
            (skipped, "file", "skipped"),
            (failed, "file", "failed"),
            (self.suppressed.len(), "finding", "suppressed"),
        ] {
            if n > 0 {
                summary += &format!("; {} {what}", count(n, noun));
            }
        }
        summary
    }

    /// What `--json` prints.
    pub fn json(&self) -> String {
        format!(
            "{}\n",
            serde_json::to_string_pretty(self).expect("a report has only string keys")
        )
    }

    /// Suppressed findings are left out: GitHub ignores SARIF's `suppressions`, and opens alerts.
    pub fn sarif(&self) -> String {
        let entries: Vec<_> = self.findings.iter().map(sarif::Entry::from).collect();
        let failures: Vec<_> = self.files_that(FileStatus::Failed).collect();
        sarif::log(&entries, &failures)
    }
}
