//! The commands of one run: they share a workspace, a clock and the [`RunResult`] being gathered.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;
use std::time::{Duration, Instant};

use shipmoor_core::files::{self, Content, Files};
use shipmoor_core::mask::mask;
use shipmoor_core::{escape, limits, text};
use shipmoor_sandbox::{End, Job, Limits, Outcome, Shell, Workspace};

use crate::suite::Invocation;
use crate::{Ending, Role, RunResult, Selection, Status, Suite, script, trace};

/// How one run differs from the suite's usual one.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunOptions<'a> {
    /// When everything must have ended, building included.
    pub deadline: Option<Instant>,
    /// How long the tests may take once they are built. Old code under a new test can hang or swell,
    /// so this also lowers the memory limit.
    pub test_timeout: Option<Duration>,
    /// What the code under test finds in `$SHIPMOOR_TRACE/input`. What it then appends to `output`
    /// there comes back as [`RunResult::trace`].
    pub trace_input: Option<&'a str>,
    /// One failure is all that is wanted, so a runner may stop there.
    pub fail_fast: bool,
}

const LOGGED_BYTES: usize = 2000;
const SHORT_RUN_MEMORY: u64 = 2 << 30;
/// A hung test should not cost the whole default time-out. A suite that sets its own may wait as it likes.
const LONGEST_SILENCE: Duration = Duration::from_secs(65);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Build,
    /// Its exit status is the run's.
    Test,
    /// The same, for a runner that builds first and times the tests itself.
    BuildAndTest,
}

/// A command that really exited.
pub(crate) struct Exit {
    pub(crate) code: i32,
    pub(crate) output: String,
}

pub(crate) struct Session<'a> {
    pub(crate) suite: &'a Suite,
    pub(crate) tree: &'a Files,
    pub(crate) selection: &'a Selection,
    /// The files whose tests may be skipped, although the selection is everything.
    pub(crate) left_out: BTreeSet<String>,
    pub(crate) run: RunResult,
    pub(crate) test_timeout: Option<Duration>,
    pub(crate) fail_fast: bool,
    pub(crate) trace_input: Option<&'a str>,
    /// The lines of the suite's `command` before and after the one that starts the runner.
    lines_before: &'a [String],
    lines_after: &'a [String],
    /// The output of a test program that failed though none of its tests did.
    failure_outside_tests: Option<String>,
    pub(crate) workspace: &'a Workspace,
    /// Where the suite has services: the sandbox that they run in, which every command then shares.
    pub(crate) shell: Option<Shell<'a>>,
    /// In a series: what takes the runner's command, in place of a new process.
    pub(crate) server: Option<&'a dyn Fn(&Job) -> Outcome>,
    paths: OnceCell<Vec<String>>,
    started: Instant,
    deadline: Instant,
}

impl<'a> Session<'a> {
    pub(crate) fn new(
        suite: &'a Suite,
        workspace: &'a Workspace,
        tree: &'a Files,
        selection: &'a Selection,
        options: RunOptions<'a>,
    ) -> Self {
        let started = Instant::now();
        let deadline = options
            .deadline
            .into_iter()
            .fold(started + suite.timeout(), Instant::min);
        Self {
            suite,
            tree,
            selection,
            left_out: BTreeSet::new(),
            run: RunResult::default(),
            test_timeout: options.test_timeout,
            fail_fast: options.fail_fast,
            trace_input: options.trace_input,
            lines_before: &[],
            lines_after: &[],
            failure_outside_tests: None,
            workspace,
            shell: None,
            server: None,
            paths: OnceCell::new(),
            started,
            deadline,
        }
    }

    /// Makes what follows use one line of the suite's `command`.
    pub(crate) fn begin(&mut self, invocation: &'a Invocation) {
        self.suite = &invocation.suite;
        self.lines_before = &invocation.lines_before;
        // What follows the runner, such as a coverage report, expects every test to have run.
        if self.selection.is_everything() {
            self.lines_after = &invocation.lines_after;
        }
    }

    /// Goes back to the suite as a whole.
    pub(crate) fn end_invocations(&mut self, suite: &'a Suite) {
        self.suite = suite;
        self.lines_before = &[];
        self.lines_after = &[];
    }

    /// Runs the shell `command` with `arguments` after it, and its output in the scratch file `log` if one is
    /// named. `None` if it did not really exit; the run's ending then says why.
    pub(crate) fn exec(
        &mut self,
        step: Step,
        command: &str,
        arguments: &[String],
        log: Option<&str>,
    ) -> Option<Exit> {
        let merge = if log.is_some() { "exec 2>&1\n" } else { "" };
        let mut lines = self.lines_before.to_vec();
        lines.push(format!("{command} {}", escape::shell_command(arguments)));
        if step != Step::Build {
            lines.extend_from_slice(self.lines_after);
        }
        let script = script::strict(lines.join("\n").trim_end());
        let link = self.trace_input.map_or("", |_| trace::LINK);
        let mut job = self.job(&format!("{merge}{link}{script}"));
        if self.trace_input.is_some() {
            let folder = self.workspace.scratch().to_string_lossy().into_owned();
            job.env.push(("SHIPMOOR_TRACE".to_owned(), folder));
        }
        job.stdout = log.map(str::to_owned);
        if let Some(timeout) = self.test_timeout.filter(|_| step == Step::Test) {
            job.limits.timeout = job.limits.timeout.min(timeout);
            job.limits.memory = SHORT_RUN_MEMORY;
        }
        let outcome = self.launch(&job);
        let output = log.map_or(outcome.output, |log| self.tail_of(log));
        match exit_code(&outcome.end, job.limits.timeout) {
            Ok(code) => {
                if step != Step::Build {
                    self.run.exited(code, &output);
                }
                Some(Exit { code, output })
            }
            Err(ending) => {
                self.run.end(ending, &output);
                None
            }
        }
    }

    /// The shell `script` in the suite's folder, with its tools, its variables and the time left.
    pub(crate) fn job(&self, script: &str) -> Job {
        let has_own_timeout = self.suite.config.timeout.is_some();
        let limits = Limits {
            timeout: self.deadline.saturating_duration_since(Instant::now()),
            idle: (!has_own_timeout).then_some(LONGEST_SILENCE),
            ..Limits::default()
        };
        Job {
            dir: self.suite.dir.clone(),
            env: self.suite.env(),
            limits,
            ..Job::new(["sh", "-c", &(self.tools_on_path() + script)])
        }
    }

    /// Runs `job`, and leaves it to the caller to say what its end means for the run.
    pub(crate) fn launch(&mut self, job: &Job) -> Outcome {
        let outcome = match (self.server, &mut self.shell) {
            (Some(server), _) => server(job),
            (None, Some(shell)) => shell.run(job),
            (None, None) => self.workspace.run(job),
        };
        let script = job.argv.last().map_or("", String::as_str);
        tracing::debug!(
            command = %mask(script).shortened(LOGGED_BYTES).quoted(),
            seconds = outcome.elapsed.as_secs_f32(),
            end = %outcome.end,
            "executed"
        );
        outcome
    }

    /// Notes that a test program failed after all its tests had reported, and none had failed.
    pub(crate) fn fail_outside_tests(&mut self, output: &str) {
        self.failure_outside_tests
            .get_or_insert_with(|| output.to_owned());
    }

    /// Removes a report that has been read, so that it cannot pass for that of a later command.
    pub(crate) fn discard(&self, name: &str) {
        std::fs::remove_file(self.scratch(name)).ok();
    }

    /// The text of a file of the tree; empty if there is none.
    pub(crate) fn read(&self, path: &str) -> String {
        let content = self.tree.read(path).ok();
        content.and_then(Content::text).unwrap_or_default()
    }

    /// The path of a scratch file, as commands see it.
    pub(crate) fn scratch(&self, name: &str) -> String {
        self.workspace
            .scratch()
            .join(name)
            .to_string_lossy()
            .into_owned()
    }

    /// Writes a scratch file and gives its path. A file that is there already is never written through.
    pub(crate) fn provide(&mut self, name: &str, content: &str) -> Option<String> {
        let path = self.scratch(name);
        let written = shipmoor_core::output::replace(Path::new(&path), content.as_bytes());
        written
            .inspect_err(|error| {
                self.run.end(
                    Ending::NotStarted(format!("could not be set up: {error}")),
                    "",
                )
            })
            .ok()
            .map(|()| path)
    }

    /// A report in the scratch folder; `None` if it is missing or past the limit.
    pub(crate) fn report(&mut self, name: &str) -> Option<impl BufRead + use<>> {
        let file = self.workspace.open_scratch(name).ok()?;
        if file.metadata().ok()?.len() > limits::TEST_REPORT_BYTES {
            self.run.end(
                Ending::Limit("wrote a report larger than the limit of 256 MiB".to_owned()),
                "",
            );
            return None;
        }
        Some(BufReader::new(file))
    }

    /// The lines of a report, however they are encoded.
    pub(crate) fn report_lines(&mut self, name: &str) -> impl Iterator<Item = String> + use<> {
        let lines = self
            .report(name)
            .into_iter()
            .flat_map(|report| report.split(b'\n').map_while(io::Result::ok));
        lines.map(|line| String::from_utf8_lossy(&line).into_owned())
    }

    pub(crate) fn root(&self) -> &'a Path {
        self.workspace.root()
    }

    /// A path that the runner printed, absolute or from the suite's folder, from the repository's root.
    pub(crate) fn relative(&self, path: &str) -> String {
        match Path::new(path).strip_prefix(self.root()) {
            Ok(inner) => inner.to_string_lossy().into_owned(),
            Err(_) if path.starts_with('/') || path.is_empty() => path.to_owned(),
            Err(_) => files::join(&self.suite.dir, path.trim_start_matches("./")),
        }
    }

    /// Every file of the tree.
    pub(crate) fn paths(&self) -> &[String] {
        self.paths
            .get_or_init(|| self.tree.paths().unwrap_or_default())
    }

    /// The selected files that hold tests, from the suite's folder.
    pub(crate) fn selected_modules(&self) -> Vec<String> {
        let wanted = self.paths().iter().filter(|path| {
            self.selection.has_path(path)
                || self.selection.reaches(path) && self.suite.role(path) == Role::Module
        });
        wanted
            .filter_map(|path| self.suite.inside(path))
            .map(str::to_owned)
            .collect()
    }

    pub(crate) fn finish(mut self) -> RunResult {
        // A failed test or file explains the exit status, which would otherwise be this failure's only sign.
        if let Some(output) = &self.failure_outside_tests
            && (self.run.with_status(Status::Failed).next().is_some()
                || !self.run.broken.is_empty())
        {
            let reason = "failed outside its tests".to_owned();
            self.run.end(Ending::CutShort(reason), output);
        }
        if !self.selection.is_everything() || !self.left_out.is_empty() {
            self.run.keep(|test| self.selection.covers(test));
            // Some runners fail when they are left with nothing to run.
            if self.run.records().is_empty() && self.run.broken.is_empty() {
                self.run.exit_code = None;
            }
        }
        self.run.merge_repeats();
        if self.trace_input.is_some() {
            self.run.trace = trace::read(&mut self);
        }
        self.run.elapsed = self.started.elapsed();
        self.run
    }

    /// Puts the project's own tools first, as `npm test` and an activated virtual environment would.
    fn tools_on_path(&self) -> String {
        let folders = self.suite.tool_folders(self.tree.root());
        folders
            .iter()
            .rev()
            .map(|bin| self.root().join(bin))
            .map(|bin| format!("PATH={}:$PATH\n", escape::shell(&bin.to_string_lossy())))
            .collect()
    }

    /// The end of a scratch file.
    pub(crate) fn tail_of(&self, log: &str) -> String {
        let mut tail = Vec::new();
        if let Ok(mut file) = self.workspace.open_scratch(log) {
            // A short file cannot seek that far back, and is read from its start.
            file.seek(io::SeekFrom::End(-(1 << 18))).ok();
            file.read_to_end(&mut tail).ok();
        }
        text::decode(&tail).into_owned()
    }
}

/// The status of a real exit. A shell reports a missing tool as 126 or 127, and a child's signal above 128.
fn exit_code(end: &End, timeout: Duration) -> Result<i32, Ending> {
    match end {
        End::Exited(126 | 127) => Err(Ending::NoTool(format!(
            "{end}: a tool is missing or cannot be executed"
        ))),
        End::Exited(code @ 129..=159) => {
            Err(Ending::CutShort(End::Signalled(code - 128).to_string()))
        }
        End::Exited(code) => Ok(*code),
        End::Signalled(_) => Err(Ending::CutShort(end.to_string())),
        End::TimedOut => Err(Ending::Limit(format!(
            "timed out after {:.0} s",
            timeout.as_secs_f64()
        ))),
        End::ToolMissing(_) => Err(Ending::NoTool(end.to_string())),
        End::SetupFailed(_) | End::Cancelled => Err(Ending::NotStarted(end.to_string())),
        _ => Err(Ending::Limit(end.to_string())),
    }
}
