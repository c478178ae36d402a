//! `shipmoor cache`: how large the cache is, and emptying it.

use shipmoor_core::{dirs, escape};
use shipmoor_sandbox::{cache, format_size};

use crate::exit::{Exit, Outcome};
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print the cache's place, size and limit
    Status,
    /// Remove the checkouts, builds and results that no run is using
    Clean {
        /// Also remove the trees that recent hook sessions started from
        #[arg(long)]
        all: bool,
    },
}

pub(crate) fn run(args: Args) -> Outcome {
    let place = escape::terminal_line(&dirs::cache()?.to_string_lossy());
    match args.action {
        Action::Status => {
            let [size, limit] = [cache::size()?, cache::limit()].map(format_size);
            ui::print(&format!("{place} holds {size}; the limit is {limit}\n"))?;
        }
        Action::Clean { all } => {
            let cleaned = cache::clean(all)?;
            ui::print(&format!(
                "Removed {} from {place}\n",
                format_size(cleaned.freed)
            ))?;
            if cleaned.in_use > 0 {
                ui::note(&format!(
                    "kept {} that a run is using",
                    format_size(cleaned.in_use)
                ));
            }
            if cleaned.for_sessions > 0 {
                let size = format_size(cleaned.for_sessions);
                ui::note(&format!(
                    "kept {size} that recent hook sessions started from; --all removes that too"
                ));
            }
        }
    }
    Ok(Exit::Success)
}
