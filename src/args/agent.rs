//! The flags that choose and confine an agent.

use std::path::PathBuf;
use std::time::Duration;

use shipmoor_agent::{Agent, Error, Options, Role, Spec, Subject, Transcript};
use shipmoor_core::change::Change;
use shipmoor_core::config::Loaded;
use shipmoor_core::{Diagnose, output};
use shipmoor_sandbox::Launcher;

use crate::exit::Failure;
use crate::ui;

/// A day. More would be a slip, and could overflow a deadline.
const LONGEST_TIMEOUT: u64 = 86_400;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "The agent")]
pub(crate) struct AgentArgs {
    /// A preset (claude; for a review also codex or cursor), with any flags, or a command [default:
    /// review.agent]
    #[arg(long, value_name = "AGENT")]
    pub(crate) agent: Option<String>,
    /// The model that the agent should use [default: agent.model, or the agent's own]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Write each masked prompt and answer to this file; no cached answer is used
    #[arg(long, value_name = "FILE")]
    pub(crate) transcript: Option<PathBuf>,
    /// Let the agent read this file or folder too
    #[arg(long, value_name = "PATH")]
    agent_read: Vec<PathBuf>,
    /// Let the agent write to this file or folder too
    #[arg(long, value_name = "PATH")]
    agent_write: Vec<PathBuf>,
    /// The longest that one call may take [default: 120 for the judge, 300 for a review]
    #[arg(long, value_name = "SECONDS")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=LONGEST_TIMEOUT))]
    agent_timeout: Option<u64>,
    /// Run the agent with your own rights: it can read and change the repository and reach any host
    #[arg(long)]
    agent_unconfined: bool,
}

impl AgentArgs {
    /// The reviewing agent, if one is named.
    pub(crate) fn reviewer(
        &self,
        subject: Subject<'_>,
        loaded: &Loaded,
    ) -> Result<Option<Agent>, Failure> {
        let resolve = |spec| self.resolve(spec, Role::Review, subject, loaded, None);
        Ok(self.spec(loaded).map(resolve).transpose()?)
    }

    /// The judge, if one is named and not turned off. `sign_key` is a file that it must never read.
    pub(crate) fn judge(
        &self,
        change: &Change,
        loaded: &Loaded,
        floor_only: bool,
        sign_key: Option<PathBuf>,
    ) -> Result<Option<Agent>, Failure> {
        let spec = self.spec(loaded);
        if floor_only {
            if spec.is_some() {
                ui::warning("an agent is configured, but --floor-only turns the judge off");
            }
            return Ok(None);
        }
        let resolve =
            |spec| self.resolve(spec, Role::Judge, Subject::Change(change), loaded, sign_key);
        let error = match spec.map_or(Err(Error::NoneNamed), resolve) {
            Ok(agent) => return Ok(Some(agent)),
            Err(error) => error,
        };
        let is_optional = !loaded.config.judge.required;
        match error {
            Error::NoneNamed if is_optional => Ok(None),
            Error::Offline if is_optional => {
                ui::warning("an agent is configured, but SHIPMOOR_OFFLINE turns the judge off");
                Ok(None)
            }
            Error::NoJudgePreset(_) if self.agent.is_some() => Err(error.into()),
            // The key is shared with reviews, so a value that cannot judge must not fail the check.
            Error::NoJudgePreset(_) if is_optional => {
                let fix = error.fix().unwrap_or_default();
                ui::warning(&format!(
                    "review.agent cannot judge, so the tests and the scan decide alone: {error}; {fix}"
                ));
                Ok(None)
            }
            // The check goes on without a judge that cannot run, and its report says why.
            Error::NoneNamed
            | Error::Offline
            | Error::NoJudgePreset(_)
            | Error::NotFound(_)
            | Error::NotInBase(_)
            | Error::Untrusted { .. } => Ok(Some(Agent::unavailable(
                spec.map_or("none", Spec::text),
                &error,
            ))),
            _ => Err(error.into()),
        }
    }

    /// Whether the flag or the config names an agent.
    pub(crate) fn is_named(&self, loaded: &Loaded) -> bool {
        self.spec(loaded).is_some()
    }

    /// Writes the `--transcript` file, if one was asked for. With no agent it has no calls.
    pub(crate) fn write_transcript(&self, agent: Option<&Agent>) -> Result<(), Failure> {
        if let Some(path) = &self.transcript {
            let transcript = agent
                .map(Agent::transcript)
                .unwrap_or_else(|| Transcript::new("none".into(), None));
            output::write(path, transcript.json().as_bytes())?;
        }
        Ok(())
    }

    fn spec<'a>(&'a self, loaded: &'a Loaded) -> Option<Spec<'a>> {
        if let Some(text) = &self.agent {
            return Some(Spec::Flag(text));
        }
        let text = loaded.config.review.agent.as_ref()?;
        Some(Spec::Config(text, loaded))
    }

    /// The config's model is for the config's agent, or for any if it names none. A model that the
    /// agent's own words name comes before it.
    fn model(&self, spec: Spec<'_>, loaded: &Loaded) -> Option<String> {
        if self.model.is_some() {
            return self.model.clone();
        }
        let program = spec.text().split_whitespace().next();
        if let Some(configured) = &loaded.config.review.agent
            && configured.split_whitespace().next() != program
        {
            return None;
        }
        let mut words = spec.text().split([' ', '=']);
        if words.any(|word| matches!(word, "--model" | "-m")) {
            return None;
        }
        loaded.config.agent.model.clone()
    }

    fn resolve(
        &self,
        spec: Spec<'_>,
        role: Role,
        subject: Subject<'_>,
        loaded: &Loaded,
        secret: Option<PathBuf>,
    ) -> Result<Agent, Error> {
        let options = Options {
            read: self.agent_read.clone(),
            write: self.agent_write.clone(),
            secrets: secret.into_iter().collect(),
            allow_hosts: loaded.config.agent.allow_hosts.clone(),
            env: loaded.config.agent.env.clone(),
            model: self.model(spec, loaded),
            timeout: self.agent_timeout.map(Duration::from_secs),
            unconfined: self.agent_unconfined,
            keeps_transcript: self.transcript.is_some(),
        };
        let agent = Agent::resolve(spec, role, &options, &Launcher::current(), subject)?;
        for notice in agent.notices() {
            ui::note(notice);
        }
        if self.agent_unconfined {
            ui::warning(
                "--agent-unconfined: the agent runs with your own rights, on text from the change",
            );
        }
        Ok(agent)
    }
}
