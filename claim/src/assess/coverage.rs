//! The problems with what was not run at all.

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_runner::{Status, UnrunStep};

use super::commands::quoted;
use super::diagnostic::{Diagnostic, names};
use super::passed_over;
use crate::evidence::{Evidence, SuiteEvidence};
use crate::report::{Effect, ProblemKind};

pub(super) const ADD_A_SUITE: &str = "Add a test, or run `shipmoor init` and name your test command under tests.suites in .shipmoor.yaml.";

/// `is_explained` says that another problem already tells why tests did not run.
pub(super) fn diagnostics(
    evidence: &Evidence,
    is_explained: bool,
    notes: &mut Vec<Masked>,
) -> Vec<Diagnostic> {
    let coverage = &evidence.coverage;
    let list = |items: &[String]| names(items.iter().map(String::as_str));
    let partial =
        |message: Masked| Diagnostic::new(ProblemKind::PartialSuite, Effect::Gap, message);
    let mut diagnostics = Vec::new();
    if !coverage.left_out.is_empty() {
        let message = masked!("--suite left out {}", list(&coverage.left_out));
        diagnostics.push(partial(message).then("Run without --suite before you merge."));
    }
    if let Some(UnrunStep {
        caller, command, ..
    }) = &coverage.unrun_step
        && !evidence.task.cannot_alter_behaviour()
    {
        let message = masked!(
            "{} runs {}, and this check did not",
            *caller,
            quoted(command)
        );
        let next = "Run `shipmoor init`, and give a suite that `command` in .shipmoor.yaml.";
        diagnostics.push(partial(message).then(next));
    }
    if let Some((suite, test)) =
        passed_over::find(&evidence.suites).filter(|_| coverage.left_out.is_empty())
    {
        let path = Masked::identifier(&test.path);
        let message = match &test.name {
            Some(name) => masked!("no suite ran the new test `{}` in {}", mask(name), path),
            None => masked!("no suite ran the new tests in {}", path),
        };
        let next = if test.is_turned_off {
            "Let that test run, and make it pass."
        } else {
            suite.how_to_include
        };
        diagnostics.push(partial(message).then(next));
    }
    if !coverage.idle.is_empty() {
        notes.push(masked!(
            "not run, because none of their own files or dependencies changed: {}",
            list(&coverage.idle)
        ));
    }

    if let Some(key) = coverage.shared_network {
        let message = masked!(
            "through `{}`, the runs with and without the change share servers outside the sandbox",
            key
        );
        let next = "Start the servers that the tests need under the suite's `services` in \
                    .shipmoor.yaml, so that each run gets its own.";
        diagnostics
            .push(Diagnostic::new(ProblemKind::SharedState, Effect::Gap, message).then(next));
    }

    if evidence.has_any_suite() {
        if let Some(first) = coverage
            .unrunnable
            .first()
            .filter(|_| !evidence.task.cannot_alter_behaviour())
        {
            let message = masked!("no test suite can run {}", list(&coverage.unrunnable));
            diagnostics.push(partial(message).at(first, None).then(ADD_A_SUITE));
        }
        if !is_explained {
            diagnostics.extend(without_a_pass(&evidence.suites));
        }
    } else if evidence.task.cannot_alter_behaviour() {
        notes.push("no test suite was found, and this change needs none".into());
    } else if evidence.commands.is_empty() {
        diagnostics
            .push(Diagnostic::not_run("no tests were found in this repository").then(ADD_A_SUITE));
    } else if coverage.has_unrun_test_files {
        let message = "there are test files but no known runner, so only the declared commands ran";
        diagnostics.push(partial(message.into()).then(ADD_A_SUITE));
    } else {
        notes.push("no test suite was found, so only the declared commands ran".into());
    }
    diagnostics
}

/// Suites in which nothing passes say nothing of a change.
fn without_a_pass(suites: &[SuiteEvidence]) -> Option<Diagnostic> {
    if suites.is_empty() || suites.iter().any(has_passed_a_test) {
        return None;
    }
    Some(if suites.iter().any(has_run_a_test) {
        let next =
            "Fix what makes every test fail. `shipmoor doctor --tests` runs them as a check does.";
        Diagnostic::not_run("no test passes").then(next)
    } else {
        let next = "Fix what keeps the tests from loading or makes them skip. `shipmoor doctor` lists the suites.";
        Diagnostic::not_run("no test ran").then(next)
    })
}

fn has_run_a_test(suite: &SuiteEvidence) -> bool {
    let mut results = suite.head.run.records().iter();
    results.any(|result| result.status != Status::Skipped)
}

fn has_passed_a_test(suite: &SuiteEvidence) -> bool {
    suite.head.passing().next().is_some()
}
