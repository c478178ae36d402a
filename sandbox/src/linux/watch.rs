//! Decides whether a run has reached a limit.

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use super::cgroup::Cgroup;
use super::processes::{self, Process};
use crate::plan::Plan;
use crate::{End, folder};

pub(super) struct Watch<'a> {
    plan: &'a Plan,
    cgroup: Option<&'a Cgroup>,
    started: Instant,
    started_on_clock: SystemTime,
    /// The free bytes to leave on the disk of each written folder.
    reserves: Vec<(&'a Path, u64)>,
    next_census: Instant,
    next_measuring: Instant,
    /// When we last looked for signs of life, and the processor time used by then.
    last_pulse: (SystemTime, Duration),
    alive_at: Instant,
}

impl<'a> Watch<'a> {
    pub(super) const TICK_MILLISECONDS: u8 = 20;

    pub(super) fn new(plan: &'a Plan, cgroup: Option<&'a Cgroup>) -> Self {
        let reserve = |folder: &'a Path| {
            Some((
                folder,
                (folder::room(folder)? / 10).clamp(256 << 10, 1 << 30),
            ))
        };
        let started = Instant::now();
        Self {
            plan,
            cgroup,
            started,
            // File times come from a clock that lags by up to a tick.
            started_on_clock: SystemTime::now() - Duration::from_millis(10),
            reserves: plan
                .written
                .iter()
                .filter_map(|folder| reserve(folder))
                .collect(),
            last_pulse: (SystemTime::now(), Duration::ZERO),
            alive_at: started,
            next_census: started + Duration::from_millis(10),
            next_measuring: started + Duration::from_millis(200),
        }
    }

    pub(super) fn limit_reached(&mut self) -> Option<End> {
        let mut limit = self
            .cgroup
            .and_then(Cgroup::limit_reached)
            .or_else(|| self.full_disk());
        if limit.is_none() && (self.cgroup.is_none() || self.plan.limits.cpu.is_some()) {
            (limit, self.next_census) =
                sparingly(self.next_census, Duration::ZERO, || self.census());
        }
        if limit.is_none() {
            (limit, self.next_measuring) =
                sparingly(self.next_measuring, Duration::from_millis(100), || {
                    self.measure()
                });
        }
        limit
            .or((self.started.elapsed() >= self.plan.limits.timeout).then_some(End::TimedOut))
            .or_else(|| self.stall())
    }

    fn stall(&mut self) -> Option<End> {
        let (idle, (then, cpu_then)) = (self.plan.limits.idle?, self.last_pulse);
        then.elapsed()
            .ok()
            .filter(|elapsed| *elapsed >= idle / 10)?;
        let cpu: Duration = processes::descendants()
            .iter()
            .map(|process| process.cpu)
            .sum();
        self.last_pulse = (SystemTime::now(), cpu);
        // Runtimes wake now and then to collect garbage.
        let mut is_alive = cpu.abs_diff(cpu_then) > Duration::from_millis(20);
        for written in &self.plan.written {
            if !is_alive {
                folder::walk(written, |_, meta| is_alive |= folder::changed(meta) >= then);
            }
        }
        if is_alive {
            self.alive_at = Instant::now();
        }
        (self.alive_at.elapsed() >= idle).then_some(End::Stalled)
    }

    /// A command that met a limit often just fails. Its status must not then count as the code's own.
    pub(super) fn explain(&self, end: End, peak_memory: u64) -> End {
        const FILE_TOO_LARGE: [End; 2] = [
            End::Signalled(libc::SIGXFSZ),
            End::Exited(128 + libc::SIGXFSZ),
        ];
        let failed = end != End::Exited(0);
        let limit = match self.cgroup {
            Some(cgroup) => cgroup.limit_reached(),
            None if peak_memory > self.plan.limits.memory => Some(End::OutOfMemory),
            None => self.census(),
        };
        let limit = limit
            .or_else(|| self.full_disk())
            .or(FILE_TOO_LARGE.contains(&end).then_some(End::OutOfDisk));
        limit
            .or_else(|| failed.then(|| self.measure())?)
            .unwrap_or(end)
    }

    fn census(&self) -> Option<End> {
        let (limits, all) = (&self.plan.limits, processes::descendants());
        let sum = |part: fn(&Process) -> u64| all.iter().map(part).sum::<u64>();
        if limits
            .cpu
            .is_some_and(|limit| all.iter().map(|process| process.cpu).sum::<Duration>() >= limit)
        {
            return Some(End::OutOfCpu);
        }
        if self.cgroup.is_some() {
            return None;
        }
        if sum(|process| process.resident) > limits.memory && sum(Process::memory) > limits.memory {
            return Some(End::OutOfMemory);
        }
        // Init is one of them.
        (sum(|process| process.threads) > limits.pids.saturating_add(1)).then_some(End::OutOfPids)
    }

    /// Whoever filled it, a write may have failed: that is no limit of the command's, and no evidence.
    fn full_disk(&self) -> Option<End> {
        let is_full = |(folder, reserve): &&(&Path, u64)| {
            folder::room(folder).is_some_and(|room| room < *reserve)
        };
        let place = self.reserves.iter().find(is_full)?.0.parent()?.display();
        Some(End::SetupFailed(format!(
            "the disk that holds {place} is full"
        )))
    }

    fn measure(&self) -> Option<End> {
        let mut bytes = 0;
        for written in &self.plan.written {
            folder::walk(written, |_, meta| {
                if folder::changed(meta) >= self.started_on_clock {
                    bytes += folder::disk_bytes(meta);
                }
            });
        }
        (bytes >= self.plan.limits.disk).then_some(End::OutOfDisk)
    }
}

/// Looks if it is `due`, and says when to look next, so that looking takes at most a thirtieth of a core.
fn sparingly(
    due: Instant,
    pause: Duration,
    look: impl FnOnce() -> Option<End>,
) -> (Option<End>, Instant) {
    let start = Instant::now();
    if start < due {
        return (None, due);
    }
    let limit = look();
    (
        limit,
        start + (start.elapsed() * 30).clamp(pause, Duration::from_secs(5)),
    )
}
