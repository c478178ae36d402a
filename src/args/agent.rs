//! The flags that choose and confine an agent.

use std::path::PathBuf;
use std::time::Duration;

use shipmoor_agent::{Agent, Error, Options, Role, Spec, Subject};
use shipmoor_core::Diagnose;
use shipmoor_core::change::Change;
use shipmoor_core::config::Loaded;
use shipmoor_sandbox::Launcher;

use crate::exit::Failure;
use crate::ui;

/// A day. More would be a slip, and could overflow a deadline.
const LONGEST_TIMEOUT: u64 = 86_400;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "The agent")]
pub(crate) struct AgentArgs {
    /// A preset (claude; for a review also codex or cursor) or a command [default: review.agent]
    #[arg(long, value_name = "AGENT")]
    pub(crate) agent: Option<String>,
    /// Let the agent read this file or folder too
    #[arg(long, value_name = "PATH")]
    agent_read: Vec<PathBuf>,
    /// Let the agent write to this file or folder too
    #[arg(long, value_name = "PATH")]
    agent_write: Vec<PathBuf>,
    /// The longest that one call may take [default: 120 for the judge, 300 for a review]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=LONGEST_TIMEOUT))]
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
        let Some(spec) = self.spec(loaded) else {
            return Ok(None);
        };
        let is_offline = std::env::var("SHIPMOOR_OFFLINE")
            .is_ok_and(|value| !matches!(&*value, "" | "0" | "false"));
        if floor_only || is_offline {
            let switch = if floor_only {
                "--floor-only"
            } else {
                "SHIPMOOR_OFFLINE"
            };
            ui::warning(&format!(
                "an agent is configured, but {switch} turns the judge off"
            ));
            return Ok(None);
        }
        match self.resolve(spec, Role::Judge, Subject::Change(change), loaded, sign_key) {
            // The key is shared with reviews, so a value that cannot judge must not fail the check.
            Err(error @ (Error::NoJudgePreset(_) | Error::NotInBase(_)))
                if self.agent.is_none() =>
            {
                let fix = error.fix().unwrap_or_default();
                ui::warning(&format!(
                    "review.agent cannot judge, so the floor decides alone: {error}; {fix}"
                ));
                Ok(None)
            }
            resolved => Ok(Some(resolved?)),
        }
    }

    fn spec<'a>(&'a self, loaded: &'a Loaded) -> Option<Spec<'a>> {
        let configured = || {
            loaded
                .config
                .review
                .agent
                .as_deref()
                .map(|text| Spec::Config(text, loaded))
        };
        self.agent.as_deref().map(Spec::Flag).or_else(configured)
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
            timeout: self.agent_timeout.map(Duration::from_secs),
            unconfined: self.agent_unconfined,
        };
        let agent = Agent::resolve(spec, role, &options, &Launcher::current(), subject)?;
        agent.notices().iter().for_each(|notice| ui::note(notice));
        if let Some(defect) = agent.defect() {
            ui::warning(&format!("{defect}, so the floor decides alone"));
        } else if self.agent_unconfined {
            ui::warning(
                "--agent-unconfined: the agent runs with your own rights, on text from the change",
            );
        }
        Ok(agent)
    }
}
