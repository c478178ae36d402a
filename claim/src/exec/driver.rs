//! The one loop that calls the probes, makes the runs that they ask for, and calls them again.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use super::local::announcement;
use super::progress::Progress;
use crate::run::{Run, RunSpec, Runs, Step};

pub(crate) trait Executor: Sync {
    /// Trouble in a run is evidence, so this cannot fail.
    fn run(&self, spec: &RunSpec) -> Run;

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

/// A log that is silent for longer looks hung.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
/// While runs are waiting, the probes get at most one part in this many of the time.
const PROBE_SHARE: u32 = 20;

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
            let asked = Instant::now();
            let answer = probes(runs);
            let ask_again = asked + asked.elapsed() * PROBE_SHARE;
            let mut needed = runs.take_needed();
            let expected = runs.take_expected();
            if let Ok(facts) = answer {
                return facts;
            }
            assert!(!needed.is_empty(), "a pending probe has asked for a run");
            // Short runs first, since the declared and new tests are among them.
            needed.sort_by_key(|spec| spec.selection.is_open_ended());
            let mut queue = needed.clone();
            queue.extend(expected.into_iter().filter(|spec| !needed.contains(spec)));
            queue.retain(|spec| !running.contains(spec));
            loop {
                if let Some(progress) = executor.progress() {
                    progress.count(runs.count(), running.len() + queue.len());
                }
                while let Some(index) = next(executor, &queue, &running) {
                    let spec = queue.remove(index);
                    running.push(spec.clone());
                    let sender = sender.clone();
                    scope.spawn(move || {
                        let run = panic::catch_unwind(AssertUnwindSafe(|| executor.run(&spec)));
                        sender.send((spec, run)).ok();
                    });
                }
                let (spec, run) = wait(executor, &finished, &running);
                running.retain(|other| *other != spec);
                let was_needed = needed.contains(&spec);
                needed.retain(|other| *other != spec);
                let run = run.unwrap_or_else(|panic| panic::resume_unwind(panic));
                // One suite's follow-ups need not wait for another suite, nor a failure for the rest.
                let is_news = run.exit_code.is_some() || Instant::now() >= ask_again;
                let is_news = is_news && (spec.trace_input.is_none() || queue.is_empty());
                runs.insert(spec, run);
                if needed.is_empty() || was_needed && is_news {
                    break;
                }
            }
        }
    })
}

/// The first run in the queue that can start now.
fn next(executor: &dyn Executor, queue: &[RunSpec], running: &[RunSpec]) -> Option<usize> {
    let busy: usize = running.iter().map(|spec| executor.jobs_for(spec)).sum();
    let free = executor.jobs().saturating_sub(busy);
    let taken: Vec<_> = running
        .iter()
        .filter_map(|spec| executor.exclusive(spec))
        .collect();
    let is_free = |spec: &RunSpec| {
        executor
            .exclusive(spec)
            .is_none_or(|it| !taken.contains(&it))
    };
    // A run that needs more room keeps its place, or small ones could put it off for ever.
    let first = queue.iter().position(is_free)?;
    (running.is_empty() || executor.jobs_for(&queue[first]) <= free).then_some(first)
}

fn wait<T>(executor: &dyn Executor, finished: &Receiver<T>, running: &[RunSpec]) -> T {
    loop {
        // The caller holds a sender, so the only error is the time-out.
        if let Ok(result) = finished.recv_timeout(LONGEST_SILENCE) {
            return result;
        }
        if let Some(progress) = executor.progress() {
            let doing: Vec<_> = running.iter().map(announcement).collect();
            progress.still(&doing.join("; "));
        }
    }
}
