//! When each run started and ended. No verdict depends on it.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use shipmoor_core::mask::{Masked, mask};
use shipmoor_runner::{RunResult, Status};

use crate::run::{RunSpec, Target};

/// One run of a check.
#[derive(Clone, Debug)]
pub struct TimedRun {
    /// A suite's name, or a declared command.
    pub target: Masked,
    /// The tree that it ran on, in words.
    pub tree: &'static str,
    /// From the start of the check.
    pub start: Duration,
    pub duration: Duration,
    /// Its result was kept from an earlier check.
    pub is_cached: bool,
    pub passed: usize,
    pub failed: usize,
    /// Why it did not run to its end.
    pub interruption: Option<Masked>,
}

pub(crate) struct Timeline {
    origin: Instant,
    runs: Mutex<Vec<TimedRun>>,
}

impl Timeline {
    pub(crate) fn start() -> Self {
        Self {
            origin: Instant::now(),
            runs: Mutex::default(),
        }
    }

    /// Adds a run that has just ended. `started` is `None` for a result from the cache.
    pub(crate) fn record(&self, spec: &RunSpec, result: &RunResult, started: Option<Instant>) {
        let now = Instant::now();
        let start = started.unwrap_or(now);
        let run = TimedRun {
            target: match &spec.target {
                Target::Suite(name) => Masked::identifier(name),
                Target::Command { command, .. } => mask(command).shortened(80),
            },
            tree: spec.variant.label(),
            start: start - self.origin,
            duration: now - start,
            is_cached: started.is_none(),
            passed: result.with_status(Status::Passed).count(),
            failed: result.with_status(Status::Failed).count(),
            interruption: result.ending.reason().map(mask),
        };
        let mut runs = self.runs.lock().unwrap_or_else(PoisonError::into_inner);
        runs.push(run);
    }

    /// The runs so far, by their start.
    pub(crate) fn runs(&self) -> Vec<TimedRun> {
        let runs = self.runs.lock().unwrap_or_else(PoisonError::into_inner);
        let mut runs = runs.clone();
        runs.sort_by_key(|run| run.start);
        runs
    }
}
