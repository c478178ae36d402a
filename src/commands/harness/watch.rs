//! `shipmoor harness watch`.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use shipmoor_core::config::Loaded;
use shipmoor_harness::watch::{Event, Scans, Watcher};

use crate::exit::{Exit, Failure, Outcome};
use crate::ui;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Scan once and exit; in block mode, exit 1 if a finding fails the scan
    #[arg(long)]
    once: bool,
    /// Where the events go
    #[arg(long, value_enum, default_value_t)]
    emit: Emit,
    /// How long files must be left alone before a scan [default: 750]
    #[arg(long, value_name = "N")]
    debounce_ms: Option<u64>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// To stdout
    #[default]
    Json,
    /// To a file outside the repository, which is named at the start
    File,
}

pub(super) fn run(root: &Path, args: &Args) -> Outcome {
    let mut scans = Scans::of(root)?;
    if args.emit == Emit::File {
        ui::note(&format!("events go to {}", scans.events_file().display()));
    }
    // Gives whether anyone is still reading.
    let emit = |scans: &Scans, event: &Event| match args.emit {
        Emit::Json => Ok(io::stdout().write_all(event.line().as_bytes()).is_ok()),
        Emit::File => scans.append(event).map(|()| true),
    };
    if args.once {
        let event = scans.scan()?;
        event
            .iter()
            .try_for_each(|event| emit(&scans, event).map(drop))?;
        return Ok(if event.is_some_and(|event| event.blocks()) {
            Exit::Blocked
        } else {
            Exit::Success
        });
    }
    let settings = Loaded::for_folder(root, None)?.config.harness.watch;
    let quiet = Duration::from_millis(args.debounce_ms.unwrap_or(settings.debounce_ms));
    let mut watcher = Watcher::start(root)?;
    ui::note(&format!("watching {}; Ctrl-C ends it", root.display()));
    while root.exists() {
        match scans.scan() {
            Ok(Some(event)) if !emit(&scans, &event)? => break,
            Ok(_) => {}
            // A file can go while it is read, and a config can be half typed.
            Err(error) => Failure::from(error).print(),
        }
        watcher.wait(quiet)?;
    }
    Ok(Exit::Success)
}
