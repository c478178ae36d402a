//! `shipmoor generate`.

use std::fs;
use std::path::PathBuf;

use crate::exit::{Exit, Outcome};
use crate::reference::{self, Format};
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print completions for a shell
    Completions {
        /// The shell that will load them
        shell: clap_complete::Shell,
    },
    /// Write a man page for each command
    Man {
        /// The folder to write to, such as ~/.local/share/man/man1
        dir: PathBuf,
    },
    /// Print the JSON Schema of a file format
    Schema {
        /// The file that it describes
        format: Format,
    },
    /// Print the reference of commands and settings, in Markdown
    Reference,
}

pub(crate) fn run(args: Args, mut cli: clap::Command) -> Outcome {
    match args.command {
        Command::Completions { shell } => {
            // Written straight to stdout, a closed pipe would be a panic.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut cli, "shipmoor", &mut script);
            ui::print(&String::from_utf8_lossy(&script))?;
        }
        Command::Man { dir } => {
            let written =
                fs::create_dir_all(&dir).and_then(|()| clap_mangen::generate_to(cli, &dir));
            written.map_err(|source| shipmoor_core::Error::Unwritable { path: dir, source })?;
        }
        Command::Schema { format } => ui::print(&format!("{:#}\n", format.schema()))?,
        Command::Reference => ui::print(&reference::page(cli))?,
    }
    Ok(Exit::Success)
}
