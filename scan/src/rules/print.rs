//! `debug.print`: output that looks as if it was added to watch the program run.

use shipmoor_core::finding::{Category, Severity};
use shipmoor_lang::identifiers::{identifiers, is_one_of};
use tree_sitter::Node;

use super::{Check, GO, PYTHON, Rule, RuleMatch, SCRIPTS};
use crate::role::Role;
use crate::source::{NodeContext, items};

pub(super) static RULE: Rule = Rule {
    name: "debug.print",
    category: Category::Debug,
    severity: Severity::Low,
    summary: "Debugging output left in",
    fix: "Remove it, or use the project's logger.",
    checks: &[
        Check {
            languages: PYTHON,
            kinds: &["call"],
            run: python,
        },
        Check {
            languages: SCRIPTS,
            kinds: &["call_expression"],
            run: script,
        },
        Check {
            languages: GO,
            kinds: &["call_expression"],
            run: go,
        },
    ],
};

fn python(at: NodeContext<'_>) -> Option<RuleMatch> {
    leftover(at, &["print"], says_debug)
}

fn script(at: NodeContext<'_>) -> Option<RuleMatch> {
    leftover(at, &["console.log"], |at| {
        let is_deliberate = at.source.is_a_program() || is_a_log_message(at) || is_logging(at);
        (says_debug(at) || !is_deliberate)
            && !at.is_allowed_by_a_linter(&["no-console", "noConsole"])
    })
}

/// It lies in a logger, or behind a switch for debugging.
fn is_logging(at: NodeContext<'_>) -> bool {
    let mut outer = at.above();
    outer.any(|node| match node.kind() {
        "if_statement" => {
            let condition = at.text_of(node, "condition").to_ascii_lowercase();
            [
                "debug",
                "verbose",
                "logs",
                "logging",
                "isdev",
                "development",
                "env.dev",
                "__dev__",
            ]
            .iter()
            .any(|word| condition.contains(word))
        }
        "class_declaration"
        | "function_declaration"
        | "method_definition"
        | "variable_declarator" => {
            let name = at.text_of(node, "name");
            let first_word = name.split(char::is_uppercase).next().unwrap_or(name);
            name.to_ascii_lowercase().contains("logger")
                || name.contains("Print")
                || is_one_of(first_word, "log debug trace warn print")
        }
        _ => false,
    })
}

/// It reports an error, or says a sentence, where debugging gives values and at most a label.
fn is_a_log_message(at: NodeContext<'_>) -> bool {
    const SENTENCE_WORDS: usize = 3;
    let handles_an_error = at.above().any(|node| {
        let called = at.text_of(node, "function");
        node.kind() == "catch_clause" || called.ends_with(".catch") || called.ends_with(".fail")
    });
    let is_a_message = |argument: Node<'_>| {
        let text = at.text(argument);
        let is_a_sentence = text.split_whitespace().count() >= SENTENCE_WORDS;
        let is_coloured = text.contains("\\x1b[");
        if argument.kind().contains("string") {
            is_a_sentence || is_coloured
        } else {
            identifiers(text).any(|word| matches!(word, "err" | "error"))
        }
    };
    handles_an_error
        || at
            .field("arguments")
            .into_iter()
            .flat_map(items)
            .flat_map(joined_parts)
            .any(is_a_message)
}

/// The operands of `a + b + c`, or the expression itself.
fn joined_parts(mut expression: Node<'_>) -> Vec<Node<'_>> {
    let mut parts = Vec::new();
    while expression.kind() == "binary_expression"
        && let Some(left) = expression.child_by_field_name("left")
    {
        parts.extend(expression.child_by_field_name("right"));
        expression = left;
    }
    parts.push(expression);
    parts
}

fn go(at: NodeContext<'_>) -> Option<RuleMatch> {
    leftover(at, &["println", "spew.Dump"], |_| true)
        .or_else(|| leftover(at, &["fmt.Println", "fmt.Printf", "fmt.Print"], says_debug))
}

fn leftover(
    at: NodeContext<'_>,
    functions: &[&str],
    looks_temporary: impl Fn(NodeContext<'_>) -> bool,
) -> Option<RuleMatch> {
    let call = at.text(at.node);
    let calls = |function: &&&str| {
        call.strip_prefix(**function)
            .is_some_and(|rest| rest.starts_with('('))
    };
    let function = functions.iter().find(calls)?;
    (at.source.role == Role::Product && looks_temporary(at)).then(|| {
        RuleMatch::at(
            at.node,
            format!("This `{function}` looks like debugging output."),
        )
    })
}

fn says_debug(at: NodeContext<'_>) -> bool {
    let start: String = at.field_text("arguments").chars().take(12).collect();
    let start = start
        .trim_start_matches(['(', 'f', '"', '\'', '`', '[', ' '])
        .to_ascii_lowercase();
    ["debug", "xxx", ">>>", "here\"", "here'"]
        .iter()
        .any(|mark| start.starts_with(mark))
}
