//! `shipmoor doctor`: the sandbox, runners and agents that this machine has, and the fix for each shortfall.

use std::env;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use shipmoor_core::escape;
use shipmoor_core::git::Repo;
use shipmoor_sandbox::machine::{self, Host, Shortfall};
use shipmoor_sandbox::{Enforcer, Launcher, Tier};

use crate::exit::{Exit, Failure, Outcome};
use crate::ui::{self, BAD, BOLD, CAUTION, DIM, GOOD};

const PROFILE: &str = include_str!("../../ci/apparmor/shipmoor");

/// Each runner or agent, and the program that shows it is installed.
const RUNNERS: [(&str, &str); 8] = [
    ("pytest", "pytest"),
    ("unittest", "python3"),
    ("cargo", "cargo"),
    ("nextest", "cargo-nextest"),
    ("go", "go"),
    ("node", "node"),
    ("jest", "jest"),
    ("vitest", "vitest"),
];
const AGENTS: [(&str, &str); 3] = [
    ("claude", "claude"),
    ("codex", "codex"),
    ("cursor", "cursor-agent"),
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The repository whose runners to look for [default: the current one]
    path: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Install the AppArmor profile that Ubuntu needs for the stronger tiers; needs root
    #[arg(long)]
    fix: bool,
}

/// What `shipmoor doctor --json` prints.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Report {
    schema_version: &'static str,
    /// The strongest tier that works here.
    tier: Tier,
    limits: Enforcer,
    /// Whether a test can listen on loopback and connect to itself.
    loopback: bool,
    /// 0 if the kernel has no Landlock.
    landlock_abi: u32,
    runners: Vec<Program>,
    agents: Vec<Program>,
    shortfalls: Vec<Shortfall>,
}

#[derive(Serialize, JsonSchema)]
struct Program {
    name: &'static str,
    found: bool,
    path: Option<String>,
}

pub(crate) fn run(args: Args) -> Outcome {
    let host = Host::read();
    if args.fix {
        fix(host)?;
    }
    let repo = match &args.path {
        Some(path) => Some(Repo::discover(path)?),
        None => Repo::discover(Path::new(".")).ok(),
    };
    let root = repo.as_ref().map(Repo::root);
    let support = Launcher::current().probe(&Tier::ALL, root);
    let project = root
        .into_iter()
        .flat_map(|root| [".venv/bin", "venv/bin", "node_modules/.bin"].map(|bin| root.join(bin)));
    let mut report = Report {
        schema_version: "shipmoor.doctor.v1",
        tier: support.tier,
        limits: support.limits,
        loopback: support.tier != Tier::None,
        landlock_abi: support.landlock_abi,
        runners: look_up(&RUNNERS, &project.collect::<Vec<_>>()),
        agents: look_up(&AGENTS, &[]),
        shortfalls: host.shortfalls(&support),
    };
    for (programs, problem, fix) in [
        (
            &report.runners,
            "no test runner was found",
            "install the project's, or name a command under `tests.suites`",
        ),
        (
            &report.agents,
            "no agent was found, which review and the judge need",
            "install one, or pass a command to --agent",
        ),
    ] {
        if !programs.iter().any(|program| program.found) {
            report.shortfalls.push(Shortfall {
                problem: problem.to_owned(),
                fix: fix.to_owned(),
            });
        }
    }
    let json = || serde_json::to_string_pretty(&report).unwrap_or_default() + "\n";
    ui::print(&if args.json { json() } else { render(&report) })?;
    Ok(if report.tier == Tier::None {
        Exit::Blocked
    } else {
        Exit::Success
    })
}

fn fix(host: Host) -> Result<(), Failure> {
    if !host.restricts_namespaces {
        ui::note("AppArmor does not restrict user namespaces here, so there is nothing to install");
        return Ok(());
    }
    let place = env::current_exe()
        .and_then(|exe| machine::install_profile(PROFILE, &exe))
        .map_err(|error| {
            Failure::usage(
                error.to_string(),
                "run `sudo \"$(command -v shipmoor)\" doctor --fix`",
            )
        })?;
    ui::note(&format!("installed and loaded {place}"));
    Ok(())
}

/// Nothing is executed: a program in the project's folders is the repository's code.
fn look_up(programs: &[(&'static str, &str)], project: &[PathBuf]) -> Vec<Program> {
    let find = |program: &str| {
        let in_project = project
            .iter()
            .find_map(|folder| which::which(folder.join(program)).ok());
        in_project
            .or_else(|| which::which(program).ok())
            .map(|path| path.to_string_lossy().into_owned())
    };
    let found = programs.iter().map(|(name, program)| (name, find(program)));
    found
        .map(|(name, path)| Program {
            name,
            found: path.is_some(),
            path,
        })
        .collect()
}

fn render(report: &Report) -> String {
    let (style, gives) = match report.tier {
        Tier::Overlay => (
            GOOD,
            "namespaces, and the revision copy-on-write at the repository's path",
        ),
        Tier::Bind => (
            GOOD,
            "namespaces, and a copy of the revision at the repository's path",
        ),
        Tier::Landlock => (
            CAUTION,
            "Landlock and seccomp, and a copy of the revision at another path",
        ),
        Tier::None => (BAD, "nothing can be run"),
    };
    let mut text = format!(
        "{BOLD}Sandbox{BOLD:#}\n  tier      {style}{}{style:#}: {gives}\n",
        report.tier
    );
    if report.tier != Tier::None {
        writeln!(text, "  limits    {}", report.limits).ok();
    }
    for (title, programs) in [("Runners", &report.runners), ("Agents", &report.agents)] {
        writeln!(text, "\n{BOLD}{title}{BOLD:#}").ok();
        for Program { name, path, .. } in programs {
            let place = path
                .as_deref()
                .map_or(format!("{DIM}not found{DIM:#}"), escape::terminal_line);
            writeln!(text, "  {name:<9} {place}").ok();
        }
    }
    for Shortfall { problem, fix } in &report.shortfalls {
        let problem = escape::terminal_line(problem);
        writeln!(
            text,
            "\n{CAUTION}shortfall:{CAUTION:#} {problem}\n{BOLD}fix:{BOLD:#} {fix}"
        )
        .ok();
    }
    text
}
