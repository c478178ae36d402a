//! Probes in Python. Nothing can share a line with the head of a compound statement, so lines are
//! added; no compiler's error has to be traced back.

use tree_sitter::Node;

use crate::instrument::SiteId;
use crate::instrument::dialect::{Dialect, Kinds, Wrap, ancestors, descendants, is_field, parts};
use crate::outline::indent;

pub(crate) struct Python;

const KINDS: Kinds = Kinds {
    blocks: &["module", "block"],
    declarations: &[
        "function_definition",
        "class_definition",
        "decorated_definition",
        "case_clause",
        "import_statement",
        "import_from_statement",
        "future_import_statement",
        "global_statement",
        "nonlocal_statement",
        "pass_statement",
    ],
    functions: &["function_definition", "lambda"],
    conditionals: &["if_statement", "elif_clause", "conditional_expression"],
    loops: &["while_statement"],
    cases: &["case_clause"],
    binaries: &["comparison_operator", "boolean_operator", "binary_operator"],
    calls: &["call"],
    numbers: &["integer", "float"],
    strings: &["string", "concatenated_string"],
    collections: &["list", "tuple", "set", "dictionary"],
    booleans: ["False", "True"],
};

impl Dialect for Python {
    fn kinds(&self) -> &'static Kinds {
        &KINDS
    }

    fn is_closed(&self, node: Node<'_>, _: &str) -> bool {
        matches!(
            node.kind(),
            "type" | "decorator" | "case_pattern" | "string"
        ) || is_docstring(node)
    }

    fn runtime(&self, root: Node<'_>, _: &str, _: SiteId) -> Vec<Wrap> {
        let first = first_statement(root).map(|first| first.start_byte());
        Vec::from_iter(first.map(|at| Wrap::at(at, include_str!("probe.py").to_owned())))
    }

    fn stub_results(&self, function: Node<'_>, _: &str) -> Vec<String> {
        let own = descendants(function, |node| !KINDS.functions.contains(&node.kind()));
        let gives_a_value = |node: &Node<'_>| {
            node.kind() == "return_statement" && parts(*node).iter().any(|it| it.kind() != "none")
        };
        if own.iter().any(gives_a_value) {
            vec!["0".to_owned(), "7919".to_owned()]
        } else if own.iter().any(|node| node.kind() == "yield") {
            Vec::new()
        } else {
            vec![String::new()]
        }
    }

    fn probe_entry(&self, function: Node<'_>, text: &str, probe: &str) -> Vec<Wrap> {
        if is_only_declared(function, text) {
            return Vec::new();
        }
        Vec::from_iter(first_line(function, text, probe))
    }

    fn stub(&self, function: Node<'_>, text: &str, probe: &str, result: &str) -> Option<Wrap> {
        first_line(function, text, &format!("if {probe}: return {result}"))
    }

    fn probe_statement(&self, statement: Node<'_>, text: &str, probe: &str) -> Wrap {
        let before = match margin(statement, text) {
            Some(margin) => format!("{probe}\n{margin}"),
            None => format!("{probe}; "),
        };
        Wrap::around(statement, before, "")
    }

    fn probe_branch(&self, node: Node<'_>, probe: &str) -> Option<Wrap> {
        let is_arm = node.parent().is_some_and(|parent| {
            parent.kind() == "conditional_expression" && self.condition(parent) != Some(node)
        });
        let is_branch = is_arm
            || is_field(node, &["lambda"], "body")
            || is_field(node, &["elif_clause"], "condition");
        // The grammar takes `b as f` and `y := a` for arms, though they bind the whole conditional.
        let binds_a_name = is_arm && matches!(node.kind(), "as_pattern" | "named_expression");
        (is_branch && !binds_a_name).then(|| Wrap::around(node, format!("({probe} or ("), "))"))
    }

    fn switch(&self, node: Node<'_>, _: &str, probe: &str, replacement: &str) -> Option<Wrap> {
        // `a = b = 1` holds a second assignment where the value goes.
        let is_value = !node.kind().contains("assignment");
        is_value.then(|| Wrap::around(node, format!("(({replacement}) if {probe} else ("), "))"))
    }

    fn skip(&self, statement: Node<'_>, text: &str, probe: &str) -> Option<Wrap> {
        let has_effect = match parts(statement).first().map(|it| (*it, it.kind())) {
            _ if statement.kind() != "expression_statement" => false,
            Some((_, "call" | "await" | "augmented_assignment")) => true,
            // Without a first assignment to a name, the next use fails whatever is asserted.
            Some((assignment, "assignment")) => assignment
                .child_by_field_name("left")
                .is_some_and(|left| matches!(left.kind(), "attribute" | "subscript")),
            _ => false,
        };
        let rest = text[statement.end_byte()..].trim_start_matches(' ');
        let is_alone = margin(statement, text).is_some() && !rest.starts_with(';');
        (has_effect && is_alone).then(|| Wrap::around(statement, format!("if not {probe}: "), ""))
    }

    fn condition<'n>(&self, conditional: Node<'n>) -> Option<Node<'n>> {
        let middle = || parts(conditional).get(1).copied();
        conditional.child_by_field_name("condition").or_else(middle)
    }
}

pub(crate) fn is_docstring(node: Node<'_>) -> bool {
    node.kind() == "expression_statement"
        && matches!(parts(node)[..], [only] if KINDS.strings.contains(&only.kind()))
}

/// The first statement that need not stay first.
fn first_statement(block: Node<'_>) -> Option<Node<'_>> {
    parts(block)
        .into_iter()
        .find(|node| !is_docstring(*node) && node.kind() != "future_import_statement")
}

/// The indentation of a statement that starts its line.
fn margin<'t>(statement: Node<'_>, text: &'t str) -> Option<&'t str> {
    let margin = indent(text, statement.start_byte());
    (margin.len() == statement.start_position().column).then_some(margin)
}

/// Makes `code` a line of its own at the top of the function.
fn first_line(function: Node<'_>, text: &str, code: &str) -> Option<Wrap> {
    let body = function.child_by_field_name("body")?;
    let first = first_statement(body)?;
    let line = match margin(first, text) {
        Some(margin) => format!("{code}\n{margin}"),
        None if parts(body).first() == Some(&first) => {
            let margin = indent(text, function.start_byte());
            format!("\n{margin} {code}\n{margin} ")
        }
        None => return None,
    };
    Some(Wrap::at(first.start_byte(), line))
}

/// An overload, an abstract method or a protocol's method, which no test can be meant to call.
fn is_only_declared(function: Node<'_>, text: &str) -> bool {
    let decorated = function
        .parent()
        .filter(|it| it.kind() == "decorated_definition");
    let decorators = decorated.map_or("", |it| &text[it.start_byte()..function.start_byte()]);
    let class = ancestors(function).find(|it| it.kind() == "class_definition");
    let bases = class.and_then(|it| it.child_by_field_name("superclasses"));
    decorators.contains("overload")
        || decorators.contains("abstractmethod")
        || bases.is_some_and(|it| text[it.byte_range()].contains("Protocol"))
            && text[function.byte_range()].ends_with("...")
}
