//! What the judge makes of one criterion. It can lower the floor's result or leave it, and no more.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shipmoor_core::mask::Masked;

use crate::Pointer;

/// The judge's word on one criterion.
#[derive(Clone, Debug, PartialEq)]
pub enum Ruling {
    /// The samples agree, confidently, and their evidence was confirmed.
    Blocked(VoteSummary, Evidence),
    /// The samples agree on a divergence that falls short of a block. A person must decide.
    Withheld(VoteSummary),
    /// The samples agree, but their evidence shows them wrong. The floor's result stands.
    Refuted(VoteSummary),
    /// Too few samples object. The floor's result stands.
    NoObjection(VoteSummary),
    /// Too few samples answered. The floor's result stands, and the report says so.
    Failed(VoteSummary),
}

/// How the judge came to block or to abstain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "JudgeConclusion")]
pub enum Conclusion {
    /// Two or more samples object, confidently, and their evidence was confirmed.
    Confirmed,
    /// Two or more samples object, but with too little confidence or evidence to block.
    Withheld,
    /// Two or more samples object, and their evidence shows them wrong.
    Refuted,
    /// Fewer than two samples object.
    #[default]
    NoObjection,
    /// Fewer than two samples answered.
    Failed,
}

/// How the samples voted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct VoteSummary {
    /// The divergence, or why there is no block.
    pub reason: Masked,
    /// How many of the three samples saw a divergence.
    pub agreed: usize,
    /// Their mean confidence. Null if none saw one.
    pub confidence: Option<f64>,
    /// The question that they object under.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<Masked>,
    /// How many changed files did not fit in the prompt whole.
    pub trimmed_files: usize,
}

/// A pointer that was confirmed.
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    pub pointer: Pointer,
    /// What confirming it showed, such as "fails at head". Empty for a file that exists.
    pub summary: Masked,
    /// Of the failing run. Empty for a file.
    pub output: Masked,
}

/// The judge's word on a criterion, as the trace gives it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "JudgeRecord")]
pub struct Record {
    #[schemars(extend("enum" = ["blocked", "abstained"]))]
    outcome: &'static str,
    conclusion: Conclusion,
    #[serde(flatten)]
    votes: VoteSummary,
    /// For a block, the confirmed file, test or command.
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<Cited>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
struct Cited {
    #[schemars(extend("enum" = ["file", "test", "command"]))]
    kind: &'static str,
    target: Masked,
}

impl Ruling {
    /// How the samples voted, and why.
    pub fn votes(&self) -> &VoteSummary {
        match self {
            Self::Blocked(votes, _)
            | Self::Withheld(votes)
            | Self::Refuted(votes)
            | Self::NoObjection(votes)
            | Self::Failed(votes) => votes,
        }
    }

    /// The ruling without its details, as reports give it.
    pub fn conclusion(&self) -> Conclusion {
        match self {
            Self::Blocked(..) => Conclusion::Confirmed,
            Self::Withheld(_) => Conclusion::Withheld,
            Self::Refuted(_) => Conclusion::Refuted,
            Self::NoObjection(_) => Conclusion::NoObjection,
            Self::Failed(_) => Conclusion::Failed,
        }
    }

    /// The ruling on a criterion that no sample was taken for.
    pub fn failed(reason: Masked) -> Self {
        Self::Failed(VoteSummary {
            reason,
            ..VoteSummary::default()
        })
    }

    pub(crate) fn record(&self) -> Record {
        let mut record = Record {
            outcome: "abstained",
            conclusion: self.conclusion(),
            votes: self.votes().clone(),
            evidence: None,
        };
        if let Self::Blocked(_, Evidence { pointer, .. }) = self {
            record.outcome = "blocked";
            record.evidence = Some(Cited {
                kind: pointer.kind(),
                target: pointer.target(),
            });
        }
        record
    }
}
