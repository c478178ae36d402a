//! C and C++, which share a grammar.

pub(crate) mod instrument;
pub(crate) mod outline;
pub(crate) mod statements;
mod test_macros;
