//! One change to a call. A value only ever gives way to one of its own type, or to one that the
//! tests passed in its place, so that each call is one that a caller could make.

use super::Generator;
use super::fit::member_for;
use super::places::{self, Place, is_member_of_unknown_set};
use crate::types::Shape;
use crate::value::{Argument, Call, Value};

impl Generator<'_> {
    pub(super) fn change(&mut self, call: &mut Call) {
        // Boundaries often lie between the numbers and strings of one call.
        let mut peers = Vec::new();
        let mut count = 0;
        let mut first_argument = None;
        places::visit(call, self.function, &mut |value, place| {
            if place.path == "0" {
                first_argument.get_or_insert(count);
            }
            count += 1;
            match value {
                Value::Int(_) | Value::Float(_) | Value::Str(_) => peers.push(value.clone()),
                Value::List(items) => peers.push(Value::Int(items.len() as i128)),
                _ => {}
            }
        });
        if count == 0 || !self.is_compiled && self.rng.u8(..8) == 0 {
            if let Some(index) = self.rng.choice(0..self.function.parameters.len()) {
                self.toggle_argument(call, index);
            }
            return;
        }
        if self.rng.u8(..20) == 0 {
            return self.replace_letter(call, &peers);
        }
        // A receiver can be far larger than the arguments, which are what the function reads.
        let start = first_argument.filter(|_| self.rng.bool()).unwrap_or(0);
        let index = self.rng.usize(start..count);
        places::visit_at(call, self.function, index, &mut |value, place| {
            if let Some(other) = self.other_value(value, place, &peers) {
                *value = other;
            }
        });
    }

    /// The same letter changes in every string, so that strings which were alike stay alike.
    fn replace_letter(&mut self, call: &mut Call, peers: &[Value]) {
        let Some(Value::Str(text)) = self.rng.choice(peers) else {
            return;
        };
        let letters: Vec<_> = text.chars().filter(char::is_ascii_alphabetic).collect();
        let Some(letter) = self.rng.choice(letters) else {
            return;
        };
        let other = ["é", "日", "Q", "7", ""][self.rng.usize(..5)];
        places::visit(call, self.function, &mut |value, place| {
            let declared = member_for(value, place.declared.required());
            if let (Value::Str(text), Shape::Str | Shape::Any) = (value, declared.shape) {
                *text = text.replace(letter, other);
            }
        });
    }

    /// Passes the argument at `index`, or leaves it out, if it is optional.
    pub(super) fn toggle_argument(&mut self, call: &mut Call, index: usize) {
        let function = self.function;
        let parameter = &function.definition.parameters[index];
        if parameter.default.is_none() && !parameter.is_rest {
            return;
        }
        let given = (call.arguments.iter().enumerate()).rposition(|(position, argument)| {
            function.index_of(position, argument.keyword.as_deref()) == Some(index)
        });
        if let Some(position) = given.filter(|_| !parameter.is_rest || self.rng.bool()) {
            if position + 1 == call.arguments.len() || call.arguments[position].keyword.is_some() {
                call.arguments.remove(position);
            }
            return;
        }
        let is_next = function.index_of(call.arguments.len(), None) == Some(index)
            && call.arguments.iter().all(|it| it.keyword.is_none());
        let has_keyword = function.module.path.ends_with(".py") && !parameter.is_rest;
        if let Some(value) = self.argument(index).filter(|_| is_next || has_keyword) {
            let keyword = (!is_next).then(|| parameter.name.clone());
            call.arguments.push(Argument { keyword, value });
        }
    }

    pub(super) fn other_value(
        &mut self,
        value: &Value,
        place: &Place,
        peers: &[Value],
    ) -> Option<Value> {
        let required = place.declared.required();
        let is_optional = matches!(place.declared.shape, Shape::Optional(_));
        if is_optional && *value != Value::Null && self.rng.u8(..6) == 0 {
            return Some(Value::Null);
        }
        if matches!(required.shape, Shape::Either(_)) && self.rng.u8(..8) == 0 {
            return self.sample(required);
        }
        let declared = member_for(value, required);
        if self.rng.u8(..8) == 0 || is_member_of_unknown_set(value, &declared, self.function) {
            return self.seen_at(&place.path);
        }
        let peer = self.rng.choice(peers).filter(|it| *it != value);
        let peer = peer.filter(|_| self.rng.u8(..6) == 0);
        match (value, &declared.shape) {
            (_, Shape::OneOf(_)) => self.sample(&declared),
            (Value::Bool(flag), _) => Some(Value::Bool(!flag)),
            (Value::Int(_) | Value::Float(_), _) => {
                let is_float = matches!(declared.shape, Shape::Float);
                Some(self.other_number(value, is_float, place, peer))
            }
            (Value::Char(_), _) => self.other_text("", place).chars().next().map(Value::Char),
            (Value::Str(text), _) => Some(Value::Str(match peer {
                Some(Value::Str(peer)) if self.rng.bool() => peer.clone(),
                Some(Value::Str(peer)) => self.other_text(peer, place),
                _ => self.other_text(text, place),
            })),
            (Value::Bytes(text), _) => Some(Value::Bytes(self.other_text(text, place))),
            _ => (self.other_collection(value, place, &declared))
                .or_else(|| self.sample(&declared))
                .or_else(|| self.seen_at(&place.path)),
        }
    }

    fn other_number(
        &mut self,
        value: &Value,
        is_float: bool,
        place: &Place,
        peer: Option<&Value>,
    ) -> Value {
        let seen = self.seen(&place.path).iter().filter_map(Value::number);
        let largest = seen.map(f64::abs).fold(0.0, f64::max) as i128;
        let rng = &mut self.rng;
        match (value, peer) {
            (Value::Int(_), Some(Value::Int(peer))) if !is_float => {
                Value::Int(peer.saturating_add(rng.i128(-1..=1)))
            }
            (Value::Float(_), Some(peer @ Value::Float(_))) => peer.clone(),
            (Value::Int(number), _) if !is_float || !self.is_compiled && rng.bool() => {
                Value::Int(self.numbers.near_whole(*number, largest, rng))
            }
            _ => {
                let number = value.number().unwrap_or_default();
                Value::Float(self.numbers.near_fraction(number, largest, rng))
            }
        }
    }

    fn other_text(&mut self, text: &str, place: &Place) -> String {
        let other = match self.seen_at(&place.path) {
            Some(Value::Str(other) | Value::Bytes(other)) => other,
            _ => String::new(),
        };
        let number = self.numbers.whole(&mut self.rng);
        self.strings.neighbour(text, &other, number, &mut self.rng)
    }
}
