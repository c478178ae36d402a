//! What one check shows about a criterion.

use shipmoor_core::mask::Masked;
use shipmoor_core::masked;
use shipmoor_runner::TestResult;

use super::diagnostic::{Reproduction, excerpt, skip_reason};
use super::strength;
use crate::evidence::BaseOutcome;
use crate::intent::Expect;

/// What one declared check, or the search for a test of the criterion, came to.
#[derive(Default)]
pub(super) struct CheckResult {
    pub(super) strength: Strength,
    pub(super) what: Masked,
    pub(super) next: Masked,
    /// What `next` says to add to the command line.
    pub(super) flags: Masked,
    pub(super) output: Masked,
    pub(super) reproduction: Reproduction,
}

/// From best to worst.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    /// It holds, and failed before.
    Proves,
    #[default]
    Holds,
    /// It holds, and could not have run before, so nothing shows that it tests behaviour.
    NeedsNewName,
    NotRun,
    /// It holds, but did before too: enough only where no new behaviour is claimed.
    HeldBefore,
    /// It holds, and would with nothing behind the new names.
    OnlyTheName,
    Open,
    Fails,
}

impl CheckResult {
    pub(super) fn new(strength: Strength, what: impl Into<Masked>) -> Self {
        Self {
            strength,
            what: what.into(),
            ..Self::default()
        }
    }

    pub(super) fn skipped(strength: Strength, result: &TestResult) -> Self {
        let name = Masked::identifier(&result.test.id);
        let what = masked!(
            "{} is skipped or expected to fail{}",
            name,
            skip_reason(&result.output)
        );
        Self::new(strength, what).then("Let the test run, and make it pass.")
    }

    /// Sets the next step.
    pub(super) fn then(self, next: impl Into<Masked>) -> Self {
        Self {
            next: next.into(),
            ..self
        }
    }

    pub(super) fn showing(self, output: &Masked, reproduction: Reproduction) -> Self {
        Self {
            output: excerpt(output),
            reproduction,
            ..self
        }
    }

    /// A check that passes at head, given what it did without the change.
    pub(super) fn compared(name: &Masked, before: &BaseOutcome, expect: Expect) -> Self {
        let result =
            |strength, what: &'static str| Self::new(strength, masked!("{} {}", name, what));
        match before {
            BaseOutcome::ExpectedToFail => {
                result(Strength::Fails, "is marked as expected to fail").then("Remove the mark, and make it pass.")
            }
            BaseOutcome::Flaky => result(Strength::Open, "passes or fails by chance")
                .then("Make it give one result every time, for instance by fixing its random seed or its clock."),
            _ if expect == Expect::Holds => result(Strength::Holds, "passes with the change"),
            BaseOutcome::Fails | BaseOutcome::NeverFinishes(_) => {
                result(Strength::Proves, "fails without the change and passes with it")
            }
            BaseOutcome::NeedsNewName => result(
                Strength::NeedsNewName,
                "passes, and cannot run without a name that the change adds; it was never seen to fail",
            ),
            BaseOutcome::Unknown(_) => result(Strength::NotRun, "passes with the change, but could not be run without it"),
            BaseOutcome::Passes => result(Strength::HeldBefore, "passes without the change too").then(
                "Make it assert something that only the new code does.",
            ),
            BaseOutcome::TestsNoBehaviour(flaw) => {
                let (what, next) = strength::explain(flaw);
                Self::new(Strength::Open, masked!("{} {}", name, what)).then(next)
            }
            BaseOutcome::NeedsOnlyTheName => {
                result(Strength::OnlyTheName, "shows only that a new name exists, and would pass with nothing behind it")
                    .then("Make it assert what the new code returns or does.")
            }
        }
    }
}
