//! Probes in Java. The compiler follows assignments and bindings through conditions, so a switch
//! keeps clear of those.

use tree_sitter::Node;

use super::outline::nothing;
use crate::c::statements;
use crate::instrument::SiteId;
use crate::instrument::dialect::{
    Dialect, Kinds, Wrap, ancestors, descendants, is_field, parts, source,
};
use crate::outline::field;

pub(crate) struct Java;

const KINDS: Kinds = Kinds {
    blocks: &["block", "constructor_body", "switch_block_statement_group"],
    declarations: &[
        "block",
        "explicit_constructor_invocation",
        "switch_label",
        "class_declaration",
        "record_declaration",
        "enum_declaration",
        "interface_declaration",
    ],
    functions: &[
        "method_declaration",
        "constructor_declaration",
        "compact_constructor_declaration",
        "lambda_expression",
    ],
    conditionals: &["if_statement", "ternary_expression"],
    loops: &["for_statement", "while_statement", "do_statement"],
    cases: &["switch_block_statement_group", "switch_rule"],
    binaries: &["binary_expression"],
    calls: &["method_invocation", "object_creation_expression"],
    numbers: &["decimal_integer_literal", "decimal_floating_point_literal"],
    strings: &["string_literal", "character_literal"],
    collections: &["array_initializer"],
    booleans: ["false", "true"],
};

impl Dialect for Java {
    fn kinds(&self) -> &'static Kinds {
        &KINDS
    }

    fn is_closed(&self, node: Node<'_>, text: &str) -> bool {
        match node.kind() {
            "modifiers" | "annotation_type_declaration" | "constant_declaration" => true,
            "switch_label" => true,
            // Other files may need it to be a constant, for a `case` or an annotation.
            "field_declaration" => {
                let modifiers = node.child(0).map_or("", |first| source(first, text));
                let kind = field(node, "type", text).unwrap_or_default();
                modifiers.contains("final")
                    && (kind == "String" || kind.starts_with(char::is_lowercase))
            }
            _ => false,
        }
    }

    fn runtime(&self, root: Node<'_>, text: &str, file: SiteId) -> Vec<Wrap> {
        // `package-info.java` and `module-info.java` may hold no class.
        let has_class = parts(root).into_iter().any(|node| {
            node.kind() != "module_declaration" && node.child_by_field_name("body").is_some()
        });
        if !has_class {
            return Vec::new();
        }
        let code = include_str!("probe.java.txt").replace("FILE", &file.to_string());
        vec![Wrap::at(text.len(), code)]
    }

    fn probe_name(&self, _: Node<'_>, file: SiteId) -> String {
        format!("Shipmoor{file}.probe")
    }

    fn stub_results(&self, function: Node<'_>, text: &str) -> Vec<String> {
        let Some(kind) = field(function, "type", text) else {
            return Vec::new();
        };
        let other = match nothing(kind) {
            "" => return vec![String::new()],
            "null" => return Vec::new(),
            "false" => "true",
            "0" => "97",
            "0L" => "97L",
            "0.0" => "97.0",
            "\"\"" => "\"?\"",
            _ => "null",
        };
        vec![nothing(kind).to_owned(), other.to_owned()]
    }

    fn probe_entry(&self, function: Node<'_>, _: &str, probe: &str) -> Vec<Wrap> {
        statements::probe_at(start_of(function), probe)
    }

    fn stub(&self, function: Node<'_>, _: &str, probe: &str, result: &str) -> Option<Wrap> {
        Some(statements::return_if(start_of(function)?, probe, result))
    }

    fn probe_branch(&self, node: Node<'_>, probe: &str) -> Option<Wrap> {
        if node.parent()?.kind() == "switch_rule" {
            return probe_arm(node, probe);
        }
        let is_branch = is_field(node, &["if_statement"], "consequence")
            || is_field(node, &["if_statement"], "alternative")
            || is_field(node, KINDS.loops, "body")
            || is_field(node, &["enhanced_for_statement"], "body");
        (is_branch && node.kind() != "block").then(|| statements::probe_in_block(node, probe))
    }

    fn switch(&self, node: Node<'_>, text: &str, probe: &str, replacement: &str) -> Option<Wrap> {
        let binds_a_name = descendants(node, |_| true).into_iter().any(|inner| {
            let is_pattern = ["name", "pattern"]
                .iter()
                .any(|name| inner.child_by_field_name(name).is_some());
            inner.kind() == "assignment_expression"
                || inner.kind() == "instanceof_expression" && is_pattern
        });
        // Only a constant may be narrowed without a cast.
        let is_narrowed = ancestors(node)
            .filter_map(|outer| field(outer, "type", text))
            .next()
            .is_some_and(|kind| matches!(kind.trim_end_matches("[]"), "byte" | "short" | "char"));
        let is_a_number = !matches!(replacement, "true" | "false");
        if binds_a_name || node.kind() == "array_initializer" || is_narrowed && is_a_number {
            return None;
        }
        let before = format!("({probe} ? ({replacement}) : (");
        Some(Wrap::around(node, before, "))"))
    }

    fn skip(&self, statement: Node<'_>, text: &str, probe: &str) -> Option<Wrap> {
        let effect = statement
            .named_child(0)
            .filter(|_| statement.kind() == "expression_statement")?;
        // A local variable or a final field must be assigned on every path.
        let is_required = field(effect, "operator", text) == Some("=")
            && (effect.child(0)?.kind() == "identifier"
                || ancestors(statement).any(|outer| outer.kind() == "constructor_body"));
        (!is_required).then(|| statements::skip_if(statement, probe))
    }

    fn condition<'n>(&self, conditional: Node<'n>) -> Option<Node<'n>> {
        let condition = conditional.child_by_field_name("condition")?;
        match conditional.kind() {
            "if_statement" => parts(condition).pop(),
            _ => Some(condition),
        }
    }
}

/// Where a function's first statement can go: in a constructor, after `this(...)` or `super(...)`.
fn start_of(function: Node<'_>) -> Option<usize> {
    let body = function.child_by_field_name("body")?;
    let call = parts(body)
        .into_iter()
        .find(|it| it.kind() == "explicit_constructor_invocation");
    Some(call.map_or(body.start_byte() + 1, |call| call.end_byte()))
}

/// For what follows the arrow of a `case`. A block has the probes of its statements.
fn probe_arm(arm: Node<'_>, probe: &str) -> Option<Wrap> {
    let switch = ancestors(arm).find(|it| it.kind() == "switch_expression")?;
    let around = switch.parent()?.kind();
    let is_a_statement = KINDS.blocks.contains(&around)
        || matches!(
            around,
            "if_statement" | "labeled_statement" | "expression_statement"
        );
    match arm.kind() {
        "expression_statement" if !is_a_statement => {
            Some(Wrap::around(arm, format!("{{ {probe}; yield "), " }"))
        }
        "expression_statement" | "throw_statement" => Some(statements::probe_in_block(arm, probe)),
        _ => None,
    }
}
