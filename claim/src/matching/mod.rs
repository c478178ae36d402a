//! Which criteria a test concerns.
//!
//! A lone criterion is weighed against the project's other tests (`relevance`). The criteria of a
//! ticket are weighed against each other (`ticket`).

mod likeness;
mod relevance;
mod ticket;
mod topics;
mod vocabulary;

pub(crate) use ticket::{Match, TicketTest, match_ticket};
pub(crate) use topics::{Topics, wording};
pub(crate) use vocabulary::{Words, key_words, words};
