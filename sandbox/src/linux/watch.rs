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
    /// When we last looked for signs of life, and the CPU time used by then.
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
        if let Some(limit) = self
            .cgroup
            .and_then(Cgroup::limit_reached)
            .or_else(|| self.full_disk())
        {
            return Some(limit);
        }
        let needs_census = self.cgroup.is_none() || self.plan.limits.cpu.is_some();
        let start = Instant::now();
        if needs_census && start >= self.next_census {
            if let Some(limit) = self.census() {
                return Some(limit);
            }
            self.next_census = next_look(start, Duration::ZERO);
        }
        let start = Instant::now();
        if start >= self.next_measuring {
            if let Some(limit) = self.measure() {
                return Some(limit);
            }
            self.next_measuring = next_look(start, Duration::from_millis(100));
        }
        if self.started.elapsed() >= self.plan.limits.timeout {
            return Some(End::TimedOut);
        }
        self.stall()
    }

    fn stall(&mut self) -> Option<End> {
        let idle = self.plan.limits.idle?;
        let (then, cpu_then) = self.last_pulse;
        if then.elapsed().ok()? < idle / 10 {
            return None;
        }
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

    /// A command that met a limit often just fails. Its status must not then count as the code's
    /// own.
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
        match limit.or_else(|| self.full_disk()) {
            Some(limit) => limit,
            None if FILE_TOO_LARGE.contains(&end) => End::OutOfDisk,
            None if failed => self.measure().unwrap_or(end),
            None => end,
        }
    }

    fn census(&self) -> Option<End> {
        let limits = &self.plan.limits;
        let all = processes::descendants();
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

    /// Whoever filled it, a write may have failed: that is no limit of the command's, and no
    /// evidence.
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

/// When to repeat a look that began at `start`, so that looking takes at most a thirtieth of a
/// core.
fn next_look(start: Instant, shortest_pause: Duration) -> Instant {
    start + (start.elapsed() * 30).clamp(shortest_pause, Duration::from_secs(5))
}
