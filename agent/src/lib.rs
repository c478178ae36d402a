//! The user's own agent: masked text in, an answer out, confined in between.
//!
//! This crate knows how to start each agent and what it may reach. It knows nothing of what is
//! asked.

mod agent;
mod ask;
mod choice;
mod command;
mod disclosure;
mod egress;
mod environment;
mod error;
pub mod json;
mod login;
mod outcome;
mod policy;
mod preset;
mod process;
mod prompt;
mod retry;
mod schema;
mod state;
mod transcript;

pub use agent::{Agent, Options};
pub use ask::{Answer, Ask, Cancel, Failure, Usage};
pub use choice::{Role, Spec, Subject};
pub use disclosure::{Disclosure, Withheld};
pub use error::{Error, Result};
pub use policy::Network;
pub use prompt::{Prompt, fenced};
pub use retry::Retries;
pub use transcript::Transcript;
