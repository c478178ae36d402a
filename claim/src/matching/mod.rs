//! Which criteria a test concerns.
//!
//! A lone criterion is weighed against the project's other tests (`relevance`). The criteria of a
//! ticket are weighed against each other (`ticket`).

mod added;
mod known_faults;
mod mentions;
mod relevance;
mod ticket;
mod topics;
mod vocabulary;

pub(crate) use added::{added_code, added_source, changed_code};
pub(crate) use mentions::reports_the_error;
pub(crate) use ticket::{Match, Text, TicketCode, TicketCriterion, TicketTest, match_ticket};
pub(crate) use topics::Topics;
pub(crate) use vocabulary::{Words, key_words, key_words_and_digits, words, words_and_compounds};
