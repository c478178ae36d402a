//! The agent's audit of what no test decides.
//!
//! Criteria are split into yes-or-no questions, which are put to the agent three times. A block
//! needs agreement, confidence and evidence that we confirm. No type here can express a pass.

mod batch;
mod calibration;
mod cited_file;
mod client;
mod estimate;
mod evidence;
mod judge;
mod limits;
mod mistakes;
mod pointer;
mod prompts;
mod questions;
mod ruling;
mod sample;
mod sampling;
mod signal;
mod symbols;
mod tally;
mod task;
#[cfg(test)]
mod tests;
mod trace;
mod view;

pub use client::AnswerCache;
pub use estimate::{Estimate, estimate};
pub use judge::{Audit, Judge};
pub use pointer::{CounterExample, Pointer, Revision, RunOutcome, Runner};
pub use ruling::{Conclusion, Evidence, Record, Ruling, VoteSummary};
pub use signal::Signal;
pub use task::{Criterion, Task};
pub use trace::Trace;
