//! When each run started and ended, for the log and the report. No verdict depends on it.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use shipmoor_core::git::Oid;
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

/// Where a result came from.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// A run that started at this time.
    Ran(Instant),
    /// The same run, in an earlier check.
    Cached,
    /// A run on a tree that differs only in what the suite cannot see.
    Reused,
}

pub(super) struct Timeline {
    started: Instant,
    runs: Mutex<Vec<TimedRun>>,
}

impl Timeline {
    pub(super) fn start() -> Self {
        Self {
            started: Instant::now(),
            runs: Mutex::default(),
        }
    }

    /// Adds a run that has ended, and logs it.
    pub(super) fn record(&self, spec: &RunSpec, tree: Oid, result: &RunResult, origin: Origin) {
        log(spec, tree, result, origin);
        let (start, duration) = match origin {
            Origin::Ran(start) => (start, result.elapsed),
            Origin::Cached | Origin::Reused => (Instant::now(), Duration::ZERO),
        };
        let run = TimedRun {
            target: match &spec.target {
                Target::Suite(name) => Masked::identifier(name),
                Target::Command { command, .. } => mask(command).shortened(80),
            },
            tree: spec.variant.label(),
            start: start - self.started,
            duration,
            is_cached: !matches!(origin, Origin::Ran(_)),
            passed: result.with_status(Status::Passed).count(),
            failed: result.with_status(Status::Failed).count(),
            interruption: result.ending.reason().map(mask),
        };
        let mut runs = self.runs.lock().unwrap_or_else(PoisonError::into_inner);
        runs.push(run);
    }

    /// The runs so far, by their start.
    pub(super) fn runs(&self) -> Vec<TimedRun> {
        let runs = self.runs.lock().unwrap_or_else(PoisonError::into_inner);
        let mut runs = runs.clone();
        runs.sort_by_key(|run| run.start);
        runs
    }
}

fn log(spec: &RunSpec, tree: Oid, result: &RunResult, origin: Origin) {
    let origin = match origin {
        Origin::Ran(_) => "ran",
        Origin::Cached => "cached",
        Origin::Reused => "reused",
    };
    let (Target::Suite(target)
    | Target::Command {
        command: target, ..
    }) = &spec.target;
    tracing::info!(
        of = %mask(target),
        on = spec.variant.label(),
        tree = %tree.short(),
        tests = %mask(&spec.selection.describe().join(" ")).shortened(300),
        attempt = spec.attempt,
        seconds = result.elapsed.as_secs_f32(),
        passed = result.with_status(Status::Passed).count(),
        failed = result.with_status(Status::Failed).count(),
        ending = %mask(result.ending.reason().unwrap_or("finished")),
        "{origin}"
    );
}
