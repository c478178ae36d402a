//! Intent, the floor, the verdict and its attestation.
//!
//! Data flows one way. `diff` reads the source; `probes` ask for runs, which `exec` makes; what they
//! find is `evidence`, which `assess` weighs; `check` ties these together and writes the report.
//! Only that chain, the floor, can raise a criterion.

mod acceptance_draft;
mod assess;
pub mod attestation;
mod check;
pub mod details;
mod diff;
mod error;
mod evidence;
mod exec;
pub mod intent;
mod judged;
mod matching;
pub mod plan;
mod probes;
pub mod report;
mod reproduce;
mod run;
mod scan;
mod shard;
mod suite_check;
mod suites;
#[cfg(test)]
mod tests;
mod verdict;

pub use check::{Checked, Checker, Options};
pub use error::Error;
pub use report::{Report, Verdict};
pub use shard::{EvidenceError, Shard};
pub use suites::all as suites;
pub use verdict::FailOn;
