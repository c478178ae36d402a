//! Probes in JavaScript and TypeScript.

use tree_sitter::Node;

use crate::instrument::SiteId;
use crate::instrument::dialect::{Dialect, Kinds, Wrap, descendants, is_field, parts, source};
use crate::outline::field;

pub(crate) struct Script {
    is_typed: bool,
}

pub(crate) const JAVASCRIPT: Script = Script { is_typed: false };
pub(crate) const TYPESCRIPT: Script = Script { is_typed: true };

const KINDS: Kinds = Kinds {
    blocks: &[
        "program",
        "statement_block",
        "switch_case",
        "switch_default",
    ],
    declarations: &[
        "function_declaration",
        "generator_function_declaration",
        "class_declaration",
        "abstract_class_declaration",
        "import_statement",
        "export_statement",
        "empty_statement",
        "hash_bang_line",
        "statement_block",
    ],
    functions: &[
        "function_declaration",
        "function_expression",
        "arrow_function",
        "method_definition",
        "generator_function",
        "generator_function_declaration",
    ],
    conditionals: &["if_statement", "ternary_expression"],
    loops: &["while_statement", "do_statement", "for_statement"],
    cases: &["switch_case"],
    binaries: &["binary_expression"],
    calls: &["call_expression", "new_expression"],
    numbers: &["number"],
    strings: &["string", "template_string"],
    collections: &["array", "object"],
    booleans: ["false", "true"],
};

const TYPES: [&str; 11] = [
    "type_annotation",
    "type_arguments",
    "type_parameters",
    "type_alias_declaration",
    "interface_declaration",
    "enum_declaration",
    "ambient_declaration",
    "function_signature",
    "literal_type",
    "conditional_type",
    "decorator",
];

impl Dialect for Script {
    fn kinds(&self) -> &'static Kinds {
        &KINDS
    }

    fn is_closed(&self, node: Node<'_>, text: &str) -> bool {
        TYPES.contains(&node.kind())
            || is_directive(node)
            || is_field(node, &["pair", "pair_pattern"], "key")
            || is_field(node, &["switch_case"], "value")
            || node.kind() == "if_statement"
                && field(node, "condition", text) == Some("(import.meta.vitest)")
    }

    fn runtime(&self, root: Node<'_>, text: &str, _: SiteId) -> Vec<Wrap> {
        let mut wraps = vec![Wrap::at(
            text.len(),
            format!("\n;{}", include_str!("probe.js")),
        )];
        // Some runners check types as they compile, and a switch need not have the right one.
        if self.is_typed {
            let shebang = root.child(0).filter(|it| it.kind() == "hash_bang_line");
            wraps.push(match shebang {
                Some(line) => Wrap::at(line.end_byte(), "\n// @ts-nocheck".to_owned()),
                None => Wrap::at(0, "// @ts-nocheck\n".to_owned()),
            });
        }
        wraps
    }

    fn function_name<'t>(&self, function: Node<'_>, text: &'t str) -> Option<&'t str> {
        let parent = function.parent()?;
        let bound_to = ["name", "left", "key", "property"]
            .into_iter()
            .find_map(|name| parent.child_by_field_name(name))
            .filter(|name| *name != function)
            .and_then(|name| source(name, text).rsplit('.').next());
        let is_default = parent.kind() == "export_statement";
        field(function, "name", text)
            .or(bound_to)
            .or(is_default.then_some("default"))
    }

    fn stub_results(&self, function: Node<'_>, text: &str) -> Vec<String> {
        let own = descendants(function, |node| !KINDS.functions.contains(&node.kind()));
        let returns =
            |node: &Node<'_>| node.kind() == "return_statement" && !parts(*node).is_empty();
        if expression_body(function).is_some() || own.iter().any(returns) {
            vec!["0".to_owned(), "7919".to_owned()]
        } else if field(function, "name", text) == Some("constructor")
            || own.iter().any(|node| node.kind() == "yield_expression")
        {
            Vec::new()
        } else {
            vec![String::new()]
        }
    }

    fn probe_entry(&self, function: Node<'_>, _: &str, probe: &str) -> Vec<Wrap> {
        Vec::from_iter(match expression_body(function) {
            Some(body) => Some(Wrap::around(body, format!("({probe}, "), ")")),
            None => start_of(function).map(|at| Wrap::at(at, format!(";{probe}; "))),
        })
    }

    fn stub(&self, function: Node<'_>, _: &str, probe: &str, result: &str) -> Option<Wrap> {
        // Other files are still checked against the type that this function is inferred to have.
        let cast = if self.is_typed && !result.is_empty() {
            " as never"
        } else {
            ""
        };
        Some(match expression_body(function) {
            Some(body) => Wrap::around(body, format!("({probe} ? {result}{cast} : "), ")"),
            None => Wrap::at(
                start_of(function)?,
                format!("if ({probe}) return {result}{cast}; "),
            ),
        })
    }

    fn probe_branch(&self, node: Node<'_>, probe: &str) -> Option<Wrap> {
        let parent = node.parent()?;
        let is_bare_body = is_field(node, &["if_statement"], "consequence")
            || parent.kind() == "else_clause"
            || is_field(node, KINDS.loops, "body")
            || is_field(node, &["for_in_statement"], "body");
        if is_bare_body && node.kind() != "statement_block" {
            return Some(Wrap::around(node, format!("{{ {probe}; "), " }"));
        }
        let is_arm = parent.kind() == "ternary_expression"
            && !is_field(node, KINDS.conditionals, "condition");
        // `{error && <Alert />}`
        let is_markup = |it: &Node<'_>| it.kind().starts_with("jsx_");
        let is_rendered_if = is_field(node, &["binary_expression"], "right")
            && (is_markup(&node)
                || node.kind() == "parenthesized_expression" && parts(node).iter().any(is_markup));
        let is_branch = is_arm || is_rendered_if || expression_body(parent) == Some(node);
        is_branch.then(|| Wrap::around(node, format!("({probe}, "), ")"))
    }

    fn switch(&self, node: Node<'_>, text: &str, probe: &str, replacement: &str) -> Option<Wrap> {
        let cast = if self.is_typed { " as never" } else { "" };
        let before = format!("({probe} ? ({replacement}){cast} : (");
        // `1 as const` needs its literal bare.
        let is_cast = node.parent()?.kind() == "as_expression";
        // Parentheses would end the short circuit of `a?.b().c`.
        let is_in_a_chain = (is_field(
            node,
            &["member_expression", "subscript_expression"],
            "object",
        ) || is_field(node, &["call_expression"], "function"))
            && text[node.byte_range()].contains("?.");
        (!is_cast && !is_in_a_chain).then(|| Wrap::around(node, before, "))"))
    }

    fn skip(&self, statement: Node<'_>, _: &str, probe: &str) -> Option<Wrap> {
        let effects = [
            "call_expression",
            "await_expression",
            "assignment_expression",
            "augmented_assignment_expression",
            "update_expression",
        ];
        let has_effect = statement.kind() == "expression_statement"
            && effects.contains(&parts(statement).first()?.kind());
        has_effect.then(|| Wrap::around(statement, format!("if (!{probe}) {{ "), " }"))
    }

    fn condition<'n>(&self, conditional: Node<'n>) -> Option<Node<'n>> {
        let condition = conditional.child_by_field_name("condition")?;
        match condition.kind() {
            "parenthesized_expression" => parts(condition).pop(),
            _ => Some(condition),
        }
    }
}

/// `"use strict"` and its like, which count only at the top.
fn is_directive(node: Node<'_>) -> bool {
    node.kind() == "expression_statement"
        && matches!(parts(node)[..], [only] if only.kind() == "string")
}

fn expression_body(function: Node<'_>) -> Option<Node<'_>> {
    let body = function.child_by_field_name("body")?;
    (function.kind() == "arrow_function" && body.kind() != "statement_block").then_some(body)
}

/// Where the function's first statement can go.
fn start_of(function: Node<'_>) -> Option<usize> {
    let body = function.child_by_field_name("body")?;
    let directives = parts(body).into_iter().take_while(|it| is_directive(*it));
    Some(
        directives
            .last()
            .map_or(body.start_byte() + 1, |it| it.end_byte()),
    )
}
