//! The formats in which runners report their results.

pub(crate) mod events;
#[cfg(test)]
pub(crate) mod fuzzing;
pub(crate) mod go;
pub(crate) mod jest;
pub(crate) mod junit;
pub(crate) mod libtest;
