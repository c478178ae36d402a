//! Runs as data: what to run, what came of it, and the runs made so far. Nothing here runs anything.

mod outcome;
mod spec;
mod store;

pub(crate) use outcome::{Outcome, Run};
pub(crate) use spec::{RunSpec, Target, Variant};
pub(crate) use store::{Pending, Runs, Step, all};
