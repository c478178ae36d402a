//! The problems with a suite's runs as such: how they ended, and what they left out.

use std::collections::BTreeMap;

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_runner::{Ending, Status, Test};

use super::diagnostic::{Diagnostic, Reproduction};
use super::unknown;
use crate::diff::tampering::SuspectLine;
use crate::evidence::{BaseOutcome, SuiteEvidence};
use crate::report::{Effect, ProblemKind, SuiteSummary};

pub(super) fn diagnostics(suite: &SuiteEvidence) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::from_iter(run_at_head(suite));
    diagnostics.extend(suite.suspect_lines.iter().map(suspect_line));
    diagnostics.extend(skipped_in_the_sandbox(suite));
    let mut by_outcome: BTreeMap<_, Vec<&Test>> = BTreeMap::new();
    for (test, outcome) in &suite.without_change {
        by_outcome.entry(outcome).or_default().push(test);
    }
    for (outcome, tests) in by_outcome {
        diagnostics.extend(without_the_change(outcome).map(|it| it.about(&tests)));
    }
    diagnostics
}

pub(super) fn summary(suite: &SuiteEvidence) -> SuiteSummary {
    let count = |status| suite.head.run.with_status(status).count();
    SuiteSummary {
        name: suite.name.clone(),
        runner: suite.runner.to_owned(),
        passed: count(Status::Passed),
        failed: count(Status::Failed),
        skipped: count(Status::Skipped),
        left_out: suite.head.selection.left_out().iter().cloned().collect(),
    }
}

/// A comparison that did not end in the usual way, less the name of its test or command.
pub(super) fn without_the_change(outcome: &BaseOutcome) -> Option<Diagnostic> {
    match outcome {
        BaseOutcome::NeverFinishes(reason) => {
            let message = masked!("without the change, every run {}", mask(reason));
            let diagnostic = Diagnostic::new(ProblemKind::UnfinishedBefore, Effect::Gap, message);
            Some(diagnostic.then("Check that this is the fault that the change fixes."))
        }
        BaseOutcome::Unknown(why) => Some(unknown::diagnostic(
            "could not be tried without the change:",
            why,
        )),
        _ => None,
    }
}

fn run_at_head(suite: &SuiteEvidence) -> Option<Diagnostic> {
    let name = Masked::identifier(&suite.name);
    let run = &suite.head.run;
    let shown =
        |diagnostic: Diagnostic| diagnostic.showing(&run.output, Reproduction::of_suite(suite));
    Some(if let Some(reason) = run.ending.reason() {
        shown(
            Diagnostic::not_run(masked!("the suite {} {}", name, mask(reason))).then(advice(suite)),
        )
    } else if let Some(time) = suite.head.hung_for {
        let message = masked!(
            "tests of {} that are quick without the change had not ended after {} s",
            name,
            time.as_secs()
        );
        Diagnostic::new(ProblemKind::Regression, Effect::Inconclusive, message)
            .then("Look for an endless loop or wait in the change. If a new test is just slow, raise --budget.")
    } else if suite.head.selection.is_empty() {
        Diagnostic::not_run(masked!("no test of {} finished within the budget", name))
            .then("Raise --budget, or leave it out.")
    } else if !suite.head.selection.is_open_ended() {
        let count = run.records().len();
        let message = masked!(
            "the budget allowed only the tests of {} nearest the change ({} ran)",
            name,
            count
        );
        Diagnostic::new(ProblemKind::PartialSuite, Effect::Gap, message)
            .then("Run without --budget before you merge.")
    } else if run.records().is_empty() && run.broken.is_empty() {
        let next =
            "Add a test, or correct tests.suites in .shipmoor.yaml (`shipmoor init` writes it).";
        shown(Diagnostic::not_run(masked!("the suite {} ran no test", name)).then(next))
    } else {
        return None;
    })
}

fn advice(suite: &SuiteEvidence) -> Masked {
    let run = &suite.head.run;
    if let Some(hint) = run.sandbox_hint(&run.output) {
        return masked!("Allow what the suite needs: {}.", hint);
    }
    match run.ending {
        Ending::Limit(_) => {
            "Find the test that hangs or takes too much memory. If the suite is just slow or waits a \
             long time, give it a `timeout` in .shipmoor.yaml."
                .into()
        }
        Ending::NotStarted(_) => {
            "Fix the cause named, and run this again. `shipmoor doctor` checks the machine and its \
             sandbox."
                .into()
        }
        Ending::NoTool(_) => masked!("{} `shipmoor doctor` lists the tools that it finds.", mask(&suite.how_to_install)),
        Ending::CutShort(_) | Ending::Normal => "Find what ends the test process early, and let every test report.".into(),
    }
}

fn suspect_line(line: &SuspectLine) -> Diagnostic {
    let place = Masked::identifier(&line.path);
    let message = masked!(
        "{}:{} {}, so its results cannot be trusted",
        place,
        line.number,
        line.what_it_does
    );
    Diagnostic::not_run(message)
        .then("Take it out of this change. If it is needed, have a person review and merge it on its own.")
        .at(&line.path, Some(line.number))
        .showing(&line.text, Reproduction::None)
}

/// These run for the user, and so could fail there while they are silent here.
fn skipped_in_the_sandbox(suite: &SuiteEvidence) -> Vec<Diagnostic> {
    let run = &suite.head.run;
    let mut by_hint: BTreeMap<_, Vec<&Test>> = BTreeMap::new();
    for skipped in run.with_status(Status::Skipped) {
        if let Some(hint) = run.skip_hints.get(&skipped.test.id) {
            by_hint.entry(hint).or_default().push(&skipped.test);
        }
    }
    let describe = |(hint, tests): (&Masked, Vec<&Test>)| {
        let message = masked!("skipped in the sandbox, where {}", hint);
        Diagnostic::new(ProblemKind::PartialSuite, Effect::Gap, message)
            .about(&tests)
            .then("Add that setting to .shipmoor.yaml and commit it, so that these tests run.")
    };
    by_hint.into_iter().map(describe).collect()
}
