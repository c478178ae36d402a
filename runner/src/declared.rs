//! A shell command that a person declared, or that the judge wrote, run as one test.

use std::thread;
use std::time::Instant;

use shipmoor_core::config::{RunnerKind, SuiteConfig};
use shipmoor_core::escape;
use shipmoor_core::files::Files;
use shipmoor_sandbox::Workspace;

use crate::prepare::{self, Purpose};
use crate::session::{Session, Step};
use crate::suite::DEFAULT_TIMEOUT;
use crate::{Ending, RunOptions, RunResult, Selection, Status, Suite, Test, script};

/// A command, and where it runs.
#[derive(Clone, Copy)]
pub struct DeclaredCommand<'a> {
    pub command: &'a str,
    /// The folder that it starts in, from the repository's root.
    pub dir: &'a str,
    /// The suite whose services, `setup` and `env` it gets.
    pub suite: Option<&'a Suite>,
}

impl<'a> DeclaredCommand<'a> {
    /// Takes the suite whose folder the command names, else one that has something to give it.
    pub fn among(command: &'a str, dir: &'a str, suites: impl Iterator<Item = &'a Suite>) -> Self {
        let is_named = |suite: &Suite| {
            let words = command.split(|character: char| " \t\n;&'\"=".contains(character));
            let mut paths = words.map(|word| word.trim_start_matches("./"));
            suite.dir != dir
                && paths.any(|path| {
                    suite
                        .inside(&shipmoor_core::files::join(dir, path))
                        .is_some()
                })
                && suite.inside(dir).is_none()
        };
        let ranked = suites.map(|suite| {
            let config = &suite.config;
            let is_prepared =
                config.setup.is_some() || !config.services.is_empty() || !config.env.is_empty();
            (
                [is_named(suite), is_prepared, suite.inside(dir).is_some()],
                suite,
            )
        });
        // Of equals, the first stands.
        let best = ranked
            .filter(|(rank, _)| rank.contains(&true))
            .min_by_key(|(rank, _)| std::cmp::Reverse(*rank));
        Self {
            command,
            dir,
            suite: best.map(|(_, suite)| suite),
        }
    }

    /// Runs it in `workspace`, which holds `tree`. The one result is named by the command.
    pub fn run(&self, workspace: &Workspace, tree: &Files, options: RunOptions) -> RunResult {
        let plain = match self.plain_suite(tree) {
            Ok(plain) => plain,
            Err(error) => return RunResult::not_started(error),
        };
        let everything = Selection::everything();
        let mut run = thread::scope(|scope| {
            let suite = self.suite.unwrap_or(&plain);
            let mut session = Session::new(suite, workspace, tree, &everything, options);
            prepare::around(
                &mut session,
                scope,
                Purpose::DeclaredCommand(self.command),
                |session| {
                    session.suite = &plain;
                    self.execute(session);
                },
            );
            session.finish()
        });
        // The command never ran, so it neither passed nor failed.
        if let Some(setup) = run.broken.pop() {
            let reason = "could not be started: the suite's `setup` failed".to_owned();
            run.discredit(Ending::NotStarted(reason), &setup.output);
        }
        run
    }

    /// The suite's folder and `env`, without what its runner adds or its limit on silence.
    fn plain_suite(&self, tree: &Files) -> shipmoor_core::Result<Suite> {
        let config = SuiteConfig {
            command: Some("true".to_owned()),
            env: self
                .suite
                .map(|suite| suite.config.env.clone())
                .unwrap_or_default(),
            timeout: Some(DEFAULT_TIMEOUT.as_secs()),
            ..SuiteConfig::of(RunnerKind::Command)
        };
        let dir = self.suite.map_or(self.dir, |suite| &suite.dir);
        Ok(Suite::all(&[config], dir, tree)?.remove(0))
    }

    fn execute(&self, session: &mut Session<'_>) {
        let started = Instant::now();
        let dir = session.root().join(self.dir);
        let command = format!("cd {} && exec sh -c", escape::shell(&dir.to_string_lossy()));
        let script = [script::strict(self.command)];
        let Some(exit) = session.exec(Step::Test, &command, &script, None) else {
            return;
        };
        let test = Test {
            id: self.command.to_owned(),
            ..Test::default()
        };
        let status = match exit.code {
            0 => Status::Passed,
            _ => Status::Failed,
        };
        session.run.add(test, status, &exit.output).duration = Some(started.elapsed());
    }
}
