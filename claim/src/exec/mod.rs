//! Makes the runs that probes ask for. This is the only part of the floor that starts a process.

mod cache;
mod capacity;
mod driver;
mod local;
mod progress;
mod reuse;
mod timeline;
mod trees;

pub(crate) use cache::Cache;
pub(crate) use capacity::Capacity;
pub(crate) use driver::{Exclusive, Executor, drive};
pub(crate) use local::{LocalExecutor, TimeLimits};
pub(crate) use progress::Progress;
pub use timeline::TimedRun;
