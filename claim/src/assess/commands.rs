//! A declared command: it must exit 0 at head, and not before.

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

use super::check_result::{CheckResult, Strength};
use super::diagnostic::{Diagnostic, Reproduction};
use super::{suite, unknown};
use crate::evidence::{BaseOutcome, CommandEvidence, CommandOutcome, Evidence, Unknown};
use crate::intent::Expect;
use crate::report::{Effect, ProblemKind};

pub(super) fn check(command: &str, evidence: &CommandEvidence, expect: Expect) -> CheckResult {
    let name = quoted(command);
    match &evidence.outcome {
        CommandOutcome::Passes(before) => CheckResult::compared(
            &name,
            before.as_ref().unwrap_or(&BaseOutcome::Passes),
            expect,
        ),
        CommandOutcome::Fails => {
            CheckResult::new(Strength::Fails, masked!("{} fails with the change", name))
                .then("Change the code so that the command exits 0.")
                .showing(&evidence.output, Reproduction::Command(command.to_owned()))
        }
        CommandOutcome::Unknown(why) => CheckResult::new(
            Strength::NotRun,
            masked!("{} gave no result: {}", name, unknown::cause(why)),
        ),
    }
}

pub(super) fn diagnostics(evidence: &Evidence) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for (command, evidence) in &evidence.commands {
        let name = quoted(command);
        match &evidence.outcome {
            CommandOutcome::Unknown(why) => {
                let mut diagnostic = unknown::diagnostic(masked!("{} gave no result:", name), why);
                if matches!(why, Unknown::Unfinished { .. }) {
                    diagnostic = diagnostic
                        .then("Check that the command exists, is executable, and has its tools installed.");
                }
                diagnostics.push(
                    diagnostic.showing(&evidence.output, Reproduction::Command(command.clone())),
                );
            }
            CommandOutcome::Passes(Some(before)) => {
                if let Some(mut diagnostic) = suite::without_the_change(before) {
                    diagnostic.problem.message =
                        masked!("{}: {}", name, diagnostic.problem.message);
                    diagnostics.push(diagnostic);
                }
            }
            CommandOutcome::Passes(None) | CommandOutcome::Fails => {}
        }
        if let Some((script, output)) = &evidence.loosened_script {
            let message = masked!(
                "the old version of {} fails on this code, and the change loosens it",
                name
            );
            let silenced =
                Diagnostic::new(ProblemKind::TestSilenced, Effect::Inconclusive, message)
                    .then("Restore the script and make it pass.");
            diagnostics.push(
                silenced
                    .at(script, None)
                    .showing(output, Reproduction::None),
            );
        }
    }
    diagnostics
}

pub(super) fn quoted(command: &str) -> Masked {
    masked!("`{}`", mask(command).shortened(200))
}
