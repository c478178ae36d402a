//! The floor's decisions, with runs handed in by a simulated runner in place of a real one.

mod base_tests;
mod failures;
mod parts;
mod simulation;
mod unknowns;
mod witnesses;
