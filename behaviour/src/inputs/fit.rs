//! Whether a value is one of a declared type. A compiled language takes no other.

use crate::targets::Target;
use crate::types::{Function, Shape, Type};
use crate::value::{Argument, Call, Recipe, Step, Value};

/// Whether the compiler would take the call on both sides.
pub(super) fn fits(call: &Call, target: &Target) -> bool {
    let mut sides = target.base.iter().chain([&target.head]);
    sides.all(|function| fits_one(call, function))
}

fn fits_one(call: &Call, function: &Function) -> bool {
    let receiver = call.receiver.iter().map(|it| (it, &function.receiver));
    let arguments = call.arguments.iter().map(|it| &it.value);
    let mut inputs = receiver.chain(arguments.zip(&function.parameters));
    inputs.all(|(value, declared)| fitted(value, declared).as_ref() == Some(value))
}

/// In a union, the member that the value belongs to.
pub(crate) fn member_for(value: &Value, declared: &Type) -> Type {
    let Shape::Either(members) = &declared.shape else {
        return declared.clone();
    };
    let member = members.iter().find(|it| fitted(value, it).is_some());
    member.map_or_else(|| Type::unnamed(Shape::Unknown), Type::clone)
}

/// A recorded value as a value of the type, if it can be one.
pub(super) fn fitted(value: &Value, declared: &Type) -> Option<Value> {
    let all = |items: &[Value]| -> Option<Vec<Value>> {
        (items.iter().enumerate())
            .map(|(index, item)| fitted(item, &declared.item(index)))
            .collect()
    };
    Some(match (&declared.shape, value) {
        (Shape::Optional(_), Value::Null)
        | (Shape::Bool, Value::Bool(_))
        | (Shape::Char, Value::Char(_))
        | (Shape::Str, Value::Str(_))
        | (Shape::Bytes, Value::Bytes(_)) => value.clone(),
        (Shape::Optional(inner), _) => fitted(value, inner)?,
        (Shape::Either(members), _) => members.iter().find_map(|it| fitted(value, it))?,
        (Shape::Int { min, max }, Value::Int(number)) if (min..=max).contains(&number) => {
            value.clone()
        }
        (Shape::Float, _) => Value::Float(value.number().filter(|it| it.abs() < 1e30)?),
        (Shape::Char, Value::Int(code)) => Value::Char(char::from_u32((*code).try_into().ok()?)?),
        (Shape::Bytes, Value::List(items)) => {
            let byte = |item: &Value| Some(char::from(item.number()? as u8));
            Value::Bytes(items.iter().map(byte).collect::<Option<_>>()?)
        }
        (Shape::OneOf(choices), _) if choices.contains(value) => value.clone(),
        // Go records a constant as its number, which is most often its position.
        (Shape::OneOf(choices), Value::Int(position)) => {
            let choice = choices.get(usize::try_from(*position).ok()?);
            choice
                .filter(|it| matches!(it, Value::Source { .. }))?
                .clone()
        }
        (Shape::OneOf(choices), Value::Object { name, .. }) => {
            let suffix = format!("::{name}");
            let is_it =
                |it: &&Value| matches!(it, Value::Source { text, .. } if text.ends_with(&suffix));
            choices.iter().find(is_it)?.clone()
        }
        (Shape::List(_), Value::List(items)) => Value::List(all(items)?),
        (Shape::Tuple(types), _) if types.len() == value.sequence()?.len() => {
            Value::Tuple(all(value.sequence()?)?)
        }
        (Shape::Map(key_type, value_type), Value::Map(entries)) => {
            let entry = |(key, value): &(Value, Value)| {
                Some((fitted(key, key_type)?, fitted(value, value_type)?))
            };
            Value::Map(entries.iter().map(entry).collect::<Option<_>>()?)
        }
        (Shape::Fields(types), Value::Object { fields: given, .. }) => {
            let mut fields = Vec::new();
            for field in types.iter() {
                let value = given.iter().find(|(name, _)| *name == field.name);
                match value.and_then(|(_, value)| fitted(value, &field.declared)) {
                    Some(value) => fields.push((field.name.clone(), value)),
                    None if field.is_optional => {}
                    None => return None,
                }
            }
            Value::Object {
                name: String::new(),
                fields,
            }
        }
        (Shape::Made(maker), Value::Made(recipe))
            if recipe.maker.name == maker.constructor.definition.name() =>
        {
            Value::Made(Box::new(Recipe {
                maker: recipe.maker.clone(),
                arguments: fitted_arguments(&recipe.arguments, &maker.constructor)?,
                steps: fitted_steps(&recipe.steps, declared),
            }))
        }
        _ => return None,
    })
}

/// Without those that cannot be written.
pub(super) fn fitted_steps(steps: &[Step], declared: &Type) -> Vec<Step> {
    let step = |step: &Step| {
        Some(Step {
            method: step.method.clone(),
            arguments: fitted_arguments(&step.arguments, declared.method(&step.method)?)?,
        })
    };
    steps.iter().filter_map(step).collect()
}

fn fitted_arguments(arguments: &[Argument], callee: &Function) -> Option<Vec<Argument>> {
    if arguments.len() != callee.parameters.len() {
        return None;
    }
    (arguments.iter().zip(&callee.parameters))
        .map(|(argument, declared)| Some(fitted(&argument.value, declared)?.into()))
        .collect()
}
