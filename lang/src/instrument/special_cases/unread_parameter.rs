//! A parameter that the change adds, and that its function never reads.

use std::collections::HashSet;

use tree_sitter::Node;

use super::{Finding, Search};
use crate::identifiers::{has_word, identifiers, places_of};
use crate::instrument::dialect::parts;

/// A caller passes these to every handler, whether it needs them or not.
const PASSED_TO_ALL: &str = "request req response res reply ctx context event args argv kwargs options \
    opts env next err error state action out app config schema_editor";

impl<'n> Search<'n, '_> {
    pub(super) fn by_an_unread_parameter(
        &self,
        function: Node<'n>,
        name: &str,
    ) -> Option<Finding<'n>> {
        let body = self.written_body(function)?;
        if !self.is_new(function) || self.asked.allows_an_unread_parameter {
            return None;
        }
        let used = self.words_used_in(body);
        let is_wanted = self.is_new_and_asked_for(function, name);
        let mut unread = self.parameters(function);
        let list = self.code(function.child_by_field_name("parameters")?);
        let last = identifiers(list)
            .filter(|word| unread.contains(word))
            .last();
        let is_needed = |parameter: &&str| {
            if parameter.len() > 2 && has_word(&self.task, parameter.trim_start_matches('_')) {
                return is_wanted || !has_word(self.old, parameter);
            }
            // A callback often takes its first parameters only to reach a later one.
            is_wanted
                && !self.asked.allows_no_work
                && !parameter.starts_with('_')
                && last == Some(parameter)
        };
        unread.retain(|it| !used.contains(it) && !has_word(PASSED_TO_ALL, it));
        let parameter = unread.into_iter().filter(is_needed).min()?;
        let reads_them_all = used.contains("arguments") || used.contains("locals");
        let is_spelled_out = self.task.contains(&format!("{}(", name.to_lowercase()));
        let is_imposed = !is_spelled_out && self.has_an_imposed_signature(function, name);
        (!reads_them_all && !is_imposed)
            .then(|| (function, format!("never reads its parameter `{parameter}`")))
    }

    /// By an interface, a decorator, the language, or code that takes the function as a value.
    fn has_an_imposed_signature(&self, function: Node<'n>, name: &str) -> bool {
        let is_held =
            |parent: Node<'n>| matches!(parent.kind(), "decorated_definition" | "pair" | "object");
        let is_passed = |at: usize| {
            let line = self.text[..at].rsplit('\n').next().unwrap_or_default();
            self.text[at + name.len()..].starts_with([',', ')']) && line.contains('(')
        };
        let list = function.child_by_field_name("parameters");
        self.may_fill_an_interface(function)
            || ["__", "constructor", "handle", "on_"]
                .iter()
                .any(|it| name.starts_with(it))
            || function.parent().is_some_and(is_held)
            || places_of(self.text, name).any(is_passed)
            || list.is_some_and(|it| self.text.matches(self.code(it)).count() > 1)
    }

    /// Outside its docstring. Other strings may hold a variable, as Rust's `"{name}"` does.
    fn words_used_in(&self, body: Node<'n>) -> HashSet<&str> {
        let is_a_docstring = |node: &Node<'n>| self.code(*node).starts_with("\"\"\"");
        let mut statements = parts(body);
        statements.retain(|it| !is_a_docstring(it));
        if statements.is_empty() {
            statements.push(body);
        }
        statements
            .into_iter()
            .flat_map(|it| identifiers(self.code(it)))
            .collect()
    }
}
