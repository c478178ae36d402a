//! The comments of a saved review. They are passed on with the scan's findings, and block nothing.

use std::collections::BTreeMap;

use shipmoor_core::change::Change;
use shipmoor_core::finding::{Finding, Report};
use shipmoor_core::{limits, text};

const SAVED_REVIEW: &str = ".shipmoor/review.json";

/// Those whose code is still there. A review that is missing or half written gives none.
pub(crate) fn standing(change: &Change) -> Vec<Finding> {
    let path = change.repo.root().join(SAVED_REVIEW);
    let saved = path
        .is_file()
        .then(|| text::read_file(&path, limits::AGENT_ANSWER_BYTES).ok())
        .flatten();
    let report: Report = saved
        .and_then(|text| serde_json::from_str(&text).ok())
        .unwrap_or_default();
    let mut by_path: BTreeMap<String, Vec<Finding>> = BTreeMap::new();
    for finding in report.findings.into_iter().filter(Finding::is_advisory) {
        by_path
            .entry(finding.path.clone())
            .or_default()
            .push(finding);
    }
    let head = change.head();
    let follow = |(path, findings): (String, _)| {
        Some(shipmoor_review::relocate(
            findings,
            &head.read(&path).ok()?.text()?,
        ))
    };
    by_path
        .into_iter()
        .filter_map(follow)
        .flatten()
        .map(|standing| standing.finding)
        .collect()
}
