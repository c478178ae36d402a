//! The `--trace-out` sidecar: what was asked and what it came to. Of the agent's answers it holds
//! only the rationale that a ruling reports.

use schemars::JsonSchema;
use serde::Serialize;
use shipmoor_agent::Usage;
use shipmoor_core::mask::Masked;

use crate::questions::Question;
use crate::{Criterion, Record, Ruling, VoteSummary, calibration};

/// How the judge reached its rulings.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Trace {
    #[schemars(extend("const" = SCHEMA_VERSION))]
    schema_version: &'static str,
    /// The digest of the sample count, quorum and confidence threshold in force.
    calibration: &'static str,
    pub(crate) usage: Usage,
    pub(crate) criteria: Vec<CriterionTrace>,
}

const SCHEMA_VERSION: &str = "shipmoor.judge_trace.v1";

/// The trace of a run in which the judge was asked nothing.
impl Default for Trace {
    fn default() -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            calibration: calibration::DIGEST,
            usage: Usage::default(),
            criteria: Vec::new(),
        }
    }
}

/// One criterion before the judge.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct CriterionTrace {
    id: String,
    text: Masked,
    judge: Record,
    /// The changed files that did not fit in the prompt whole.
    trimmed: Vec<String>,
    checks: Vec<Check>,
}

/// One question. The one that the samples object under has the criterion's ruling.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "JudgeCheck")]
struct Check {
    check_id: Masked,
    /// The samples that gave no readable answer, even when retried.
    failed: usize,
    #[serde(flatten)]
    record: Record,
}

impl CriterionTrace {
    /// With no questions yet.
    pub(crate) fn new(criterion: &Criterion, ruling: &Ruling, trimmed: &[String]) -> Self {
        Self {
            id: criterion.id.clone(),
            text: criterion.text.clone(),
            judge: ruling.record(),
            trimmed: trimmed.to_vec(),
            checks: Vec::new(),
        }
    }

    pub(crate) fn add(&mut self, question: &Question, ruling: &Ruling, failed: usize) {
        let votes = |reason| VoteSummary {
            reason,
            question: Some(question.text.clone()),
            trimmed_files: self.trimmed.len(),
            ..VoteSummary::default()
        };
        let record = match ruling {
            _ if ruling.votes().question.as_ref() == Some(&question.text) => ruling.record(),
            Ruling::Failed(failure) => Ruling::Failed(votes(failure.reason.clone())).record(),
            _ => Ruling::NoObjection(votes("the answers agreed on no objection".into())).record(),
        };
        self.checks.push(Check {
            check_id: question.id.clone(),
            failed,
            record,
        });
    }
}
