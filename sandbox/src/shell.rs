//! Several commands in one confinement, so that a server which one starts is there for the next.
//!
//! A shell in the sandbox reads step numbers from a pipe, runs each step's script, and writes its
//! status to a file. All of these lie in the scratch folder.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use nix::sys::stat::Mode;
use shipmoor_core::{escape, output};

use crate::streams::Excerpt;
use crate::{End, Job, Outcome, Workspace};

const LOOP: &str = r#"while read -r step; do
  sh "$1/step-$step" </dev/null >"$1/step-$step.log" 2>&1
  echo $? >"$1/step-$step.status"
done <"$1/steps""#;

const POLL: Duration = Duration::from_millis(10);

/// Everything that it started ends when it is dropped.
pub struct Shell<'scope> {
    workspace: &'scope Workspace,
    env: Vec<(String, String)>,
    steps: File,
    count: usize,
    cancel: Arc<AtomicBool>,
    /// The confined shell, until it has ended; then how it did.
    state: Result<ScopedJoinHandle<'scope, Outcome>, End>,
}

impl<'scope> Shell<'scope> {
    /// The variables, limits and identity of `whole` hold for all the commands together.
    pub fn start(
        scope: &'scope Scope<'scope, '_>,
        workspace: &'scope Workspace,
        whole: Job,
    ) -> io::Result<Self> {
        let pipe = workspace.scratch().join("steps");
        nix::unistd::mkfifo(&pipe, Mode::S_IRUSR | Mode::S_IWUSR)?;
        // Opened for reading too, so that this does not wait for the shell.
        let steps = File::options().read(true).write(true).open(pipe)?;
        let scratch = workspace.scratch().to_string_lossy();
        let job = Job {
            argv: ["sh", "-c", LOOP, "sh", &scratch].map(str::to_owned).into(),
            ..whole
        };
        let env = job.env.clone();
        let cancel = Arc::new(AtomicBool::new(false));
        let cancelled = Arc::clone(&cancel);
        let thread = thread::Builder::new()
            .spawn_scoped(scope, move || workspace.run_until(&job, &cancelled))?;
        Ok(Self {
            workspace,
            env,
            steps,
            count: 0,
            cancel,
            state: Ok(thread),
        })
    }

    /// Of the job's limits only its time-out is used, and reaching that ends the shell.
    pub fn run(&mut self, job: &Job) -> Outcome {
        let started = Instant::now();
        self.count += 1;
        let step = format!("step-{}", self.count);
        let end = match self.request(&step, job) {
            Ok(()) => self.wait(&step, started + job.limits.timeout),
            Err(error) => End::SetupFailed(error.to_string()),
        };
        let mut output = Excerpt::default();
        if let Ok(mut log) = self.workspace.open_scratch(&format!("{step}.log")) {
            io::copy(&mut log, &mut output).ok();
        }
        Outcome {
            end,
            output: output.text(),
            elapsed: started.elapsed(),
        }
    }

    fn request(&mut self, step: &str, job: &Job) -> io::Result<()> {
        let scratch = self.workspace.scratch();
        let dir = self.workspace.root().join(&job.dir);
        let mut command = vec!["env".to_owned()];
        let own = job.env.iter().filter(|pair| !self.env.contains(pair));
        command.extend(own.map(|(name, value)| format!("{name}={value}")));
        command.extend_from_slice(&job.argv);
        let mut script = format!(
            "cd {} && exec {}",
            escape::shell(&dir.to_string_lossy()),
            escape::shell_command(&command)
        );
        if let Some(name) = &job.stdout {
            script += &format!(" >{}", escape::shell(&scratch.join(name).to_string_lossy()));
        }
        output::replace(&scratch.join(step), script.as_bytes())?;
        writeln!(self.steps, "{}", self.count)
    }

    fn wait(&mut self, step: &str, deadline: Instant) -> End {
        loop {
            if let Some(status) = self.status(step) {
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

    fn status(&self, step: &str) -> Option<i32> {
        let file = self.workspace.open_scratch(&format!("{step}.status"));
        let text = io::read_to_string(file.ok()?.take(8)).ok()?;
        text.strip_suffix('\n')?.parse().ok()
    }

    fn stop(&mut self) {
        self.cancel.store(true, Ordering::Relaxed);
        let state = std::mem::replace(&mut self.state, Err(End::Cancelled));
        self.state = Err(match state.map(|thread| thread.join()) {
            // The shell's own status is not that of the command that it was running.
            Ok(Ok(Outcome {
                end: End::Exited(_),
                output,
                ..
            })) => End::SetupFailed(format!("the shell in the sandbox left early. {output}")),
            Ok(Ok(outcome)) => outcome.end,
            Ok(Err(_)) => End::SetupFailed("the thread that ran it panicked".to_owned()),
            Err(end) => end,
        });
    }
}

impl Drop for Shell<'_> {
    fn drop(&mut self) {
        self.stop();
    }
}
