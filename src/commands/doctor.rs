//! `shipmoor doctor`: the sandbox, suites, runners and agents here, and the fix for each shortfall.

mod suites;

use std::env;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use shipmoor_core::escape;
use shipmoor_core::git::Repo;
use shipmoor_lang::files::VIRTUAL_ENVIRONMENTS;
use shipmoor_runner::Suite;
use shipmoor_sandbox::machine::{self, Host, Shortfall};
use shipmoor_sandbox::{Enforcer, Launcher, Tier};

use self::suites::{Counts, Project, SuiteReport};
use crate::exit::{Exit, Failure, Outcome};
use crate::ui::{self, BAD, BOLD, CAUTION, DIM, GOOD};

const PROFILE: &str = include_str!("../../ci/apparmor/shipmoor");

/// Each runner or agent, and the program that shows it is installed.
const RUNNERS: [(&str, &str); 12] = [
    ("pytest", "pytest"),
    ("unittest", "python3"),
    ("cargo", "cargo"),
    ("nextest", "cargo-nextest"),
    ("go", "go"),
    ("node", "node"),
    ("jest", "jest"),
    ("vitest", "vitest"),
    ("mocha", "mocha"),
    ("maven", "mvn"),
    ("gradle", "gradle"),
    ("ctest", "ctest"),
];
const AGENTS: [(&str, &str); 3] = [
    ("claude", "claude"),
    ("codex", "codex"),
    ("cursor", "cursor-agent"),
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The repository whose suites and runners to look for [default: the current one]
    path: Option<PathBuf>,
    /// Run each suite in the sandbox, and say what its config lacks; exit 1 if one does not pass
    #[arg(long)]
    tests: bool,
    /// Use this config file, as to try an edit before it is committed
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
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
    suites: Vec<SuiteReport>,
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
    // The machine can be examined without a project, and in one whose config is broken.
    let project = match Project::open(args.path.as_deref(), args.config.as_deref()) {
        Ok(project) => Some(project),
        Err(failure) if args.tests => return Err(failure),
        Err(failure) => {
            if repo.is_some() {
                failure.print();
            }
            None
        }
    };
    let suites = project.as_ref().map_or(&[][..], |project| &project.suites);
    let tools_of = |suite: &Suite| {
        let root = root.unwrap_or(Path::new("."));
        let folders = suite.tool_folders(root).into_iter();
        folders.map(|folder| root.join(folder)).collect::<Vec<_>>()
    };
    let mut tool_folders: Vec<_> = suites.iter().flat_map(tools_of).collect();
    tool_folders.extend(root.map(|root| root.join("node_modules/.bin")));
    tool_folders.extend(
        root.iter()
            .flat_map(|root| VIRTUAL_ENVIRONMENTS.map(|name| root.join(name).join("bin"))),
    );
    let mut report = Report {
        schema_version: "shipmoor.doctor.v1",
        tier: support.tier,
        limits: support.limits,
        loopback: support.tier != Tier::None,
        landlock_abi: support.landlock_abi,
        suites: project.as_ref().map(Project::list).unwrap_or_default(),
        runners: look_up(&RUNNERS, &tool_folders),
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
    match &project {
        Some(project) if project.suites.is_empty() => report.shortfalls.push(Shortfall {
            problem: "no test suite was found".to_owned(),
            fix: "run `shipmoor init`, and name your test command under `tests.suites`".to_owned(),
        }),
        Some(project) if args.tests => report.suites = project.run(&mut report.shortfalls)?,
        _ => {
            // With a command of its own or a wrapper script, a suite may start its runner in any way.
            let uses_path = |suite: &&Suite| {
                let install = suite.install_command.as_deref().unwrap_or_default();
                suite.config.command.is_none() && !install.contains("./")
            };
            for suite in suites.iter().filter(uses_path) {
                let runners = look_up(&RUNNERS, &tools_of(suite));
                if runners
                    .iter()
                    .any(|it| it.name == suite.runner_name() && !it.found)
                {
                    report.shortfalls.push(Shortfall {
                        problem: format!("the runner of the suite {} was not found", suite.name),
                        fix: suite.how_to_install(),
                    });
                }
            }
        }
    }
    let mut runs = report.suites.iter().filter_map(|suite| suite.run.as_ref());
    let tests_fail = args.tests && (suites.is_empty() || runs.any(|run| !run.ok));
    let json = || serde_json::to_string_pretty(&report).unwrap_or_default() + "\n";
    ui::print(&if args.json { json() } else { render(&report) })?;
    Ok(if report.tier == Tier::None || tests_fail {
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
    if !report.suites.is_empty() {
        writeln!(text, "\n{BOLD}Suites{BOLD:#}").ok();
    }
    let width = report
        .suites
        .iter()
        .map(|it| it.name.len())
        .fold(9, usize::max);
    for suite in &report.suites {
        let name = escape::terminal_line(&suite.name);
        let counts = suite.run.as_ref().map(render_counts).unwrap_or_default();
        writeln!(text, "  {name:<width$} {}{counts}", suite.runner).ok();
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
        let problem = escape::terminal(problem);
        let fix = escape::terminal(fix);
        writeln!(
            text,
            "\n{CAUTION}problem:{CAUTION:#} {problem}\n{BOLD}fix:{BOLD:#} {fix}"
        )
        .ok();
    }
    text
}

fn render_counts(run: &Counts) -> String {
    let style = if run.ok { GOOD } else { BAD };
    format!(
        ": {style}{} passed, {} failed, {} skipped{style:#} in {:.1} s",
        run.passed, run.failed, run.skipped, run.seconds
    )
}
