//! `code_comment`. A comment has no path of its own: it belongs to the file under review.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use shipmoor_core::finding::{Confidence, Severity};
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

use super::{Answer, items};

const COMMENTS: usize = 200;
const FIELD_BYTES: usize = 32 << 10;
const SHAPE: &str = r#"send {"comments": [{"content": ..., "existing_code": ...}]}"#;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Comment {
    pub(crate) content: Masked,
    pub(crate) existing_code: Masked,
    pub(crate) suggestion_code: Masked,
    pub(crate) severity: Severity,
    pub(crate) confidence: Confidence,
    pub(crate) reproduce: Masked,
}

impl Comment {
    fn from_value(value: &Value) -> Result<Self, Masked> {
        let text = |key: &'static str| {
            let text = match &value[key] {
                Value::Null => String::new(),
                Value::String(text) => text.replace("\r\n", "\n"),
                Value::Array(lines) if lines.iter().all(Value::is_string) => lines
                    .iter()
                    .filter_map(Value::as_str)
                    .collect::<Vec<_>>()
                    .join("\n"),
                _ => return Err(masked!("`{}` must be a string", key)),
            };
            if text.len() > FIELD_BYTES {
                return Err(masked!("`{}` is longer than {} bytes", key, FIELD_BYTES));
            }
            Ok(mask(&text).part(|text| text.trim_start_matches('\n').trim_end()))
        };
        let level = |key| {
            value[key]
                .as_str()
                .unwrap_or_default()
                .trim()
                .to_ascii_lowercase()
        };
        let content = text("content")?.part(str::trim);
        if content.is_empty() {
            return Err("`content` is missing".into());
        }
        Ok(Self {
            content,
            existing_code: text("existing_code")?,
            suggestion_code: text("suggestion_code")?,
            reproduce: text("reproduce")?,
            severity: match level("severity").as_str() {
                "high" => Severity::High,
                "low" => Severity::Low,
                _ => Severity::Medium,
            },
            confidence: match level("confidence").as_str() {
                "high" => Confidence::High,
                "low" => Confidence::Low,
                _ => Confidence::Medium,
            },
        })
    }

    /// What makes two comments one: their words and their quote, however spaced.
    pub(crate) fn identity(&self) -> String {
        self.content
            .split_whitespace()
            .chain(["\0"])
            .chain(self.existing_code.split_whitespace())
            .collect()
    }
}

/// The comments of one conversation, each once.
#[derive(Default)]
pub(crate) struct Collector {
    pub(crate) comments: Vec<Comment>,
    identities: std::collections::HashSet<String>,
}

impl Collector {
    /// Keeps what is well formed. The answer is an error if anything was not.
    pub(crate) fn submit(&mut self, arguments: &Value) -> Answer {
        let given = match arguments.get("comments") {
            Some(Value::Array(none)) if none.is_empty() => return Ok("Nothing to record.".into()),
            Some(comments) => items(comments),
            None => items(arguments),
        };
        let mut faults = Vec::new();
        for (number, value) in (1_usize..).zip(&given).take(COMMENTS + 1) {
            if let Err(reason) = self.add(number, value) {
                faults.push(masked!("comment {}: {}", number, reason));
            }
        }
        match (given.len(), faults.len()) {
            (0, _) => Err(masked!("there is no comment; {}", SHAPE)),
            (_, 0) => Ok("Recorded.".into()),
            (all, bad) => Err(masked!(
                "{}; {}{}",
                Masked::join(faults.iter().take(5), "; "),
                SHAPE,
                if bad < all { " for those alone" } else { "" }
            )),
        }
    }

    fn add(&mut self, number: usize, value: &Value) -> Result<(), Masked> {
        let comment = Comment::from_value(value)?;
        if number > COMMENTS || self.comments.len() == COMMENTS {
            return Err(masked!("a file takes at most {} comments", COMMENTS));
        }
        if self.identities.insert(comment.identity()) {
            self.comments.push(comment);
        }
        Ok(())
    }
}
