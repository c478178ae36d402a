//! Finds, measures and ends the processes beneath this one, through `/proc`.

use std::collections::HashMap;
use std::time::Duration;
use std::{io, thread};

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpid};
use procfs::process::{Process as ProcFolder, Stat};
use procfs::{Current, LoadAverage};
use rustix::process::WaitOptions;

use crate::End;

pub(super) struct Process {
    pub(super) pid: Pid,
    parent: Pid,
    pub(super) group: Pid,
    pub(super) threads: u64,
    /// Its own CPU time and that of the children it has reaped.
    pub(super) cpu: Duration,
    /// An upper bound on [`Process::memory`] that costs nothing more to read.
    pub(super) resident: u64,
}

impl From<Stat> for Process {
    fn from(stat: Stat) -> Self {
        let ticks = stat.utime + stat.stime + (stat.cutime + stat.cstime).unsigned_abs();
        Self {
            pid: Pid::from_raw(stat.pid),
            parent: Pid::from_raw(stat.ppid),
            group: Pid::from_raw(stat.pgrp),
            threads: stat.num_threads.unsigned_abs(),
            cpu: Duration::from_millis(ticks * 1000 / procfs::ticks_per_second()),
            resident: stat.rss * procfs::page_size(),
        }
    }
}

impl Process {
    /// Its share of the memory that the kernel cannot drop. Pages shared after a `fork` count once.
    pub(super) fn memory(&self) -> u64 {
        let Ok(rollup) = ProcFolder::new(self.pid.as_raw()).and_then(|it| it.smaps_rollup()) else {
            return self.resident;
        };
        let sizes = rollup
            .memory_map_rollup
            .iter()
            .flat_map(|it| &it.extension.map);
        sizes
            .filter(|(name, _)| matches!(name.as_str(), "Pss_Anon" | "Pss_Shmem"))
            .map(|(_, bytes)| bytes)
            .sum()
    }
}

/// Every process that we can see.
pub(super) fn all() -> impl Iterator<Item = Process> {
    let folders = procfs::process::all_processes().into_iter().flatten();
    folders.filter_map(|folder| folder.and_then(|it| it.stat()).ok().map(Process::from))
}

/// Parents first. We are a subreaper, so a process that detaches is still among them.
pub(super) fn descendants() -> Vec<Process> {
    let mut by_parent: HashMap<Pid, Vec<Process>> = HashMap::new();
    for process in all() {
        by_parent.entry(process.parent).or_default().push(process);
    }
    let mut found = by_parent.remove(&getpid()).unwrap_or_default();
    let mut next = 0;
    while let Some(process) = found.get(next) {
        found.extend(by_parent.remove(&process.pid).unwrap_or_default());
        next += 1;
    }
    found
}

/// Whether the process or thread `pid` lies beneath `ancestor`. `ESRCH` if there is no such one.
pub(super) fn descends_from(pid: Pid, ancestor: Pid) -> io::Result<bool> {
    let parent_of = |pid| {
        ProcFolder::new(pid)
            .and_then(|it| it.stat())
            .map(|stat| stat.ppid)
    };
    // If a process on the way has just ended, `pid` has a new parent, and a second look finds it.
    for _ in 0..3 {
        let mut parent = Ok(parent_of(pid.as_raw()).map_err(|_| Errno::ESRCH)?);
        while let Ok(next) = parent {
            if next == 0 || next == ancestor.as_raw() {
                return Ok(next != 0);
            }
            parent = parent_of(next);
        }
    }
    Ok(false)
}

/// A child that has ended, if there is one.
pub(super) fn reap() -> Option<(Pid, End)> {
    let (child, status) = rustix::process::wait(WaitOptions::NOHANG).ok()??;
    let end = match status.exit_status() {
        Some(code) => End::Exited(code),
        None => End::Signalled(status.terminating_signal()?),
    };
    Some((Pid::from_raw(child.as_raw_pid()), end))
}

/// Returns once we have no child left.
pub(super) fn end_descendants() {
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG | WaitPidFlag::__WALL)) {
            Err(Errno::ECHILD) => return,
            Ok(WaitStatus::StillAlive) => {
                for process in descendants() {
                    kill(process.pid, Signal::SIGKILL).ok();
                }
                thread::sleep(Duration::from_millis(1));
            }
            _ => {}
        }
    }
}

/// The process that `thread` belongs to, which is listed first among its threads.
pub(super) fn owner_of(thread: Pid) -> io::Result<Pid> {
    let threads = ProcFolder::new(thread.as_raw()).and_then(|it| it.tasks());
    let first = threads.into_iter().flatten().flatten().next();
    Ok(Pid::from_raw(first.ok_or(Errno::ESRCH)?.tid))
}

pub(super) fn tasks_on_machine() -> u64 {
    LoadAverage::current().map_or(1 << 16, |load| load.max.into())
}
