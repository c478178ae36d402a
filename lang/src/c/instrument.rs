//! Probes in C and C++, for GCC and Clang. The probe function comes first in the file, and a
//! `#line` after it gives the compiler the original line numbers.

use tree_sitter::Node;

use super::outline::Signature;
use super::statements;
use crate::instrument::SiteId;
use crate::instrument::dialect::{Dialect, Kinds, Wrap, ancestors, is_field, parts, source};
use crate::outline::field;

pub(crate) struct C;

const KINDS: Kinds = Kinds {
    blocks: &["compound_statement", "case_statement"],
    declarations: &[
        "compound_statement",
        "case_statement",
        // A `goto` would jump over a probe before its label.
        "labeled_statement",
        "attributed_statement",
        "preproc_if",
        "preproc_ifdef",
        "type_definition",
        "alias_declaration",
        "using_declaration",
        "struct_specifier",
        "class_specifier",
        "union_specifier",
        "function_definition",
    ],
    functions: &["function_definition", "lambda_expression"],
    conditionals: &["if_statement", "conditional_expression"],
    loops: &["for_statement", "while_statement", "do_statement"],
    cases: &["case_statement"],
    binaries: &["binary_expression"],
    calls: &["call_expression"],
    numbers: &["number_literal"],
    strings: &["string_literal", "raw_string_literal", "char_literal"],
    collections: &["initializer_list"],
    booleans: ["false", "true"],
};

/// Nodes whose expressions must be constants, or are never evaluated.
const CONSTANT: [&str; 13] = [
    "preproc_def",
    "preproc_function_def",
    "preproc_include",
    "preproc_call",
    "static_assert_declaration",
    "template_argument_list",
    "template_parameter_list",
    "requires_clause",
    "enum_specifier",
    "array_declarator",
    "function_declarator",
    "sizeof_expression",
    "decltype",
];

impl Dialect for C {
    fn kinds(&self) -> &'static Kinds {
        &KINDS
    }

    fn is_closed(&self, node: Node<'_>, text: &str) -> bool {
        let has_specifier = |words: &[&str]| {
            let mut specifiers = parts(node).into_iter();
            specifiers.any(|part| words.contains(&source(part, text)))
        };
        match node.kind() {
            "function_definition" => has_specifier(&["constexpr", "consteval"]),
            "declaration" => has_specifier(&["constexpr", "static"]),
            // A macro may quote its arguments, or need constants.
            "call_expression" => {
                field(node, "function", text).is_some_and(|it| !it.contains(char::is_lowercase))
            }
            kind => {
                CONSTANT.contains(&kind)
                    || is_field(node, &["case_statement"], "value")
                    || is_field(node, &["preproc_if", "preproc_elif"], "condition")
            }
        }
    }

    fn runtime(&self, _: Node<'_>, text: &str, file: SiteId) -> Vec<Wrap> {
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        let code = include_str!("probe.c.txt").replace("FILE", &file.to_string());
        vec![Wrap::at(start, code)]
    }

    fn probe_name(&self, _: Node<'_>, file: SiteId) -> String {
        format!("shipmoor_probe_{file}")
    }

    fn function_name<'t>(&self, function: Node<'_>, text: &'t str) -> Option<&'t str> {
        Signature::of(function, text)?.name.rsplit("::").next()
    }

    fn stub_results(&self, function: Node<'_>, text: &str) -> Vec<String> {
        let kind = Signature::of(function, text).and_then(|it| it.value_type());
        let name = kind.and_then(|kind| kind.rsplit([' ', ':']).next());
        let name = name.unwrap_or_default().trim_end_matches("_t");
        let results: &[&str] = match name.trim_end_matches(char::is_numeric) {
            "void" => &[""],
            "bool" | "_Bool" => &["0", "1"],
            "int" | "uint" | "long" | "short" | "char" | "unsigned" | "size" | "float"
            | "double" => &["0", "97"],
            "string" => &["\"\"", "\"?\""],
            _ => &[],
        };
        results.iter().map(|it| (*it).to_owned()).collect()
    }

    fn probe_entry(&self, function: Node<'_>, _: &str, probe: &str) -> Vec<Wrap> {
        statements::probe_at(start_of(function), probe)
    }

    fn stub(&self, function: Node<'_>, _: &str, probe: &str, result: &str) -> Option<Wrap> {
        Some(statements::return_if(start_of(function)?, probe, result))
    }

    fn probe_branch(&self, node: Node<'_>, probe: &str) -> Option<Wrap> {
        let is_branch = is_field(node, &["if_statement"], "consequence")
            || node.parent().is_some_and(|it| it.kind() == "else_clause")
            || is_field(node, KINDS.loops, "body")
            || is_field(node, &["for_range_loop"], "body");
        (is_branch && node.kind() != "compound_statement")
            .then(|| statements::probe_in_block(node, probe))
    }

    fn switch(&self, node: Node<'_>, text: &str, probe: &str, replacement: &str) -> Option<Wrap> {
        // Outside a function a value must be constant, and in braces only a constant may narrow.
        let home = ancestors(node)
            .find(|it| matches!(it.kind(), "compound_statement" | "initializer_list"))?;
        let is_decided_by_the_compiler = ancestors(node)
            .find(|outer| outer.kind().ends_with("_statement"))
            .is_some_and(|outer| source(outer, text).starts_with("if constexpr"));
        if home.kind() == "initializer_list" || is_decided_by_the_compiler {
            return None;
        }
        // C has no `true` without a header.
        let replacement = match replacement {
            "true" => "!0",
            "false" => "!1",
            other => other,
        };
        let owner = ancestors(node).find(|outer| outer.kind() != "condition_clause")?;
        let is_condition = KINDS.conditionals.contains(&owner.kind())
            && self.condition(owner) == Some(node)
            || matches!(field(node, "operator", text), Some("&&" | "||"));
        // Pointers and objects are conditions too, and have no type in common.
        let to_bool = if is_condition { "!!" } else { "" };
        // With any other value, `?:` could copy an object or leave a reference dangling.
        let is_plain = matches!(
            node.kind(),
            "number_literal" | "binary_expression" | "true" | "false"
        );
        let before = format!("({probe} ? {to_bool}({replacement}) : {to_bool}(");
        (is_condition || is_plain).then(|| Wrap::around(node, before, "))"))
    }

    fn skip(&self, statement: Node<'_>, text: &str, probe: &str) -> Option<Wrap> {
        let effect = statement
            .named_child(0)
            .filter(|_| statement.kind() == "expression_statement")?;
        // Only a leak checker could miss these.
        let frees = effect.kind() == "delete_expression"
            || field(effect, "function", text).is_some_and(|name| name.ends_with("free"));
        (!frees).then(|| statements::skip_if(statement, probe))
    }

    fn condition<'n>(&self, conditional: Node<'n>) -> Option<Node<'n>> {
        let condition = conditional.child_by_field_name("condition")?;
        if condition.kind() != "condition_clause" {
            return Some(condition);
        }
        let value = condition.child_by_field_name("value")?;
        (value.kind() != "declaration").then_some(value)
    }
}

fn start_of(function: Node<'_>) -> Option<usize> {
    let body = function.child_by_field_name("body")?;
    (body.kind() == "compound_statement").then(|| body.start_byte() + 1)
}
