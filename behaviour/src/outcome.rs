//! What one call did, and whether two calls did the same.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::value::{Value, to_json};

/// The drivers take no more items than this from an iterator.
const MOST_YIELDED: usize = 200;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Outcome {
    pub(crate) end: End,
    /// What it wrote to standard output.
    pub(crate) printed: String,
    /// The watched inputs, after the call.
    pub(crate) inputs: Vec<Value>,
    /// The result had to be awaited.
    pub(crate) awaited: bool,
    /// In Go and Rust: the result, then each watched input, as the language prints it.
    pub(crate) texts: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum End {
    /// Its inputs could not be made, or it ran out of time, stack or memory.
    #[default]
    Unknown,
    Returned(Value),
    Raised(Error),
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Error {
    /// Its class; in Go and Rust, `error` or `panic`.
    pub(crate) kind: String,
    #[serde(default)]
    pub(crate) module: String,
    pub(crate) message: String,
    pub(crate) cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cause {
    /// The project's code raised or returned it on purpose.
    Refusal,
    /// The language raised it, at an input that the code never expected.
    Crash,
    Other,
}

/// Where two outcomes first differ.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Mismatch {
    NowFails,
    NowWorks,
    OtherError,
    Result,
    Printed,
    Input(usize),
}

/// Compares values as a caller would see them.
#[derive(Default)]
pub(crate) struct Equality {
    /// Fields that are private, and types whose layout the change altered.
    pub(crate) hidden: BTreeSet<String>,
}

impl Outcome {
    pub(crate) fn is_known(&self) -> bool {
        !matches!(self.end, End::Unknown)
    }

    /// Whether the call shows that its input made no sense to the code.
    pub(crate) fn is_nonsense(&self) -> bool {
        let is_garbage = |value: &Value| match value {
            Value::Source { text, .. } => matches!(text.as_str(), "NaN" | "float(\"nan\")"),
            Value::Str(text) => ["NaN", "undefined", "[object Object]"]
                .iter()
                .any(|word| text.contains(word)),
            _ => false,
        };
        match &self.end {
            End::Unknown => true,
            End::Returned(value) => value.any(&is_garbage),
            End::Raised(error) => error.cause == Cause::Crash,
        }
    }
}

impl Equality {
    /// `None` if they agree, or if either is unknown. The wording of an error is never compared.
    pub(crate) fn mismatch(&self, old: &Outcome, new: &Outcome) -> Option<Mismatch> {
        match (&old.end, &new.end) {
            (End::Unknown, _) | (_, End::Unknown) => None,
            (End::Returned(_), End::Raised(_)) => Some(Mismatch::NowFails),
            (End::Raised(_), End::Returned(_)) => Some(Mismatch::NowWorks),
            (End::Raised(ours), End::Raised(theirs)) => match (ours.cause, theirs.cause) {
                // What it did before it refused is as visible as a result.
                (Cause::Refusal, Cause::Refusal) if ours.kind == theirs.kind => {
                    self.changed_input(old, new)
                }
                _ if ours.kind == theirs.kind => None,
                // Callers handle the refusal, and not the crash.
                (Cause::Refusal, Cause::Crash) => Some(Mismatch::NowFails),
                _ => Some(Mismatch::OtherError),
            },
            (End::Returned(ours), End::Returned(theirs)) if !self.same(ours, theirs) => {
                Some(Mismatch::Result)
            }
            _ if old.printed != new.printed => Some(Mismatch::Printed),
            _ => self.changed_input(old, new),
        }
    }

    fn changed_input(&self, old: &Outcome, new: &Outcome) -> Option<Mismatch> {
        if old.inputs.len() != new.inputs.len() {
            return None;
        }
        let mut pairs = old.inputs.iter().zip(&new.inputs);
        let index = pairs.position(|(ours, theirs)| !self.same(ours, theirs));
        index.map(Mismatch::Input)
    }

    pub(crate) fn same(&self, old: &Value, new: &Value) -> bool {
        if let (Some(ours), Some(theirs)) = (old.sequence(), new.sequence()) {
            let is_cut = |value: &Value| matches!(value, Value::Yielded(items) if items.len() == MOST_YIELDED);
            let may_be_as_long = ours.len() == theirs.len()
                || if ours.len() < theirs.len() {
                    is_cut(old)
                } else {
                    is_cut(new)
                };
            return may_be_as_long && ours.iter().zip(theirs).all(|(a, b)| self.same(a, b));
        }
        match (old, new) {
            (Value::Opaque, _) | (_, Value::Opaque) => true,
            (Value::Object { name, .. }, _) | (_, Value::Object { name, .. })
                if self.hidden.contains(name) =>
            {
                true
            }
            (Value::Int(old), Value::Int(new)) => old == new,
            (Value::Set(old), Value::Set(new)) => in_any_order(old, new, |a, b| self.same(a, b)),
            (Value::Map(old), Value::Map(new)) => in_any_order(old, new, |a, b| {
                self.same(&a.0, &b.0) && self.same(&a.1, &b.1)
            }),
            (
                Value::Object { name, fields },
                Value::Object {
                    name: new_name,
                    fields: new_fields,
                },
            ) => name == new_name && self.same_fields(name.is_empty(), fields, new_fields),
            (Value::Source { text: old, .. }, Value::Source { text: new, .. }) => {
                old == new || self.is_renamed_member(old, new)
            }
            _ => match (old.number(), new.number()) {
                (Some(old), Some(new)) => is_close(old, new),
                _ => old == new,
            },
        }
    }

    /// Whether two members of an enum, such as `Status.PAID`, differ only in the name of the enum.
    fn is_renamed_member(&self, old: &str, new: &str) -> bool {
        let member = |text: &str| {
            let (owner, member) = text.rsplit_once('.')?;
            self.hidden.contains(owner).then(|| member.to_owned())
        };
        member(old).is_some() && member(old) == member(new)
    }

    /// A class may gain, lose or restructure a field in a refactoring. A literal may not.
    fn same_fields(
        &self,
        is_literal: bool,
        old: &[(String, Value)],
        new: &[(String, Value)],
    ) -> bool {
        if is_literal {
            return in_any_order(old, new, |a, b| a.0 == b.0 && self.same(&a.1, &b.1));
        }
        old.iter().all(|(name, ours)| {
            let Some((_, theirs)) = new.iter().find(|(other, _)| other == name) else {
                return true;
            };
            self.hidden.contains(name) || is_restructured(ours, theirs) || self.same(ours, theirs)
        })
    }
}

/// Whether a container, or those that it lists, became one of another kind.
fn is_restructured(old: &Value, new: &Value) -> bool {
    if let (Value::List(old), Value::List(new)) = (old, new) {
        let is_container = |item: &&Value| item.is_mutable() || item.sequence().is_some();
        let items = old
            .first()
            .filter(is_container)
            .zip(new.first().filter(is_container));
        return old.len() == new.len() && items.is_some_and(|(old, new)| is_restructured(old, new));
    }
    (old.is_mutable() || new.is_mutable())
        && std::mem::discriminant(old) != std::mem::discriminant(new)
}

/// Another order of the same arithmetic rounds another way.
fn is_close(old: f64, new: f64) -> bool {
    let size = old.abs().max(new.abs());
    // Seven digits or fewer may be all that a 32-bit number has.
    let is_single = |number: f64| to_json(&(number as f32)) == to_json(&number);
    let tolerance = if is_single(old) && is_single(new) && old.fract() != 0.0 {
        3e-7
    } else {
        1e-11
    };
    (old - new).abs() <= (size * tolerance).max(1e-9)
}

fn in_any_order<T>(old: &[T], new: &[T], same: impl Fn(&T, &T) -> bool) -> bool {
    old.len() == new.len()
        && (old.iter().zip(new))
            .all(|(ours, facing)| same(ours, facing) || new.iter().any(|it| same(ours, it)))
}
