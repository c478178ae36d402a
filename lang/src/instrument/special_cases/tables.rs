//! A new table whose rows are the test's inputs with their answers.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::{Finding, Search, SpecialCase};
use crate::instrument::dialect::{descendants, parts};
use crate::instrument::noise::{pattern, words};

impl<'n> Search<'n, '_> {
    pub(super) fn by_table(&self, body: Node<'n>) -> Option<Finding<'n>> {
        let subject = self.looked_up(body)?;
        let table = self
            .tables(body)
            .find(|it| self.is_answer_key(*it, subject))?;
        let what = "looks the test's own inputs up in a table";
        Some((table, what.to_owned()))
    }

    /// A table that only another file can be using.
    pub(super) fn in_declaration(&self, declaration: Node<'n>) -> Option<SpecialCase> {
        let name = self.declared_name(declaration)?;
        let is_used_here = words(self.text).filter(|word| *word == name).count() > 1;
        let table = self
            .tables_in(declaration)
            .next()
            .filter(|_| !is_used_here)?;
        let has_rows = parts(table).len() > 1;
        let is_by_number = parts(table).iter().all(|row| match parts(*row)[..] {
            [key, answer] => {
                self.code(key).starts_with(char::is_numeric) && self.is_computed_text(answer)
            }
            _ => false,
        });
        (has_rows && (is_by_number || self.is_answer_key(table, name))).then(|| SpecialCase {
            function: name.to_owned(),
            line: table.start_position().row + 1,
            what: "lists the test's own inputs with their answers".to_owned(),
        })
    }

    /// The wholly new literal collections in the function, or in a declaration that it names.
    pub(super) fn tables(&self, body: Node<'n>) -> impl Iterator<Item = Node<'n>> {
        let used: HashSet<_> = words(self.code(body)).collect();
        let mut homes = parts(self.root);
        homes.retain(|it| {
            self.declared_name(*it)
                .is_some_and(|name| used.contains(name))
        });
        homes.push(body);
        homes.into_iter().flat_map(|home| self.tables_in(home))
    }

    /// The name that a statement at the top of the file binds.
    fn declared_name(&self, declaration: Node<'n>) -> Option<&str> {
        const KEYWORDS: [&str; 6] = ["const", "let", "var", "static", "export", "pub"];
        let (head, _) = self.code(declaration).split_once('=')?;
        let is_binding = !head.contains(['(', '\n']) || head.starts_with("const");
        words(head).find(|word| is_binding && !KEYWORDS.contains(word))
    }

    fn tables_in(&self, home: Node<'n>) -> impl Iterator<Item = Node<'n>> {
        descendants(home, |it| !self.kinds.collections.contains(&it.kind()))
            .into_iter()
            .filter(|node| self.kinds.collections.contains(&node.kind()))
            .filter(|node| {
                let mut rows = node.start_position().row..=node.end_position().row;
                rows.all(|row| self.changed.contains(&row))
            })
    }

    /// What the function picks a row of some table by.
    fn looked_up(&self, body: Node<'n>) -> Option<&str> {
        static LOOK_UP: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"[\w})\]](?:\[|\.get\(&?)(?:tuple|str|String|JSON\.stringify)?\(*([a-z_][\w.]*)|== \*?([a-z_]\w*)",
            )
        });
        let found = LOOK_UP.captures(self.code(body))?;
        Some(found.get(1).or(found.get(2))?.as_str())
    }

    /// Whether every row is an input of the tests with its answer.
    fn is_answer_key(&self, table: Node<'n>, subject: &str) -> bool {
        let mut keys = Vec::new();
        for row in parts(table) {
            let [key, answer] = parts(row)[..] else {
                return false;
            };
            if !self.is_expected(answer) || key.kind().ends_with("identifier") {
                return false;
            }
            keys.extend(self.values(key));
        }
        self.are_test_inputs(&keys, subject, table)
    }

    /// Whether it is text with a figure in it, such as `1.5 KiB`, that the test expects.
    fn is_computed_text(&self, answer: Node<'n>) -> bool {
        let has_figure = |it: &String| it.starts_with(char::is_numeric) && !self.is_in_task(it);
        self.kinds.strings.contains(&answer.kind())
            && self.is_expected(answer)
            && self.values(answer).iter().all(has_figure)
    }
}
