//! What a rule is shown: one node of one file, with the nodes above it.

use std::cell::OnceCell;
use std::collections::HashSet;

use shipmoor_lang::identifiers::identifiers;
use tree_sitter::Node;

use crate::imports::Project;
use crate::role::Role;

pub(crate) struct Source<'a> {
    pub(crate) path: &'a str,
    pub(crate) text: &'a str,
    pub(crate) role: Role,
    pub(crate) project: &'a Project<'a>,
    base_classes: OnceCell<HashSet<String>>,
    is_a_program: OnceCell<bool>,
}

impl<'a> Source<'a> {
    pub(crate) fn new(project: &'a Project<'a>, path: &'a str, text: &'a str) -> Self {
        Self {
            path,
            text,
            role: Role::of(path),
            project,
            base_classes: OnceCell::new(),
            is_a_program: OnceCell::new(),
        }
    }

    /// Whether this script is run from a terminal, where printing is how it speaks.
    pub(crate) fn is_a_program(&self) -> bool {
        const SIGNS: [&str; 5] = [
            "process.argv",
            "process.exit(",
            "child_process",
            "readline",
            "chalk",
        ];
        *self.is_a_program.get_or_init(|| {
            self.text.starts_with("#!")
                || ["bin/", "cli/", ".conf"]
                    .iter()
                    .any(|part| self.path.contains(part))
                || SIGNS.iter().any(|sign| self.text.contains(sign))
        })
    }

    /// Whether the header of a class in this file names `name` as a base.
    pub(crate) fn is_a_base_class(&self, name: &str) -> bool {
        let bases = self.base_classes.get_or_init(|| base_classes(self.text));
        bases.contains(name)
    }
}

/// The names that follow a class's own in its header.
pub(crate) fn base_classes(text: &str) -> HashSet<String> {
    let headers = text.lines().filter_map(|line| line.split_once("class "));
    let bases = headers.flat_map(|(_, header)| identifiers(header).skip(1));
    bases.map(str::to_owned).collect()
}

#[derive(Clone, Copy)]
pub(crate) struct NodeContext<'a> {
    pub(crate) source: &'a Source<'a>,
    pub(crate) node: Node<'a>,
    /// From the root down. `Node::parent` searches from the root each time, which makes a scan quadratic.
    pub(crate) ancestors: &'a [Node<'a>],
}

impl<'a> NodeContext<'a> {
    pub(crate) fn text(&self, node: Node<'_>) -> &'a str {
        self.source.text.get(node.byte_range()).unwrap_or_default()
    }

    /// The text of a field of `node`; empty if it has none.
    pub(crate) fn text_of(&self, node: Node<'_>, field: &str) -> &'a str {
        node.child_by_field_name(field)
            .map_or("", |child| self.text(child))
    }

    pub(crate) fn field(&self, name: &str) -> Option<Node<'a>> {
        self.node.child_by_field_name(name)
    }

    pub(crate) fn field_text(&self, name: &str) -> &'a str {
        self.text_of(self.node, name)
    }

    /// The nodes above this one, nearest first.
    pub(crate) fn above(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.ancestors.iter().rev().copied()
    }

    pub(crate) fn parent(&self) -> Option<Node<'a>> {
        self.above().next()
    }

    /// Whether a comment on this node's line, or on the line above, turns off one of another
    /// linter's `rules`. Somebody has then looked at it already.
    pub(crate) fn is_allowed_by_a_linter(&self, rules: &[&str]) -> bool {
        const NEARBY_BYTES: usize = 400;
        let text = self.source.text;
        let start = self.node.start_byte().min(text.len());
        let before = &text[text.floor_char_boundary(start.saturating_sub(NEARBY_BYTES))..start];
        let after = &text[start..text.floor_char_boundary(start + NEARBY_BYTES)];
        let above = before.rsplit('\n').nth(1).unwrap_or_default().trim_start();
        let own = after.lines().next().unwrap_or_default();
        let names_a_rule = |line: &str| rules.iter().any(|rule| line.contains(rule));
        names_a_rule(own) || above.starts_with(['/', '#', '{']) && names_a_rule(above)
    }

    /// The comments that belong to this node or to `body`, outside any statement.
    pub(crate) fn comments(&self, body: Node<'a>) -> impl Iterator<Item = &'a str> {
        let all = children(self.node).into_iter().chain(children(body));
        all.filter(|child| child.kind() == "comment")
            .map(|comment| self.text(comment))
    }
}

pub(crate) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

/// The statements of a block, or the arguments of a call, without comments.
pub(crate) fn items(node: Node<'_>) -> Vec<Node<'_>> {
    let mut items = children(node);
    items.retain(|item| !item.is_extra());
    match items[..] {
        // Go wraps a block's statements.
        [list] if list.kind() == "statement_list" => self::items(list),
        _ => items,
    }
}

/// Calls `visit` for every node, parents first. It keeps its own stack, so no nesting is too deep.
pub(crate) fn walk<'t>(root: Node<'t>, mut visit: impl FnMut(Node<'t>, &[Node<'t>])) {
    let mut cursor = root.walk();
    let mut ancestors = Vec::new();
    loop {
        let node = cursor.node();
        visit(node, &ancestors);
        if cursor.goto_first_child() {
            ancestors.push(node);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
            ancestors.pop();
        }
    }
}
