//! One run, described fully and with nothing of this machine in it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shipmoor_runner::Selection;

use crate::diff::sources::Revision;
use crate::diff::stubs::FileTexts;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct RunSpec {
    pub(crate) target: Target,
    pub(crate) variant: Variant,
    pub(crate) selection: Selection,
    /// How long the tests may take once they are built, where that is less than the suite's limit.
    pub(crate) timeout: Option<Duration>,
    /// Tells a repeat from the run before it.
    pub(crate) attempt: u8,
    /// It ends when the check's `--budget` is spent.
    pub(crate) is_budgeted: bool,
    /// What code with probes in it is told. Only with this does the run have a trace.
    pub(crate) trace_input: Option<String>,
    /// It may stop at the first failure.
    pub(crate) fail_fast: bool,
    /// A runner that has already loaded the code, with no switch on, can make it.
    pub(crate) can_start_loaded: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Target {
    /// A suite, by its name.
    Suite(String),
    /// A shell command, which is one test. Its `scripts` count as test files.
    Command {
        command: String,
        scripts: Vec<String>,
    },
}

/// The tree that a run sees.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Variant {
    Head,
    Base,
    BaseWithHeadTests,
    HeadWithBaseTests,
    /// Head with the change's code replaced by stubs.
    Stubbed(FileTexts),
    /// Head with probes and mutant switches in the changed code.
    Instrumented(FileTexts),
    /// A revision with tests that must fail.
    Canary(Revision, FileTexts),
    /// A revision with a test that the judge wrote.
    WithTest(Revision, FileTexts),
    /// Head with code that records the tests' calls.
    Recording(FileTexts),
    /// A revision with a test that makes calls with inputs which nobody chose. It gets no network,
    /// whatever the config allows.
    Calls(Revision, FileTexts),
}

impl RunSpec {
    pub(crate) fn new(target: Target, variant: Variant, selection: Selection) -> Self {
        Self {
            target,
            variant,
            selection,
            timeout: None,
            attempt: 0,
            is_budgeted: false,
            trace_input: None,
            fail_fast: false,
            can_start_loaded: false,
        }
    }

    pub(crate) fn with_timeout(self, timeout: Option<Duration>) -> Self {
        Self { timeout, ..self }
    }

    /// Whether a runner that starts once can make both.
    pub(crate) fn can_join(&self, other: &Self) -> bool {
        let is_short = |spec: &Self| spec.can_start_loaded && !spec.selection.is_open_ended();
        is_short(self)
            && is_short(other)
            && self.target == other.target
            && self.variant == other.variant
    }

    pub(crate) fn attempt(&self, attempt: u8) -> Self {
        Self {
            attempt,
            ..self.clone()
        }
    }
}

impl Variant {
    /// Whose tests the tree has.
    pub(crate) fn tests_of(&self) -> Revision {
        match self {
            Self::Base | Self::HeadWithBaseTests => Revision::Base,
            Self::Canary(revision, _) | Self::WithTest(revision, _) | Self::Calls(revision, _) => {
                *revision
            }
            Self::Head
            | Self::BaseWithHeadTests
            | Self::Stubbed(_)
            | Self::Instrumented(_)
            | Self::Recording(_) => Revision::Head,
        }
    }

    /// The tree in words.
    pub(crate) fn label(&self) -> &'static str {
        match self {
            Self::Head => "head",
            Self::Base => "base",
            Self::BaseWithHeadTests => "base with head's tests",
            Self::HeadWithBaseTests => "head with base's tests",
            Self::Instrumented(_) => "head, instrumented",
            Self::Stubbed(_) => "head with the new code stubbed",
            Self::Canary(Revision::Head, _) => "head with tests made to fail",
            Self::Canary(Revision::Base, _) => "base with tests made to fail",
            Self::WithTest(Revision::Head, _) => "head with the judge's test",
            Self::WithTest(Revision::Base, _) => "base with the judge's test",
            Self::Recording(_) => "head with its calls recorded",
            Self::Calls(Revision::Head, _) => "head with varied calls",
            Self::Calls(Revision::Base, _) => "base with varied calls",
        }
    }
}
