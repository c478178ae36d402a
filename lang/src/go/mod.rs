//! Go.

pub(crate) mod outline;
