//! Do the tests hold the change?
//!
//! Every run here is of one altered copy of head, and none decides a regression. A `control` run
//! with no mutant on shows which tests run which changed lines. Then come the `mutants`, and a look
//! at whether each of the `witnesses` tests behaviour.

mod control;
mod mutants;
mod new_tests;
mod reach;
mod witnesses;

use shipmoor_core::config::Depth;
use shipmoor_runner::{Selection, Test, TestFilter};

use self::control::{Control, Controls};
use super::Settings;
use crate::diff::instrumented::InstrumentedChange;
use crate::evidence::{
    BaseOutcome, ChangedCode, MutantOutcome, SuiteEvidence, TestStrength, Unexamined,
};
use crate::matching::Topics;
use crate::run::{Runs, Step};
use crate::suite_check::SuiteCheck;

/// What the probes of this module share.
#[derive(Clone, Copy)]
struct Context<'a> {
    check: &'a SuiteCheck<'a>,
    runs: &'a Runs,
    suite: &'a SuiteEvidence,
    change: &'a InstrumentedChange,
    settings: Settings<'a>,
}

/// Adds the strength to `suite`, and takes from its witnesses those that test no behaviour.
pub(super) fn probe(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    topics: &Topics,
    settings: Settings<'_>,
    suite: &mut SuiteEvidence,
) -> Step<()> {
    if settings.depth == Depth::Quick
        || !suite.head.run.is_normal()
        || suite.head.passing().next().is_none()
        || suite.has_a_regression()
    {
        return Ok(());
    }
    let change = check.instrumented();
    let mut strength = TestStrength {
        unexamined: change.left_out.clone(),
        ..TestStrength::default()
    };
    for file in &change.files {
        strength.sources.insert(file.path.clone(), file.new.clone());
    }
    let context = Context {
        check,
        runs,
        suite,
        change,
        settings,
    };
    strength.idle_tests = new_tests::probe(context)?;
    let mut flaws = witnesses::Flaws::new();
    let mut cleared = Vec::new();
    if !change.files.is_empty() {
        match Controls::first(context)? {
            Ok(controls) => {
                let needing_an_effect = witnesses::needing_an_effect(context, controls.widest());
                flaws = examine(context, controls, &mut strength)?;
                cleared = needing_an_effect?;
            }
            Err(why) => {
                strength.special_cases = witnesses::special_cases(context, None);
                give_up(context, why, &mut strength);
            }
        }
    }
    for (test, flaw) in flaws {
        let criteria = topics.concerned(check, &suite.head.run, &test);
        strength.dismissed.insert(test.clone(), criteria);
        let outcome = BaseOutcome::TestsNoBehaviour(flaw);
        suite.without_change.insert(test, outcome);
    }
    for test in cleared {
        suite.without_change.insert(test, BaseOutcome::NeedsNewName);
    }
    suite.strength = Some(strength);
    Ok(())
}

fn examine(
    context: Context<'_>,
    mut controls: Controls<'_>,
    strength: &mut TestStrength,
) -> Step<witnesses::Flaws> {
    // The change's own tests usually settle everything, and spare a second run of the whole suite.
    let near = controls.widest();
    let mut probes = context.change.probes();
    if !near.disturbed.is_empty() || probes.any(|(_, probe)| !near.reach.has(probe.id)) {
        controls.widen()?;
    }
    let flaws = witnesses::flaws(context, controls.widest());
    let mutants = mutants::probe(context, &mut controls);
    let (flaws, mutants) = (flaws?, mutants?);

    let control = controls.widest();
    strength.special_cases = witnesses::special_cases(context, Some(control));
    strength.disturbed.clone_from(&control.disturbed);
    strength.disturbed.retain(|test| !flaws.contains_key(test));
    if is_copy_in_doubt(context, control, &flaws) {
        give_up(context, Unexamined::CopyNotSeen, strength);
        return Ok(flaws);
    }
    // A test that the probes upset may have stopped before it got to some lines.
    let is_upset = |test: &Test| context.suite.written.covers(test);
    let is_complete = control.is_complete && !strength.disturbed.iter().any(is_upset);
    for (path, probe) in context.change.probes() {
        let has_run = control.reach.has(probe.id);
        strength.code.push(ChangedCode {
            path: path.to_owned(),
            probe: probe.clone(),
            has_run: (has_run || is_complete).then_some(has_run),
            tests: control.reach.tests(probe.id).cloned().collect(),
        });
    }
    for (path, mutant, outcome) in &mutants {
        let mut files = context.change.files.iter();
        if *outcome == MutantOutcome::Survived
            && files.any(|file| file.path == *path && file.restores_a_boundary(mutant))
        {
            strength.restoring.insert(mutant.id);
        }
    }
    strength.mutants = mutants;
    Ok(flaws)
}

/// Silence means that no test runs the code, unless the tests could be running another copy of it.
fn is_copy_in_doubt(context: Context<'_>, control: &Control, flaws: &witnesses::Flaws) -> bool {
    let mut witnesses = context.suite.needing_the_change();
    let is_unexplained =
        !context.change.has_unprobed_effects && witnesses.any(|test| !flaws.contains_key(test));
    control.reach.is_empty() && (is_unexplained || !context.check.suite.selects())
}

fn give_up(context: Context<'_>, why: Unexamined, strength: &mut TestStrength) {
    let files = context.change.files.iter();
    let unexamined = files.map(|file| (file.path.clone(), why));
    strength.unexamined.extend(unexamined);
}

/// The whole files of these tests, since a shared fixture runs under only the first that needs it.
fn files_of<'t>(tests: impl IntoIterator<Item = &'t Test>) -> Selection {
    let files = tests.into_iter().map(|test| TestFilter::whole(&test.file));
    files.collect()
}
