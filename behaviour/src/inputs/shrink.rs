//! Smaller calls to try in place of one that showed a difference. They all go into one run.

use super::fit::{fits, member_for};
use super::places::{self, Place, is_member_of_unknown_set, is_row};
use super::preconditions::Preconditions;
use super::strings;
use crate::targets::Target;
use crate::types::{Function, Shape};
use crate::value::{Call, Value};

const MOST_CANDIDATES: usize = 60;

/// The smallest first.
pub(crate) fn smaller_calls(call: &Call, target: &Target, is_compiled: bool) -> Vec<Call> {
    let function = &target.head;
    let mut candidates = Vec::new();
    for index in 0..places::count(&mut call.clone(), function).min(MOST_CANDIDATES) {
        let mut values = Vec::new();
        places::visit_at(&mut call.clone(), function, index, &mut |value, place| {
            values = smaller(value, place, function);
        });
        for smaller in values {
            let mut candidate = call.clone();
            places::visit_at(&mut candidate, function, index, &mut |value, _| {
                *value = smaller.clone();
            });
            candidates.push(candidate);
        }
    }
    let preconditions = Preconditions::of(target);
    candidates.retain(|call| preconditions.hold(call) && (!is_compiled || fits(call, target)));
    candidates.sort_by_cached_key(|candidate| (candidate.key().len(), candidate.key()));
    candidates.dedup();
    // The boldest cuts mostly lose the difference, so some of every size are kept.
    let stride = candidates.len().div_ceil(MOST_CANDIDATES).max(1);
    candidates.into_iter().step_by(stride).collect()
}

fn smaller(value: &Value, place: &Place, function: &Function) -> Vec<Value> {
    let declared = member_for(value, place.declared.required());
    if matches!(declared.shape, Shape::OneOf(_))
        || is_member_of_unknown_set(value, &declared, function)
    {
        return Vec::new();
    }
    match value {
        Value::Str(text) => shorter_texts(text).map(Value::Str).collect(),
        Value::Bytes(text) => shorter_texts(text).map(Value::Bytes).collect(),
        Value::List(items) if !is_row(items, place) => shorter(items).map(Value::List).collect(),
        Value::Set(items) => shorter(items).map(Value::Set).collect(),
        Value::Made(recipe) => shorter(&recipe.steps)
            .map(|steps| {
                let mut recipe = recipe.clone();
                recipe.steps = steps;
                Value::Made(recipe)
            })
            .collect(),
        _ => Vec::new(),
    }
}

fn shorter_texts(text: &str) -> impl Iterator<Item = String> {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let parts = match strings::tokens(text) {
        _ if text.len() <= 12 => Vec::new(),
        _ if lines.len() > 2 => lines,
        tokens => tokens,
    };
    shorter(&parts).map(|parts| parts.concat())
}

/// Each half, quarter and so on, both alone and left out.
fn shorter<T: Clone>(items: &[T]) -> std::vec::IntoIter<Vec<T>> {
    let mut results = Vec::new();
    let mut size = items.len();
    while size > 0 && results.len() < MOST_CANDIDATES {
        for start in (0..items.len()).step_by(size) {
            let end = items.len().min(start + size);
            results.push([&items[..start], &items[end..]].concat());
            if size < items.len() {
                results.push(items[start..end].to_vec());
            }
        }
        size /= 2;
    }
    results.into_iter()
}
