//! Finds, measures and ends the processes beneath this one, through `/proc`.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;
use std::{fs, io, thread};

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpid};

use crate::folder;

pub(super) struct Process {
    pid: Pid,
    parent: Pid,
    pub(super) threads: u64,
    /// Its own processor time and that of the children it has reaped.
    pub(super) cpu: Duration,
    /// An upper bound on [`Process::memory`] that costs nothing more to read.
    pub(super) resident: u64,
}

impl Process {
    fn read(pid: Pid) -> Option<Self> {
        // Linux reports times in hundredths of a second, whatever its own clock rate.
        const MILLISECONDS_A_TICK: u64 = 10;
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The name, in brackets, may hold anything. Fields are numbered as in proc_pid_stat(5).
        let rest = str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?;
        let fields: Vec<_> = rest.split_whitespace().collect();
        let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
        let page = nix::unistd::sysconf(nix::unistd::SysconfVar::PAGE_SIZE).ok()?? as u64;
        Some(Self {
            pid,
            parent: Pid::from_raw(field(4)? as i32),
            threads: field(20)?,
            cpu: Duration::from_millis(
                (14..=17).map(field).sum::<Option<u64>>()? * MILLISECONDS_A_TICK,
            ),
            resident: field(24)? * page,
        })
    }

    /// Its share of the memory that the kernel cannot drop. Pages shared after a `fork` count once in all.
    pub(super) fn memory(&self) -> u64 {
        let Ok(table) = fs::read_to_string(format!("/proc/{}/smaps_rollup", self.pid)) else {
            return self.resident;
        };
        ["Pss_Anon:", "Pss_Shmem:"]
            .iter()
            .filter_map(|name| number_after(&table, name))
            .sum::<u64>()
            * 1024
    }
}

fn number_after(table: &str, name: &str) -> Option<u64> {
    table
        .lines()
        .find_map(|line| line.strip_prefix(name))?
        .split_whitespace()
        .next()?
        .parse()
        .ok()
}

/// Parents first. We are a subreaper, so a process that detaches is still among them.
pub(super) fn descendants() -> Vec<Process> {
    let mut by_parent: HashMap<Pid, Vec<Process>> = HashMap::new();
    let pids = folder::entries(Path::new("/proc"))
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    for process in pids.map(Pid::from_raw).filter_map(Process::read) {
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

/// Returns once we have no child left.
pub(super) fn end_descendants() {
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG | WaitPidFlag::__WALL)) {
            Err(Errno::ECHILD) => return,
            Ok(WaitStatus::StillAlive) => {
                descendants()
                    .iter()
                    .for_each(|process| kill(process.pid, Signal::SIGKILL).unwrap_or(()));
                thread::sleep(Duration::from_millis(1));
            }
            _ => {}
        }
    }
}

/// The process that `thread` belongs to.
pub(super) fn owner_of(thread: Pid) -> io::Result<Pid> {
    let status = fs::read(format!("/proc/{thread}/status"))?;
    Ok(Pid::from_raw(
        number_after(&String::from_utf8_lossy(&status), "Tgid:").ok_or(Errno::ESRCH)? as i32,
    ))
}

pub(super) fn tasks_on_machine() -> u64 {
    let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    load.split([' ', '/'])
        .nth(4)
        .and_then(|total| total.parse().ok())
        .unwrap_or(1 << 16)
}
