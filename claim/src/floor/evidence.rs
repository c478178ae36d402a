//! What one check shows about a criterion.

use shipmoor_core::mask::Masked;
use shipmoor_core::masked;

use super::found;
use super::witnesses::Before;
use crate::intent::Expect;

/// What one declared check, or the search for a witness, came to.
#[derive(Default)]
pub(super) struct Evidence {
    pub(super) result: Outcome,
    pub(super) what: Masked,
    pub(super) next: Masked,
    pub(super) output: Masked,
    pub(super) reproduce: Masked,
}

/// From best to worst.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outcome {
    /// It holds, and failed before.
    Proves,
    #[default]
    Holds,
    NotRun,
    /// It holds, but did before too: enough only where no new behaviour is claimed.
    HeldBefore,
    Open,
    Fails,
}

impl Evidence {
    pub(super) fn new(result: Outcome, what: Masked) -> Self {
        Self {
            result,
            what,
            ..Self::default()
        }
    }

    pub(super) fn skipped(result: Outcome, id: &str) -> Self {
        let what = masked!("{} is skipped or expected to fail", Masked::identifier(id));
        Self::new(result, what).then("Let the test run, and make it pass.")
    }

    pub(super) fn then(self, next: impl Into<Masked>) -> Self {
        Self {
            next: next.into(),
            ..self
        }
    }

    pub(super) fn showing(self, output: &Masked, reproduce: Masked) -> Self {
        Self {
            output: found::excerpt(output),
            reproduce,
            ..self
        }
    }

    /// A check that holds at head, given what it did before.
    pub(super) fn compared(name: &Masked, before: &Before, expect: Expect) -> Self {
        let (result, what, next) = match (before, expect) {
            (Before::ExpectedToFail, _) => (
                Outcome::Fails,
                "is marked as expected to fail",
                "Remove the mark, and make it pass.",
            ),
            (_, Expect::Holds) => (Outcome::Holds, "passes at head", ""),
            (Before::Fails | Before::Unfinished(_), _) => (
                Outcome::Proves,
                "fails without the change and passes with it",
                "",
            ),
            (Before::NotRun(_), _) => (
                Outcome::NotRun,
                "passes at head, but could not be run without the change",
                "",
            ),
            (Before::Passes, _) => (
                Outcome::HeldBefore,
                "passes without the change too",
                "Make it assert something that only the new code does. If it only guards old behaviour, mark it `expect: holds`.",
            ),
            (Before::ProvesOnlyAName, _) => (
                Outcome::Open,
                "passes even with the new code emptied, so it shows only that a name exists",
                "Make it assert what the new code returns or does.",
            ),
        };
        Self::new(result, masked!("{} {}", name, what)).then(next)
    }
}
