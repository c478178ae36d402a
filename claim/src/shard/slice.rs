//! Makes one shard's share of the runs, and keeps them.

use std::sync::{Mutex, PoisonError};

use shipmoor_runner::RunResult;

use super::Shard;
use super::file::Recorded;
use super::split::Splitter;
use crate::diff::sources::Sources;
use crate::exec::{Executor, Proxy};
use crate::run::{Run, RunSpec};
use crate::suites::Suites;

pub(crate) struct SliceExecutor<'a> {
    local: &'a dyn Executor,
    splitter: Splitter<'a>,
    index: usize,
    made: Mutex<Vec<Recorded>>,
}

impl<'a> SliceExecutor<'a> {
    pub(crate) fn new(
        local: &'a dyn Executor,
        sources: &'a Sources,
        suites: &'a Suites,
        shard: Shard,
    ) -> Self {
        Self {
            local,
            splitter: Splitter {
                sources,
                suites,
                shards: shard.count,
            },
            index: shard.index,
            made: Mutex::default(),
        }
    }

    pub(crate) fn into_runs(self) -> Vec<Recorded> {
        let made = self.made.into_inner();
        made.unwrap_or_else(PoisonError::into_inner)
    }
}

impl Proxy for SliceExecutor<'_> {
    fn local(&self) -> &dyn Executor {
        self.local
    }

    fn passes_on(&self, spec: &RunSpec) -> bool {
        self.splitter.owner(spec).is_none_or(|it| it == self.index)
    }

    fn answer(&self, spec: &RunSpec) -> Run {
        let own = match self.splitter.parts(spec) {
            Some(mut parts) => parts.swap_remove(self.index),
            None if self.passes_on(spec) => spec.clone(),
            // The probes ask for nothing more on account of such a run.
            None => {
                return Run {
                    is_out_of_time: true,
                    ..RunResult::not_started("belongs to another shard").into()
                };
            }
        };
        let run = self.local.run(&own);
        let mut made = self.made.lock().unwrap_or_else(PoisonError::into_inner);
        made.push(Recorded::new(&own, run.clone()));
        run
    }
}
