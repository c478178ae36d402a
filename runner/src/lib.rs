//! Finds a project's test suites, runs chosen tests in a sandbox workspace, and reads what happened.
//!
//! A runner reports facts and never weighs them: every defence against a faked result is built above this crate.

mod build_checks;
mod declared;
mod detect;
pub mod diagnosis;
mod formats;
mod java;
mod layout;
mod left_out;
mod migration_checks;
mod npm;
mod prepare;
mod projects;
mod proposals;
mod python;
mod result;
mod runners;
mod script;
mod selection;
mod series;
mod session;
mod suite;
mod trace;
mod unrun_steps;

pub use build_checks::{BuildCheck, BuildCheckKind, Presence};
pub use declared::DeclaredCommand;
pub use detect::detect;
pub use layout::{Role, looks_like_a_test};
pub use result::{Broken, Ending, RunResult, Status, Test, TestResult};
pub use selection::{Selection, TestFilter};
pub use session::RunOptions;
pub use suite::Suite;
pub use trace::Traced;
pub use unrun_steps::UnrunStep;
