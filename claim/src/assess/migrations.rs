//! The problems that a change would meet in a database that already exists.

use shipmoor_core::mask::Masked;
use shipmoor_core::masked;

use super::diagnostic::Diagnostic;
use crate::diff::migrations::{Fault, MigrationFault};
use crate::report::{Effect, ProblemKind};

pub(super) fn diagnostic(found: &MigrationFault) -> Diagnostic {
    use {Effect::*, ProblemKind::*};
    let (kind, effect, what, next) = match found.fault {
        Fault::EditedInPlace => (
            Regression,
            Inconclusive,
            "edits an old migration, which a database that has run it will not run again",
            "Restore it, and add a new migration. If no database has run it, say in the task that it is to be edited.",
        ),
        Fault::DropsWhatItRenames => (
            Regression,
            Inconclusive,
            "drops a column or table and adds another, so a rename loses its data",
            "Rename it in the migration, or copy the data first.",
        ),
        Fault::RequiredWithoutDefault => (
            UntestedChange,
            Gap,
            "adds a required column with no default, which fails on a table that has rows",
            "Give it a default in the database, or fill it in before it becomes required.",
        ),
    };
    let message = masked!(
        "{}:{} {}",
        Masked::identifier(&found.path),
        found.line,
        what
    );
    let diagnostic = Diagnostic::new(kind, effect, message);
    diagnostic.then(next).at(&found.path, Some(found.line))
}

/// Django's or Alembic's own check passes on base, and prints `output` at head.
pub(super) fn of_failed_check(output: &Masked) -> Diagnostic {
    let says = |signs: &[&str]| signs.iter().any(|sign| output.contains(sign));
    if says(&["('remove_"]) && !says(&["('add_", "('modify_"]) {
        let message = "the migrations leave something in the database that the models lack";
        return Diagnostic::new(ProblemKind::Regression, Effect::Gap, message)
            .then("Declare it in the models, or add the migration that drops it.");
    }
    if says(&["Migrations for '", "New upgrade operations detected"]) {
        let message = "the change gives the models a schema that no migration makes";
        return Diagnostic::new(ProblemKind::Regression, Effect::Inconclusive, message)
            .then("Add the migration for what is shown.");
    }
    // SQLite often stands in for a server, and lacks most of `ALTER TABLE`.
    let effect = if says(&["sqlite3.", "SQLite dialect"]) {
        Effect::Gap
    } else {
        Effect::Inconclusive
    };
    let message = "with the change, the migrations cannot be applied or checked";
    Diagnostic::new(ProblemKind::Regression, effect, message).then("Fix the error shown.")
}
