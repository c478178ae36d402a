//! What one call sends, and the fence that sets a stranger's text apart within it.

use serde_json::Value;
use shipmoor_core::mask::Masked;
use shipmoor_core::{digest, masked};

/// One call's input.
#[derive(Clone, Debug, Default)]
pub struct Prompt {
    /// The fixed part. An agent with one input gets it first, then a blank line, then `input`.
    /// If it is empty, the agent gets `input` byte for byte.
    pub system: Masked,
    pub input: Masked,
    /// The JSON Schema of the answer, for a preset's CLI that can enforce one.
    pub schema: Option<&'static Value>,
}

impl Prompt {
    /// A prompt whose answer has no schema.
    pub fn new(system: impl Into<Masked>, input: Masked) -> Self {
        Self {
            system: system.into(),
            input,
            schema: None,
        }
    }

    /// The size of both parts, as reports count it.
    pub fn bytes(&self) -> usize {
        self.system.len() + self.input.len()
    }

    /// As an agent with one input gets it.
    pub fn joined(&self) -> Masked {
        if self.system.is_empty() {
            self.input.clone()
        } else {
            masked!("{}\n\n{}", self.system, self.input)
        }
    }
}

/// `text` between a BEGIN and an END line. Both carry its digest, which it cannot contain, so it
/// cannot end the fence early.
pub fn fenced(label: &'static str, text: &Masked) -> Masked {
    let tag = Masked::identifier(&digest::hex(text.as_str())[..16]);
    let line_end = if text.ends_with('\n') { "" } else { "\n" };
    masked!(
        "BEGIN {} {}\n{}{}END {} {}\n",
        label,
        tag,
        text,
        line_end,
        label,
        tag
    )
}
