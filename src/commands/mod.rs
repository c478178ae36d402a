//! One module a command: its flags, and `run`.

pub(crate) mod cache;
pub(crate) mod ci;
pub(crate) mod claim_check;
pub(crate) mod demo;
pub(crate) mod doctor;
pub(crate) mod generate;
pub(crate) mod harness;
pub(crate) mod init;
pub(crate) mod lsp;
pub(crate) mod mask;
pub(crate) mod mcp;
pub(crate) mod review;
pub(crate) mod rules;
pub(crate) mod sandbox;
pub(crate) mod scan;
pub(crate) mod skills;
pub(crate) mod trust;
pub(crate) mod verify;
