//! The command line: one variant a command, each defined in its own file under `commands`.

use clap::{CommandFactory, Parser};

use crate::commands;
use crate::exit::Outcome;

/// Did this change do what the task asked?
#[derive(Parser)]
#[command(name = "shipmoor", version, max_term_width = 110)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Never use colour
    #[arg(long, global = true, help_heading = "Output")]
    no_color: bool,
    /// Log each run on stderr: its tree, commands, duration and ending
    #[arg(short, long, global = true, help_heading = "Output")]
    verbose: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Check that a change does what its task asked
    ClaimCheck(Box<commands::claim_check::Args>),
    /// Ask your agent to review a change; its comments never fail the build
    Review(Box<commands::review::Args>),
    /// Find imports that do not exist, stubs, swallowed errors and secrets
    Scan(Box<commands::scan::Args>),
    /// List the scan's rules
    Rules(Box<commands::rules::Args>),
    /// Write a .shipmoor.yaml with the test suites found
    Init(Box<commands::init::Args>),
    /// Allow this repository's config to run the agent command that it names
    Trust(Box<commands::trust::Args>),
    /// Check that a saved verdict (an attestation) is genuine, and is about this code
    Verify(Box<commands::verify::Args>),
    /// Run a command in the sandbox that tests run in
    Sandbox(Box<commands::sandbox::Args>),
    /// Show the sandbox, test runners and agents found, and how to fix what is missing
    Doctor(Box<commands::doctor::Args>),
    /// Check an honest change, a faked one and a buggy one in a tiny project
    Demo(Box<commands::demo::Args>),
    /// Feed results back to a coding agent through its hooks
    Harness(Box<commands::harness::Args>),
    /// Teach a coding agent to use Shipmoor
    Skills(Box<commands::skills::Args>),
    /// Show a file with its secrets hidden, as an agent would get it
    Mask(Box<commands::mask::Args>),
    /// Show the cache's size, or empty it
    Cache(Box<commands::cache::Args>),
    /// Turn reports into annotations and pull request comments
    Ci(Box<commands::ci::Args>),
    /// Show findings in an editor, as a language server
    Lsp(Box<commands::lsp::Args>),
    /// Offer the claim check and the scan to a coding agent, as an MCP server
    Mcp(Box<commands::mcp::Args>),
    /// Print shell completions, man pages or JSON Schemas
    Generate(Box<commands::generate::Args>),
}

pub(crate) fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        // To an agent, exit 2 from a hook means "blocked", and can drop the user's prompt.
        let words: Vec<_> = std::env::args_os().collect();
        if error.use_stderr() && words.windows(2).any(|pair| pair == ["harness", "hook"]) {
            error.print().ok();
            std::process::exit(0);
        }
        error.exit()
    })
}

impl Cli {
    pub(crate) fn run(self) -> Outcome {
        if self.no_color {
            anstream::ColorChoice::Never.write_global();
        }
        if self.verbose {
            crate::logging::start();
        }
        match self.command {
            Command::ClaimCheck(args) => commands::claim_check::run(*args, &Self::command()),
            Command::Review(args) => commands::review::run(*args),
            Command::Scan(args) => commands::scan::run(*args),
            Command::Rules(args) => commands::rules::run(*args),
            Command::Init(args) => commands::init::run(*args),
            Command::Trust(args) => commands::trust::run(*args),
            Command::Verify(args) => commands::verify::run(*args),
            Command::Sandbox(args) => commands::sandbox::run(*args),
            Command::Doctor(args) => commands::doctor::run(*args),
            Command::Demo(args) => commands::demo::run(*args),
            Command::Harness(args) => commands::harness::run(*args),
            Command::Skills(args) => commands::skills::run(*args),
            Command::Mask(args) => commands::mask::run(*args),
            Command::Cache(args) => commands::cache::run(*args),
            Command::Ci(args) => commands::ci::run(*args),
            Command::Lsp(args) => commands::lsp::run(*args),
            Command::Mcp(args) => commands::mcp::run(*args),
            Command::Generate(args) => commands::generate::run(*args, Self::command()),
        }
    }
}
