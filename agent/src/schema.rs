//! Hands the schema of an answer to a CLI that enforces it.

use std::io;

use serde_json::{Value, json};
use shipmoor_sandbox::Confined;
use tempfile::NamedTempFile;

/// How a CLI takes a schema.
#[derive(Clone, Copy)]
pub(crate) enum SchemaFlag {
    /// As the flag's value.
    Inline(&'static str),
    /// In a file, and in the strict form that OpenAI's structured outputs ask for.
    StrictFile(&'static str),
}

impl SchemaFlag {
    /// Adds the flag to `run`. A file that it gives must outlive the run.
    pub(crate) fn add(
        self,
        schema: &Value,
        run: &mut Confined,
    ) -> io::Result<Option<NamedTempFile>> {
        match self {
            Self::Inline(flag) => {
                run.argv.extend([flag.to_owned(), schema.to_string()]);
                Ok(None)
            }
            Self::StrictFile(flag) => {
                let file = NamedTempFile::with_prefix("shipmoor-schema-")?;
                serde_json::to_writer(io::BufWriter::new(&file), &strict(schema))?;
                run.argv
                    .extend([flag.to_owned(), file.path().display().to_string()]);
                run.read.push(file.path().to_owned());
                Ok(Some(file))
            }
        }
    }
}

/// Closes each object, and makes an optional field a required one that may be null.
fn strict(schema: &Value) -> Value {
    let mut result = schema.clone();
    if let Some(properties) = schema["properties"].as_object() {
        let required = schema["required"].as_array();
        for (name, property) in properties {
            let is_required = required.is_some_and(|names| names.contains(&json!(name)));
            result["properties"][name] = if is_required {
                strict(property)
            } else {
                json!({"anyOf": [strict(property), {"type": "null"}]})
            };
        }
        result["required"] = properties.keys().cloned().collect();
        result["additionalProperties"] = false.into();
    }
    if let Some(items) = schema.get("items") {
        result["items"] = strict(items);
    }
    if let Some(choices) = schema["anyOf"].as_array() {
        result["anyOf"] = choices.iter().map(strict).collect();
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_optional_field_becomes_nullable_at_any_depth() {
        let text = json!({"type": "string"});
        let object = json!({"properties": {"a": text, "b": text}, "required": ["a"]});
        let closed = json!({
            "properties": {"a": text, "b": {"anyOf": [text, {"type": "null"}]}},
            "required": ["a", "b"],
            "additionalProperties": false,
        });
        assert_eq!(
            strict(&json!({"items": {"anyOf": [object]}})),
            json!({"items": {"anyOf": [closed]}})
        );
    }
}
