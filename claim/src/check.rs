//! One check from start to end. The command, the stop hook and a replay all come in here.

mod circumstances;
mod on_trust;

use std::num::NonZero;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use shipmoor_agent::Agent;
use shipmoor_behaviour::Suggestions;
use shipmoor_core::change::Change;
use shipmoor_core::config::{Depth, Loaded, Origin};
use shipmoor_core::escape;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_judge::{Estimate, Trace};
use shipmoor_sandbox::{Launcher, Sandbox};

use crate::assess::{self, Assessment};
use crate::details::Details;
use crate::diff::dangling;
use crate::diff::sources::Sources;
use crate::diff::{commits, migrations};
use crate::error::Result;
use crate::evidence::Evidence;
use crate::exec::{self, Cache, Capacity, Executor, LocalExecutor, TimeLimits};
use crate::intent::Intent;
use crate::plan::Plan;
use crate::probes::{BehaviourProbe, Probes, Settings};
use crate::report::{ChangeSummary, IntentSummary, Report, SandboxSummary, Verdict};
use crate::run::{Pending, Runs};
use crate::shard::{self, Identity, MergingExecutor, Shard, Slice, SliceExecutor};
use crate::suites::Suites;
use crate::verdict::FailOn;
use crate::{judged, reproduce, scan};

/// Checks one change against an intent.
pub struct Checker<'a> {
    pub change: &'a Change,
    pub config: &'a Loaded,
    pub launcher: &'a Launcher,
    pub options: Options,
    /// Told of each step as it starts.
    pub progress: &'a (dyn Fn(&str) + Sync),
}

/// What the command line can ask for, beyond the change and the intent.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub sandbox: shipmoor_sandbox::Options,
    pub no_cache: bool,
    /// In place of the config's `tests.depth`.
    pub depth: Option<Depth>,
    /// How long the suites may take at head. The tests nearest the change go first.
    pub budget: Option<Duration>,
    /// When every run must have ended, the comparisons included.
    pub deadline: Option<Instant>,
    /// How many runs may be under way at once; as many as there are idle cores if not given.
    pub jobs: Option<NonZero<usize>>,
    /// Leave out the tests that the change cannot reach.
    pub affected: bool,
    /// The files that [`Checker::run_shard`] gave, one for each shard.
    pub evidence: Vec<PathBuf>,
    /// Run only these suites.
    pub suites: Vec<String>,
    /// Ids of open criteria, or `all`, that `accepted_by` takes on trust.
    pub accept: Vec<String>,
    pub accepted_by: Option<String>,
    pub fail_on: FailOn,
    /// The words that ask for this check, which the commands of its next steps start with.
    pub invocation: Vec<String>,
    /// Where the caller will write [`Checked::patch`].
    pub suggest_tests: Option<PathBuf>,
}

/// A finished check.
pub struct Checked {
    pub report: Report,
    pub details: Details,
    pub trace: Trace,
    /// The suggested tests; empty if there are none, or none were asked for.
    pub patch: String,
    /// Why calls to the judge failed.
    pub warnings: Vec<Masked>,
}

impl Checker<'_> {
    /// What [`Self::check`] would run first. It starts no process.
    pub fn plan(&self, intent: &Intent) -> Result<Plan> {
        let suites = Suites::choose(self.change, self.config, &self.options)?;
        let sources = Sources::of(self.change)?;
        let mut runs = Runs::default();
        // With no run made, the probes can only ask.
        Probes::new(&sources, &suites, intent, self.settings(""))
            .advance(&runs)
            .ok();
        sources.finish()?;
        let specs = [runs.take_needed(), runs.take_expected()].concat();
        Ok(Plan::new(self.change, intent, &specs))
    }

    /// What a judge would cost at most. It makes no call.
    pub fn estimate_judge(&self, intent: &Intent) -> Result<Estimate> {
        Ok(judged::estimate(self.change, self.config, intent)?)
    }

    /// Runs the floor and the scan, then asks `judge` about what they leave undecided.
    pub fn check(&self, intent: &Intent, judge: Option<&Agent>) -> Result<Checked> {
        let Self {
            change,
            config,
            options,
            ..
        } = self;
        on_trust::validate(options, intent)?;
        let suites = Suites::choose(change, config, options)?;
        let sources = Sources::of(change)?;
        let slices = shard::read_all(&options.evidence, &Identity::of(self, intent))?;
        let sandbox = self.open_sandbox()?;
        let cache = Cache::new(&change.repo, !options.no_cache);
        let local = self.local_executor(&sources, &suites, &sandbox, &cache);
        let warms_up = slices.is_empty() && self.may_cache_builds();
        if warms_up {
            local.warm_up()?;
        }
        let executor = MergingExecutor::new(&local, &sources, &suites, &slices);

        let seed = slices.first().map_or(cache.seed(), |slice| &slice.seed);
        let probes = Probes::new(&sources, &suites, intent, self.settings(seed))
            .with_own_tests(commits::own_tests(change, &suites.due, intent)?);
        let mut runs = Runs::default();
        let mut evidence = thread::scope(|scope| {
            if warms_up && !options.affected && options.budget.is_none() {
                scope.spawn(|| local.cache_bytecode());
            }
            gather(probes, &executor, &mut runs)
        });
        evidence.dangling_uses = dangling::find(&sources);
        evidence.migration_faults = migrations::faults(&change.repo, &sources, intent)?;
        let mut assessment = assess::assess(intent, &evidence);
        let Assessment {
            diagnostics, notes, ..
        } = &mut assessment;
        diagnostics.extend(scan::diagnostics(change, config)?);
        diagnostics.extend(circumstances::of_config(&config.origin));
        notes.extend(circumstances::of_change(change, &sources)?);
        notes.extend(circumstances::of_shards(
            &slices,
            sandbox.description().tier,
        ));

        let depth = self.depth();
        let probe = BehaviourProbe::new(change, &sources, &suites, &evidence, depth);
        let mut behaviour = None;
        if depth > Depth::Quick {
            let compared = exec::drive(&executor, &mut runs, |runs| probe.compare(runs));
            let command = |it: &_| reproduce::command(change, &suites, it);
            behaviour = Some(assess::behaviour::assess(
                intent,
                &compared,
                &mut assessment,
                command,
            ));
        }
        let compared = behaviour.as_ref().map_or(0, |it| it.functions_compared);
        assess::doubt_unrun_rewording(intent, &evidence, compared, &mut assessment);
        let mut suggestions = Suggestions::default();
        if options.suggest_tests.is_some() {
            suggestions = exec::drive(&executor, &mut runs, |runs| probe.suggest(runs));
        }

        let floor = judged::Floor {
            suites: &suites,
            sources: &sources,
            executor: &executor,
            evidence: &evidence,
            behaviour: behaviour.as_ref(),
        };
        let judged = match judge {
            Some(agent) => {
                let request = judged::Request {
                    agent,
                    change,
                    config,
                    no_cache: options.no_cache,
                    progress: self.progress,
                };
                Some(judged::evaluate(&request, floor, intent, &mut assessment))
            }
            None => {
                let note = circumstances::of_no_judge(intent, &assessment.criteria);
                assessment.notes.extend(note);
                None
            }
        };
        sources.finish()?;
        on_trust::accept(options, &mut assessment.criteria);

        let sandbox = SandboxSummary {
            tests: sandbox.description(),
            agent_network: judge.and_then(Agent::network),
        };
        let mut report = self.report(intent, &suites, assessment, sandbox);
        report.judge = judged.as_ref().map(|judged| judged.summary.clone());
        let (trace, warnings) = judged.map(|it| (it.trace, it.warnings)).unwrap_or_default();
        report.behaviour = behaviour;
        report.suggested_tests = (options.suggest_tests.as_deref())
            .map(|path| assess::behaviour::suggested(path, &suggestions));
        Ok(Checked {
            report,
            details: Details::new(intent, &evidence, local.timed_runs()),
            trace,
            patch: suggestions.patch,
            warnings,
        })
    }

    /// Makes one shard's share of the runs, and gives the text of its evidence file.
    pub fn run_shard(&self, intent: &Intent, shard: Shard) -> Result<String> {
        let suites = Suites::choose(self.change, self.config, &self.options)?;
        let sources = Sources::of(self.change)?;
        let sandbox = self.open_sandbox()?;
        let cache = Cache::new(&self.change.repo, !self.options.no_cache);
        let local = self.local_executor(&sources, &suites, &sandbox, &cache);
        if self.may_cache_builds() {
            local.warm_up()?;
        }
        let executor = SliceExecutor::new(&local, &sources, &suites, shard);
        let settings = Settings {
            is_shard: true,
            ..self.settings(cache.seed())
        };
        let probes = Probes::new(&sources, &suites, intent, settings);
        gather(probes, &executor, &mut Runs::default());
        sources.finish()?;
        let slice = Slice {
            shard,
            identity: Identity::of(self, intent),
            tier: sandbox.description().tier,
            seed: cache.seed().to_owned(),
            runs: executor.into_runs(),
        };
        Ok(slice.json())
    }

    /// A cached build serves other changes too, so no change may choose the commands that make it.
    fn may_cache_builds(&self) -> bool {
        self.config.origin != Origin::AddedByChange
    }

    fn open_sandbox(&self) -> Result<Sandbox> {
        let config = &self.config.config.sandbox;
        self.change.register_secrets()?;
        let sandbox = Sandbox::open(self.launcher, self.change, config, self.options.sandbox)?;
        if self.options.no_cache {
            sandbox.forget_earlier_setups();
        }
        Ok(sandbox)
    }

    fn local_executor<'e>(
        &'e self,
        sources: &'e Sources,
        suites: &'e Suites,
        sandbox: &'e Sandbox,
        cache: &'e Cache,
    ) -> LocalExecutor<'e> {
        let limits = TimeLimits {
            budget_end: self.options.budget.map(|budget| Instant::now() + budget),
            deadline: self.options.deadline,
        };
        let config = &self.config.config.sandbox;
        LocalExecutor::new(self.change, sources, suites, sandbox, config, cache)
            .within(limits, Capacity::new(self.options.jobs))
            .reporting_to(self.progress)
    }

    fn settings<'s>(&self, seed: &'s str) -> Settings<'s> {
        Settings {
            seed,
            is_budgeted: self.options.budget.is_some(),
            only_affected: self.options.affected,
            is_shard: false,
            depth: self.depth(),
        }
    }

    fn depth(&self) -> Depth {
        self.options.depth.unwrap_or(self.config.config.tests.depth)
    }

    fn report(
        &self,
        intent: &Intent,
        suites: &Suites,
        assessment: Assessment,
        sandbox: SandboxSummary,
    ) -> Report {
        let Assessment {
            criteria,
            mut diagnostics,
            notes,
            witnesses,
            suites: summaries,
            strength,
        } = assessment;
        diagnostics.sort_by_key(|it| (it.problem.effect, it.problem.kind));
        let invocation = mask(&escape::shell_command(&self.options.invocation));
        let fix_packet = assess::fix_packet(&criteria, &diagnostics, &invocation, |it| {
            reproduce::command(self.change, suites, it)
        });
        let criteria: Vec<_> = criteria.into_iter().map(|it| it.report).collect();
        let problems: Vec<_> = diagnostics.into_iter().map(|it| it.problem).collect();
        let verdict = Verdict::of(&criteria, &problems);
        Report {
            schema_version: Default::default(),
            verdict,
            exit_code: verdict.exit_code(&problems, self.options.fail_on),
            change: ChangeSummary::from(self.change),
            intent: IntentSummary::from(intent),
            criteria,
            witnesses,
            strength,
            problems,
            fix_packet,
            suites: summaries,
            behaviour: None,
            suggested_tests: None,
            notes,
            sandbox,
            config_digest: self.config.digest.clone(),
            judge: None,
        }
    }
}

/// Takes the probes to their end, and tells of failures on the way.
fn gather(mut probes: Probes<'_>, executor: &dyn Executor, runs: &mut Runs) -> Evidence {
    exec::drive(executor, runs, |runs| {
        let evidence = probes.advance(runs);
        if let (Err(Pending), Some(progress)) = (&evidence, executor.progress()) {
            probes.alert(runs, progress);
        }
        evidence
    })
}
