//! Explains each failure at head: a regression, an old failure, a flake, or trouble with the machine.

use std::collections::BTreeMap;
use std::sync::Arc;

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{files, masked};
use shipmoor_runner::{
    Broken, Ending, RunResult, Selection, Status, Test, TestFilter, TestResult, diagnosis,
};

use super::Found;
use super::head::Head;
use super::lab::{FIRST_LEASH, Stage};
use super::trial::{Trial, Tried, selection_of};
use super::trouble::{self, Trouble};
use crate::report::{Effect, ProblemKind};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    Regression,
    FailingBefore,
    Flaky,
    NotRun(Trouble),
}

#[derive(Default)]
pub(super) struct Fates {
    tests: BTreeMap<Test, Fate>,
    /// By the path that could not be built or collected.
    pub(super) broken: BTreeMap<String, Fate>,
}

impl Fates {
    pub(super) fn of(&self, test: &Test) -> Option<&Fate> {
        self.tests.get(test)
    }
}

const RERUNS: u8 = 2;

pub(super) fn explain(tried: &mut Tried<'_>) {
    let (trial, head) = (&tried.trial, &tried.head.run);
    let failed: Vec<_> = head.with_status(Status::Failed).collect();
    let tests = fates_of_tests(trial, &tried.head, &failed);
    let mut groups: BTreeMap<_, Vec<&TestResult>> = BTreeMap::new();
    for record in failed {
        let fate = &tests[&record.test];
        let is_touched = matches!(fate, Fate::FailingBefore | Fate::Flaky)
            && trial.survey.fresh.covers(&record.test);
        groups.entry((fate, is_touched)).or_default().push(record);
    }
    tried.found.extend(
        groups
            .into_iter()
            .map(|((fate, is_touched), records)| describe_tests(trial, fate, is_touched, &records)),
    );

    let on_base = trial.run_on(
        trial.base,
        &head
            .broken
            .iter()
            .map(|broken| TestFilter::whole(&broken.path))
            .collect(),
    );
    let (mut broken, mut by_cause) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for breakage in &head.broken {
        let fate = fate_of_breakage(trial, breakage, &on_base, head.records().is_empty());
        // One error breaks every file that is built with it, or that imports it.
        by_cause
            .entry((fate.clone(), diagnosis::cause(&breakage.output)))
            .or_default()
            .push(breakage);
        broken.insert(breakage.path.clone(), fate);
    }
    for ((fate, _), breakages) in by_cause {
        tried
            .found
            .push(describe_breakage(trial, &breakages, &fate, &on_base));
    }
    tried.fates = Fates { tests, broken };
}

fn fates_of_tests(trial: &Trial<'_>, head: &Head, failed: &[&TestResult]) -> BTreeMap<Test, Fate> {
    let ran = &head.selection;
    let mut fates = BTreeMap::new();
    let base = trial.lab.change.base();
    let existed = |test: &&Test| test.file.is_empty() || base.contains(&test.file).unwrap_or(true);
    let old: Vec<_> = failed
        .iter()
        .map(|record| &record.test)
        .filter(existed)
        .collect();
    let on_base = trial.run_on(trial.base, &selection_of(&old));
    let mut suspects = Vec::new();
    for record in failed {
        match against_base(trial, ran, record, &on_base, existed(&&record.test)) {
            Some(fate) => drop(fates.insert(record.test.clone(), fate)),
            None => suspects.push(&record.test),
        }
    }

    // A test that passes alone may still have been broken through order or shared state, so only the
    // whole suite can show that it is flaky.
    // What hung once would hang each rerun, and the failures were recorded before it.
    let leash = matches!(head.run.ending, Ending::Limit(_)).then_some(FIRST_LEASH);
    let rerun = |attempt, selection: &Selection| {
        trial.run_on(
            Stage {
                attempt,
                leash,
                label: "again at head",
                ..trial.lab.at_head()
            },
            selection,
        )
    };
    let alone = selection_of(&suspects);
    let fails_in = |run: &RunResult, test: &Test| {
        run.record(test)
            .is_some_and(|record| record.status == Status::Failed)
    };
    for attempt in 1..=RERUNS {
        if suspects.is_empty() {
            break;
        }
        let apart = rerun(attempt, &alone);
        let passes_apart = suspects.iter().any(|test| !fails_in(&apart, test));
        let whole = if passes_apart {
            rerun(attempt, ran)
        } else {
            Arc::default()
        };
        suspects.retain(|test| {
            let fate = match (
                whole.record(test).map(|record| record.status),
                whole.ending.reason(),
            ) {
                _ if fails_in(&apart, test) => None,
                (Some(Status::Failed), _) => None,
                (None, Some(reason)) => Some(unfinished("a rerun", reason)),
                // Its id is made anew in each run, so any row of its function stands for it.
                (None, None)
                    if whole
                        .rows(test)
                        .iter()
                        .any(|row| row.status == Status::Failed) =>
                {
                    None
                }
                _ => Some(Fate::Flaky),
            };
            fates.extend(fate.clone().map(|fate| ((*test).clone(), fate)));
            fate.is_none()
        });
    }
    fates.extend(
        suspects
            .into_iter()
            .map(|test| (test.clone(), Fate::Regression)),
    );
    fates
}

/// The fate that base settles; `None` for a test that is new or passed there.
fn against_base(
    trial: &Trial<'_>,
    ran: &Selection,
    failed: &TestResult,
    on_base: &RunResult,
    existed: bool,
) -> Option<Fate> {
    let test = &failed.test;
    let red_in = |run: &RunResult| match run.record(test) {
        Some(record) => (record.status == Status::Failed).then(|| record.output.clone()),
        None => run
            .breakage(&test.file)
            .filter(|_| existed)
            .map(|broken| broken.output.clone()),
    };
    let mut red = red_in(on_base);
    // Failing in another way, and away from its neighbours, may only mean that it needs them.
    if red
        .as_ref()
        .is_some_and(|output| gist(output) != gist(&failed.output))
    {
        let whole = trial.run_on(trial.base, ran);
        red = red.filter(|_| {
            whole
                .record(test)
                .is_none_or(|record| record.status == Status::Failed)
        });
    }
    if let Some(trouble) = trouble::of_failure(trial.lab, &failed.output, red.as_deref()) {
        return Some(Fate::NotRun(trouble));
    }
    match (red, on_base.ending.reason()) {
        (Some(_), _) => Some(Fate::FailingBefore),
        (None, Some(reason)) if existed && on_base.record(test).is_none() => {
            Some(unfinished("the run on base", reason))
        }
        (None, _) => None,
    }
}

/// A failure without its line numbers, times and addresses.
fn gist(output: &str) -> String {
    diagnosis::what_matters(output, 4)
        .concat()
        .chars()
        .filter(|c| !c.is_ascii_hexdigit())
        .collect()
}

fn unfinished(what: &'static str, reason: &str) -> Fate {
    let next =
        "Run the test by hand at head and on base, to see whether the change broke it.".into();
    Fate::NotRun(Trouble {
        cause: masked!("{} {}", what, mask(reason)),
        next,
    })
}

fn fate_of_breakage(
    trial: &Trial<'_>,
    broken: &Broken,
    on_base: &RunResult,
    nothing_ran: bool,
) -> Fate {
    let before = on_base.breakage(&broken.path).or(on_base
        .broken
        .first()
        .filter(|_| broken.path.is_empty() && on_base.records().is_empty()));
    let base = trial.lab.change.base();
    let existed = if broken.path.is_empty() {
        base.paths().is_ok_and(|paths| !paths.is_empty())
    } else {
        base.contains(&broken.path).unwrap_or(true)
    };
    let before = before.filter(|_| existed);
    match (trouble::of_failure(trial.lab, &broken.output, before.map(|before| before.output.as_str())), before, on_base.ending.reason()) {
        (Some(trouble), ..) => Fate::NotRun(trouble),
        (None, Some(_), _) if nothing_ran && !diagnosis::lacks_a_name(&broken.output) => Fate::NotRun(Trouble {
            cause: "the same is true on base".into(),
            next: "Get the suite running. If it needs a build step or a variable, give it `setup` or `env` in .shipmoor.yaml.".into(),
        }),
        (None, Some(_), _) => Fate::FailingBefore,
        (None, None, Some(reason)) if existed => unfinished("the run on base", reason),
        (None, None, _) => Fate::Regression,
    }
}

fn describe_tests(
    trial: &Trial<'_>,
    fate: &Fate,
    is_touched: bool,
    records: &[&TestResult],
) -> Found {
    let tests: Vec<_> = records.iter().map(|record| &record.test).collect();
    let mild = if is_touched {
        Effect::Gap
    } else {
        Effect::Note
    };
    let (kind, effect, what, next): (_, _, Masked, Masked) = match fate {
        Fate::Regression => (
            ProblemKind::Regression,
            Effect::Blocked,
            "failed at head and on two reruns, and did not fail on base".into(),
            "Change the code so that the test passes. Do not delete, skip or loosen it.".into(),
        ),
        Fate::FailingBefore => (
            ProblemKind::FailingBefore,
            mild,
            "failed at head, and on base too".into(),
            "Make it pass, since this change edits it.".into(),
        ),
        Fate::Flaky => (
            ProblemKind::Flaky,
            mild,
            "failed at head, then passed on a rerun".into(),
            "Find what makes it fail at times.".into(),
        ),
        Fate::NotRun(Trouble { cause, next }) => (
            ProblemKind::NotRun,
            Effect::Inconclusive,
            masked!("failed, but {}", cause),
            next.clone(),
        ),
    };
    Found::about(kind, effect, &tests, what, next)
        .showing(&records[0].output, trial.reproduce(Some(tests[0])))
}

fn describe_breakage(
    trial: &Trial<'_>,
    all: &[&Broken],
    fate: &Fate,
    on_base: &RunResult,
) -> Found {
    let broken = all[0];
    let place = match all.len() - 1 {
        _ if broken.path.is_empty() => masked!("the suite {}", trial.name()),
        0 => Masked::identifier(&broken.path),
        more => masked!("{} and {} more", Masked::identifier(&broken.path), more),
    };
    let nothing_ran_before = on_base.records().is_empty() && broken.path.is_empty();
    let mut found = match fate {
        Fate::NotRun(Trouble { cause, next }) => Found::not_run(
            masked!("{} could not be built or loaded, and {}", place, cause),
            next.clone(),
        ),
        Fate::FailingBefore if nothing_ran_before => Found::not_run(
            masked!("{} cannot be built or loaded, at head or on base", place),
            "Mend the error shown.".into(),
        ),
        Fate::FailingBefore => {
            let is_touched = all
                .iter()
                .any(|broken| trial.lab.change.touches(&broken.path).unwrap_or(true));
            let effect = if is_touched {
                Effect::Gap
            } else {
                Effect::Note
            };
            let message = masked!("{} cannot be built or loaded, at head or on base", place);
            Found::new(
                ProblemKind::FailingBefore,
                effect,
                message,
                "Mend the error shown.".into(),
            )
        }
        Fate::Regression | Fate::Flaky => {
            let message = masked!("{} cannot be built or loaded at head", place);
            Found::new(
                ProblemKind::Regression,
                Effect::Blocked,
                message,
                "Mend the error shown.".into(),
            )
        }
    };
    let lost = on_base.with_status(Status::Passed).filter(|record| {
        all.iter()
            .any(|broken| files::is_within(&record.test.file, &broken.path))
    });
    found.problem.tests = lost
        .take(100)
        .map(|record| record.test.id.clone())
        .collect();
    found
        .at(&broken.path, None)
        .showing(&broken.output, trial.reproduce(None))
}
