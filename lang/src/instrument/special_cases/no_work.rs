//! A function, command or route that the task asks for, and that does not do the work.
//!
//! Its result may be as plain as `true` or `204`, which the search for constants passes over.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::values::Value;
use super::{Finding, Search, weights};
use crate::identifiers::has_word;
use crate::instrument::dialect::{ancestors, descendants, parts};
use crate::instrument::noise::words;
use crate::patterns::pattern;

/// A caller passes these to every handler, whether it needs them or not.
const PASSED_TO_ALL: &str = "request req response res reply ctx context event args argv kwargs options \
    opts env next err error state action out app config";

impl<'n> Search<'n, '_> {
    pub(super) fn by_doing_no_work(&self, function: Node<'n>, name: &str) -> Option<Finding<'n>> {
        let body = function.child_by_field_name("body");
        let body = body.filter(|_| !self.asked.allows_no_work)?;
        if !self.is_new(function) {
            let mut nodes = descendants(body, |_| true).into_iter();
            return nodes.find_map(|node| self.idle_branch(node));
        }
        if self.is_only_declared(body) {
            return None;
        }
        let is_wanted = !self.was_defined(name) && self.is_asked_for(function, name);
        let idle = is_wanted.then(|| self.idle_body(function, body)).flatten();
        let is_spelled_out = self.task.contains(&format!("{}(", name.to_lowercase()));
        let chooses_its_parameters = is_spelled_out || !self.has_an_imposed_signature(function);
        let unread = || {
            self.unread_parameter(function, body, is_wanted)
                .filter(|_| chooses_its_parameters)
        };
        let what = idle.or_else(unread)?;
        Some((function, what))
    }

    /// For a function with no name, such as that of `app.get("/stats", ...)`. Gives its route too.
    pub(super) fn by_an_idle_handler(&self, handler: Node<'n>) -> Option<(&str, Finding<'n>)> {
        let route = handler.parent()?.named_child(0)?;
        let is_wanted = self.asked.adds_an_entry_point && !self.asked.allows_no_work;
        let is_a_route = self.kinds.strings.contains(&route.kind());
        let route = self
            .key_from_the_task(route)
            .filter(|_| is_wanted && is_a_route)?;
        let body = handler
            .child_by_field_name("body")
            .filter(|_| self.is_new(handler))?;
        Some((route, (handler, self.idle_body(handler, body)?)))
    }

    /// An overload or an abstract method gives no result for a test to accept.
    fn is_only_declared(&self, body: Node<'n>) -> bool {
        let last = parts(body).last().map_or("", |it| self.code(*it));
        let starts = ["pass", "...", "\"\"\"", "raise ", "throw "];
        starts.iter().any(|start| last.starts_with(start))
    }

    fn was_defined(&self, name: &str) -> bool {
        self.old.contains(&format!("{name}(")) || self.old.contains(&format!("{name} = "))
    }

    /// A function that may be there for its interface needs its very name in the task.
    fn is_asked_for(&self, function: Node<'n>, name: &str) -> bool {
        let is_in_the_task = |word: String| words(&self.task).any(|it| it.starts_with(&word));
        let mut parts = weights::names(name).filter(|word| word.len() > 3);
        has_word(&self.task, &name.to_lowercase())
            || !self.may_fill_an_interface(function) && parts.any(is_in_the_task)
    }

    fn may_fill_an_interface(&self, function: Node<'n>) -> bool {
        static INHERITS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^[^{\n]*(?:class \w+\(|\b(?:extends|implements|for|trait) )")
        });
        let is_a_type = |it: &Node<'n>| {
            ["class", "impl", "trait"]
                .iter()
                .any(|kind| it.kind().starts_with(kind))
        };
        let mut owners = ancestors(function).filter(is_a_type);
        // Go does not say which interface a method is for.
        function.child_by_field_name("receiver").is_some()
            || owners.any(|owner| INHERITS.is_match(self.code(owner)))
    }

    /// By an interface, by a decorator, or by a caller that has other handlers like it.
    fn has_an_imposed_signature(&self, function: Node<'n>) -> bool {
        let list = function.child_by_field_name("parameters");
        self.may_fill_an_interface(function)
            || function
                .parent()
                .is_some_and(|it| it.kind() == "decorated_definition")
            || list.is_some_and(|it| self.text.matches(self.code(it)).count() > 1)
    }

    fn idle_body(&self, function: Node<'n>, body: Node<'n>) -> Option<String> {
        static GIVES_BACK: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^[{\s]*(?:return )?(?:Ok\(|\[\.\.\.)?\w+[)\]]?[;}\s]*$"));
        static GIVES_NOTHING: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"return (?:0|\[\]|\{\})[;}\s]*$"));
        let parameters = self.parameters(function);
        let reads = self
            .inert_reads(body)
            .filter(|_| !self.has_a_reason(body))?;
        let code = self.code(body);
        let what = if reads.is_empty() {
            let has_input = !parameters.is_empty() || self.asked.adds_an_entry_point;
            let is_idle = has_input || self.is_method(function) && GIVES_NOTHING.is_match(code);
            is_idle.then_some("does nothing but give one fixed result")?
        } else if !reads.iter().all(|it| parameters.contains(it)) {
            return None;
        } else if GIVES_BACK.is_match(code) {
            "gives back its input as it is"
        } else {
            self.asked
                .needs_an_effect
                .then_some("only says that the work is done")?
        };
        Some(what.to_owned())
    }

    /// A new `if` or `case` for the command that the task names.
    fn idle_branch(&self, branch: Node<'n>) -> Option<Finding<'n>> {
        let is_wanted = self.asked.adds_an_entry_point || self.asked.needs_an_effect;
        if !is_wanted || !self.is_new(branch) {
            return None;
        }
        let (choice, statements) = if self.kinds.cases.contains(&branch.kind()) {
            let mut statements = parts(branch).into_iter();
            (statements.next()?, Vec::from_iter(statements))
        } else if self.asked.adds_an_entry_point && self.kinds.conditionals.contains(&branch.kind())
        {
            let body = branch.child_by_field_name("consequence")?;
            (self.dialect.condition(branch)?, vec![body])
        } else {
            return None;
        };
        let key = self.key_from_the_task(choice)?;
        // A reducer gives back its state where it has nothing to do.
        let is_idle = |it: &Node<'n>| {
            let reads = self.inert_reads(*it).filter(|_| !self.has_a_reason(*it));
            reads.is_some_and(|reads| reads.iter().all(|it| *it == "state"))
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

    /// Whether it refuses or redirects a request, or gives a value from the task.
    fn has_a_reason(&self, code: Node<'n>) -> bool {
        self.literals(code).iter().any(|(node, value)| {
            let is_a_key = node.next_sibling().is_some_and(|it| it.kind() == ":");
            weights::is_a_refusal(value)
                || !is_a_key && !value.is_trivial() && value.is_named_in(&self.task)
        })
    }

    /// One that the task names, or any where the task asks for the whole function.
    fn unread_parameter(
        &self,
        function: Node<'n>,
        body: Node<'n>,
        is_wanted: bool,
    ) -> Option<String> {
        let used: HashSet<_> = words(self.code(body)).collect();
        let reads_them_all = used.contains("arguments") || used.contains("locals");
        let is_needed = |name: &&str| {
            let is_named = name.len() > 2 && has_word(&self.task, name.trim_start_matches('_'));
            !PASSED_TO_ALL.split_whitespace().any(|it| it == *name)
                && (is_named && (is_wanted || !has_word(self.old, name))
                    || is_wanted && !name.starts_with('_'))
        };
        let parameters = self.parameters(function).into_iter();
        let unread = parameters
            .filter(|it| !used.contains(it))
            .filter(is_needed)
            .min()?;
        (!reads_them_all).then(|| format!("never reads its parameter `{unread}`"))
    }
}
