//! Rust.

pub(crate) mod outline;
