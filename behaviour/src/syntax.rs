//! Small helpers for syntax trees and source text.

use shipmoor_lang::identifiers::places_of;
use tree_sitter::Node;

pub(crate) fn named_children(node: Node<'_>) -> Vec<Node<'_>> {
    let mut children: Vec<_> = node.named_children(&mut node.walk()).collect();
    children.retain(|child| !child.kind().contains("comment"));
    children
}

/// The named children of a field of `node`.
pub(crate) fn items_of<'n>(node: Node<'n>, name: &str) -> Vec<Node<'n>> {
    let list = node.child_by_field_name(name);
    list.map(named_children).unwrap_or_default()
}

/// The text of a field of `node`; empty if it has none.
pub(crate) fn field<'t>(node: Node<'_>, name: &str, text: &'t str) -> &'t str {
    let child = node.child_by_field_name(name);
    child.map_or("", |child| &text[child.byte_range()])
}

pub(crate) fn has_child(node: Node<'_>, kind: &str) -> bool {
    node.children(&mut node.walk()).any(|it| it.kind() == kind)
}

pub(crate) fn within(scope: &[String], name: &str) -> Vec<String> {
    [scope, &[name.to_owned()]].concat()
}

/// `text` with each piece inserted at its offset.
pub(crate) fn with_insertions(text: &str, mut insertions: Vec<(usize, String)>) -> String {
    insertions.sort_by_key(|(offset, _)| *offset);
    let mut result = String::new();
    let mut from = 0;
    for (offset, piece) in insertions {
        result.push_str(&text[from..offset]);
        result.push_str(&piece);
        from = offset;
    }
    result + &text[from..]
}

pub(crate) fn replace_word(text: &str, word: &str, other: &str) -> String {
    let mut result = String::new();
    let mut from = 0;
    for at in places_of(text, word) {
        result.push_str(&text[from..at]);
        result.push_str(other);
        from = at + word.len();
    }
    result + &text[from..]
}

/// The words of an identifier, in lower case.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() {
            letter
        } else {
            ' '
        });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// The parts between the separators that stand outside all brackets.
pub(crate) fn split(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0_i32;
    let parts = text.split(|letter| {
        match letter {
            '[' | '<' | '(' | '{' => depth += 1,
            ']' | '>' | ')' | '}' => depth -= 1,
            _ => {}
        }
        letter == separator && depth == 0
    });
    parts.map(str::trim).filter(|it| !it.is_empty()).collect()
}
