//! Runs a spec on this machine, in the sandbox, unless an earlier run has its result.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use shipmoor_core::change::Change;
use shipmoor_core::config::{SandboxConfig, SandboxNetwork};
use shipmoor_core::git::Oid;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_runner::{Ending, RunOptions, RunResult, Selection, Suite, TestFilter};
use shipmoor_sandbox::{End, Sandbox, Tier, Workspace};

use super::builds::{BuildFolder, Builds};
use super::cache::Cache;
use super::capacity::Capacity;
use super::executor::{Exclusive, Executor};
use super::hints;
use super::history::RunHistory;
use super::progress::{Progress, announcement};
use super::timeline::{Origin, TimedRun, Timeline};
use super::trees::Trees;
use crate::diff::sources::Sources;
use crate::error::Result;
use crate::run::{Run, RunSpec, Target, Variant};
use crate::suites::Suites;

const OUT_OF_TIME: &str = "was stopped, because the check ran out of time";
/// The check waits for base's tests to load, and base may hang.
const LONGEST_LOAD: Duration = Duration::from_secs(30);

pub(crate) struct LocalExecutor<'a> {
    change: &'a Change,
    sources: &'a Sources,
    suites: &'a Suites,
    sandbox: &'a Sandbox,
    limits: TimeLimits,
    capacity: Capacity,
    /// Runs reach services that outlive them, so no result can be reused.
    shares_network: bool,
    /// Without a network of their own, runs could meet in a database or on a port.
    takes_turns: bool,
    progress: Progress<'a>,
    timeline: Timeline,
    history: RunHistory<'a>,
    /// This check's results by key, since two specs can come to the same tree.
    results: Mutex<HashMap<String, Arc<OnceLock<RunResult>>>>,
    builds: Builds,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TimeLimits {
    /// When the suites at head must have ended.
    pub(crate) budget_end: Option<Instant>,
    /// When every run must have ended.
    pub(crate) deadline: Option<Instant>,
}

impl<'a> LocalExecutor<'a> {
    pub(crate) fn new(
        change: &'a Change,
        sources: &'a Sources,
        suites: &'a Suites,
        sandbox: &'a Sandbox,
        config: &SandboxConfig,
        cache: &'a Cache,
    ) -> Self {
        let shares_network = config.network == SandboxNetwork::Host || !config.forward.is_empty();
        Self {
            change,
            sources,
            suites,
            sandbox,
            limits: TimeLimits::default(),
            capacity: Capacity::new(None),
            shares_network,
            takes_turns: shares_network || sandbox.description().tier == Tier::Landlock,
            progress: Progress::new(&|_| {}),
            timeline: Timeline::start(),
            history: RunHistory::new(change, suites, sandbox, cache),
            results: Mutex::default(),
            builds: Builds::default(),
        }
    }

    pub(crate) fn within(self, limits: TimeLimits, capacity: Capacity) -> Self {
        Self {
            limits,
            capacity,
            ..self
        }
    }

    pub(crate) fn reporting_to(self, show: &'a (dyn Fn(&str) + Sync)) -> Self {
        let progress = Progress::new(show);
        Self { progress, ..self }
    }

    /// Builds base where there is no build to start from, so that each tree pays only for its
    /// edits.
    pub(crate) fn warm_up(&self) -> Result<()> {
        let suites = self.suites.due.iter();
        let builds: Vec<_> = suites
            .filter_map(|it| it.build_job(self.limits.deadline))
            .collect();
        if !builds.is_empty() && self.sandbox.is_cold() {
            self.progress
                .step("building the old code, once for this and later checks");
            self.sandbox.warm_up(|base| {
                let mut ends = builds.iter().map(|build| base.run(build).end);
                ends.all(|end| matches!(end, End::Exited(_)))
            })?;
        }
        Ok(())
    }

    /// Has Python compile base by loading its tests, so that later runs compile only what differs.
    /// This is meant to go on beside the suite, which takes longer.
    pub(crate) fn cache_bytecode(&self) {
        let is_python = |suite: &&Suite| suite.ecosystem() == Some(Ecosystem::Python);
        let suites: Vec<_> = self.suites.due.iter().filter(is_python).collect();
        if suites.is_empty() || self.jobs() < 2 || !self.sandbox.lacks_bytecode() {
            return;
        }
        let files = self.change.repo.files(self.change.base_tree);
        let no_test = Selection::from_iter([TestFilter::function("", "no test")]);
        let enough = Instant::now() + LONGEST_LOAD;
        let options = RunOptions {
            deadline: Some(self.limits.deadline.map_or(enough, |end| end.min(enough))),
            ..RunOptions::default()
        };
        let cached = self.sandbox.warm_up(|base| {
            let mut loads = suites
                .iter()
                .map(|it| it.run(base, &files, &no_test, options));
            // What a load has compiled is good even if it then fails or is stopped.
            loads.all(|load| {
                let has_started = !matches!(load.ending, Ending::NotStarted(_));
                has_started && load.broken.iter().all(|broken| !broken.in_setup)
            })
        });
        if let Err(error) = cached {
            tracing::debug!(%error, "kept no bytecode");
        }
    }

    pub(crate) fn timed_runs(&self) -> Vec<TimedRun> {
        self.timeline.runs()
    }

    fn suite(&self, spec: &RunSpec) -> Option<&'a Suite> {
        super::suite_of(self.suites, spec)
    }

    fn tree(&self, spec: &RunSpec) -> shipmoor_core::Result<Oid> {
        let (suites, scripts): (Vec<_>, &[String]) = match &spec.target {
            Target::Suite(_) => (self.suite(spec).into_iter().collect(), &[]),
            Target::Command { scripts, .. } => (self.suites.all().collect(), scripts),
        };
        let trees = Trees {
            change: self.change,
            sources: self.sources,
            suites: &suites,
            scripts,
        };
        trees.build(&spec.variant)
    }

    /// `None` for a run that builds nothing, and gets a workspace of its own.
    fn build_folder(&self, spec: &RunSpec) -> Option<BuildFolder> {
        // A declared command may well include a build.
        let compiles = self.suite(spec).is_none_or(Suite::compiles);
        compiles.then(|| BuildFolder::of(&spec.variant))
    }

    fn deadline(&self, spec: &RunSpec) -> Option<Instant> {
        let budget_end = self.limits.budget_end.filter(|_| spec.is_budgeted);
        budget_end.into_iter().chain(self.limits.deadline).min()
    }

    fn is_out_of_time(&self, spec: &RunSpec) -> bool {
        self.deadline(spec).is_some_and(|end| end <= Instant::now())
    }

    fn slot(&self, spec: &RunSpec, tree: Oid) -> Arc<OnceLock<RunResult>> {
        let key = self.history.key(spec, tree);
        let mut results = self.results.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(results.entry(key).or_default())
    }

    /// Waits for the same run, if another thread is making it.
    fn result(&self, spec: &RunSpec, tree: Oid) -> RunResult {
        let slot = self.slot(spec, tree);
        let result = slot.get_or_init(|| {
            let found = self.history.find(spec, tree);
            let (result, origin) = found.unwrap_or_else(|| self.make(spec, tree));
            self.timeline.record(spec, tree, &result, origin);
            result
        });
        result.clone()
    }

    fn make(&self, spec: &RunSpec, tree: Oid) -> (RunResult, Origin) {
        self.progress.step(&announcement(spec));
        let started = Instant::now();
        let run_in = |workspace: &mut Workspace| self.run_in(workspace, spec, tree);
        let result = match self.build_folder(spec) {
            Some(folder) => self
                .builds
                .with_workspace(self.sandbox, folder, tree, run_in),
            None => self.sandbox.workspace(tree).map(|mut it| run_in(&mut it)),
        };
        let result = result.unwrap_or_else(not_started);
        self.keep(spec, tree, &result);
        (result, Origin::Ran(started))
    }

    fn make_series(&self, specs: &[RunSpec]) -> Option<()> {
        let first = specs.first()?;
        let tree = self.tree(first).ok()?;
        let mut specs: Vec<_> = specs.iter().collect();
        specs.retain(|spec| self.history.find(spec, tree).is_none());
        if specs.len() < 2 || self.is_out_of_time(first) {
            return None;
        }
        self.progress.step(&announcement(first));
        let mut started = Instant::now();
        let workspace = self.sandbox.workspace(tree).ok()?;
        let files = self.change.repo.files(tree);
        let runs = specs.iter().map(|it| (&it.selection, self.options(it)));
        let results = (self.suite(first)?).run_series(&workspace, &files, &Vec::from_iter(runs));
        tracing::info!(asked = specs.len(), made = results.len(), "series");
        for (spec, result) in specs.into_iter().zip(results) {
            self.keep(spec, tree, &result);
            self.timeline
                .record(spec, tree, &result, Origin::Ran(started));
            started += result.elapsed;
            self.slot(spec, tree).set(result).ok();
        }
        Some(())
    }

    /// Keeps a result for later checks, if they would get the same.
    fn keep(&self, spec: &RunSpec, tree: Oid, result: &RunResult) {
        if result.is_normal()
            && !self.shares_network
            && !hints::depends_on_machine(self.sandbox, result)
        {
            self.history.add(spec, tree, result);
        }
    }

    fn options<'s>(&self, spec: &'s RunSpec) -> RunOptions<'s> {
        RunOptions {
            deadline: self.deadline(spec),
            test_timeout: spec.timeout,
            trace_input: spec.trace_input.as_deref(),
            fail_fast: spec.fail_fast,
        }
    }

    fn run_in(&self, workspace: &mut Workspace, spec: &RunSpec, tree: Oid) -> RunResult {
        workspace.set_offline(matches!(spec.variant, Variant::Calls(..)));
        let files = self.change.repo.files(tree);
        let options = self.options(spec);
        match (&spec.target, self.suite(spec)) {
            (Target::Command { command, .. }, _) => {
                self.suites.command(command).run(workspace, &files, options)
            }
            (_, Some(suite)) => suite.run(workspace, &files, &spec.selection, options),
            (Target::Suite(name), None) => not_started(format!("there is no suite named {name}")),
        }
    }
}

impl Executor for LocalExecutor<'_> {
    fn run(&self, spec: &RunSpec) -> Run {
        if self.is_out_of_time(spec) {
            return Run {
                is_out_of_time: true,
                ..RunResult::not_started(OUT_OF_TIME).into()
            };
        }
        let mut result = match self.tree(spec) {
            Ok(tree) => self.result(spec, tree),
            Err(error) => not_started(error),
        };
        // Our own deadline must not read as code that hangs.
        let is_out_of_time = matches!(result.ending, Ending::Limit(_)) && self.is_out_of_time(spec);
        if is_out_of_time {
            result.ending = Ending::NotStarted(OUT_OF_TIME.to_owned());
        }
        let mut sandbox_hints = BTreeMap::new();
        let mut hidden_settings = None;
        if spec.variant == Variant::Head {
            sandbox_hints = hints::from_sources(self.sandbox, self.sources, &result);
            hidden_settings = hints::for_settings(self.sandbox, &result);
        }
        sandbox_hints.extend(hints::for_failures(self.sandbox, &result));
        Run {
            sandbox_hints,
            hidden_settings,
            generated_from: self.sandbox.source_of_generated_files().map(str::to_owned),
            skip_hints: hints::for_skips(self.sandbox, self.sources, &result),
            result,
            is_out_of_time,
        }
    }

    fn has_series_for(&self, spec: &RunSpec) -> bool {
        self.suite(spec).is_some_and(Suite::can_run_series)
    }

    fn prepare_series(&self, specs: &[RunSpec]) {
        if specs.len() > 1 {
            self.make_series(specs);
        }
    }

    fn jobs(&self) -> usize {
        if self.takes_turns {
            1
        } else {
            self.capacity.jobs
        }
    }

    fn jobs_for(&self, spec: &RunSpec) -> usize {
        let suite = self.suite(spec);
        suite.map_or(1, |suite| self.capacity.jobs_for(suite, spec))
    }

    fn exclusive(&self, spec: &RunSpec) -> Option<Exclusive> {
        let folder = self.build_folder(spec)?;
        Some(Exclusive(folder as usize))
    }

    fn progress(&self) -> Option<&Progress<'_>> {
        Some(&self.progress)
    }
}

fn not_started(error: impl std::fmt::Display) -> RunResult {
    RunResult::not_started(format!("could not be started: {error}"))
}
