//! Every command and flag, from the parser's own definition.

use clap::{Arg, Command};

use super::{cell, choices};

pub(super) fn sections(cli: Command) -> String {
    let mut cli = cli.disable_help_subcommand(true);
    cli.build();
    let mut page = String::new();
    section(&mut cli, true, &mut page);
    page
}

fn section(command: &mut Command, is_root: bool, page: &mut String) {
    let usage = command.render_usage().to_string().replace("Usage: ", "");
    let name = command.get_bin_name().unwrap_or(command.get_name());
    let about = command
        .get_long_about()
        .or(command.get_about())
        .map(ToString::to_string)
        .unwrap_or_default();
    *page += &format!(
        "\n### `{name}`\n\n{}\n\n```text\n{usage}\n```\n",
        cell(&about)
    );
    let is_listed = |arg: &&Arg| {
        !arg.is_hide_set() && (is_root || !arg.is_global_set() && arg.get_id() != "help")
    };
    let rows: String = command.get_arguments().filter(is_listed).map(row).collect();
    if !rows.is_empty() {
        *page += &format!("\n| Argument | Meaning |\n|---|---|\n{rows}");
    }
    for below in command
        .get_subcommands_mut()
        .filter(|below| !below.is_hide_set())
    {
        section(below, false, page);
    }
}

fn row(arg: &Arg) -> String {
    let mut meaning = arg
        .get_long_help()
        .or(arg.get_help())
        .map(ToString::to_string)
        .unwrap_or_default();
    if arg.get_action().takes_values() {
        let values = arg.get_possible_values();
        let values = values
            .iter()
            .filter(|value| !value.is_hide_set())
            .map(|value| value.get_name());
        let facts = [
            ("one of", choices(values)),
            (
                "default:",
                choices(arg.get_default_values().iter().map(|value| value.display())),
            ),
        ];
        for (label, fact) in facts.iter().filter(|(_, fact)| !fact.is_empty()) {
            meaning += &format!(" [{label} {fact}]");
        }
    }
    if let Some(variable) = arg.get_env() {
        meaning += &format!(" [env: `{}`]", variable.display());
    }
    format!("| {} | {} |\n", cell(&format!("`{arg}`")), cell(&meaning))
}
