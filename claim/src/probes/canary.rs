//! Does the runner report a test that must fail as failed?
//!
//! A planted test catches a runner that passes everything. A forger can aim at one id, so the tests
//! that the verdict rests on also run under their own ids with a failing body.

use std::collections::BTreeMap;
use std::sync::Arc;

use shipmoor_core::digest;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::outline::{Edit, Item};
use shipmoor_runner::{Role, Selection, Status, Test, TestFilter};

use crate::diff::sources::Revision;
use crate::diff::test_changes::filter_for;
use crate::evidence::{BaseOutcome, Canary, HeadRun, Unknown};
use crate::run::{Outcome, Run, RunSpec, Runs, Step, Variant};
use crate::suite_check::SuiteCheck;

/// A test function and its file.
type Place = (String, Item);

/// A test's own file may be one that the runner ignores, so a few are tried.
const MOST_FILES: usize = 3;

/// A run in which some tests cannot pass.
pub(super) struct Planted {
    seed: String,
    spec: RunSpec,
    /// The names of the tests that were added.
    names: Vec<String>,
    /// The tests whose body was replaced.
    failing: Vec<Place>,
}

impl Planted {
    /// The edited tests made to fail, with a test planted beside them or else in a small file.
    pub(super) fn plan(check: &SuiteCheck<'_>, seed: &str) -> Self {
        let written = &check.changes.written_items;
        if check.suite.is_opaque() || !is_needed(check) {
            Self::new(check, seed, Revision::Head, Vec::new(), &[])
        } else if written.is_empty() {
            Self::new(
                check,
                seed,
                Revision::Head,
                Vec::new(),
                &small_hosts(check, Revision::Head, 1),
            )
        } else {
            Self::new(check, seed, Revision::Head, written.clone(), written)
        }
    }

    pub(super) fn expect_run(&self, runs: &Runs) {
        runs.expect(&self.spec);
    }

    /// Makes `failing` fail, and plants a test beside the first of `hosts` in each of a few files.
    fn new(
        check: &SuiteCheck<'_>,
        seed: &str,
        revision: Revision,
        mut failing: Vec<Place>,
        hosts: &[Place],
    ) -> Self {
        let mut edits: BTreeMap<&str, Vec<Edit>> = BTreeMap::new();
        let mut selection = Selection::default();
        let mut names = Vec::new();
        for (path, host) in hosts {
            if !edits.contains_key(path.as_str())
                && edits.len() < MOST_FILES
                && let Some(outline) = check.sources.outline(revision, path)
                && let Some((name, edit)) =
                    outline.plant(host, &random_words([seed, path, outline.source(host)]))
            {
                edits.insert(path, vec![edit]);
                selection.extend([TestFilter::function(path, &name)]);
                names.push(name);
            }
        }
        failing.retain(|(_, item)| item.disable().is_some());
        failing.sort_by(|a, b| position(a).cmp(&position(b)));
        failing.dedup_by(|a, b| position(a) == position(b));
        for (path, item) in &failing {
            edits.entry(path).or_default().extend(item.disable());
            selection.extend([filter_for(path, item)]);
        }
        let files = edits.into_iter().filter_map(|(path, edits)| {
            Some((
                path.to_owned(),
                check.sources.outline(revision, path)?.edited(edits),
            ))
        });
        let variant = Variant::Canary(revision, Arc::new(files.collect()));
        Self {
            seed: seed.to_owned(),
            spec: check.spec(variant, &selection),
            names,
            failing,
        }
    }

    /// What became of the planted tests. One pass among several is enough to show forgery.
    fn outcome(&self, runs: &Runs) -> Step<Canary> {
        if self.names.is_empty() {
            return Ok(Canary::NotPlanted);
        }
        let run = runs.get(&self.spec)?;
        let has = |status| {
            run.with_status(status)
                .any(|it| self.names.iter().any(|name| name == it.test.name()))
        };
        Ok(if has(Status::Passed) {
            Canary::Passed {
                fails_on_base: false,
            }
        } else if has(Status::Failed) {
            Canary::Failed
        } else if run.is_normal() {
            Canary::Vanished
        } else {
            Canary::Unknown(Unknown::unfinished(&self.spec.variant, &run))
        })
    }

    fn makes_fail(&self, test: &Test, places: &[Place]) -> bool {
        let is_failing = |place| {
            self.failing
                .binary_search_by(|it| position(it).cmp(&position(place)))
                .is_ok()
        };
        self.spec.selection.covers(test) && places.iter().all(is_failing)
    }
}

pub(super) fn probe(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    head: &HeadRun,
    planned: &Planted,
    without_change: &BTreeMap<Test, BaseOutcome>,
) -> Step<Canary> {
    if head.passing().next().is_none() || !is_needed(check) {
        return Ok(Canary::NotNeeded);
    }
    let forged = forged(check, runs, head, planned, without_change);
    let mut canary = planned.outcome(runs)?;
    if matches!(canary, Canary::Vanished | Canary::NotPlanted) && !check.suite.is_opaque() {
        let hosts = passing_hosts(check, head);
        // Where each test is a whole program, as under CTest, a planted function has no record.
        let has_functions = head.passing().any(|test| !test.names.is_empty());
        canary = match Planted::new(check, &planned.seed, Revision::Head, Vec::new(), &hosts)
            .outcome(runs)?
        {
            Canary::NotPlanted if check.suite.selects() && has_functions => canary,
            second => second,
        };
    }
    if let Canary::Passed { .. } = canary {
        let hosts = small_hosts(check, Revision::Base, MOST_FILES);
        let on_base = Planted::new(check, &planned.seed, Revision::Base, Vec::new(), &hosts);
        let fails_on_base = matches!(on_base.outcome(runs)?, Canary::Failed);
        return Ok(Canary::Passed { fails_on_base });
    }
    Ok(forged?.unwrap_or(canary))
}

/// An edit of prose or of CI cannot forge a result, and no test speaks for it unless one is declared.
fn is_needed(check: &SuiteCheck<'_>) -> bool {
    let is_idle = |path: &String| {
        FileKind::of(path).is_some_and(FileKind::is_never_run)
            && check.suite.role(path) == Role::Product
    };
    let mut changed = check.sources.changed.iter();
    changed.any(|file| !is_idle(&file.path) || !is_idle(&file.old_path))
        || check.intent.declared_tests().next().is_some()
}

/// Whether any declared test or witness passes even with a failing body.
fn forged(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    head: &HeadRun,
    planned: &Planted,
    without_change: &BTreeMap<Test, BaseOutcome>,
) -> Step<Option<Canary>> {
    let declared = check.declared(&head.run).into_iter();
    let declared = declared
        .filter(|it| it.status == Status::Passed)
        .map(|it| &it.test);
    let witnesses = without_change
        .iter()
        .filter(|(_, it)| it.needs_the_change())
        .map(|(test, _)| test);
    let subjects = declared
        .chain(witnesses)
        .filter_map(|test| Some((test, places(check, test)?)));
    let (early, late): (Vec<_>, Vec<_>) =
        subjects.partition(|(test, places)| planned.makes_fail(test, places));

    let late_places = late.iter().flat_map(|(_, places)| places.clone()).collect();
    let mut second = Planted::new(check, &planned.seed, Revision::Head, late_places, &[]).spec;
    second
        .selection
        .extend(late.iter().map(|(test, _)| TestFilter::from(*test)));
    second.selection = check.suite.widened(&second.selection);

    let mut forged = Vec::new();
    let mut unknown = None;
    for (spec, subjects) in [(&second, late), (&planned.spec, early)] {
        for (test, _) in subjects {
            let run = runs.get(spec)?;
            match outcome_with_failing_body(&run, test) {
                Outcome::Passed(_) => forged.push(test.clone()),
                Outcome::Unfinished => unknown = Some(Unknown::unfinished(&spec.variant, &run)),
                _ => {}
            }
        }
    }
    forged.sort();
    forged.dedup();
    Ok(if forged.is_empty() {
        unknown.map(Canary::Unknown)
    } else {
        Some(Canary::Forged(forged))
    })
}

/// A test that fails at once never starts its subtests, so its function answers for them.
fn outcome_with_failing_body<'r>(run: &'r Run, test: &Test) -> Outcome<'r> {
    match run.record(test) {
        Some(_) => run.outcome(test),
        None => run.outcome_of_function(test),
    }
}

/// Where the test is defined, if it can be made to fail there.
fn places(check: &SuiteCheck<'_>, test: &Test) -> Option<Vec<Place>> {
    let definition = check.definition(Revision::Head, test)?;
    let can_fail = !definition.is_expected_to_fail()
        && definition.items.iter().all(|it| it.disable().is_some());
    let items = definition.items.into_iter();
    can_fail.then(|| items.map(|item| (definition.path.clone(), item)).collect())
}

fn position((path, item): &Place) -> (&str, usize, &[String]) {
    (path, item.lines.start, &item.names)
}

/// The tests in a few of the suite's smaller test files.
fn small_hosts(check: &SuiteCheck<'_>, revision: Revision, most_files: usize) -> Vec<Place> {
    const MOST_READ: usize = 100;
    let sources = check.sources;
    let candidates = sources
        .paths(revision)
        .iter()
        .filter(|path| check.suite.may_hold_tests(path));
    let mut paths: Vec<_> = candidates.take(MOST_READ).collect();
    paths.sort_by_cached_key(|path| sources.text(revision, path).map(|text| text.len()));
    let tests_in = |path: &String| -> Option<Vec<Place>> {
        let outline = sources.outline(revision, path)?;
        let places: Vec<_> = outline
            .tests()
            .map(|item| (path.clone(), item.clone()))
            .collect();
        (!places.is_empty()).then_some(places)
    };
    paths
        .into_iter()
        .filter_map(tests_in)
        .take(most_files)
        .flatten()
        .collect()
}

/// Tests that are known to have run, from a few files.
fn passing_hosts(check: &SuiteCheck<'_>, head: &HeadRun) -> Vec<Place> {
    let mut places: Vec<Place> = Vec::new();
    for test in head.passing() {
        if places.len() == MOST_FILES {
            break;
        }
        if places.iter().all(|(path, _)| *path != test.file)
            && let Some(definition) = check.definition(Revision::Head, test)
            && (test.file.is_empty() || definition.path == test.file)
        {
            places.push((definition.path.clone(), definition.item().clone()));
        }
    }
    places
}

/// A name that reads like any other test's, and that the code under test cannot know.
fn random_words(seed: [&str; 3]) -> [&'static str; 4] {
    const WORDS: [&str; 4] = [
        "keeps handles returns rejects accepts reads writes parses \
         builds merges sorts finds counts copies clears formats",
        "empty nested default missing repeated large mixed partial \
         unknown trailing leading single shared stale plain optional",
        "value input entry record option field item key \
         range list name path state result header segment",
        "twice once early late again first last together \
         alone inline quietly lazily eagerly safely directly verbatim",
    ];
    let digest = digest::of_fields(seed);
    let mut digits = digest.chars().filter_map(|digit| digit.to_digit(16));
    WORDS.map(|choices| {
        let index = digits.next().unwrap_or(0) as usize;
        choices.split(' ').nth(index).unwrap_or(choices)
    })
}
