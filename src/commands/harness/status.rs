//! `shipmoor harness status` and `mode`.

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Map, json};
use shipmoor_core::config::{HarnessMode, Loaded};
use shipmoor_core::escape::terminal_line;
use shipmoor_harness::inbox::Inbox;
use shipmoor_harness::settings::{self, Presence};
use shipmoor_harness::{CodingAgent, Store};

use super::inbox;
use crate::exit::{Exit, Failure, Outcome};
use crate::ui;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(super) struct ModeArgs {
    /// Only record, tell the agent once, or send it back until it fixes the fault
    #[arg(ignore_case = true, value_parser = modes())]
    mode: Option<HarnessMode>,
    /// Go back to the team's default, `harness.mode` in .shipmoor.yaml
    #[arg(long, conflicts_with = "mode")]
    reset: bool,
}

fn modes() -> impl TypedValueParser<Value = HarnessMode> {
    PossibleValuesParser::new(["observe", "feedback", "block"])
        .try_map(|word| word.to_lowercase().parse())
}

pub(super) fn mode(root: &Path, args: &ModeArgs) -> Outcome {
    if args.mode.is_some() || args.reset {
        Store::of(root)?.choose_mode(args.mode)?;
    }
    ui::print(&describe_mode(root)?)?;
    Ok(Exit::Success)
}

pub(super) fn describe_mode(root: &Path) -> Result<String, Failure> {
    let (mode, whose) = match Store::of(root)?.chosen_mode() {
        Some(mode) => (mode, "chosen for this clone"),
        None => (
            Loaded::for_folder(root, None)?.config.harness.mode,
            "the default",
        ),
    };
    let meaning = match mode {
        HarnessMode::Observe => {
            "faults go to `shipmoor harness inbox`, and the agent is told nothing"
        }
        HarnessMode::Feedback => "the agent is told of each fault once",
        HarnessMode::Block => "the agent is sent back to fix what would fail the check",
    };
    Ok(format!("The mode is {mode} ({whose}): {meaning}.\n"))
}

pub(super) fn run(root: &Path, args: &Args) -> Outcome {
    let store = Store::of(root)?;
    let config = Loaded::for_folder(root, None)?.config.harness;
    let entries = Inbox::read(&store)?.entries;
    let mut text = describe_mode(root)?;
    let mut agents = Map::new();
    for agent in CodingAgent::ALL {
        let presence = settings::presence(root, agent).map_err(|error| error.to_string());
        let file = agent.settings_file();
        let words = match &presence {
            Ok(Presence::Installed) => match settings::disabled_in(root, agent) {
                Some(other) => format!("installed, but turned off by `disableAllHooks` in {other}"),
                None => format!("installed in {file}"),
            },
            Ok(Presence::Partial) => format!("partly installed in {file}"),
            Ok(Presence::Absent) => "not installed".to_owned(),
            Err(error) => terminal_line(error),
        };
        text += &format!("  {:<7} {words}\n", agent.name());
        let hooks = presence.as_ref().ok();
        let error = presence.as_ref().err();
        let is_installed = hooks == Some(&Presence::Installed);
        agents.insert(
            agent.name().into(),
            json!({"installed": is_installed, "hooks": hooks, "file": file, "error": error}),
        );
    }
    text += &match entries.last() {
        Some(last) => format!(
            "The last of {} in the inbox: {}\n",
            entries.len(),
            inbox::headline(last)
        ),
        None => "The inbox is empty.\n".to_owned(),
    };
    let status = json!({
        "schema_version": "shipmoor.harness_status.v1",
        "mode": store.mode(&config),
        "team_mode": config.mode,
        "max_feedback_cycles": config.max_feedback_cycles,
        "agents": agents,
        "inbox_entries": entries.len(),
        "state_folder": store.folder().to_string_lossy(),
    });
    ui::print(&if args.json {
        format!("{status:#}\n")
    } else {
        text
    })?;
    Ok(Exit::Success)
}
