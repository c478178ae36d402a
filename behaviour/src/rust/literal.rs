//! A value as a Rust expression.

use super::Rust;
use crate::module::Definition;
use crate::script::{self, Script};
use crate::syntax::words;
use crate::types::{Shape, Type, bare, plain};
use crate::value::{Recipe, Step, Value};

pub(super) fn write(value: &Value, declared: &Type, script: &mut Script) -> String {
    let name = bare(&declared.text);
    let borrow = &declared.text[..declared.text.len() - name.len()];
    match (value, &declared.shape) {
        (Value::Null, _) => return format!("{borrow}None"),
        (_, Shape::Optional(inner)) => {
            return format!("{borrow}Some({})", write(value, inner, script));
        }
        _ => {}
    }
    let index = script.take_out(value);
    let owned = match (value, index) {
        (Value::Str(text), _) => {
            let text = index.map_or_else(|| format!("{text:?}"), |it| format!("data_.text({it})"));
            if name != "String" {
                return text;
            }
            format!("{text}.to_string()")
        }
        (Value::Bytes(text), _) => {
            let literal = || format!("b\"{}\"", script::escaped_bytes(text));
            let bytes = index.map_or_else(literal, |it| format!("data_.bytes({it})"));
            if &*declared.text == "&[u8]" {
                return bytes;
            }
            format!("{bytes}.to_vec()")
        }
        (_, Some(index)) if plain(name).is_some() => format!("data_.parse::<{name}>({index})"),
        (_, Some(index)) => format!("data_.parse({index})"),
        (Value::Made(recipe), _) => made(recipe, declared, script),
        _ => compound(value, name, declared, script),
    };
    format!("{borrow}{owned}")
}

/// A result has no `name` for its type, and is shown much as `Debug` shows it.
fn compound(value: &Value, name: &str, declared: &Type, script: &mut Script) -> String {
    match value {
        Value::Bool(flag) => flag.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::Char(letter) => format!("{letter:?}"),
        Value::Tuple(values)
        | Value::List(values)
        | Value::Yielded(values)
        | Value::Set(values) => {
            let items = script::items(&Rust, values, declared, script);
            match value {
                _ if name.starts_with('[') => format!("[{items}]"),
                Value::Tuple(_) => format!("({items})"),
                _ if name.is_empty() => format!("[{items}]"),
                _ => format!("vec![{items}]"),
            }
        }
        Value::Map(entries) => {
            let entries = entries.iter().map(|(key, value)| {
                let key = write(key, &declared.key(), script);
                format!("({key}, {})", write(value, &declared.field(""), script))
            });
            let entries = entries.collect::<Vec<_>>().join(", ");
            match name.split('<').next().unwrap_or_default() {
                "" => format!("[{entries}]"),
                map => format!("{map}::from([{entries}])"),
            }
        }
        Value::Object { name: own, fields } => {
            let is_tuple = fields.first().is_some_and(|(name, _)| name == "0");
            let fields = fields.iter().map(|(name, value)| {
                let value = write(value, &declared.field(name), script);
                if is_tuple {
                    value
                } else {
                    format!("{name}: {value}")
                }
            });
            match fields.collect::<Vec<_>>().join(", ").as_str() {
                "" => own.clone(),
                fields if is_tuple => format!("{own}({fields})"),
                fields => format!("{name}{own} {{ {fields} }}"),
            }
        }
        Value::Source { text, .. } => text.clone(),
        _ => "..".to_owned(),
    }
}

fn made(recipe: &Recipe, declared: &Type, script: &mut Script) -> String {
    let Some(constructor) = declared.constructor() else {
        return "..".to_owned();
    };
    let definition = &constructor.definition;
    let arguments = script::arguments(&Rust, &recipe.arguments, Some(constructor), script);
    let mut call = match definition.implements.as_deref() {
        // This needs no import.
        Some(implemented) if implemented.ends_with("FromStr") => {
            format!("{arguments}.parse::<{}>()", definition.own_type)
        }
        _ => format!("{}({arguments})", path(definition)),
    };
    if definition.returns != bare(&declared.text) {
        call += ".unwrap()";
    }
    if recipe.steps.is_empty() {
        return call;
    }
    let variable = script.variable(&words(&definition.owner().join(" ")).join("_"));
    script.setup.push(format!("let mut {variable} = {call};"));
    for Step { method, arguments } in &recipe.steps {
        let callee = declared.method(method);
        let arguments = script::arguments(&Rust, arguments, callee, script);
        let has_result = callee.is_some_and(|it| !it.definition.returns.is_empty());
        let start = if has_result { "let _ = " } else { "" };
        script
            .setup
            .push(format!("{start}{variable}.{method}({arguments});"));
    }
    variable
}

/// A function's name, with its type arguments.
pub(super) fn name(definition: &Definition) -> String {
    match &definition.type_arguments[..] {
        [] => definition.name().to_owned(),
        types => format!("{}::<{}>", definition.name(), types.join(", ")),
    }
}

/// How a call names a function.
pub(super) fn path(definition: &Definition) -> String {
    let name = name(definition);
    match (definition.own_type.as_str(), &definition.implements) {
        ("", _) => name,
        (owner, Some(implemented)) => format!("<{owner} as {implemented}>::{name}"),
        (owner, None) => format!("{}::{name}", owner.replacen('<', "::<", 1)),
    }
}
