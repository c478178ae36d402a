//! The facts about commands: those that were declared, and type checks and builds.

use shipmoor_core::mask::Masked;
use shipmoor_runner::BuildCheckKind;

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

#[derive(Clone, Debug)]
pub(crate) struct FailedBuildCheck {
    pub(crate) command: String,
    pub(crate) kind: BuildCheckKind,
    /// The change takes it out of the project's test command.
    pub(crate) is_dropped: bool,
    pub(crate) suite: Option<String>,
    pub(crate) output: Masked,
    pub(crate) failure: BuildFailure,
}

#[derive(Clone, Debug)]
pub(crate) enum BuildFailure {
    Regression,
    FailingBefore,
    /// The check's `--budget` ended it.
    OutOfTime,
    Unknown(Unknown),
}
