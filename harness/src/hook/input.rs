//! What an agent tells a hook. Each field is optional, and one of another type counts as absent.

use std::collections::HashMap;
use std::io::Read;
use std::path::PathBuf;

use serde_json::value::RawValue;
use shipmoor_core::text;

use super::message;
use crate::error::{Error, Result};

/// The input holds the whole of a written file, or of a command's output.
const MOST_BYTES: u64 = 64 << 20;

/// What a hook needs of the agent's JSON, whichever agent sent it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Input {
    pub(super) session: String,
    pub(super) folder: Option<PathBuf>,
    pub(super) prompt: String,
    pub(super) is_from_cursor: bool,
    /// Codex sends a subagent's events under the id of the main conversation.
    pub(super) is_from_subagent: bool,
    /// The person interrupted the turn, or it failed.
    pub(super) was_cut_short: bool,
    /// The one file that Aider asks about.
    pub(super) file: Option<PathBuf>,
}

impl Input {
    /// Reads to the end. Anything but a JSON object within the limit is an error.
    pub fn read(from: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        from.take(MOST_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| Error::Input(error.to_string()))?;
        if bytes.len() as u64 > MOST_BYTES {
            return Err(Error::Input(format!(
                "it is larger than the limit of {} MiB",
                MOST_BYTES >> 20
            )));
        }
        let text = text::decode(&bytes);
        // Raw, because JavaScript writes half of a surrogate pair where it cut a tool's output, and
        // serde refuses that.
        let fields: HashMap<String, &RawValue> =
            serde_json::from_str(&text).map_err(|error| Error::Input(error.to_string()))?;
        let raw = |name: &str| fields.get(name).map(|value| value.get());
        let string = |name| {
            serde_json::from_str::<String>(raw(name)?)
                .ok()
                .filter(|text| !text.is_empty())
        };
        let first_root = || {
            serde_json::from_str::<Vec<String>>(raw("workspace_roots")?)
                .ok()?
                .into_iter()
                .next()
        };
        Ok(Self {
            session: string("conversation_id")
                .or_else(|| string("session_id"))
                .unwrap_or_default(),
            folder: first_root().or_else(|| string("cwd")).map(PathBuf::from),
            prompt: string("prompt").unwrap_or_default(),
            is_from_cursor: fields.contains_key("cursor_version"),
            is_from_subagent: string("agent_id").is_some(),
            was_cut_short: string("status")
                .is_some_and(|status| status == "aborted" || status == "error"),
            file: None,
        })
    }

    /// Whether a person wrote the prompt. Claude Code submits one when a background task ends, and
    /// Cursor submits our own fix packet.
    pub(super) fn is_a_persons_prompt(&self) -> bool {
        let is_notice = self.prompt.trim_start().starts_with("<task-notification>");
        !(self.is_from_subagent || is_notice || message::is_fix_packet(&self.prompt))
    }

    /// Aider sends no JSON. It names each edited file in turn, and so each has a session of its
    /// own.
    pub fn of_file(file: PathBuf) -> Self {
        Self {
            session: file.to_string_lossy().into_owned(),
            file: Some(file),
            ..Self::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_a_tool_printed_does_not_matter() {
        let deep = format!("{}{}", "[".repeat(10_000), "]".repeat(10_000));
        for response in [r#""cut \ud83d""#, "1e999", &deep] {
            let text = format!(
                "\u{feff}{{\"tool_response\": {response},\r\n\"session_id\": \"a\", \"cwd\": 7}}\r\n"
            );
            assert_eq!(
                Input::read(text.as_bytes()).unwrap(),
                Input {
                    session: "a".into(),
                    ..Input::default()
                }
            );
        }
    }

    #[test]
    fn any_prompt_is_read_back_and_no_damage_panics() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2_000 {
            let mut letter = || {
                if random.bool() {
                    random.char(..)
                } else {
                    random.char('\0'..='~')
                }
            };
            let prompt: String = (0..20).map(|_| letter()).collect();
            let sent = json!({"conversation_id": "c", "workspace_roots": ["/w"], "prompt": prompt});
            let mut bytes = sent.to_string().into_bytes();
            let input = Input::read(&bytes[..]).unwrap();
            assert_eq!(
                (input.prompt, &*input.session, input.folder),
                (prompt, "c", Some("/w".into()))
            );

            let place = random.usize(..bytes.len());
            assert!(Input::read(&bytes[..place]).is_err());
            bytes[place] = random.u8(..);
            Input::read(&bytes[..]).ok();
        }
    }

    #[test]
    fn endless_input_is_refused() {
        assert!(
            Input::read(std::io::repeat(b' '))
                .unwrap_err()
                .to_string()
                .contains("64 MiB")
        );
    }

    #[test]
    fn fuzzed_input_is_read_whenever_it_is_a_json_object() {
        shipmoor_fuzz::run("hook", |bytes| {
            let input = Input::read(bytes);
            if let Ok(serde_json::Value::Object(fields)) = serde_json::from_slice(bytes) {
                let prompt = fields
                    .get("prompt")
                    .and_then(|prompt| prompt.as_str())
                    .unwrap_or_default();
                assert_eq!(input.as_ref().unwrap().prompt, prompt);
            }
            input.is_ok()
        });
    }
}
