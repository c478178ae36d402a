//! Why a check could not be made at all. Trouble in a single run is evidence, and never an error.

use shipmoor_core::Diagnose;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Core(#[from] shipmoor_core::Error),
    #[error(transparent)]
    Sandbox(#[from] shipmoor_sandbox::Error),
    #[error(transparent)]
    Evidence(#[from] crate::EvidenceError),
    #[error("there is no {what} named `{name}`")]
    Unknown {
        what: &'static str,
        name: String,
        known: Vec<String>,
    },
}

impl Diagnose for Error {
    fn is_usage(&self) -> bool {
        match self {
            Self::Core(error) => error.is_usage(),
            Self::Sandbox(error) => error.is_usage(),
            Self::Evidence(_) | Self::Unknown { .. } => true,
        }
    }

    fn fix(&self) -> Option<String> {
        match self {
            Self::Core(error) => error.fix(),
            Self::Sandbox(error) => error.fix(),
            Self::Evidence(error) => Some(error.fix().to_owned()),
            Self::Unknown { known, .. } if known.is_empty() => {
                Some("leave the flag out".to_owned())
            }
            Self::Unknown { known, .. } => Some(format!("choose from: {}", known.join(", "))),
        }
    }
}
