//! `error.swallowed`: any error at all is caught, and nothing is done or said.

use shipmoor_core::finding::{Category, Severity};
use tree_sitter::Node;

use super::optional_work::is_optional_work;
use super::placeholder::{Remark, does_nothing};
use super::{Check, GO, PYTHON, Rule, RuleMatch, SCRIPTS};
use crate::role::Role;
use crate::source::{NodeContext, items};

pub(super) static RULE: Rule = Rule {
    name: "error.swallowed",
    category: Category::ErrorHandling,
    severity: Severity::Medium,
    summary: "An error that is caught and dropped",
    fix: "Handle the error, pass it on, or say in a comment there why it is safe to drop.",
    checks: &[
        Check {
            languages: PYTHON,
            kinds: &["except_clause"],
            run: python,
        },
        Check {
            languages: SCRIPTS,
            kinds: &["catch_clause"],
            run: script,
        },
        Check {
            languages: GO,
            kinds: &["if_statement"],
            run: go,
        },
    ],
};

fn python(at: NodeContext<'_>) -> Option<RuleMatch> {
    let parts = items(at.node);
    let (body, caught) = parts.split_last()?;
    let catches_all = caught.first().is_none_or(|caught| {
        at.text(*caught)
            .split([' ', ',', '(', ')'])
            .any(|name| matches!(name, "Exception" | "BaseException"))
    });
    let is_allowed = at.is_allowed_by_a_linter(&["S110", "nosec"]);
    (catches_all && !is_allowed)
        .then(|| dropped(at, *body))
        .flatten()
}

fn script(at: NodeContext<'_>) -> Option<RuleMatch> {
    // Linters take such a name as saying that the error is meant to go unused.
    let name = at.field_text("parameter");
    if name.starts_with('_') || name.starts_with("ignore") {
        return None;
    }
    dropped(at, at.field("body")?)
}

fn go(at: NodeContext<'_>) -> Option<RuleMatch> {
    let is_the_only_branch =
        at.field_text("condition") == "err != nil" && at.field("alternative").is_none();
    is_the_only_branch
        .then(|| dropped(at, at.field("consequence")?))
        .flatten()
}

fn dropped<'a>(at: NodeContext<'a>, body: Node<'a>) -> Option<RuleMatch> {
    let is_silent = items(body)
        .into_iter()
        .all(|statement| does_nothing(at, statement));
    let is_meant = Remark::in_body(at, body) == Remark::Explains || is_optional_work(at);
    if !is_silent || is_meant || at.source.role == Role::Test {
        return None;
    }
    Some(RuleMatch::at(
        at.node,
        "Whatever goes wrong here is dropped without a trace.",
    ))
}
