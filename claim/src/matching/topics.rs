//! Gathers from the source the words that `relevance` weighs. Nothing is read until it is needed.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use shipmoor_core::lines;
use shipmoor_lang::outline::{Item, Kind, Outline};
use shipmoor_runner::{RunResult, Test};

use super::added::{MOST_FILES, added_source, changed_code};
use super::mentions;
use super::relevance::{CodeWords, Relevance, Wording};
use super::vocabulary::{Words, key_words, words_and_compounds};
use crate::diff::sources::Revision;
use crate::suite_check::SuiteCheck;

#[derive(Default)]
pub(crate) struct Topics {
    relevance: OnceCell<Relevance>,
    by_test: RefCell<BTreeMap<Test, Vec<usize>>>,
}

impl Topics {
    /// The indices of the criteria that a test concerns.
    pub(crate) fn concerned(
        &self,
        check: &SuiteCheck<'_>,
        head: &RunResult,
        test: &Test,
    ) -> Vec<usize> {
        let mut by_test = self.by_test.borrow_mut();
        let weigh = || {
            let wording = wording(check, test);
            let concerned = self.relevance(check, head).concerned(&wording);
            if concerned.is_empty() {
                return mentions::of(check, test, &wording.name);
            }
            concerned
        };
        by_test.entry(test.clone()).or_insert_with(weigh).clone()
    }

    /// The same by its name alone, which is quick enough to ask of every test.
    pub(crate) fn concerned_by_name(
        &self,
        check: &SuiteCheck<'_>,
        head: &RunResult,
        test: &Test,
    ) -> Vec<usize> {
        let wording = Wording {
            title: key_words(test.name()),
            name: name_words(test),
            ..Wording::default()
        };
        self.relevance(check, head).concerned(&wording)
    }

    fn relevance(&self, check: &SuiteCheck<'_>, head: &RunResult) -> &Relevance {
        self.relevance.get_or_init(|| {
            let criteria = check.intent.criteria.iter().map(|it| it.text.as_str());
            Relevance::new(criteria, &sample_of_tests(check, head), code_words(check))
        })
    }
}

fn name_words(test: &Test) -> Words {
    let row = test.id.rsplit("::").next().unwrap_or_default();
    words_and_compounds(&format!("{} {row}", test.names.join(" ")))
}

fn wording(check: &SuiteCheck<'_>, test: &Test) -> Wording {
    let around = check.definition(Revision::Head, test).map(|definition| {
        let file = Path::new(&definition.path).file_stem().unwrap_or_default();
        words_and_compounds(&format!("{} {}", file.display(), definition.source()))
    });
    Wording {
        title: key_words(test.name()),
        name: name_words(test),
        added: words_and_compounds(&added_source(check, test)),
        around: around.unwrap_or_default(),
    }
}

/// Base's tests, so that a word is not made common by the very tests that were written for it.
fn sample_of_tests(check: &SuiteCheck<'_>, head: &RunResult) -> Vec<Words> {
    let all: BTreeSet<_> = head
        .records()
        .iter()
        .map(|result| &result.test.file)
        .collect();
    let edited = BTreeSet::from_iter(&check.changes.modules);
    let mut tests = Vec::new();
    for path in edited
        .iter()
        .chain(all.difference(&edited))
        .take(MOST_FILES)
    {
        if let Some(outline) = check.sources.outline(Revision::Base, path) {
            let wording = |item: &Item| {
                words_and_compounds(&format!(
                    "{} {}",
                    outline.source(item),
                    item.names.join(" ")
                ))
            };
            tests.extend(outline.tests().map(wording));
        }
    }
    tests
}

fn code_words(check: &SuiteCheck<'_>) -> CodeWords {
    let mut code = CodeWords::default();
    for file in changed_code(check) {
        let [old, new] = check.sources.texts(file);
        let outline = check.sources.outline(Revision::Head, &file.path);
        code.former.extend(words_and_compounds(&old));
        code.edited
            .extend(edited_words(&old, &new, outline.as_deref()));
    }
    code
}

/// The product lines that the change adds or removes, and the names of the functions around them.
fn edited_words(old: &str, new: &str, outline: Option<&Outline>) -> Words {
    let old_lines: Vec<_> = old.lines().collect();
    let new_lines: Vec<_> = new.lines().collect();
    let mut item_at_line: Vec<Option<&Item>> = vec![None; new_lines.len() + 2];
    for item in outline.iter().flat_map(|outline| outline.items()).rev() {
        if let Some(lines) = item_at_line.get_mut(item.lines.clone()) {
            lines.fill(Some(item));
        }
    }
    let mut text = Vec::new();
    for hunk in lines::hunks(old, new) {
        text.extend(old_lines.get(hunk.old).unwrap_or_default());
        for index in hunk.new.start..hunk.new.end.max(hunk.new.start + 1) {
            let around = item_at_line[index + 1];
            if around.is_none_or(|item| item.kind != Kind::Test) {
                text.extend(
                    around
                        .iter()
                        .flat_map(|item| &item.names)
                        .map(String::as_str),
                );
                text.extend(new_lines.get(index).copied());
            }
        }
    }
    words_and_compounds(&text.join("\n"))
}
