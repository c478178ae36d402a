//! How a test or command is read on a tree without the change, and how often that is repeated.

use std::time::Duration;

use shipmoor_runner::{Ending, Test};

use super::chance::Chance;
use crate::diff::stubs::StubbedTree;
use crate::evidence::{BaseOutcome, Unknown};
use crate::run::{Outcome, Run, RunSpec, Runs, Step, Variant};

/// Old code under a new test can hang. It gets at least this long.
pub(super) const SHORTEST_TIMEOUT: Duration = Duration::from_secs(10);

/// A busy machine can end two runs in a row, and each hang costs a whole time-out.
const UNFINISHED_SAMPLES: u8 = 3;

/// A check that passes at head, to be tried without the change.
#[derive(Clone, Copy)]
pub(super) struct Subject<'t> {
    pub(super) test: &'t Test,
    /// Its id is made anew in each run, so its function stands for it.
    pub(super) has_unstable_id: bool,
    pub(super) chance: Chance,
}

impl Subject<'_> {
    pub(super) fn outcome<'r>(&self, run: &'r Run) -> Outcome<'r> {
        if self.has_unstable_id {
            run.outcome_of_function(self.test)
        } else {
            run.outcome(self.test)
        }
    }
}

/// A run that ended early is the code's doing only if it crashed or reached a limit.
pub(super) fn unfinished(spec: &RunSpec, run: &Run) -> BaseOutcome {
    match &run.ending {
        Ending::CutShort(reason) | Ending::Limit(reason) => {
            BaseOutcome::NeverFinishes(reason.clone())
        }
        _ => BaseOutcome::Unknown(Unknown::unfinished(&spec.variant, run)),
    }
}

/// Holds `first`, the outcome of `spec`, against repeats of it and of the same tests at head. One run
/// can fail by chance, or be killed from outside.
pub(super) fn confirm(
    runs: &Runs,
    spec: &RunSpec,
    subject: Subject<'_>,
    first: BaseOutcome,
) -> Step<BaseOutcome> {
    if !first.is_witness() {
        return Ok(first);
    }
    let control = RunSpec::new(spec.target.clone(), Variant::Head, spec.selection.clone());
    // The suite's own run is one of them.
    let at_head = runs.repeats(&control, 0..subject.chance.samples(&Variant::Head) - 1);
    let has_failed = first == BaseOutcome::Fails;
    let samples = if has_failed {
        subject.chance.samples(&spec.variant)
    } else {
        UNFINISHED_SAMPLES
    };
    let repeats = runs.repeats(spec, 1..samples)?;
    let at_head = at_head?;

    if let Some(run) = at_head
        .iter()
        .find(|run| !subject.outcome(run).is_clean_pass())
    {
        return Ok(match subject.outcome(run) {
            Outcome::Unfinished => BaseOutcome::Unknown(Unknown::unfinished(&Variant::Head, run)),
            _ => BaseOutcome::Flaky,
        });
    }
    if repeats.iter().any(|run| subject.outcome(run).is_pass()) {
        return Ok(if has_failed {
            BaseOutcome::Flaky
        } else {
            BaseOutcome::Passes
        });
    }
    for run in &repeats {
        match subject.outcome(run) {
            Outcome::Failed(_) if has_failed => {}
            // Rows that run in parallel end with the first to panic, which may be another each time.
            Outcome::Absent if has_failed && run.outcome_of_function(subject.test).is_failure() => {
            }
            Outcome::Unfinished if !has_failed && unfinished(spec, run).is_witness() => {}
            Outcome::Unfinished => {
                return Ok(BaseOutcome::Unknown(Unknown::unfinished(
                    &spec.variant,
                    run,
                )));
            }
            _ => return Ok(BaseOutcome::Unknown(Unknown::Inconsistent)),
        }
    }
    Ok(first)
}

/// What a stubbed tree says of a check that base could not run. `None` if that tree is unsound.
pub(super) fn on_stubs(
    tree: &StubbedTree,
    spec: &RunSpec,
    run: &Run,
    subject: Subject<'_>,
    on_base: &Run,
) -> Option<BaseOutcome> {
    use shipmoor_runner::diagnosis::undefined_name;
    let outcome = match subject.outcome(run) {
        Outcome::Passed(_) | Outcome::Skipped | Outcome::Absent => {
            Some(BaseOutcome::NeedsOnlyTheName)
        }
        Outcome::Failed(result) => {
            // An old body may use a name that the change removed. But if base fails in the same
            // way, that is the very bug.
            let missing = undefined_name(&result.output);
            let missing_on_base = on_base
                .record(subject.test)
                .and_then(|it| undefined_name(&it.output));
            (missing.is_none() || missing == missing_on_base).then_some(BaseOutcome::Fails)
        }
        Outcome::Broken(_) => None,
        Outcome::Unfinished => Some(unfinished(spec, run)),
    }?;
    Some(if tree.empties_old_functions && outcome.is_witness() {
        BaseOutcome::NeedsNewName
    } else {
        outcome
    })
}
