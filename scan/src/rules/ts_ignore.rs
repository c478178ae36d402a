//! `trust.ts_ignore`: a comment that hides whatever the compiler would say.

use shipmoor_core::finding::{Category, Severity};

use super::placeholder::admits_unfinished;
use super::{Check, Rule, RuleMatch, SCRIPTS};
use crate::source::NodeContext;

pub(crate) static RULE: Rule = Rule {
    name: "trust.ts_ignore",
    category: Category::Trust,
    severity: Severity::Medium,
    summary: "`@ts-ignore` or `@ts-nocheck`",
    fix: "Fix the type error, or use `@ts-expect-error` with a reason: it fails once the error is gone.",
    checks: &[Check {
        languages: SCRIPTS,
        kinds: &["comment"],
        run: directive,
    }],
};

fn directive(at: NodeContext<'_>) -> Option<RuleMatch> {
    let comment = at.text(at.node).trim_start_matches(['/', '*', ' ', '\t']);
    let message = if comment.starts_with("@ts-nocheck") {
        "`@ts-nocheck` hides every type error in this file."
    } else {
        let reason = comment.strip_prefix("@ts-ignore")?;
        // A `shipmoor: ignore` comment is listed in the report, so it must have a finding.
        let is_explained = reason.contains(char::is_alphabetic)
            && !admits_unfinished(reason)
            && !reason.contains("shipmoor: ignore");
        if is_explained {
            return None;
        }
        "`@ts-ignore` hides every type error on the next line."
    };
    Some(RuleMatch::at(at.node, message))
}
