//! The one loop that calls the probes, makes the runs that they ask for, and calls them again.

use std::iter;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use super::executor::Executor;
use super::progress::announcement;
use crate::run::{Run, RunSpec, Runs, Step};

/// A log that is silent for longer looks hung.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
/// While runs are waiting, the probes get at most one part in this many of the time.
const PROBE_SHARE: u32 = 20;
/// A short series saves few starts, and in a long one jest's memory grows.
const SHORTEST_SERIES: usize = 4;
const LONGEST_SERIES: usize = 32;

/// Calls `probes` until they have every run that they need.
pub(crate) fn drive<T>(
    executor: &dyn Executor,
    runs: &mut Runs,
    mut probes: impl FnMut(&Runs) -> Step<T>,
) -> T {
    thread::scope(|scope| {
        let mut scheduler = Scheduler::new(executor, scope);
        loop {
            let asked = Instant::now();
            let answer = probes(runs);
            let ask_again = asked + asked.elapsed() * PROBE_SHARE;
            let needed = runs.take_needed();
            let expected = runs.take_expected();
            if let Ok(facts) = answer {
                return facts;
            }
            assert!(!needed.is_empty(), "a pending probe has asked for a run");
            scheduler.plan(needed, expected);
            scheduler.run_until_news(runs, ask_again);
        }
    })
}

/// Runs that one job makes in turn: a single one, or a series.
type Batch = Vec<RunSpec>;
type Finished = (Batch, thread::Result<Vec<Run>>);

/// Keeps the executor's jobs busy, each batch on a thread of its own.
struct Scheduler<'scope, 'env> {
    executor: &'env dyn Executor,
    scope: &'scope Scope<'scope, 'env>,
    /// The runs that the probes are waiting for, started or not.
    needed: Vec<RunSpec>,
    queue: Vec<RunSpec>,
    running: Vec<Batch>,
    sender: Sender<Finished>,
    finished: Receiver<Finished>,
}

impl<'scope, 'env> Scheduler<'scope, 'env> {
    fn new(executor: &'env dyn Executor, scope: &'scope Scope<'scope, 'env>) -> Self {
        let (sender, finished) = mpsc::channel();
        Self {
            executor,
            scope,
            needed: Vec::new(),
            queue: Vec::new(),
            running: Vec::new(),
            sender,
            finished,
        }
    }

    /// Replaces the queue. Runs that are only `expected` get the jobs that would otherwise be idle.
    fn plan(&mut self, mut needed: Vec<RunSpec>, mut expected: Vec<RunSpec>) {
        // Short runs first, since the declared and new tests are among them.
        needed.sort_by_key(|spec| spec.selection.is_open_ended());
        expected.retain(|spec| !needed.contains(spec));
        self.queue = [needed.clone(), expected].concat();
        let is_running = |spec: &RunSpec| self.running.iter().flatten().any(|it| it == spec);
        self.queue.retain(|spec| !is_running(spec));
        self.needed = needed;
    }

    /// Adds finished runs to `runs` until it is worth calling the probes again.
    fn run_until_news(&mut self, runs: &mut Runs, ask_again: Instant) {
        let mut has_news = false;
        while !has_news {
            if let Some(progress) = self.executor.progress() {
                let running = self.running.iter().flatten().count();
                progress.count(runs.count(), running + self.queue.len());
            }
            while let Some(index) = self.next_to_start() {
                let batch = self.take_batch(index);
                self.start(batch);
            }
            for (batch, made) in self.wait() {
                let made = made.unwrap_or_else(|panic| panic::resume_unwind(panic));
                self.running.retain(|other| *other != batch);
                for (spec, run) in batch.into_iter().zip(made) {
                    // One suite's follow-ups need not wait for another suite, nor a failure for
                    // the rest.
                    let is_due = run.exit_code.is_some() || Instant::now() >= ask_again;
                    let is_mutant = spec.trace_input.is_some();
                    has_news |= is_due && !is_mutant && self.needed.contains(&spec);
                    self.needed.retain(|other| *other != spec);
                    runs.insert(spec, run);
                }
            }
            // With an empty queue a job is idle, and the probes may have more for it.
            has_news |= self.needed.is_empty() || self.queue.is_empty();
        }
    }

    /// The first run in the queue that can start now.
    fn next_to_start(&self) -> Option<usize> {
        let Self {
            executor,
            queue,
            running,
            ..
        } = self;
        let free = self.free_jobs();
        let taken: Vec<_> = running
            .iter()
            .filter_map(|batch| executor.exclusive(&batch[0]))
            .collect();
        let is_free = |spec: &RunSpec| {
            let wanted = executor.exclusive(spec);
            wanted.is_none_or(|it| !taken.contains(&it))
        };
        // A run that needs more room keeps its place, or small ones could put it off for ever.
        let first = queue.iter().position(is_free)?;
        (running.is_empty() || executor.jobs_for(&queue[first]) <= free).then_some(first)
    }

    fn free_jobs(&self) -> usize {
        let firsts = self.running.iter().map(|batch| &batch[0]);
        let busy: usize = firsts.map(|spec| self.executor.jobs_for(spec)).sum();
        self.executor.jobs().saturating_sub(busy)
    }

    /// Takes a run from the queue, with one job's share of those that can join it in a series.
    fn take_batch(&mut self, index: usize) -> Batch {
        let first = self.queue.remove(index);
        let mut batch = vec![first.clone()];
        if self.executor.has_series_for(&first) {
            let alike = 1 + self.queue.iter().filter(|it| first.can_join(it)).count();
            let share = alike.div_ceil(self.free_jobs().max(1));
            let length = share.clamp(SHORTEST_SERIES, LONGEST_SERIES);
            let others = self.queue.extract_if(.., |it| first.can_join(it));
            batch.extend(others.take(length - 1));
        }
        batch
    }

    fn start(&mut self, batch: Batch) {
        self.running.push(batch.clone());
        let executor = self.executor;
        let sender = self.sender.clone();
        self.scope.spawn(move || {
            let made = panic::catch_unwind(AssertUnwindSafe(|| {
                executor.prepare_series(&batch);
                batch.iter().map(|spec| executor.run(spec)).collect()
            }));
            sender.send((batch, made)).ok();
        });
    }

    /// The runs that have finished: at least one.
    fn wait(&self) -> Vec<Finished> {
        loop {
            // We hold a sender, so the only error is the time-out.
            if let Ok(first) = self.finished.recv_timeout(LONGEST_SILENCE) {
                return iter::once(first).chain(self.finished.try_iter()).collect();
            }
            if let Some(progress) = self.executor.progress() {
                let firsts = self.running.iter().map(|batch| &batch[0]);
                let doing: Vec<_> = firsts.map(announcement).collect();
                progress.still(&doing.join("; "));
            }
        }
    }
}
