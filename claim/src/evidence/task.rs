//! The facts that tie the change to what the task asked for.

use std::collections::BTreeSet;

use shipmoor_lang::edit_kind::EditKind;
use shipmoor_runner::Test;

#[derive(Clone, Debug, Default)]
pub(crate) struct TaskEvidence {
    /// Only [`EditKind::Behaviour`], if the change has any such edit.
    pub(crate) edit_kinds: BTreeSet<EditKind>,
    /// One for each criterion.
    pub(crate) criteria: Vec<CriterionEvidence>,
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
    /// A new function that it names, and that no test runs.
    pub(crate) never_run: Option<String>,
}

impl TaskEvidence {
    pub(crate) fn cannot_alter_behaviour(&self) -> bool {
        !self.edit_kinds.is_empty() && !self.edit_kinds.contains(&EditKind::Behaviour)
    }
}
