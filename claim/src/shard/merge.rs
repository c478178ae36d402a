//! Answers from the shards' runs, and makes here only those that no shard made.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use shipmoor_runner::diagnosis;

use super::file::{Recorded, Slice};
use super::split::Splitter;
use crate::diff::sources::Sources;
use crate::exec::{Executor, Proxy};
use crate::run::{Run, RunSpec};
use crate::suites::Suites;

/// With no slices it passes every run on.
pub(crate) struct MergingExecutor<'a> {
    local: &'a dyn Executor,
    splitter: Splitter<'a>,
    recorded: HashMap<&'a str, &'a Recorded>,
}

impl<'a> MergingExecutor<'a> {
    pub(crate) fn new(
        local: &'a dyn Executor,
        sources: &'a Sources,
        suites: &'a Suites,
        slices: &'a [Slice],
    ) -> Self {
        let runs = slices.iter().rev().flat_map(|slice| &slice.runs);
        Self {
            local,
            splitter: Splitter {
                sources,
                suites,
                shards: slices.len(),
            },
            recorded: runs.map(|it| (it.key.as_str(), it)).collect(),
        }
    }

    fn find(&self, spec: &RunSpec) -> Option<Run> {
        let recorded = self.recorded.get(Recorded::key_of(spec).as_str())?;
        // A time-out is worked out from times on one machine, and matters only to a run that met
        // it.
        let limit = |timeout: Option<Duration>| timeout.unwrap_or(Duration::MAX);
        let stands = recorded.run.is_normal() || limit(recorded.timeout) >= limit(spec.timeout);
        stands.then(|| recorded.run.clone())
    }

    fn assemble(&self, spec: &RunSpec) -> Option<Run> {
        let parts = self.splitter.parts(spec)?;
        let found: Vec<_> = parts.iter().map(|part| self.find(part)).collect();
        if found.iter().all(Option::is_none) {
            return None;
        }
        let mut whole = Run::default();
        for (part, found) in parts.iter().zip(found) {
            let run = found.unwrap_or_else(|| self.local.run(part));
            // A part can miss a coverage threshold that the whole meets, and only the whole can tell.
            if diagnosis::misses_coverage(&run.result.output) {
                return None;
            }
            whole.result.absorb(&run.result);
            whole.sandbox_hints.extend(run.sandbox_hints);
            whole.skip_hints.extend(run.skip_hints);
            whole.hidden_settings = whole.hidden_settings.take().or(run.hidden_settings);
            whole.generated_from = whole.generated_from.take().or(run.generated_from);
            whole.is_out_of_time |= run.is_out_of_time;
        }
        let mut seen = HashSet::new();
        whole
            .result
            .broken
            .retain(|it| seen.insert(it.path.clone()));
        (!whole.fails_unexplained()).then_some(whole)
    }
}

impl Proxy for MergingExecutor<'_> {
    fn local(&self) -> &dyn Executor {
        self.local
    }

    fn passes_on(&self, spec: &RunSpec) -> bool {
        self.recorded.is_empty() || self.find(spec).is_none()
    }

    fn answer(&self, spec: &RunSpec) -> Run {
        if self.recorded.is_empty() {
            return self.local.run(spec);
        }
        self.assemble(spec)
            .or_else(|| self.find(spec))
            .unwrap_or_else(|| self.local.run(spec))
    }
}
