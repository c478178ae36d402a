//! `shipmoor harness install` and `uninstall`. If one agent's file is refused, no file is touched.

use std::env;
use std::path::Path;

use shipmoor_harness::settings::{self, Pending, Presence};
use shipmoor_harness::{CodingAgent, Store};

use super::status;
use crate::args::coding_agents::CodingAgents;
use crate::exit::{Exit, Failure, Outcome};
use crate::ui;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Whose settings to edit
    #[arg(ignore_case = true, value_parser = CodingAgents::parser())]
    agent: CodingAgents,
}

pub(super) fn install(root: &Path, args: &Args) -> Outcome {
    let agents = &args.agent.0;
    let program = program();
    let edit = |agent| settings::install(root, agent, &program);
    write(
        root,
        agents,
        edit,
        ["Added the hooks to", "The hooks are already in"],
    )?;
    if agents.contains(&CodingAgent::Codex) {
        ui::note("Codex runs no hook until you trust it: start `codex` here and open /hooks");
    }
    if agents.contains(&CodingAgent::Aider)
        && settings::presence(root, CodingAgent::Aider)? != Presence::Installed
    {
        ui::note(
            "Aider runs one linter a language, \
             so those that have your own `lint-cmd` are not scanned",
        );
    }
    match status::describe_mode(root) {
        Ok(mode) => ui::print(&mode)?,
        Err(failure) => failure.print(),
    }
    Ok(Exit::Success)
}

pub(super) fn uninstall(root: &Path, args: &Args) -> Outcome {
    let agents = &args.agent.0;
    write(
        root,
        agents,
        |agent| settings::uninstall(root, agent),
        ["Removed the hooks from", "No hooks are in"],
    )?;
    Ok(Exit::Success)
}

fn write(
    root: &Path,
    agents: &[CodingAgent],
    edit: impl Fn(CodingAgent) -> Result<Pending, shipmoor_harness::Error>,
    [changed, unchanged]: [&str; 2],
) -> Result<(), Failure> {
    let store = Store::of(root)?;
    let edits = agents
        .iter()
        .map(|agent| edit(*agent))
        .collect::<Result<Vec<_>, _>>()?;
    for (agent, edit) in agents.iter().zip(edits) {
        let done = if edit.write(&store)? {
            changed
        } else {
            unchanged
        };
        ui::print(&format!("{done} {}\n", agent.settings_file()))?;
    }
    Ok(())
}

/// The bare name works for a whole team, but an agent passes over a hook that it cannot find.
fn program() -> String {
    match env::current_exe() {
        Ok(path) if which::which("shipmoor").is_err() => {
            ui::note(
                "`shipmoor` is not on PATH, \
                 so the hooks name it by a path that only this machine has",
            );
            path.to_string_lossy().into_owned()
        }
        _ => "shipmoor".to_owned(),
    }
}
