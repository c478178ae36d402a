//! A model's turn as each provider streams it. The error is an HTTP status.

use serde_json::{Value, json};

use super::Reply;

pub(super) fn anthropic(reply: Reply, turn: usize) -> Result<Vec<Value>, u16> {
    let (block, delta, stop_reason) = match reply {
        Reply::Status(status) => return Err(status),
        Reply::Text(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
        Reply::Tool(name, input) => (
            json!({"type": "tool_use", "id": format!("toolu_{turn}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    let id = format!("msg_{}", fastrand::u64(..));
    let message = json!({"id": id, "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage});
    Ok(vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ])
}

pub(super) fn openai(reply: Reply, turn: usize) -> Result<Vec<Value>, u16> {
    let call = format!("call_{turn}");
    let item = match reply {
        Reply::Status(status) => return Err(status),
        Reply::Text(text) => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
        Reply::Tool(name, Value::String(input)) => {
            json!({"type": "custom_tool_call", "call_id": call, "name": name, "input": input})
        }
        Reply::Tool(name, input) => {
            json!({"type": "function_call", "call_id": call, "name": name, "arguments": input.to_string()})
        }
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10, "total_tokens": 110});
    let id = format!("resp_{}", fastrand::u64(..));
    Ok(vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ])
}

/// OpenAI's chat completion, which is one document and no stream.
pub(super) fn chat(reply: Reply, turn: usize) -> Result<Value, u16> {
    let message = match reply {
        Reply::Status(status) => return Err(status),
        Reply::Text(text) => json!({"role": "assistant", "content": text}),
        Reply::Tool(name, input) => {
            let function = json!({"name": name, "arguments": input.to_string()});
            let call =
                json!({"id": format!("call_{turn}"), "type": "function", "function": function});
            json!({"role": "assistant", "content": null, "tool_calls": [call]})
        }
    };
    Ok(json!({"choices": [{"message": message}], "usage": {"total_tokens": 110}}))
}
