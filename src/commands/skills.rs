//! `shipmoor skills`.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use shipmoor_claim::report::word;
use shipmoor_core::git::Repo;
use shipmoor_harness::CodingAgent;
use shipmoor_harness::skills::{self, State};

use crate::args::coding_agents::CodingAgents;
use crate::exit::{Exit, Failure, Outcome};
use crate::ui::{self, BOLD};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write the skills into this repository, or bring them up to date
    Install(EditArgs),
    /// Remove them
    Uninstall(EditArgs),
    /// Show each skill, and which agents have it
    List {
        /// Whose skills to look at
        #[arg(default_value = "all", ignore_case = true, value_parser = CodingAgents::parser())]
        agent: CodingAgents,
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
struct EditArgs {
    /// Whose skills to change; Codex and Cursor share theirs
    #[arg(ignore_case = true, value_parser = CodingAgents::parser())]
    agent: CodingAgents,
    /// Do so even to a skill that was edited
    #[arg(long)]
    force: bool,
}

pub(crate) fn run(args: Args) -> Outcome {
    let root = root()?;
    match args.action {
        Action::Install(args) => edit(&root, args, true)?,
        Action::Uninstall(args) => edit(&root, args, false)?,
        Action::List { agent, json } => list(&root, &agent.0, json)?,
    }
    Ok(Exit::Success)
}

/// Skills are of use outside git too.
fn root() -> Result<PathBuf, shipmoor_core::Error> {
    match Repo::discover(Path::new(".")) {
        Err(shipmoor_core::Error::NoRepository(here)) => Ok(here),
        found => Ok(found?.root().to_owned()),
    }
}

fn edit(root: &Path, args: EditArgs, is_wanted: bool) -> Result<(), Failure> {
    let mut agents = args.agent.0;
    if agents.contains(&CodingAgent::Aider) && skills::point_aider(root, is_wanted)? {
        ui::print(&format!(
            "Edited `read` in {}\n",
            CodingAgent::Aider.settings_file()
        ))?;
    }
    agents.dedup_by_key(|agent| agent.skills_folder());
    for (agent, skill) in agents
        .iter()
        .flat_map(|agent| skills::ALL.iter().map(move |skill| (*agent, skill)))
    {
        let path = skill.path(agent);
        let done = match (skill.state(root, agent)?, is_wanted) {
            (State::Edited, _) if !args.force => {
                ui::warning(&format!(
                    "{path} was edited, so it is left as it is; --force overrides that"
                ));
                continue;
            }
            (State::Installed, true) => "Up to date:",
            (State::Absent, false) => "Not there:",
            (_, true) => skill.write(root, agent).map(|()| "Wrote")?,
            (_, false) => skill.remove(root, agent).map(|()| "Removed")?,
        };
        ui::print(&format!("{done} {path}\n"))?;
    }
    Ok(())
}

fn list(root: &Path, agents: &[CodingAgent], as_json: bool) -> Result<(), Failure> {
    let mut text = String::new();
    let mut listed = Vec::new();
    for skill in &skills::ALL {
        let mut states = Map::new();
        let mut words = Vec::new();
        for agent in agents {
            let state = word(skill.state(root, *agent)?);
            words.push(format!("{}: {state}", agent.name()));
            states.insert(agent.name().to_owned(), Value::from(state));
        }
        text += &format!(
            "{BOLD}{}{BOLD:#} ({})\n  {}\n",
            skill.name,
            words.join(", "),
            skill.description()
        );
        listed.push(
            json!({"name": skill.name, "description": skill.description(), "agents": states}),
        );
    }
    let listed = json!({"schema_version": "shipmoor.skills.v1", "skills": listed});
    ui::print(&if as_json {
        format!("{listed:#}\n")
    } else {
        text
    })
}
