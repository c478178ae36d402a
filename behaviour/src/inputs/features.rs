//! What sets one call's inputs apart from another's: a sign in a string, a negative number, an
//! option.

use std::collections::BTreeSet;

use super::places;
use crate::types::Function;
use crate::value::{Call, Value};

/// One fact about the value at one place in a call.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Feature {
    place: String,
    fact: String,
}

impl Feature {
    /// For a string that holds a sign, such as `?`: that sign.
    pub(crate) fn sign(&self) -> Option<&str> {
        (self.fact.len() == 1).then_some(&self.fact)
    }
}

pub(crate) fn features(call: &Call, function: &Function) -> BTreeSet<Feature> {
    let mut features = BTreeSet::new();
    places::visit(&mut call.clone(), function, &mut |value, place| {
        for fact in facts(value) {
            let place = place.path.clone();
            features.insert(Feature { place, fact });
        }
    });
    features
}

fn facts(value: &Value) -> BTreeSet<String> {
    let size = |count: usize| format!("of {}", count.min(2));
    let fact = match value {
        Value::Str(text) | Value::Bytes(text) => {
            let classes = text.chars().map(class);
            return classes.chain([size(text.len())]).collect();
        }
        Value::Null => "null".to_owned(),
        Value::Bool(flag) => flag.to_string(),
        Value::Char(letter) => class(*letter),
        Value::Int(number) => range(*number as f64),
        Value::Float(number) => range(*number),
        Value::List(items) | Value::Set(items) => size(items.len()),
        Value::Map(entries) => size(entries.len()),
        Value::Source { text, .. } => text.clone(),
        _ => return BTreeSet::new(),
    };
    BTreeSet::from([fact])
}

fn class(letter: char) -> String {
    match letter {
        'a'..='z' => "lower case".to_owned(),
        'A'..='Z' => "upper case".to_owned(),
        '0'..='9' => "digit".to_owned(),
        _ if letter.is_ascii() => letter.to_string(),
        _ => "not ASCII".to_owned(),
    }
}

fn range(number: f64) -> String {
    let range = match number {
        0.0 => "zero",
        ..0.0 => "negative",
        _ if number.fract() != 0.0 => "fraction",
        ..1000.0 => "small",
        _ => "large",
    };
    range.to_owned()
}
