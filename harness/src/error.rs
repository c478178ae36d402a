//! Why the harness could not do its job. From a hook, none of these ever holds the agent.

use shipmoor_core::Diagnose;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a hook, an install or the watcher failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Core(#[from] shipmoor_core::Error),
    #[error(transparent)]
    Check(#[from] shipmoor_claim::Error),
    #[error(transparent)]
    Intent(#[from] shipmoor_claim::intent::Error),
    #[error("the hook's input is not an agent's JSON: {0}")]
    Input(String),
    #[error("{path} was not changed, because {reason}")]
    Settings { path: &'static str, reason: String },
    #[error("cannot watch the repository: {0}")]
    Watch(#[from] notify::Error),
}

impl Diagnose for Error {
    fn is_usage(&self) -> bool {
        match self {
            Self::Core(error) => error.is_usage(),
            Self::Check(error) => error.is_usage(),
            Self::Intent(error) => error.is_usage(),
            Self::Input(_) | Self::Settings { .. } => true,
            Self::Watch(_) => false,
        }
    }

    fn fix(&self) -> Option<String> {
        let fix = match self {
            Self::Core(error) => return error.fix(),
            Self::Check(error) => return error.fix(),
            Self::Intent(error) => return error.fix(),
            Self::Input(_) => {
                "this command is for an agent to call; `shipmoor harness install` sets that up"
            }
            Self::Settings { .. } => "correct the file and run this again",
            Self::Watch(_) => {
                "on Linux, raise fs.inotify.max_user_watches or fs.inotify.max_user_instances"
            }
        };
        Some(fix.to_owned())
    }
}
