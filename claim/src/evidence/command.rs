//! The facts about one declared command.

use shipmoor_core::mask::Masked;

use super::suite::BaseOutcome;
use super::unknown::Unknown;

#[derive(Clone, Debug)]
pub(crate) struct CommandEvidence {
    pub(crate) outcome: CommandOutcome,
    /// What it printed at head.
    pub(crate) output: Masked,
    /// A script of the command that the change edits, and whose old version fails at head; with
    /// what that printed.
    pub(crate) loosened_script: Option<(String, Masked)>,
}

#[derive(Clone, Debug)]
pub(crate) enum CommandOutcome {
    /// It exits 0 at head. It is tried without the change only where it has to fail there.
    Passes(Option<BaseOutcome>),
    Fails,
    Unknown(Unknown),
}
