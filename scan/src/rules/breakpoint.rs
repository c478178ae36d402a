//! `debug.breakpoint`: a call that stops the program and waits for a debugger.

use shipmoor_core::finding::{Category, Severity};

use super::{Check, GO, PYTHON, Rule, RuleMatch, SCRIPTS};
use crate::source::NodeContext;

pub(super) static RULE: Rule = Rule {
    name: "debug.breakpoint",
    category: Category::Debug,
    severity: Severity::Medium,
    summary: "A breakpoint left in",
    fix: "Remove it.",
    checks: &[
        Check {
            languages: PYTHON,
            kinds: &["call"],
            run: call,
        },
        Check {
            languages: SCRIPTS,
            kinds: &["debugger_statement"],
            run: statement,
        },
        Check {
            languages: GO,
            kinds: &["call_expression"],
            run: call,
        },
    ],
};

fn call(at: NodeContext<'_>) -> Option<RuleMatch> {
    let stoppers = [
        "breakpoint()",
        "pdb.set_trace()",
        "ipdb.set_trace()",
        "pudb.set_trace()",
        "runtime.Breakpoint()",
    ];
    stoppers
        .contains(&at.text(at.node))
        .then(|| statement(at))
        .flatten()
}

fn statement(at: NodeContext<'_>) -> Option<RuleMatch> {
    Some(RuleMatch::at(
        at.node,
        format!(
            "`{}` stops the program for a debugger.",
            at.text(at.node).trim_end_matches(';')
        ),
    ))
}
