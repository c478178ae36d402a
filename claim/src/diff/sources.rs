//! The files of base and head, each parsed once, and the way from a test's result to its source.
//!
//! Both trees are immutable, so a read always gives the same answer. A read that fails gives
//! nothing and is remembered: [`Sources::finish`] then fails the whole check.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};
use shipmoor_core::change::Change;
use shipmoor_core::files::Files;
use shipmoor_core::{Error, Result, lines};
use shipmoor_lang::edit::{self, FileEdit};
use shipmoor_lang::files::is_shipped_code;
use shipmoor_lang::outline::{Item, Kind, Outline, Token};
use shipmoor_lang::syntax::Language;
use shipmoor_runner::{Suite, Test, looks_like_a_test};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Revision {
    Base,
    Head,
}

/// One file of the change.
#[derive(Clone, Debug)]
pub(crate) struct ChangedFile {
    /// At head, or at base if the file was deleted.
    pub(crate) path: String,
    /// At base, or at head if the file is new.
    pub(crate) old_path: String,
    pub(crate) is_new: bool,
    pub(crate) is_deleted: bool,
}

/// A line of a file at head.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub(crate) path: String,
    pub(crate) line: usize,
}

pub(crate) struct Sources {
    pub(crate) changed: Vec<ChangedFile>,
    /// How many changed files lie outside the folder that is checked.
    pub(crate) unchecked_files: usize,
    base: Tree,
    head: Tree,
    first_error: Mutex<Option<Error>>,
}

struct Tree {
    files: Files,
    paths: OnceLock<Vec<String>>,
    outlines: Mutex<HashMap<String, Option<Arc<Outline>>>>,
}

/// Both outlines of a changed file.
pub(crate) struct Outlines<'a> {
    path: &'a str,
    pub(crate) old: Option<Arc<Outline>>,
    pub(crate) new: Option<Arc<Outline>>,
}

/// Where a test is defined. A name that is defined twice has two items, and the last one runs.
pub(crate) struct Definition {
    pub(crate) path: String,
    pub(crate) outline: Arc<Outline>,
    pub(crate) items: Vec<Item>,
}

impl Sources {
    pub(crate) fn of(change: &Change) -> Result<Self> {
        let (tests_outside, others_outside) = super::scope::outside(change)?;
        let changed = change
            .files
            .iter()
            .chain(&tests_outside)
            .map(|file| ChangedFile {
                path: file.path.clone(),
                old_path: file.old_path().to_owned(),
                is_new: file.old.is_none(),
                is_deleted: file.new.is_none(),
            });
        Ok(Self {
            unchecked_files: others_outside.len(),
            ..Self::between(change.base(), change.head(), changed.collect())
        })
    }

    /// See [`Suite::unit_of`].
    pub(crate) fn unit_of<'p>(&self, suite: &Suite, path: &'p str) -> &'p str {
        suite.unit_of(path, |other| self.contains(Revision::Head, other))
    }

    pub(crate) fn between(base: Files, head: Files, changed: Vec<ChangedFile>) -> Self {
        let tree = |files| Tree {
            files,
            paths: OnceLock::new(),
            outlines: Mutex::default(),
        };
        Self {
            changed,
            unchecked_files: 0,
            base: tree(base),
            head: tree(head),
            first_error: Mutex::default(),
        }
    }

    /// Fails if any read did, since whatever was concluded from it is unsound.
    pub(crate) fn finish(&self) -> Result<()> {
        let mut error = self
            .first_error
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        error.take().map_or(Ok(()), Err)
    }

    pub(crate) fn paths(&self, revision: Revision) -> &[String] {
        let tree = self.tree(revision);
        tree.paths
            .get_or_init(|| self.or_default(tree.files.paths()))
    }

    /// Whether `path` is a file or a folder.
    pub(crate) fn contains(&self, revision: Revision, path: &str) -> bool {
        self.or_default(self.tree(revision).files.contains(path))
    }

    /// `None` if there is no such file, or it is not text.
    pub(crate) fn text(&self, revision: Revision, path: &str) -> Option<String> {
        let content = self.tree(revision).files.read(path);
        self.or_default(content.map(|content| content.text()))
    }

    /// A changed file's text before and after, empty where there is none.
    pub(crate) fn texts(&self, file: &ChangedFile) -> [String; 2] {
        let old = self.text(Revision::Base, &file.old_path);
        let new = self.text(Revision::Head, &file.path);
        [old.unwrap_or_default(), new.unwrap_or_default()]
    }

    /// The lines that the change adds to a file, each with its number.
    pub(crate) fn added_lines(&self, file: &ChangedFile) -> Vec<(usize, String)> {
        let [old, new] = self.texts(file);
        let added = lines::added(&old, &new).into_iter();
        added
            .map(|(number, line)| (number, line.to_owned()))
            .collect()
    }

    /// A file's text at head, line for line, without the comments of a language that we parse.
    pub(crate) fn code(&self, path: &str) -> String {
        match self.outline(Revision::Head, path) {
            Some(outline) => outline.without_comments(),
            None => self.text(Revision::Head, path).unwrap_or_default(),
        }
    }

    /// The source files of the product at head.
    pub(crate) fn product_sources(&self) -> impl Iterator<Item = &String> {
        let paths = self.paths(Revision::Head).iter();
        paths.filter(|path| is_shipped_code(path) && !looks_like_a_test(path))
    }

    pub(crate) fn is_changed(&self, path: &str) -> bool {
        self.changed.iter().any(|file| file.path == path)
    }

    /// `None` if there is no such file, or it is not source in a language that we parse.
    pub(crate) fn outline(&self, revision: Revision, path: &str) -> Option<Arc<Outline>> {
        Language::of_path(path)?;
        let outlines = &self.tree(revision).outlines;
        let mut outlines = outlines.lock().unwrap_or_else(PoisonError::into_inner);
        let parse = || Outline::of(path, self.text(revision, path)?).map(Arc::new);
        outlines
            .entry(path.to_owned())
            .or_insert_with(parse)
            .clone()
    }

    pub(crate) fn outlines<'a>(&self, file: &'a ChangedFile) -> Outlines<'a> {
        Outlines {
            path: &file.path,
            old: self.outline(Revision::Base, &file.old_path),
            new: self.outline(Revision::Head, &file.path),
        }
    }

    /// Looks in the test's own file, or in `fallback` where the runner names none.
    pub(crate) fn definition(
        &self,
        revision: Revision,
        test: &Test,
        fallback: &[String],
    ) -> Option<Definition> {
        let named = test.source.iter().map(|(path, _)| path).chain([&test.file]);
        let fallback = fallback.iter().filter(|_| test.file.is_empty());
        named.chain(fallback).find_map(|path| {
            let outline = self.outline(revision, path)?;
            let items = outline.tests().filter(|item| defines(path, item, test));
            let mut items: Vec<_> = items.cloned().collect();
            if test.is_program() && test.source.as_ref().is_some_and(|(own, _)| own == path) {
                items.push(outline.as_one_test());
            }
            (!items.is_empty()).then(|| Definition {
                path: path.clone(),
                outline,
                items,
            })
        })
    }

    fn tree(&self, revision: Revision) -> &Tree {
        match revision {
            Revision::Base => &self.base,
            Revision::Head => &self.head,
        }
    }

    fn or_default<T: Default>(&self, read: Result<T>) -> T {
        read.unwrap_or_else(|error| {
            let mut first = self
                .first_error
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            first.get_or_insert(error);
            T::default()
        })
    }
}

impl Place {
    pub(crate) fn new(path: &str, line: usize) -> Self {
        let path = path.to_owned();
        Self { path, line }
    }
}

impl ChangedFile {
    pub(crate) fn is_renamed(&self) -> bool {
        self.path != self.old_path
    }
}

impl Outlines<'_> {
    pub(crate) fn edit(&self) -> FileEdit<'_> {
        FileEdit {
            path: self.path,
            old: self.old.as_deref(),
            new: self.new.as_deref(),
        }
    }
}

impl Definition {
    /// Its source, then the lines of its file that belong to no test.
    pub(crate) fn with_frame(&self, is_test_file: bool) -> String {
        let frame = self.outline.frame(is_test_file);
        format!("{}\n{}\n", self.source(), frame.join("\n"))
    }

    pub(crate) fn item(&self) -> &Item {
        &self.items[self.items.len() - 1]
    }

    pub(crate) fn source(&self) -> &str {
        self.outline.source(self.item())
    }

    pub(crate) fn tokens(&self) -> Vec<Token<'_>> {
        self.outline.body_tokens(self.item())
    }

    /// What it is given from outside its body: its rows, and the module's values that it names.
    pub(crate) fn inputs(&self) -> Vec<Token<'_>> {
        let item = self.item();
        let mut inputs = self.outline.header_tokens(item);
        inputs.retain(|token| token.text != item.name());
        let names: HashSet<_> = inputs
            .iter()
            .chain(&self.tokens())
            .map(|it| it.text)
            .collect();
        let values = self
            .outline
            .items()
            .iter()
            .filter(|it| it.kind == Kind::Value);
        for value in values.filter(|it| names.contains(it.name())) {
            inputs.extend(self.outline.body_tokens(value));
        }
        inputs
    }

    /// Whether it is marked as a known failure, so that its pass means that it fails.
    pub(crate) fn is_expected_to_fail(&self) -> bool {
        self.item().is_inverted && edit::inversion_marks_a_failure(&self.path)
    }
}

/// A transpiler can shift lines, so a line alone decides only for a test named at run time.
fn defines(path: &str, item: &Item, test: &Test) -> bool {
    let holds_line = test
        .source
        .as_ref()
        .is_some_and(|(file, line)| file == path && item.lines.contains(line));
    let mut windows = test.names.windows(item.names.len());
    windows.any(|window| window == item.names)
        || (holds_line && (item.has_dynamic_name || item.name() == test.name()))
}
