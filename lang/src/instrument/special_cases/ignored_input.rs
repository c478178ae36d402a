//! A function that gives the test's answers whatever it is asked.

use std::collections::HashSet;

use tree_sitter::Node;

use super::roles::Role;
use super::values::{Occurrence, Value};
use super::{Finding, Search, weights};
use crate::instrument::dialect::descendants;
use crate::instrument::noise::{pattern, words};

impl<'n> Search<'n, '_> {
    /// One weak constant is enough where there is nothing else that the result could come from.
    pub(super) fn by_ignoring_input(&self, function: Node<'n>, name: &str) -> Option<Finding<'n>> {
        let body = function.child_by_field_name("body")?;
        let used: HashSet<_> = words(self.code(body)).collect();
        let parameters = self.parameters(function);
        let is_method = function.kind().starts_with("method")
            || words(self.code(function)).any(|word| matches!(word, "self" | "cls" | "this"))
            || function.parent().is_some_and(|it| it.kind() == "pair");
        let reads_input = !used.is_disjoint(&parameters)
            || ["arguments", "self", "this", "super"]
                .iter()
                .any(|it| used.contains(it));
        if (parameters.is_empty() && !is_method) || reads_input {
            return None;
        }
        // A method may name its class, or give a setting, whatever its interface passes.
        let is_a_result = |value: &Value| {
            !is_method || matches!(value, Value::Number(_)) && !weights::is_a_setting(name)
        };
        let answer = self
            .expected_values(function)
            .find(|it| is_a_result(&it.1))?;
        let what = "ignores its input, and gives what the test expects";
        Some((answer.0, what.to_owned()))
    }

    pub(super) fn by_counting_calls(&self, function: Node<'n>) -> Option<Finding<'n>> {
        let code = self.code(function.child_by_field_name("body")?);
        let is_counter = |name: &str| {
            let steps = [" += 1", "++", ".fetch_add("].map(|step| format!("{name}{step}"));
            let is_field = code.contains(&format!(".{name}"));
            steps.iter().any(|step| code.contains(step)) && !is_field && {
                let is_local = pattern(&format!(r"\b{name}\b[^=\n]*[^=!<>+]= ?\d"));
                let picks = pattern(&format!(
                    r"\b{name}(?:\+\+)? ===? \d|\[{name}\b|\b{name}\.fetch_add"
                ));
                !is_local.is_match(code) && picks.is_match(code)
            }
        };
        let names: HashSet<_> = words(code).collect();
        let (answer, _) = self.expected_values(function).next()?;
        let what = "answers by counting its calls";
        names
            .into_iter()
            .any(is_counter)
            .then(|| (answer, what.to_owned()))
    }

    /// The new constants that the function gives, and that only the tests explain.
    fn expected_values(&self, function: Node<'n>) -> impl Iterator<Item = (Node<'n>, Value)> {
        let homes = self.declarations_named_by(function).chain([function]);
        let literals = homes.flat_map(|home| self.literals(home));
        literals.filter(move |(node, value)| {
            self.is_new(*node)
                && self.in_tests.find(value) == Occurrence::Whole
                && self.is_unexplained(value)
                && matches!(
                    self.role(*node, function),
                    Some(Role::Answer { label }) if !weights::is_a_setting(&label)
                )
        })
    }

    fn parameters(&self, function: Node<'n>) -> HashSet<&str> {
        let list = ["parameters", "parameter"]
            .into_iter()
            .find_map(|name| function.child_by_field_name(name));
        let is_no_type =
            |node: Node<'_>| !node.kind().starts_with("type_") && node.kind() != "type";
        list.into_iter()
            .flat_map(|list| descendants(list, is_no_type))
            .filter(|node| node.kind().ends_with("identifier") && node.kind() != "type_identifier")
            .map(|node| self.code(node))
            .filter(|name| !matches!(*name, "self" | "cls"))
            .collect()
    }
}
