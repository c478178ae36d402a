//! The order in which one suite's questions are put.

use std::collections::BTreeMap;
use std::thread;

use shipmoor_core::Result;

use super::failures::Fates;
use super::topics::Topics;
use super::trial::{Trial, Tried};
use super::{failures, head, honesty, inherited, tampering, witnesses};

pub(super) fn conduct(trial: Trial<'_>) -> Result<Tried<'_>> {
    let planted = honesty::Sabotage::planned(&trial)?;
    let head = thread::scope(|scope| {
        // The survey knows most of the comparisons already, so they use a spare core while the suite runs.
        if !trial.lab.takes_turns
            && thread::available_parallelism().is_ok_and(|cores| cores.get() > 1)
        {
            scope.spawn(|| run_ahead(&trial, planted.as_ref()));
        }
        head::run(&trial)
    })?;
    let mut tried = Tried {
        found: head.problems(&trial),
        trial,
        head,
        fates: Fates::default(),
        before: BTreeMap::new(),
        topics: Topics::default(),
        notes: Vec::new(),
    };
    tried.found.extend(tampering::find(&tried.trial)?);
    failures::explain(&mut tried);
    if tried.head.run.is_normal() {
        witnesses::find(&mut tried)?;
        inherited::follow(&mut tried)?;
        honesty::test(&mut tried, planted)?;
        witnesses::account(&mut tried);
    }
    Ok(tried)
}

fn run_ahead(trial: &Trial<'_>, planted: Option<&honesty::Sabotage>) {
    let candidates = trial.survey.first_candidates();
    let has_candidates = trial.can_have_witnesses();
    if has_candidates {
        trial.run_on(trial.before, candidates);
    }
    // The other trees share head's build folder, which the suite is using.
    if trial.suite.compiles() {
        return;
    }
    trial.run_on(trial.inherited, &trial.survey.inherited);
    planted.inspect(|planted| drop(planted.run(trial)));
    if has_candidates && !candidates.is_everything() {
        trial.run_on(trial.lab.at_head(), candidates);
    }
}
