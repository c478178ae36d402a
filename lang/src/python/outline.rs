//! Python: a function whose name starts with `test` is a test.

use tree_sitter::Node;

use crate::outline::examples::Doc;
use crate::outline::{DEEPEST, Edit, Item, Kind, NAME, children, field, indent, path_to};

const FAIL: &str = "raise AssertionError";

pub(crate) fn items(root: Node<'_>, text: &str) -> Vec<Item> {
    let mut items = Vec::new();
    visit(root, text, &[], 0, &mut items);
    items
}

fn visit(block: Node<'_>, text: &str, scope: &[String], depth: usize, items: &mut Vec<Item>) {
    for statement in children(block).into_iter().filter(|_| depth < DEEPEST) {
        let node = statement
            .child_by_field_name("definition")
            .unwrap_or(statement);
        match (
            node.kind(),
            field(node, "name", text),
            node.child_by_field_name("body"),
        ) {
            ("function_definition", Some(name), Some(body)) => {
                items.push(function(statement, body, text, path_to(scope, name)))
            }
            ("class_definition", Some(name), Some(body)) => {
                visit(body, text, &path_to(scope, name), depth + 1, items)
            }
            ("expression_statement", ..) if scope.is_empty() => items.extend(value(node, text)),
            (kind, ..)
                if kind == "block" || kind.ends_with("_statement") || kind.ends_with("_clause") =>
            {
                visit(node, text, scope, depth + 1, items);
            }
            _ => {}
        }
    }
}

fn function(whole: Node<'_>, body: Node<'_>, text: &str, names: Vec<String>) -> Item {
    let is_method = names.len() > 1;
    let is_fixture = children(whole).iter().any(|part| {
        let name = text[part.byte_range()]
            .split('(')
            .next()
            .unwrap_or_default();
        part.kind() == "decorator" && name.trim_end().ends_with("fixture")
    });
    if is_fixture || !names.last().is_some_and(|name| name.starts_with("test")) {
        return Item {
            disabled: Some(Edit::replace(body, "pass", "\n")),
            ..Item::new(Kind::Function, names, whole, whole, body)
        };
    }
    let margin = indent(text, whole.start_byte());
    let receiver = if is_method { "self" } else { "" };
    Item {
        disabled: Some(Edit::replace(body, FAIL, "\n")),
        sibling: Some(Edit::insert(
            whole.end_byte(),
            format!("\n{margin}def {NAME}({receiver}): {FAIL}\n"),
        )),
        ..Item::new(Kind::Test, names, whole, whole, body)
    }
}

fn value(statement: Node<'_>, text: &str) -> Option<Item> {
    let assignment = statement
        .named_child(0)
        .filter(|node| node.kind() == "assignment")?;
    let name = assignment
        .child_by_field_name("left")
        .filter(|node| node.kind() == "identifier")?;
    let (name, right) = (
        &text[name.byte_range()],
        assignment.child_by_field_name("right")?,
    );
    // A bare flag is a marker, not behaviour, so a test of it alone should witness nothing.
    let is_marker = matches!(right.kind(), "true" | "false") || name.starts_with("__");
    let disabled = (!is_marker).then(|| Edit::replace(right, "None", "\n"));
    Some(Item {
        disabled,
        ..Item::new(
            Kind::Value,
            vec![name.to_owned()],
            statement,
            statement,
            right,
        )
    })
}

pub(crate) fn docs(root: Node<'_>, text: &str) -> Vec<Doc> {
    let (mut docs, mut bodies) = (Vec::new(), vec![(root, Vec::new())]);
    while let Some((body, owner)) = bodies.pop() {
        let mut statements = children(body);
        statements.retain(|node| node.kind() != "comment");
        for statement in statements.iter().rev().filter(|_| owner.len() < DEEPEST) {
            let node = statement
                .child_by_field_name("definition")
                .unwrap_or(*statement);
            let inner = node
                .child_by_field_name("body")
                .zip(field(node, "name", text));
            bodies.extend(inner.map(|(body, name)| (body, path_to(&owner, name))));
        }
        docs.extend(
            statements
                .first()
                .map(|first| docstring(*first, text, owner)),
        );
    }
    docs
}

fn docstring(first: Node<'_>, text: &str, owner: Vec<String>) -> Doc {
    let (at, margin) = (first.start_byte(), indent(text, first.start_byte()));
    let is_docstring = first.kind() == "expression_statement"
        && first.child_count() == 1
        && first.child(0).is_some_and(|node| node.kind() == "string");
    let slot = match first.start_position().column == margin.len() {
        _ if is_docstring => NAME.to_owned(),
        true => format!("{NAME}\n{margin}"),
        false => format!("{NAME}; "),
    };
    let pieces = is_docstring
        .then(|| first.byte_range())
        .into_iter()
        .collect();
    Doc {
        owner,
        pieces,
        slot: Edit::insert(at, slot),
    }
}
