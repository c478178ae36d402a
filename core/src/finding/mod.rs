//! The one shape that the scan and the review both report in, and the one rule for what fails a
//! build.

mod markdown;
mod report;
pub mod sarif;

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

pub use report::{FileReport, FileStatus, Report, Suppressed};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest;
use crate::mask::Masked;

/// The rule that every review comment is filed under.
pub const REVIEW_RULE: &str = "shipmoor.review.llm";
/// The key in [`Finding::evidence`] of the lines that the finding is about.
pub const CODE: &str = "existing_code";

/// One thing that the scan or a review reports, at a range of lines.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// `SHM-` and the start of the fingerprint.
    pub id: String,
    pub rule_id: String,
    pub category: Category,
    pub language: String,
    pub severity: Severity,
    pub confidence: Confidence,
    pub path: String,
    pub start_line: usize,
    pub end_line: usize,
    pub message: Masked,
    #[serde(default)]
    pub recommendation: Masked,
    #[serde(default)]
    pub evidence: BTreeMap<String, Masked>,
    pub change_status: ChangeStatus,
    /// The same for as long as the code is, wherever its lines move.
    pub fingerprint: String,
}

impl Finding {
    /// Whether this finding fails the build. A review comment never does, nor does a guess or a
    /// fault that the change did not bring.
    pub fn gates(&self, threshold: Threshold) -> bool {
        !self.is_advisory()
            && self.confidence != Confidence::Low
            && self.change_status != ChangeStatus::Existing
            && threshold
                .least()
                .is_some_and(|least| self.severity >= least)
    }

    /// Whether it is a review's comment, and not a rule's finding.
    pub fn is_advisory(&self) -> bool {
        self.category == Category::CodeReview
    }

    /// `path:line`, as editors and terminals follow it.
    pub fn location(&self) -> String {
        format!("{}:{}", self.path, self.start_line)
    }
}

/// A finding's `id` and `fingerprint`. Neither line numbers nor white space count, so `occurrence`
/// tells apart findings in one file that quote the same `code`.
pub fn identify(rule_id: &str, path: &str, code: &str, occurrence: usize) -> (String, String) {
    let code: String = code.split_whitespace().collect();
    let hex = digest::of_fields([rule_id, path, &code, &occurrence.to_string()]);
    (format!("SHM-{}", &hex[..16]), format!("sha256:{hex}"))
}

/// The kind of fault that a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    PhantomImport,
    Placeholder,
    Trust,
    ErrorHandling,
    ControlFlow,
    Debug,
    Secret,
    /// An agent's comment. It never fails the build.
    CodeReview,
}

/// How much a finding matters if it is right.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        })
    }
}

/// How likely a finding is to be right.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    /// A lead to check. It never fails the build.
    Low,
    Medium,
    High,
}

impl fmt::Display for Confidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        })
    }
}

/// Whether the change brought a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChangeStatus {
    Introduced,
    /// It was there before the change. It never fails the build.
    Existing,
    /// There is no change to compare with, or no line to place it on.
    Unknown,
}

/// The least severity that fails the build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Threshold {
    /// Nothing does.
    None,
    Critical,
    #[default]
    High,
    Medium,
    Low,
}

impl Threshold {
    fn least(self) -> Option<Severity> {
        match self {
            Self::None => None,
            Self::Critical => Some(Severity::Critical),
            Self::High => Some(Severity::High),
            Self::Medium => Some(Severity::Medium),
            Self::Low => Some(Severity::Low),
        }
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.least() {
            Some(severity) => severity.fmt(f),
            None => f.pad("none"),
        }
    }
}

impl FromStr for Threshold {
    type Err = serde::de::value::Error;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(word))
    }
}

#[cfg(test)]
mod tests;
