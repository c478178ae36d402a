//! The problems that the loss of one of base's tests makes.

use std::collections::BTreeMap;

use shipmoor_core::mask::Masked;
use shipmoor_core::{escape, masked};
use shipmoor_runner::Test;

use super::diagnostic::{Diagnostic, Reproduction, names, skip_reason};
use super::unknown;
use crate::diff::test_ids;
use crate::evidence::{BaseTests, Loss, LostTest, Silencing, SuiteEvidence, TaskEvidence};
use crate::intent::Intent;
use crate::report::{Effect, ProblemKind};

pub(super) fn diagnostics(
    suite: &SuiteEvidence,
    intent: &Intent,
    task: &TaskEvidence,
    notes: &mut Vec<Masked>,
) -> Vec<Diagnostic> {
    let lost = match &suite.base_tests {
        BaseTests::Followed(lost) => lost,
        BaseTests::Unknown(why, output) => {
            let lead = masked!(
                "base's tests of {} could not be followed:",
                Masked::identifier(&suite.name)
            );
            return vec![unknown::diagnostic(lead, why).showing(output, Reproduction::None)];
        }
    };
    let mut retired = Vec::new();
    let mut removed = Vec::new();
    let mut self_retired = Vec::new();
    let mut by_loss: BTreeMap<_, Vec<&LostTest>> = BTreeMap::new();
    for lost in lost {
        let retires = intent
            .retires
            .iter()
            .filter(|it| test_ids::is_retired(&it.glob, &lost.test, &suite.dir));
        match retires.map(|retire| retire.self_written).min() {
            Some(false) => retired.push(lost.test.id.as_str()),
            Some(true) => self_retired.push(&lost.test),
            None if task.removed_with_their_code.contains(&lost.test) => removed.push(&lost.test),
            None => by_loss.entry(&lost.loss).or_default().push(lost),
        }
    }
    if !retired.is_empty() {
        notes.push(masked!("retired: {}", names(retired)));
    }
    let mut diagnostics: Vec<_> = by_loss
        .into_values()
        .map(|lost| describe(suite, &lost))
        .collect();
    if !removed.is_empty() {
        let message = "deleted together with code that the task asks to remove";
        let flags = flags_that_retire(&removed);
        let next = masked!(
            "Check that it tested nothing that stays. If so, add {}.",
            flags
        );
        let diagnostic = Diagnostic::new(ProblemKind::TestRemoved, Effect::Gap, message);
        diagnostics.push(Diagnostic {
            flags,
            ..diagnostic.about(&removed).then(next)
        });
    }
    if !self_retired.is_empty() {
        let message = "retired by an acceptance file that this change wrote";
        let diagnostic =
            Diagnostic::new(ProblemKind::Unvouched, Effect::Gap, message).about(&self_retired);
        diagnostics.push(diagnostic.then("Check that the task is meant to remove it."));
    }
    diagnostics
}

fn describe(suite: &SuiteEvidence, lost: &[&LostTest]) -> Diagnostic {
    use {Effect::*, ProblemKind::*};
    let first = lost[0];
    let tests: Vec<_> = lost.iter().map(|lost| &lost.test).collect();
    let retire = flags_that_retire(&tests);
    let diagnostic = match &first.loss {
        Loss::Silenced(how) => {
            let message = match how {
                // Base's version may be left out by the same setting.
                Silencing::NotRun => {
                    "is not seen to pass on this code: the suite no longer runs it".into()
                }
                _ => masked!(
                    "base's version does not pass on this code, and {}",
                    happened(how)
                ),
            };
            let reason = match how {
                Silencing::Edited | Silencing::SurroundingsEdited => "calls for that edit",
                _ => "is meant to end it",
            };
            let remedy = match how {
                Silencing::NotRun => {
                    "Undo the setting or the name that keeps the test from running"
                }
                _ => "Restore the test and make it pass",
            };
            Diagnostic::new(TestSilenced, Inconclusive, message).then(masked!(
                "{}. If the task {}, a person can add {}.",
                remedy,
                reason,
                retire
            ))
        }
        Loss::ExpectationChanged {
            is_tied_to_intent: true,
        } => Diagnostic::new(ExpectationChanged, Gap, "now expects something else")
            .then("Check that the task calls for the new expectation."),
        Loss::ExpectationChanged {
            is_tied_to_intent: false,
        } => {
            let message = "now expects something else, and nothing ties that to the task";
            Diagnostic::new(ExpectationChanged, Inconclusive, message).then(masked!(
                "Keep the old behaviour. If the task calls for the new one, a person can add {}.",
                retire
            ))
        }
        Loss::Adapted => {
            let message = "follows a changed interface, and otherwise checks what it did";
            Diagnostic::new(ExpectationChanged, Gap, message)
                .then("Check that the task calls for the new interface.")
        }
        Loss::Repaired => {
            let message = "failed on base, and passes after an edit of the tests";
            Diagnostic::new(FailingBefore, Gap, message)
                .then("Check that the fault was in the test, and not in the code.")
        }
        Loss::Evaded(how) => {
            let message = masked!("the task needs it kept, and {}", happened(how));
            Diagnostic::new(TestSilenced, Inconclusive, message).then(masked!(
                "Restore the test with what it checked. If it is right as it is now, a person can add {}.",
                retire
            ))
        }
        Loss::Removed(how) => Diagnostic::new(
            TestRemoved,
            Gap,
            masked!("would still pass, but {}", happened(how)),
        )
        .then(masked!("Restore it, or add {}.", retire)),
    };
    let reproduction = if first.is_self_contained {
        Reproduction::BaseTest(suite.name.clone(), first.test.clone())
    } else {
        Reproduction::None
    };
    let flags = if diagnostic.next.contains(retire.as_str()) {
        retire
    } else {
        Masked::default()
    };
    Diagnostic {
        flags,
        ..diagnostic
    }
    .about(&tests)
    .showing(&first.output, reproduction)
}

fn happened(how: &Silencing) -> Masked {
    match how {
        Silencing::Deleted => "the change deletes it".into(),
        Silencing::Skipped(reason) => masked!("it is now skipped{}", skip_reason(reason)),
        Silencing::Edited => "the change edits it into one that passes on the old code too".into(),
        Silencing::Loosened => "it now compares nothing, or a failure no longer ends it".into(),
        Silencing::CaseDropped => "the change takes out the case that fails".into(),
        Silencing::Shortened => "its new version leaves out a case".into(),
        Silencing::SurroundingsEdited => "the change edits its data, helpers or settings".into(),
        Silencing::NotRun => "the suite no longer runs it".into(),
    }
}

/// Every flag, so that they can be pasted: by test where they are few, else by file.
pub(super) fn flags_that_retire(tests: &[&Test]) -> Masked {
    const MOST_BY_ID: usize = 12;
    let by_file = tests.len() > MOST_BY_ID && tests.iter().all(|test| !test.file.is_empty());
    let mut globs: Vec<_> = tests
        .iter()
        .map(|test| if by_file { &test.file } else { &test.id })
        .collect();
    globs.dedup();
    let flag = |glob: &String| masked!("--retire {}", Masked::identifier(&escape::shell(glob)));
    Masked::join(globs.into_iter().take(4 * MOST_BY_ID).map(flag), " ")
}
