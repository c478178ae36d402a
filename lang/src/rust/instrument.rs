//! Probes in Rust. The arguments of a macro are not parsed, so nothing is planted in them.

use tree_sitter::Node;

use crate::instrument::SiteId;
use crate::instrument::dialect::{Dialect, Kinds, Wrap, ancestors, is_field, parts, source};
use crate::outline::field;

pub(crate) struct Rust;

const KINDS: Kinds = Kinds {
    blocks: &["block"],
    declarations: &[
        "function_item",
        "struct_item",
        "impl_item",
        "trait_item",
        "mod_item",
        "type_item",
        "use_declaration",
        "attribute_item",
        "inner_attribute_item",
        "empty_statement",
        "label",
    ],
    functions: &["function_item", "closure_expression"],
    conditionals: &["if_expression"],
    loops: &["while_expression", "loop_expression"],
    cases: &["match_arm"],
    binaries: &["binary_expression"],
    calls: &["call_expression"],
    numbers: &["integer_literal", "float_literal"],
    strings: &["string_literal", "raw_string_literal", "char_literal"],
    collections: &["array_expression", "tuple_expression"],
    booleans: ["false", "true"],
};

/// A project may deny lints that an altered function trips.
const ALLOW: &str = "#[allow(warnings, unused, unused_qualifications, unused_results, \
    arithmetic_overflow, overflowing_literals, unconditional_panic)] ";

impl Dialect for Rust {
    fn kinds(&self) -> &'static Kinds {
        &KINDS
    }

    fn is_closed(&self, node: Node<'_>, text: &str) -> bool {
        let kind = node.kind();
        let constant = [
            "const_item",
            "static_item",
            "const_block",
            "enum_item",
            "array_type",
            "type_arguments",
            "type_parameters",
            "token_tree",
            "macro_definition",
            "attribute_item",
            "inner_attribute_item",
        ];
        let is_const_fn = || {
            let modifiers = parts(node)
                .into_iter()
                .find(|it| it.kind() == "function_modifiers");
            modifiers.is_some_and(|it| source(it, text).contains("const"))
        };
        constant.contains(&kind)
            || is_pattern(node)
            || kind == "function_item" && is_const_fn()
            || is_field(node, &["array_expression"], "length")
            || is_field(node, &["field_expression"], "field")
            || attributes(node).any(|attribute| is_for_tests(source(attribute, text)))
    }

    fn runtime(&self, _: Node<'_>, text: &str, file: SiteId) -> Vec<Wrap> {
        let code = include_str!("probe.rs.txt").replace("FILE", &file.to_string());
        vec![Wrap::at(text.len(), code)]
    }

    fn probe_name(&self, node: Node<'_>, file: SiteId) -> String {
        let depth = ancestors(node).filter(|it| it.kind() == "mod_item").count();
        format!("self::{}shipmoor_{file}::probe", "super::".repeat(depth))
    }

    fn stub_results(&self, function: Node<'_>, text: &str) -> Vec<String> {
        match field(function, "return_type", text) {
            None => vec![String::new()],
            Some(kind) => two_values(kind).map(Vec::from).unwrap_or_default(),
        }
    }

    fn probe_entry(&self, function: Node<'_>, _: &str, probe: &str) -> Vec<Wrap> {
        start_of(function).map_or_else(Vec::new, |at| {
            vec![
                Wrap::around(function, ALLOW.to_owned(), ""),
                Wrap::at(at, format!("{probe}; ")),
            ]
        })
    }

    fn stub(&self, function: Node<'_>, _: &str, probe: &str, result: &str) -> Option<Wrap> {
        let code = format!("if {probe} {{ return {result}; }} ");
        Some(Wrap::at(start_of(function)?, code))
    }

    fn probe_statement(&self, statement: Node<'_>, _: &str, probe: &str) -> Wrap {
        let first = attributes(statement).last().unwrap_or(statement);
        Wrap {
            range: first.start_byte()..statement.end_byte(),
            before: format!("{probe}; "),
            after: String::new(),
        }
    }

    fn probe_branch(&self, node: Node<'_>, probe: &str) -> Option<Wrap> {
        let is_branch = is_field(node, &["match_arm"], "value")
            || is_field(node, &["closure_expression"], "body")
            || node.parent()?.kind() == "else_clause";
        (is_branch && node.kind() != "block" && is_in_function(node))
            .then(|| Wrap::around(node, format!("{{ {probe}; "), " }"))
    }

    fn switch(&self, node: Node<'_>, _: &str, probe: &str, replacement: &str) -> Option<Wrap> {
        // A pattern binds names for the code after it, and `&1` must live for ever.
        let is_movable = !matches!(node.kind(), "let_condition" | "let_chain")
            && node.parent()?.kind() != "reference_expression";
        let before = format!("(if {probe} {{ {replacement} }} else {{ ");
        (is_movable && is_in_function(node)).then(|| Wrap::around(node, before, " })"))
    }

    fn skip(&self, statement: Node<'_>, text: &str, probe: &str) -> Option<Wrap> {
        let inner = *parts(statement).first()?;
        let has_effect = match inner.kind() {
            "call_expression" | "compound_assignment_expr" | "try_expression" => true,
            // A name may get its first value here, which the compiler insists on.
            "assignment_expression" => inner.child_by_field_name("left")?.kind() != "identifier",
            _ => false,
        };
        let is_whole =
            statement.kind() == "expression_statement" && source(statement, text).ends_with(';');
        (has_effect && is_whole).then(|| Wrap::around(statement, format!("if !{probe} {{ "), " }"))
    }
}

/// The attributes before a node, nearest first. The grammar makes them its siblings.
fn attributes(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling)
        .filter(|before| !before.kind().contains("comment"))
        .take_while(|before| before.kind() == "attribute_item")
}

/// A guard is part of an arm's pattern to the grammar, but is an ordinary expression.
fn is_pattern(node: Node<'_>) -> bool {
    match node.parent().map(|parent| parent.kind()) {
        Some("match_pattern") => !is_field(node, &["match_pattern"], "condition"),
        _ => is_field(node, &["let_condition", "let_declaration"], "pattern"),
    }
}

fn is_for_tests(attribute: &str) -> bool {
    let attribute: String = attribute.split_whitespace().collect();
    attribute.ends_with("test]")
        || [
            "#[cfg(test)",
            "#[cfg(all(test",
            "#[test_case",
            "#[tokio::test",
        ]
        .iter()
        .any(|start| attribute.starts_with(start))
}

fn is_in_function(node: Node<'_>) -> bool {
    ancestors(node).any(|outer| outer.kind() == "function_item")
}

/// Where the function's first statement can go.
fn start_of(function: Node<'_>) -> Option<usize> {
    let body = function.child_by_field_name("body")?;
    let inner = parts(body)
        .into_iter()
        .rfind(|it| it.kind() == "inner_attribute_item");
    Some(inner.map_or(body.start_byte() + 1, |it| it.end_byte()))
}

/// Two different values of a type, where its name alone tells them.
fn two_values(kind: &str) -> Option<[String; 2]> {
    let (path, arguments) = kind.split_once('<').unwrap_or((kind, ""));
    let inner = || two_values(arguments.split([',', '>']).next()?.trim());
    let name = path.rsplit("::").next()?.trim();
    let pair = match name.trim_end_matches(char::is_numeric) {
        "bool" => ["false", "true"],
        "i" | "u" | "isize" | "usize" => ["0", "97"],
        "f" => ["0.0", "97.0"],
        "&str" | "&'static str" => ["\"\"", "\"?\""],
        "String" => ["\"\".into()", "\"?\".into()"],
        "Option" => return Some(inner()?.map(|value| format!("Some({value})"))),
        "Result" => return Some(inner()?.map(|value| format!("Ok({value})"))),
        "Vec" => return Some(["[].into()".to_owned(), format!("[{}].into()", inner()?[1])]),
        _ => return None,
    };
    Some(pair.map(str::to_owned))
}
