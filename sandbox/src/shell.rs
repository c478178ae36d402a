//! Several commands in one confinement, so that a service which one starts is there for the next.

use std::io;
use std::thread::Scope;
use std::time::Instant;

use shipmoor_core::{escape, output};

use crate::streams::Excerpt;
use crate::{End, Job, Outcome, Server, Workspace};

/// A [`Server`] whose steps are scripts in the scratch folder.
const LOOP: &str = r#"while read -r step; do
  sh "$1/step-$step" </dev/null >"$1/step-$step.log" 2>&1
  echo $? >"$1/step-$step.status"
done <"$1/steps""#;

/// Everything that it started ends when it is dropped.
pub struct Shell<'scope> {
    workspace: &'scope Workspace,
    env: Vec<(String, String)>,
    server: Server<'scope>,
}

impl<'scope> Shell<'scope> {
    /// The variables, limits and identity of `whole` hold for all the commands together.
    pub fn start(
        scope: &'scope Scope<'scope, '_>,
        workspace: &'scope Workspace,
        whole: Job,
    ) -> io::Result<Self> {
        let scratch = workspace.scratch().to_string_lossy();
        let job = Job {
            argv: ["sh", "-c", LOOP, "sh", &scratch].map(str::to_owned).into(),
            ..whole
        };
        Ok(Self {
            workspace,
            env: job.env.clone(),
            server: Server::start(scope, workspace, job)?,
        })
    }

    /// Of the job's limits only its time-out is used, and reaching that ends the shell.
    pub fn run(&mut self, job: &Job) -> Outcome {
        let started = Instant::now();
        let step = self.server.next_step();
        let end = match self.write_script(&step, job) {
            Ok(()) => self.server.step(job.limits.timeout),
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

    fn write_script(&self, step: &str, job: &Job) -> io::Result<()> {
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
        output::replace(&scratch.join(step), script.as_bytes())
    }
}
