//! What the driver needs of whatever makes its runs.

use super::progress::Progress;
use crate::run::{Run, RunSpec};

pub(crate) trait Executor: Sync {
    /// Trouble in a run is evidence, so this cannot fail.
    fn run(&self, spec: &RunSpec) -> Run;

    /// Whether runs like this one take less time as a series.
    fn has_series_for(&self, _spec: &RunSpec) -> bool {
        false
    }

    /// Makes what it can of these runs as one series, so that `run` has their results at hand.
    fn prepare_series(&self, _specs: &[RunSpec]) {}

    /// How many jobs there are for the runs that are under way.
    fn jobs(&self) -> usize;

    /// How many of those this run takes.
    fn jobs_for(&self, _spec: &RunSpec) -> usize {
        1
    }

    /// What the run must have to itself, if anything.
    fn exclusive(&self, spec: &RunSpec) -> Option<Exclusive>;

    fn progress(&self) -> Option<&Progress<'_>> {
        None
    }
}

/// Something that one run at a time can use, such as a build folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Exclusive(pub(crate) usize);

/// An executor in front of another. It chooses what to run, and leaves the scheduling to that one.
pub(crate) trait Proxy: Sync {
    fn local(&self) -> &dyn Executor;

    fn answer(&self, spec: &RunSpec) -> Run;

    /// Whether its answer to this short run will come from the executor behind it.
    fn passes_on(&self, spec: &RunSpec) -> bool;
}

impl<T: Proxy> Executor for T {
    fn run(&self, spec: &RunSpec) -> Run {
        self.answer(spec)
    }

    fn has_series_for(&self, spec: &RunSpec) -> bool {
        self.local().has_series_for(spec)
    }

    fn prepare_series(&self, specs: &[RunSpec]) {
        let mut specs = specs.to_vec();
        specs.retain(|spec| self.passes_on(spec));
        self.local().prepare_series(&specs);
    }

    fn jobs(&self) -> usize {
        self.local().jobs()
    }

    fn jobs_for(&self, spec: &RunSpec) -> usize {
        self.local().jobs_for(spec)
    }

    fn exclusive(&self, spec: &RunSpec) -> Option<Exclusive> {
        self.local().exclusive(spec)
    }

    fn progress(&self) -> Option<&Progress<'_>> {
        self.local().progress()
    }
}
