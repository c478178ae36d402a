//! What each language's writer of tests is given, and what they share.

use crate::outcome::Outcome;
use crate::project::Side;
use crate::script::Script;
use crate::sources::Sources;
use crate::types::Function;
use crate::value::Value;

pub(crate) struct TestCase<'a> {
    pub(crate) name: String,
    pub(crate) function: &'a Function,
    pub(crate) script: Script,
    pub(crate) outcome: &'a Outcome,
    pub(crate) check: Check,
}

/// The part of an outcome that a test asserts.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Check {
    /// What it returned or raised.
    End,
    Printed,
    /// A watched input, by its index, after the call.
    Input(usize),
}

/// Tests to add to the project.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestFile {
    pub path: String,
    /// What goes at the end of the file, or the whole of a new one.
    pub text: String,
    /// The tests in it.
    pub names: Vec<String>,
}

/// `wanted`, or a path like it where the project has that file already.
pub(crate) fn free_path(sources: &Sources<'_>, wanted: impl Fn(&str) -> String) -> String {
    let mut path = wanted("behaviour");
    for number in 2.. {
        if sources.text(Side::Head, &path).is_none() {
            break;
        }
        path = wanted(&format!("behaviour{number}"));
    }
    path
}

/// Each part of `value` that a literal can state, with the expression that reads it from `whole`.
/// `field` gives the expression for a field of an object, if there is one.
pub(crate) fn plain_parts<'v>(
    whole: &str,
    value: &'v Value,
    field: fn(&str, &str) -> Option<String>,
) -> Vec<(String, &'v Value)> {
    let has_no_literal = |value: &Value| match value {
        Value::Object { name, .. } => !name.is_empty(),
        Value::Opaque | Value::Yielded(_) => true,
        _ => false,
    };
    if !value.any(&has_no_literal) {
        return vec![(whole.to_owned(), value)];
    }
    let children: Vec<(String, &Value)> = match value {
        Value::Object { fields, .. } => (fields.iter())
            .filter_map(|(name, value)| Some((field(whole, name)?, value)))
            .collect(),
        Value::List(items) | Value::Tuple(items) => (items.iter().enumerate())
            .map(|(index, item)| (format!("{whole}[{index}]"), item))
            .collect(),
        _ => Vec::new(),
    };
    let parts = children.into_iter();
    parts
        .flat_map(|(expression, child)| plain_parts(&expression, child, field))
        .collect()
}
