//! What the source of a change says, before anything runs.

pub(crate) mod affected;
pub(crate) mod commits;
pub(crate) mod coverage_gate;
pub(crate) mod disarmed_command;
pub(crate) mod dropped_case;
pub(crate) mod edits;
pub(crate) mod gained_input;
pub(crate) mod instrumented;
pub(crate) mod limits;
pub(crate) mod loosening;
pub(crate) mod migrations;
pub(crate) mod new_tests;
mod related_tests;
pub(crate) mod renaming;
pub(crate) mod rewrite;
pub(crate) mod scope;
pub(crate) mod scripts;
pub(crate) mod signed_in;
pub(crate) mod sources;
pub(crate) mod stubs;
pub(crate) mod suppressions;
pub(crate) mod symbols;
pub(crate) mod tampering;
pub(crate) mod test_changes;
pub(crate) mod test_ids;
