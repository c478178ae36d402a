//! The report as SARIF: a result for each problem, and for each criterion that is not proven.

use shipmoor_core::finding::sarif::{self, Entry, Level, Place};
use shipmoor_core::{digest, masked};

use crate::report::{CriterionStatus, Effect, Report, word};

impl Report {
    /// Code scanning refuses a result with no place, so those without one are put at the top of `anchor`.
    pub fn sarif(&self, anchor: Option<&str>) -> String {
        let entry =
            |rule: String, effect, message, path: Option<&str>, line: Option<usize>| Entry {
                fingerprint: Some(digest::of_fields([
                    rule.as_str(),
                    AsRef::<str>::as_ref(&message),
                ])),
                rule_id: format!("shipmoor.claim.{rule}"),
                level: match effect {
                    Effect::Blocked => Level::Error,
                    Effect::Inconclusive => Level::Warning,
                    Effect::Gap | Effect::Note => Level::Note,
                },
                message,
                place: path.or(anchor).map(|path| Place {
                    path: path.to_owned(),
                    start_line: line.unwrap_or(1),
                    end_line: line.unwrap_or(1),
                }),
                ..Entry::default()
            };
        let criteria = self
            .criteria
            .iter()
            .filter(|criterion| criterion.result != CriterionStatus::Proven)
            .map(|criterion| {
                let why = criterion
                    .reason
                    .iter()
                    .chain(&criterion.evidence)
                    .next()
                    .cloned()
                    .unwrap_or_default();
                entry(
                    word(criterion.result),
                    criterion.effect(),
                    masked!("{}: {}", criterion.headline(), why),
                    None,
                    None,
                )
            });
        let problems = self.problems.iter().map(|it| {
            entry(
                word(it.kind),
                it.effect,
                it.message.clone(),
                it.path.as_deref(),
                it.line,
            )
        });
        sarif::log(&criteria.chain(problems).collect::<Vec<_>>(), &[])
    }
}
