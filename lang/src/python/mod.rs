//! Python.

pub(crate) mod outline;
