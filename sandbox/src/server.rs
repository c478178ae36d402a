//! A confined process that stays, and does one step for each request.
//!
//! It reads step numbers from the pipe `steps`, and answers each by writing a status and a newline
//! to `step-N.status`. Both lie in the scratch folder.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use nix::sys::stat::Mode;

use crate::{End, Job, Outcome, Workspace};

const POLL: Duration = Duration::from_millis(2);

/// Everything that it started ends when it is dropped.
pub struct Server<'scope> {
    workspace: &'scope Workspace,
    steps: File,
    count: usize,
    cancel: Arc<AtomicBool>,
    /// The confined process, until it has ended; then how it did.
    state: Result<ScopedJoinHandle<'scope, Outcome>, End>,
}

impl<'scope> Server<'scope> {
    /// The limits of `job` hold for all the steps together.
    pub fn start(
        scope: &'scope Scope<'scope, '_>,
        workspace: &'scope Workspace,
        job: Job,
    ) -> io::Result<Self> {
        let pipe = workspace.scratch().join("steps");
        fs::remove_file(&pipe).ok();
        nix::unistd::mkfifo(&pipe, Mode::S_IRUSR | Mode::S_IWUSR)?;
        // Opened for reading too, so that this does not wait for the process.
        let steps = File::options().read(true).write(true).open(pipe)?;
        let cancel = Arc::new(AtomicBool::new(false));
        let cancelled = Arc::clone(&cancel);
        let thread = thread::Builder::new()
            .spawn_scoped(scope, move || workspace.run_until(&job, &cancelled))?;
        Ok(Self {
            workspace,
            steps,
            count: 0,
            cancel,
            state: Ok(thread),
        })
    }

    /// How the files of the next step are named, before their extension.
    pub(crate) fn next_step(&self) -> String {
        format!("step-{}", self.count + 1)
    }

    /// Asks for a step and waits for its status. Reaching `timeout` ends the process.
    pub fn step(&mut self, timeout: Duration) -> End {
        let status_file = format!("{}.status", self.next_step());
        self.count += 1;
        // An earlier server in this workspace may have left one.
        fs::remove_file(self.workspace.scratch().join(&status_file)).ok();
        match writeln!(self.steps, "{}", self.count) {
            Ok(()) => self.wait(&status_file, Instant::now() + timeout),
            Err(error) => End::SetupFailed(error.to_string()),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.state.is_err()
    }

    fn wait(&mut self, status_file: &str, deadline: Instant) -> End {
        loop {
            if let Some(status) = self.status(status_file) {
                return End::Exited(status);
            }
            match &self.state {
                Err(end) => return end.clone(),
                Ok(thread) if thread.is_finished() => self.stop(),
                Ok(_) if Instant::now() >= deadline => {
                    self.stop();
                    return End::TimedOut;
                }
                Ok(_) => thread::sleep(POLL),
            }
        }
    }

    fn status(&self, name: &str) -> Option<i32> {
        let file = self.workspace.open_scratch(name).ok()?;
        let text = io::read_to_string(file.take(8)).ok()?;
        text.strip_suffix('\n')?.parse().ok()
    }

    fn stop(&mut self) {
        self.cancel.store(true, Ordering::Relaxed);
        let state = std::mem::replace(&mut self.state, Err(End::Cancelled));
        self.state = Err(match state.map(|thread| thread.join()) {
            // Its own status is not that of the step that it was doing.
            Ok(Ok(Outcome {
                end: End::Exited(_),
                output,
                ..
            })) => End::SetupFailed(format!("the process in the sandbox left early. {output}")),
            Ok(Ok(outcome)) => outcome.end,
            Ok(Err(_)) => End::SetupFailed("the thread that ran it panicked".to_owned()),
            Err(end) => end,
        });
    }
}

impl Drop for Server<'_> {
    fn drop(&mut self) {
        self.stop();
    }
}
