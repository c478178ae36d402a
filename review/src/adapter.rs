//! Lets a coding CLI, which takes a prompt and prints text, take part in the loop. Its own tools
//! are off. It asks for ours in one JSON form, which the CLI enforces if it can, and is given the
//! whole conversation again on each turn, with its own calls in that same form.

use std::sync::LazyLock;

use serde_json::{Value, json};
use shipmoor_agent::{Prompt, fenced};
use shipmoor_core::mask::Masked;
use shipmoor_core::masked;

use crate::tools;
use crate::wire::{Call, Message, NewCall, Reply, Request};

const HOW_TO_CALL: &str = r#"Call the tools below by answering with one JSON object of this form:
{"tool_calls":[{"name":"file_read","arguments":{"file_path":"a.py"}}]}
Then stop: the results come with the next turn, and are not yours to write."#;

/// The form above, with each tool's arguments.
static ANSWER_SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    let definitions: Vec<Value> =
        serde_json::from_str(&tools::DEFINITIONS).expect("the definitions are a JSON list");
    let call = |definition: &Value| {
        let function = &definition["function"];
        let name = json!({"type": "string", "enum": [function["name"]]});
        let properties = json!({"name": name, "arguments": function["parameters"]});
        json!({"type": "object", "required": ["name", "arguments"], "properties": properties})
    };
    let calls: Vec<_> = definitions.iter().map(call).collect();
    let properties = json!({"tool_calls": {"type": "array", "items": {"anyOf": calls}}});
    json!({"type": "object", "required": ["tool_calls"], "properties": properties})
});

/// The system prompt is the same on every turn.
pub(crate) fn prompt(request: &Request<'_>) -> Prompt {
    let input = transcript(request.messages);
    if !request.offers_tools {
        return Prompt::new(request.system, input);
    }
    Prompt {
        system: masked!(
            "{}\n\n{}\n{}",
            request.system,
            HOW_TO_CALL,
            *tools::DEFINITIONS
        ),
        input,
        schema: Some(&ANSWER_SCHEMA),
    }
}

/// Messages as plain text, for an agent that takes a prompt and for a summary.
pub(crate) fn transcript(messages: &[Message]) -> Masked {
    let mut parts = Vec::new();
    let mut last_calls: &[Call] = &[];
    let mut answered = 0;
    for message in messages {
        parts.push(match message {
            Message::User(content) => content.clone(),
            Message::Assistant { content, calls } => {
                last_calls = calls;
                answered = 0;
                masked!("You answered:\n{}{}\n", content, calls_as_asked_for(calls))
            }
            Message::Tool { content, .. } => {
                let name = last_calls.get(answered).map(|call| call.name.quoted());
                answered += 1;
                let result = fenced("RESULT", content);
                masked!(
                    "Call {}, {}, gave:\n{}",
                    answered,
                    name.unwrap_or_default(),
                    result
                )
            }
        });
    }
    Masked::join(parts, "\n")
}

fn calls_as_asked_for(calls: &[Call]) -> Masked {
    if calls.is_empty() {
        return Masked::default();
    }
    let call = |call: &Call| {
        masked!(
            r#"{{"name":{},"arguments":{}}}"#,
            call.name.quoted(),
            call.arguments
        )
    };
    masked!(
        r#"{{"tool_calls":[{}]}}"#,
        Masked::join(calls.iter().map(call), ",")
    )
}

/// Only the form that was asked for is a call. Any other JSON may be code that the agent quotes.
pub(crate) fn reply(request: &Request<'_>, text: String) -> Reply {
    let mut reply = Reply::default();
    if request.offers_tools {
        let answers: Vec<_> = shipmoor_agent::json::values(&text)
            .filter(|value| value.get("tool_calls").is_some())
            .collect();
        let calls = answers
            .iter()
            .flat_map(|answer| Reply::from_message(answer).calls);
        reply.calls.extend(calls);
        // A comment in broken JSON must not be lost behind a `task_done` that parses.
        let name = format!("\"{}\"", tools::COMMENT);
        if text.matches(&name).count() > Value::from(answers).to_string().matches(&name).count() {
            reply.calls.push(NewCall {
                id: None,
                name: tools::COMMENT.to_owned(),
                arguments: Err("check the escaping, and put the call in `tool_calls`".to_owned()),
            });
        }
    }
    // Only prose is remembered as text, or each call would be sent back twice.
    if reply.calls.is_empty() {
        reply.content = text;
    }
    reply
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(answer: &str) -> Vec<String> {
        let request = Request {
            system: "",
            messages: &[],
            offers_tools: true,
        };
        let calls = reply(&request, answer.to_owned()).calls;
        calls.into_iter().map(|call| call.name).collect()
    }

    #[test]
    fn a_model_that_copies_its_transcript_is_understood() {
        let call = NewCall::from_value(&json!({"name": "file_find", "arguments": {"a": "b"}}));
        let said = Message::Assistant {
            content: Masked::default(),
            calls: vec![call.remembered(1)],
        };
        assert_eq!(names(&transcript(&[said])), ["file_find"]);
    }

    #[test]
    fn a_comment_in_broken_json_becomes_a_call_that_is_refused() {
        let broken = r#"{"tool_calls": [{"name": "code_comment", "arguments": {"a": "f("x")"}}]}"#;
        let done = r#"{"tool_calls": [{"name": "task_done"}]}"#;
        assert_eq!(
            names(&format!("{broken}\n{done}")),
            ["task_done", "code_comment"]
        );
    }

    #[test]
    fn code_quoted_in_prose_is_no_call() {
        assert!(names(r#"It returns [], {"comments": []} or {"name": "task_done"}."#).is_empty());
    }
}
