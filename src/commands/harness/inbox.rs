//! `shipmoor harness inbox`.

use std::path::Path;

use serde_json::json;
use shipmoor_claim::report::Effect;
use shipmoor_core::escape::{terminal, terminal_line};
use shipmoor_core::text::count;
use shipmoor_harness::Store;
use shipmoor_harness::inbox::{Action, Entry, Event, Inbox};

use crate::exit::{Exit, Outcome};
use crate::render::findings;
use crate::ui::{self, BOLD, DIM};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Show this many of the newest entries
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Print the entries as JSON
    #[arg(long)]
    json: bool,
    /// Empty the inbox
    #[arg(long, conflicts_with_all = ["json", "limit"])]
    clear: bool,
}

pub(super) fn run(root: &Path, args: &Args) -> Outcome {
    let store = Store::of(root)?;
    if args.clear {
        Inbox::clear(&store)?;
    }
    let Inbox { entries, damaged } = Inbox::read(&store)?;
    let (older, shown) = entries.split_at(entries.len().saturating_sub(args.limit));
    if damaged > 0 {
        ui::warning(&format!(
            "skipped {} in the inbox; --clear empties it",
            count(damaged, "damaged line")
        ));
    }
    if !older.is_empty() {
        ui::note(&format!(
            "these are the newest {}; --limit {} shows all",
            shown.len(),
            entries.len()
        ));
    }
    ui::print(&match entries[..] {
        _ if args.json => format!(
            "{:#}\n",
            json!({"schema_version": "shipmoor.inbox.v1", "entries": shown})
        ),
        [] => "The inbox is empty.\n".to_owned(),
        _ => shown.iter().map(entry).collect(),
    })?;
    Ok(Exit::Success)
}

pub(super) fn headline(entry: &Entry) -> String {
    let ago = match entry.seconds_ago() {
        ..60 => "just now".to_owned(),
        seconds @ ..3_600 => count((seconds / 60) as usize, "minute") + " ago",
        seconds @ ..86_400 => count((seconds / 3_600) as usize, "hour") + " ago",
        seconds => count((seconds / 86_400) as usize, "day") + " ago",
    };
    let what = match (entry.event, entry.verdict) {
        (Event::Error, _) => "a hook failed, and checked nothing".to_owned(),
        (_, Some(verdict)) => format!("{} when it stopped", verdict.label()),
        _ if entry.findings.is_empty() => "a note after an edit".to_owned(),
        _ => format!("{} after an edit", count(entry.findings.len(), "finding")),
    };
    let action = match entry.action {
        Action::Recorded => "",
        Action::Told => "; the agent was told",
        Action::SentBack => "; the agent was sent back",
        Action::LetGo => "; the agent was allowed to stop",
    };
    format!("{}, {ago}: {what}{action}", terminal_line(&entry.source))
}

fn entry(entry: &Entry) -> String {
    let mut body: String = entry.findings.iter().map(findings::finding).collect();
    for fix in &entry.fix_packet {
        body += &format!("{}\n", terminal(fix.what.trim()));
        let parts = [
            ("", &fix.output),
            ("reproduce: ", &fix.reproduce),
            ("next: ", &fix.next),
        ];
        for (label, text) in parts
            .into_iter()
            .filter(|(_, text)| !text.is_empty() && fix.effect < Effect::Gap)
        {
            body += &format!(
                "  {DIM}{label}{DIM:#}{}\n",
                terminal(text.trim()).replace('\n', "\n  ")
            );
        }
    }
    body.extend(
        entry
            .notes
            .iter()
            .map(|note| format!("{DIM}note:{DIM:#} {}\n", terminal(note.trim()))),
    );
    let indent = |line: &str| {
        if line.is_empty() {
            "\n".to_owned()
        } else {
            format!("  {line}\n")
        }
    };
    format!(
        "{BOLD}{}{BOLD:#}\n{}\n",
        headline(entry),
        body.trim_end().lines().map(indent).collect::<String>()
    )
}
