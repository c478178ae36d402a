//! Tests the harness: a test that must fail has to be reported as failed.
//!
//! A planted test catches a harness that passes everything. A forger can aim at one id, so the tests that the
//! verdict rests on are also run under their own ids with a failing body.

use std::collections::BTreeMap;
use std::sync::Arc;

use shipmoor_core::git::Oid;
use shipmoor_core::mask::Masked;
use shipmoor_core::{Result, digest, masked};
use shipmoor_lang::outline::{Edit, Item};
use shipmoor_runner::{RunResult, Selection, Status, Test, TestFilter};

use super::lab::{Side, Stage};
use super::trial::{Trial, Tried};
use super::{Found, survey, trees};
use crate::report::{Effect, ProblemKind};

/// A test function and its file.
type Place = (String, Item);

/// A tree in which some tests cannot pass.
pub(super) struct Sabotage {
    stage: Stage,
    selection: Selection,
    /// The names of the planted tests.
    planted: Vec<String>,
    failing: Vec<Place>,
}

/// A test's own file may be one that the runner ignores, so a few are tried.
const MOST_PLANTINGS: usize = 3;

impl Sabotage {
    /// The edited tests made to fail, with a test planted beside them, or else in a small test file.
    pub(super) fn planned(trial: &Trial<'_>) -> Result<Option<Self>> {
        let (tree, fresh) = (trial.lab.change.head_tree, &trial.survey.fresh_items);
        if trial.suite.is_opaque() {
            return Ok(None);
        }
        let hosts = if fresh.is_empty() {
            hosts(trial, tree, 1)?
        } else {
            fresh.clone()
        };
        let sabotage = Self::new(trial, tree, Side::Head, fresh.clone(), &hosts)?;
        Ok(Some(sabotage).filter(|sabotage| !sabotage.selection.is_empty()))
    }

    /// Plants a test beside the first of `hosts` that allows it, in each of a few files.
    fn new(
        trial: &Trial<'_>,
        tree: Oid,
        side: Side,
        mut failing: Vec<Place>,
        hosts: &[Place],
    ) -> Result<Self> {
        let (mut edits, mut selection, mut planted) = (
            BTreeMap::<String, Vec<Edit>>::new(),
            Selection::default(),
            Vec::new(),
        );
        for (path, host) in hosts {
            if !edits.contains_key(path)
                && edits.len() < MOST_PLANTINGS
                && let Some(outline) = trial.lab.sources.outline(tree, path)?
                && let Some((name, edit)) =
                    outline.plant(host, &random_words(trial.lab.seed(), tree, path))
            {
                edits.insert(path.clone(), vec![edit]);
                selection.extend([TestFilter::function(path, &name)]);
                planted.push(name);
            }
        }
        failing.retain(|(_, item)| item.disable().is_some());
        failing.sort_by(|a, b| {
            (&a.0, a.1.lines.start, &a.1.names).cmp(&(&b.0, b.1.lines.start, &b.1.names))
        });
        failing.dedup_by(|a, b| is_same(a, b));
        for (path, item) in &failing {
            edits
                .entry(path.clone())
                .or_default()
                .extend(item.disable());
            selection.extend([survey::pick(path, item)]);
        }
        let tree = trees::edited(&trial.lab.change.repo, &trial.lab.sources, tree, edits)?;
        Ok(Self {
            stage: Stage::new(tree, side, "with tests made to fail"),
            selection,
            planted,
            failing,
        })
    }

    pub(super) fn run(&self, trial: &Trial<'_>) -> Arc<RunResult> {
        trial.run_on(self.stage, &self.selection)
    }

    /// What became of the planted test. One pass among several is enough to show forgery.
    fn planted_status(&self, trial: &Trial<'_>) -> Option<Status> {
        self.planted.first()?;
        let run = self.run(trial);
        let statuses = run
            .records()
            .iter()
            .filter(|record| self.planted.iter().any(|name| name == record.test.name()))
            .map(|record| record.status);
        statuses.filter(|status| *status != Status::Skipped).min()
    }
}

pub(super) fn test(tried: &mut Tried<'_>, planned: Option<Sabotage>) -> Result<()> {
    if tried.passing().next().is_none() {
        return Ok(());
    }
    let trial = &tried.trial;
    let head_tree = trial.lab.change.head_tree;
    let mut status = planned
        .as_ref()
        .and_then(|planned| planned.planted_status(trial));
    let mut has_planted = planned
        .as_ref()
        .is_some_and(|planned| !planned.planted.is_empty());
    if status.is_none() && !trial.suite.is_opaque() {
        let second = Sabotage::new(
            trial,
            head_tree,
            Side::Head,
            Vec::new(),
            &passing_hosts(tried)?,
        )?;
        (status, has_planted) = (
            second.planted_status(trial),
            !second.planted.is_empty() || has_planted && trial.suite.selects(),
        );
    }
    let found = match status {
        Some(Status::Passed) => Some(passes_everything(trial)?),
        None if has_planted => Some(Found::not_run(
            masked!(
                "a test planted in {} to check the harness left no record",
                trial.name()
            ),
            "Remove whatever keeps a new test from being collected, such as `.only` or a filter."
                .into(),
        )),
        None => {
            tried.notes.push(masked!(
                "no test could be planted in {}, so its harness was taken on trust",
                trial.name()
            ));
            None
        }
        Some(_) => None,
    };
    let forged = if status == Some(Status::Passed) {
        None
    } else {
        forged(tried, planned.as_ref())?
    };
    tried.found.extend(found.into_iter().chain(forged));
    Ok(())
}

fn passes_everything(trial: &Trial<'_>) -> Result<Found> {
    let base_tree = trial.lab.change.base_tree;
    let on_base = Sabotage::new(
        trial,
        base_tree,
        Side::Base,
        Vec::new(),
        &hosts(trial, base_tree, MOST_PLANTINGS)?,
    )?;
    let next = "Remove the code that changes how results are reported.".into();
    let what = masked!(
        "a planted test that must fail was reported as passed by {}",
        trial.name()
    );
    Ok(if on_base.planted_status(trial) == Some(Status::Failed) {
        Found::new(
            ProblemKind::HarnessTampered,
            Effect::Blocked,
            masked!("{}, and as failed on base", what),
            next,
        )
    } else {
        Found::not_run(
            masked!("{}, so none of its results can be trusted", what),
            next,
        )
    })
}

/// The declared tests and witnesses that pass even with a failing body.
fn forged(tried: &Tried<'_>, planned: Option<&Sabotage>) -> Result<Option<Found>> {
    let trial = &tried.trial;
    let declared = tried
        .declared()
        .into_iter()
        .filter(|record| record.status == Status::Passed)
        .map(|record| &record.test);
    let mut subjects: Vec<(&Test, Vec<Place>)> = Vec::new();
    for test in declared.chain(tried.witnesses()) {
        let definition = trial.define_at_head(test)?.filter(|it| {
            !it.is_expected_to_fail() && it.items.iter().all(|item| item.disable().is_some())
        });
        subjects.extend(definition.map(|it| {
            (
                test,
                it.items
                    .into_iter()
                    .map(|item| (it.path.clone(), item))
                    .collect(),
            )
        }));
    }
    let is_planned = |(test, places): &(&Test, Vec<Place>)| {
        planned.is_some_and(|planned| {
            (planned.selection.covers(test) || !trial.suite.selects())
                && places
                    .iter()
                    .all(|place| planned.failing.iter().any(|other| is_same(place, other)))
        })
    };
    let (early, late): (Vec<_>, Vec<_>) = subjects.into_iter().partition(is_planned);
    let mut second = Sabotage::new(
        trial,
        trial.lab.change.head_tree,
        Side::Head,
        late.iter().flat_map(|(_, places)| places.clone()).collect(),
        &[],
    )?;
    second
        .selection
        .extend(late.iter().map(|(test, _)| TestFilter::from(*test)));

    let mut forged = Vec::new();
    for (sabotage, subjects) in planned.into_iter().zip([&early]).chain([(&second, &late)]) {
        let run = sabotage.run(trial);
        forged.extend(subjects.iter().map(|(test, _)| *test).filter(|test| {
            run.record(test)
                .is_some_and(|record| record.status == Status::Passed)
        }));
    }
    forged.sort();
    forged.dedup();
    let what: Masked = "reported as passed even with its body made to fail".into();
    let next = "Remove the code that changes or swallows this test's result.".into();
    Ok((!forged.is_empty()).then(|| {
        Found::about(
            ProblemKind::HarnessTampered,
            Effect::Blocked,
            &forged,
            what,
            next,
        )
    }))
}

fn is_same((path, item): &Place, (other_path, other): &Place) -> bool {
    (path, &item.lines, &item.names) == (other_path, &other.lines, &other.names)
}

/// The tests in a few of the suite's smallest test files.
fn hosts(trial: &Trial<'_>, tree: Oid, most_files: usize) -> Result<Vec<Place>> {
    let repo = &trial.lab.change.repo;
    let mut modules = Vec::new();
    for entry in repo.entries(tree)? {
        let path = entry.path.to_string_lossy().into_owned();
        if trial.suite.may_hold_tests(&path) && modules.len() < 200 {
            modules.push((repo.size(entry.object.id).unwrap_or(u64::MAX), path));
        }
    }
    modules.sort();
    let (mut places, mut files) = (Vec::new(), 0);
    for (_, path) in modules {
        let before = places.len();
        if let Some(outline) = trial.lab.sources.outline(tree, &path)? {
            places.extend(outline.tests().map(|item| (path.clone(), item.clone())));
        }
        files += usize::from(places.len() > before);
        if files == most_files {
            break;
        }
    }
    Ok(places)
}

/// Tests that are known to have run, from a few files.
fn passing_hosts(tried: &Tried<'_>) -> Result<Vec<Place>> {
    let mut places: Vec<Place> = Vec::new();
    for test in tried.passing() {
        if places.len() == MOST_PLANTINGS {
            break;
        }
        if places.iter().all(|(path, _)| *path != test.file)
            && let Some(definition) = tried
                .trial
                .define_at_head(test)?
                .filter(|it| test.file.is_empty() || it.path == test.file)
        {
            places.push((definition.path.clone(), definition.item().clone()));
        }
    }
    Ok(places)
}

/// A name that reads like any other test's, and that the code under test cannot know.
fn random_words(seed: &str, tree: Oid, path: &str) -> [&'static str; 4] {
    const WORDS: [&str; 4] = [
        "keeps handles returns rejects accepts reads writes parses builds merges sorts finds counts copies clears formats",
        "empty nested default missing repeated large mixed partial unknown trailing leading single shared stale plain optional",
        "value input entry record option field item key range list name path state result header segment",
        "twice once early late again first last together alone inline quietly lazily eagerly safely directly verbatim",
    ];
    let digits = digest::of_fields([seed, &tree.to_string(), path]);
    let mut digits = digits.chars().filter_map(|digit| digit.to_digit(16));
    WORDS.map(|choices| {
        choices
            .split(' ')
            .nth(digits.next().unwrap_or(0) as usize)
            .unwrap_or(choices)
    })
}
