//! Every exit code is decided here.

use std::process::ExitCode;

use shipmoor_core::Diagnose;

/// How a command that ran to its end leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Success,
    /// The build should fail: a blocked claim, a grave finding, an attestation that does not hold.
    Blocked,
    Inconclusive,
    /// A code that another party defines: a sandboxed command, a signal or an agent's hook
    /// protocol.
    Foreign(u8),
}

/// Why a command could not do its job.
#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) message: String,
    pub(crate) fix: Option<String>,
    code: u8,
}

pub(crate) type Outcome = Result<Exit, Failure>;

const USAGE: u8 = 2;
const INTERNAL: u8 = 3;

impl Failure {
    pub(crate) fn usage(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            fix: Some(fix.into()),
            code: USAGE,
        }
    }

    pub(crate) fn internal(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            code: INTERNAL,
            ..Self::usage(message, fix)
        }
    }
}

impl<E: Diagnose> From<E> for Failure {
    fn from(error: E) -> Self {
        Self {
            message: error.to_string(),
            fix: error.fix(),
            code: if error.is_usage() { USAGE } else { INTERNAL },
        }
    }
}

pub(crate) fn code(outcome: &Outcome) -> ExitCode {
    ExitCode::from(match outcome {
        Ok(Exit::Success) => 0,
        Ok(Exit::Blocked) => 1,
        Ok(Exit::Inconclusive) => 4,
        Ok(Exit::Foreign(code)) => *code,
        Err(failure) => failure.code,
    })
}
