//! `shipmoor scan`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use shipmoor_core::change::Selection;

use shipmoor_core::finding::Threshold;

use crate::args::change::ChangeArgs;
use crate::args::output::OutputArgs;
use crate::exit::{Exit, Failure, Outcome};
use crate::render::findings::Findings;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Exit 1 for a finding of this severity or above, unless it was there before the change
    /// [default: high]
    #[arg(long, value_name = "SEVERITY", ignore_case = true, value_parser = thresholds())]
    fail_on: Option<Threshold>,
    /// Only so that its error can name the command that takes one
    #[arg(long, hide = true)]
    agent: Option<String>,
    #[command(flatten)]
    change: ChangeArgs,
    /// Whole files, outside git too (the default)
    #[arg(long, group = "change", help_heading = "Choosing the change")]
    scan: bool,
    #[command(flatten)]
    output: OutputArgs,
}

fn thresholds() -> impl TypedValueParser<Value = Threshold> {
    PossibleValuesParser::new(["none", "critical", "high", "medium", "low"])
        .try_map(|word| word.to_lowercase().parse())
}

pub(crate) fn run(args: Args) -> Outcome {
    if args.agent.is_some() {
        return Err(Failure::usage(
            "`scan` uses no agent",
            "run `shipmoor claim-check --agent claude` to have a change judged, \
             or `shipmoor review --agent claude` for advice",
        ));
    }
    let (report, loaded) = if args.change.selection()?.is_some() {
        let (change, loaded) = args
            .change
            .resolve(Selection::Changed, &args.output.files())?;
        (shipmoor_scan::change(&change, &loaded)?, loaded)
    } else {
        let (files, scope, loaded) = args.change.whole_files()?;
        (shipmoor_scan::files(&files, &scope, &loaded)?, loaded)
    };
    let threshold = args.fail_on.unwrap_or(loaded.config.thresholds.fail_on);
    args.output
        .emit(&loaded.config, &Findings::Scan(&report, threshold))?;
    Ok(if report.gating(threshold).next().is_some() {
        Exit::Blocked
    } else {
        Exit::Success
    })
}
