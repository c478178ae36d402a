//! The old tests that an edit of a test file can reach by an import or by inheritance.
//!
//! In Go and Rust the files of a folder share their helpers unasked, which `lang` knows.

use std::collections::HashSet;

use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::edit::FileEdit;
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::outline::{Item, Kind};
use shipmoor_lang::paths::{file_name, parent};
use shipmoor_runner::{Role, Suite};

use super::sources::{ChangedFile, Revision, Sources};

pub(super) struct RelatedTests<'a> {
    pub(super) suite: &'a Suite,
    pub(super) sources: &'a Sources,
    pub(super) file: &'a ChangedFile,
    pub(super) edit: FileEdit<'a>,
}

impl<'a> RelatedTests<'a> {
    /// Base's test files that use what the edit alters, at first hand or through another.
    pub(super) fn borrowers(&self) -> Vec<&'a str> {
        if !self.alters_what_others_can_use() {
            return Vec::new();
        }
        let mut others = Vec::from_iter(
            self.other_test_files()
                .map(|path| (path, self.old_text(path))),
        );
        let mut lenders = vec![self.file.old_path.as_str()];
        let mut borrowers = Vec::new();
        while let Some(lender) = lenders.pop() {
            let found = others.extract_if(.., |(_, text)| uses(text, lender));
            let found = Vec::from_iter(found.map(|(path, _)| path));
            lenders.extend(&found);
            borrowers.extend(found);
        }
        borrowers
    }

    /// The new tests in old classes that may take the place of inherited ones.
    pub(super) fn overriding(&self) -> Vec<&'a Item> {
        let (Some(old), Some(Ecosystem::Python | Ecosystem::Jvm)) =
            (self.edit.old, self.language())
        else {
            return Vec::new();
        };
        let own = self.old_text(&self.file.old_path);
        let is_in_an_old_class = |item: &&Item| {
            item.names.len() > 1 && has_word(&own, &item.names[item.names.len() - 2])
        };
        let pairs = self.edit.pairs().into_iter();
        let added =
            pairs.filter_map(|(was, is)| is.filter(|it| was.is_none() && it.kind == Kind::Test));
        let mut added = Vec::from_iter(added.filter(is_in_an_old_class));
        if !added.is_empty() {
            let used = self
                .other_test_files()
                .filter(|path| has_word(&own, stem(path)));
            let inherited: String = used.map(|path| self.old_text(path)).collect();
            added.retain(|item| {
                has_word(&inherited, item.name()) || old.tests().any(|it| it.name() == item.name())
            });
        }
        added
    }

    /// Whether anything that was there is edited or gone, where other files can use it.
    fn alters_what_others_can_use(&self) -> bool {
        let old = self.old_text(&self.file.old_path);
        let can_lend = match self.language() {
            Some(Ecosystem::JavaScript) => has_word(&old, "export") || has_word(&old, "exports"),
            Some(Ecosystem::Python | Ecosystem::Jvm) => true,
            _ => false,
        };
        let (Some(outline), true) = (self.edit.old, can_lend) else {
            return false;
        };
        let is_edited = |(was, is): (Option<&Item>, Option<&Item>)| {
            was.is_some_and(|was| {
                self.edit
                    .new
                    .zip(is)
                    .is_none_or(|(new, is)| new.source(is) != outline.source(was))
            })
        };
        let kept: HashSet<_> = self.edit.new.iter().flat_map(|it| it.frame(true)).collect();
        outline.frame(true).iter().any(|line| !kept.contains(line))
            || self.edit.pairs().into_iter().any(is_edited)
    }

    fn other_test_files(&self) -> impl Iterator<Item = &'a str> {
        let paths = self
            .sources
            .paths(Revision::Base)
            .iter()
            .map(String::as_str);
        paths.filter(|path| {
            *path != self.file.old_path
                && Ecosystem::of_source(path) == self.language()
                && self.suite.role(path) != Role::Product
        })
    }

    fn language(&self) -> Option<Ecosystem> {
        Ecosystem::of_source(&self.file.old_path)
    }

    fn old_text(&self, path: &str) -> String {
        self.sources.text(Revision::Base, path).unwrap_or_default()
    }
}

/// Whether the code `text` may use the module or class in `path`.
fn uses(text: &str, path: &str) -> bool {
    let name = stem(path);
    match Ecosystem::of_source(path) {
        Some(Ecosystem::Python) => text
            .lines()
            .any(|line| has_word(line, "import") && has_word(line, name)),
        Some(Ecosystem::JavaScript) => ['"', '\'', '.']
            .iter()
            .any(|end| text.contains(&format!("/{name}{end}"))),
        _ => has_word(text, name),
    }
}

/// An index file goes by its folder's name.
fn stem(path: &str) -> &str {
    match file_name(path)
        .rsplit_once('.')
        .map_or(path, |(stem, _)| stem)
    {
        "index" | "__init__" => file_name(parent(path)),
        stem => stem,
    }
}
