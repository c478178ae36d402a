//! Makes calls from the recorded ones and from declared types. A value only ever gives way to one
//! of its own type, so that each call is one that a caller could make.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;

use crate::inputs::{self, Place};
use crate::strings::{self, Material};
use crate::types::{Function, Shape, Type};
use crate::value::{Argument, Call, Recipe, Symbol, Value};

const SEED: u64 = 15;
const USUAL_NUMBERS: [i128; 10] = [0, 1, 2, 3, 5, 7, 10, 100, 1000, -1];
const USUAL_STRINGS: [&str; 6] = ["a", "abc", "Hello World", "12", "a,b", "x1 y2"];
/// Larger numbers make loops and allocations run away, unless the code itself has them.
const LARGE: i128 = 100_000;
/// As JSON. A larger call is slow to compile, and too long to read.
const LARGEST_CALL: usize = 6000;

pub(crate) struct Generator<'a> {
    function: &'a Function,
    /// Every call has to fit the declared types.
    is_compiled: bool,
    /// The recorded calls of the functions that make Go and Rust inputs.
    makers: &'a [(&'a Function, &'a [Call])],
    rng: Rng,
    numbers: Vec<i128>,
    floats: Vec<f64>,
    strings: Vec<String>,
    /// The values that the tests passed, by place.
    seen: BTreeMap<String, Vec<Value>>,
}

impl<'a> Generator<'a> {
    pub(crate) fn new(
        function: &'a Function,
        is_compiled: bool,
        constants: &[Value],
        makers: &'a [(&'a Function, &'a [Call])],
    ) -> Self {
        let mut generator = Self {
            function,
            is_compiled,
            makers,
            rng: Rng::with_seed(SEED),
            numbers: USUAL_NUMBERS.to_vec(),
            floats: vec![0.5, 1.5, 2.5, 0.1, 19.99, -0.5],
            strings: Vec::new(),
            seen: BTreeMap::new(),
        };
        for constant in constants {
            match constant {
                Value::Int(number) if number.unsigned_abs() < 1 << 65 => {
                    generator
                        .numbers
                        .extend([number - 1, *number, *number, number + 1]);
                }
                Value::Float(number) => generator.floats.push(*number),
                Value::Str(text) => generator.strings.extend(strings::parts(text)),
                _ => {}
            }
        }
        generator
    }

    /// Up to `count` calls, each with whether a test made exactly that one. Empty if there is no
    /// input to start from.
    pub(crate) fn calls(mut self, recorded: &[Call], count: usize) -> Vec<(Call, bool)> {
        let mut seeds: Vec<_> = (recorded.iter())
            .filter_map(|call| Some((self.completed(call)?, call)))
            .map(|(seed, call)| (seed.clone(), seed == *call))
            .collect();
        self.rng.shuffle(&mut seeds);
        seeds.truncate(count / 3);
        for (seed, _) in &mut seeds {
            inputs::visit(seed, self.function, &mut |value, place| {
                let seen = self.seen.entry(place.path.clone()).or_default();
                if seen.len() < 40 && !seen.contains(value) {
                    seen.push(value.clone());
                }
            });
        }
        for _ in seeds.len()..4 {
            seeds.extend(self.invented().map(|call| (call, false)));
        }
        if seeds.is_empty() {
            return Vec::new();
        }
        seeds.sort_by_cached_key(|(call, _)| call.key().len());
        let mut keys = HashSet::new();
        let mut calls = seeds.clone();
        calls.retain(|(call, _)| keys.insert(call.key()));
        for _ in 0..count * 6 {
            if calls.len() >= count {
                break;
            }
            // Small seeds are chosen more often: one change in them is likelier to matter.
            let index = self
                .rng
                .usize(..seeds.len())
                .min(self.rng.usize(..seeds.len()));
            let mut call = seeds[index].0.clone();
            for _ in 0..[1, 1, 1, 2, 2, 3][self.rng.usize(..6)] {
                self.change(&mut call);
            }
            let key = call.key();
            let fits = !self.is_compiled || inputs::fits(&call, self.function);
            if fits && key.len() <= LARGEST_CALL && keys.insert(key) {
                calls.push((call, false));
            }
        }
        calls
    }

    /// A recorded call, with something in place of each input that could not be recorded.
    fn completed(&mut self, recorded: &Call) -> Option<Call> {
        let function = self.function;
        let mut call = recorded.clone();
        if self.is_compiled && function.definition.has_receiver() {
            let receiver = call.receiver.as_ref().unwrap_or(&Value::Opaque);
            call.receiver = Some(self.usable(receiver, &function.receiver)?);
        }
        for (position, Argument { keyword, value }) in call.arguments.iter_mut().enumerate() {
            *value = self.usable(value, &function.parameter(position, keyword.as_deref()))?;
        }
        let is_whole = !call.values().any(|it| it.any(&|it| *it == Value::Opaque));
        (is_whole && call.key().len() <= LARGEST_CALL).then_some(call)
    }

    fn usable(&mut self, value: &Value, declared: &Type) -> Option<Value> {
        if self.is_compiled {
            inputs::fitted(value, declared).or_else(|| self.sample(declared))
        } else {
            Some(value.clone())
        }
    }

    /// A call from the declared types alone.
    fn invented(&mut self) -> Option<Call> {
        let function = self.function;
        let mut call = Call::default();
        if function.definition.has_receiver() {
            let seen = self.seen_at("self");
            call.receiver = Some(seen.or_else(|| self.sample(&function.receiver))?);
        }
        for (parameter, declared) in function
            .definition
            .parameters
            .iter()
            .zip(&function.parameters)
        {
            if parameter.default.is_none() && (self.is_compiled || !parameter.is_rest) {
                call.arguments.push(Argument {
                    keyword: parameter.is_keyword_only.then(|| parameter.name.clone()),
                    value: self.sample(declared)?,
                });
            }
        }
        Some(call)
    }

    fn sample(&mut self, declared: &Type) -> Option<Value> {
        Some(match &declared.shape {
            Shape::Any | Shape::Unknown => return None,
            Shape::Bool => Value::Bool(self.rng.bool()),
            Shape::Int { min, max } => Value::Int(self.number().abs().clamp(*min, *max)),
            Shape::Float => Value::Float(self.rng.choice(&self.floats)?.abs().min(1e9)),
            Shape::Char => Value::Char(self.text().chars().next().unwrap_or('a')),
            Shape::Str => Value::Str(self.text()),
            Shape::Bytes => Value::Bytes(self.text()),
            Shape::OneOf(choices) => self.rng.choice(choices)?.clone(),
            Shape::Optional(inner) => self.sample(inner).unwrap_or(Value::Null),
            Shape::List(item) => Value::List(self.samples([&**item; 3])?),
            Shape::Tuple(items) => Value::Tuple(self.samples(items)?),
            Shape::Map(key, value) => Value::Map(vec![(self.sample(key)?, self.sample(value)?)]),
            Shape::Fields(fields) => {
                let values = self.samples(fields.iter().map(|(_, declared)| declared))?;
                Value::Object {
                    name: String::new(),
                    fields: fields.iter().map(|it| it.0.clone()).zip(values).collect(),
                }
            }
            Shape::Made(maker) => {
                let recorded = self.makers.iter().find(|(other, _)| other.is(maker));
                let recorded = recorded.and_then(|(_, calls)| self.rng.choice(*calls));
                let mut arguments = Vec::new();
                for (position, declared) in maker.parameters.iter().enumerate() {
                    let given = recorded.and_then(|call| call.arguments.get(position));
                    let given = given.map_or(&Value::Opaque, |argument| &argument.value);
                    arguments.push(self.usable(given, declared)?.into());
                }
                Value::Made(Box::new(Recipe {
                    maker: Symbol {
                        name: maker.definition.name().to_owned(),
                        ..Symbol::default()
                    },
                    arguments,
                    steps: Vec::new(),
                }))
            }
        })
    }

    fn samples<'t>(&mut self, types: impl IntoIterator<Item = &'t Type>) -> Option<Vec<Value>> {
        types.into_iter().map(|it| self.sample(it)).collect()
    }

    fn change(&mut self, call: &mut Call) {
        let places = inputs::count(call, self.function);
        if places == 0 || self.rng.u8(..8) == 0 && !self.is_compiled {
            return self.change_optional_argument(call);
        }
        // A receiver can be far larger than the arguments, which are what the function reads.
        let in_receiver = Call {
            receiver: call.receiver.clone(),
            arguments: Vec::new(),
        };
        let first_argument = inputs::count(&in_receiver, self.function);
        let start = if first_argument < places && self.rng.bool() {
            first_argument
        } else {
            0
        };
        let index = self.rng.usize(start..places);
        let others = scalars(call, self.function);
        inputs::visit_at(call, self.function, index, &mut |value, place| {
            if let Some(other) = self.other_value(value, place, &others) {
                *value = other;
            }
        });
    }

    /// Passes an argument that has a default, or leaves one out.
    fn change_optional_argument(&mut self, call: &mut Call) {
        let function = self.function;
        let parameters = &function.definition.parameters;
        let Some(index) = self.rng.choice(0..parameters.len()) else {
            return;
        };
        let parameter = &parameters[index];
        let Some(default) = &parameter.default else {
            return;
        };
        let given = (call.arguments.iter().enumerate()).position(|(position, argument)| {
            function.index_of(position, argument.keyword.as_deref()) == Some(index)
        });
        if let Some(position) = given {
            if position + 1 == call.arguments.len() {
                call.arguments.pop();
            }
            return;
        }
        let place = Place {
            path: index.to_string(),
            declared: function.parameters[index].clone(),
        };
        let value = (self.seen_at(&place.path))
            .or_else(|| self.sample(&place.declared))
            .or_else(|| self.other_value(default, &place, &[]));
        let is_next = index == call.arguments.len()
            && !parameter.is_keyword_only
            && call.arguments.iter().all(|it| it.keyword.is_none());
        let has_keywords = function.module.path.ends_with(".py");
        if let Some(value) = value.filter(|_| is_next || has_keywords) {
            let keyword = (!is_next).then(|| parameter.name.clone());
            call.arguments.push(Argument { keyword, value });
        }
    }

    /// `others` are the numbers and strings in the same call: boundaries often lie between them.
    fn other_value(&mut self, value: &Value, place: &Place, others: &[Value]) -> Option<Value> {
        let declared = place.declared.required();
        let is_optional = matches!(place.declared.shape, Shape::Optional(_));
        if is_optional && *value != Value::Null && self.rng.u8(..6) == 0 {
            return Some(Value::Null);
        }
        if self.rng.u8(..8) == 0 || is_member_of_unknown_set(value, declared, self.function) {
            return self.seen_at(&place.path);
        }
        let peer = self.rng.choice(others).filter(|_| self.rng.u8(..6) == 0);
        Some(match (value, &declared.shape) {
            (_, Shape::OneOf(_)) => self.sample(declared)?,
            (Value::Bool(flag), _) => Value::Bool(!flag),
            (Value::Int(_) | Value::Float(_), Shape::Float) | (Value::Float(_), _) => {
                Value::Float(self.float(value.number()?, peer.and_then(Value::number)))
            }
            (Value::Int(number), _) => match (peer, self.rng.u8(..8)) {
                (Some(Value::Int(peer)), _) => {
                    Value::Int(peer.saturating_add(self.rng.i128(-1..=1)))
                }
                (_, 0) => Value::Int(number.saturating_add(1)),
                (_, 1) => Value::Int(number.saturating_sub(1)),
                (_, 2) => Value::Int(
                    self.rng
                        .i128(0..=number.saturating_abs().clamp(10, LARGE) * 2),
                ),
                _ => Value::Int(self.number()),
            },
            (Value::Char(_), _) => Value::Char(self.neighbour("").chars().next()?),
            (Value::Str(text), _) => match peer {
                Some(peer @ Value::Str(_)) if peer != value => peer.clone(),
                _ => Value::Str(self.neighbour(text)),
            },
            (Value::Bytes(text), _) => Value::Bytes(self.neighbour(text)),
            (Value::List(items), _) if !is_row(items, place) => {
                Value::List(self.other_items(items, place))
            }
            (Value::Set(items), _) => Value::Set(self.other_items(items, place)),
            (Value::Map(entries), Shape::Map(key, value)) => {
                let mut entries = entries.clone();
                let key = self
                    .sample(key)
                    .filter(|key| entries.iter().all(|it| it.0 != *key));
                match key.zip(self.sample(value)).filter(|_| self.rng.bool()) {
                    Some(entry) => entries.push(entry),
                    None => drop(entries.pop()),
                }
                Value::Map(entries)
            }
            // Options that the tests pass one at a time are tried together.
            (Value::Object { name, fields }, _) if !self.is_compiled => {
                let Value::Object { fields: others, .. } = self.seen_at(&place.path)? else {
                    return None;
                };
                Value::Object {
                    name: name.clone(),
                    fields: merged(fields, others),
                }
            }
            (Value::Map(entries), _) => {
                let Value::Map(others) = self.seen_at(&place.path)? else {
                    return None;
                };
                Value::Map(merged(entries, others))
            }
            (Value::Made(recipe), _) if !recipe.steps.is_empty() => {
                let mut recipe = recipe.clone();
                let at = self.rng.usize(..recipe.steps.len());
                if self.rng.bool() {
                    recipe.steps.push(recipe.steps[at].clone());
                } else {
                    recipe.steps.remove(at);
                }
                Value::Made(recipe)
            }
            _ => self
                .sample(declared)
                .or_else(|| self.seen_at(&place.path))?,
        })
    }

    fn other_items(&mut self, items: &[Value], place: &Place) -> Vec<Value> {
        let mut items = items.to_vec();
        let place = Place {
            path: format!("{}[]", place.path),
            declared: place.declared.required().item(0),
        };
        let known = self.rng.choice(&items).cloned();
        let Some(item) = known
            .or_else(|| self.seen_at(&place.path))
            .or_else(|| self.sample(&place.declared))
        else {
            return items;
        };
        let at = self.rng.usize(..=items.len());
        match self.rng.u8(..9) {
            0 => items.clear(),
            1 => items = vec![item],
            2 => items.truncate(at),
            3 => self.rng.shuffle(&mut items),
            4 => items.insert(at, item),
            5 => {
                let length = usize::try_from(self.number()).unwrap_or(0).min(120);
                items.resize(length, item);
            }
            _ => {
                let other = self.other_value(&item, &place, &[]);
                items.insert(at, other.unwrap_or(item));
            }
        }
        items
    }

    fn float(&mut self, number: f64, peer: Option<f64>) -> f64 {
        let constant = self.floats[self.rng.usize(..self.floats.len())];
        let other = match self.rng.u8(..8) {
            0 => number + constant,
            1 => constant + [-0.01, 0.01][self.rng.usize(..2)],
            2 => self.number() as f64 + [0.5, 0.25, -0.01][self.rng.usize(..3)],
            3 | 4 => constant,
            _ => self.number() as f64,
        };
        let rounded = (other * 1e6).round() / 1e6;
        peer.unwrap_or(if rounded.is_finite() { rounded } else { 0.0 })
    }

    fn number(&mut self) -> i128 {
        self.numbers[self.rng.usize(..self.numbers.len())]
    }

    fn text(&mut self) -> String {
        match self.rng.choice(&self.strings) {
            Some(constant) if self.rng.bool() => constant.clone(),
            _ => USUAL_STRINGS[self.rng.usize(..USUAL_STRINGS.len())].to_owned(),
        }
    }

    fn neighbour(&mut self, text: &str) -> String {
        let material = Material {
            constants: &self.strings,
            numbers: &self.numbers,
        };
        strings::neighbour(text, &material, &mut self.rng)
    }

    fn seen_at(&mut self, path: &str) -> Option<Value> {
        self.rng.choice(self.seen.get(path)?).cloned()
    }
}

/// `entries`, and those of `others` that have another key.
fn merged<K: Clone + PartialEq>(
    entries: &[(K, Value)],
    mut others: Vec<(K, Value)>,
) -> Vec<(K, Value)> {
    others.retain(|other| entries.iter().all(|entry| entry.0 != other.0));
    [entries.to_vec(), others].concat()
}

fn scalars(call: &Call, function: &Function) -> Vec<Value> {
    let mut scalars = Vec::new();
    inputs::visit(&mut call.clone(), function, &mut |value, _| match value {
        Value::Int(_) | Value::Float(_) | Value::Str(_) => scalars.push(value.clone()),
        Value::List(items) => scalars.push(Value::Int(items.len() as i128)),
        _ => {}
    });
    scalars
}

/// A word or a small number, under a type that we cannot read, may be one of a fixed few.
pub(crate) fn is_member_of_unknown_set(
    value: &Value,
    declared: &Type,
    function: &Function,
) -> bool {
    // Only the enums of TypeScript are recorded as bare numbers.
    let may_be_enum = !declared.text.is_empty() && !function.module.path.ends_with(".py");
    matches!(declared.shape, Shape::Unknown)
        && match value {
            Value::Str(text) => text
                .chars()
                .all(|it| it.is_alphabetic() || "_-".contains(it)),
            Value::Int(number) => may_be_enum && (0..16).contains(number),
            _ => false,
        }
}

/// Whether a list stands for a pair or a row, and so has a fixed length.
pub(crate) fn is_row(items: &[Value], place: &Place) -> bool {
    let kind = |item: &Value| match item {
        Value::Float(_) | Value::Null => std::mem::discriminant(&Value::Int(0)),
        other => std::mem::discriminant(other),
    };
    match place.declared.required().shape {
        Shape::List(_) => false,
        Shape::Tuple(_) => true,
        _ => place.path.ends_with("[]") || items.windows(2).any(|it| kind(&it[0]) != kind(&it[1])),
    }
}
