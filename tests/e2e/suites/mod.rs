//! What lies beneath the verdict: how suites are found, prepared and run, and what a run records.

mod results;
