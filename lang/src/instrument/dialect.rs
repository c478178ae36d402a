//! What the instrumenter must be told about a language.

use std::ops::Range;

use tree_sitter::Node;

use super::SiteId;
use crate::syntax::Language;
use crate::{c, go, java, javascript, python, rust};

pub(crate) fn of(language: Language) -> Option<&'static dyn Dialect> {
    Some(match language {
        Language::Python => &python::instrument::Python,
        Language::JavaScript => &javascript::instrument::JAVASCRIPT,
        Language::TypeScript | Language::Tsx => &javascript::instrument::TYPESCRIPT,
        Language::Go => &go::instrument::Go,
        Language::Rust => &rust::instrument::Rust,
        Language::Java => &java::instrument::Java,
        Language::C | Language::Cpp => &c::instrument::C,
    })
}

/// The grammar's names for the kinds of nodes that matter here.
pub(crate) struct Kinds {
    /// Nodes whose children are statements.
    pub(crate) blocks: &'static [&'static str],
    /// Children of a block that do not run in their turn, and take no probe.
    pub(crate) declarations: &'static [&'static str],
    /// Functions of every sort, named or not.
    pub(crate) functions: &'static [&'static str],
    /// Nodes that choose by their `condition`, and are no loops.
    pub(crate) conditionals: &'static [&'static str],
    /// Loops that end by a condition, which a mutant could keep from ever failing.
    pub(crate) loops: &'static [&'static str],
    /// One arm of a `switch` or `match`.
    pub(crate) cases: &'static [&'static str],
    /// Nodes of three children: an operand, an operator and an operand.
    pub(crate) binaries: &'static [&'static str],
    /// Calls, with the field `arguments`.
    pub(crate) calls: &'static [&'static str],
    pub(crate) numbers: &'static [&'static str],
    pub(crate) strings: &'static [&'static str],
    /// Literal lists, tuples and maps.
    pub(crate) collections: &'static [&'static str],
    /// How false and true are written.
    pub(crate) booleans: [&'static str; 2],
}

/// Text to put around some bytes of the source.
#[derive(Clone, Debug)]
pub(crate) struct Wrap {
    pub(crate) range: Range<usize>,
    pub(crate) before: String,
    pub(crate) after: String,
}

impl Wrap {
    pub(crate) fn around(node: Node<'_>, before: String, after: &str) -> Self {
        Self {
            range: node.byte_range(),
            before,
            after: after.to_owned(),
        }
    }

    pub(crate) fn at(byte: usize, text: String) -> Self {
        Self {
            range: byte..byte,
            before: text,
            after: String::new(),
        }
    }
}

/// In each method `probe` is a call that gives a boolean: false, unless it is a switch that is on.
/// A method that gives `None` declines, and that site is left out.
///
/// A language that is compiled must add no line before the end of the file.
pub(crate) trait Dialect: Sync {
    fn kinds(&self) -> &'static Kinds;

    /// Whether nothing may be planted in this node: a type, a pattern, a constant context, a test.
    fn is_closed(&self, node: Node<'_>, text: &str) -> bool;

    /// What defines the probe function. `file` tells it from those of other files.
    fn runtime(&self, root: Node<'_>, text: &str, file: SiteId) -> Vec<Wrap>;

    /// The name of that function, as seen from `node`.
    fn probe_name(&self, _node: Node<'_>, _file: SiteId) -> String {
        "_shipmoor".to_owned()
    }

    fn function_name<'t>(&self, function: Node<'_>, text: &'t str) -> Option<&'t str> {
        crate::outline::field(function, "name", text)
    }

    /// What a function can return at once: two different values, or one empty string if it has no
    /// result, or nothing where its type is unknown.
    fn stub_results(&self, function: Node<'_>, text: &str) -> Vec<String>;

    /// Runs `probe` when the function is called.
    fn probe_entry(&self, function: Node<'_>, text: &str, probe: &str) -> Vec<Wrap>;

    /// Returns `result` at once if `probe` says so.
    fn stub(&self, function: Node<'_>, text: &str, probe: &str, result: &str) -> Option<Wrap>;

    /// Runs `probe` before a child of a block.
    fn probe_statement(&self, statement: Node<'_>, _text: &str, probe: &str) -> Wrap {
        Wrap::around(statement, format!("{probe}; "), "")
    }

    /// Runs `probe` before `node`, if it is a branch that is no block: an arm of a conditional
    /// expression, a body without braces, an `else if`.
    fn probe_branch(&self, node: Node<'_>, probe: &str) -> Option<Wrap>;

    /// Evaluates `replacement` in place of `expression` if `probe` says so.
    fn switch(
        &self,
        expression: Node<'_>,
        text: &str,
        probe: &str,
        replacement: &str,
    ) -> Option<Wrap>;

    /// Passes over `statement` if `probe` says so. Only for one that is there for its effect.
    fn skip(&self, statement: Node<'_>, text: &str, probe: &str) -> Option<Wrap>;

    /// The condition of a node of one of the `conditionals` kinds.
    fn condition<'n>(&self, conditional: Node<'n>) -> Option<Node<'n>> {
        conditional.child_by_field_name("condition")
    }
}

pub(crate) fn source<'t>(node: Node<'_>, text: &'t str) -> &'t str {
    &text[node.byte_range()]
}

/// The named children, without comments.
pub(crate) fn parts(node: Node<'_>) -> Vec<Node<'_>> {
    let mut parts: Vec<_> = node.named_children(&mut node.walk()).collect();
    parts.retain(|part| !part.kind().contains("comment"));
    parts
}

pub(crate) fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.parent(), Node::parent)
}

/// `node` and everything in it, in source order, without going into a node that `enter` refuses.
pub(crate) fn descendants<'n>(node: Node<'n>, enter: impl Fn(Node<'n>) -> bool) -> Vec<Node<'n>> {
    let mut found = Vec::new();
    let mut pending = vec![node];
    while let Some(next) = pending.pop() {
        found.push(next);
        if next == node || enter(next) {
            pending.extend(crate::outline::children(next).into_iter().rev());
        }
    }
    found
}

/// Whether `node` is the `field` of a parent of one of these kinds.
pub(crate) fn is_field(node: Node<'_>, kinds: &[&str], field: &str) -> bool {
    node.parent().is_some_and(|parent| {
        kinds.contains(&parent.kind()) && parent.child_by_field_name(field) == Some(node)
    })
}

/// Code as one line, to be written a second time. `None` if it is long, or if joining its lines
/// could change its meaning.
pub(crate) fn one_line(code: &str) -> Option<String> {
    const LONGEST: usize = 400;
    let is_fragile = ["//", "/*", "#", "`", "\"\"\"", "'''", "\\", "{"]
        .iter()
        .any(|sign| code.contains(sign));
    if code.len() > LONGEST || code.contains('\n') && is_fragile {
        return None;
    }
    Some(code.lines().map(str::trim).collect::<Vec<_>>().join(" "))
}
