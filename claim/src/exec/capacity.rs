//! How many runs this machine has room for.

use std::num::NonZero;
use std::{fs, thread};

use shipmoor_core::config::RunnerKind;
use shipmoor_runner::Suite;

use crate::run::RunSpec;

/// What a run is taken to need. Its limit is higher, and few suites come near that.
const BYTES_A_RUN: u64 = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Capacity {
    pub(super) jobs: usize,
    /// The jobs are the machine's cores, and not a number of runs that the user chose.
    counts_cores: bool,
}

impl Capacity {
    pub(crate) fn new(jobs: Option<NonZero<usize>>) -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Self::within(jobs, cores, available_memory())
    }

    fn within(jobs: Option<NonZero<usize>>, cores: usize, memory: Option<u64>) -> Self {
        let fitting = memory.and_then(|bytes| usize::try_from(bytes / BYTES_A_RUN).ok());
        let most = fitting.unwrap_or(usize::MAX).max(1);
        Self {
            jobs: jobs.map_or(cores, NonZero::get).min(most),
            counts_cores: jobs.is_none(),
        }
    }

    /// How many jobs a run takes. A suite that spreads over the cores leaves about one of them
    /// idle.
    pub(super) fn jobs_for(&self, suite: &Suite, spec: &RunSpec) -> usize {
        if self.counts_cores && spec.selection.is_open_ended() && uses_every_core(suite) {
            self.jobs.saturating_sub(1).max(1)
        } else {
            1
        }
    }
}

fn uses_every_core(suite: &Suite) -> bool {
    const PARALLEL: [&str; 4] = ["-n", "--numprocesses", "--parallel", "-j"];
    const SERIAL: [&str; 4] = [
        "--runInBand",
        "--no-file-parallelism",
        "--test-threads=1",
        "-p=1",
    ];
    let command = suite.config.command.as_deref().unwrap_or_default();
    let has = |flags: [&str; 4]| {
        let mut words = command.split_whitespace();
        words.any(|word| flags.iter().any(|flag| word.starts_with(flag)))
    };
    match suite.config.runner {
        RunnerKind::Cargo
        | RunnerKind::Nextest
        | RunnerKind::Go
        | RunnerKind::Maven
        | RunnerKind::Gradle
        | RunnerKind::Ctest
        | RunnerKind::Node
        | RunnerKind::Jest
        | RunnerKind::Vitest => !has(SERIAL),
        _ => has(PARALLEL),
    }
}

/// The machine's free memory, or the container's limit if that is less.
fn available_memory() -> Option<u64> {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let info = read("/proc/meminfo");
    let line = info.lines().find_map(|it| it.strip_prefix("MemAvailable:"));
    let kib = line.and_then(|it| it.trim_end_matches("kB").trim().parse::<u64>().ok());
    let limit = read("/sys/fs/cgroup/memory.max").trim().parse().ok();
    kib.map(|kib| kib * 1024).into_iter().chain(limit).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_limits_even_a_chosen_number_of_jobs() {
        let jobs =
            |chosen, gib: u64| Capacity::within(NonZero::new(chosen), 8, Some(gib << 30)).jobs;
        assert_eq!([jobs(0, 64), jobs(0, 3), jobs(0, 0)], [8, 3, 1]);
        assert_eq!([jobs(16, 64), jobs(16, 4)], [16, 4]);
    }
}
