//! What we have to say, and how each agent must be told it.

use serde_json::{Value, json};
use shipmoor_core::escape;
use shipmoor_core::mask::Masked;

use super::Event;
use crate::Agent;

pub(super) enum Reply {
    Silent,
    /// For the agent's context.
    Tell(Masked),
    /// The agent must act on this.
    SendBack(Masked),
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
    pub(super) fn spoken_to(self, agent: Agent, event: Event) -> Output {
        let print = |reply: Value| Output {
            stdout: format!("{reply}\n"),
            ..Output::default()
        };
        let text = match &self {
            Self::Silent => return Output::default(),
            Self::Tell(text) | Self::SendBack(text) | Self::Warn(text) => escape::terminal(text),
        };
        match (self, agent, event) {
            (Self::Warn(_), Agent::Claude | Agent::Codex, _) => {
                print(json!({"systemMessage": text}))
            }
            (Self::Warn(_), ..) => Output::default(),
            // Aider reads a linter's output only when the linter fails.
            (Self::Tell(_), Agent::Aider, _) => Output {
                stdout: text,
                exit_code: 1,
                ..Output::default()
            },
            (_, Agent::Cursor, Event::Stop) => print(json!({"followup_message": text})),
            (_, Agent::Cursor, _) => print(json!({"additional_context": text})),
            (Self::SendBack(_), ..) => Output {
                stderr: text,
                exit_code: 2,
                ..Output::default()
            },
            // Codex drops the context that a Stop hook adds.
            (_, Agent::Codex, Event::Stop) => print(json!({"decision": "block", "reason": text})),
            _ => {
                let name = if event == Event::Stop {
                    "Stop"
                } else {
                    "PostToolUse"
                };
                print(
                    json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}),
                )
            }
        }
    }
}
