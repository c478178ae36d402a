//! What can go wrong before a command starts.

use std::fmt::Display;
use std::io;

use shipmoor_core::Diagnose;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Core(#[from] shipmoor_core::Error),
    #[error("`sandbox.{key}` cannot hold `{value}`: {reason}")]
    Config {
        key: &'static str,
        value: String,
        reason: &'static str,
    },
    #[error("the sandbox could not be prepared: {0}")]
    Io(#[from] io::Error),
}

impl Diagnose for Error {
    fn is_usage(&self) -> bool {
        match self {
            Self::Core(error) => error.is_usage(),
            Self::Config { .. } => true,
            Self::Io(_) => false,
        }
    }

    fn fix(&self) -> Option<String> {
        match self {
            Self::Core(error) => error.fix(),
            Self::Config { .. } => Some("correct it in .shipmoor.yaml".to_owned()),
            Self::Io(_) => {
                Some("check that the disk has room, then run `shipmoor cache clean`".to_owned())
            }
        }
    }
}

/// Names the step that a system error came from.
pub(crate) trait Step<T> {
    fn step<S: Display>(self, what: impl FnOnce() -> S) -> io::Result<T>;
}

impl<T, E: Display> Step<T> for Result<T, E> {
    fn step<S: Display>(self, what: impl FnOnce() -> S) -> io::Result<T> {
        self.map_err(|error| io::Error::other(format!("cannot {}: {error}", what())))
    }
}
