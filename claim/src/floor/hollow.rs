//! Head with its new names in place and nothing behind them.
//!
//! A test that fails on base only because a name is missing has tested nothing yet. It is a witness
//! only if it fails here too.

use std::collections::{BTreeMap, HashSet};

use shipmoor_core::Result;
use shipmoor_core::git::Oid;
use shipmoor_lang::outline::{Edit, Item, Kind, Outline};
use shipmoor_runner::{Role, Suite};

use super::sources::Definition;
use super::vocabulary::identifiers;
use super::{Lab, trees};

type Edits = BTreeMap<String, Vec<Edit>>;

#[derive(Default)]
pub(super) struct Hollow {
    /// The most faithful first. A later one is for when an earlier one does not build.
    pub(super) trees: Vec<Oid>,
    /// The words that the change brings to product code, less its bare flags.
    new_words: HashSet<String>,
    new_functions: HashSet<String>,
    /// A derive has no body to empty, and no name for a test to use.
    derives_more: bool,
    /// The new functions that only say that they are not written.
    stubs: HashSet<String>,
}

impl Hollow {
    pub(super) fn of(lab: &Lab<'_>, suites: &[&Suite], scripts: &[String]) -> Result<Self> {
        let change = lab.change;
        let is_product = |path: &String| {
            !scripts.contains(path)
                && suites.iter().all(|suite| suite.role(path) == Role::Product)
                && (!suites.is_empty() || !shipmoor_runner::looks_like_a_test(path))
        };
        let mut pairs = Vec::new();
        for file in change.files.iter().filter(|file| is_product(&file.path)) {
            let old = lab.sources.outline(change.base_tree, file.old_path())?;
            pairs.push((
                &file.path,
                old,
                lab.sources.outline(change.head_tree, &file.path)?,
            ));
        }
        // A function that only moved or took a new name is old behaviour.
        let mut departed = HashSet::new();
        for (_, old, new) in &pairs {
            let Some(old) = old else { continue };
            let gone = old.items().iter().filter(|item| {
                new.as_ref()
                    .and_then(|new| namesake(old, item, new))
                    .is_none()
            });
            departed.extend(gone.map(|item| old.body_tokens(item)));
        }

        let [
            mut emptied,
            mut emptied_values,
            mut reverted,
            mut changed_emptied,
        ]: [Edits; 4] = Default::default();
        let [mut new_words, mut new_functions, mut stubs]: [HashSet<String>; 3] =
            Default::default();
        let mut derives_more = false;
        for (path, old, new) in &pairs {
            let Some(new) = new else { continue };
            let known = old.as_deref().map(product_words).unwrap_or_default();
            new_words.extend(
                product_words(new)
                    .difference(&known)
                    .map(|word| (*word).to_owned()),
            );
            derives_more |= !derives(Some(new)).is_subset(&derives(old.as_deref()));
            let add = |edits: &mut Edits, edit: Option<Edit>| {
                edits.entry((*path).clone()).or_default().extend(edit)
            };
            for item in new.items().iter().filter(|item| !new.is_test_only(item)) {
                match old
                    .as_ref()
                    .and_then(|old| Some((old, namesake(new, item, old)?)))
                {
                    Some((old, was)) if old.body_tokens(was) != new.body_tokens(item) => {
                        add(&mut reverted, Some(new.transplant(item, old, was)));
                        add(
                            &mut changed_emptied,
                            item.disable().filter(|_| item.kind == Kind::Function),
                        );
                    }
                    // Its body is as it was, so nothing reads a parameter that it has gained.
                    Some(_) => {
                        for word in identifiers(new.source(item)) {
                            new_words.remove(word);
                        }
                    }
                    None if only_declines(new, item) => drop(stubs.insert(item.name().to_owned())),
                    None if departed.contains(&new.body_tokens(item))
                        || item.disable().is_none() =>
                    {
                        new_words.remove(item.name());
                    }
                    None if item.kind == Kind::Function => {
                        new_functions.insert(item.name().to_owned());
                        add(&mut emptied, item.disable());
                    }
                    None => add(&mut emptied_values, item.disable()),
                }
            }
        }
        let has_new_function = emptied.values().any(|edits| !edits.is_empty());
        let fallback = if has_new_function {
            emptied.clone()
        } else {
            changed_emptied
        };
        let mut faithful = emptied;
        for (path, edits) in emptied_values.into_iter().chain(reverted) {
            faithful.entry(path).or_default().extend(edits);
        }
        let mut trees = Vec::new();
        for mut edits in [faithful, fallback] {
            edits.retain(|_, edits| !edits.is_empty());
            trees.push(trees::edited(
                &change.repo,
                &lab.sources,
                change.head_tree,
                edits,
            )?);
        }
        trees.dedup();
        trees.retain(|tree| *tree != change.head_tree);
        Ok(Self {
            trees,
            new_words,
            new_functions,
            derives_more,
            stubs,
        })
    }

    /// A test can ask whether a function exists in ways that no error message gives away.
    pub(super) fn is_named_by(&self, test: &Definition) -> bool {
        let tokens = test.outline.body_tokens(test.item());
        tokens
            .iter()
            .any(|token| self.new_functions.contains(token.text) || self.stubs.contains(token.text))
    }

    /// For where no hollow tree can be built, as with a new type or constant alone: whether the test at
    /// least asserts something and uses a new name.
    pub(super) fn is_plausibly_tested_by(&self, test: &Definition) -> bool {
        let tokens = test.outline.body_tokens(test.item());
        let asserts = |word: &str| {
            ["assert", "expect", "Error", "Fatal", "require", "raises"]
                .iter()
                .any(|sign| word.contains(sign))
        };
        tokens.iter().any(|token| asserts(token.text))
            && (self.derives_more
                || tokens
                    .iter()
                    .any(|token| self.new_words.contains(token.text)))
            && !tokens.iter().any(|token| self.stubs.contains(token.text))
    }
}

/// The item in `other` that stands where `item` does in `own`. Overloads and property setters share a name,
/// so they pair up in order.
fn namesake<'o>(own: &Outline, item: &Item, other: &'o Outline) -> Option<&'o Item> {
    let is_namesake =
        |candidate: &&Item| candidate.names == item.names && candidate.kind == item.kind;
    let earlier = own
        .items()
        .iter()
        .filter(is_namesake)
        .take_while(|candidate| !std::ptr::eq(*candidate, item))
        .count();
    other.items().iter().filter(is_namesake).nth(earlier)
}

/// A function that says it is not written is hollow already, and a test that expects it to say so tests nothing.
fn only_declines(outline: &Outline, item: &Item) -> bool {
    const MOST_TOKENS: usize = 8;
    let tokens = outline.body_tokens(item);
    let letters = tokens
        .iter()
        .flat_map(|token| token.text.chars())
        .filter(char::is_ascii_alphabetic);
    let letters = letters.collect::<String>().to_lowercase();
    tokens.len() <= MOST_TOKENS
        && ["notimplemented", "unimplemented", "todo"]
            .iter()
            .any(|sign| letters.contains(sign))
}

fn product_words(outline: &Outline) -> HashSet<&str> {
    let code = outline.product_lines().filter(|line| {
        !["//", "# "]
            .iter()
            .any(|sign| line.trim_start().starts_with(sign))
    });
    code.flat_map(identifiers).collect()
}

fn derives(outline: Option<&Outline>) -> HashSet<&str> {
    outline
        .into_iter()
        .flat_map(Outline::product_lines)
        .filter(|line| line.trim_start().starts_with("#[derive("))
        .collect()
}
