//! The one loop that calls the probes, makes the runs that they ask for, and calls them again.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;
use std::thread;

use crate::run::{Run, RunSpec, Runs, Step};

pub(crate) trait Executor: Sync {
    /// Trouble in a run is evidence, so this cannot fail.
    fn run(&self, spec: &RunSpec) -> Run;

    /// How many runs may be under way at once.
    fn jobs(&self) -> usize;

    /// What the run must have to itself, if anything.
    fn exclusive(&self, spec: &RunSpec) -> Option<Exclusive>;
}

/// Something that one run at a time can use, such as a build folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Exclusive(pub(crate) usize);

/// Calls `probes` until they have every run that they need.
pub(crate) fn drive<T>(
    executor: &dyn Executor,
    runs: &mut Runs,
    mut probes: impl FnMut(&Runs) -> Step<T>,
) -> T {
    thread::scope(|scope| {
        let (sender, finished) = mpsc::channel();
        let mut running: Vec<RunSpec> = Vec::new();
        loop {
            if let Ok(facts) = probes(runs) {
                return facts;
            }
            let needed = runs.take_needed();
            assert!(!needed.is_empty(), "a pending probe has asked for a run");
            let mut queue = [needed.clone(), runs.take_expected()].concat();
            while !needed.iter().all(|spec| runs.has(spec)) {
                queue.retain(|spec| !runs.has(spec));
                while let Some(spec) = next(executor, &queue, &running) {
                    running.push(spec.clone());
                    let sender = sender.clone();
                    scope.spawn(move || {
                        let run = panic::catch_unwind(AssertUnwindSafe(|| executor.run(&spec)));
                        sender.send((spec, run)).ok();
                    });
                }
                let (spec, run) = finished.recv().expect("this thread holds a sender");
                running.retain(|other| *other != spec);
                runs.insert(
                    spec,
                    run.unwrap_or_else(|panic| panic::resume_unwind(panic)),
                );
            }
        }
    })
}

/// The first run in the queue that can start now.
fn next(executor: &dyn Executor, queue: &[RunSpec], running: &[RunSpec]) -> Option<RunSpec> {
    if running.len() >= executor.jobs() {
        return None;
    }
    let taken: Vec<_> = running
        .iter()
        .filter_map(|spec| executor.exclusive(spec))
        .collect();
    let is_free = |spec: &RunSpec| {
        executor
            .exclusive(spec)
            .is_none_or(|it| !taken.contains(&it))
    };
    let mut waiting = queue.iter().filter(|spec| !running.contains(spec));
    waiting.find(|spec| is_free(spec)).cloned()
}
