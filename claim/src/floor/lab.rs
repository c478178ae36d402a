//! Makes every run of the floor, each at most once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use shipmoor_core::change::Change;
use shipmoor_core::config::SandboxNetwork;
use shipmoor_core::git::Oid;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{digest, escape};
use shipmoor_runner::{RunOptions, RunResult, Selection, Status, Suite};
use shipmoor_sandbox::{Sandbox, Tier, Workspace};

use super::cache::Cache;
use super::sources::Sources;
use super::{Reproduction, found, trouble};
use crate::Checker;

pub(crate) struct Lab<'a> {
    pub(crate) change: &'a Change,
    pub(crate) progress: &'a (dyn Fn(&str) + Sync),
    pub(super) sandbox: &'a Sandbox,
    pub(super) sources: Sources,
    /// When the budget for the suites at head is spent.
    pub(super) budget_end: Option<Instant>,
    /// Runs reach services that outlive them.
    shares_network: bool,
    /// Runs can meet in a database or on a port, and so take turns.
    pub(super) takes_turns: bool,
    /// The folder that declared commands start in.
    pub(super) command_dir: String,
    /// The files at head, listed once.
    pub(super) head_paths: OnceLock<Vec<String>>,
    deadline: Option<Instant>,
    cache: Cache,
    /// All that bears on every run, beside its tree and command.
    setting: String,
    made: Mutex<HashMap<String, Arc<OnceLock<Arc<RunResult>>>>>,
    builds: [Mutex<Option<Workspace>>; 3],
}

/// Whose code a tree holds. Trees share build output only within a side, so head never seeds base.
#[derive(Clone, Copy, Debug)]
pub(super) enum Side {
    Head,
    BaseWithHeadsTests,
    Base,
}

/// A tree, and how to run in it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stage {
    pub(super) tree: Oid,
    pub(super) side: Side,
    /// Completes "running the tests ...".
    pub(super) label: &'static str,
    pub(super) leash: Option<Duration>,
    /// Tells a rerun from the run before it.
    pub(super) attempt: u8,
    pub(super) deadline: Option<Instant>,
}

/// Old code under a new test can hang. This is its time, until head's own time is known.
pub(super) const FIRST_LEASH: Duration = Duration::from_secs(10);

impl Stage {
    pub(super) fn new(tree: Oid, side: Side, label: &'static str) -> Self {
        Self {
            tree,
            side,
            label,
            leash: None,
            attempt: 0,
            deadline: None,
        }
    }
}

impl<'a> Lab<'a> {
    pub(crate) fn new(checker: &'a Checker<'a>, sandbox: &'a Sandbox) -> Self {
        let Checker {
            change,
            config,
            options,
            progress,
            ..
        } = checker;
        let settings = &config.config.sandbox;
        let tier = sandbox.description().tier;
        let shares_network =
            settings.network == SandboxNetwork::Host || !settings.forward.is_empty();
        let is_folder = |path: &&String| change.repo.root().join(path).is_dir();
        Self {
            change,
            progress: *progress,
            sandbox,
            sources: Sources::new(&change.repo),
            budget_end: options.budget.map(|budget| Instant::now() + budget),
            shares_network,
            takes_turns: shares_network || tier == Tier::Landlock,
            command_dir: Some(&change.scope)
                .filter(is_folder)
                .cloned()
                .unwrap_or_default(),
            head_paths: OnceLock::new(),
            deadline: options.deadline,
            cache: Cache::new(&change.repo, !options.no_cache && tier != Tier::None),
            setting: format!(
                "{} {tier} {} {settings:?} {:?}",
                env!("CARGO_PKG_VERSION"),
                sandbox.toolchain_digest(),
                options.sandbox
            ),
            made: Mutex::default(),
            builds: Default::default(),
        }
    }

    /// Builds base once where there is no build to start from, so that each tree pays only for its own changes.
    pub(super) fn warm_up(&self, suites: &[Suite]) -> shipmoor_sandbox::Result<()> {
        let builds: Vec<_> = suites
            .iter()
            .filter_map(|suite| suite.build_job(self.deadline))
            .collect();
        if builds.is_empty() || !self.sandbox.is_cold() {
            return Ok(());
        }
        (self.progress)("building base, once for this and later checks");
        self.sandbox.warm_up(&builds)
    }

    pub(super) fn at_head(&self) -> Stage {
        Stage::new(self.change.head_tree, Side::Head, "at head")
    }

    pub(super) fn seed(&self) -> &str {
        self.cache.seed()
    }

    pub(super) fn run(&self, suite: &Suite, stage: Stage, selection: &Selection) -> Arc<RunResult> {
        if selection.is_empty() {
            return Arc::default();
        }
        let what = if selection.is_everything() {
            "the suite"
        } else {
            "the tests in question"
        };
        let announcement = format!("{}: running {what} {}", suite.name, stage.label);
        self.once(
            &format!("{suite:?} {selection:?}"),
            stage,
            suite.compiles(),
            &announcement,
            |workspace, bounds| {
                suite.run(
                    workspace,
                    &self.change.repo.files(stage.tree),
                    selection,
                    bounds,
                )
            },
        )
    }

    pub(super) fn command(&self, command: &str, stage: Stage) -> Arc<RunResult> {
        let announcement = format!("running `{}` {}", mask(command).shortened(80), stage.label);
        self.once(
            &format!("{:?} {command}", self.command_dir),
            stage,
            true,
            &announcement,
            |workspace, bounds| {
                shipmoor_runner::run_command(workspace, &self.command_dir, command, bounds)
            },
        )
    }

    /// Runs a command that a model wrote.
    pub(crate) fn try_command(&self, command: &str) -> Reproduction {
        let run = self.command(
            command,
            Stage {
                leash: Some(Duration::from_secs(120)),
                ..self.at_head()
            },
        );
        match (run.ending.reason(), run.with_status(Status::Failed).next()) {
            (Some(reason), _) => Reproduction::Unknown(format!("it {reason}")),
            (None, None) => Reproduction::Passes,
            (None, Some(failed)) => match trouble::of_command(self, &failed.output) {
                Some(trouble) => Reproduction::Unknown(trouble.cause.into()),
                None => Reproduction::Fails(found::excerpt(&failed.output)),
            },
        }
    }

    pub(crate) fn reproduce_command(&self, command: &str) -> Masked {
        let change_dir = if self.command_dir.is_empty() {
            String::new()
        } else {
            format!("cd {} && ", escape::shell(&self.command_dir))
        };
        self.reproduce(&(change_dir + command))
    }

    /// The command that runs the shell `script` at this change's head, from the repository's root.
    pub(super) fn reproduce(&self, script: &str) -> Masked {
        let mut words = vec!["shipmoor", "sandbox", "run"];
        words.extend(self.change.flags.iter().map(String::as_str).chain(["--"]));
        let first_word = script.split(' ').next().unwrap_or_default();
        let is_simple = !script.contains([';', '&', '|', '<', '>', '\n', '`', '*', '#'])
            && !script.replace("$'", "").contains('$');
        let is_program = !first_word.contains('=')
            && !["exit", "cd", "!", "if", "for"].contains(&first_word)
            && !first_word.starts_with(['(', '{']);
        let command = if is_simple && is_program {
            script.to_owned()
        } else {
            escape::shell_command(&["sh", "-c", script])
        };
        mask(&format!("{} {command}", escape::shell_command(&words)))
    }

    fn once(
        &self,
        job: &str,
        stage: Stage,
        builds: bool,
        announcement: &str,
        start: impl FnOnce(&Workspace, RunOptions) -> RunResult,
    ) -> Arc<RunResult> {
        let key = digest::of_fields([
            &self.setting,
            job,
            &format!("{} {:?} {}", stage.tree, stage.leash, stage.attempt),
        ]);
        let slot = Arc::clone(
            self.made
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(key.clone())
                .or_default(),
        );
        Arc::clone(slot.get_or_init(|| {
            Arc::new(self.cache.get(&key).unwrap_or_else(|| {
                (self.progress)(announcement);
                let bounds = RunOptions {
                    deadline: self.deadline.into_iter().chain(stage.deadline).min(),
                    test_timeout: stage.leash,
                };
                let run = self.in_workspace(stage, builds, |workspace| start(workspace, bounds));
                let run = run.unwrap_or_else(|error| {
                    RunResult::not_started(format!("could not be started: {error}"))
                });
                if self.is_repeatable(&run) {
                    self.cache.put(&key, &run);
                }
                run
            }))
        }))
    }

    fn in_workspace(
        &self,
        stage: Stage,
        builds: bool,
        start: impl FnOnce(&Workspace) -> RunResult,
    ) -> shipmoor_sandbox::Result<RunResult> {
        if self.is_out_of_time() {
            return Ok(RunResult::not_started(
                "could not be started: the time for this check was spent",
            ));
        }
        if !builds {
            return Ok(start(&self.sandbox.workspace(stage.tree)?));
        }
        let mut kept = self.builds[stage.side as usize]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let workspace = match kept.take() {
            Some(mut workspace) => workspace.reset(stage.tree).map(|()| workspace)?,
            None => self.sandbox.workspace(stage.tree)?,
        };
        Ok(start(kept.insert(workspace)))
    }

    pub(super) fn is_out_of_time(&self) -> bool {
        self.deadline
            .is_some_and(|deadline| deadline <= Instant::now())
    }

    /// A failure that a service or a missing package may have caused can go away with no change to the tree.
    fn is_repeatable(&self, run: &RunResult) -> bool {
        let mut failures = run
            .with_status(Status::Failed)
            .map(|record| &record.output)
            .chain(run.broken.iter().map(|broken| &broken.output));
        run.is_normal()
            && !failures
                .any(|output| self.shares_network || trouble::of_command(self, output).is_some())
    }
}
