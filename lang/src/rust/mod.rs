//! Rust.

pub(crate) mod instrument;
pub(crate) mod outline;
pub(crate) mod side_effects;
