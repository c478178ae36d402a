//! Everything that the launcher needs for one run, decided before it starts.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{End, Enforcer, Limits};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) isolation: Isolation,
    pub(crate) enforcer: Enforcer,
    pub(crate) landlock_abi: u32,
    /// Parents come before their children.
    pub(crate) mounts: Vec<(PathBuf, Mount)>,
    pub(crate) network: NetworkPolicy,
    /// Empty for a probe, which does the whole set-up and runs nothing.
    pub(crate) argv: Vec<OsString>,
    #[serde(with = "pairs")]
    pub(crate) env: Environment,
    pub(crate) dir: PathBuf,
    /// See [`crate::Job::is_unprivileged`].
    pub(crate) is_unprivileged: bool,
    pub(crate) limits: Limits,
    /// The host's folders whose growth counts as disk use.
    pub(crate) written: Vec<PathBuf>,
    /// The host's folders to remove if the caller dies during the run.
    pub(crate) leftovers: Vec<PathBuf>,
}

pub(crate) type Environment = BTreeMap<OsString, OsString>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Isolation {
    Namespaces,
    /// Landlock and seccomp, with a broker for the calls that those cannot check.
    Landlock,
    Unconfined,
}

/// What a command finds at a path. Without namespaces, each source is the path itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Mount {
    Read(PathBuf),
    Write(PathBuf),
    /// The folders of `lower`, topmost first. Writes go to `upper` in the folder `changes`.
    Layers {
        lower: Vec<PathBuf>,
        changes: PathBuf,
    },
    /// An empty, writable folder in memory.
    Memory,
    Link(PathBuf),
    Hidden,
}

/// The network that a command gets.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct NetworkPolicy {
    pub(crate) host: bool,
    pub(crate) forward: Vec<u16>,
    pub(crate) proxy: bool,
}

/// What the launcher says when a run is over.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LaunchReport {
    pub(crate) end: End,
    pub(crate) in_cgroup: bool,
}

impl LaunchReport {
    pub(crate) fn failure(reason: impl ToString) -> Self {
        Self {
            end: End::SetupFailed(reason.to_string()),
            in_cgroup: false,
        }
    }
}

impl Plan {
    pub(crate) fn new(isolation: Isolation, enforcer: Enforcer) -> Self {
        Self {
            isolation,
            enforcer,
            landlock_abi: 0,
            mounts: Vec::new(),
            network: NetworkPolicy::default(),
            argv: Vec::new(),
            env: Environment::new(),
            dir: "/".into(),
            is_unprivileged: false,
            limits: Limits::default(),
            written: Vec::new(),
            leftovers: Vec::new(),
        }
    }
}

/// JSON has no keys but strings, and a variable's name is bytes.
mod pairs {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Environment;

    pub(super) fn serialize<S: Serializer>(env: &Environment, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(env)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Environment, D::Error> {
        Vec::deserialize(from).map(Environment::from_iter)
    }
}
