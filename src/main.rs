//! The `shipmoor` command: arguments in, one call, a rendering and an exit code out.

mod args;
mod cli;
mod commands;
mod exit;
mod github;
mod logging;
mod reference;
mod render;
mod ui;
mod uvx;

use std::process::ExitCode;

fn main() -> ExitCode {
    // The sandbox re-executes this binary, and must start before any thread does.
    shipmoor_sandbox::launch_if_asked();
    uvx::restore_path();
    let outcome = cli::parse().run();
    if let Err(failure) = &outcome {
        failure.print();
    }
    exit::code(&outcome)
}
