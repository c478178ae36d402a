//! `trust.as_any`: a cast that turns the type checker off for a value.

use shipmoor_core::finding::{Category, Severity};

use super::{Check, Rule, RuleMatch, TYPESCRIPT};
use crate::imports::javascript;
use crate::role::Role;
use crate::source::{NodeContext, items};
use shipmoor_lang::syntax::Language;

pub(crate) static RULE: Rule = Rule {
    name: "trust.as_any",
    category: Category::Trust,
    severity: Severity::Medium,
    summary: "A cast to `any`",
    fix: "Give the value its real type, or narrow it from `unknown` with a check.",
    checks: &[
        Check {
            languages: TYPESCRIPT,
            kinds: &["as_expression"],
            run: cast,
        },
        Check {
            languages: &[Language::TypeScript],
            kinds: &["type_assertion"],
            run: cast,
        },
    ],
};

fn cast(at: NodeContext<'_>) -> Option<RuleMatch> {
    let parts = items(at.node);
    let target = if at.node.kind() == "as_expression" {
        parts.get(1)
    } else {
        parts.first()
    }?;
    // Tests cast on purpose, to pass what the types forbid.
    let is_reported = matches!(at.text(*target), "any" | "<any>")
        && at.source.role != Role::Test
        && !at.is_allowed_by_a_linter(&["no-explicit-any", "noExplicitAny"])
        && !javascript::allows_any(at.source);
    is_reported.then(|| {
        RuleMatch::at(
            *target,
            "This cast to `any` turns off type checking for the value.",
        )
    })
}
