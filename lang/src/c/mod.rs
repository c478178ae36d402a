//! C and C++, which share a grammar.

pub(crate) mod instrument;
pub(crate) mod outline;
mod test_macros;
