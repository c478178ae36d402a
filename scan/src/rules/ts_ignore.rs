//! `trust.ts_ignore`: a comment that hides whatever the compiler would say.

use shipmoor_core::finding::{Category, Severity};

use super::{Check, Hit, Rule, SCRIPTS};
use crate::source::At;

pub(super) static RULE: Rule = Rule {
    name: "trust.ts_ignore",
    category: Category::Trust,
    severity: Severity::Medium,
    summary: "`@ts-ignore` or `@ts-nocheck`",
    fix: "Mend the type error, or use `@ts-expect-error` with a reason: it fails once the error is gone.",
    checks: &[Check {
        languages: SCRIPTS,
        kinds: &["comment"],
        run: directive,
    }],
};

fn directive(at: At<'_>) -> Option<Hit> {
    let comment = at.text(at.node).trim_start_matches(['/', '*', ' ', '\t']);
    [
        ("@ts-ignore", "on the next line"),
        ("@ts-nocheck", "in this file"),
    ]
    .into_iter()
    .find(|(directive, _)| comment.starts_with(directive))
    .map(|(directive, reach)| {
        Hit::at(
            at.node,
            format!("`{directive}` hides every type error {reach}."),
        )
    })
}
