//! JavaScript and TypeScript.

pub(crate) mod outline;
