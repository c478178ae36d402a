//! The runs made so far, and those that probes have asked for since.
//!
//! A probe is a pure function of the source and these runs. Where it needs one that has not been
//! made, it stops with [`Pending`], and is called again from its start once the run is there.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use super::outcome::Run;
use super::spec::RunSpec;

/// A run that the probe needs has not been made yet.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pending;

pub(crate) type Step<T> = Result<T, Pending>;

#[derive(Default)]
pub(crate) struct Runs {
    made: HashMap<RunSpec, Arc<Run>>,
    needed: RefCell<Vec<RunSpec>>,
    expected: RefCell<Vec<RunSpec>>,
}

impl Runs {
    /// A run of no tests needs no making.
    pub(crate) fn get(&self, spec: &RunSpec) -> Step<Arc<Run>> {
        if spec.selection.is_empty() {
            return Ok(Arc::default());
        }
        self.made.get(spec).cloned().ok_or_else(|| {
            push_once(&self.needed, spec);
            Pending
        })
    }

    /// Several attempts at one run, asked for together.
    pub(crate) fn repeats(
        &self,
        spec: &RunSpec,
        attempts: impl IntoIterator<Item = u8>,
    ) -> Step<Vec<Arc<Run>>> {
        all(attempts
            .into_iter()
            .map(|attempt| self.get(&spec.attempt(attempt))))
    }

    /// Says that a run will probably be needed, so that an idle core can start on it.
    pub(crate) fn expect(&self, spec: &RunSpec) {
        if !spec.selection.is_empty() && !self.has(spec) {
            push_once(&self.expected, spec);
        }
    }

    /// Calls `probe` for its requests alone. The runs that it asks for are only expected.
    pub(crate) fn speculate<T>(&self, probe: impl FnOnce() -> Step<T>) {
        let needed = self.needed.take();
        probe().ok();
        for spec in self.needed.replace(needed) {
            self.expect(&spec);
        }
    }

    pub(crate) fn has(&self, spec: &RunSpec) -> bool {
        self.made.contains_key(spec)
    }

    pub(crate) fn count(&self) -> usize {
        self.made.len()
    }

    pub(crate) fn insert(&mut self, spec: RunSpec, run: Run) {
        self.made.insert(spec, Arc::new(run));
    }

    /// The runs that probes are waiting for, in the order of asking.
    pub(crate) fn take_needed(&mut self) -> Vec<RunSpec> {
        self.needed.take()
    }

    pub(crate) fn take_expected(&mut self) -> Vec<RunSpec> {
        self.expected.take()
    }
}

/// Takes every step before it gives up on any, so that all their runs are asked for at once.
pub(crate) fn all<T>(steps: impl IntoIterator<Item = Step<T>>) -> Step<Vec<T>> {
    let taken: Vec<_> = steps.into_iter().collect();
    taken.into_iter().collect()
}

fn push_once(list: &RefCell<Vec<RunSpec>>, spec: &RunSpec) {
    let mut list = list.borrow_mut();
    if !list.contains(spec) {
        list.push(spec.clone());
    }
}
