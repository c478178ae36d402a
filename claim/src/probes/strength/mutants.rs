//! Does any test notice a small fault in the changed code?
//!
//! A mutant meets a few likely tests first. Only one that gets past them meets all the rest.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use shipmoor_core::config::Depth;
use shipmoor_lang::instrument::{Mutant, MutantKind, SiteId};
use shipmoor_runner::{Ending, Selection, Status, Test, TestFilter};

use super::control::{Control, Controls};
use super::reach::Reach;
use super::{Context, files_of};
use crate::evidence::MutantOutcome;
use crate::run::{self, RunSpec, Step};

/// The limits of the standard depth are counts and never times, so that a replay agrees.
const MOST_MUTANTS: usize = 16;
/// Where each run takes seconds to start.
const MOST_SLOW_STARTS: usize = 4;
/// Where each run is of the whole suite.
const MOST_WHOLE_SUITE_RUNS: usize = 3;
const MOST_SECOND_ROUNDS: usize = 6;

const FIRST_TESTS: usize = 8;
/// So few tests cost less than starting the runner a second time.
const FEW_TESTS: usize = 40;
const SLOW_TEST: Duration = Duration::from_secs(1);

type Outcomes = Vec<(String, Mutant, MutantOutcome)>;

pub(super) fn probe(context: Context<'_>, controls: &mut Controls<'_>) -> Step<Outcomes> {
    let is_capped = context.settings.depth < Depth::Thorough;
    let most = match (is_capped, context.check.suite.selects()) {
        (false, _) => usize::MAX,
        (true, true) if context.check.suite.starts_slowly() => MOST_SLOW_STARTS,
        (true, true) => MOST_MUTANTS,
        (true, false) => MOST_WHOLE_SUITE_RUNS,
    };
    let control = controls.widest();
    let mutants = in_order(context, control);
    let firsts: Vec<_> = mutants
        .iter()
        .take(most)
        .map(|(_, mutant)| first_tests(context, control, mutant.id))
        .collect();
    let tries = mutants.iter().zip(&firsts);
    let mut outcomes =
        run::all(tries.map(|((_, mutant), tests)| try_one(context, control, mutant.id, tests)))?;
    outcomes.resize(mutants.len(), MutantOutcome::Untried);

    if outcomes.contains(&MutantOutcome::Survived) {
        controls.widen()?;
    }
    let control = controls.widest();
    let mut second_rounds = 0;
    let mut whole_suite_runs = 0;
    let mut confirm = |index: usize| {
        let id = mutants[index].1.id;
        let mut disturbed = control.disturbed.iter();
        if !control.is_complete || disturbed.any(|it| control.reach.has_run(it, id)) {
            return Ok(MutantOutcome::Untried);
        }
        let tests = all_tests(control, id);
        if tests == firsts[index] {
            return Ok(MutantOutcome::Survived);
        }
        second_rounds += 1;
        whole_suite_runs += usize::from(tests.is_everything());
        let is_over = second_rounds > MOST_SECOND_ROUNDS
            || tests.is_everything() && whole_suite_runs > MOST_WHOLE_SUITE_RUNS;
        if is_capped && is_over {
            return Ok(MutantOutcome::Untried);
        }
        try_one(context, control, id, &tests)
    };
    let outcomes = outcomes.into_iter().enumerate();
    let outcomes = run::all(outcomes.map(|(index, outcome)| match outcome {
        MutantOutcome::Survived => confirm(index),
        _ => Ok(outcome),
    }))?;
    let all = mutants.into_iter().zip(outcomes);
    Ok(all
        .map(|((path, mutant), outcome)| (path.to_owned(), mutant.clone(), outcome))
        .collect())
}

/// The mutants in code that ran: the most telling one of each line, then the second, and so on.
fn in_order<'a>(context: Context<'a>, control: &Control) -> Vec<(&'a str, &'a Mutant)> {
    // In a refactoring, the old code is meant to pass.
    let mut criteria = context.check.intent.criteria.iter();
    let can_undo = criteria.any(|criterion| criterion.claims_new_behaviour);
    let mut seen = HashSet::new();
    let mut mutants: Vec<_> = context.change.mutants().collect();
    mutants.sort_by_key(|(_, mutant)| (mutant.kind, mutant.id));
    mutants.retain(|(path, it)| {
        control.reach.has(it.id)
            && !control.dropped.contains(&it.id)
            && (can_undo || it.kind != MutantKind::Undo)
            && seen.insert((*path, it.line, &it.original, &it.replacement))
    });
    let mut on_line: HashMap<_, usize> = HashMap::new();
    let mut ranks = HashMap::new();
    for (path, mutant) in &mutants {
        let count = on_line.entry((*path, mutant.line)).or_default();
        *count += 1;
        ranks.insert(mutant.id, *count);
    }
    mutants.sort_by_key(|(_, mutant)| ranks[&mutant.id]);
    mutants
}

/// Quick tests before slow ones, and the change's own before the others.
fn first_tests(context: Context<'_>, control: &Control, id: SiteId) -> Selection {
    let all = all_tests(control, id);
    let records = control.run.records();
    if records.iter().filter(|it| all.covers(&it.test)).count() <= FEW_TESTS {
        return all;
    }
    let is_own = |test: &Test| context.suite.without_change.contains_key(test);
    let mut likely: Vec<_> = control.run.with_status(Status::Passed).collect();
    likely.retain(|it| {
        control.reach.has_run(&it.test, id) || control.reach.is_unclaimed(id) && is_own(&it.test)
    });
    likely.sort_by_key(|it| (it.duration > Some(SLOW_TEST), !is_own(&it.test)));
    likely.dedup_by(|a, b| a.test.shares_function_with(&b.test));
    let filters = likely.iter().map(|it| TestFilter::from(&it.test));
    let selection: Selection = filters.take(FIRST_TESTS).collect();
    if selection.is_empty() { all } else { selection }
}

fn all_tests(control: &Control, id: SiteId) -> Selection {
    if control.reach.is_unclaimed(id) {
        control.selection.clone()
    } else {
        files_of(control.reach.tests(id))
    }
}

fn try_one(
    context: Context<'_>,
    control: &Control,
    id: SiteId,
    tests: &Selection,
) -> Step<MutantOutcome> {
    let run = context.runs.get(&RunSpec {
        fail_fast: control.is_clean(),
        can_start_loaded: control.is_clean() && !control.reach.is_unclaimed(id),
        ..control.spec(context, tests, &[id])
    })?;
    let mut failed = run.with_status(Status::Failed);
    let mut broken = run.broken.iter();
    Ok(match run.ending {
        _ if run.is_out_of_time || !Reach::of(&run).has(id) => MutantOutcome::Untried,
        _ if failed.any(|it| !control.run.outcome(&it.test).is_failure()) => MutantOutcome::Caught,
        _ if broken.any(|it| control.run.breakage(&it.path).is_none()) => MutantOutcome::Caught,
        Ending::CutShort(_) => MutantOutcome::Caught,
        Ending::Limit(_) => MutantOutcome::Hung,
        Ending::NoTool(_) | Ending::NotStarted(_) => MutantOutcome::Untried,
        Ending::Normal => MutantOutcome::Survived,
    })
}
