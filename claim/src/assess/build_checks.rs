//! A type check, a closing script, or the build of code that has no test: it must not start to fail.

use shipmoor_core::masked;
use shipmoor_runner::{BuildCheckKind, Ending};

use super::commands::quoted;
use super::diagnostic::{Diagnostic, Reproduction};
use super::{migrations, unknown};
use crate::evidence::{BuildFailure, Evidence, FailedBuildCheck, SuiteEvidence};
use crate::report::{Effect, ProblemKind};

pub(super) fn diagnostics(evidence: &Evidence) -> Vec<Diagnostic> {
    // What keeps a suite from starting, such as a package that is not installed, fails these too.
    let mut suites = evidence.suites.iter();
    if suites.any(|suite| matches!(suite.head.run.ending, Ending::NotStarted(_))) {
        return Vec::new();
    }
    let repeats_its_suite = |check: &FailedBuildCheck| {
        let mut own = evidence
            .suites
            .iter()
            .filter(|it| check.suite.as_ref() == Some(&it.name));
        match check.kind {
            BuildCheckKind::Vet => own.any(|it| !it.head.run.broken.is_empty()),
            BuildCheckKind::StricterTests => own.any(SuiteEvidence::has_a_regression),
            BuildCheckKind::Migrations => {
                own.any(|it| it.has_a_regression() || !it.head.run.broken.is_empty())
            }
            BuildCheckKind::Compile | BuildCheckKind::Script => false,
        }
    };
    let failed = evidence.failed_build_checks.iter();
    // The project does not ask for these, so they need not work here.
    let hides_nothing = |check: &FailedBuildCheck| {
        (check.is_dropped || check.kind == BuildCheckKind::Migrations)
            && matches!(check.failure, BuildFailure::FailingBefore)
    };
    failed
        .filter(|check| !repeats_its_suite(check) && !hides_nothing(check))
        .map(diagnostic)
        .collect()
}

fn diagnostic(check: &FailedBuildCheck) -> Diagnostic {
    let name = quoted(&check.command);
    let diagnostic = match &check.failure {
        BuildFailure::Regression if check.is_dropped => {
            let message = masked!("the change stops running {}, and fails under it", name);
            Diagnostic::new(ProblemKind::TestSilenced, Effect::Inconclusive, message).then(
                "Fix the error shown. If the command must change, merge that on its own first.",
            )
        }
        BuildFailure::Regression if check.kind == BuildCheckKind::Migrations => {
            migrations::of_failed_check(&check.output)
        }
        BuildFailure::Regression => {
            let message = masked!("{} fails because of the change", name);
            Diagnostic::new(ProblemKind::Regression, Effect::Blocked, message)
                .then("Fix the error shown.")
        }
        BuildFailure::FailingBefore if check.kind.runs_tests() => {
            let message = masked!("{} fails here, with the change or without it", name);
            Diagnostic::new(ProblemKind::PartialSuite, Effect::Gap, message)
                .then("Fix the error shown, or give the suite what the command needs.")
        }
        BuildFailure::FailingBefore => {
            let message = masked!("{} fails, with the change or without it", name);
            Diagnostic::new(ProblemKind::FailingBefore, Effect::Note, message)
                .then("Fix the error shown.")
        }
        BuildFailure::OutOfTime => {
            let message = masked!("the budget left no time for {}", name);
            return Diagnostic::new(ProblemKind::PartialSuite, Effect::Gap, message)
                .then("Run without --budget before you merge.");
        }
        BuildFailure::Unknown(why) => {
            unknown::diagnostic(masked!("{} did not pass, and", name), why)
        }
    };
    diagnostic.showing(&check.output, Reproduction::Command(check.command.clone()))
}
