//! Makes the runs that probes ask for. This is the only part of the floor that starts a process.

mod builds;
mod cache;
mod capacity;
mod driver;
mod executor;
mod hints;
mod history;
mod local;
mod progress;
mod reuse;
mod timeline;
mod trees;

pub(crate) use cache::Cache;
pub(crate) use capacity::Capacity;
pub(crate) use driver::drive;
#[cfg(test)]
pub(crate) use executor::Exclusive;
pub(crate) use executor::{Executor, Proxy};
pub(crate) use local::{LocalExecutor, TimeLimits};
pub(crate) use progress::Progress;
use shipmoor_runner::Suite;
pub use timeline::TimedRun;

use crate::run::{RunSpec, Target};
use crate::suites::Suites;

/// `None` for a declared command.
fn suite_of<'a>(suites: &'a Suites, spec: &RunSpec) -> Option<&'a Suite> {
    match &spec.target {
        Target::Suite(name) => suites.all().find(|suite| suite.name == *name),
        Target::Command { .. } => None,
    }
}
