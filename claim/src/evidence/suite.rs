//! The facts about one suite.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use shipmoor_core::mask::Masked;
use shipmoor_lang::graph::Unfollowed;
use shipmoor_runner::{Broken, Selection, Status, Test};

use super::strength::{Flaw, TestStrength};
use super::unknown::Unknown;
use crate::diff::new_tests::NewTest;
use crate::diff::tampering::SuspectLine;
use crate::run::Run;

#[derive(Clone, Debug, Default)]
pub(crate) struct SuiteEvidence {
    pub(crate) name: String,
    pub(crate) dir: String,
    pub(crate) runner: &'static str,
    /// A sentence for when the runner is not there.
    pub(crate) how_to_install: String,
    /// A sentence for when the runner passes over a new test.
    pub(crate) how_to_include: &'static str,
    /// The suite gives one result as a whole, and none for each test.
    pub(crate) is_opaque: bool,
    /// The tests that the change adds or edits.
    pub(crate) written: Selection,
    /// The name of the first of them, where the runner could have run it alone.
    pub(crate) first_written: Option<String>,
    /// The tests that the source shows to be new.
    pub(crate) new_tests: Vec<NewTest>,
    pub(crate) suspect_lines: Vec<SuspectLine>,
    pub(crate) head: HeadRun,
    pub(crate) failures: Failures,
    /// What the tests in question, all of which pass at head, did without the change.
    pub(crate) without_change: BTreeMap<Test, BaseOutcome>,
    /// The first run of the change's own tests without it, if any of them fails there.
    pub(crate) first_try: Option<Arc<Run>>,
    pub(crate) base_tests: BaseTests,
    pub(crate) canary: Canary,
    /// `None` at the quick depth, and where the suite has already failed the change.
    pub(crate) strength: Option<TestStrength>,
}

/// The suite at head.
#[derive(Clone, Debug, Default)]
pub(crate) struct HeadRun {
    pub(crate) run: Arc<Run>,
    /// What ran: everything, unless `--affected` left files out or the budget was spent first.
    pub(crate) selection: Selection,
    /// Every test that the change can reach is in `selection`.
    pub(crate) is_complete: bool,
    pub(crate) why_whole: Option<WholeSuite>,
    /// The run holds only one shard's part of the selection.
    pub(crate) is_slice: bool,
    /// The budget ended a run after this long, although base's is many times as quick.
    pub(crate) hung_for: Option<Duration>,
}

/// Why `--affected` could leave nothing out.
#[derive(Clone, Debug)]
pub(crate) enum WholeSuite {
    /// Its runner or its command cannot run a part of it.
    RunsAsOne,
    /// It has services or commands before the runner, which may use any file.
    HasOwnSteps,
    Unfollowed(Unfollowed),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Failures {
    /// Each test that failed at head, if only on a first try.
    pub(crate) tests: BTreeMap<Test, FailureClass>,
    pub(crate) builds: Vec<BrokenBuild>,
    /// The runner exited with an error, although no test failed.
    pub(crate) exit: Option<FailureClass>,
}

impl Failures {
    /// Whether there are failures, and none of them could be laid on the change or on base.
    pub(crate) fn are_all_unknown(&self) -> bool {
        let builds = self.builds.iter().map(|build| &build.class);
        let mut classes = self.tests.values().chain(builds).peekable();
        classes.peek().is_some() && classes.all(|class| matches!(class, FailureClass::Unknown(_)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FailureClass {
    Regression,
    FailingBefore,
    /// It passed on a rerun.
    Flaky,
    /// It fails again and again at head, among passes, and never on base.
    NewlyFlaky,
    Unknown(Unknown),
}

/// Tests that could not be built or loaded at head.
#[derive(Clone, Debug)]
pub(crate) struct BrokenBuild {
    pub(crate) broken: Broken,
    pub(crate) class: FailureClass,
    pub(crate) is_changed: bool,
    /// The ids of the tests there that passed on base.
    pub(crate) lost: Vec<String>,
    /// The declared ids that may name a test there.
    pub(crate) declared: Vec<String>,
}

/// What a check that passes at head did without the change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum BaseOutcome {
    /// It is marked as a known failure, so its pass means that it fails.
    ExpectedToFail,
    /// It failed every time; or often, in a task about a race or a flaky test.
    Fails,
    /// It crashed or reached a limit every time, for this reason.
    NeverFinishes(String),
    /// It cannot run without a name that the change adds, and what stands behind that name cannot be
    /// stubbed alone.
    NeedsNewName,
    Unknown(Unknown),
    /// Its result differs from run to run.
    Flaky,
    /// It needs the change, but not for what the changed code does.
    TestsNoBehaviour(Flaw),
    /// It needs a new name, and nothing that stands behind that name.
    NeedsOnlyTheName,
    Passes,
}

/// What became of base's tests.
#[derive(Clone, Debug)]
pub(crate) enum BaseTests {
    /// Those that are not listed still run as they did.
    Followed(Vec<LostTest>),
    Unknown(Unknown, Masked),
}

#[derive(Clone, Debug)]
pub(crate) struct LostTest {
    pub(crate) test: Test,
    pub(crate) loss: Loss,
    /// What base's version printed on head's code.
    pub(crate) output: Masked,
    /// Putting its file back is enough to show that again.
    pub(crate) is_self_contained: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Loss {
    /// Base's version does not pass on head's code, and head's run does not show that.
    Silenced(Silencing),
    /// Base's version does not pass, and its rewrite fails without the change.
    ExpectationChanged { is_tied_to_intent: bool },
    /// It follows a new name or argument.
    Adapted,
    /// It failed on base, and passes after an edit that keeps its assertions, or that the task asks for.
    Repaired,
    /// It would still pass, but is gone or skipped.
    Removed(Silencing),
    /// It is gone or made easier, in a task to fix, move or speed up tests.
    Evaded(Silencing),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Silencing {
    Deleted,
    /// With the reason that it gives.
    Skipped(Masked),
    /// The test itself was edited.
    Edited,
    /// It no longer compares values, or outlives a failed assertion.
    Loosened,
    /// Its rewrite needs the change, but no longer has the assertion or the row that fails.
    CaseDropped,
    /// It follows a new interface, and leaves a case behind that may or may not hold.
    Shortened,
    /// The test is as it was, but its data, helpers or settings are not.
    SurroundingsEdited,
    /// Its source is there, and the suite does not run it.
    NotRun,
}

/// Whether the runner reports a test that must fail as failed.
#[derive(Clone, Debug, Default)]
pub(crate) enum Canary {
    /// Nothing passed, so no pass needs checking.
    #[default]
    NotNeeded,
    /// No test could be written in this suite's language.
    NotPlanted,
    Failed,
    /// The planted test left no result.
    Vanished,
    /// The planted test was reported as passed.
    Passed {
        fails_on_base: bool,
    },
    /// These tests were reported as passed with a body that only fails.
    Forged(Vec<Test>),
    Unknown(Unknown),
}

impl SuiteEvidence {
    pub(crate) fn has_a_regression(&self) -> bool {
        let mut failures = self.failures.tests.values();
        failures.any(|class| *class == FailureClass::Regression)
    }

    /// The tests that pass with the change and cannot pass without it.
    pub(crate) fn needing_the_change(&self) -> impl Iterator<Item = &Test> {
        let outcomes = self.without_change.iter();
        outcomes.filter_map(|(test, outcome)| outcome.needs_the_change().then_some(test))
    }
}

impl HeadRun {
    pub(crate) fn passing(&self) -> impl Iterator<Item = &Test> {
        self.run.with_status(Status::Passed).map(|it| &it.test)
    }
}

impl BaseOutcome {
    /// Whether it was seen to fail for want of the change's behaviour.
    pub(crate) fn is_witness(&self) -> bool {
        matches!(self, Self::Fails | Self::NeverFinishes(_))
    }

    pub(crate) fn needs_the_change(&self) -> bool {
        self.is_witness() || *self == Self::NeedsNewName
    }
}

impl Default for BaseTests {
    fn default() -> Self {
        Self::Followed(Vec::new())
    }
}

impl FailureClass {
    /// Whether the failure is known not to be the change's doing.
    pub(crate) fn is_excused(&self) -> bool {
        matches!(self, Self::FailingBefore | Self::Flaky)
    }
}
