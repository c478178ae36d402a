//! What we have to say, and how each agent must be told it.

use serde_json::{Value, json};
use shipmoor_core::escape;
use shipmoor_core::mask::Masked;

use super::Event;
use crate::CodingAgent;

pub(super) enum Reply {
    Silent,
    /// For the agent's context.
    AddContext(Masked),
    /// The agent must act on this.
    Block(Masked),
    /// For the person, where the agent can show them anything.
    Warn(Masked),
}

/// How the hook's process must end.
#[derive(Debug, Default)]
pub struct Output {
    pub stdout: String,
    pub stderr: String,
    pub exit_code: u8,
}

impl Reply {
    pub(super) fn encode(self, agent: CodingAgent, event: Event) -> Output {
        let print = |reply: Value| Output {
            stdout: format!("{reply}\n"),
            ..Output::default()
        };
        let text = match &self {
            Self::Silent => return Output::default(),
            Self::AddContext(text) | Self::Block(text) | Self::Warn(text) => escape::terminal(text),
        };
        match (self, agent, event) {
            (Self::Warn(_), CodingAgent::Claude | CodingAgent::Codex, _) => {
                print(json!({"systemMessage": text}))
            }
            (Self::Warn(_), ..) => Output::default(),
            // Aider reads a linter's output only when the linter fails.
            (Self::AddContext(_), CodingAgent::Aider, _) => Output {
                stdout: text,
                exit_code: 1,
                ..Output::default()
            },
            (_, CodingAgent::Cursor, Event::Stop) => print(json!({"followup_message": text})),
            (_, CodingAgent::Cursor, _) => print(json!({"additional_context": text})),
            (Self::Block(_), ..) => Output {
                stderr: text,
                exit_code: 2,
                ..Output::default()
            },
            // Codex drops the context that a Stop hook adds.
            (_, CodingAgent::Codex, Event::Stop) => {
                print(json!({"decision": "block", "reason": text}))
            }
            _ => {
                let name = if event == Event::Stop {
                    "Stop"
                } else {
                    "PostToolUse"
                };
                let output = json!({"hookEventName": name, "additionalContext": text});
                print(json!({"hookSpecificOutput": output}))
            }
        }
    }
}
