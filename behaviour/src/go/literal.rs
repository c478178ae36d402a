//! A value as a Go expression.

use super::{Go, returns_error};
use crate::inputs::member_for;
use crate::module::Definition;
use crate::script::{self, Script};
use crate::syntax::words;
use crate::types::{Shape, Type};
use crate::value::{Recipe, Step, Value, to_json};

pub(super) fn write(value: &Value, declared: &Type, script: &mut Script) -> String {
    let declared = &member_for(value, declared);
    let name = declared.text.trim_start_matches('*');
    let written = match (script.take_out(value), value) {
        (Some(index), Value::Int(_)) => format!("{name}(data_.whole({index}))"),
        (Some(index), Value::Float(_)) => format!("{name}(data_.float({index}))"),
        (Some(index), Value::Char(_)) => format!("{name}([]rune(data_[{index}])[0])"),
        (Some(index), _) => format!("{name}(data_[{index}])"),
        (_, Value::Null) => return "nil".to_owned(),
        (_, Value::Made(recipe)) => return made(recipe, declared, script),
        _ => plain(value, name, declared, script),
    };
    if !declared.text.starts_with('*') {
        return written;
    }
    if written.ends_with('}') {
        return format!("&{written}");
    }
    let variable = script.variable("value");
    script
        .setup
        .push(format!("{variable} := {name}({written})"));
    format!("&{variable}")
}

/// A result has no `name` for its type, and is shown much as `fmt` shows it.
fn plain(value: &Value, name: &str, declared: &Type, script: &mut Script) -> String {
    match value {
        Value::Bool(flag) => flag.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::Char(letter) if letter.is_ascii() => {
            format!("'{}'", (*letter as u8).escape_ascii()).replace("\\\"", "\"")
        }
        Value::Char(letter) => format!("'\\U{:08x}'", u32::from(*letter)),
        Value::Str(text) => to_json(text).replace('\u{feff}', "\\ufeff"),
        Value::Bytes(text) => {
            let name = if name.is_empty() { "[]byte" } else { name };
            format!("{name}(\"{}\")", script::escaped_bytes(text))
        }
        Value::Tuple(values)
        | Value::List(values)
        | Value::Yielded(values)
        | Value::Set(values) => {
            let items = script::items(&Go, values, declared, script);
            match (name, value) {
                ("", Value::Tuple(_)) => format!("({items})"),
                ("", _) => format!("[{items}]"),
                _ => format!("{name}{{{items}}}"),
            }
        }
        Value::Map(entries) => {
            let entries = entries.iter().map(|(key, value)| {
                let key = write(key, &declared.key(), script);
                format!("{key}: {}", write(value, &declared.field(""), script))
            });
            format!("{name}{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        Value::Object { name: own, fields } => {
            let fields = fields.iter().map(|(name, value)| {
                format!("{name}: {}", write(value, &declared.field(name), script))
            });
            format!("{name}{own}{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
        Value::Source { text, .. } => text.clone(),
        Value::Null | Value::Made(_) | Value::Opaque => "...".to_owned(),
    }
}

/// What a constructor gives, as a pointer or a value, whichever is wanted.
fn made(recipe: &Recipe, wanted: &Type, script: &mut Script) -> String {
    let Shape::Made(maker) = &wanted.shape else {
        return "...".to_owned();
    };
    let constructor = &maker.constructor;
    let arguments = script::arguments(&Go, &recipe.arguments, Some(constructor), script);
    let call = format!("{}({arguments})", name(&constructor.definition));
    let gives_pointer = constructor.definition.returns.contains('*');
    let prefix = match (gives_pointer, wanted.text.starts_with('*')) {
        (true, false) => "*",
        (false, true) => "&",
        _ => "",
    };
    if !returns_error(constructor) && prefix != "&" && recipe.steps.is_empty() {
        return format!("{prefix}{call}");
    }
    let variable = script.variable(&words(&wanted.text).join(""));
    if returns_error(constructor) {
        script.setup.push(format!("{variable}, err := {call}"));
        script.setup.push("if err != nil { panic(err) }".to_owned());
    } else {
        script.setup.push(format!("{variable} := {call}"));
    }
    for Step { method, arguments } in &recipe.steps {
        let arguments = script::arguments(&Go, arguments, wanted.method(method), script);
        script
            .setup
            .push(format!("{variable}.{method}({arguments})"));
    }
    format!("{prefix}{variable}")
}

/// How a call names a function.
pub(super) fn name(definition: &Definition) -> String {
    match &definition.type_arguments[..] {
        [] => definition.name().to_owned(),
        types => format!("{}[{}]", definition.name(), types.join(", ")),
    }
}
