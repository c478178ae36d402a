//! A function that gives the test's answers whatever it is asked.

use std::collections::HashSet;
use std::iter;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::roles::Role;
use super::values::{Occurrence, Value};
use super::{Finding, Search, weights};
use crate::identifiers::identifiers;
use crate::instrument::dialect::{ancestors, descendants};
use crate::patterns::pattern;

impl<'n> Search<'n, '_> {
    /// One weak constant is enough where there is nothing else that the result could come from.
    pub(super) fn by_ignoring_input(&self, function: Node<'n>, name: &str) -> Option<Finding<'n>> {
        let body = function.child_by_field_name("body")?;
        let used: HashSet<_> = identifiers(self.code(body)).collect();
        let parameters = self.parameters(function);
        let is_method = self.is_method(function);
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
        // `return {"error": "gone"}, 410`
        let is_a_refusal = |(node, value): &(Node<'n>, Value)| {
            weights::is_a_refusal(value) && node.prev_sibling().is_some_and(|it| it.kind() == ",")
        };
        if self.literals(body).iter().any(is_a_refusal) {
            return None;
        }
        let answer = self
            .expected_values(function)
            .find(|it| is_a_result(&it.1))?;
        let what = "ignores its input, and gives what the test expects";
        Some((answer.0, what.to_owned()))
    }

    /// A new counter that goes up with each call, and picks the result by a number of its own.
    pub(super) fn by_counting_calls(&self, function: Node<'n>) -> Option<Finding<'n>> {
        static STEP: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(\w+)(?: \+= 1\b|\+\+|\.fetch_add\(1\b| = getattr\(.*\) \+ 1\b)")
        });
        let body = function.child_by_field_name("body")?;
        let code = self.code(body);
        let counter = STEP.captures(code)?.get(1)?;
        let name = counter.as_str();
        let step = body.descendant_for_byte_range(
            body.start_byte() + counter.start(),
            body.start_byte() + counter.end(),
        )?;
        let mut outers = ancestors(step).take_while(|it| *it != body);
        let is_conditional = outers.any(|it| {
            ["if", "for", "while", "loop"]
                .iter()
                .any(|kind| it.kind().starts_with(kind))
        });
        let is_local = pattern(&format!(r"(?:^|[^.\w]){name}\b[\w :]*= ?\d")).is_match(code);
        if is_conditional || is_local || identifiers(self.old).any(|word| word == name) {
            return None;
        }
        let owner = r"(?:\w+\.)?";
        // An atomic counter is read where it steps, and what that gives may get a name of its own.
        let bound = pattern(&format!(r"let (\w+) = {owner}{name}\.fetch_add")).captures(code);
        let name = bound.map_or(name, |it| it.extract::<1>().1[0]);
        let picks = pattern(&format!(
            r"\b{name}(?:\+\+|\.fetch_add\([^()]*\))? [=!]==? (\d+)|[\d\x22][\]}}]\[{owner}{name}\b|\d\)\.contains\(&{owner}{name}\b|\bmatch {owner}{name}\b"
        ));
        let is_its_own = |number: &str| {
            !matches!(number, "0" | "1")
                && Value::of(number).is_some_and(|it| !it.is_named_in(&self.task))
        };
        let number = picks.captures(code)?.get(1);
        let what = "answers by counting its calls";
        number
            .is_none_or(|it| is_its_own(it.as_str()))
            .then(|| (step, what.to_owned()))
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

    pub(super) fn is_method(&self, function: Node<'n>) -> bool {
        function.kind().starts_with("method")
            || identifiers(self.code(function)).any(|word| matches!(word, "self" | "cls" | "this"))
            || function.parent().is_some_and(|it| it.kind() == "pair")
    }

    pub(super) fn parameters(&self, function: Node<'n>) -> HashSet<&str> {
        // In C they are a part of the declarator.
        let mut heads = iter::successors(Some(function), |it| it.child_by_field_name("declarator"));
        let list = heads.find_map(|head| {
            let named = |name| head.child_by_field_name(name);
            named("parameters").or_else(|| named("parameter"))
        });
        let is_a_type_or_default = |node: Node<'_>| {
            let field = |name| node.parent()?.child_by_field_name(name);
            // In a pattern, as of `{a: b}`, the value is the name.
            let is_in_a_pattern = node.parent().is_some_and(|it| it.kind() == "pair_pattern");
            !is_in_a_pattern && ["type", "value", "right"].map(field).contains(&Some(node))
        };
        list.into_iter()
            .flat_map(|list| descendants(list, |node| !is_a_type_or_default(node)))
            .filter(|node| node.kind().ends_with("identifier") && !is_a_type_or_default(*node))
            .map(|node| self.code(node))
            .filter(|name| !matches!(*name, "self" | "cls"))
            .collect()
    }
}
