//! Makes the runs that probes ask for. This is the only part of the floor that starts a process.

mod cache;
mod driver;
mod local;
mod trees;

pub(crate) use cache::Cache;
#[cfg(test)]
pub(crate) use driver::Exclusive;
pub(crate) use driver::{Executor, drive};
pub(crate) use local::{LocalExecutor, TimeLimits};
