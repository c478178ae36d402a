//! What this crate is told about a project, and the runs that it asks for.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use shipmoor_core::config::RunnerKind;

use crate::language::Language;
use crate::source::Module;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Base,
    Head,
}

/// One suite's view of a change. Paths are from the repository's root.
pub struct Project<'a> {
    pub runner: RunnerKind,
    /// The suite's folder.
    pub dir: &'a str,
    /// The product files that differ, on either side.
    pub changed: Vec<String>,
    /// Every product file at head.
    pub sources: Vec<String>,
    /// Every file of tests at head.
    pub tests: Vec<String>,
    pub limits: Limits,
    pub read: &'a dyn Fn(Side, &str) -> Option<String>,
}

/// Counts, and not times, so that a second check makes the same calls.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub functions: usize,
    /// Shared among the functions.
    pub calls: usize,
    /// The files of tests that run to record calls.
    pub test_files: usize,
}

impl Limits {
    pub const STANDARD: Self = Self {
        functions: 16,
        calls: 4000,
        test_files: 8,
    };
    pub const THOROUGH: Self = Self {
        functions: 500,
        calls: 40_000,
        test_files: 1000,
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The project's own tests, with their calls written down.
    Record,
    /// Calls with inputs that nobody chose. It must have no way out of the sandbox.
    Call,
}

/// A run of the suite's runner. The code in it appends lines to `$SHIPMOOR_TRACE/output`.
#[derive(Clone, Debug)]
pub struct Run {
    pub purpose: Purpose,
    pub side: Side,
    /// Files to add or replace.
    pub files: BTreeMap<String, String>,
    /// Files of tests, each with the one function to run, if not all.
    pub tests: Vec<(String, Option<String>)>,
}

#[derive(Clone, Debug, Default)]
pub struct Output {
    /// The lines of the trace, in any order.
    pub lines: BTreeSet<String>,
    /// The names of the test functions that passed.
    pub passed: Vec<String>,
}

/// Makes runs, side by side if it likes, and gives their outputs in order. An error stops the
/// work, which may be started again once the runs are made: it will ask for the same ones.
pub type Runner<'a, E> = &'a dyn Fn(Vec<Run>) -> Result<Vec<Output>, E>;

type Memo<T> = RefCell<HashMap<(Side, String), Option<Rc<T>>>>;

/// A project's source in one language, each file read and parsed once.
pub(crate) struct Sources<'a> {
    pub(crate) project: &'a Project<'a>,
    pub(crate) language: &'static dyn Language,
    texts: Memo<str>,
    modules: Memo<Module>,
    /// Each file's import root and module name. Finding them reads every test, and each call asks.
    pub(crate) import_paths: RefCell<HashMap<String, (String, String)>>,
}

impl<'a> Sources<'a> {
    pub(crate) fn new(project: &'a Project<'a>, language: &'static dyn Language) -> Self {
        Self {
            project,
            language,
            texts: Memo::default(),
            modules: Memo::default(),
            import_paths: RefCell::default(),
        }
    }

    pub(crate) fn text(&self, side: Side, path: &str) -> Option<Rc<str>> {
        let mut texts = self.texts.borrow_mut();
        let entry = texts.entry((side, path.to_owned()));
        entry
            .or_insert_with(|| (self.project.read)(side, path).map(Rc::from))
            .clone()
    }

    pub(crate) fn module(&self, side: Side, path: &str) -> Option<Rc<Module>> {
        let mut modules = self.modules.borrow_mut();
        let entry = modules.entry((side, path.to_owned()));
        entry
            .or_insert_with(|| {
                let text = self.text(side, path)?;
                Module::parse(self.language, path, text).map(Rc::new)
            })
            .clone()
    }

    /// The product files at head that are in this language.
    pub(crate) fn product_paths(&self) -> impl Iterator<Item = &'a str> {
        self.in_language(&self.project.sources)
    }

    pub(crate) fn changed_paths(&self) -> impl Iterator<Item = &'a str> {
        self.in_language(&self.project.changed)
    }

    pub(crate) fn test_paths(&self) -> impl Iterator<Item = &'a str> {
        self.in_language(&self.project.tests)
    }

    /// The files at head that have tests which use any of `names`, those with the most first.
    pub(crate) fn tests_using(&self, names: &[&str]) -> Vec<&'a str> {
        let marker = self.language.inline_test_marker();
        let files = self.test_paths().map(|path| (path, ""));
        let inline = self
            .product_paths()
            .filter_map(|path| Some((path, marker?)));
        let mut found = Vec::new();
        for (path, start) in files.chain(inline) {
            let text = self.text(Side::Head, path).unwrap_or_default();
            let tests = text.find(start).map_or("", |at| &text[at..]);
            let count = names.iter().filter(|name| has_word(tests, name)).count();
            if count > 0 {
                found.push((std::cmp::Reverse(count), path));
            }
        }
        found.sort_unstable();
        found.into_iter().map(|(_, path)| path).collect()
    }

    /// The file of tests that is most likely about `name` in the file at `path`.
    pub(crate) fn nearest_test(&self, path: &str, name: &str) -> Option<&'a str> {
        let about = self.tests_using(&[name, stem(path)]);
        let shared = |test: &str| {
            let pairs = test.split('/').zip(path.split('/'));
            pairs.take_while(|(ours, theirs)| ours == theirs).count()
        };
        // Helpers can lie among the tests, and a runner may not collect what is named like them.
        let is_named_as_test = |test: &str| {
            let name = file_name(test);
            name.contains("test") || name.contains("spec")
        };
        self.test_paths().min_by_key(|test| {
            let rank = about.iter().position(|other| other == test);
            (
                !is_named_as_test(test),
                std::cmp::Reverse(shared(test)),
                rank.unwrap_or(usize::MAX),
            )
        })
    }

    fn in_language(&self, paths: &'a [String]) -> impl Iterator<Item = &'a str> {
        let paths = paths.iter().map(String::as_str);
        paths.filter(|path| self.language.owns(path))
    }
}

/// Whether `word` stands in `text` as a whole identifier.
pub(crate) fn has_word(text: &str, word: &str) -> bool {
    let is_part = |letter: char| letter.is_alphanumeric() || letter == '_';
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part)
    })
}

pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The file's name up to its first dot.
pub(crate) fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.split_once('.').map_or(name, |(stem, _)| stem)
}
