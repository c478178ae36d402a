//! Why an agent cannot be used at all.

use std::io;
use std::path::PathBuf;

use shipmoor_core::Diagnose;
use shipmoor_core::mask::Masked;

/// The result of choosing or preparing an agent.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an agent cannot be used at all. A single call fails with a [`crate::Failure`].
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Core(#[from] shipmoor_core::Error),
    #[error("no agent is named")]
    NoneNamed,
    #[error("the agent command is empty")]
    Empty,
    #[error("the agent command has an unclosed quote: {0}")]
    Unquoted(Masked),
    #[error("agent command '{0}' not found")]
    NotFound(Masked),
    #[error("`{0}` is not a preset for the judge; only `claude` is")]
    NoJudgePreset(String),
    #[error("the agent's file {0} is not a plain file of the base revision, so it is not run")]
    NotInBase(String),
    #[error("`review.agent` names the command `{command}`, which you have not allowed to run")]
    Untrusted { command: Masked, flags: String },
    #[error("SHIPMOOR_OFFLINE is set, so no agent is called")]
    Offline,
    #[error("`{0}` is not a model's name")]
    BadModel(Masked),
    #[error("there is no sandbox on this machine to confine the agent in")]
    NoSandbox,
    #[error("{flag} names {path}: {source}")]
    BadPath {
        flag: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("`agent.allow_hosts` cannot hold `{0}`")]
    BadHost(Masked),
    #[error(
        "{0} does not name an http:// proxy, the only kind that a confined agent's traffic can go \
         through"
    )]
    BadProxy(String),
    #[error("cannot prepare the agent: {0}")]
    Io(#[from] io::Error),
}

impl Diagnose for Error {
    fn is_usage(&self) -> bool {
        match self {
            Self::Core(error) => error.is_usage(),
            Self::Io(_) => false,
            _ => true,
        }
    }

    fn fix(&self) -> Option<String> {
        let fix = match self {
            Self::Core(error) => return error.fix(),
            Self::NoneNamed => "pass --agent, or set review.agent in .shipmoor.yaml",
            Self::Empty => "give a preset such as `claude`, or a command",
            Self::Unquoted(_) => "quote it as you would in a shell",
            Self::NotFound(_) => {
                "install it, or pass --agent with a preset (claude, codex, cursor) or the path of \
                 a program like those in examples/agents"
            }
            Self::NoJudgePreset(_) => {
                "use `--agent claude`, or a command that reads a prompt on stdin and prints the \
                 answer; examples/agents/judge-wrapper.sh does that for other CLIs"
            }
            Self::NotInBase(_) => "merge the file first, or name it yourself with --agent",
            Self::Untrusted { flags, .. } => {
                return Some(format!(
                    "read the command and its script, then run `shipmoor trust{flags}`; \
                     or pass --agent"
                ));
            }
            Self::Offline => "run `unset SHIPMOOR_OFFLINE` first",
            Self::BadModel(_) => "give the name as the agent's own --model takes it",
            Self::NoSandbox => {
                "run `shipmoor doctor` to see why, or pass --agent-unconfined to run the agent \
                 with your own rights"
            }
            Self::BadPath { .. } => "create it first, or correct the path",
            Self::BadHost(_) => {
                "write a host as `example.com`, `example.com:8443` or `*.example.com`"
            }
            Self::BadProxy(_) => "set it to http://HOST:PORT, or pass --agent-unconfined",
            Self::Io(_) => "check that the temporary folder is writable and has room",
        };
        Some(fix.to_owned())
    }
}
