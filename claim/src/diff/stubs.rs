//! Head with its new names in place and nothing behind them.
//!
//! A test that fails on base only because a name is missing has tested nothing yet. It is a witness
//! only if it fails here too.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use shipmoor_lang::assertions;
use shipmoor_lang::edit::{self, FileEdit};
use shipmoor_lang::files::{FileKind, is_source_code};
use shipmoor_lang::identifiers::identifiers;
use shipmoor_lang::outline::{Edit, Item, Kind, Outline, Token};

use super::sources::{Definition, Outlines, Revision, Sources};

/// The new text of some files, by path.
pub(crate) type FileTexts = Arc<BTreeMap<String, String>>;

#[derive(PartialEq)]
pub(crate) struct StubbedTree {
    pub(crate) files: FileTexts,
    /// It takes out old behaviour too, so a test can fail on it that does not need the change.
    pub(crate) empties_old_functions: bool,
}

#[derive(Default)]
pub(crate) struct Stubbed {
    /// The most faithful first. A later one is for when an earlier one does not build.
    pub(crate) trees: Vec<StubbedTree>,
    /// The words that the change brings to product code and that have something behind them.
    new_words: HashSet<String>,
    new_functions: HashSet<String>,
    /// The new functions that only say that they are not written.
    placeholders: HashSet<String>,
    /// The change adds code that has no body to stub: a derive, or source that we cannot parse.
    adds_unseen_code: bool,
}

/// The ways to take the change out of one file, while its names stay.
#[derive(Default)]
struct FileStubs {
    new_functions: Vec<Edit>,
    new_values: Vec<Edit>,
    old_bodies: Vec<Edit>,
    edited_functions: Vec<Edit>,
}

impl Stubbed {
    pub(crate) fn of(sources: &Sources, is_product: impl Fn(&str) -> bool) -> Self {
        let files: Vec<_> = sources
            .changed
            .iter()
            .filter(|it| is_product(&it.path))
            .collect();
        let outlines: Vec<_> = files.iter().map(|file| sources.outlines(file)).collect();
        let moved = removed_bodies(&outlines);

        let mut stubbed = Self::default();
        let mut stubs = Vec::new();
        for (file, outlines) in files.iter().zip(&outlines) {
            let Some(new) = outlines.new.as_deref() else {
                stubbed.adds_unseen_code |=
                    is_source_code(&file.path) && !sources.added_lines(file).is_empty();
                continue;
            };
            stubs.push((&file.path, new, stubbed.add(outlines.edit(), new, &moved)));
            let text = sources.text(Revision::Head, &file.path).unwrap_or_default();
            for name in edit::empty_types(&file.path, &text) {
                stubbed.new_words.remove(name);
            }
        }

        let tree = |choose: &dyn Fn(&FileStubs) -> Vec<Edit>| -> FileTexts {
            let edited = stubs.iter().filter_map(|(path, outline, stubs)| {
                let edits = choose(stubs);
                (!edits.is_empty()).then(|| ((*path).clone(), outline.edited(edits)))
            });
            Arc::new(edited.collect())
        };
        let mut faithful =
            tree(&|it| [&it.new_functions[..], &it.new_values, &it.old_bodies].concat());
        if !faithful.is_empty() {
            // An edit to a schema or a template is a part of the change as much as one to code.
            let data = files.iter().filter(|it| {
                FileKind::of(&it.path).is_none() && !is_source_code(&it.path) && !it.is_deleted
            });
            let old = data
                .filter_map(|it| Some((it.path.clone(), sources.text(Revision::Base, &it.path)?)));
            Arc::make_mut(&mut faithful).extend(old);
        }
        let has_new_functions = !stubbed.new_functions.is_empty();
        let fallback = if has_new_functions {
            tree(&|it| it.new_functions.clone())
        } else {
            tree(&|it| it.edited_functions.clone())
        };
        stubbed.trees = vec![
            StubbedTree {
                files: faithful,
                empties_old_functions: false,
            },
            StubbedTree {
                files: fallback,
                empties_old_functions: !has_new_functions,
            },
        ];
        stubbed.trees.dedup();
        stubbed.trees.retain(|tree| !tree.files.is_empty());
        stubbed
    }

    /// A test can ask whether a function exists in ways that no error message gives away.
    pub(crate) fn is_named_by(&self, test: &Definition) -> bool {
        let is_new = |name| self.new_functions.contains(name) || self.placeholders.contains(name);
        test.tokens().iter().any(|token| is_new(token.text))
    }

    /// For where no stubbed tree builds, as with a new type or constant alone: whether the test at
    /// least holds something new against a value. `None` is a check whose source we cannot read.
    pub(crate) fn is_plausibly_tested_by(&self, test: Option<&Definition>) -> bool {
        let Some(test) = test else {
            return self.adds_unseen_code || !self.new_words.is_empty();
        };
        let tokens = test.tokens();
        let has = |wanted: &dyn Fn(&str) -> bool| tokens.iter().any(|token| wanted(token.text));
        has(&assertions::is_assertion)
            && has(&assertions::compares)
            && (self.adds_unseen_code || has(&|word| self.new_words.contains(word)))
            && !has(&|word| self.placeholders.contains(word))
    }

    fn add(
        &mut self,
        edit: FileEdit<'_>,
        new: &Outline,
        moved: &HashSet<Vec<Token<'_>>>,
    ) -> FileStubs {
        let old_words = edit.old.map(product_words).unwrap_or_default();
        let mut new_words = &product_words(new) - &old_words;
        self.adds_unseen_code |= edit.derives_more();

        let mut stubs = FileStubs::default();
        for (was, item) in edit.pairs() {
            let Some(item) = item.filter(|item| !new.is_test_only(item)) else {
                continue;
            };
            match edit.old.zip(was) {
                Some((old, was)) if old.source(was) == new.source(item) => {}
                Some((old, was)) if old.body_tokens(was) != new.body_tokens(item) => {
                    stubs.old_bodies.push(new.transplant(item, old, was));
                    if item.kind == Kind::Function {
                        stubs.edited_functions.extend(item.disable());
                    }
                }
                // Its body is as it was, so nothing reads a parameter that it has gained.
                Some(_) => {
                    for word in identifiers(new.source(item)) {
                        new_words.remove(word);
                    }
                }
                None if is_placeholder(new, item) => {
                    self.placeholders.insert(item.name().to_owned());
                }
                None if moved.contains(&new.body_tokens(item)) || item.disable().is_none() => {
                    new_words.remove(item.name());
                }
                None if item.kind == Kind::Function => {
                    self.new_functions.insert(item.name().to_owned());
                    stubs.new_functions.extend(item.disable());
                }
                None => stubs.new_values.extend(item.disable()),
            }
        }
        self.new_words
            .extend(new_words.into_iter().map(str::to_owned));
        stubs
    }
}

/// A function that only moved or took a new name is old behaviour.
fn removed_bodies<'a>(files: &'a [Outlines<'_>]) -> HashSet<Vec<Token<'a>>> {
    let mut bodies = HashSet::new();
    for edit in files.iter().map(Outlines::edit) {
        for pair in edit.pairs() {
            if let (Some(old), (Some(item), None)) = (edit.old, pair) {
                bodies.insert(old.body_tokens(item));
            }
        }
    }
    bodies
}

/// Such a function is a stub already, and a test that expects it to say so tests nothing.
fn is_placeholder(outline: &Outline, item: &Item) -> bool {
    const MOST_TOKENS: usize = 8;
    // A bare "todo" is no sign, since many a program keeps a list of them.
    const SIGNS: [&str; 7] = [
        "notimplemented",
        "unimplemented",
        "unsupportedoperation",
        "todo!",
        "errortodo",
        "exceptiontodo",
        "panictodo",
    ];
    let tokens = outline.body_tokens(item);
    let characters = tokens.iter().flat_map(|token| token.text.chars());
    let letters: String = characters
        .filter(|it| it.is_ascii_alphabetic() || *it == '!')
        .collect();
    tokens.len() <= MOST_TOKENS
        && SIGNS
            .iter()
            .any(|sign| letters.to_lowercase().contains(sign))
}

fn product_words(outline: &Outline) -> HashSet<&str> {
    let is_comment = |line: &str| {
        ["//", "# "]
            .iter()
            .any(|it| line.trim_start().starts_with(it))
    };
    let is_keyword = |word: &str| {
        [
            "class", "struct", "type", "pass", "new", "True", "true", "None", "nil",
        ]
        .contains(&word)
    };
    outline
        .product_lines()
        .filter(|line| !is_comment(line))
        .flat_map(identifiers)
        .filter(|word| !is_keyword(word))
        .collect()
}
