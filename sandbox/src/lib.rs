//! Ephemeral trees, confinement and limits. No other crate starts a process that we do not trust.
//!
//! This crate knows toolchains, but no test runner and no agent. A [`Sandbox`] lists what the
//! working copy holds once; each [`Workspace`] holds one revision; each run is a `Plan`, which the
//! launcher in `linux` carries out.

mod build_cache;
pub mod cache;
mod confine;
mod environment;
mod error;
mod folder;
mod host;
mod inputs;
mod inventory;
mod java;
mod job;
mod launcher;
#[cfg(target_os = "linux")]
mod linux;
mod listeners;
mod live_build;
pub mod machine;
mod missing_code;
mod mount_table;
mod node_copies;
mod packages;
mod plan;
mod probe;
mod python;
mod reused;
mod sandbox;
mod server;
mod shell;
mod size;
mod streams;
mod suspicion;
mod tier;
mod toolchain;
mod tree;
mod withheld_inputs;
mod workspace;

pub use confine::{Confined, ConfinedOutcome, Network, confine, unconfined};
pub use error::{Error, Result};
pub use job::{End, Job, Limits, Outcome};
pub use launcher::{Launcher, launch_if_asked};
#[cfg(target_os = "linux")]
use linux as platform;
pub use probe::Support;
pub use reused::{BuildKind, ReusedBuild};
pub use sandbox::{Options, Sandbox};
pub use server::Server;
pub use shell::Shell;
pub use size::{format_size, parse_size};
pub use tier::{Description, Enforcer, Tier};
pub use workspace::Workspace;

/// Elsewhere every probe fails, so the tier is `none`.
#[cfg(not(target_os = "linux"))]
mod platform {
    use std::io;

    use crate::plan::{LaunchReport, Plan};

    pub(crate) fn launch_if_asked() {}

    pub(crate) fn landlock_abi() -> u32 {
        0
    }

    pub(crate) fn offers_cgroup() -> bool {
        false
    }

    pub(crate) fn is_opaque(_: &std::path::Path) -> bool {
        false
    }

    pub(crate) fn execute(
        _: &std::path::Path,
        _: &Plan,
        _: crate::streams::Streams,
    ) -> io::Result<LaunchReport> {
        Err(io::Error::other("the sandbox needs Linux"))
    }
}

/// Beside a CMake or Gradle project: a folder for build output, which later runs start from.
pub const BUILD_FOLDER: &str = ".shipmoor-build";

/// The variable that holds the `<mirror>` elements of the user's Maven settings, without addresses.
pub const MAVEN_MIRRORS: &str = "SHIPMOOR_MAVEN_MIRRORS";
