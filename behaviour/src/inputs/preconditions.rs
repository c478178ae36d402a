//! What a function takes for granted of its inputs, as far as its source tells. An honest
//! refactoring may do anything with an input that breaks it, so no such input is made up.

use crate::syntax::words;
use crate::targets::Target;
use crate::value::{Call, Value};

/// A number with one of these words in its name is never negative, unless the code asks.
const COUNTS: &str = "n k count size width height length len limit times depth index precision \
    digits places indent num page level attempt attempts retries";
/// How code asks for the sign of the number `#`.
const ASKS_FOR_SIGN: [&str; 8] = [
    "# < 0", "# <= 0", "# > 0", "# >= 0", "# < 1", "0 <= #", "0 < #", "abs(#",
];
const NEEDS_ORDER: [&str; 6] = [
    "bisect",
    "binary search",
    "binary_search",
    "binarysearch",
    "partition_point",
    "sort.search",
];

pub(super) struct Preconditions<'a> {
    target: &'a Target,
    /// The parameters whose sign the code asks for.
    signed: Vec<&'a str>,
    needs_order: bool,
}

impl<'a> Preconditions<'a> {
    pub(super) fn of(target: &'a Target) -> Self {
        let sides = target.base.iter().chain([&target.head]);
        let sources = sides.map(|it| it.module.text[it.definition.span.clone()].to_lowercase());
        let source: String = sources.collect();
        let is_signed = |name: &&str| {
            let mut forms = ASKS_FOR_SIGN.iter();
            forms.any(|form| source.contains(&form.replace('#', &name.to_lowercase())))
        };
        let names = target
            .head
            .definition
            .parameters
            .iter()
            .map(|it| it.name.as_str());
        Self {
            target,
            signed: names.filter(is_signed).collect(),
            needs_order: NEEDS_ORDER.iter().any(|it| source.contains(it)),
        }
    }

    pub(super) fn hold(&self, call: &Call) -> bool {
        let function = &self.target.head;
        call.arguments
            .iter()
            .enumerate()
            .all(|(position, argument)| {
                let name = function.parameter_name(position, argument.keyword.as_deref());
                let is_named = |names: &str| {
                    words(name)
                        .iter()
                        .any(|word| names.split(' ').any(|it| it == word))
                };
                match &argument.value {
                    Value::Int(..0) => self.signed.contains(&name) || !is_named(COUNTS),
                    Value::List(items) if self.needs_order || is_named("sorted") => items
                        .is_sorted_by(|first, second| match (first, second) {
                            (Value::Str(first), Value::Str(second)) => first <= second,
                            _ => first.number() <= second.number(),
                        }),
                    _ => true,
                }
            })
    }
}
