//! What every other crate shares: the change, the config, masking and the finding.
//!
//! This crate never runs repository code and never writes to the user's repository.

pub mod change;
pub mod config;
pub mod digest;
pub mod dirs;
mod error;
pub mod escape;
pub mod files;
pub mod finding;
pub mod git;
pub mod limits;
pub mod lines;
pub mod mask;
pub mod output;
pub mod text;
pub mod trust;

pub use error::{Diagnose, Error, Result};
