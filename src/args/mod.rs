//! Flags that several commands share.

pub(crate) mod agent;
pub(crate) mod attestation;
pub(crate) mod change;
pub(crate) mod coding_agents;
pub(crate) mod html;
pub(crate) mod intent;
pub(crate) mod invocation;
pub(crate) mod output;
pub(crate) mod sandbox;
