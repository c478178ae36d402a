//! `shipmoor sandbox run`: any command, in the sandbox that tests get.

use std::time::Duration;

use shipmoor_core::change::Selection;
use shipmoor_core::escape;
use shipmoor_runner::{DeclaredCommand, RunOptions, RunResult, Status};
use shipmoor_sandbox::{Description, End, Job, Launcher, Limits, Sandbox, Tier, parse_size};

use crate::args::change::ChangeArgs;
use crate::args::sandbox::SandboxArgs;
use crate::exit::{Exit, Failure, Outcome};
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Run a command at the change's head (by default the working copy), and exit with its status
    ///
    /// The status is 124 after a time-out, 137 at any other limit, 125 if the sandbox could not be set up,
    /// and 127 if the program was not found.
    Run(Run),
}

#[derive(clap::Args)]
struct Run {
    /// End the command after this long [default: 1800]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    timeout: Option<Duration>,
    /// The most memory that it may use, with all that it starts [default: 8G]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Limits")]
    memory: Option<u64>,
    /// The most processes and threads that it may have at once [default: 4096]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Limits")]
    pids: Option<u64>,
    /// The most CPU time that it may use, over all cores
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    cpu: Option<Duration>,
    /// End it after this long without computing or writing a file
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    idle: Option<Duration>,
    /// The most that it may add to the disk [default: 32G]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Limits")]
    disk: Option<u64>,
    /// The most that it may print [default: 1G]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Limits")]
    max_output: Option<u64>,
    /// Give it this suite's services, builds and variables, as a check does, and print only the output of a failure
    #[arg(long, value_name = "NAME", conflicts_with_all = ["timeout", "memory", "pids", "cpu", "idle", "disk", "max_output"])]
    suite: Option<String>,
    #[command(flatten)]
    change: ChangeArgs,
    #[command(flatten)]
    sandbox: SandboxArgs,
    /// The program and its arguments. It starts in PATH if that is given, else in the current folder
    #[arg(last = true, required = true, value_name = "CMD", help_heading = None)]
    command: Vec<String>,
}

const TIMED_OUT: u8 = 124;
const SETUP_FAILED: u8 = 125;
const NOT_FOUND: u8 = 127;
const KILLED: u8 = 137;

pub(crate) fn run(args: Args) -> Outcome {
    let Action::Run(args) = args.action;
    let (change, loaded) = args.change.resolve(Selection::Changed, &[])?;
    let start = args.change.path.as_deref().filter(|path| path.is_dir());
    let dir = start
        .map_or_else(std::env::current_dir, std::fs::canonicalize)
        .ok()
        .and_then(|dir| change.repo.relative(&dir));
    let job = Job {
        dir: dir.unwrap_or_default(),
        limits: args.limits(),
        ..Job::new(&args.command)
    };

    let config = &loaded.config.sandbox;
    let opened = Sandbox::open(
        &Launcher::current(),
        &change,
        config,
        args.sandbox.options(),
    )
    .and_then(|sandbox| Ok((sandbox.workspace(change.head_tree)?, sandbox)));
    let (workspace, sandbox) = match opened {
        Ok(opened) => opened,
        Err(error @ shipmoor_sandbox::Error::Io(_)) => {
            Failure::from(error).print();
            return Ok(Exit::Foreign(SETUP_FAILED));
        }
        Err(error) => return Err(error.into()),
    };
    let Description { tier, notes, .. } = sandbox.description();
    if tier != Tier::None {
        for note in &notes {
            ui::note(note);
        }
    }
    if let Some(name) = &args.suite {
        let suites = shipmoor_claim::suites(&change, &loaded)?;
        let Some(suite) = suites.iter().find(|suite| suite.name == *name) else {
            let problem = format!("there is no suite named {name}");
            return Err(Failure::usage(
                problem,
                "`shipmoor doctor` lists the suites",
            ));
        };
        let command = DeclaredCommand {
            command: &escape::shell_command(&args.command),
            dir: &job.dir,
            suite: Some(suite),
        };
        return report(&command.run(&workspace, &change.head(), RunOptions::default()));
    }
    let outcome = workspace.run_attached(&job);
    let (code, fix) = status(&outcome.end);
    match outcome.end {
        End::Exited(0) => {}
        End::Exited(_) | End::Signalled(_) => {
            if let Some(cause) = sandbox.suspicion(&outcome.output) {
                ui::note(&format!(
                    "the sandbox may have caused this failure: {cause}"
                ));
            }
        }
        end => ui::error(&format!("the command {end}"), fix),
    }
    Ok(Exit::Foreign(code))
}

/// Prints what came of a command that a suite prepared for.
fn report(run: &RunResult) -> Outcome {
    if let Some(reason) = run.ending.reason() {
        ui::print(&escape::terminal(&run.output))?;
        ui::error(&format!("the command {reason}"), None);
        return Ok(Exit::Foreign(SETUP_FAILED));
    }
    let Some(failure) = run.with_status(Status::Failed).next() else {
        ui::note("the command passed");
        return Ok(Exit::Success);
    };
    ui::print(&escape::terminal(&format!(
        "{}\n",
        failure.output.trim_end()
    )))?;
    Ok(Exit::Foreign(1))
}

/// The exit code, as a shell and timeout(1) would give it, and the fix for an end that we caused.
fn status(end: &End) -> (u8, Option<&'static str>) {
    match end {
        End::Exited(code) => (*code as u8, None),
        End::Signalled(signal) => (128 + *signal as u8, None),
        End::TimedOut => (TIMED_OUT, Some("allow it longer with --timeout")),
        End::Stalled => (TIMED_OUT, Some("allow it longer with --idle")),
        End::OutOfMemory => (KILLED, Some("allow it more with --memory")),
        End::OutOfPids => (KILLED, Some("allow it more with --pids")),
        End::OutOfCpu => (KILLED, Some("allow it more with --cpu")),
        End::OutOfDisk => (
            KILLED,
            Some("allow it more with --disk, and check that the disk has room"),
        ),
        End::TooMuchOutput => (KILLED, Some("allow it more with --max-output")),
        End::Cancelled | End::SetupFailed(_) => (SETUP_FAILED, None),
        End::ToolMissing(_) => (
            NOT_FOUND,
            Some("put its folder on PATH, or name it in `sandbox.keep`"),
        ),
    }
}

impl Run {
    fn limits(&self) -> Limits {
        let default = Limits::default();
        Limits {
            timeout: self.timeout.unwrap_or(default.timeout),
            memory: self.memory.unwrap_or(default.memory),
            pids: self.pids.unwrap_or(default.pids),
            cpu: self.cpu,
            idle: self.idle,
            disk: self.disk.unwrap_or(default.disk),
            output: self.max_output.unwrap_or(default.output),
        }
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .strip_suffix('s')
        .unwrap_or(text)
        .parse()
        .ok()
        .filter(|seconds| *seconds > 0.0);
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("write a number of seconds above zero")
}
