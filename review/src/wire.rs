//! One turn of a review: a chat request out, and the text and tool calls that come back.

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use shipmoor_agent::json;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

/// The longest answer that is asked for. Chat APIs refuse a request for more than their model
/// gives.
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
    /// What the response says that it used; otherwise 0.
    pub(crate) tokens: u64,
}

/// A tool call as the agent made it.
#[derive(Clone, Debug)]
pub(crate) struct NewCall {
    pub(crate) id: Option<String>,
    pub(crate) name: String,
    /// The error is why they are not JSON.
    pub(crate) arguments: Result<Value, String>,
}

/// A request as OpenAI's chat API takes it. All text in it is masked, or is our own.
#[derive(Serialize)]
struct ChatRequest<'a> {
    model: &'a Masked,
    max_tokens: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<&'a RawValue>,
    messages: Vec<ChatMessage<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "lowercase")]
enum ChatMessage<'a> {
    System {
        content: &'static str,
    },
    User {
        content: &'a Masked,
    },
    Tool {
        tool_call_id: &'a Masked,
        content: &'a Masked,
    },
    Assistant {
        content: &'a Masked,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<ChatCall<'a>>,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct ChatCall<'a> {
    id: &'a Masked,
    function: ChatFunction<'a>,
}

#[derive(Serialize)]
struct ChatFunction<'a> {
    name: &'a Masked,
    arguments: &'a Masked,
}

impl Request<'_> {
    /// What never varies comes first, where a provider's prompt cache can reuse it.
    pub(crate) fn json(&self, model: Option<&Masked>) -> Masked {
        // A request that names its model can go to a chat API as it is, and some refuse an empty
        // list.
        let tools = match model {
            _ if self.offers_tools => Some(crate::tools::DEFINITIONS.as_str()),
            Some(_) => None,
            None => Some("[]"),
        };
        let mut messages = vec![ChatMessage::System {
            content: self.system,
        }];
        messages.extend(self.messages.iter().map(Message::to_chat));
        let unnamed = Masked::from("default");
        let request = ChatRequest {
            model: model.unwrap_or(&unnamed),
            max_tokens: ANSWER_TOKENS,
            tools: tools
                .map(|tools| serde_json::from_str(tools).expect("the definitions are JSON")),
            messages,
        };
        // Masking it again would break its quoting.
        Masked::identifier(&serde_json::to_string(&request).expect("its keys are strings"))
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

    fn to_chat(&self) -> ChatMessage<'_> {
        match self {
            Self::User(content) => ChatMessage::User { content },
            Self::Tool { call_id, content } => ChatMessage::Tool {
                tool_call_id: call_id,
                content,
            },
            Self::Assistant { content, calls } => ChatMessage::Assistant {
                content,
                tool_calls: calls.iter().map(Call::to_chat).collect(),
            },
        }
    }
}

impl Call {
    fn to_chat(&self) -> ChatCall<'_> {
        let Self {
            id,
            name,
            arguments,
        } = self;
        ChatCall {
            id,
            function: ChatFunction { name, arguments },
        }
    }
}

impl Reply {
    /// Reads what a command printed. Fences and prose around the JSON are passed over.
    pub(crate) fn from_output(output: &str) -> Result<Self, Masked> {
        let responses = json::values(output).filter(|value| value.get("choices").is_some());
        let response = responses.last().unwrap_or_default();
        let message = &response["choices"][0]["message"];
        if !message.is_object() {
            let start = mask(output).part(str::trim).shortened(80).quoted();
            return Err(masked!(
                "it has no `choices[0].message`, and begins {}",
                start
            ));
        }
        let used = |kind: &str| response["usage"][kind].as_u64();
        let in_parts = || used("prompt_tokens")?.checked_add(used("completion_tokens")?);
        Ok(Self {
            tokens: used("total_tokens").or_else(in_parts).unwrap_or(0),
            ..Self::from_message(message)
        })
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
        Self {
            content,
            calls,
            tokens: 0,
        }
    }
}

impl NewCall {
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
            let sent: Value = serde_json::to_value(said.to_chat()).unwrap();
            assert_eq!(
                sent["tool_calls"].as_array().map_or(0, Vec::len),
                reply.calls.len()
            );
            true
        });
    }
}
