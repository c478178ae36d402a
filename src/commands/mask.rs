//! `shipmoor mask`: shows text as an agent or a report would get it.

use std::path::PathBuf;

use shipmoor_core::{mask, text};

use crate::exit::{Exit, Outcome};
use crate::ui;

const LARGEST_INPUT: u64 = 256 << 20;

#[derive(clap::Args, Debug)]
pub(crate) struct Args {
    /// The file to mask [default: standard input]
    file: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Outcome {
    let input = text::read_file(
        &args.file.unwrap_or_else(|| "/dev/stdin".into()),
        LARGEST_INPUT,
    )?;
    ui::print(&mask::mask(&input))?;
    Ok(Exit::Success)
}
