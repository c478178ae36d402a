//! The places in a call's inputs, each with its type, so that one of them can be changed.

use crate::types::{Function, Shape, Type};
use crate::value::{Argument, Call, Value};

/// Where a value stands.
pub(crate) struct Place {
    /// The same for like places in other calls, such as `0[].price`.
    pub(crate) path: String,
    pub(crate) declared: Type,
}

type Visitor<'a> = &'a mut dyn FnMut(&mut Value, &Place);

/// Visits each value before those inside it.
pub(crate) fn visit(call: &mut Call, function: &Function, visitor: Visitor<'_>) {
    if let Some(receiver) = &mut call.receiver {
        visit_value(receiver, "self".to_owned(), &function.receiver, visitor);
    }
    for (position, Argument { keyword, value }) in call.arguments.iter_mut().enumerate() {
        let keyword = keyword.as_deref();
        let path = match function.index_of(position, keyword) {
            Some(index) => index.to_string(),
            None => format!("{position}{}", keyword.unwrap_or_default()),
        };
        visit_value(value, path, &function.parameter(position, keyword), visitor);
    }
}

pub(crate) fn count(call: &Call, function: &Function) -> usize {
    let mut count = 0;
    visit(&mut call.clone(), function, &mut |_, _| count += 1);
    count
}

/// Visits only the place at `index`, in the order of [`visit`].
pub(crate) fn visit_at(call: &mut Call, function: &Function, index: usize, visitor: Visitor<'_>) {
    let mut next = 0;
    visit(call, function, &mut |value, place| {
        if next == index {
            visitor(value, place);
        }
        next += 1;
    });
}

fn visit_value(value: &mut Value, path: String, declared: &Type, visitor: Visitor<'_>) {
    let place = Place {
        path,
        declared: declared.clone(),
    };
    visitor(value, &place);
    let path = place.path;
    let declared = declared.required();
    match value {
        Value::List(items) | Value::Set(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                visit_value(item, format!("{path}[]"), &declared.item(index), visitor);
            }
        }
        Value::Tuple(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                visit_value(
                    item,
                    format!("{path}[{index}]"),
                    &declared.item(index),
                    visitor,
                );
            }
        }
        Value::Map(entries) => {
            for (key, item) in entries {
                let name = match key {
                    Value::Str(name) => name.as_str(),
                    _ => "",
                };
                visit_value(
                    item,
                    format!("{path}.{name}"),
                    &declared.field(name),
                    visitor,
                );
            }
        }
        Value::Object { fields, .. } => {
            for (name, item) in fields {
                visit_value(
                    item,
                    format!("{path}.{name}"),
                    &declared.field(name),
                    visitor,
                );
            }
        }
        Value::Made(recipe) => {
            let steps = recipe.steps.iter_mut();
            let steps = steps.map(|(name, arguments)| (&*name, arguments));
            let first = (&recipe.maker.name, &mut recipe.arguments);
            for (name, arguments) in std::iter::once(first).chain(steps) {
                for (position, Argument { keyword, value }) in arguments.iter_mut().enumerate() {
                    let inner = match &declared.shape {
                        Shape::Made(maker) => maker.parameter(position, None),
                        _ => Type::unnamed(Shape::Unknown),
                    };
                    let keyword = keyword.clone().unwrap_or_else(|| position.to_string());
                    visit_value(value, format!("{name}({keyword})"), &inner, visitor);
                }
            }
        }
        _ => {}
    }
}

/// `value` as a value of the type, if it can be one. A compiled language takes no other.
pub(crate) fn fitted(value: &Value, declared: &Type) -> Option<Value> {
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
        (Shape::OneOf(choices), Value::Object { name, .. }) => {
            let suffix = format!("::{name}");
            let is_it =
                |it: &&Value| matches!(it, Value::Source { text, .. } if text.ends_with(&suffix));
            choices.iter().find(is_it)?.clone()
        }
        (Shape::List(_), Value::List(items)) => Value::List(all(items)?),
        (Shape::Tuple(types), Value::Tuple(items)) if types.len() == items.len() => {
            Value::Tuple(all(items)?)
        }
        (Shape::Map(key_type, value_type), Value::Map(entries)) => {
            let entry = |(key, value): &(Value, Value)| {
                Some((fitted(key, key_type)?, fitted(value, value_type)?))
            };
            Value::Map(entries.iter().map(entry).collect::<Option<_>>()?)
        }
        (Shape::Fields(types), Value::Object { fields, .. }) => {
            let field = |(name, declared): &(String, Type)| {
                let (_, value) = fields.iter().find(|(other, _)| other == name)?;
                Some((name.clone(), fitted(value, declared)?))
            };
            Value::Object {
                name: String::new(),
                fields: types.iter().map(field).collect::<Option<_>>()?,
            }
        }
        (Shape::Made(maker), Value::Made(recipe)) => {
            let mut recipe = recipe.clone();
            for (argument, declared) in recipe.arguments.iter_mut().zip(&maker.parameters) {
                argument.value = fitted(&argument.value, declared)?;
            }
            Value::Made(recipe)
        }
        _ => return None,
    })
}

/// Whether the compiler would take the call.
pub(crate) fn fits(call: &Call, function: &Function) -> bool {
    let receiver = call
        .receiver
        .iter()
        .map(|it| (it, function.receiver.clone()));
    let arguments = (call.arguments.iter().enumerate())
        .map(|(position, it)| (&it.value, function.parameter(position, None)));
    let mut inputs = receiver.chain(arguments);
    inputs.all(|(value, declared)| fitted(value, &declared).as_ref() == Some(value))
}
