//! Java.

pub(crate) mod instrument;
pub(crate) mod links;
pub(crate) mod outline;
pub(crate) mod pom;
