//! Java.

pub(crate) mod outline;
