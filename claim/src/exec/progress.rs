//! Tells the user how far a check has come.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use shipmoor_core::mask::mask;
use shipmoor_core::text::count;

use crate::run::{RunSpec, Target};

pub(crate) struct Progress<'a> {
    show: &'a (dyn Fn(&str) + Sync),
    started: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    done: usize,
    /// A result can call for more runs, so this may grow.
    known: usize,
    alerts: Vec<String>,
}

impl<'a> Progress<'a> {
    pub(crate) fn new(show: &'a (dyn Fn(&str) + Sync)) -> Self {
        Self {
            show,
            started: Instant::now(),
            state: Mutex::default(),
        }
    }

    pub(crate) fn step(&self, what: &str) {
        let state = self.state();
        // A terminal shows only the latest step.
        let mark = if state.alerts.is_empty() {
            ""
        } else {
            ", tests failing"
        };
        match state.known {
            0 => (self.show)(what),
            known => (self.show)(&format!("[{}/{known} runs{mark}] {what}", state.done)),
        }
    }

    /// Tells of a failure that the verdict will rest on, unless that has been told.
    pub(crate) fn alert(&self, what: String) {
        let mut state = self.state();
        if !state.alerts.contains(&what) {
            (self.show)(&what);
            state.alerts.push(what);
        }
    }

    pub(super) fn count(&self, done: usize, waiting: usize) {
        let mut state = self.state();
        state.done = done;
        state.known = done + waiting;
    }

    pub(super) fn still(&self, doing: &str) {
        let seconds = self.started.elapsed().as_secs();
        self.step(&format!("{doing} ({seconds} s into the check)"));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A run that is under way, in words.
pub(super) fn announcement(spec: &RunSpec) -> String {
    let again = if spec.attempt > 0 { " again" } else { "" };
    let tree = spec.variant.label();
    match &spec.target {
        Target::Command { command, .. } => {
            format!("running `{}`{again} on {tree}", mask(command).shortened(80))
        }
        Target::Suite(name) if spec.selection.is_everything() => {
            format!("{name}: running the suite{again} on {tree}")
        }
        Target::Suite(name) if spec.selection.is_open_ended() => {
            let files = count(spec.selection.left_out().len(), "file");
            format!("{name}: running the suite{again} on {tree}, without {files}")
        }
        Target::Suite(name) => format!("{name}: running some tests{again} on {tree}"),
    }
}
