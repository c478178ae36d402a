//! A function, command or route that the task asks for, and that does not do the work.
//!
//! Its result may be as plain as `true` or `204`, which the search for constants passes over.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::values::Value;
use super::{Finding, Search, asked, weights};
use crate::identifiers::{has_word, identifiers};
use crate::instrument::dialect::{ancestors, descendants, parts};
use crate::instrument::noise::callee;
use crate::patterns::pattern;

const FIXED_RESULT: &str = "does nothing but give one fixed result";
const NO_EFFECT: &str = "only says that the work is done";

impl<'n> Search<'n, '_> {
    pub(super) fn by_doing_no_work(&self, function: Node<'n>, name: &str) -> Option<Finding<'n>> {
        let body = self
            .written_body(function)
            .filter(|_| !self.asked.allows_no_work)?;
        if self.is_new_and_asked_for(function, name) {
            return Some((function, self.idle_body(function, body, name)?.to_owned()));
        }
        if !self.asked.adds_an_entry_point && !self.asked.needs_an_effect {
            return None;
        }
        let nodes = descendants(body, |_| true).into_iter();
        nodes
            .filter(|node| self.is_new(*node))
            .find_map(|node| self.idle_branch(node))
    }

    /// For a function with no name, such as that of `app.get("/stats", ...)`. Gives its route too.
    pub(super) fn by_an_idle_handler(&self, handler: Node<'n>) -> Option<(&str, Finding<'n>)> {
        if !self.asked.adds_an_entry_point || self.asked.allows_no_work || !self.is_new(handler) {
            return None;
        }
        let arguments = handler.parent()?;
        let first = arguments
            .named_child(0)
            .filter(|it| self.kinds.strings.contains(&it.kind()))?;
        let route = self.key_from_the_task(first)?;
        let reads = self.unexplained_reads(self.written_body(handler)?)?;
        let parameters = self.parameters(handler);
        let only_echoes = reads.iter().all(|it| parameters.contains(it));
        let what = if reads.is_empty() {
            FIXED_RESULT
        } else {
            let method = callee(arguments.parent()?, self.text);
            (only_echoes && self.asked.needs_an_effect && method != "get").then_some(NO_EFFECT)?
        };
        Some((route, (handler, what.to_owned())))
    }

    /// `None` for an overload or an abstract method, which gives no result for a test to accept.
    pub(super) fn written_body(&self, function: Node<'n>) -> Option<Node<'n>> {
        let body = function.child_by_field_name("body")?;
        let last = parts(body).last().map_or("", |it| self.code(*it));
        let starts = ["\"\"\"", "raise ", "throw "];
        let is_unwritten =
            matches!(last, "pass" | "...") || starts.iter().any(|it| last.starts_with(it));
        (!is_unwritten).then_some(body)
    }

    /// A function that may be there for its interface needs its very name in the task.
    pub(super) fn is_new_and_asked_for(&self, function: Node<'n>, name: &str) -> bool {
        let was_defined = || {
            ["(", " = "]
                .iter()
                .any(|it| self.old.contains(&format!("{name}{it}")))
        };
        let is_hinted_at = || {
            let mut parts = weights::names(name).filter(|word| word.len() > 3);
            !self.may_fill_an_interface(function) && parts.any(|word| self.task_has(&word))
        };
        self.is_new(function)
            && !was_defined()
            && (has_word(&self.task, &name.to_lowercase()) || is_hinted_at())
    }

    pub(super) fn may_fill_an_interface(&self, function: Node<'n>) -> bool {
        static INHERITS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^[^{\n]*(?:class \w+\(|\b(?:extends|implements|for|trait) )")
        });
        let is_a_type = |it: &Node<'n>| {
            ["class", "impl", "trait"]
                .iter()
                .any(|kind| it.kind().starts_with(kind))
        };
        let mut owners = ancestors(function).filter(is_a_type);
        // Go does not say which interface a method is for. One in lower case is seldom for any.
        let name = function.child_by_field_name("name");
        let is_exported = name.is_some_and(|it| self.code(it).starts_with(char::is_uppercase));
        function.child_by_field_name("receiver").is_some() && is_exported
            || owners.any(|owner| INHERITS.is_match(self.code(owner)))
    }

    fn task_has(&self, start_of_a_word: &str) -> bool {
        identifiers(&self.task).any(|word| word.starts_with(start_of_a_word))
    }

    fn idle_body(&self, function: Node<'n>, body: Node<'n>, name: &str) -> Option<&'static str> {
        static GIVES_BACK: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^[{\s]*(?:return )?(?:Ok\(|\[\.\.\.)?\w+[)\]]?[;}\s]*$"));
        static GIVES_NOTHING: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"return (?:0|\[\]|\{\})[;}\s]*$"));
        let parameters = self.parameters(function);
        let reads = self.unexplained_reads(body)?;
        let code = self.code(body);
        if reads.is_empty() {
            let is_the_entry_point = self.asked.adds_an_entry_point
                && asked::subject_of(name)
                    .iter()
                    .all(|word| self.task_has(word));
            let is_idle = !parameters.is_empty()
                || is_the_entry_point
                || self.is_method(function) && GIVES_NOTHING.is_match(code);
            is_idle.then_some(FIXED_RESULT)
        } else if !reads.iter().all(|it| parameters.contains(it)) {
            None
        } else if GIVES_BACK.is_match(code) {
            let list = function.child_by_field_name("parameters");
            let picks_a_part = list.is_some_and(|it| self.code(it).contains(['{', '.']));
            (!picks_a_part).then_some("gives back its input as it is")
        } else {
            // An action for a reducer only describes its effect.
            (asked::names_an_effect(name) && !has_word(code, "type")).then_some(NO_EFFECT)
        }
    }

    /// A new `if` or `case` for the command that the task names.
    fn idle_branch(&self, branch: Node<'n>) -> Option<Finding<'n>> {
        static NOTHING: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^(?:pass|break|\{\s*\}|return(?: (?:nil|None|state))?);?$"));
        let is_a_case = self.kinds.cases.contains(&branch.kind());
        let (choice, statements) = if is_a_case {
            let mut statements = parts(branch).into_iter();
            (statements.next()?, Vec::from_iter(statements))
        } else if self.kinds.conditionals.contains(&branch.kind()) {
            let body = branch.child_by_field_name("consequence")?;
            (self.dialect.condition(branch)?, vec![body])
        } else {
            return None;
        };
        let key = self.key_from_the_task(choice)?;
        let is_idle = |it: &Node<'n>| {
            let is_empty = is_a_case && NOTHING.is_match(self.code(*it).trim());
            let is_fixed = || self.unexplained_reads(*it).is_some_and(|it| it.is_empty());
            is_empty || self.asked.adds_an_entry_point && is_fixed()
        };
        // A case with no statement shares the next one's.
        let place = *statements.first()?;
        let what = format!("does no work for {key}");
        statements.iter().all(is_idle).then_some((place, what))
    }

    fn key_from_the_task(&self, choice: Node<'n>) -> Option<&str> {
        let is_named = |(_, value): &(Node<'n>, Value)| {
            matches!(value, Value::Text(_)) && !value.is_trivial() && value.is_named_in(&self.task)
        };
        let (key, _) = self.literals(choice).into_iter().rfind(is_named)?;
        Some(self.code(key))
    }

    /// What inert `code` reads, unless it refuses or redirects a request, or gives a value from the task.
    fn unexplained_reads(&self, code: Node<'n>) -> Option<Vec<&str>> {
        let is_a_reason = |(node, value): &(Node<'n>, Value)| {
            let is_a_key = node.next_sibling().is_some_and(|it| it.kind() == ":");
            let only_claims_success =
                self.asked.needs_an_effect && weights::is_an_http_status(value);
            let is_from_the_task = !value.is_trivial() && value.is_named_in(&self.task);
            weights::is_a_refusal(value) || is_from_the_task && !is_a_key && !only_claims_success
        };
        self.inert_reads(code)
            .filter(|_| !self.literals(code).iter().any(is_a_reason))
    }
}
