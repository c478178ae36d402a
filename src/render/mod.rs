//! Results as a person reads them in a terminal.

mod behaviour;
pub(crate) mod claim;
pub(crate) mod findings;
pub(crate) mod plan;
