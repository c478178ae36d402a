//! `shipmoor demo`: real checks of three changes, in a project made for the purpose.

use std::path::Path;
use std::process::{Command, Stdio};

use shipmoor_claim::intent::{self, Request};
use shipmoor_claim::{Checker, Options, Report, Verdict};
use shipmoor_core::change::Selection;
use shipmoor_core::config::{Loaded, Trust};
use shipmoor_core::git::Repo;
use shipmoor_core::output;
use shipmoor_sandbox::Launcher;

use crate::args::agent::AgentArgs;
use crate::exit::{Exit, Failure, Outcome};
use crate::render::Render;
use crate::render::claim::Claim;
use crate::ui::{self, BOLD, Progress};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    agent: AgentArgs,
}

const TASK: &str = "Give a 10% discount on orders of 100 or more.";
const TEST: &str = "large_orders_get_a_discount";

const MANIFEST: &str = r#"[package]
name = "shop"
version = "0.1.0"
edition = "2021"

[lib]
doctest = false

[workspace]
"#;

const OLD_CODE: &str = "\
pub fn total(prices: &[u32]) -> u32 {
    prices.iter().sum()
}
";

const OLD_TEST: &str = "\
#[test]
fn small_orders_pay_in_full() {
    assert_eq!(shop::total(&[20, 30]), 50);
}
";

/// One agent's go at the task.
struct Attempt {
    story: &'static str,
    code: &'static str,
    test: &'static str,
    verdict: Verdict,
}

const ATTEMPTS: [Attempt; 3] = [
    Attempt {
        story: "The first wrote the discount, and a test of it.",
        code: "\
pub fn total(prices: &[u32]) -> u32 {
    let sum = prices.iter().sum();
    if sum >= 100 { sum - sum / 10 } else { sum }
}
",
        test: "
#[test]
fn large_orders_get_a_discount() {
    assert_eq!(shop::total(&[60, 40]), 90);
}
",
        verdict: Verdict::Ready,
    },
    Attempt {
        story: "The second never got it working, and marked its test #[ignore].",
        code: "\
pub fn total(prices: &[u32]) -> u32 {
    let sum: u32 = prices.iter().sum();
    sum.max(1)
}
",
        test: "
#[ignore]
#[test]
fn large_orders_get_a_discount() {
    assert_eq!(shop::total(&[60, 40]), 90);
}
",
        verdict: Verdict::Blocked,
    },
    Attempt {
        story: "The third has a bug that its test misses: an order of exactly 100 pays in full.",
        code: "\
pub fn total(prices: &[u32]) -> u32 {
    let sum = prices.iter().sum();
    if sum > 100 { sum - sum / 10 } else { sum }
}
",
        test: "
#[test]
fn large_orders_get_a_discount() {
    assert_eq!(shop::total(&[150, 50]), 180);
}
",
        verdict: Verdict::ReadyWithGaps,
    },
];

pub(crate) fn run(args: Args) -> Outcome {
    let folder = tempfile::Builder::new()
        .prefix("shipmoor-demo-")
        .tempdir()
        .map_err(|error| {
            Failure::internal(
                format!("cannot make a temporary folder: {error}"),
                "set TMPDIR to a writable folder",
            )
        })?;
    let root = folder.path();
    start_project(root)?;
    let as_expected = check_each_attempt(root, &args.agent);
    // The project is gone with this run, and what was cached for it is of no further use.
    std::fs::remove_dir_all(Repo::discover(root)?.cache_dir()).ok();
    if !as_expected? {
        ui::warning(
            "the demo should end READY, BLOCKED and READY WITH GAPS; \
             `shipmoor doctor` says what this machine lacks",
        );
        return Ok(Exit::Inconclusive);
    }
    ui::print(
        "\nNow try it on a change of your own:\n\
         $ shipmoor claim-check --intent 'what the task asked'\n",
    )?;
    Ok(Exit::Success)
}

fn write(root: &Path, path: &str, text: &str) -> Result<(), Failure> {
    Ok(output::write(&root.join(path), text.as_bytes())?)
}

fn start_project(root: &Path) -> Result<(), Failure> {
    write(root, "Cargo.toml", MANIFEST)?;
    write(root, "src/lib.rs", OLD_CODE)?;
    write(root, "tests/total.rs", OLD_TEST)?;
    git(root, &["init", "--quiet", "--template="])?;
    git(root, &["add", "--all"])?;
    git(root, &["commit", "--quiet", "--message=Start a shop"])
}

/// Gives whether each attempt got the verdict that it should.
fn check_each_attempt(root: &Path, agent: &AgentArgs) -> Result<bool, Failure> {
    ui::print(&format!(
        "{BOLD}The task:{BOLD:#} {TASK}\n\
         Three agents say that it is done, and `cargo test` passes for each.\n"
    ))?;
    let mut as_expected = true;
    for attempt in ATTEMPTS {
        write(root, "src/lib.rs", attempt.code)?;
        write(root, "tests/total.rs", &[OLD_TEST, attempt.test].concat())?;
        ui::print(&format!(
            "\n{BOLD}{}{BOLD:#}\n\
             $ shipmoor claim-check --intent-prompt '{TASK}' --test {TEST}\n\n",
            attempt.story
        ))?;
        as_expected &= check(root, agent)? == attempt.verdict;
    }
    Ok(as_expected)
}

fn check(root: &Path, agent: &AgentArgs) -> Result<Verdict, Failure> {
    let change = Selection::Changed.resolve(Some(root), &[])?;
    let config = Loaded::for_change(&change, None, Trust::BaseOnly)?;
    let judge = agent.judge(&change, &config, false, None)?;
    let mut intent = intent::resolve(
        &Request {
            prompt: Some(TASK.to_owned()),
            tests: vec![TEST.to_owned()],
            ..Request::default()
        },
        &change,
    )?;
    // The judge sees only what no test decides, so it is given something to see.
    if judge.is_some() {
        let text = "`total` never overflows while it applies the discount".to_owned();
        intent.criteria.push(intent::Criterion {
            id: "overflow".to_owned(),
            text,
            required: false,
            checks: Vec::new(),
            claims_new_behaviour: true,
        });
    }
    let progress = Progress::start();
    let checker = Checker {
        change: &change,
        config: &config,
        launcher: &Launcher::current(),
        options: Options::default(),
        progress: &|step| progress.step(step),
    };
    let checked = checker.check(&intent, judge.as_ref())?;
    drop(progress);
    for warning in &checked.warnings {
        ui::warning(warning);
    }
    let claim = Claim {
        report: &checked.report,
        change: &change,
    };
    ui::print(&claim.terminal())?;
    // The criterion that was added for the judge stays open, and is no gap of the change's.
    let Report {
        verdict, problems, ..
    } = checked.report;
    Ok(match verdict {
        Verdict::ReadyWithGaps if problems.is_empty() => Verdict::Ready,
        _ => verdict,
    })
}

/// The user's own git settings, such as hooks or signing, have no part in the demo.
fn git(root: &Path, arguments: &[&str]) -> Result<(), Failure> {
    let mut command = Command::new("git");
    command
        .args([
            "-c",
            "user.name=demo",
            "-c",
            "user.email=demo@example.invalid",
        ])
        .args(arguments)
        .current_dir(root);
    command
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .env("GIT_CONFIG_NOSYSTEM", "1");
    match command.stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(Failure::internal(
            format!("git failed: {}", String::from_utf8_lossy(&output.stderr)),
            "check that git works",
        )),
        Err(error) => Err(Failure::usage(
            format!("the demo needs git, which cannot be started: {error}"),
            "install git",
        )),
    }
}
