//! Which criteria a test concerns.

mod relevance;
mod topics;
mod vocabulary;

pub(crate) use topics::Topics;
