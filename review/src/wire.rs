//! One turn of a review: a chat request out, and the text and tool calls that come back.

use serde_json::Value;
use shipmoor_agent::json;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

/// The size of a conversation that memory is kept within.
pub(crate) const MAX_TOKENS: usize = 58_888;
/// The longest answer that is asked for. Chat APIs refuse a request for more than their model gives.
const ANSWER_TOKENS: usize = 8192;

pub(crate) struct Request<'a> {
    pub(crate) system: &'static str,
    pub(crate) messages: &'a [Message],
    pub(crate) offers_tools: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Message {
    User(Masked),
    Assistant { content: Masked, calls: Vec<Call> },
    Tool { call_id: Masked, content: Masked },
}

/// A tool call as the conversation remembers it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Call {
    pub(crate) id: Masked,
    pub(crate) name: Masked,
    /// JSON.
    pub(crate) arguments: Masked,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Reply {
    pub(crate) content: String,
    pub(crate) calls: Vec<NewCall>,
}

/// A tool call as the agent made it.
#[derive(Clone, Debug)]
pub(crate) struct NewCall {
    pub(crate) id: Option<String>,
    pub(crate) name: String,
    /// The error is why they are not JSON.
    pub(crate) arguments: Result<Value, String>,
}

impl Request<'_> {
    /// What never varies comes first, where a provider's prompt cache can reuse it.
    pub(crate) fn json(&self, model: Option<&Masked>) -> Masked {
        let system = masked!(
            r#"{{"role":"system","content":{}}}"#,
            Masked::from(self.system).quoted()
        );
        let messages = std::iter::once(system).chain(self.messages.iter().map(Message::json));
        // A request that names its model can go to a chat API as it is, and some refuse an empty list.
        let tools = match model {
            _ if self.offers_tools => masked!(r#""tools":{},"#, *crate::tools::DEFINITIONS),
            Some(_) => Masked::default(),
            None => r#""tools":[],"#.into(),
        };
        masked!(
            r#"{{"model":{},"max_tokens":{},{}"messages":[{}]}}"#,
            model.unwrap_or(&"default".into()).quoted(),
            ANSWER_TOKENS,
            tools,
            Masked::join(messages, ",")
        )
    }
}

impl Message {
    /// About four bytes make a token, in code as in prose.
    pub(crate) fn tokens(&self) -> usize {
        let bytes = match self {
            Self::User(content) | Self::Tool { content, .. } => content.len(),
            Self::Assistant { content, calls } => {
                content.len()
                    + calls
                        .iter()
                        .map(|call| call.id.len() + call.name.len() + call.arguments.len())
                        .sum::<usize>()
            }
        };
        bytes / 4 + 8
    }

    fn json(&self) -> Masked {
        match self {
            Self::User(content) => masked!(r#"{{"role":"user","content":{}}}"#, content.quoted()),
            Self::Tool { call_id, content } => {
                masked!(
                    r#"{{"role":"tool","tool_call_id":{},"content":{}}}"#,
                    call_id.quoted(),
                    content.quoted()
                )
            }
            Self::Assistant { content, calls } if calls.is_empty() => {
                masked!(r#"{{"role":"assistant","content":{}}}"#, content.quoted())
            }
            Self::Assistant { content, calls } => {
                let calls = calls.iter().map(
                    |Call {
                         id,
                         name,
                         arguments,
                     }| {
                        let function = masked!(
                            r#"{{"name":{},"arguments":{}}}"#,
                            name.quoted(),
                            arguments.quoted()
                        );
                        masked!(
                            r#"{{"id":{},"type":"function","function":{}}}"#,
                            id.quoted(),
                            function
                        )
                    },
                );
                masked!(
                    r#"{{"role":"assistant","content":{},"tool_calls":[{}]}}"#,
                    content.quoted(),
                    Masked::join(calls, ",")
                )
            }
        }
    }
}

/// Messages as plain text, for an agent that takes a prompt and for a summary.
pub(crate) fn transcript(messages: &[Message]) -> Masked {
    let said = messages.iter().map(|message| match message {
        Message::User(content) => content.clone(),
        Message::Tool { call_id, content } => {
            masked!("<result of={}>\n{}\n</result>", call_id.quoted(), content)
        }
        Message::Assistant { content, calls } => {
            let calls = calls
                .iter()
                .map(|call| masked!("\n{}: {} {}", call.id, call.name, call.arguments));
            masked!("<you>{}{}\n</you>", content, calls.collect::<Masked>())
        }
    });
    Masked::join(said, "\n\n")
}

impl Reply {
    /// Reads what a command printed. Fences and prose around the JSON are passed over.
    pub(crate) fn from_output(output: &str) -> Result<Self, Masked> {
        let response = json::values(output)
            .filter(|value| value.get("choices").is_some())
            .last();
        let message = response
            .as_ref()
            .and_then(|response| response.pointer("/choices/0/message"));
        match message.filter(|message| message.is_object()) {
            Some(message) => Ok(Self::from_message(message)),
            None if output.trim().is_empty() => Err("the agent printed nothing".into()),
            None => Err(masked!(
                "the agent's answer has no `choices[0].message`; it begins {}",
                mask(output).part(str::trim).shortened(80).quoted()
            )),
        }
    }

    pub(crate) fn from_message(message: &Value) -> Self {
        let content = match &message["content"] {
            Value::Array(parts) => parts
                .iter()
                .filter_map(|part| part["text"].as_str())
                .collect(),
            content => content.as_str().unwrap_or_default().to_owned(),
        };
        let calls = match &message["tool_calls"] {
            Value::Null => Vec::new(),
            Value::Array(calls) => calls.iter().map(NewCall::from_value).collect(),
            call => vec![NewCall::from_value(call)],
        };
        Self { content, calls }
    }
}

impl NewCall {
    pub(crate) fn new(name: &str, arguments: Value) -> Self {
        Self {
            id: None,
            name: name.to_owned(),
            arguments: Ok(arguments),
        }
    }

    pub(crate) fn from_value(call: &Value) -> Self {
        let function = call.get("function").unwrap_or(call);
        let arguments = match &function["arguments"] {
            Value::String(text) if !text.trim().is_empty() => {
                serde_json::from_str(text).map_err(|error| error.to_string())
            }
            Value::String(_) | Value::Null => Ok(serde_json::json!({})),
            object => Ok(object.clone()),
        };
        Self {
            id: call["id"]
                .as_str()
                .filter(|id| !id.is_empty())
                .map(str::to_owned),
            name: function["name"].as_str().unwrap_or_default().to_owned(),
            arguments,
        }
    }

    /// `number` names the call if the agent did not.
    pub(crate) fn remembered(&self, number: usize) -> Call {
        Call {
            id: self
                .id
                .as_deref()
                .map_or_else(|| masked!("call_{}", number), Masked::identifier),
            name: mask(&self.name),
            arguments: self
                .arguments
                .as_ref()
                .map_or_else(|_| "{}".into(), masked_json),
        }
    }
}

/// Masks each string on its own, so that the result is still JSON.
fn masked_json(value: &Value) -> Masked {
    match value {
        Value::String(text) => mask(text).quoted(),
        Value::Array(items) => masked!("[{}]", Masked::join(items.iter().map(masked_json), ",")),
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(key, value)| masked!("{}:{}", mask(key).quoted(), masked_json(value)));
            masked!("{{{}}}", Masked::join(fields, ","))
        }
        plain => mask(&plain.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_replies_go_back_to_the_agent_as_json() {
        shipmoor_fuzz::run("reply", |input| {
            let Ok(reply) = Reply::from_output(&String::from_utf8_lossy(input)) else {
                return false;
            };
            let calls: Vec<_> = reply.calls.iter().map(|call| call.remembered(1)).collect();
            for call in &calls {
                serde_json::from_str::<serde::de::IgnoredAny>(&call.arguments).unwrap();
            }
            let said = Message::Assistant {
                content: mask(&reply.content),
                calls,
            };
            let sent: Value = serde_json::from_str(&said.json()).unwrap();
            assert_eq!(
                sent["tool_calls"].as_array().map_or(0, Vec::len),
                reply.calls.len()
            );
            true
        });
    }
}
