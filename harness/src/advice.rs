//! The comments of a saved review. They are passed on with the scan's findings, and block nothing.

use std::collections::BTreeMap;

use shipmoor_core::change::Change;
use shipmoor_core::files::Content;
use shipmoor_core::finding::{Finding, Report};
use shipmoor_core::{limits, text};
use shipmoor_review::SAVED_REVIEW;

/// Those whose code is still there. A review that is missing or half written gives none.
pub(crate) fn standing(change: &Change) -> Vec<Finding> {
    let Some(report) = saved_review(change) else {
        return Vec::new();
    };
    let mut by_path: BTreeMap<String, Vec<Finding>> = BTreeMap::new();
    for finding in report.findings.into_iter().filter(Finding::is_advisory) {
        by_path
            .entry(finding.path.clone())
            .or_default()
            .push(finding);
    }
    let head = change.head();
    let mut current = Vec::new();
    for (path, findings) in by_path {
        if let Ok(Content::Text(text)) = head.read(&path) {
            let relocated = shipmoor_review::relocate(findings, &text);
            current.extend(relocated.into_iter().map(|it| it.finding));
        }
    }
    current
}

fn saved_review(change: &Change) -> Option<Report> {
    let path = change.repo.root().join(SAVED_REVIEW);
    // Reading a pipe would never end.
    if !path.is_file() {
        return None;
    }
    let text = text::read_file(&path, limits::AGENT_ANSWER_BYTES).ok()?;
    serde_json::from_str(&text).ok()
}
