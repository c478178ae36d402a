//! The calls to start from: the recorded ones, with their holes filled, and some from types alone.

use std::rc::Rc;

use super::fit::{fitted, fitted_steps};
use super::places::{self, Place};
use super::{Generator, Input, LARGEST_CALL};
use crate::syntax::words;
use crate::types::{FieldType, Function, Maker, Shape, Type};
use crate::value::{Argument, Call, Recipe, Step, Symbol, Value};

/// Of the values seen at one place.
const MOST_SEEN: usize = 60;
/// With fewer seeds than this, more are invented. Go and Rust record no objects, so need more.
const FEWEST_SEEDS: usize = 6;
const FEWEST_WITH_OBJECTS: usize = 100;

impl Generator<'_> {
    pub(super) fn gather_seeds(&mut self) {
        let function = self.function;
        let mut recorded = self.recording.calls_of(function).to_vec();
        self.rng.shuffle(&mut recorded);
        if !self.is_compiled {
            for call in &mut recorded {
                self.remember(call);
            }
        }
        for original in &recorded {
            if let Some(call) = self.completed(original) {
                let is_recorded = call == *original;
                self.seeds.push(Input { call, is_recorded });
            }
        }
        let mut types = function.parameters.iter().chain([&function.receiver]);
        let fewest = if types.any(|it| it.constructor().is_some()) {
            FEWEST_WITH_OBJECTS
        } else {
            FEWEST_SEEDS
        };
        for index in self.seeds.len()..fewest {
            let call = match recorded.get(index % recorded.len().max(1)) {
                Some(original) if fewest == FEWEST_WITH_OBJECTS => self.completed(original),
                _ => self.invented(),
            };
            let is_recorded = false;
            self.seeds
                .extend(call.map(|call| Input { call, is_recorded }));
        }
        if self.is_compiled {
            for mut seed in self.seeds.clone() {
                self.remember(&mut seed.call);
            }
        }
    }

    fn remember(&mut self, call: &mut Call) {
        places::visit(call, self.function, &mut |value, place| {
            let seen = self.seen.entry(place.path.clone()).or_default();
            if seen.len() < MOST_SEEN && value.is_whole() && !seen.contains(value) {
                seen.push(value.clone());
            }
        });
    }

    /// A recorded call, with something in place of each input that could not be recorded.
    fn completed(&mut self, recorded: &Call) -> Option<Call> {
        let function = self.function;
        let mut call = Call::default();
        if function.definition.has_receiver() {
            let place = Place {
                path: "self".to_owned(),
                declared: function.receiver.clone(),
            };
            let receiver = recorded.receiver.as_ref().unwrap_or(&Value::Opaque);
            call.receiver = Some(self.usable(receiver, &place)?);
        }
        for (position, Argument { keyword, value }) in recorded.arguments.iter().enumerate() {
            let place = Place::of_argument(function, position, keyword.as_deref());
            let index = function.index_of(position, keyword.as_deref());
            let parameter = index.map(|index| &function.definition.parameters[index]);
            match self.usable(value, &place) {
                Some(value) => call.arguments.push(Argument {
                    keyword: keyword.clone(),
                    value,
                }),
                None if parameter.is_some_and(|it| it.default.is_some()) => break,
                None => return None,
            }
        }
        (call.key().len() <= LARGEST_CALL).then_some(call)
    }

    fn usable(&mut self, value: &Value, place: &Place) -> Option<Value> {
        if self.is_compiled {
            return self.typed(value, &place.declared);
        }
        if value.is_whole() {
            return Some(value.clone());
        }
        self.seen_at(&place.path)
            .or_else(|| self.sample(&place.declared))
    }

    /// The recorded value if it fits the type, and else another that does.
    fn typed(&mut self, recorded: &Value, declared: &Type) -> Option<Value> {
        let mut value = fitted(recorded, declared).or_else(|| self.sample(declared))?;
        // Go records the methods that were called on an object, but not how it was made.
        if let (Value::Made(recipe), Value::Made(recorded)) = (&mut value, recorded) {
            recipe.steps = fitted_steps(&recorded.steps, declared);
        }
        Some(value)
    }

    /// A call that passes only what it must.
    fn invented(&mut self) -> Option<Call> {
        let function = self.function;
        let mut call = Call::default();
        if function.definition.has_receiver() {
            let seen = self.seen_at("self").or_else(|| self.any_object());
            call.receiver = Some(seen.or_else(|| self.sample(&function.receiver))?);
        }
        for (index, parameter) in function.definition.parameters.iter().enumerate() {
            if parameter.default.is_none() && (self.is_compiled || !parameter.is_rest) {
                call.arguments.push(Argument {
                    keyword: parameter.is_keyword_only.then(|| parameter.name.clone()),
                    value: self.argument(index)?,
                });
            }
        }
        Some(call)
    }

    /// For a method that no test calls: an object on which they call another of its class.
    fn any_object(&mut self) -> Option<Value> {
        let objects = self.recording.objects_for(self.function);
        self.rng.choice(objects).filter(|_| !self.is_compiled)
    }

    /// A value for a parameter: from the tests, else from its type, its default or its name.
    pub(super) fn argument(&mut self, index: usize) -> Option<Value> {
        let function = self.function;
        let parameter = &function.definition.parameters[index];
        let place = Place {
            path: index.to_string(),
            declared: function.parameters[index].clone(),
        };
        let known = self.seen_at(&place.path);
        if let Some(value) = known.or_else(|| self.sample(&place.declared)) {
            return Some(value);
        }
        match &parameter.default {
            Some(default) if default.is_whole() => self.other_value(default, &place, &[]),
            _ if parameter.declared.is_empty() => self.sample(&type_by_name(&parameter.name)?),
            _ => None,
        }
    }

    /// Some value of a type.
    pub(super) fn sample(&mut self, declared: &Type) -> Option<Value> {
        let rng = &mut self.rng;
        Some(match &declared.shape {
            Shape::Any | Shape::Unknown => return None,
            Shape::Bool => Value::Bool(rng.bool()),
            Shape::Int { min, max } => Value::Int(self.numbers.whole(rng).abs().clamp(*min, *max)),
            Shape::Float => Value::Float(self.numbers.fraction(rng).abs().min(1e9)),
            Shape::Char => Value::Char(self.strings.any(rng).chars().next().unwrap_or('a')),
            Shape::Str => Value::Str(self.strings.any(rng)),
            Shape::Bytes => Value::Bytes(self.strings.any(rng)),
            Shape::OneOf(choices) => rng.choice(choices.iter())?.clone(),
            Shape::Either(members) => {
                let member = rng.choice(members.iter())?;
                self.sample(member)?
            }
            Shape::Optional(inner) => self.sample(inner).unwrap_or(Value::Null),
            Shape::List(item) => Value::List(self.samples([&**item; 3])?),
            Shape::Tuple(items) => Value::Tuple(self.samples(items.iter())?),
            Shape::Map(key, value) => Value::Map(vec![(self.sample(key)?, self.sample(value)?)]),
            Shape::Fields(fields) => self.sample_fields(fields)?,
            Shape::Made(maker) => self.sample_object(maker)?,
        })
    }

    fn samples<'t>(&mut self, types: impl IntoIterator<Item = &'t Type>) -> Option<Vec<Value>> {
        types.into_iter().map(|it| self.sample(it)).collect()
    }

    fn sample_fields(&mut self, types: &[FieldType]) -> Option<Value> {
        let mut fields = Vec::new();
        for field in types {
            match self.sample(&field.declared) {
                None if !field.is_optional => return None,
                Some(value) if !field.is_optional || self.rng.bool() => {
                    fields.push((field.name.clone(), value));
                }
                _ => {}
            }
        }
        let name = String::new();
        Some(Value::Object { name, fields })
    }

    fn sample_object(&mut self, maker: &Maker) -> Option<Value> {
        let count = [0, 0, 1, 2, 3, 5][self.rng.usize(..6)];
        Some(Value::Made(Box::new(Recipe {
            maker: Symbol {
                name: maker.constructor.definition.name().to_owned(),
                ..Symbol::default()
            },
            arguments: self.arguments_for(&maker.constructor)?,
            steps: (0..count).filter_map(|_| self.sample_step(maker)).collect(),
        })))
    }

    pub(super) fn sample_step(&mut self, maker: &Maker) -> Option<Step> {
        let method = self.rng.choice(&maker.methods)?;
        Some(Step {
            method: method.definition.name().to_owned(),
            arguments: self.arguments_for(method)?,
        })
    }

    /// Those of one of its recorded calls, as far as there is one.
    fn arguments_for(&mut self, callee: &Function) -> Option<Vec<Argument>> {
        let recorded = self.rng.choice(self.recording.calls_of(callee));
        let mut arguments = Vec::new();
        for (position, declared) in callee.parameters.iter().enumerate() {
            let given = recorded.and_then(|call| call.arguments.get(position));
            let given = given.map_or(&Value::Opaque, |argument| &argument.value);
            arguments.push(self.typed(given, declared)?.into());
        }
        Some(arguments)
    }
}

/// Where nothing else tells a parameter's type, a few names leave little doubt.
fn type_by_name(name: &str) -> Option<Type> {
    const TEXTS: &str = "s str string text name word line title slug prefix suffix sentence url \
        email label message";
    const NUMBERS: &str = "n num number count index limit width height length size quantity qty \
        amount total price age score year days hours minutes seconds percent default fillvalue";
    let last = words(name).pop()?;
    let is_in = |names: &str, word: &str| names.split(' ').any(|it| it == word);
    let scalar = |word: &str| {
        if is_in(TEXTS, word) {
            return Some(Shape::Str);
        }
        let max = i64::MAX.into();
        is_in(NUMBERS, word).then_some(Shape::Int { min: 0, max })
    };
    let list = || {
        Some(Shape::List(Rc::new(Type::unnamed(scalar(
            last.strip_suffix('s')?,
        )?))))
    };
    scalar(&last).or_else(list).map(Type::unnamed)
}
