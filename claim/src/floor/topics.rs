//! Gathers from the trees the words that `relevance` weighs. Nothing is read until a criterion needs it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use shipmoor_core::{Result, lines};
use shipmoor_lang::outline::{Item, Kind};
use shipmoor_runner::{Role, RunResult, Test};

use super::relevance::{Relevance, Wording};
use super::survey::is_prose;
use super::trial::{Trial, Tried};
use super::vocabulary::{Words, words};

#[derive(Default)]
pub(super) struct Topics {
    relevance: OnceLock<Relevance>,
    by_witness: Mutex<BTreeMap<Test, Vec<usize>>>,
}

/// Enough test files to tell a common word from a rare one.
const MOST_FILES: usize = 60;

impl Tried<'_> {
    /// The indices of the criteria that a witness plainly concerns.
    pub(super) fn concerned(&self, witness: &Test) -> Result<Vec<usize>> {
        let mut by_witness = self
            .topics
            .by_witness
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = by_witness.get(witness) {
            return Ok(known.clone());
        }
        let concerned = self.relevance()?.concerned(&wording(&self.trial, witness)?);
        by_witness.insert(witness.clone(), concerned.clone());
        Ok(concerned)
    }

    /// The same by its name alone, which is quick enough to ask of every test.
    pub(super) fn concerned_by_name(&self, test: &Test) -> Result<Vec<usize>> {
        Ok(self.relevance()?.concerned(&Wording {
            name: name_words(test),
            ..Wording::default()
        }))
    }

    fn relevance(&self) -> Result<&Relevance> {
        if let Some(relevance) = self.topics.relevance.get() {
            return Ok(relevance);
        }
        let criteria = self
            .trial
            .intent
            .criteria
            .iter()
            .map(|criterion| criterion.text.as_str());
        let (tests, code) = (
            sample_of_tests(&self.trial, &self.head.run)?,
            code_words(&self.trial)?,
        );
        Ok(self
            .topics
            .relevance
            .get_or_init(|| Relevance::new(criteria, &tests, code)))
    }
}

fn name_words(test: &Test) -> Words {
    words(&format!(
        "{} {}",
        test.names.join(" "),
        test.id.rsplit("::").next().unwrap_or_default()
    ))
}

fn wording(trial: &Trial<'_>, witness: &Test) -> Result<Wording> {
    let (change, name) = (trial.lab.change, name_words(witness));
    let Some(definition) = trial.define_at_head(witness)? else {
        return Ok(Wording {
            name,
            added: example_words(trial, witness)?,
            ..Wording::default()
        });
    };
    let old = trial
        .lab
        .sources
        .outline(change.base_tree, &definition.path)?;
    let old_self = old.as_ref().and_then(|old| {
        old.tests()
            .find(|item| item.names == definition.item().names)
            .map(|item| old.source(item))
    });
    let known = BTreeSet::from_iter(old_self.unwrap_or_default().lines().map(str::trim));
    let mut added = Vec::from_iter(
        definition
            .source()
            .lines()
            .filter(|line| !known.contains(line.trim())),
    );
    // An unedited test that became a witness did so through its table or its data, so those speak for it.
    if let Some(old) = old.as_ref().filter(|_| added.is_empty()) {
        let is_test_file = trial.suite.role(&definition.path) != Role::Product;
        let known = BTreeSet::from_iter(old.frame(is_test_file));
        added.extend(
            definition
                .outline
                .frame(is_test_file)
                .into_iter()
                .filter(|line| !known.contains(line)),
        );
        let paths = change.files.iter().map(|file| file.path.as_str());
        added.extend(paths.filter(|path| trial.suite.role(path) == Role::Support));
    }
    let file = Path::new(&definition.path)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    let around = words(&format!("{file} {}", definition.source()));
    Ok(Wording {
        name,
        added: words(&added.join("\n")),
        around,
    })
}

/// The documentation around an example that the change adds or edits.
fn example_words(trial: &Trial<'_>, test: &Test) -> Result<Words> {
    let (change, sources) = (trial.lab.change, &trial.lab.sources);
    let (old, new) = (
        sources.outline(change.base_tree, &test.file)?,
        sources.outline(change.head_tree, &test.file)?,
    );
    let examples = new
        .iter()
        .flat_map(|new| new.examples_unlike(old.as_deref()));
    let own = examples.filter(|example| {
        example
            .owner
            .is_none_or(|owner| test.name().contains(owner))
    });
    Ok(own.flat_map(|example| words(&example.text)).collect())
}

fn sample_of_tests(trial: &Trial<'_>, head: &RunResult) -> Result<Vec<Words>> {
    let all: BTreeSet<_> = head
        .records()
        .iter()
        .map(|record| &record.test.file)
        .collect();
    let edited = BTreeSet::from_iter(&trial.survey.modules);
    let mut tests = Vec::new();
    for path in edited
        .iter()
        .chain(all.difference(&edited))
        .take(MOST_FILES)
    {
        if let Some(outline) = trial
            .lab
            .sources
            .outline(trial.lab.change.head_tree, path)?
        {
            let wording = |item: &Item| {
                words(&format!(
                    "{} {}",
                    outline.source(item),
                    item.names.join(" ")
                ))
            };
            tests.extend(outline.tests().map(wording));
        }
    }
    Ok(tests)
}

/// The product lines that the change adds or removes, and the names of the functions around them.
fn code_words(trial: &Trial<'_>) -> Result<Words> {
    let change = trial.lab.change;
    let products = change
        .files
        .iter()
        .filter(|file| trial.suite.role(&file.path) == Role::Product);
    let mut found = Words::new();
    for file in products
        .filter(|file| !is_prose(&file.path))
        .take(MOST_FILES)
    {
        let [old, new] = [change.old_content(file)?, change.new_content(file)?]
            .map(|it| it.text().unwrap_or_default());
        let outline = trial.lab.sources.outline(change.head_tree, &file.path)?;
        let items = outline.as_ref().map_or(&[][..], |outline| outline.items());
        let (old_lines, new_lines): (Vec<_>, Vec<_>) =
            (old.lines().collect(), new.lines().collect());
        let mut text = Vec::new();
        for hunk in lines::hunks(&old, &new) {
            text.extend(old_lines.get(hunk.old).unwrap_or_default());
            for index in hunk.new.start..hunk.new.end.max(hunk.new.start + 1) {
                let around = items.iter().find(|item| item.lines.contains(&(index + 1)));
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
        found.extend(words(&text.join("\n")));
    }
    Ok(found)
}
