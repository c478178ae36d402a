//! Python.

pub(crate) mod instrument;
pub(crate) mod outline;
