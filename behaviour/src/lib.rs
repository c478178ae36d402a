//! Calls the old and the new version of each changed function with the same inputs, and says what
//! differs.
//!
//! This crate does no I/O. It reads source through a [`Project`], and describes each run that it
//! needs as a [`Run`]: a revision, some files to put in it, and the tests to run. Both the recorder
//! and the driver are such files, so the project's own test runner loads and compiles the code.
//!
//! Start at [`compare`], in `comparison.rs`. Each language is one folder behind one trait, in
//! `language.rs`; choosing, varying, comparing and shrinking are shared.

mod comparison;
mod difference;
mod driver;
mod go;
mod inputs;
mod javascript;
mod language;
mod outcome;
mod patch;
mod preconditions;
mod project;
mod python;
mod rust;
mod shrink;
mod source;
mod strings;
mod suggest;
mod targets;
#[cfg(test)]
mod tests;
mod types;
mod value;
mod vary;

pub use comparison::{Comparison, Skipped, compare};
pub use difference::{Difference, DifferenceKind};
pub use language::{TestFile, can_load, is_supported};
pub use project::{Limits, Output, Project, Purpose, Run, Runner, Side};
pub use suggest::{Mutant, SuggestedTest, Suggestions, suggest};
