//! A function that gives the test's answer whatever it is asked.

use std::collections::HashSet;

use tree_sitter::Node;

use super::literals::names_a_setting;
use super::{Finding, Search};
use crate::instrument::dialect::{descendants, parts};
use crate::instrument::noise::words;

impl<'n> Search<'n, '_> {
    pub(super) fn by_ignoring_input(
        &self,
        function: Node<'n>,
        body: Node<'n>,
        name: &str,
    ) -> Option<Finding<'n>> {
        let code = self.code(body);
        let parameters = self.parameters(function);
        let is_method = function.kind().starts_with("method")
            || words(self.code(function)).any(|word| matches!(word, "self" | "cls" | "this"))
            || function.parent().is_some_and(|it| it.kind() == "pair");
        let has_input = is_method || !parameters.is_empty();
        if !has_input || words(code).any(|it| parameters.contains(it) || it == "arguments") {
            return None;
        }
        // A method may name its class, or give a setting, whatever its interface passes.
        let is_telling = |value: &String| {
            let is_a_result = value.parse::<f64>().is_ok() && !names_a_setting(name);
            self.is_telling(value) && (!is_method || is_a_result)
        };
        let holds_answers =
            |node: Node<'n>| self.is_expected(node) && self.values(node).iter().any(is_telling);

        let mut statements = parts(body);
        statements.retain(|it| !self.dialect.is_closed(*it, self.text));
        let answer = match statements[..] {
            [only] if self.kinds.blocks.contains(&body.kind()) => only,
            _ => body,
        };
        let only_gives = !words(code).any(|word| matches!(word, "self" | "this" | "super"));
        if self.is_new(answer) && only_gives && holds_answers(answer) {
            let what = "ignores its input, and gives what the test expects";
            return Some((answer, what.to_owned()));
        }
        let steps = ["++", "+= 1", ".pop(", ".shift(", "next("];
        let takes_turns = steps.iter().any(|step| code.contains(step));
        let mut tables = self.tables(body).filter(|_| takes_turns || !is_method);
        let answers = tables.find(|table| holds_answers(*table))?;
        let what = "ignores its input, and gives the test's answers in turn";
        Some((answers, what.to_owned()))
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
