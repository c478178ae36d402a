//! `control_flow.unreachable_code`: a statement after one that always leaves the block.

use shipmoor_core::finding::{Category, Severity};
use tree_sitter::Node;

use super::{Check, GO, PYTHON, Rule, RuleMatch, SCRIPTS};
use crate::source::{NodeContext, items};

pub(super) static RULE: Rule = Rule {
    name: "control_flow.unreachable_code",
    category: Category::ControlFlow,
    severity: Severity::Medium,
    summary: "A statement that can never run",
    fix: "Remove it, or move it before the statement that leaves.",
    checks: &[
        Check {
            languages: PYTHON,
            kinds: &["block"],
            run: block,
        },
        Check {
            languages: SCRIPTS,
            kinds: &["statement_block", "switch_case", "switch_default"],
            run: block,
        },
        Check {
            languages: GO,
            kinds: &["statement_list"],
            run: block,
        },
    ],
};

fn block(at: NodeContext<'_>) -> Option<RuleMatch> {
    if at.node.named_child_count() < 2 {
        return None;
    }
    let mut statements = items(at.node).into_iter();
    let exit = statements.find_map(|statement| {
        let keyword = statement.kind().strip_suffix("_statement")?;
        matches!(keyword, "return" | "raise" | "throw" | "break" | "continue").then_some(keyword)
    })?;
    // `goto` can reach a label.
    let dead = statements
        .take_while(|statement| statement.kind() != "labeled_statement")
        .find(|statement| !matters_without_running(at, *statement))?;
    Some(RuleMatch::at(
        dead,
        format!("This can never run: it follows `{exit}`."),
    ))
}

/// Declarations are hoisted, a bare `yield` makes a generator, and a `break` ends a case from habit.
fn matters_without_running(at: NodeContext<'_>, statement: Node<'_>) -> bool {
    let kind = statement.kind();
    let is_hoisted = kind.ends_with("function_declaration")
        || matches!(
            kind,
            "type_alias_declaration" | "interface_declaration" | "function_signature"
        )
        || (kind == "variable_declaration" && !at.text(statement).contains('='));
    is_hoisted
        || matches!(kind, "empty_statement" | "break_statement")
        || at.text(statement).starts_with("yield")
}
