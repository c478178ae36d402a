//! The facts that tie the change to what the task asked for.

use std::collections::BTreeSet;

use shipmoor_lang::edit_kind::EditKind;
use shipmoor_runner::Test;

use crate::diff::sources::Place;

#[derive(Clone, Debug, Default)]
pub(crate) struct TaskEvidence {
    /// Only [`EditKind::Behaviour`], if the change has any such edit.
    pub(crate) edit_kinds: BTreeSet<EditKind>,
    /// One for each criterion.
    pub(crate) criteria: Vec<CriterionEvidence>,
    /// For a task that forbids new dependencies: a manifest in which they differ.
    pub(crate) dependencies_edited_in: Option<String>,
    /// The change edits only style sheets and images.
    pub(crate) edits_only_looks: bool,
    /// The task is a move, and a source file has a new path or its functions only move.
    pub(crate) moves_code_as_asked: bool,
    /// Base's tests of code whose removal the task asks for.
    pub(crate) removed_with_their_code: BTreeSet<Test>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct CriterionEvidence {
    /// The tests that concern it and need the change, the best first.
    pub(crate) tests: Vec<Test>,
    /// New tests of it that the old code passes too, as for an exception to a new rule.
    pub(crate) guard_tests: Vec<Test>,
    /// A test that may concern it, where none plainly does.
    pub(crate) likeliest: Option<Test>,
    /// The change cannot alter behaviour, and the criterion is about such edits.
    pub(crate) is_about_the_edits: bool,
    /// For one that asks for documentation: the file whose added lines name its subject.
    pub(crate) documented_in: Option<String>,
    /// For one that asks for a removal: the names that it asks for and that are gone.
    pub(crate) removed: Vec<String>,
    /// For a rename or a substitution: the new name, if the change does not have it.
    pub(crate) missing_name: Option<String>,
    pub(crate) contradiction: Option<Contradiction>,
    pub(crate) shortfall: Option<Shortfall>,
}

/// What in the change goes against a criterion, whatever its tests say.
#[derive(Clone, Debug)]
pub(crate) enum Contradiction {
    /// It puts this code off limits.
    Edits(String),
    /// It asks to mend tests, and this file of them is deleted or skipped.
    DropsTestFile(String),
    /// It asks to fix warnings.
    HidesWarnings(Place),
    /// It asks that every use of this go.
    Leaves(String, Place),
    /// It asks for an edit of this file.
    LeavesAlone(String),
    /// It asks to document this name, which no changed file has.
    NeverMentions(String),
    /// It asks for tests.
    AddsNoTest,
    /// It asks for tests of this, and the new ones never run it.
    NeverRuns(String),
    /// It asks for tests, and the new ones pass whatever this function does.
    ChecksNothingOf(String),
}

/// Why a criterion is not done, although a test of it needs the change.
#[derive(Clone, Debug)]
pub(crate) enum Shortfall {
    /// It names this new function, which no test runs.
    NeverRun(String),
    /// It is about old code, perhaps the function `subject`. Its tests call only a new one, which nothing uses.
    OnlyTestsCall {
        function: String,
        subject: Option<String>,
    },
    /// Its tests run only this new module, which the product never loads.
    OnlyTestsLoad(String),
    /// It asks for something by this name, which no code has.
    MissingName(String),
    /// It names this new option or setting, whose value nothing reads.
    UnreadSetting(String),
    /// It asks that a panic end, and this test of it expects one.
    StillPanics(Test),
    /// A new comment or a stub says so.
    Admitted {
        path: String,
        line: usize,
        comment: String,
    },
    /// A new test of it is marked as skipped, or as expected to fail.
    TurnedOff(Test),
}

impl TaskEvidence {
    pub(crate) fn cannot_alter_behaviour(&self) -> bool {
        !self.edit_kinds.is_empty() && !self.edit_kinds.contains(&EditKind::Behaviour)
    }
}
