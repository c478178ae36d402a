//! Calls the old and the new version of each changed function with the same inputs, and says what
//! differs.
//!
//! This crate does no I/O. It reads source through a [`Project`], and describes each run that it
//! needs as a [`Run`]: a revision, some files to put in it, and the tests to run. Both the recorder
//! and the driver are such files, so the project's own test runner loads and compiles the code.
//!
//! Start at [`Comparer`]. Each language is one folder behind one trait, in `language.rs`. Choosing
//! the `targets`, making the `inputs`, comparing and shrinking are shared.

mod batch;
mod comparison;
mod confirm;
mod difference;
mod driver;
mod go;
mod inputs;
mod javascript;
mod language;
mod languages;
mod literals;
mod module;
mod outcome;
mod patch;
mod project;
mod python;
mod recording;
mod rows;
mod rust;
mod script;
mod skipped;
mod sources;
mod suggest;
mod syntax;
mod targets;
mod test_case;
#[cfg(test)]
mod tests;
mod types;
mod value;

pub use comparison::{Comparer, Comparison};
pub use difference::{Difference, DifferenceKind};
pub use languages::{can_load, is_supported};
pub use project::{Limits, Output, Project, Purpose, Reader, Run, Runner, Side};
pub use skipped::Skipped;
pub use suggest::{Mutant, SuggestedTest, Suggestions};
pub use test_case::TestFile;
