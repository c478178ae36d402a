//! SARIF 2.1.0, in the form that code-scanning services accept.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::Serialize;
use serde_json::{Value, json};

use super::{Confidence, FileReport, Finding, Severity};
use crate::digest;
use crate::mask::Masked;

/// One SARIF result: a finding, or anything else that has a rule and a message.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub rule_id: String,
    pub level: Level,
    pub message: Masked,
    pub place: Option<Place>,
    pub fingerprint: Option<String>,
    pub properties: serde_json::Map<String, Value>,
}

/// SARIF's `level`, which GitHub's annotations share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    #[default]
    Warning,
    Note,
}

/// Lines of a file, counted from 1, with the last included.
#[derive(Clone, Debug)]
pub struct Place {
    pub path: String,
    pub start_line: usize,
    pub end_line: usize,
}

impl From<&Finding> for Entry {
    fn from(finding: &Finding) -> Self {
        let can_fail_the_build = !finding.is_advisory() && finding.confidence != Confidence::Low;
        let level = match finding.severity {
            Severity::Critical | Severity::High if can_fail_the_build => Level::Error,
            Severity::Low => Level::Note,
            _ => Level::Warning,
        };
        let properties = [
            ("id", json!(finding.id)),
            ("category", json!(finding.category)),
            ("language", json!(finding.language)),
            ("severity", json!(finding.severity)),
            ("confidence", json!(finding.confidence)),
            ("change_status", json!(finding.change_status)),
            ("recommendation", json!(finding.recommendation)),
            ("evidence", json!(finding.evidence)),
        ];
        Self {
            rule_id: finding.rule_id.clone(),
            level,
            message: finding.message.clone(),
            place: Some(Place {
                path: finding.path.clone(),
                start_line: finding.start_line,
                end_line: finding.end_line,
            }),
            fingerprint: Some(finding.fingerprint.clone()),
            properties: properties
                .into_iter()
                .map(|(key, value)| (key.to_owned(), value))
                .collect(),
        }
    }
}

/// A log of one run. `failures` are the files that could not be examined.
pub fn log(entries: &[Entry], failures: &[&FileReport]) -> String {
    let ids: BTreeSet<&str> = entries.iter().map(|entry| entry.rule_id.as_str()).collect();
    let rules: Vec<_> = ids
        .iter()
        .map(|id| json!({"id": id, "shortDescription": {"text": id}}))
        .collect();
    let notifications: Vec<_> = failures
        .iter()
        .map(|file| {
            let place = json!({"physicalLocation": {"artifactLocation": {"uri": uri(&file.path)}}});
            json!({"level": "warning", "message": message(&file.reason), "locations": [place]})
        })
        .collect();
    let driver = json!({"name": "shipmoor", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let invocation =
        json!({"executionSuccessful": true, "toolExecutionNotifications": notifications});
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "invocations": [invocation],
            "results": entries.iter().map(result).collect::<Vec<_>>(),
        }],
    });
    format!("{log:#}\n")
}

fn result(entry: &Entry) -> Value {
    let mut result =
        json!({"ruleId": entry.rule_id, "level": entry.level, "message": message(&entry.message)});
    if let Some(Place {
        path,
        start_line,
        end_line,
    }) = &entry.place
    {
        result["locations"] = json!([{"physicalLocation": {
            "artifactLocation": {"uri": uri(path)},
            "region": {"startLine": start_line, "endLine": end_line},
        }}]);
    }
    if let Some(fingerprint) = &entry.fingerprint {
        // GitHub reads only the second. It works one out itself only in a job that has the source.
        result["partialFingerprints"] = json!({
            "shipmoor/v1": fingerprint,
            "primaryLocationLineHash": format!("{}:1", &digest::hex(fingerprint)[..16]),
        });
    }
    result["properties"] = entry.properties.clone().into();
    result
}

/// SARIF reads `[text](target)` as a link even in plain text.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "\\](")})
}

fn uri(path: &str) -> String {
    let mut uri = String::with_capacity(path.len());
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(char::from(byte));
        } else {
            write!(uri, "%{byte:02X}").ok();
        }
    }
    uri
}
