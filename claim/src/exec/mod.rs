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

use crate::diff::sources::Revision;
use crate::run::{RunSpec, Target};
use crate::suites::Suites;

/// `None` for a declared command.
fn suite_of<'a>(suites: &'a Suites, spec: &RunSpec) -> Option<&'a Suite> {
    let Target::Suite(name) = &spec.target else {
        return None;
    };
    let former = suites.all().filter_map(|suite| suite.former.as_deref());
    let mut known = suites.all().chain(&suites.gone).chain(former);
    let suite = known.find(|suite| suite.name == *name)?;
    match spec.variant.tests_of() {
        Revision::Base => suite.former.as_deref().or(Some(suite)),
        Revision::Head => Some(suite),
    }
}
