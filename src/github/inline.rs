//! A review finding as a comment on its lines.

use serde_json::{Value, json};
use shipmoor_core::finding::Finding;
use shipmoor_core::{digest, escape, mask};

use super::diff::Diff;

/// Escaping can make a text several times longer; these keep a comment within GitHub's 65,536
/// characters.
const MESSAGE_BYTES: usize = 4_000;
const CODE_BYTES: usize = 4_000;

/// The first line of the comment, by which a later run knows that it was posted.
pub(super) fn marker(finding: &Finding) -> String {
    format!(
        "<!-- shipmoor finding {} -->",
        &digest::of_fields([&finding.path, &finding.fingerprint])[..32]
    )
}

/// Whether its line numbers point at what it is about.
pub(super) fn has_a_place(finding: &Finding) -> bool {
    !matches!(evidence(finding, "position"), "unresolved" | "deleted")
}

/// `None` where the diff shows none of its lines.
pub(super) fn comment(finding: &Finding, diff: &Diff) -> Option<Value> {
    let lines = (finding.start_line, finding.end_line);
    let (start, end) = diff
        .shown(&finding.path, lines.0, lines.1)
        .filter(|_| has_a_place(finding))?;
    let message = escape::markdown(&finding.message.shortened(MESSAGE_BYTES));
    let mut body = format!(
        "{}\n**{}** (advisory): {message}\n",
        marker(finding),
        finding.severity
    );
    if !finding.recommendation.is_empty() {
        let code = escape::terminal(&finding.recommendation.shortened(CODE_BYTES));
        // One click commits a suggestion over the commented lines, so it must be whole and be meant
        // for them.
        let applies = (start, end) == lines
            && evidence(finding, "replaces_lines") == "true"
            && code == finding.recommendation.as_str()
            && !code.contains(mask::PLACEHOLDER);
        body += &format!(
            "\n{}",
            escape::markdown_block(if applies { "suggestion" } else { "" }, &code)
        );
    }
    let mut comment = json!({"path": finding.path, "side": "RIGHT", "line": end, "body": body});
    // GitHub refuses a range of one line.
    if start < end {
        comment["start_line"] = json!(start);
        comment["start_side"] = json!("RIGHT");
    }
    Some(comment)
}

fn evidence<'a>(finding: &'a Finding, key: &str) -> &'a str {
    finding.evidence.get(key).map_or("", |value| value.as_str())
}
