//! What `doctor` says of the project's suites, and with `--tests`, of one run of each.

use std::collections::BTreeSet;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use shipmoor_core::change::{Change, Selection as ChangeSelection};
use shipmoor_core::config::{Loaded, Trust};
use shipmoor_core::mask::mask;
use shipmoor_core::text::count;
use shipmoor_runner::{Ending, RunOptions, RunResult, Selection, Status, Suite, diagnosis};
use shipmoor_sandbox::machine::Shortfall;
use shipmoor_sandbox::{Launcher, Options, Sandbox};

use crate::commands::init;
use crate::exit::Failure;
use crate::ui::{self, Progress};

/// Failures past this many seldom show a new cause.
const MOST_OUTPUTS: usize = 50;

/// A suite that `claim-check` would find.
#[derive(Serialize, JsonSchema)]
pub(super) struct SuiteReport {
    pub(super) name: String,
    pub(super) runner: &'static str,
    /// From the repository's root.
    dir: String,
    /// Null without `--tests`.
    pub(super) run: Option<Counts>,
}

/// One run of a suite on the working copy, in the sandbox.
#[derive(Serialize, JsonSchema)]
pub(super) struct Counts {
    /// It ran to its end, at least one test passed, and nothing failed.
    pub(super) ok: bool,
    pub(super) passed: usize,
    pub(super) failed: usize,
    pub(super) skipped: usize,
    pub(super) seconds: f64,
}

/// The working copy, with the config and the suites that `claim-check --changed` would use.
pub(super) struct Project {
    change: Change,
    loaded: Loaded,
    pub(super) suites: Vec<Suite>,
}

impl Project {
    pub(super) fn open(path: Option<&Path>, config: Option<&Path>) -> Result<Self, Failure> {
        let change = ChangeSelection::Changed.resolve(path, &[])?;
        let loaded = Loaded::for_change(&change, config, Trust::of_environment())?;
        if let Some(notice) = &loaded.notice {
            ui::note(notice);
        }
        Ok(Self {
            suites: shipmoor_claim::suites(&change, &loaded)?,
            change,
            loaded,
        })
    }

    pub(super) fn list(&self) -> Vec<SuiteReport> {
        let describe = |suite: &Suite| SuiteReport {
            name: suite.name.clone(),
            runner: suite.runner_name(),
            dir: suite.dir.clone(),
            run: None,
        };
        self.suites.iter().map(describe).collect()
    }

    /// Runs each suite whole, and adds what stands in its way to `shortfalls`.
    pub(super) fn run(&self, shortfalls: &mut Vec<Shortfall>) -> Result<Vec<SuiteReport>, Failure> {
        let settings = &self.loaded.config.sandbox;
        let sandbox = Sandbox::open(
            &Launcher::current(),
            &self.change,
            settings,
            Options::default(),
        )?;
        let progress = Progress::start();
        let mut reports = self.list();
        for (suite, report) in self.suites.iter().zip(&mut reports) {
            progress.step(&format!("{}: running the suite", suite.name));
            let run = suite.run(
                &sandbox.workspace(self.change.head_tree)?,
                &self.change.head(),
                &Selection::everything(),
                RunOptions::default(),
            );
            let count = |status| run.with_status(status).count();
            let problem = problem_with(&run);
            report.run = Some(Counts {
                ok: problem.is_none(),
                passed: count(Status::Passed),
                failed: count(Status::Failed),
                skipped: count(Status::Skipped),
                seconds: run.elapsed.as_secs_f64(),
            });
            let mut add = |problem: &str, fix: &str| {
                shortfalls.push(Shortfall {
                    problem: mask(&format!("the suite {} {problem}", suite.name)).to_string(),
                    fix: mask(fix).to_string(),
                });
            };
            if let Some(problem) = problem {
                add(&problem, &self.fix(suite, &sandbox, &run));
            }
            let skipped = run.with_status(Status::Skipped);
            let hints = skipped.filter_map(|result| sandbox.skip_suspicion(&result.output));
            for hint in hints.collect::<BTreeSet<_>>() {
                add("skips tests in the sandbox that may run outside it", &hint);
            }
        }
        Ok(reports)
    }

    fn fix(&self, suite: &Suite, sandbox: &Sandbox, run: &RunResult) -> String {
        let head = self.change.head();
        for output in outputs(run) {
            if diagnosis::lacks_a_server(output) && suite.config.services.is_empty() {
                let services = init::proposed_services(suite, &head);
                if !services.is_empty() {
                    return format!("add this to the suite in .shipmoor.yaml:\n\n{services}");
                }
                let start_one = "start the server that it needs under the suite's `services`";
                return sandbox.suspicion(output).unwrap_or(start_one.to_owned());
            }
            if let Some(hint) = sandbox.suspicion(output) {
                return hint;
            }
            if diagnosis::missing_package(output).is_some()
                && let Some(command) = &suite.install_command
            {
                return format!("install the project's dependencies with `{command}`");
            }
        }
        match run.ending {
            Ending::NoTool(_) => suite.how_to_install(),
            Ending::Limit(_) => "if it is only slow, give the suite a longer `timeout`".to_owned(),
            Ending::NotStarted(_) => "fix the cause named, and run this again".to_owned(),
            Ending::Normal | Ending::CutShort(_) => format!(
                "if `{}` passes outside the sandbox, give the suite the `setup`, `env` or \
                 `services` that it needs",
                suite.reproduce(&head, None)
            ),
        }
    }
}

/// Continues a sentence that starts with the suite's name, and ends with the lines that matter.
fn problem_with(run: &RunResult) -> Option<String> {
    let failed = run.with_status(Status::Failed).count();
    let problem = if let Some(reason) = run.ending.reason() {
        reason.to_owned()
    } else if run.broken.iter().any(|broken| broken.in_setup) {
        "fails in its `setup`".to_owned()
    } else if !run.broken.is_empty() {
        "cannot be built or loaded".to_owned()
    } else if failed > 0 {
        format!("has {}", count(failed, "failing test"))
    } else if run.with_status(Status::Passed).next().is_none() {
        "ran no test".to_owned()
    } else {
        format!("exits with status {}", run.exit_code?)
    };
    let first = outputs(run).find(|output| !output.is_empty());
    let lines = first.map(diagnosis::cause).unwrap_or_default();
    Some(
        lines
            .iter()
            .fold(problem, |text, line| format!("{text}\n  {line}")),
    )
}

fn outputs(run: &RunResult) -> impl Iterator<Item = &str> {
    let broken = run.broken.iter().map(|broken| &*broken.output);
    let failed = run.with_status(Status::Failed).map(|it| &*it.output);
    broken
        .chain(failed)
        .take(MOST_OUTPUTS)
        .chain([&*run.output])
}
