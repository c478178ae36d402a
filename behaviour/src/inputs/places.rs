//! The places in a call's inputs, each with its type, so that one of them can be changed.

use super::fit::member_for;
use crate::types::{Function, Shape, Type};
use crate::value::{Argument, Call, Step, Value};

/// Where a value stands.
pub(super) struct Place {
    /// The same for like places in other calls, such as `0[].price`.
    pub(super) path: String,
    pub(super) declared: Type,
}

impl Place {
    pub(super) fn of_argument(function: &Function, position: usize, keyword: Option<&str>) -> Self {
        let path = match function.index_of(position, keyword) {
            Some(index) => index.to_string(),
            None => keyword.map_or_else(|| position.to_string(), str::to_owned),
        };
        Self {
            path,
            declared: function.parameter(position, keyword),
        }
    }
}

type Visitor<'a> = &'a mut dyn FnMut(&mut Value, &Place);

/// Visits each value before those inside it.
pub(super) fn visit(call: &mut Call, function: &Function, visitor: Visitor<'_>) {
    if let Some(receiver) = &mut call.receiver {
        visit_value(receiver, "self".to_owned(), &function.receiver, visitor);
    }
    for (position, Argument { keyword, value }) in call.arguments.iter_mut().enumerate() {
        let place = Place::of_argument(function, position, keyword.as_deref());
        visit_value(value, place.path, &place.declared, visitor);
    }
}

pub(super) fn count(call: &mut Call, function: &Function) -> usize {
    let mut count = 0;
    visit(call, function, &mut |_, _| count += 1);
    count
}

/// Visits only the place at `index`, in the order of [`visit`].
pub(super) fn visit_at(call: &mut Call, function: &Function, index: usize, visitor: Visitor<'_>) {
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
    let declared = member_for(value, declared.required());
    match value {
        Value::List(items) | Value::Set(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                visit_value(item, format!("{path}[]"), &declared.item(index), visitor);
            }
        }
        Value::Tuple(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                let path = format!("{path}[{index}]");
                visit_value(item, path, &declared.item(index), visitor);
            }
        }
        Value::Map(entries) => {
            for (key, item) in entries {
                let name = match key {
                    Value::Str(name) => name.as_str(),
                    _ => "",
                };
                let path = format!("{path}.{name}");
                visit_value(item, path, &declared.field(name), visitor);
            }
        }
        Value::Object { fields, .. } => {
            for (name, item) in fields {
                let path = format!("{path}.{name}");
                visit_value(item, path, &declared.field(name), visitor);
            }
        }
        Value::Made(recipe) => {
            let constructor = declared.constructor();
            visit_arguments(
                &recipe.maker.name,
                &mut recipe.arguments,
                constructor,
                visitor,
            );
            for Step { method, arguments } in &mut recipe.steps {
                visit_arguments(method, arguments, declared.method(method), visitor);
            }
        }
        _ => {}
    }
}

/// `callee` is known only in Go and Rust.
fn visit_arguments(
    name: &str,
    arguments: &mut [Argument],
    callee: Option<&Function>,
    visitor: Visitor<'_>,
) {
    for (position, Argument { keyword, value }) in arguments.iter_mut().enumerate() {
        let declared = match callee {
            Some(callee) => callee.parameter(position, None),
            None => Type::unnamed(Shape::Unknown),
        };
        let keyword = keyword.clone().unwrap_or_else(|| position.to_string());
        visit_value(value, format!("{name}({keyword})"), &declared, visitor);
    }
}

/// A word or a small number, under a type that we cannot read, may be one of a fixed few.
pub(super) fn is_member_of_unknown_set(
    value: &Value,
    declared: &Type,
    function: &Function,
) -> bool {
    // Only the enums of TypeScript are recorded as bare numbers.
    let may_be_enum = !declared.text.is_empty() && !function.module.path.ends_with(".py");
    matches!(declared.shape, Shape::Unknown)
        && function.module.is_typed
        && match value {
            Value::Str(text) => text
                .chars()
                .all(|it| it.is_alphabetic() || "_-".contains(it)),
            Value::Int(number) => may_be_enum && (0..16).contains(number),
            _ => false,
        }
}

/// Whether a list stands for a pair or a row, and so has a fixed length.
pub(super) fn is_row(items: &[Value], place: &Place) -> bool {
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
