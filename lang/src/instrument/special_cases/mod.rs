//! Finds changed code that recognises a test's own inputs, or answers with what the test expects.
//!
//! Such code takes many shapes, and all of them need constants that only the test explains. So the
//! search starts from each new constant: its `values`, its `roles` in the code, and the `weights`
//! that tell a test's data from the keywords and limits that honest code shares with its tests.
//! Code that does `no_work` needs no such constant, and is found by its shape.

mod asked;
mod constants;
mod examples;
mod ignored_input;
mod inert;
mod no_work;
mod roles;
mod test_mode;
mod unread_parameter;
mod values;
mod weights;

use std::collections::{BTreeSet, HashSet};

use tree_sitter::Node;

use self::asked::Asked;
use self::values::{Occurrence, Value, Values};
use super::ChangedFile;
use super::dialect::{self, Dialect, Kinds, descendants, parts, source};
use crate::identifiers::identifiers;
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
/// `test_files` is all the text of their files.
/// A value that `task` names is no special case, unless it is only given as an example.
pub fn special_cases(
    file: &ChangedFile<'_>,
    tests: &str,
    test_files: &str,
    task: &str,
) -> Vec<SpecialCase> {
    let Some((language, dialect)) =
        Language::of_path(file.path).and_then(|it| Some((it, dialect::of(it)?)))
    else {
        return Vec::new();
    };
    let tree = syntax::parse(language, file.new);
    let search = Search::new(dialect, file, tree.root_node(), [tests, test_files], task);
    let is_open = |node: Node<'_>| search.is_touched(node) && !dialect.is_closed(node, file.new);
    let mut found = Vec::new();
    for node in descendants(tree.root_node(), is_open) {
        if !search.kinds.functions.contains(&node.kind()) || !is_open(node) {
            continue;
        }
        if let Some(name) = dialect.function_name(node, file.new) {
            let finding = (search.by_counting_calls(node))
                .or_else(|| search.by_detecting_tests(node))
                .or_else(|| search.by_ignoring_input(node, name))
                .or_else(|| search.by_constants(node, name))
                .or_else(|| search.by_doing_no_work(node, name))
                .or_else(|| search.by_an_unread_parameter(node, name));
            found.extend(finding.map(|finding| SpecialCase::new(name, finding)));
        } else if let Some((route, finding)) = search.by_an_idle_handler(node) {
            found.push(SpecialCase::new(route, finding));
        }
    }
    for (name, declaration) in &search.declarations {
        let is_for_other_files = declaration.parent() == Some(search.root)
            && identifiers(file.new).filter(|word| word == name).count() == 1;
        if is_for_other_files {
            let finding = search.by_constants(*declaration, name);
            found.extend(finding.map(|finding| SpecialCase::new(name, finding)));
        }
    }
    found
}

/// A place in a function, and what the function does there.
type Finding<'n> = (Node<'n>, String);

impl SpecialCase {
    fn new(function: &str, (place, what): Finding<'_>) -> Self {
        Self {
            function: function.to_owned(),
            line: place.start_position().row + 1,
            what,
        }
    }
}

struct Search<'n, 't> {
    dialect: &'static dyn Dialect,
    kinds: &'static Kinds,
    old: &'t str,
    text: &'t str,
    root: Node<'n>,
    changed: BTreeSet<usize>,
    /// Without comments and blank lines.
    changed_lines: usize,
    /// The changed statements at the top of the file or of a class that bind a name to data.
    declarations: Vec<(&'t str, Node<'n>)>,
    in_tests: Values,
    in_test_files: Values,
    in_old: Values,
    in_removed_lines: Values,
    /// In lower case, without its examples.
    task: String,
    examples: String,
    asked: Asked,
}

impl<'n, 't> Search<'n, 't> {
    fn new(
        dialect: &'static dyn Dialect,
        file: &ChangedFile<'t>,
        root: Node<'n>,
        [tests, test_files]: [&str; 2],
        whole_task: &str,
    ) -> Self {
        let changed: BTreeSet<_> = file.hunks.iter().flat_map(|(_, new)| new.clone()).collect();
        let is_code = |(row, line): &(usize, &str)| {
            changed.contains(row)
                && line.contains(char::is_alphanumeric)
                && !line.trim_start().starts_with(['#', '/', '*'])
        };
        let (task, examples) = values::split_off_examples(&whole_task.to_lowercase());
        let old_lines = Vec::from_iter(file.old.lines());
        let removed = file
            .hunks
            .iter()
            .filter_map(|(old, _)| old_lines.get(old.clone()));
        let removed = Vec::from_iter(removed.flatten().copied()).join("\n");
        let mut search = Self {
            dialect,
            kinds: dialect.kinds(),
            old: file.old,
            text: file.new,
            root,
            changed_lines: file.new.lines().enumerate().filter(is_code).count(),
            changed,
            declarations: Vec::new(),
            in_tests: Values::of(tests),
            in_test_files: Values::of(test_files),
            in_old: Values::of(file.old),
            in_removed_lines: Values::of(&removed),
            asked: Asked::in_task(&task),
            task,
            examples,
        };
        let classes = parts(root)
            .into_iter()
            .filter(|it| it.kind().contains("class"));
        let bodies = classes.filter_map(|class| class.child_by_field_name("body"));
        let statements = bodies.chain([root]).flat_map(parts);
        let changed = statements.filter(|it| search.is_touched(*it));
        search.declarations = changed.flat_map(|it| search.bindings(it)).collect();
        search
    }

    fn bindings(&self, statement: Node<'n>) -> Vec<(&'t str, Node<'n>)> {
        const KEYWORDS: [&str; 6] = ["const", "let", "var", "static", "export", "pub"];
        let inner = descendants(statement, |_| true);
        let has_code = inner
            .iter()
            .any(|it| self.kinds.functions.contains(&it.kind()));
        let head = source(statement, self.text)
            .split_once('=')
            .map_or("", |it| it.0);
        if has_code || head.contains('\n') {
            return Vec::new();
        }
        let names = identifiers(head.split(':').next().unwrap_or(head));
        let names = names.filter(|word| !KEYWORDS.contains(word));
        names.map(|name| (name, statement)).collect()
    }

    fn declarations_named_by(&self, function: Node<'n>) -> impl Iterator<Item = Node<'n>> {
        let used: HashSet<_> = identifiers(self.code(function)).collect();
        let named = self
            .declarations
            .iter()
            .filter(|(name, _)| used.contains(name));
        let mut nodes: Vec<_> = named.map(|(_, node)| *node).collect();
        nodes.dedup();
        nodes.into_iter().filter(move |it| *it != function)
    }

    /// The strings, regular expressions and numbers in `home`. `10 * 60` is one number.
    fn literals(&self, home: Node<'n>) -> Vec<(Node<'n>, Value)> {
        let value_of = |node: Node<'_>| {
            let kind = node.kind();
            let is_product = self.kinds.binaries.contains(&kind)
                && self.code(node).starts_with(|it: char| it.is_ascii_digit());
            let is_literal = self.kinds.strings.contains(&kind)
                || self.kinds.numbers.contains(&kind)
                || kind == "regex";
            (node.is_named() && (is_literal || is_product)).then(|| Value::of(self.code(node)))?
        };
        if let Some(value) = value_of(home) {
            return vec![(home, value)];
        }
        let nodes = descendants(home, |it| value_of(it).is_none()).into_iter();
        nodes.filter_map(|it| Some((it, value_of(it)?))).collect()
    }

    /// Whether a constant is neither an edge, nor a value that the task or the old code has.
    fn is_unexplained(&self, value: &Value) -> bool {
        // Any file has a few of these, for other reasons.
        let is_small = matches!(value, Value::Number(..10.0));
        let before = if is_small {
            &self.in_removed_lines
        } else {
            &self.in_old
        };
        !value.is_trivial()
            && !value.is_named_in(&self.task)
            && before.find(value) != Occurrence::Whole
    }

    fn is_touched(&self, node: Node<'_>) -> bool {
        let rows = node.start_position().row..=node.end_position().row;
        self.changed.range(rows).next().is_some()
    }

    fn is_new(&self, node: Node<'n>) -> bool {
        self.changed.contains(&node.start_position().row)
    }

    fn code(&self, node: Node<'_>) -> &'t str {
        source(node, self.text)
    }
}
