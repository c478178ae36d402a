//! `shipmoor harness hook`. Its exit code is the agent's protocol, and an error of ours is always
//! exit 0.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use shipmoor_harness::hook::{self, Event, Input, Output};
use shipmoor_harness::{CodingAgent, Error};
use shipmoor_sandbox::Launcher;

use crate::exit::{Exit, Failure};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The agent that is calling
    #[arg(value_parser = agents())]
    agent: CodingAgent,
    /// What it has just done
    #[arg(value_parser = events())]
    event: Event,
    /// The edited file, which Aider names in place of sending JSON
    #[arg(required_if_eq("agent", "aider"))]
    file: Option<PathBuf>,
}

fn agents() -> impl TypedValueParser<Value = CodingAgent> {
    PossibleValuesParser::new(CodingAgent::ALL.map(CodingAgent::hook_name))
        .try_map(|name| CodingAgent::named(&name).ok_or(name))
}

fn events() -> impl TypedValueParser<Value = Event> {
    PossibleValuesParser::new(Event::ALL.map(Event::name)).try_map(|name| {
        Event::ALL
            .into_iter()
            .find(|event| event.name() == name)
            .ok_or(name)
    })
}

pub(super) fn run(Args { agent, event, file }: Args) -> Exit {
    let input = match file {
        Some(file) => Ok(Input::of_file(file)),
        None if io::stdin().is_terminal() => Err(Error::Input("stdin is a terminal".to_owned())),
        None => Input::read(io::stdin()),
    };
    let output = input.and_then(|input| hook::run(agent, event, &input, &Launcher::current()));
    let output = output.unwrap_or_else(|error| {
        Failure::from(error).print();
        Output::default()
    });
    // An agent that has closed its end has stopped listening.
    io::stdout().write_all(output.stdout.as_bytes()).ok();
    io::stderr().write_all(output.stderr.as_bytes()).ok();
    Exit::Foreign(output.exit_code)
}
