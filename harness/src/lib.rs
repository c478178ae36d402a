//! The loop around a coding agent: its hooks, the settings that call them, the inbox, the watcher
//! and the skills.
//!
//! Only a fault in the agent's own change may hold it, and only a set number of times. The chosen
//! mode and all state live outside the repository, out of reach of the agent's edits.

mod advice;
mod agent;
mod error;
pub mod hook;
pub mod inbox;
mod session;
pub mod settings;
pub mod skills;
mod store;
pub mod watch;

pub use agent::CodingAgent;
pub use error::Error;
pub use store::Store;
