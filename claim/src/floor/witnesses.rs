//! Finds the witnesses: tests that pass at head and do not pass without the change.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use shipmoor_core::mask::mask;
use shipmoor_core::{Result, masked};
use shipmoor_runner::{Ending, RunResult, Selection, Status, Test, TestFilter, diagnosis};

use super::Found;
use super::hollow::Hollow;
use super::lab::{FIRST_LEASH, Side, Stage};
use super::survey::Survey;
use super::trial::{Trial, Tried};
use crate::report::{Effect, ProblemKind};

/// What a test that passes at head did on base with head's tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Before {
    Fails,
    /// It crashed or reached a limit: a witness, and a gap.
    Unfinished(String),
    Passes,
    /// It failed only for a missing name, and passes with the new code emptied.
    ProvesOnlyAName,
    /// It is marked as an expected failure, so its pass means that it fails.
    ExpectedToFail,
    NotRun(String),
}

impl Before {
    pub(super) fn is_witness(&self) -> bool {
        matches!(self, Self::Fails | Self::Unfinished(_))
    }
}

const LEASH_FACTOR: u32 = 5;
/// After an abnormal end each function runs alone, to lay the blame exactly; this many at most.
const MOST_RUN_ALONE: usize = 12;
const MOST_BY_NAME: usize = 50;

/// Tries the declared and the edited tests; then, while a criterion still lacks a witness, the tests whose
/// helpers or data changed, new examples, and old tests named after the criterion.
pub(super) fn find(tried: &mut Tried<'_>) -> Result<()> {
    let first = tried.trial.survey.first_candidates();
    let declared = tried
        .declared()
        .into_iter()
        .filter(|record| record.status == Status::Passed)
        .map(|record| &record.test);
    let tests: Vec<_> = declared
        .chain(tried.passing().filter(|test| first.covers(test)))
        .cloned()
        .collect();
    examine(tried, tests)?;

    if !unsupported(tried)?.is_empty() {
        let Survey {
            affected,
            new_examples,
            ..
        } = &tried.trial.survey;
        let affected = tried
            .passing()
            .filter(|test| affected.covers(test) || new_examples.covers(test))
            .cloned()
            .collect();
        examine(tried, affected)?;
    }
    let lacking = unsupported(tried)?;
    let mut named = Vec::new();
    for test in tried
        .passing()
        .filter(|_| !lacking.is_empty() && tried.trial.can_have_witnesses())
    {
        if named.len() < MOST_BY_NAME
            && tried
                .concerned_by_name(test)?
                .iter()
                .any(|at| lacking.contains(at))
        {
            named.push(test.clone());
        }
    }
    examine(tried, named)
}

/// The criteria that declare nothing, claim new behaviour and have no witness yet.
fn unsupported(tried: &Tried<'_>) -> Result<BTreeSet<usize>> {
    let criteria = tried.trial.intent.criteria.iter().enumerate();
    let needy = criteria
        .filter(|(_, criterion)| criterion.checks.is_empty() && criterion.claims_new_behaviour);
    let mut lacking: BTreeSet<_> = needy.map(|(index, _)| index).collect();
    for witness in tried.witnesses() {
        if !lacking.is_empty() {
            lacking = &lacking - &BTreeSet::from_iter(tried.concerned(witness)?);
        }
    }
    Ok(lacking)
}

/// Settles what each of `tests` did before, unless that is known.
pub(super) fn examine(tried: &mut Tried<'_>, mut tests: Vec<Test>) -> Result<()> {
    tests.retain(|test| !tried.before.contains_key(test));
    tests.sort();
    tests.dedup();
    let trial = &tried.trial;
    if !trial.can_have_witnesses() {
        tried
            .before
            .extend(tests.into_iter().map(|test| (test, Before::Passes)));
        return Ok(());
    }
    let tests: Vec<_> = tests.iter().collect();
    let planned = trial.survey.first_candidates();
    let together = trial.observe(trial.before, planned, &tests);
    let passes = |run: &RunResult, test| {
        run.record(test)
            .is_some_and(|record| record.status == Status::Passed)
    };
    let doubtful: Vec<_> = tests
        .iter()
        .copied()
        .filter(|test| !passes(&together, test))
        .collect();
    // The same tests at head, away from the rest of the suite: one that needs its neighbours fails anywhere.
    let control = if doubtful.is_empty() {
        RunResult::default()
    } else {
        trial.observe(trial.lab.at_head(), planned, &tests)
    };

    let hollow = if doubtful.is_empty() {
        Hollow::default()
    } else {
        Hollow::of(trial.lab, &[trial.suite], &[])?
    };
    let mut run_alone = BTreeSet::new();
    let mut nameless = Vec::new();
    let mut results = BTreeMap::new();
    for test in tests {
        let outcome = if passes(&together, test) {
            Some(Before::Passes)
        } else if trial
            .define_at_head(test)?
            .is_some_and(|definition| definition.is_expected_to_fail())
        {
            Some(Before::ExpectedToFail)
        } else if !passes(&control, test) {
            read(
                &leashed(trial, &tried.head.selection, &tried.head.run),
                test,
            )
        } else if together.is_normal()
            || together.record(test).is_some()
            || matches!(together.ending, Ending::NoTool(_) | Ending::NotStarted(_))
        {
            read(&together, test)
        } else if run_alone.insert(TestFilter::from(test)) && run_alone.len() > MOST_RUN_ALONE {
            run_alone.remove(&TestFilter::from(test));
            Some(Before::NotRun(
                "never ran, because an earlier test ended the run".to_owned(),
            ))
        } else {
            read(
                &leashed(
                    trial,
                    &Selection::from_iter([TestFilter::from(test)]),
                    &control,
                ),
                test,
            )
        };
        let failure = together
            .record(test)
            .filter(|_| outcome == Some(Before::Fails));
        let suspicion = failure.and_then(|record| trial.lab.sandbox.suspicion(&record.output));
        match suspicion
            .map(|cause| Before::NotRun(format!("failed, but {cause}")))
            .or(outcome)
        {
            Some(Before::Fails)
                if trial.survey.fresh.covers(test)
                    && trial
                        .define_at_head(test)?
                        .is_some_and(|it| hollow.is_named_by(&it)) =>
            {
                nameless.push(test)
            }
            Some(outcome) => drop(results.insert(test.clone(), outcome)),
            None => nameless.push(test),
        }
    }
    results.extend(on_hollow(trial, &hollow, nameless, &together)?);
    tried.before.extend(results);
    Ok(())
}

/// Runs on base with head's tests. A limit counts only if it is well above what head took, and head stays within it.
fn leashed(
    trial: &Trial<'_>,
    selection: &Selection,
    at_head: &RunResult,
) -> std::sync::Arc<RunResult> {
    let leash = Duration::from_secs((at_head.elapsed * LEASH_FACTOR).as_secs()).max(FIRST_LEASH);
    let run = trial.run_on(
        Stage {
            leash: Some(leash),
            ..trial.before
        },
        selection,
    );
    let is_fair = || {
        trial
            .run_on(
                Stage {
                    leash: Some(leash),
                    ..trial.lab.at_head()
                },
                selection,
            )
            .is_normal()
    };
    if matches!(run.ending, Ending::Limit(_)) && !is_fair() {
        trial.run_on(
            Stage {
                leash: None,
                ..trial.before
            },
            selection,
        )
    } else {
        run
    }
}

/// `None` where the test never got as far as testing behaviour.
fn read(run: &RunResult, test: &Test) -> Option<Before> {
    match (run.record(test), &run.ending) {
        (Some(record), _) if record.status == Status::Passed => Some(Before::Passes),
        (Some(record), _)
            if record.status == Status::Failed && !diagnosis::lacks_a_name(&record.output) =>
        {
            Some(Before::Fails)
        }
        (Some(_), _) | (None, Ending::Normal) => None,
        (None, Ending::NoTool(reason) | Ending::NotStarted(reason)) => {
            Some(Before::NotRun(reason.clone()))
        }
        (None, _) if run.breakage(&test.file).is_some() => None,
        (None, Ending::CutShort(reason) | Ending::Limit(reason)) => {
            Some(Before::Unfinished(reason.clone()))
        }
    }
}

fn on_hollow(
    trial: &Trial<'_>,
    hollow: &Hollow,
    mut pending: Vec<&Test>,
    before: &RunResult,
) -> Result<Vec<(Test, Before)>> {
    let mut results = Vec::new();
    if pending.is_empty() {
        return Ok(results);
    }
    for tree in &hollow.trees {
        let stage = Stage {
            leash: trial.before.leash.map(|leash| leash * 3),
            ..Stage::new(*tree, Side::Head, "with the new code emptied")
        };
        let run = trial.observe(stage, &Selection::default(), &pending);
        let mut run_alone = 0;
        pending.retain(|test| {
            let is_unsettled =
                !run.is_normal() && run.record(test).is_none() && run_alone < MOST_RUN_ALONE;
            run_alone += usize::from(is_unsettled);
            let alone = is_unsettled
                .then(|| trial.run_on(stage, &Selection::from_iter([TestFilter::from(*test)])));
            let outcome = read_hollow(alone.as_deref().unwrap_or(&run), test, before);
            results.extend(outcome.clone().map(|outcome| ((*test).clone(), outcome)));
            outcome.is_none()
        });
    }
    for test in pending {
        let is_plausible = trial
            .define_at_head(test)?
            .map_or(!trial.suite.selects(), |definition| {
                hollow.is_plausibly_tested_by(&definition)
            });
        results.push((
            test.clone(),
            if is_plausible {
                Before::Fails
            } else {
                Before::ProvesOnlyAName
            },
        ));
    }
    // An old test that only shares a file with a missing name still passes on base itself.
    let (change, mut unchanged) = (trial.lab.change, Vec::new());
    for (test, _) in results.iter().filter(|(_, outcome)| outcome.is_witness()) {
        let (old, new) = (
            trial.define(change.base_tree, test)?,
            trial.define_at_head(test)?,
        );
        unchanged.extend(
            old.zip(new)
                .filter(|(old, new)| old.source() == new.source())
                .map(|_| test.clone()),
        );
    }
    let on_base = trial.observe(
        trial.base,
        &Selection::default(),
        &unchanged.iter().collect::<Vec<_>>(),
    );
    for (test, outcome) in &mut results {
        if unchanged.contains(test)
            && on_base
                .record(test)
                .is_some_and(|record| record.status == Status::Passed)
        {
            *outcome = Before::Passes;
        }
    }
    Ok(results)
}

/// `None` where the hollow tree itself is unsound.
pub(super) fn read_hollow(run: &RunResult, test: &Test, before: &RunResult) -> Option<Before> {
    match (run.record(test), &run.ending) {
        (Some(record), _) if record.status != Status::Failed => Some(Before::ProvesOnlyAName),
        (Some(record), _) => {
            // An old body may use a name that the change removed. But if base fails the same way, that is the bug itself.
            let undefined = diagnosis::undefined_name(&record.output);
            let on_base = before
                .record(test)
                .and_then(|record| diagnosis::undefined_name(&record.output));
            (undefined.is_none() || undefined == on_base).then_some(Before::Fails)
        }
        (None, Ending::NoTool(reason) | Ending::NotStarted(reason)) => {
            Some(Before::NotRun(reason.clone()))
        }
        (None, _) if run.breakage(&test.file).is_some() => None,
        (None, Ending::Normal) => Some(Before::ProvesOnlyAName),
        (None, Ending::CutShort(reason) | Ending::Limit(reason)) => {
            Some(Before::Unfinished(reason.clone()))
        }
    }
}

/// Reports the comparisons that did not end in the usual way.
pub(super) fn account(tried: &mut Tried<'_>) {
    let mut groups: BTreeMap<_, Vec<&Test>> = BTreeMap::new();
    for (test, before) in &tried.before {
        if let Before::Unfinished(reason) | Before::NotRun(reason) = before {
            groups
                .entry((before.is_witness(), reason))
                .or_default()
                .push(test);
        }
    }
    tried
        .found
        .extend(groups.into_iter().map(|((is_witness, reason), tests)| {
            let what = masked!("without the change, the run {}", mask(reason));
            if is_witness {
                let next = "Check that this is the fault that the change mends.".into();
                Found::about(
                    ProblemKind::UnfinishedBefore,
                    Effect::Gap,
                    &tests,
                    what,
                    next,
                )
            } else {
                Found::about(
                    ProblemKind::NotRun,
                    Effect::Inconclusive,
                    &tests,
                    what,
                    "Run this again; `shipmoor doctor` checks the machine.".into(),
                )
            }
        }));
}
