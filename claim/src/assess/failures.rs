//! The problems that failures at head make.

use std::collections::BTreeMap;

use shipmoor_core::mask::Masked;
use shipmoor_core::masked;
use shipmoor_runner::{Test, diagnosis};

use super::diagnostic::{Diagnostic, Reproduction};
use super::unknown;
use crate::evidence::{BrokenBuild, FailureClass, SuiteEvidence};
use crate::intent::Intent;
use crate::report::{Effect, ProblemKind};

const MAKE_IT_PASS: &str =
    "Change the code so that the test passes. Do not delete, skip or loosen it.";

pub(super) fn diagnostics(suite: &SuiteEvidence, intent: &Intent) -> Vec<Diagnostic> {
    let mut unmended = Vec::new();
    let mut test_groups: BTreeMap<_, Vec<&Test>> = BTreeMap::new();
    for (test, class) in &suite.failures.tests {
        if *class == FailureClass::FailingBefore && intent.asks_to_pass(test) {
            unmended.push(test);
            continue;
        }
        let is_edited = class.is_excused() && suite.written.covers(test);
        test_groups
            .entry((class, is_edited))
            .or_default()
            .push(test);
    }
    // One error breaks every file that is built with it, or that imports it.
    let mut build_groups: BTreeMap<_, Vec<&BrokenBuild>> = BTreeMap::new();
    for build in &suite.failures.builds {
        let cause = diagnosis::cause(&build.broken.output);
        build_groups
            .entry((&build.class, cause))
            .or_default()
            .push(build);
    }

    let tests = test_groups
        .into_iter()
        .map(|((class, is_edited), tests)| failed_tests(suite, class, is_edited, &tests));
    let builds = build_groups
        .into_values()
        .map(|builds| broken_builds(suite, &builds, intent));
    let exit = suite
        .failures
        .exit
        .iter()
        .map(|class| exit_status(suite, class));
    let unmended = (!unmended.is_empty()).then(|| {
        let message = "still fails, and the task asks to make it pass";
        let diagnostic = Diagnostic::new(ProblemKind::FailingBefore, Effect::Inconclusive, message);
        about_failures(diagnostic.then(MAKE_IT_PASS), suite, &unmended)
    });
    tests.chain(unmended).chain(builds).chain(exit).collect()
}

/// A failure that the change did not cause matters only where the change touches it.
fn mild_effect(is_edited: bool) -> Effect {
    if is_edited { Effect::Gap } else { Effect::Note }
}

fn failed_tests(
    suite: &SuiteEvidence,
    class: &FailureClass,
    is_edited: bool,
    tests: &[&Test],
) -> Diagnostic {
    let diagnostic = match class {
        FailureClass::Regression => {
            let message = "fails three times with the change, and did not fail without it";
            let mut next = Masked::from(MAKE_IT_PASS);
            let is_new = suite.written.covers(tests[0]);
            if let Some(hint) = suite.head.run.hidden_settings.as_ref().filter(|_| is_new) {
                next.push(masked!(" If it passes in your shell: {}.", hint));
            }
            Diagnostic::new(ProblemKind::Regression, Effect::Blocked, message).then(next)
        }
        FailureClass::FailingBefore => {
            let message = "fails with the change and without it";
            Diagnostic::new(ProblemKind::FailingBefore, mild_effect(is_edited), message)
                .then("Make it pass, since this change edits it.")
        }
        FailureClass::Flaky => {
            let message = "failed, then passed on a rerun";
            Diagnostic::new(ProblemKind::Flaky, mild_effect(is_edited), message)
                .then("Find what makes it fail at times.")
        }
        FailureClass::NewlyFlaky => {
            let message = "fails at times with the change, and passed every time without it";
            Diagnostic::new(ProblemKind::Flaky, Effect::Inconclusive, message)
                .then("Look for a race, or for state that outlives a call, in the changed code.")
        }
        FailureClass::Unknown(why) => unknown::diagnostic("failed, but", why),
    };
    about_failures(diagnostic, suite, tests)
}

fn about_failures(diagnostic: Diagnostic, suite: &SuiteEvidence, tests: &[&Test]) -> Diagnostic {
    let output = suite
        .head
        .run
        .record(tests[0])
        .map(|result| result.output.clone());
    diagnostic.about(tests).showing(
        &output.unwrap_or_default(),
        Reproduction::of_test(suite, tests[0]),
    )
}

fn broken_builds(suite: &SuiteEvidence, builds: &[&BrokenBuild], intent: &Intent) -> Diagnostic {
    let BrokenBuild { broken, class, .. } = builds[0];
    let place = match builds.len() - 1 {
        _ if broken.in_setup => masked!(
            "the suite {}, whose `setup` fails,",
            Masked::identifier(&suite.name)
        ),
        _ if broken.path.is_empty() => masked!("the suite {}", Masked::identifier(&suite.name)),
        0 => Masked::identifier(&broken.path),
        more => masked!("{} and {} more", Masked::identifier(&broken.path), more),
    };
    let mut diagnostic = match class {
        FailureClass::Unknown(why) => {
            unknown::diagnostic(masked!("{} could not be built or loaded, and", place), why)
        }
        FailureClass::FailingBefore => {
            let is_asked_for =
                |it: &&BrokenBuild| intent.asks_to_pass(&Test::whole_file(&it.broken.path));
            let effect = if builds.iter().any(is_asked_for) {
                Effect::Inconclusive
            } else {
                mild_effect(builds.iter().any(|build| build.is_changed))
            };
            let message = masked!(
                "{} cannot be built or loaded, with the change or without it",
                place
            );
            Diagnostic::new(ProblemKind::FailingBefore, effect, message)
                .then("Fix the error shown.")
        }
        FailureClass::Regression | FailureClass::Flaky | FailureClass::NewlyFlaky => {
            let message = masked!("{} cannot be built or loaded with the change", place);
            Diagnostic::new(ProblemKind::Regression, Effect::Blocked, message)
                .then("Fix the error shown.")
        }
    };
    diagnostic.problem.tests = builds
        .iter()
        .flat_map(|it| it.lost.clone())
        .take(100)
        .collect();
    diagnostic
        .at(&broken.path, None)
        .showing(&broken.output, Reproduction::of_suite(suite))
}

fn exit_status(suite: &SuiteEvidence, class: &FailureClass) -> Diagnostic {
    let run = &suite.head.run;
    let name = Masked::identifier(&suite.name);
    let what = if run.fails_unexplained() {
        let status = run.exit_code.unwrap_or_default();
        masked!(
            "{} exits with status {} although no test fails",
            name,
            status
        )
    } else {
        masked!("{} misses its coverage threshold", name)
    };
    let diagnostic = match class {
        FailureClass::Regression => Diagnostic::new(
            ProblemKind::Regression,
            Effect::Blocked,
            masked!("{}, and does not without the change", what),
        )
        .then("Fix what the runner complains of, such as coverage or a warning."),
        FailureClass::FailingBefore => Diagnostic::new(
            ProblemKind::FailingBefore,
            Effect::Gap,
            masked!("{}, as it does without the change", what),
        )
        .then("Check that the runner's complaint is the old one."),
        FailureClass::Flaky | FailureClass::NewlyFlaky => Diagnostic::new(
            ProblemKind::Flaky,
            Effect::Gap,
            masked!("{}, and does not on a rerun", what),
        )
        .then("Find what makes it fail at times."),
        FailureClass::Unknown(why) => unknown::diagnostic(masked!("{};", what), why),
    };
    diagnostic.showing(&run.output, Reproduction::of_suite(suite))
}
