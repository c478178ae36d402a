//! What the judge makes of one criterion. It can lower the floor's result or leave it, and no more.

use schemars::JsonSchema;
use serde::Serialize;
use shipmoor_core::mask::Masked;

use crate::Pointer;

#[derive(Clone, Debug, PartialEq)]
pub enum Ruling {
    /// The samples agree, confidently, and their evidence was confirmed.
    Blocked {
        opinion: Opinion,
        evidence: Evidence,
    },
    /// The samples agree on a divergence that falls short of a block. The criterion goes to a person.
    Withheld { opinion: Opinion },
    /// The floor's result stands.
    Abstained { opinion: Opinion },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Opinion {
    /// The divergence, or why there is no block.
    pub reason: Masked,
    /// How many of the three samples saw a divergence.
    pub agreed: usize,
    /// Their mean confidence. Null if none saw one.
    pub confidence: Option<f64>,
    /// The question that they were asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<Masked>,
    /// How many changed files did not fit in the prompt whole.
    pub trimmed_files: usize,
}

/// A pointer that was confirmed.
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    pub pointer: Pointer,
    /// What confirming it showed.
    pub seen: Masked,
}

/// The judge's word on a criterion, as reports give it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "JudgeRecord")]
pub struct Record {
    #[schemars(extend("enum" = ["blocked", "abstained"]))]
    pub outcome: &'static str,
    #[serde(flatten)]
    pub opinion: Opinion,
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
    pub fn opinion(&self) -> &Opinion {
        let (Self::Blocked { opinion, .. }
        | Self::Withheld { opinion }
        | Self::Abstained { opinion }) = self;
        opinion
    }

    pub fn record(&self) -> Record {
        let evidence = match self {
            Self::Blocked {
                evidence: Evidence { pointer, .. },
                ..
            } => Some(Cited {
                kind: pointer.kind(),
                target: pointer.target(),
            }),
            _ => None,
        };
        let outcome = if evidence.is_some() {
            "blocked"
        } else {
            "abstained"
        };
        Record {
            outcome,
            opinion: self.opinion().clone(),
            evidence,
        }
    }

    pub(crate) fn unheard(reason: Masked) -> Self {
        Self::Abstained {
            opinion: Opinion {
                reason,
                ..Opinion::default()
            },
        }
    }
}
