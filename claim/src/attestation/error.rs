//! Why an attestation does not hold, and why that could not be found out.

use std::path::PathBuf;

use shipmoor_core::Diagnose;
use shipmoor_core::git::Oid;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("it is damaged, or is no attestation of Shipmoor's: {0}")]
    Damaged(String),
    #[error("it is not signed")]
    Unsigned,
    #[error("no signature on it fits the key {0}: another key made it, or it was altered")]
    BadSignature(String),
    #[error("it records a check that did not pass (verdict: {0})")]
    Failing(String),
    #[error("it is about another tree, {}, and this one is {}{detail}", attested.short(), found.short())]
    OtherTree {
        attested: Oid,
        found: Oid,
        detail: String,
    },
    #[error(
        "it was made under other settings than a replay would use; if --config was given then, give it now"
    )]
    OtherConfig,
    #[error("the replay came out differently: {}", .0.join("; "))]
    ReplayDiffers(Vec<String>),
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{path} is not an OpenSSH {half} key: {reason}")]
    NotAKey {
        path: PathBuf,
        half: &'static str,
        reason: String,
    },
    #[error("{path} is a key of type {algorithm}, and only Ed25519 is supported")]
    OtherAlgorithm { path: PathBuf, algorithm: String },
    #[error("{0} is protected by a passphrase")]
    Encrypted(PathBuf),
    #[error("the signing key {0} is tracked by git, so the tests could read it")]
    KeyInTree(String),
    #[error(
        "the signing key {0} was once staged, committed or checked as part of a change, so tests can read it"
    )]
    KeyWasStored(PathBuf),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Replay(#[from] crate::Error),
    #[error(transparent)]
    Core(#[from] shipmoor_core::Error),
}

impl Diagnose for Error {
    fn is_usage(&self) -> bool {
        match self {
            Self::Core(error) => error.is_usage(),
            Self::Replay(error) => error.is_usage(),
            _ => true,
        }
    }

    fn fix(&self) -> Option<String> {
        match self {
            Self::Core(error) => error.fix(),
            Self::Replay(error) => error.fix(),
            Self::Refused(_) => None,
            _ => Some(
                "make a key outside the repository with `ssh-keygen -t ed25519 -N '' -f FILE`; \
                 sign with FILE, and verify with FILE.pub"
                    .to_owned(),
            ),
        }
    }
}
