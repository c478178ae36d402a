//! The `--transcript` file: each call as it was made, for a bug report.

use serde::Serialize;
use shipmoor_core::mask::{Masked, mask};

use crate::{Answer, Failure, Prompt};

/// `shipmoor.transcript.v1`.
#[derive(Clone, Debug, Serialize)]
pub struct Transcript {
    schema_version: &'static str,
    agent: Masked,
    model: Option<Masked>,
    /// In the order in which they ended.
    calls: Vec<Call>,
}

#[derive(Clone, Debug, Serialize)]
struct Call {
    system: Masked,
    prompt: Masked,
    #[serde(flatten)]
    result: CallResult,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
enum CallResult {
    Answer(Masked),
    Error(Masked),
}

impl Transcript {
    /// With no calls yet.
    pub fn new(agent: Masked, model: Option<Masked>) -> Self {
        Self {
            schema_version: "shipmoor.transcript.v1",
            agent,
            model,
            calls: Vec::new(),
        }
    }

    pub(crate) fn add(&mut self, prompt: &Prompt, answer: &Result<Answer, Failure>) {
        self.calls.push(Call {
            system: prompt.system.clone(),
            prompt: prompt.input.clone(),
            result: match answer {
                Ok(answer) => CallResult::Answer(mask(&answer.text)),
                Err(failure) => CallResult::Error(mask(&failure.to_string())),
            },
        });
    }

    /// The text of the file.
    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("its keys are strings") + "\n"
    }
}
