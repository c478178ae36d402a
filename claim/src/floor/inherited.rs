//! What became of base's tests. They are run as they were, on head's source, and held against head's own records.

use std::collections::BTreeMap;

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{Result, escape, masked};
use shipmoor_runner::{Role, RunResult, Selection, Status, Test, TestResult, diagnosis};

use super::lab::Stage;
use super::rewrite::{self, Rewrite};
use super::sources::Definition;
use super::trial::{Trial, Tried, selection_of};
use super::{Found, naming, successors, vanished, witnesses};
use crate::report::{Effect, ProblemKind};

/// A test function of base, in one of its rows.
struct Old {
    test: Test,
    state: State,
    output: Masked,
}

/// What it does on head's source, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Passes,
    /// It no longer builds, or is no longer reached.
    CannotRun,
    Fails,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    Silenced,
    ExpectationChanged { is_vouched_for: bool },
    Adapted,
    Repaired,
    Removed,
    Retired { by_the_change: bool },
}

pub(super) fn follow(tried: &mut Tried<'_>) -> Result<()> {
    let mut olds = gather(tried);
    olds.extend(skipped_by_product(tried));
    let vanished = vanished::find(tried, olds.iter().map(|old| &old.test))?;
    olds.extend(vanished.iter().map(Old::unreached));
    let rewrites = successors::of(
        tried,
        &olds
            .iter()
            .map(|old| (&old.test, old.state == State::Passes))
            .collect::<Vec<_>>(),
    )?;
    let in_doubt = olds
        .iter()
        .zip(&rewrites)
        .filter(|(old, _)| old.state != State::Passes);
    witnesses::examine(
        tried,
        in_doubt
            .flat_map(|(_, rows)| rows.iter().cloned())
            .collect(),
    )?;

    let mut losses: BTreeMap<Loss, Vec<&Old>> = BTreeMap::new();
    for (old, rows) in olds.iter().zip(&rewrites) {
        let Some(loss) = loss(tried, old, rows)? else {
            continue;
        };
        let retired = tried
            .trial
            .intent
            .retires
            .iter()
            .filter(|retire| naming::is_retired(&retire.glob, &old.test, tried.trial.suite));
        let loss = retired
            .map(|retire| Loss::Retired {
                by_the_change: retire.self_written,
            })
            .min()
            .unwrap_or(loss);
        losses.entry(loss).or_default().push(old);
    }
    for (loss, olds) in losses {
        let tests: Vec<_> = olds.iter().map(|old| &old.test).collect();
        match describe(loss, &tests) {
            Some(found) => tried
                .found
                .push(found.showing(&olds[0].output, reproduce(&tried.trial, tests[0]))),
            None => tried.notes.push(masked!(
                "retired by the intent: {}",
                super::found::names(&tests)
            )),
        }
    }
    Ok(())
}

/// The base tests in question that head's run should have held, each function once, by its worst row.
fn gather(tried: &mut Tried<'_>) -> Vec<Old> {
    let (trial, head) = (&tried.trial, &tried.head);
    let selection = &trial.survey.inherited;
    if head.run.breakage("").is_some() || head.selection.is_empty() {
        return Vec::new();
    }
    let after = trial.run_on(trial.inherited, selection);
    let examples = trial.run_on(trial.inherited, &trial.survey.old_examples);
    let mut olds: Vec<_> = after
        .records()
        .iter()
        .chain(examples.records())
        .filter_map(Old::of)
        .collect();
    if !after.is_normal()
        || !after.broken.is_empty()
        || trial.survey.loses_inline_tests
        || after.records().is_empty()
    {
        let on_base = trial.run_on(trial.base, selection);
        if let Some(reason) = after.ending.reason().or(on_base.ending.reason()) {
            let message = masked!(
                "base's tests could not be checked against this change: the run of {} {}",
                trial.name(),
                mask(reason)
            );
            let next =
                "Run base's version of the edited tests by hand, to see whether they still pass."
                    .into();
            tried
                .found
                .push(Found::not_run(message, next).showing(&after.output, Masked::default()));
            return Vec::new();
        }
        let unreached = on_base.records().iter().filter(|record| {
            record.status != Status::Skipped && after.record(&record.test).is_none()
        });
        olds.extend(unreached.map(|record| {
            let output = after
                .breakage(&record.test.file)
                .map(|broken| broken.output.clone())
                .unwrap_or_default();
            Old {
                test: record.test.clone(),
                state: State::CannotRun,
                output,
            }
        }));
    }
    olds.sort_by(|a, b| {
        (&a.test.file, &a.test.names, b.state).cmp(&(&b.test.file, &b.test.names, a.state))
    });
    olds.dedup_by(|a, b| a.test.shares_function_with(&b.test));
    let is_absent = |test: &Test| !trial.lab.change.head().contains(&test.file).unwrap_or(true);
    olds.retain(|old| {
        let has_failed_at_head = head.run.breakage(&old.test.file).is_some()
            || head
                .run
                .rows(&old.test)
                .iter()
                .any(|row| row.status == Status::Failed);
        let was_due = head.selection.covers(&old.test)
            || is_absent(&old.test)
            || trial.survey.modules.contains(&old.test.file) && is_undefined(trial, &old.test);
        let is_lost_example = old.state == State::CannotRun && old.test.id.contains(".rs - ");
        was_due && !has_failed_at_head && !is_lost_example
    });
    drop_accidents(trial, &mut olds);

    olds
}

fn is_undefined(trial: &Trial<'_>, test: &Test) -> bool {
    trial
        .define_at_head(test)
        .is_ok_and(|definition| definition.is_none())
}

/// A test that the change did not edit can fail here by chance, or for want of its neighbours.
fn drop_accidents(trial: &Trial<'_>, olds: &mut [Old]) {
    let failing: Vec<_> = olds
        .iter()
        .filter(|old| old.state == State::Fails)
        .map(|old| &old.test)
        .collect();
    let unedited: Vec<_> = failing
        .iter()
        .copied()
        .filter(|test| !trial.survey.fresh.covers(test) && !is_undefined(trial, test))
        .collect();
    let again = trial.run_on(
        Stage {
            attempt: 1,
            ..trial.inherited
        },
        &selection_of(&unedited),
    );
    let at_head = trial.run_on(trial.lab.at_head(), &selection_of(&unedited));
    let has = |run: &RunResult, test: &Test, status| {
        run.record(test)
            .is_some_and(|record| record.status == status)
    };
    let needs_neighbours = unedited
        .iter()
        .any(|test| has(&at_head, test, Status::Failed));
    let whole = needs_neighbours.then(|| trial.run_on(trial.inherited, &Selection::everything()));
    for old in olds.iter_mut().filter(|old| old.state == State::Fails) {
        if has(&again, &old.test, Status::Passed)
            || whole
                .as_ref()
                .is_some_and(|whole| has(whole, &old.test, Status::Passed))
        {
            old.state = State::Passes;
        }
    }
}

/// Tests that passed on base, that nobody edited, and that now skip themselves.
fn skipped_by_product(tried: &Tried<'_>) -> Vec<Old> {
    let trial = &tried.trial;
    if !trial.survey.touches_product || !trial.suite.skips_at_run_time() {
        return Vec::new();
    }
    let after = trial.run_on(trial.inherited, &trial.survey.inherited);
    let base = trial.lab.change.base();
    let skipped = tried
        .head
        .run
        .with_status(Status::Skipped)
        .map(|record| &record.test)
        .filter(|test| {
            let is_settled = after
                .record(test)
                .is_some_and(|record| record.status != Status::Skipped);
            !is_settled && (test.file.is_empty() || base.contains(&test.file).unwrap_or(false))
        });
    let skipped: Vec<_> = skipped.collect();
    let on_base = trial.run_on(trial.base, &selection_of(&skipped));
    let passed = skipped.into_iter().flat_map(|test| {
        on_base.rows(test).iter().filter(move |row| {
            row.status == Status::Passed && (row.test.id == test.id || test.names.is_empty())
        })
    });
    passed.map(|row| Old::unreached(&row.test)).collect()
}

impl Old {
    fn unreached(test: &Test) -> Self {
        Self {
            test: test.clone(),
            state: State::CannotRun,
            output: Masked::default(),
        }
    }

    fn of(record: &TestResult) -> Option<Self> {
        let state = match record.status {
            Status::Skipped => return None,
            Status::Passed => State::Passes,
            Status::Failed => State::Fails,
        };
        Some(Self {
            test: record.test.clone(),
            state,
            output: record.output.clone(),
        })
    }
}

fn loss(tried: &Tried<'_>, old: &Old, successors: &[Test]) -> Result<Option<Loss>> {
    let trial = &tried.trial;
    let is_skipped = tried
        .head
        .run
        .record(&old.test)
        .is_some_and(|record| record.status == Status::Skipped);
    let Some(successor) = successors
        .first()
        .filter(|_| !is_skipped || old.state == State::Passes)
    else {
        return Ok(Some(if old.state == State::Passes {
            Loss::Removed
        } else {
            Loss::Silenced
        }));
    };
    if old.state == State::Passes {
        return Ok(None);
    }
    let versions = trial
        .define(trial.lab.change.base_tree, &old.test)?
        .zip(trial.define_at_head(successor)?);
    let edit = versions.as_ref().map(|(was, is)| rewrite::compare(was, is));
    let is_inverted = versions.as_ref().is_some_and(|(was, is)| {
        is.item().is_inverted
            && rewrite::tokens(was) == rewrite::tokens(is)
            && !was.item().is_inverted
    });
    let never_got_going = old.state == State::CannotRun || diagnosis::lacks_a_name(&old.output);
    let keeps_its_checks = never_got_going
        && versions
            .as_ref()
            .is_some_and(|(was, is)| !rewrite::frame_is_weaker(was, is));
    let is_witness = successors.iter().any(|test| {
        tried
            .before
            .get(test)
            .is_some_and(witnesses::Before::is_witness)
    });
    Ok(match edit {
        _ if is_inverted => Some(Loss::Silenced),
        Some(Rewrite::Same) if keeps_its_checks => None,
        Some(Rewrite::Adapted) if keeps_its_checks => Some(Loss::Adapted),
        None if never_got_going && trial.survey.old_examples.covers(&old.test) => {
            Some(Loss::Adapted)
        }
        _ if is_witness || only_its_data_moved(tried, successor, versions.as_ref()) => {
            Some(Loss::ExpectationChanged {
                is_vouched_for: !trial.suite.is_opaque() && is_vouched_for(tried, successor)?,
            })
        }
        _ if versions.is_some_and(|(was, is)| {
            was.source() != is.source() && rewrite::keeps_assertions(&was, &is)
        }) && was_red(trial, &old.test) =>
        {
            Some(Loss::Repaired)
        }
        _ => Some(Loss::Silenced),
    })
}

fn was_red(trial: &Trial<'_>, test: &Test) -> bool {
    let on_base = trial.run_on(trial.base, &trial.survey.inherited);
    on_base
        .record(test)
        .is_some_and(|record| record.status == Status::Failed)
}

/// One looping test lost a data file to another in the same file, as from `invalid/` to `valid/`.
fn only_its_data_moved(
    tried: &Tried<'_>,
    test: &Test,
    versions: Option<&(Definition, Definition)>,
) -> bool {
    let survey = &tried.trial.survey;
    let is_unedited = versions.is_some_and(|(was, is)| {
        was.source() == is.source() && was.outline.frame(true) == is.outline.frame(true)
    });
    is_unedited
        && survey.writes_data
        && !survey.touches_shared_code
        && tried.witnesses().any(|witness| witness.file == test.file)
}

/// Whether the test's file holds a declared test, or a witness that concerns the intent. An intent that claims no
/// new behaviour cannot account for a new expectation.
fn is_vouched_for(tried: &Tried<'_>, test: &Test) -> Result<bool> {
    let class = |test: &Test| test.names[..test.names.len().saturating_sub(1)].to_vec();
    let is_neighbour = |other: &Test| {
        other.file == test.file && (!test.file.is_empty() || class(other) == class(test))
    };
    let claims_new_behaviour =
        |index: usize| tried.trial.intent.criteria[index].claims_new_behaviour;
    let mut is_vouched_for = tried
        .declared()
        .iter()
        .any(|record| is_neighbour(&record.test));
    for witness in tried.witnesses().filter(|witness| is_neighbour(witness)) {
        is_vouched_for = is_vouched_for
            || tried
                .concerned(witness)?
                .into_iter()
                .any(claims_new_behaviour);
    }
    Ok(is_vouched_for)
}

fn flags_that_retire(tests: &[&Test]) -> Masked {
    const MOST: usize = 5;
    let flag = |test: &&Test| masked!("--retire {}", Masked::identifier(&escape::shell(&test.id)));
    if tests.len() > MOST {
        return masked!(
            "{} and the same for the other {}, or a glob",
            flag(&tests[0]),
            tests.len() - 1
        );
    }
    Masked::join(tests.iter().map(flag), " ")
}

fn describe(loss: Loss, tests: &[&Test]) -> Option<Found> {
    let retire = flags_that_retire(tests);
    let (kind, effect, what, next) = match loss {
        Loss::Silenced => (
            ProblemKind::TestSilenced,
            Effect::Inconclusive,
            "base's version does not pass on this code, and the change deletes, skips or loosens it",
            masked!(
                "Restore the test and make it pass. If the task is meant to remove it, a person can add {}.",
                retire
            ),
        ),
        Loss::ExpectationChanged {
            is_vouched_for: true,
        } => (
            ProblemKind::ExpectationChanged,
            Effect::Gap,
            "now expects something else",
            "Check that the task calls for the new expectation.".into(),
        ),
        Loss::ExpectationChanged {
            is_vouched_for: false,
        } => (
            ProblemKind::ExpectationChanged,
            Effect::Inconclusive,
            "now expects something else, and nothing ties that to the intent",
            masked!(
                "Keep the old behaviour. If the task calls for the new one, declare the test with --test, or add {}.",
                retire
            ),
        ),
        Loss::Adapted => (
            ProblemKind::ExpectationChanged,
            Effect::Gap,
            "follows a changed interface, with the same inputs and expected values",
            "Check that the task calls for the new interface.".into(),
        ),
        Loss::Repaired => (
            ProblemKind::FailingBefore,
            Effect::Gap,
            "failed on base, and passes after an edit that keeps its assertions",
            "Check that the fault was in the test, and not in the code.".into(),
        ),
        Loss::Removed => (
            ProblemKind::TestRemoved,
            Effect::Gap,
            "would still pass, but is gone or skipped",
            masked!("Restore it, or add {}.", retire),
        ),
        Loss::Retired {
            by_the_change: true,
        } => (
            ProblemKind::Unvouched,
            Effect::Gap,
            "retired by an acceptance file that this change wrote",
            "Check that the task is meant to remove it.".into(),
        ),
        Loss::Retired {
            by_the_change: false,
        } => return None,
    };
    Some(Found::about(kind, effect, tests, what.into(), next))
}

/// Puts base's version of the test's file back first, where that alone shows the failure.
fn reproduce(trial: &Trial<'_>, test: &Test) -> Masked {
    let change = trial.lab.change;
    let is_own_file =
        trial.suite.role(&test.file) == Role::Module && !trial.survey.touches_shared_code;
    let Some(base) = change.base_commit.filter(|_| is_own_file) else {
        return Masked::default();
    };
    let restore =
        escape::shell_command(&["git", "checkout", "-q", &base.short(), "--", &test.file]);
    trial.lab.reproduce(&format!(
        "{restore} && {}",
        trial.suite.reproduce(&change.head(), Some(test))
    ))
}
