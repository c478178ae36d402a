//! JavaScript and TypeScript.

pub(crate) mod instrument;
pub(crate) mod outline;
