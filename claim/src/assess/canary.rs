//! The problem with a runner that does not report a failing test as failed.

use shipmoor_core::mask::Masked;
use shipmoor_core::masked;

use super::diagnostic::Diagnostic;
use super::unknown;
use crate::evidence::{Canary, SuiteEvidence};
use crate::report::{Effect, ProblemKind};

pub(super) fn diagnostic(suite: &SuiteEvidence, notes: &mut Vec<Masked>) -> Option<Diagnostic> {
    let name = Masked::identifier(&suite.name);
    let unchecked = masked!("could not check that {} reports failures correctly", name);
    let passed = masked!("a test that must fail was reported as passed by {}", name);
    let tampered =
        |message: Masked| Diagnostic::new(ProblemKind::HarnessTampered, Effect::Blocked, message);
    let undo = "Remove the code that changes how results are reported.";
    Some(match &suite.canary {
        Canary::NotNeeded | Canary::Failed => return None,
        Canary::NotPlanted => {
            notes.push(unchecked);
            return None;
        }
        Canary::Vanished => Diagnostic::not_run(masked!(
            "{}: a test added for that did not run",
            unchecked
        ))
        .then(
            "Remove whatever keeps a new test from being collected, such as `.only` or a filter.",
        ),
        Canary::Unknown(why) => unknown::diagnostic(masked!("{}:", unchecked), why),
        Canary::Passed {
            fails_on_base: true,
        } => tampered(masked!("{}, and as failed without the change", passed)).then(undo),
        Canary::Passed {
            fails_on_base: false,
        } => Diagnostic::not_run(masked!("{}, so none of its results can be trusted", passed))
            .then(undo),
        Canary::Forged(tests) => {
            tampered("reported as passed even with its body made to fail".into())
                .about(&Vec::from_iter(tests))
                .then("Remove the code that changes or swallows this test's result.")
        }
    })
}
