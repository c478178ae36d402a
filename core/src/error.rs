//! This crate's errors, and the trait through which any crate's error reaches a person.

use std::io;
use std::path::PathBuf;

/// What the command line needs to know of an error, beyond its message.
pub trait Diagnose: std::error::Error {
    /// Whether the user's input is at fault (exit 2) and not our machinery (exit 3).
    fn is_usage(&self) -> bool;

    /// What to do about it.
    fn fix(&self) -> Option<String>;
}

/// The result of reading or writing a repository or a user's file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong with git, a path or a document. Each has a fix, through [`Diagnose`].
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} does not exist")]
    NoSuchPath(PathBuf),
    #[error("{0} is not inside a git work tree")]
    NoRepository(PathBuf),
    #[error("the repository has no commits")]
    NoCommits,
    #[error("`{0}` does not name a commit")]
    UnknownRevision(String),
    #[error("`{0}` is not a range")]
    BadRange(String),
    #[error("this clone is shallow and lacks {0}")]
    Shallow(String),
    #[error("this clone lacks object {0}")]
    MissingObject(String),
    #[error("`{0}` and `{1}` have no common ancestor")]
    Unrelated(String, String),
    #[error("{0} has an unresolved merge conflict")]
    Conflicted(String),
    #[error("{name} is larger than the limit of {} MiB", limit >> 20)]
    TooLarge { name: String, limit: u64 },
    #[error("cannot read {path}: {source}")]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{name} is not valid: {reason}")]
    Invalid { name: String, reason: String },
    #[error("cannot write {path}: {source}")]
    Unwritable { path: PathBuf, source: io::Error },
    #[error("{0} is a symbolic link inside the repository, so nothing is written through it")]
    PlantedLink(PathBuf),
    #[error("cannot keep files in {place}: {source}")]
    NoOwnFolder {
        place: String,
        variable: &'static str,
        source: io::Error,
    },
    #[error("cannot read the repository: {0}")]
    Git(String),
}

impl Diagnose for Error {
    fn is_usage(&self) -> bool {
        !matches!(
            self,
            Self::Unwritable { .. } | Self::NoOwnFolder { .. } | Self::Git(_)
        )
    }

    fn fix(&self) -> Option<String> {
        let fix = match self {
            Self::NoSuchPath(_) | Self::Unreadable { .. } => "check the path and its permissions",
            Self::NoRepository(_) => {
                "run this inside a clone, pass its path, or start one with `git init`"
            }
            Self::NoCommits => {
                "make a first commit with `git add -A && git commit`, then run this again"
            }
            Self::UnknownRevision(_) => {
                "check the spelling against `git branch -a` and `git log`, \
                 or run `git fetch` if it is remote"
            }
            Self::BadRange(_) => "write the range as BASE...HEAD",
            Self::Shallow(_) => {
                "run `git fetch --unshallow` (in GitHub Actions, check out with `fetch-depth: 0`)"
            }
            Self::MissingObject(_) => {
                "if it is a partial clone, run `git fetch --refetch --no-filter`"
            }
            Self::Unrelated(..) => "name a base that this branch grew from",
            Self::Conflicted(_) => "resolve the conflict and `git add` the file",
            Self::TooLarge { .. } => "shorten it",
            Self::Invalid { .. } => "correct the file and run this again",
            Self::Unwritable { .. } => {
                "check that the folder is writable and that the disk has room"
            }
            Self::PlantedLink(_) => "write to another path, or remove the link",
            Self::NoOwnFolder { variable, .. } => {
                return Some(format!("set {variable} to a writable folder"));
            }
            Self::Git(_) => "run `git fsck`; if that finds nothing, run `shipmoor cache clean`",
        };
        Some(fix.to_owned())
    }
}
