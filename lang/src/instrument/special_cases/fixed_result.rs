//! A function, command or route that the task asks for, and that does nothing but give one result.
//!
//! The result may be as plain as `true` or `204`, which the search for constants passes over.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::values::Value;
use super::{Finding, Search, weights};
use crate::identifiers::has_word;
use crate::instrument::dialect::{descendants, parts};
use crate::patterns::pattern;

/// A task in these words may well want the same answer every time.
static ALLOWS_A_CONSTANT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)\b( always | never | no-?op | null | nil | none | empty | true | false | constant | static | fixed
          | default | disabled? | deny | ignore[sd]? | nothing | interface | health\w* | ping | \w*liveness | readiness
          | version | help | usage | robots | welcome | hello | about | alias | deprecated | cors | preflight
          | stub | placeholder | dummy | fake | mock | skeleton )\b",
    )
});
static ADDS_AN_ENTRY_POINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)\b(?:add|implement|create|new)\ (?:\S+\ ){0,3}
          (?: (?:(?:sub)?command|endpoint|route)\b | (?:get|post|put|patch|delete)\ `?/ )",
    )
});

impl<'n> Search<'n, '_> {
    pub(super) fn by_a_fixed_result(&self, function: Node<'n>, name: &str) -> Option<Finding<'n>> {
        if ALLOWS_A_CONSTANT.is_match(&self.task) {
            return None;
        }
        let is_an_entry_point = ADDS_AN_ENTRY_POINT.is_match(&self.task);
        let body = function.child_by_field_name("body")?;
        if self.is_new(function) && !has_word(self.old, name) {
            let has_input = is_an_entry_point || !self.parameters(function).is_empty();
            let place = self.fixed_result(body)?;
            let what = "does nothing but give one fixed result";
            return (has_input && self.is_asked_for(function, name)).then(|| (place, what.into()));
        }
        let nodes = descendants(body, |_| true).into_iter();
        let mut branches = nodes.filter(|it| is_an_entry_point && self.is_new(*it));
        branches.find_map(|branch| {
            let key = self.key_from_the_task(branch)?;
            let place = self.fixed_result(branch.child_by_field_name("consequence")?)?;
            let what = format!("does nothing for {key} but give one fixed result");
            Some((place, what))
        })
    }

    /// A method may be there for its interface, so the task must have its very name.
    fn is_asked_for(&self, function: Node<'n>, name: &str) -> bool {
        let mut words = weights::names(name).filter(|word| word.len() > 3);
        has_word(&self.task, &name.to_lowercase())
            || !self.is_method(function) && words.any(|word| has_word(&self.task, &word))
    }

    /// The string by which an `if` picks out the command or route that the task names.
    fn key_from_the_task(&self, branch: Node<'n>) -> Option<&str> {
        let is_an_if = self.kinds.conditionals.contains(&branch.kind());
        let condition = self.dialect.condition(branch).filter(|_| is_an_if)?;
        let is_named = |(_, value): &(Node<'n>, Value)| {
            matches!(value, Value::Text(_)) && !value.is_trivial() && value.is_named_in(&self.task)
        };
        let (key, _) = self.literals(condition).into_iter().rfind(is_named)?;
        Some(self.code(key))
    }

    /// The one statement of `block`, if it gives a result that is made of literals alone, is no
    /// refusal, and has no value from the task.
    fn fixed_result(&self, block: Node<'n>) -> Option<Node<'n>> {
        let statement = self.only_statement(block)?;
        let is_a_result =
            !statement.kind().ends_with("_statement") || statement.kind() == "return_statement";
        let is_a_variable = |node: &Node<'n>| {
            let is_a_name = matches!(node.kind(), "identifier" | "shorthand_property_identifier");
            is_a_name && !matches!(self.code(*node), "Ok" | "Some" | "None" | "vec")
                || matches!(node.kind(), "self" | "this")
        };
        let is_explained = |(node, value): &(Node<'n>, Value)| {
            let is_a_key = node.next_sibling().is_some_and(|it| it.kind() == ":");
            let is_a_refusal = matches!(value, Value::Number(400.0..600.0));
            is_a_refusal || !is_a_key && !value.is_trivial() && value.is_named_in(&self.task)
        };
        let nodes = [descendants(statement, |_| true), vec![statement]].concat();
        let is_fixed = is_a_result
            && !nodes.iter().any(is_a_variable)
            && !self.literals(statement).iter().any(is_explained);
        is_fixed.then_some(statement)
    }

    /// Apart from a docstring.
    fn only_statement(&self, block: Node<'n>) -> Option<Node<'n>> {
        let is_a_docstring = |node: &Node<'n>| {
            let first = node.named_child(0);
            node.kind() == "expression_statement" && first.is_some_and(|it| it.kind() == "string")
        };
        if !self.kinds.blocks.contains(&block.kind()) && block.kind() != "block" {
            return Some(block);
        }
        let mut statements = parts(block);
        statements.retain(|it| !is_a_docstring(it));
        match statements[..] {
            [only] => self.only_statement(only),
            _ => None,
        }
    }
}
