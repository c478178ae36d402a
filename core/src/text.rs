//! Turns bytes and files into text and typed documents.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_saphyr::{MessageFormatter, UserMessageFormatter};

use crate::{Error, Result};

/// UTF-8, or UTF-16 if a byte order mark says so. Invalid bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Git's test (a NUL near the start), except that marked UTF-16 is text.
pub fn is_binary(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_none() && bytes[..bytes.len().min(8000)].contains(&0)
}

/// Reads a file that the user named, refusing it as soon as it passes `limit` bytes.
pub fn read_file(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|source| Error::Unreadable {
            path: path.to_owned(),
            source,
        })?;
    if bytes.len() as u64 > limit {
        return Err(Error::TooLarge {
            name: path.display().to_string(),
            limit,
        });
    }
    Ok(decode(&bytes).into_owned())
}

/// Parses YAML. An error names the document and shows the line.
pub fn parse_yaml<T: DeserializeOwned>(name: &str, text: &str) -> Result<T> {
    serde_saphyr::from_str(text).map_err(|error| {
        let reason = error
            .render_with_formatter(&Cause(text))
            .replace("<input>", name);
        Error::Invalid {
            name: name.to_owned(),
            reason: reason.trim_start_matches("error: ").to_owned(),
        }
    })
}

/// Words a fault in this text for the person who typed it.
struct Cause<'t>(&'t str);

impl MessageFormatter for Cause<'_> {
    fn format_message<'a>(&self, error: &'a serde_saphyr::Error) -> Cow<'a, str> {
        use serde_saphyr::Error::{InvalidScalar, NullIntoString, Unexpected};
        let line = error
            .location()
            .and_then(|at| self.0.lines().nth((at.line() as usize).checked_sub(1)?));
        let line = line.unwrap_or_default();
        Cow::Borrowed(match error {
            _ if line.starts_with("```") => {
                "this is a Markdown fence; keep only the YAML inside it"
            }
            _ if line.contains(":\u{a0}")
                || line.trim_start_matches([' ', '-']).starts_with('\u{a0}') =>
            {
                "this line has a no-break space; type a plain space in its place"
            }
            NullIntoString { .. } => "this value is empty",
            InvalidScalar { ty: "u16", .. } => {
                "expected a whole number up to 65535, without quotes"
            }
            InvalidScalar {
                ty: "u32" | "u64" | "usize",
                ..
            } => "expected a whole number, without quotes or a unit",
            Unexpected {
                expected: "mapping start",
                ..
            } => "expected `key: value` entries here; a section that has none must be left out",
            Unexpected {
                expected: "sequence start",
                ..
            } => "expected a list here, such as `[a, b]`",
            _ => return UserMessageFormatter.format_message(error),
        })
    }
}

/// "1 test", "2 tests".
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun) {
        (1, _) => format!("1 {noun}"),
        (_, "criterion") => format!("{number} criteria"),
        _ => format!("{number} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    #[test]
    fn a_fault_in_yaml_is_named_by_its_cause() {
        for (text, wanted) in [
            ("```yaml\nignore: []\n```", "Markdown fence"),
            ("schema_version:\u{a0}1", "no-break space"),
            ("schema_version: '1'", "without quotes"),
            ("sandbox: {forward: [70000]}", "up to 65535"),
            (
                "thresholds:\n  # fail_on: low\nignore: []",
                "must be left out",
            ),
            ("ignore: vendor/", "expected a list"),
            ("ignore: [~]", "is empty"),
        ] {
            let error = parse_yaml::<Config>("a.yaml", text)
                .unwrap_err()
                .to_string();
            assert!(
                error.contains(wanted) && error.contains("a.yaml:1"),
                "{error}"
            );
        }
    }
}
