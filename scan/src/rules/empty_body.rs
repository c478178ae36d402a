//! `placeholder.empty_body`: a function that does nothing, with no sign that it is meant to.

use shipmoor_core::finding::{Category, Severity};

use super::placeholder::{GO_FUNCTIONS, SCRIPT_FUNCTIONS, Stub, does_nothing};
use super::{Check, GO, PYTHON, Rule, RuleMatch, SCRIPTS};
use crate::source::NodeContext;

pub(super) static RULE: Rule = Rule {
    name: "placeholder.empty_body",
    category: Category::Placeholder,
    severity: Severity::Medium,
    summary: "A function with an empty body",
    fix: "Write the body, or say in a comment inside it why there is nothing to do.",
    checks: &[
        Check {
            languages: PYTHON,
            kinds: &["function_definition"],
            run: |at| empty(at, &Stub::python(at)?),
        },
        Check {
            languages: SCRIPTS,
            kinds: SCRIPT_FUNCTIONS,
            run: |at| empty(at, &Stub::script(at)?),
        },
        Check {
            languages: GO,
            kinds: GO_FUNCTIONS,
            run: |at| empty(at, &Stub::go(at)?),
        },
    ],
};

fn empty(at: NodeContext<'_>, stub: &Stub<'_>) -> Option<RuleMatch> {
    let is_unfinished = stub.is_admitted() || (stub.is_unexplained() && !stub.fills_an_interface);
    (stub
        .statement
        .is_none_or(|statement| does_nothing(at, statement))
        && is_unfinished)
        .then(|| RuleMatch::at(at.node, format!("`{}` has an empty body.", stub.name)))
}
