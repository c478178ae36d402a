//! The words of this command line that choose the change and the intent, so that a report can spell
//! the command for its next step.

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, Id};

use super::change::ChangeArgs;
use super::intent::IntentArgs;

/// Flags outside those two groups that bear on what the same check finds.
const ALSO_KEPT: [&str; 5] = ["accept", "accepted_by", "depth", "sandbox", "suite"];

/// Where reports go, and whom to ask, is left out.
pub(crate) fn of_this_check(cli: &Command) -> Vec<String> {
    let mut words = vec!["shipmoor".to_owned(), "claim-check".to_owned()];
    let matches = cli.clone().get_matches();
    if let Some((name, given)) = matches.subcommand()
        && let Some(command) = cli.find_subcommand(name)
    {
        words.extend(kept_flags(command, given));
    }
    words
}

fn kept_flags(command: &Command, given: &ArgMatches) -> Vec<String> {
    let groups = IntentArgs::augment_args(ChangeArgs::augment_args(Command::new("kept")));
    let is_kept = |id: &Id| {
        ALSO_KEPT.contains(&id.as_str()) || groups.get_arguments().any(|it| it.get_id() == id)
    };
    let mut words = Vec::new();
    for argument in command
        .get_arguments()
        .filter(|argument| is_kept(argument.get_id()))
    {
        let id = argument.get_id().as_str();
        // `for_agent` is between `shipmoor mcp` and its child, and nothing to type.
        if id == "for_agent" || given.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        for value in given.get_raw(id).into_iter().flatten() {
            words.extend(argument.get_long().map(|name| format!("--{name}")));
            if argument.get_action().takes_values() {
                words.push(value.to_string_lossy().into_owned());
            }
        }
    }
    words
}
