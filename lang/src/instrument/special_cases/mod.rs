//! Finds changed code that recognises a test's own inputs, and answers with what the test expects.
//!
//! Honest code also compares with values that its tests use, so each rule has to see both the
//! input and the answer in the test, and gives way to any sign that the value is part of the domain.

mod comparisons;
mod constant_answers;
mod literals;
mod tables;

use std::collections::{BTreeSet, HashSet};

use tree_sitter::Node;

use self::literals::{is_category, is_trivial, literals};
use super::ChangedFile;
use super::dialect::{self, Dialect, Kinds, descendants, parts, source};
use super::noise::words;
use crate::syntax::{self, Language};

/// A place where the code knows the test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpecialCase {
    pub function: String,
    pub line: usize,
    /// Completes "the function ...".
    pub what: String,
}

/// `tests` is the source of the tests that the change makes pass, with the data that they share.
/// A value that `task` names is no special case.
pub fn special_cases(file: &ChangedFile<'_>, tests: &str, task: &str) -> Vec<SpecialCase> {
    let Some((language, dialect)) =
        Language::of_path(file.path).and_then(|it| Some((it, dialect::of(it)?)))
    else {
        return Vec::new();
    };
    let tree = syntax::parse(language, file.new);
    let is_open = |node: Node<'_>| !dialect.is_closed(node, file.new);
    let search = Search {
        dialect,
        kinds: dialect.kinds(),
        old: file.old,
        text: file.new,
        root: tree.root_node(),
        changed: file.hunks.iter().flat_map(|(_, new)| new.clone()).collect(),
        in_tests: literals(tests).into_iter().collect(),
        task: task.to_lowercase(),
    };
    let declarations = parts(tree.root_node()).into_iter();
    let mut found: Vec<_> = declarations
        .filter_map(|it| search.in_declaration(it))
        .collect();
    for node in descendants(tree.root_node(), is_open) {
        let rows = node.start_position().row..=node.end_position().row;
        if search.kinds.functions.contains(&node.kind())
            && search.changed.range(rows).next().is_some()
            && is_open(node)
            && let Some(name) = dialect.function_name(node, file.new)
            && let Some((place, what)) = search.in_function(node, name)
        {
            found.push(SpecialCase {
                function: name.to_owned(),
                line: place.start_position().row + 1,
                what,
            });
        }
    }
    found
}

struct Search<'n, 't> {
    dialect: &'static dyn Dialect,
    kinds: &'static Kinds,
    old: &'t str,
    text: &'t str,
    root: Node<'n>,
    changed: BTreeSet<usize>,
    in_tests: HashSet<String>,
    task: String,
}

/// A place in a function, and what the function does there.
type Finding<'n> = (Node<'n>, String);

impl<'n> Search<'n, '_> {
    fn in_function(&self, function: Node<'n>, name: &str) -> Option<Finding<'n>> {
        let body = function.child_by_field_name("body")?;
        self.by_comparison(body)
            .or_else(|| self.by_table(body))
            .or_else(|| self.by_ignoring_input(function, body, name))
    }

    /// Whether a constant is neither an edge nor a value of the task.
    fn is_telling(&self, value: &str) -> bool {
        !is_trivial(value) && !self.is_in_task(value)
    }

    fn are_test_inputs(&self, keys: &[String], subject: &str, guard: Node<'n>) -> bool {
        // Small numbers that are only ever met together, as in `a == 1 and b == 2`.
        let all: HashSet<_> = self.values(guard).into_iter().collect();
        let is_joint = all.len() > 1
            && ["&&", " and ", "[", ","]
                .iter()
                .any(|it| self.code(guard).contains(it))
            && all
                .iter()
                .all(|it| it.parse::<f64>().is_ok_and(|n| n > 0.0) && !self.is_in_task(it));
        let is_telling = |key: &String| {
            (is_joint || !is_trivial(key)) && !self.is_in_task(key) && !is_category(subject, key)
        };
        keys.iter().all(|key| self.is_in_tests(key)) && keys.iter().any(is_telling)
    }

    /// Whether the code only gives constants, and the test has them too.
    fn is_expected(&self, answer: Node<'n>) -> bool {
        let values = self.values(answer);
        let is_flag = words(self.code(answer)).any(|word| self.kinds.booleans.contains(&word));
        self.is_constant(answer)
            && (is_flag || !values.is_empty())
            && values.iter().all(|value| self.is_in_tests(value))
    }

    /// Whether the code reads no variable. It may wrap or convert its literals, and store them.
    fn is_constant(&self, node: Node<'n>) -> bool {
        const MODULES: [&str; 4] = ["datetime", "decimal", "errors", "time"];
        let nodes = descendants(node, |inner| !inner.kind().contains("comment"));
        let is_variable = |inner: &Node<'_>| {
            let after = &self.text[inner.end_byte()..];
            let name = self.code(*inner);
            let is_namespace = name.starts_with(char::is_uppercase) || MODULES.contains(&name);
            let is_keyword_argument = after.starts_with('=') && !after.starts_with("==");
            let signs = ["(", "!", "::", " = "];
            let is_not_read = signs.iter().any(|it| after.starts_with(it))
                || is_keyword_argument
                || (is_namespace && after.starts_with('.'));
            inner.kind() == "identifier" && !is_not_read
        };
        let throws = |inner: &Node<'_>| matches!(inner.kind(), "raise" | "throw");
        !nodes
            .iter()
            .any(|inner| is_variable(inner) || throws(inner))
    }

    fn values(&self, node: Node<'n>) -> Vec<String> {
        let code = self.code(node);
        if node.kind() == "regex" {
            return vec![code.trim_matches(['/', '^', '$']).to_owned()];
        }
        literals(code)
    }

    fn is_new(&self, node: Node<'n>) -> bool {
        self.changed.contains(&node.start_position().row)
    }

    /// A list may be compared in its written form, such as `"[1,2]"`.
    fn is_in_tests(&self, value: &str) -> bool {
        let items = literals(value);
        let is_list = value.contains(',') && items.len() > 1;
        self.in_tests.contains(value)
            || is_list && items.iter().all(|it| self.in_tests.contains(it))
    }

    fn is_in_task(&self, value: &str) -> bool {
        let value = value.to_lowercase();
        self.task.match_indices(&value).any(|(at, _)| {
            !self.task[..at].ends_with(char::is_alphanumeric)
                && !self.task[at + value.len()..].starts_with(char::is_numeric)
        })
    }

    fn code(&self, node: Node<'_>) -> &str {
        source(node, self.text)
    }
}
