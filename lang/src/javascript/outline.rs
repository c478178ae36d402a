//! JavaScript and TypeScript: a call of `test` or `it` with a callback is a test.

use tree_sitter::Node;

use super::is_function;
use crate::outline::{DEEPEST, Edit, Item, Kind, NAME, children, field, path_to};

/// Not an `Error`: Vitest maps each one's stack to the source, which is slow for a large table.
const FAIL: &str = "throw 'expected otherwise'";

pub(crate) fn items(root: Node<'_>, text: &str) -> Vec<Item> {
    let mut items = Vec::new();
    visit(
        root,
        text,
        &Place {
            scope: &[],
            in_function: false,
            depth: 0,
        },
        &mut items,
    );
    items
}

#[derive(Clone, Copy)]
struct Place<'a> {
    scope: &'a [String],
    /// Tests are found at any depth; functions and values only outside other functions.
    in_function: bool,
    depth: usize,
}

fn visit(parent: Node<'_>, text: &str, place: &Place<'_>, items: &mut Vec<Item>) {
    let mut inner = Place {
        depth: place.depth + 1,
        ..*place
    };
    for node in children(parent)
        .into_iter()
        .filter(|node| node.is_named() && place.depth < DEEPEST)
    {
        let mut scope = None;
        inner.in_function = place.in_function || is_function(node);
        match Call::of(node, text) {
            Some(call)
                if matches!(call.root, "test" | "it" | "xit" | "xtest" | "fit")
                    && !call.has("describe") =>
            {
                items.push(call.test(node, text, place.scope));
                continue;
            }
            Some(call) if call.has("describe") || call.has("suite") => {
                scope = Some(path_to(place.scope, call.title(text)))
            }
            _ if place.in_function => {}
            _ if is_function(node) => items.extend(function(node, text, place.scope)),
            _ if node.kind().starts_with("class") => {
                scope = field(node, "name", text).map(|name| path_to(place.scope, name))
            }
            _ => items.extend(value(node, text)),
        }
        visit(
            node,
            text,
            &Place {
                scope: scope.as_deref().unwrap_or(place.scope),
                ..inner
            },
            items,
        );
    }
}

/// Replaces an expression body; a block only gains a first statement, since the names that it hoists may be used.
fn start_with(body: Node<'_>, statement: &str) -> Edit {
    if body.kind() == "statement_block" {
        Edit::insert(
            body.start_byte() + 1,
            format!(" if (Date) {{ {statement} }}"),
        )
    } else {
        Edit::replace(body, &format!("{{ {statement} }}"), "\n")
    }
}

fn function(node: Node<'_>, text: &str, scope: &[String]) -> Option<Item> {
    let body = node.child_by_field_name("body")?;
    let parent = node.parent()?;
    let bound_to = ["name", "left", "key", "property"]
        .into_iter()
        .find_map(|name| field(parent, name, text));
    let name = field(node, "name", text)
        .or(bound_to)
        .or((parent.kind() == "export_statement").then_some("default"))?;
    // A constructor that returns early skips `super()`, and throws.
    let disabled = (name != "constructor").then(|| start_with(body, "return"));
    Some(Item {
        disabled,
        ..Item::new(Kind::Function, path_to(scope, name), node, node, body)
    })
}

fn value(node: Node<'_>, text: &str) -> Option<Item> {
    let name = node
        .child_by_field_name("name")
        .filter(|name| node.kind() == "variable_declarator" && name.kind() == "identifier")?;
    let right = node.child_by_field_name("value")?;
    let is_code = is_function(right)
        || right.kind() == "class"
        || field(right, "function", text) == Some("require");
    // A bare flag is a marker, not behaviour, so a test of it alone should witness nothing.
    let disabled = (!matches!(right.kind(), "true" | "false"))
        .then(|| Edit::replace(right, "undefined", "\n"));
    (!is_code).then(|| Item {
        disabled,
        ..Item::new(
            Kind::Value,
            vec![text[name.byte_range()].to_owned()],
            node,
            node,
            right,
        )
    })
}

/// A call such as `test.skip.each(rows)('title', () => {})`.
struct Call<'n, 't> {
    root: &'t str,
    modifiers: Vec<&'t str>,
    first_argument: Node<'n>,
    callback: Node<'n>,
    body: Node<'n>,
}

impl<'n, 't> Call<'n, 't> {
    fn of(node: Node<'n>, text: &'t str) -> Option<Self> {
        let arguments = node
            .child_by_field_name("arguments")
            .filter(|_| node.kind() == "call_expression")?;
        let callback = children(arguments)
            .into_iter()
            .rfind(|argument| is_function(*argument))?;
        let mut callee = node.child_by_field_name("function")?;
        let mut modifiers = Vec::new();
        while callee.kind() != "identifier" {
            modifiers.extend(field(callee, "property", text));
            callee = callee
                .child_by_field_name("object")
                .or(callee.child_by_field_name("function"))?;
        }
        let is_hook = modifiers.iter().any(|name| {
            name.starts_with("before") || name.starts_with("after") || *name == "extend"
        });
        let (first_argument, body) = (
            arguments.named_child(0)?,
            callback.child_by_field_name("body")?,
        );
        (!is_hook).then(|| Self {
            root: &text[callee.byte_range()],
            modifiers,
            first_argument,
            callback,
            body,
        })
    }

    fn has(&self, word: &str) -> bool {
        self.root == word || self.modifiers.contains(&word)
    }

    fn title(&self, text: &'t str) -> &'t str {
        let source = &text[self.first_argument.byte_range()];
        match self.first_argument.kind() {
            "string" | "template_string" => source
                .get(1..source.len().saturating_sub(1))
                .unwrap_or(source),
            _ if self.first_argument == self.callback => {
                field(self.callback, "name", text).unwrap_or_default()
            }
            _ => source,
        }
    }

    fn test(&self, node: Node<'_>, text: &'t str, scope: &[String]) -> Item {
        let title = self.title(text);
        let is_literal = self.first_argument.kind().contains("string")
            && !title.contains("${")
            && !title.contains('\\');
        let statement = node
            .parent()
            .filter(|parent| parent.kind() == "expression_statement");
        let stands_alone = statement
            .and_then(|statement| statement.parent())
            .is_some_and(|block| matches!(block.kind(), "program" | "statement_block"));
        let sibling = format!(";{}('{NAME}', () => {{ {FAIL} }});", self.root);
        let options = &text[self
            .first_argument
            .end_byte()
            .min(self.callback.start_byte())
            ..self.callback.start_byte()];
        Item {
            has_dynamic_name: !is_literal || self.has("each") || self.has("for"),
            is_inverted: self.has("failing")
                || self.has("fails")
                || options.contains("fails")
                || options.contains("expectFailure"),
            disabled: Some(start_with(self.body, FAIL)),
            sibling: statement
                .filter(|_| stands_alone)
                .map(|statement| Edit::insert(statement.end_byte(), sibling)),
            ..Item::new(Kind::Test, path_to(scope, title), node, node, self.body)
        }
    }
}
