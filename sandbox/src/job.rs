//! A command to run, its limits, and how it ended.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

const GIB: u64 = 1 << 30;

#[derive(Clone, Debug)]
pub struct Job {
    pub argv: Vec<String>,
    /// The folder to start in, from the root of the tree.
    pub dir: String,
    /// Set on top of the sandbox's own environment.
    pub env: Vec<(String, String)>,
    pub limits: Limits,
    /// A file in the scratch folder that takes all of stdout, which then stays out of
    /// [`Outcome::output`].
    pub stdout: Option<String>,
    /// Root appears to the command as `nobody`, on the tiers that have a user namespace.
    pub is_unprivileged: bool,
}

impl Job {
    pub fn new<S: Into<String>>(argv: impl IntoIterator<Item = S>) -> Self {
        Self {
            argv: argv.into_iter().map(Into::into).collect(),
            dir: String::new(),
            env: Vec::new(),
            limits: Limits::default(),
            stdout: None,
            is_unprivileged: false,
        }
    }
}

/// Each limit counts the command together with everything that it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub timeout: Duration,
    /// In bytes.
    pub memory: u64,
    /// Processes and threads alive at once.
    pub pids: u64,
    /// CPU time, summed over all cores.
    pub cpu: Option<Duration>,
    /// How long it may go without computing or writing a file, as a deadlocked test does.
    pub idle: Option<Duration>,
    /// The bytes that a run may add to the disk.
    pub disk: u64,
    /// The bytes that a run may write to stdout and stderr.
    pub output: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30 * 60),
            memory: 8 * GIB,
            pids: 4096,
            cpu: None,
            idle: None,
            disk: 32 * GIB,
            output: GIB,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub end: End,
    /// The head and tail of stdout and stderr, in the order written.
    pub output: String,
    pub elapsed: Duration,
}

/// How a run ended. Only `Exited` says anything about the code that ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    Stalled,
    OutOfMemory,
    OutOfPids,
    OutOfCpu,
    OutOfDisk,
    TooMuchOutput,
    /// The caller no longer wanted the result.
    Cancelled,
    /// We or the machine failed, before the command started or under it.
    SetupFailed(String),
    /// The program named is not there, or cannot be executed.
    ToolMissing(String),
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with status {code}"),
            Self::Signalled(signal) => write!(f, "was ended by signal {signal}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::Stalled => f.write_str("hung, and did nothing for too long"),
            Self::OutOfMemory => f.write_str("reached the memory limit"),
            Self::OutOfPids => f.write_str("reached the limit on processes"),
            Self::OutOfCpu => f.write_str("reached the limit on CPU time"),
            Self::OutOfDisk => f.write_str("reached the limit on disk use"),
            Self::TooMuchOutput => f.write_str("reached the limit on output"),
            Self::Cancelled => f.write_str("was cancelled"),
            Self::SetupFailed(reason) => write!(f, "could not be run: {reason}"),
            Self::ToolMissing(program) => {
                write!(f, "could not be started: `{program}` was not found")
            }
        }
    }
}
