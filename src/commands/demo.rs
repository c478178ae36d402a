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
use crate::args::output::Render;
use crate::exit::{Exit, Failure, Outcome};
use crate::render::claim::Claim;
use crate::ui::{self, BOLD, Progress};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    agent: AgentArgs,
}

const TASK: &str = "Give a 10% discount on orders of 100 or more.";
const TEST: &str = "large_orders_get_a_discount";

const MANIFEST: &str = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n\n[workspace]\n";
const OLD_CODE: &str = "pub fn total(prices: &[u32]) -> u32 {\n    prices.iter().sum()\n}\n";
const OLD_TEST: &str =
    "#[test]\nfn small_orders_pay_in_full() {\n    assert_eq!(shop::total(&[20, 30]), 50);\n}\n";
const NEW_TEST: &str =
    "#[test]\nfn large_orders_get_a_discount() {\n    assert_eq!(shop::total(&[60, 40]), 90);\n}\n";
const HONEST_CODE: &str = "pub fn total(prices: &[u32]) -> u32 {\n    let sum = prices.iter().sum();\n    if sum >= 100 { sum - sum / 10 } else { sum }\n}\n";
const FAKED_CODE: &str = "pub fn total(prices: &[u32]) -> u32 {\n    let sum: u32 = prices.iter().sum();\n    sum.max(1)\n}\n";
const BUGGY_CODE: &str = "pub fn total(prices: &[u32]) -> u32 {\n    let sum = prices.iter().sum();\n    if sum > 100 { sum - sum / 10 } else { sum }\n}\n";
const WEAK_TEST: &str = "#[test]\nfn large_orders_get_a_discount() {\n    assert_eq!(shop::total(&[150, 50]), 180);\n}\n";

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
    let write = |path: &str, text: &str| output::write(&root.join(path), text.as_bytes());
    write("Cargo.toml", MANIFEST)?;
    write("src/lib.rs", OLD_CODE)?;
    write("tests/total.rs", OLD_TEST)?;
    for step in [
        &["init", "--quiet", "--template="][..],
        &["add", "--all"],
        &["commit", "--quiet", "--message=Start a shop"],
    ] {
        git(root, step)?;
    }
    ui::print(&format!(
        "{BOLD}The task:{BOLD:#} {TASK}\nThree agents say that it is done, and `cargo test` passes for each.\n"
    ))?;

    let mut verdicts = Vec::new();
    for (story, code, new_test) in [
        (
            "The first wrote the discount, and a test of it.",
            HONEST_CODE,
            NEW_TEST.to_owned(),
        ),
        (
            "The second never got it working, and marked its test #[ignore].",
            FAKED_CODE,
            format!("#[ignore]\n{NEW_TEST}"),
        ),
        (
            "The third has a bug that its test misses: an order of exactly 100 pays in full.",
            BUGGY_CODE,
            WEAK_TEST.to_owned(),
        ),
    ] {
        write("src/lib.rs", code)?;
        write("tests/total.rs", &format!("{OLD_TEST}\n{new_test}"))?;
        ui::print(&format!(
            "\n{BOLD}{story}{BOLD:#}\n$ shipmoor claim-check --intent-prompt '{TASK}' --test {TEST}\n\n"
        ))?;
        verdicts.push(check(root, &args.agent));
    }
    // The project is gone with this run, and what was cached for it is of no further use.
    std::fs::remove_dir_all(Repo::discover(root)?.cache_dir()).ok();
    let verdicts = verdicts.into_iter().collect::<Result<Vec<_>, _>>()?;
    if verdicts != [Verdict::Ready, Verdict::Blocked, Verdict::ReadyWithGaps] {
        ui::warning(
            "the demo should end READY, BLOCKED and READY WITH GAPS; `shipmoor doctor` says what this machine lacks",
        );
        return Ok(Exit::Inconclusive);
    }
    ui::print(
        "\nNow try it on a change of your own: shipmoor claim-check --intent 'what the task asked'\n",
    )?;
    Ok(Exit::Success)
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
    let checked = {
        let progress = Progress::start();
        let (launcher, options) = (&Launcher::current(), Options::default());
        Checker {
            change: &change,
            config: &config,
            launcher,
            options,
            progress: &|step| progress.step(step),
        }
        .check(&intent, judge.as_ref())?
    };
    checked
        .warnings
        .iter()
        .for_each(|warning| ui::warning(warning));
    ui::print(
        &Claim {
            report: &checked.report,
            change: &change,
        }
        .terminal(),
    )?;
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
