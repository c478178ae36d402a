//! Which criteria a test concerns.

mod assignment;
mod relevance;
mod ticket;
mod topics;
mod vocabulary;

pub(crate) use assignment::{Fit, assign, likeliest};
pub(crate) use relevance::Wording;
pub(crate) use ticket::fits_in_ticket;
pub(crate) use topics::{Topics, wording};
pub(crate) use vocabulary::{Words, key_words, words};
