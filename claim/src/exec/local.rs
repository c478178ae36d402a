//! Runs a spec on this machine, in the sandbox, unless the cache has its result.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use shipmoor_core::change::Change;
use shipmoor_core::config::{SandboxConfig, SandboxNetwork};
use shipmoor_core::digest;
use shipmoor_core::git::Oid;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::text::count;
use shipmoor_runner::{Ending, RunOptions, RunResult, Status, Suite, diagnosis};
use shipmoor_sandbox::{Sandbox, Tier, Workspace};

use super::cache::Cache;
use super::capacity::Capacity;
use super::driver::{Exclusive, Executor};
use super::progress::Progress;
use super::reuse;
use super::timeline::{TimedRun, Timeline};
use super::trees::Trees;
use crate::diff::sources::{Revision, Sources};
use crate::error::Result;
use crate::run::{Run, RunSpec, Target, Variant};
use crate::suites::Suites;

pub(crate) struct LocalExecutor<'a> {
    change: &'a Change,
    sources: &'a Sources,
    suites: &'a Suites,
    sandbox: &'a Sandbox,
    cache: &'a Cache,
    limits: TimeLimits,
    progress: Progress<'a>,
    capacity: Capacity,
    /// Without a network of their own, runs could meet in a database or on a port.
    takes_turns: bool,
    timeline: Timeline,
    /// Runs reach services that outlive them, so no result can be reused.
    shares_network: bool,
    /// All that bears on every run on this machine.
    machine_key: String,
    /// By key, since two specs can come to the same tree.
    results: Mutex<HashMap<String, Arc<OnceLock<RunResult>>>>,
    /// One for each [`BuildFolder`].
    builds: [Mutex<Option<Workspace>>; 3],
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TimeLimits {
    /// When the suites at head must have ended.
    pub(crate) budget_end: Option<Instant>,
    /// When every run must have ended.
    pub(crate) deadline: Option<Instant>,
}

/// Trees share build output only where they hold the same side's code, so head never seeds base.
#[derive(Clone, Copy)]
enum BuildFolder {
    Head,
    BaseWithHeadTests,
    Base,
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
        let takes_turns = shares_network || sandbox.description().tier == Tier::Landlock;
        let machine = serde_json::json!([own_build(), sandbox.toolchain_digest()]);
        Self {
            change,
            sources,
            suites,
            sandbox,
            cache,
            limits: TimeLimits::default(),
            progress: Progress::new(&|_| {}),
            capacity: Capacity::new(None),
            takes_turns,
            timeline: Timeline::start(),
            shares_network,
            machine_key: digest::hex(machine.to_string()),
            results: Mutex::default(),
            builds: Default::default(),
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

    /// Builds base where there is no build to start from, so that each tree pays only for its edits.
    pub(crate) fn warm_up(&self) -> Result<()> {
        let suites = self.suites.due.iter();
        let builds: Vec<_> = suites
            .filter_map(|it| it.build_job(self.limits.deadline))
            .collect();
        if !builds.is_empty() && self.sandbox.is_cold() {
            self.progress
                .step("building base, once for this and later checks");
            self.sandbox.warm_up(&builds)?;
        }
        Ok(())
    }

    pub(crate) fn timed_runs(&self) -> Vec<TimedRun> {
        self.timeline.runs()
    }

    fn suite(&self, spec: &RunSpec) -> Option<&'a Suite> {
        match &spec.target {
            Target::Suite(name) => self.suites.all().find(|suite| suite.name == *name),
            Target::Command { .. } => None,
        }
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

    fn key(&self, spec: &RunSpec, tree: Oid) -> String {
        // The tree stands for the variant, and a run that finished is the same under any budget.
        let portable = RunSpec {
            variant: Variant::Head,
            is_budgeted: false,
            ..spec.clone()
        };
        let suite = match &spec.target {
            Target::Suite(_) => self.suite(spec),
            Target::Command { command, .. } => self.suites.command(command).suite,
        };
        let suite = suite.map(|suite| (&suite.dir, &suite.config));
        let command_dir = self
            .suite(spec)
            .is_none()
            .then_some(&self.suites.command_dir);
        let place = serde_json::json!([suite, command_dir]);
        digest::hex(serde_json::json!([self.machine_key, place, tree, portable]).to_string())
    }

    fn deadline(&self, spec: &RunSpec) -> Option<Instant> {
        let budget_end = self.limits.budget_end.filter(|_| spec.is_budgeted);
        budget_end.into_iter().chain(self.limits.deadline).min()
    }

    fn is_out_of_time(&self, spec: &RunSpec) -> bool {
        self.deadline(spec).is_some_and(|end| end <= Instant::now())
    }

    fn result(&self, spec: &RunSpec, tree: Oid) -> RunResult {
        let key = self.key(spec, tree);
        let mut results = self.results.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(results.entry(key.clone()).or_default());
        drop(results);
        let make = || {
            if let Some(cached) = self.cache.get(&key) {
                log(spec, tree, &cached, "cached");
                self.timeline.record(spec, &cached, None);
                return cached;
            }
            if let Some(earlier) = self.earlier_result(spec, tree) {
                log(spec, tree, &earlier, "reused");
                self.timeline.record(spec, &earlier, None);
                return earlier;
            }
            self.progress.step(&announcement(spec));
            let started = Instant::now();
            let result = self.start(spec, tree).unwrap_or_else(not_started);
            log(spec, tree, &result, "ran");
            self.timeline.record(spec, &result, Some(started));
            if self.is_reusable(&result) {
                self.cache.put(&key, &result);
                self.cache.put(&self.latest_tree_key(spec), &tree);
            }
            result
        };
        slot.get_or_init(make).clone()
    }

    /// Where the cache has the tree on which such a run was last made, for a change from this base.
    fn latest_tree_key(&self, spec: &RunSpec) -> String {
        digest::of_fields([spec.variant.label(), &self.key(spec, self.change.base_tree)])
    }

    /// The result of the last such run, if no edit since then matters to its suite.
    fn earlier_result(&self, spec: &RunSpec, tree: Oid) -> Option<RunResult> {
        let suite = self.suite(spec)?;
        let latest = self.cache.get(&self.latest_tree_key(spec))?;
        let earlier = self.cache.get(&self.key(spec, latest))?;
        let is_same = reuse::is_same_for(suite, &self.change.repo, [latest, tree], &earlier);
        is_same.ok()?.then_some(earlier)
    }

    fn start(&self, spec: &RunSpec, tree: Oid) -> shipmoor_sandbox::Result<RunResult> {
        let options = RunOptions {
            deadline: self.deadline(spec),
            test_timeout: spec.timeout,
            trace_input: spec.trace_input.as_deref(),
            fail_fast: spec.fail_fast,
        };
        let run_tests = |workspace: &Workspace| match (&spec.target, self.suite(spec)) {
            (Target::Command { command, .. }, _) => {
                let files = self.change.repo.files(tree);
                self.suites.command(command).run(workspace, &files, options)
            }
            (_, Some(suite)) => suite.run(
                workspace,
                &self.change.repo.files(tree),
                &spec.selection,
                options,
            ),
            (Target::Suite(name), None) => not_started(format!("there is no suite named {name}")),
        };
        let run_in = |workspace: &mut Workspace| {
            workspace.set_offline(matches!(spec.variant, Variant::Calls(..)));
            run_tests(workspace)
        };
        let Some(Exclusive(folder)) = self.exclusive(spec) else {
            return Ok(run_in(&mut self.sandbox.workspace(tree)?));
        };
        let mut kept = self.builds[folder]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let workspace = match kept.take() {
            Some(mut workspace) => workspace.reset(tree).map(|()| workspace)?,
            None => self.sandbox.workspace(tree)?,
        };
        Ok(run_in(kept.insert(workspace)))
    }

    /// A failure that the machine may have caused can go away with no change to the tree.
    fn is_reusable(&self, result: &RunResult) -> bool {
        let depends_on_machine = |output: &Masked| {
            diagnosis::missing_package(output).is_some() || self.sandbox.suspicion(output).is_some()
        };
        result.is_normal()
            && !self.shares_network
            && !failure_outputs(result).any(depends_on_machine)
    }

    fn sandbox_hints(&self, result: &RunResult) -> BTreeMap<Masked, Masked> {
        let mut hints = BTreeMap::new();
        for output in failure_outputs(result).chain([&result.output]) {
            if let Some(hint) = self.sandbox.suspicion(output) {
                hints.insert(output.clone(), mask(&hint));
            }
        }
        hints
    }

    /// A skip's reason need not name the variable that its condition reads, so the source is read too.
    fn skip_hints(&self, result: &RunResult) -> BTreeMap<String, Masked> {
        let mut conditions_by_file = HashMap::new();
        let mut hints = BTreeMap::new();
        for skipped in result.with_status(Status::Skipped) {
            let conditions = conditions_by_file
                .entry(&skipped.test.file)
                .or_insert_with(|| {
                    let text = self.sources.text(Revision::Head, &skipped.test.file);
                    let text = text.unwrap_or_default();
                    let skips = text
                        .lines()
                        .filter(|line| line.to_lowercase().contains("skip"));
                    self.sandbox
                        .skip_suspicion(&skips.collect::<Vec<_>>().join("\n"))
                });
            if let Some(hint) = self
                .sandbox
                .skip_suspicion(&skipped.output)
                .or(conditions.clone())
            {
                hints.insert(skipped.test.id.clone(), mask(&hint));
            }
        }
        hints
    }
}

impl Executor for LocalExecutor<'_> {
    fn run(&self, spec: &RunSpec) -> Run {
        let out_of_time = || Run {
            is_out_of_time: true,
            ..RunResult::not_started("was stopped: the time for this check was spent").into()
        };
        if self.is_out_of_time(spec) {
            return out_of_time();
        }
        let mut result = match self.tree(spec) {
            Ok(tree) => self.result(spec, tree),
            Err(error) => not_started(error),
        };
        // Our own deadline must not read as code that hangs.
        let is_out_of_time = matches!(result.ending, Ending::Limit(_)) && self.is_out_of_time(spec);
        if is_out_of_time {
            result.ending = out_of_time().result.ending;
        }
        Run {
            sandbox_hints: self.sandbox_hints(&result),
            skip_hints: self.skip_hints(&result),
            result,
            is_out_of_time,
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

    fn progress(&self) -> Option<&Progress<'_>> {
        Some(&self.progress)
    }

    fn exclusive(&self, spec: &RunSpec) -> Option<Exclusive> {
        let folder = match spec.variant {
            Variant::Base
            | Variant::Canary(Revision::Base, _)
            | Variant::WithTest(Revision::Base, _)
            | Variant::Calls(Revision::Base, _) => BuildFolder::Base,
            Variant::BaseWithHeadTests => BuildFolder::BaseWithHeadTests,
            _ => BuildFolder::Head,
        };
        // A declared command may well include a build.
        let compiles = self.suite(spec).is_none_or(Suite::compiles);
        compiles.then_some(Exclusive(folder as usize))
    }
}

fn not_started(error: impl std::fmt::Display) -> RunResult {
    RunResult::not_started(format!("could not be started: {error}"))
}

fn failure_outputs(result: &RunResult) -> impl Iterator<Item = &Masked> {
    let failed = result.with_status(Status::Failed).map(|it| &it.output);
    failed.chain(result.broken.iter().map(|broken| &broken.output))
}

/// Two builds of one version can read a runner's output differently.
fn own_build() -> serde_json::Value {
    let file = std::env::current_exe().and_then(std::fs::metadata).ok();
    let stamp = file.map(|file| (file.len(), file.modified().ok()));
    serde_json::json!([env!("CARGO_PKG_VERSION"), stamp])
}

pub(super) fn announcement(spec: &RunSpec) -> String {
    let again = if spec.attempt > 0 { " again" } else { "" };
    let tree = spec.variant.label();
    match &spec.target {
        Target::Command { command, .. } => {
            format!("running `{}`{again} on {tree}", mask(command).shortened(80))
        }
        Target::Suite(name) if spec.selection.is_everything() => {
            format!("{name}: running the suite{again} on {tree}")
        }
        Target::Suite(name) if spec.selection.is_open_ended() => {
            let files = count(spec.selection.left_out().len(), "file");
            format!("{name}: running the suite{again} on {tree}, without {files}")
        }
        Target::Suite(name) => format!("{name}: running some tests{again} on {tree}"),
    }
}

fn log(spec: &RunSpec, tree: Oid, result: &RunResult, origin: &str) {
    let (Target::Suite(target)
    | Target::Command {
        command: target, ..
    }) = &spec.target;
    tracing::info!(
        of = %mask(target),
        on = spec.variant.label(),
        tree = %tree.short(),
        tests = %mask(&spec.selection.describe().join(" ")).shortened(300),
        attempt = spec.attempt,
        seconds = result.elapsed.as_secs_f32(),
        passed = result.with_status(Status::Passed).count(),
        failed = result.with_status(Status::Failed).count(),
        ending = %mask(result.ending.reason().unwrap_or("finished")),
        "{origin}"
    );
}
