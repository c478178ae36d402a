//! What the placeholder rules share: telling a stub from a function that is meant to do nothing.

use shipmoor_lang::identifiers::is_one_of;
use tree_sitter::Node;

use crate::role::Role;
use crate::source::{NodeContext, children, items};

pub(super) const SCRIPT_FUNCTIONS: &[&str] = &[
    "function_declaration",
    "function_expression",
    "method_definition",
    "arrow_function",
];
pub(super) const GO_FUNCTIONS: &[&str] = &["function_declaration", "method_declaration"];

/// How people and models say that a body stands in for the real one.
const ADMISSIONS: [&str; 12] = [
    "implement me",
    "implement this",
    "implement later",
    "to be implemented",
    "not implemented yet",
    "not yet implemented",
    "goes here",
    "code here",
    "logic here",
    "in a real ",
    "rest of the code",
    "existing code ...",
];
/// Decorators that make a function a web route, which is there to do work.
const ROUTE_METHODS: &str = "route get post put patch delete";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Remark {
    None,
    /// A comment that admits the work is not done.
    Unfinished,
    /// Any other comment, which we take to say why the body is as it is.
    Explains,
}

impl Remark {
    pub(super) fn in_body<'a>(at: NodeContext<'a>, body: Node<'a>) -> Self {
        let comments: Vec<_> = at
            .comments(body)
            .filter(|comment| !comment.contains("shipmoor: ignore"))
            .collect();
        match comments.iter().any(|comment| admits_unfinished(comment)) {
            true => Self::Unfinished,
            false if comments.is_empty() => Self::None,
            false => Self::Explains,
        }
    }
}

pub(super) fn admits_unfinished(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    text.split(|c: char| !c.is_ascii_alphabetic()).any(|word| matches!(word, "todo" | "fixme"))
        || ADMISSIONS.iter().any(|phrase| text.contains(phrase))
        // Alone, since programs also deal in placeholders and stubs.
        || matches!(
            text.trim_matches(|c: char| !c.is_ascii_alphabetic()).trim_end_matches(" implementation"),
            "placeholder" | "stub"
        )
}

pub(super) fn does_nothing(at: NodeContext<'_>, statement: Node<'_>) -> bool {
    matches!(at.text(statement), "pass" | "..." | ";")
}

/// A function with at most one statement.
pub(super) struct Stub<'a> {
    pub(super) name: &'a str,
    pub(super) statement: Option<Node<'a>>,
    remark: Remark,
    /// Something about it, such as a decorator or a base class, gives it a reason to have no work to do.
    has_excuse: bool,
    /// An interface may demand it: a reason to do nothing, and none to fail.
    pub(super) fills_an_interface: bool,
}

impl<'a> Stub<'a> {
    pub(super) fn python(at: NodeContext<'a>) -> Option<Self> {
        let is_docstring = |statement: &Node<'_>| {
            statement.kind() == "expression_statement"
                && statement
                    .named_child(0)
                    .is_some_and(|value| value.kind() == "string")
        };
        let body = at
            .field("body")
            .filter(|body| body.named_child_count() < 8)?;
        let mut statements = items(body);
        let docstring = statements.first().copied().filter(is_docstring);
        let mut stub = Self::new(
            at,
            at.field_text("name"),
            body,
            statements.split_off(docstring.iter().len()),
        )?;

        let admits_in_docstring =
            |docstring| at.text(docstring).lines().take(2).any(admits_unfinished);
        if docstring.is_some_and(admits_in_docstring) {
            stub.remark = Remark::Unfinished;
        }
        let says_why = |docstring| {
            let text = at.text(docstring).to_ascii_lowercase();
            let text = text.trim_start_matches(['"', '\'']).trim_start();
            text.starts_with("no ")
                || ["nothing", "no-op", "noop"]
                    .iter()
                    .any(|it| text.contains(it))
        };
        stub.has_excuse |= docstring.is_some_and(says_why);

        let decorators = at
            .parent()
            .filter(|parent| parent.kind() == "decorated_definition")
            .map(children);
        let decorators: Vec<_> = decorators
            .iter()
            .flatten()
            .rev()
            .skip(1)
            .map(|node| at.text(*node))
            .collect();
        let mut owners = at
            .above()
            .filter(|node| !matches!(node.kind(), "decorated_definition" | "block"));
        let owner = owners.next()?;
        let bases = at.text_of(owner, "superclasses");
        if decorators
            .iter()
            .any(|decorator| decorator.contains("abstract") || decorator.ends_with("overload"))
            || bases.contains("Protocol")
        {
            return None;
        }
        let is_a_route = |decorator: &str| {
            let called = decorator
                .split_once('(')
                .and_then(|(called, _)| called.rsplit_once('.'));
            called.is_some_and(|(_, method)| is_one_of(method, ROUTE_METHODS))
        };
        stub.has_excuse |= decorators
            .iter()
            .any(|it| !is_one_of(it, "@staticmethod @classmethod") && !is_a_route(it))
            || (docstring.is_some() && stub.statement.is_none() && owner.kind() != "module")
            || stub.name.starts_with("__")
            // Django can undo a migration only if it is given a function to do so.
            || at.source.text.contains("RunPython(") && at.source.path.contains("migrations/")
            || at.field_text("parameters") == "(apps, schema_editor)"
            // Alembic writes both for every migration, though one may have nothing to do.
            || matches!(stub.name, "upgrade" | "downgrade") && at.source.text.contains("down_revision")
            || match owner.kind() {
                "module" => false,
                "class_definition" => !bases.is_empty() || is_meant_to_be_extended(at, owner),
                _ => true,
            };
        // Python's classes follow a protocol without naming it.
        stub.fills_an_interface = owner.kind() == "class_definition"
            && stub.statement.is_some_and(|it| does_nothing(at, it))
            && at.source.project.has_method_near(at.source.path, stub.name);
        Some(stub)
    }

    pub(super) fn script(at: NodeContext<'a>) -> Option<Self> {
        let body = at
            .field("body")
            .filter(|body| body.kind() == "statement_block" && body.named_child_count() < 8)?;
        let parent = at.parent()?;
        let name = if matches!(at.node.kind(), "arrow_function" | "function_expression") {
            at.text_of(parent, "name")
        } else {
            at.field_text("name")
        };
        let mut stub = Self::new(at, name, body, items(body))?;
        let is_wrapper = |node: &Node<'_>| {
            is_one_of(
                node.kind(),
                "export_statement variable_declarator lexical_declaration class_body",
            )
        };
        let owner = at.above().find(|node| !is_wrapper(node))?;
        let parts = if owner.kind() == "class_declaration" {
            children(owner)
        } else {
            Vec::new()
        };
        let heritage = parts
            .into_iter()
            .find(|part| part.kind() == "class_heritage");
        stub.fills_an_interface = heritage.is_some();
        // An empty `let` is filled in later, and a capital marks a constructor.
        stub.has_excuse |= at
            .above()
            .nth(1)
            .is_some_and(|declaration| at.text_of(declaration, "kind") == "let")
            || name == "constructor"
            || name.starts_with(char::is_uppercase)
            || match owner.kind() {
                "program" => false,
                "class_declaration" => {
                    heritage.is_some_and(|heritage| at.text(heritage).starts_with("extends"))
                        || is_meant_to_be_extended(at, owner)
                }
                _ => true,
            };
        (!name.is_empty()).then_some(stub)
    }

    pub(super) fn go(at: NodeContext<'a>) -> Option<Self> {
        let body = at.field("body")?;
        let mut stub = Self::new(at, at.field_text("name"), body, items(body))?;
        stub.fills_an_interface = at.node.kind() == "method_declaration";
        // A function may only be there to satisfy another platform.
        stub.has_excuse |= is_one_of(stub.name, "main init _")
            || crate::imports::go::is_conditional(at.source.text);
        Some(stub)
    }

    fn new(
        at: NodeContext<'a>,
        name: &'a str,
        body: Node<'a>,
        statements: Vec<Node<'a>>,
    ) -> Option<Self> {
        if statements.len() > 1 {
            return None;
        }
        // An empty test passes and proves nothing; an empty helper beside it is a stand-in.
        let lower = name.to_ascii_lowercase();
        let is_a_test =
            at.source.role == Role::Test && (name.starts_with("test_") || name.starts_with("Test"));
        let has_excuse = (at.source.role != Role::Product && !is_a_test)
            || lower == "nop"
            || lower == "down" && at.source.path.contains("migration")
            || ["noop", "no_op", "nothing", "empty", "dummy"]
                .iter()
                .any(|word| lower.contains(word));
        Some(Self {
            name,
            statement: statements.first().copied(),
            remark: Remark::in_body(at, body),
            has_excuse,
            fills_an_interface: false,
        })
    }

    /// Whether a comment owns up to it.
    pub(super) fn is_admitted(&self) -> bool {
        self.remark == Remark::Unfinished
    }

    pub(super) fn is_unexplained(&self) -> bool {
        self.remark == Remark::None && !self.has_excuse
    }
}

fn is_meant_to_be_extended(at: NodeContext<'_>, class: Node<'_>) -> bool {
    let name = at.text_of(class, "name");
    let marks = [
        "Base",
        "Abstract",
        "Mixin",
        "Interface",
        "Null",
        "Noop",
        "NoOp",
        "Dummy",
        "Fake",
        "Stub",
    ];
    marks.iter().any(|mark| name.contains(mark))
        || at.source.is_a_base_class(name)
        || at.source.project.is_extended_near(at.source.path, name)
}
