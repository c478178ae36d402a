//! End-to-end tests: the built binary, real tools and throwaway repositories.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod attestation;
mod behaviour;
mod change;
mod ci;
mod claim_check;
mod editor;
mod faults;
mod generate;
mod harness;
mod intent;
mod judge;
mod large_suites;
mod limits;
mod manual;
mod mcp;
mod mock_api;
mod review;
mod runners;
mod sandbox;
mod scan;
mod screens;
mod strength;
mod suites;
mod support;
