//! Lets a coding CLI, which takes a prompt and prints text, take part in the loop. Its own tools are
//! off: it asks for ours in JSON, and is given the whole conversation again on each turn.

use serde_json::{Value, json};
use shipmoor_core::mask::Masked;
use shipmoor_core::masked;

use crate::tools;
use crate::wire::{self, NewCall, Reply, Request};

const HOW_TO_CALL: &str = r#"You have no tools of your own. To call the tools below, answer with JSON alone:
{"tool_calls":[{"name":"file_read","arguments":{"file_path":"a.py"}}]}
Then stop: the results come with the next turn, and are not yours to write."#;

/// The system prompt, which is the same on every turn, and the rest.
pub(crate) fn prompt(request: &Request<'_>) -> (Masked, Masked) {
    let system = match request.offers_tools {
        true => masked!(
            "{}\n\n{}\n{}",
            request.system,
            HOW_TO_CALL,
            *tools::DEFINITIONS
        ),
        false => request.system.into(),
    };
    (system, wire::transcript(request.messages))
}

pub(crate) fn reply(request: &Request<'_>, text: String) -> Result<Reply, Masked> {
    if text.trim().is_empty() {
        return Err("the agent printed nothing".into());
    } else if !request.offers_tools {
        return Ok(Reply {
            content: text,
            calls: Vec::new(),
        });
    }
    let values: Vec<_> = shipmoor_agent::json::values(&text).collect();
    let mut calls: Vec<_> = values.iter().flat_map(calls_in).collect();
    // Within broken JSON a `task_done` can still parse, and must not bury the comment beside it.
    let parsed = Value::from(values).to_string();
    let is_unparsed = |word: &&str| text.matches(word).count() > parsed.matches(word).count();
    if ["\"code_comment\"", "\"existing_code\""]
        .iter()
        .any(is_unparsed)
    {
        let arguments = Err("check the escaping of quotes and line breaks".to_owned());
        calls.push(NewCall {
            id: None,
            name: tools::COMMENT.to_owned(),
            arguments,
        });
    }
    // An empty list says that all is well only as the whole answer: prose may well mention `[]`.
    if text
        .trim()
        .trim_matches('`')
        .trim_start_matches("json")
        .trim()
        == "[]"
    {
        calls = finish_with(&json!([]));
    }
    // Only prose is remembered as text, or each call would be sent back twice.
    Ok(Reply {
        content: if calls.is_empty() {
            text
        } else {
            String::new()
        },
        calls,
    })
}

/// The form that was asked for, or one that models drift to: bare calls, or the comments alone.
fn calls_in(value: &Value) -> Vec<NewCall> {
    let is_comment =
        |value: &Value| value.get("content").is_some() && value.get("existing_code").is_some();
    if let Some(message) = value.pointer("/choices/0/message") {
        Reply::from_message(message).calls
    } else if value.get("tool_calls").is_some() {
        Reply::from_message(value).calls
    } else if let Some(comments) = value.get("comments") {
        finish_with(comments)
    } else if is_comment(value) || is_comment(&value[0]) {
        finish_with(value)
    } else {
        let is_call = |value: &&Value| {
            let function = value.get("function").unwrap_or(value);
            function["name"] == tools::DONE
                || function["name"].is_string() && function.get("arguments").is_some()
        };
        let values = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        values
            .iter()
            .filter(is_call)
            .map(NewCall::from_value)
            .collect()
    }
}

fn finish_with(comments: &Value) -> Vec<NewCall> {
    vec![
        NewCall::new(tools::COMMENT, json!({ "comments": comments })),
        NewCall::new(tools::DONE, json!({})),
    ]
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
        reply(&request, answer.to_owned())
            .unwrap()
            .calls
            .into_iter()
            .map(|call| call.name)
            .collect()
    }

    #[test]
    fn calls_are_found_in_each_form() {
        for answer in [
            "Let me look.\n```json\n{\"tool_calls\": [{\"name\": \"file_find\", \"arguments\": {}}]}\n```",
            r#"{"tool_calls": [{"function": {"name": "file_find", "arguments": "{}"}}]}"#,
            r#"[{"name": "file_find", "arguments": {}}]"#,
            r#"{"name": "file_find", "arguments": {}}"#,
        ] {
            assert_eq!(names(answer), ["file_find"], "{answer}");
        }
    }

    #[test]
    fn comments_alone_end_the_review() {
        for answer in [
            r#"{"comments": []}"#,
            r#"[{"content": "a", "existing_code": "b"}]"#,
            "```json\n[]\n```",
        ] {
            assert_eq!(names(answer), ["code_comment", "task_done"], "{answer}");
        }
    }

    #[test]
    fn a_comment_in_broken_json_becomes_a_call_that_is_refused() {
        let answer = r#"{"tool_calls": [{"name": "code_comment", "arguments": {"a": "f("x")"}}, {"name": "task_done"}]}"#;
        assert_eq!(names(answer), ["task_done", "code_comment"]);
    }

    #[test]
    fn code_quoted_in_prose_is_no_call() {
        assert!(names(r#"It returns [] or {"name": "x"} for items[0]."#).is_empty());
    }
}
