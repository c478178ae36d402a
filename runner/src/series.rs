//! Many short runs of one tree, by a runner that starts once.
//!
//! The runner loads every test of the series, and then makes one run for each request: Python in a
//! fork, jest and vitest with their modules loaded anew. The runs share a folder and some state, so
//! their failures count only if the same tests then pass there with an empty trace input.

use std::cell::RefCell;
use std::thread::{self, Scope};
use std::time::Instant;

use shipmoor_core::files::Files;
use shipmoor_sandbox::{End, Job, Outcome, Server, Workspace};

use crate::prepare::{self, Purpose};
use crate::session::{RunOptions, Session};
use crate::suite::Invocation;
use crate::{Ending, RunResult, Selection, Status, Suite, TestFilter, left_out, trace};

impl Suite {
    /// Whether [`Self::run_series`] can spare any starts. Services must be fresh for each run.
    pub fn can_run_series(&self) -> bool {
        self.runner().can_serve()
            && self.config.services.is_empty()
            && self.invocations().len() == 1
    }

    /// The results of the first of `runs`, as far as they can be trusted. The rest are not made.
    /// Each run must have a trace input and a time-out, and none may be open-ended.
    pub fn run_series(
        &self,
        workspace: &Workspace,
        tree: &Files,
        runs: &[(&Selection, RunOptions<'_>)],
    ) -> Vec<RunResult> {
        let (Some(&(_, first)), [invocation]) = (runs.first(), &self.invocations()[..]) else {
            return Vec::new();
        };
        let selections = runs.iter().map(|(selection, _)| selection);
        let all = selections.fold(Selection::default(), |all, it| all.union(it));
        let plain = RunOptions {
            trace_input: Some(""),
            fail_fast: false,
            ..first
        };
        thread::scope(|scope| {
            let mut results = None;
            let mut whole = Session::new(self, workspace, tree, &all, plain);
            prepare::around(&mut whole, scope, Purpose::Tests, |whole| {
                let series = Series {
                    scope,
                    workspace,
                    tree,
                    invocation,
                    all: &all,
                    plain,
                    server: RefCell::default(),
                };
                results = left_out::provide_list(whole).and_then(|()| series.run_all(runs));
            });
            results.unwrap_or_default()
        })
    }
}

struct Series<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    workspace: &'scope Workspace,
    tree: &'scope Files,
    invocation: &'scope Invocation,
    all: &'scope Selection,
    /// For a run with an empty trace input.
    plain: RunOptions<'scope>,
    server: RefCell<Option<Server<'scope>>>,
}

impl Series<'_, '_> {
    fn run_all(&self, runs: &[(&Selection, RunOptions<'_>)]) -> Option<Vec<RunResult>> {
        let mut results = Vec::new();
        let mut to_confirm = Selection::default();
        for &(selection, options) in runs {
            let result = self.run(selection, options);
            let failed = result.with_status(Status::Failed);
            let failed: Vec<_> = failed.map(|it| TestFilter::from(&it.test)).collect();
            if matches!(result.ending, Ending::NoTool(_) | Ending::NotStarted(_)) {
                break;
            }
            // Tests that a fork leaves hanging would do so in every run, so this cannot wait.
            let has_other_trouble = !result.is_normal() || !result.broken.is_empty();
            if failed.is_empty() && has_other_trouble && !self.passes(selection) {
                return None;
            }
            to_confirm.extend(failed);
            results.push(result);
        }
        (to_confirm.is_empty() || self.passes(&to_confirm)).then_some(results)
    }

    fn passes(&self, selection: &Selection) -> bool {
        let result = self.run(selection, self.plain);
        result.is_normal()
            && result.broken.is_empty()
            && !result.records().is_empty()
            && result.with_status(Status::Failed).next().is_none()
    }

    fn run(&self, selection: &Selection, options: RunOptions<'_>) -> RunResult {
        if self.server.borrow().as_ref().is_none_or(Server::has_ended) {
            // The command that would run all the tests is the one that loads them.
            self.through(&|job| self.start(job), self.all, self.plain);
        }
        self.through(&|job| self.request(job), selection, options)
    }

    /// Has the runner go through a run as usual, with its command handed to `launch`.
    fn through(
        &self,
        launch: &dyn Fn(&Job) -> End,
        selection: &Selection,
        options: RunOptions<'_>,
    ) -> RunResult {
        let launch = |job: &Job| {
            let started = Instant::now();
            Outcome {
                end: launch(job),
                output: String::new(),
                elapsed: started.elapsed(),
            }
        };
        let suite = &self.invocation.suite;
        let mut session = Session::new(suite, self.workspace, self.tree, selection, options);
        session.server = Some(&launch);
        session.begin(self.invocation);
        if trace::open(&mut session, options.trace_input.unwrap_or_default()).is_some() {
            suite.runner().run(&mut session);
        }
        session.finish()
    }

    /// The server's first step is to load. It makes no run, so there is no status to give.
    fn start(&self, job: &Job) -> End {
        let mut whole = job.clone();
        whole.limits.timeout = self.invocation.suite.timeout();
        whole.limits.idle = None;
        *self.server.borrow_mut() = Server::start(self.scope, self.workspace, whole).ok();
        self.request(job);
        End::Cancelled
    }

    fn request(&self, job: &Job) -> End {
        let mut server = self.server.borrow_mut();
        match server.as_mut().map(|it| it.step(job.limits.timeout)) {
            Some(end @ (End::Exited(_) | End::TimedOut)) => end,
            // Earlier runs may have used up the memory, so this one cannot be blamed.
            _ => End::Cancelled,
        }
    }
}
