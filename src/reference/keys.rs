//! Every key of a YAML format, from its schema.

use serde_json::Value;

use super::{cell, choices};

pub(super) fn table(schema: &Value) -> String {
    let mut table = "| Key | Value | Meaning |\n|---|---|---|\n".to_owned();
    rows(schema, schema, "", &mut table);
    table
}

fn rows(root: &Value, object: &Value, prefix: &str, table: &mut String) {
    for (name, property) in object["properties"].as_object().into_iter().flatten() {
        let key = format!("{prefix}{name}");
        let target = resolve(root, property);
        if target.get("properties").is_some() {
            rows(root, target, &format!("{key}."), table);
            continue;
        }
        let described = property["description"]
            .as_str()
            .or(target["description"].as_str())
            .unwrap_or_default();
        let default = match &property["default"] {
            default @ (Value::Bool(_) | Value::Number(_)) if !described.contains("default") => {
                format!(" [default: `{default}`]")
            }
            _ => String::new(),
        };
        *table += &format!(
            "| `{key}` | {} | {}{default} |\n",
            kind(root, target),
            cell(described)
        );
        rows(
            root,
            resolve(root, &target["items"]),
            &format!("{key}[]."),
            table,
        );
    }
}

/// The schema behind a reference, or behind the wrapping that an optional or documented field gets.
fn resolve<'a>(root: &'a Value, schema: &'a Value) -> &'a Value {
    let referred = schema["$ref"]
        .as_str()
        .and_then(|to| root.pointer(to.trim_start_matches('#')));
    let optional = schema["anyOf"]
        .get(0)
        .filter(|_| schema["anyOf"][1]["type"] == "null");
    referred
        .or(schema["allOf"].get(0))
        .or(optional)
        .map_or(schema, |inner| resolve(root, inner))
}

fn kind(root: &Value, schema: &Value) -> String {
    let schema = resolve(root, schema);
    if let Some(options) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
        return options
            .iter()
            .map(|option| kind(root, option))
            .collect::<Vec<_>>()
            .join(", ");
    }
    let words = schema["enum"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(schema.get("const"));
    let words = choices(words.filter_map(Value::as_str));
    if !words.is_empty() {
        return words;
    }
    let types = schema["type"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(schema.get("type"))
        .filter_map(Value::as_str);
    let named = types.filter(|name| *name != "null").map(|name| match name {
        "array" => format!("list of {}", kind(root, &schema["items"])),
        "object" if schema["additionalProperties"].is_object() => {
            format!("map to {}", kind(root, &schema["additionalProperties"]))
        }
        "object" => "map".to_owned(),
        name => name.to_owned(),
    });
    named.collect::<Vec<_>>().join(" or ")
}
