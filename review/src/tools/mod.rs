//! The six tools: their definitions, and the reading of their arguments.

mod comment;
mod read;
mod search;

use std::sync::LazyLock;

pub(crate) use comment::{Collector, Comment};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

use crate::revision::Revision;

pub(crate) const COMMENT: &str = "code_comment";
pub(crate) const DONE: &str = "task_done";

/// The definitions as a request carries them. They are terse because every turn pays for them.
pub(crate) static DEFINITIONS: LazyLock<Masked> = LazyLock::new(|| {
    Masked::from(include_str!("definitions.json"))
        .masked_lines()
        .map(|line| line.part(str::trim))
        .collect()
});

/// A tool's answer, or what was wrong with the call.
pub(crate) type Answer = Result<Masked, Masked>;

/// Runs one of the four tools that only look.
pub(crate) fn inspect(name: &str, arguments: &Value, revision: &Revision<'_>) -> Answer {
    match name {
        "file_read" => read::file(&decode(arguments)?, revision),
        "file_read_diff" => read::diffs(&decode(arguments)?, revision),
        "code_search" => search::text(&decode(arguments)?, revision),
        "file_find" => search::names(&decode(arguments)?, revision),
        _ => Err(masked!(
            "there is no tool named {}",
            mask(name).shortened(80).quoted()
        )),
    }
}

fn decode<T: DeserializeOwned>(arguments: &Value) -> Result<T, Masked> {
    if !arguments.is_object() {
        return Err("the arguments must be a JSON object".into());
    }
    T::deserialize(arguments).map_err(|error| mask(&error.to_string()).shortened(200))
}

/// A list, which models also send as its one item, or as a string of JSON.
fn items(value: &Value) -> Vec<Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.clone(),
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner @ (Value::Array(_) | Value::Object(_))) => items(&inner),
            _ => vec![value.clone()],
        },
        _ => vec![value.clone()],
    }
}

fn strings<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    serde_json::from_value(items(&Value::deserialize(deserializer)?).into())
        .map_err(serde::de::Error::custom)
}

/// A number or a boolean, which models also send in quotes.
fn scalar<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) => serde_json::from_str(&text),
        value => serde_json::from_value(value),
    }
    .map_err(serde::de::Error::custom)
}

/// An unreadable revision is the agent's to hear about, like any other failed call.
fn unreadable(error: shipmoor_core::Error) -> Masked {
    mask(&error.to_string())
}
