//! `shipmoor claim-check`.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use shipmoor_claim::attestation::{Run, Settings};
use shipmoor_claim::intent::Intent;
use shipmoor_claim::{Checked, Checker, FailOn, Options, Shard};
use shipmoor_core::change::Selection;
use shipmoor_core::config::{Depth, Format};
use shipmoor_core::{escape, output};
use shipmoor_sandbox::Launcher;

use crate::args::agent::AgentArgs;
use crate::args::attestation::AttestationArgs;
use crate::args::change::ChangeArgs;
use crate::args::html::HtmlArgs;
use crate::args::intent::IntentArgs;
use crate::args::invocation;
use crate::args::output::OutputArgs;
use crate::args::sandbox::SandboxArgs;
use crate::exit::{Exit, Outcome};
use crate::render::{self, claim::Claim};
use crate::ui::{self, Progress};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    change: ChangeArgs,
    #[command(flatten)]
    intent: IntentArgs,
    /// Write the criteria with their likeliest tests as an acceptance file, for you to confirm
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with = "plan",
        help_heading = "Intent"
    )]
    write_acceptance: Option<PathBuf>,
    #[command(flatten)]
    floor: FloorArgs,
    #[command(flatten)]
    sandbox: SandboxArgs,
    #[command(flatten)]
    agent: AgentArgs,
    /// Do not ask the judge, even if an agent is configured
    #[arg(long, help_heading = "The agent")]
    floor_only: bool,
    /// Also show the judge removed and surrounding code, let it rule on proven criteria, and run its counter-examples
    #[arg(long, conflicts_with = "floor_only", help_heading = "The agent")]
    deep_judge: bool,
    /// Make the verdict INCONCLUSIVE if the judge does not answer
    #[arg(long, conflicts_with = "floor_only", help_heading = "The agent")]
    require_judge: bool,
    /// Write what the judge was asked, and what it came to, to this file
    #[arg(long, value_name = "FILE", help_heading = "The agent")]
    trace_out: Option<PathBuf>,
    /// Write a patch that adds tests of what the change does to this file
    #[arg(
        long,
        value_name = "FILE",
        help_heading = "Output",
        conflicts_with = "plan"
    )]
    suggest_tests: Option<PathBuf>,
    #[command(flatten)]
    attestation: AttestationArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    html: HtmlArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Runs and the verdict")]
struct FloorArgs {
    /// Print the criteria and the planned runs, and run nothing
    #[arg(long, conflicts_with_all = ["sarif", "markdown_summary", "html", "vsa_out", "trace_out"])]
    plan: bool,
    /// Run only this suite; may be repeated
    #[arg(long, value_name = "NAME")]
    suite: Vec<String>,
    /// How closely to examine the tests: `quick` only runs them, `standard` adds reach and some mutants, `thorough` tries every mutant [default: standard]
    #[arg(long, env = "SHIPMOOR_DEPTH", value_parser = depths())]
    depth: Option<Depth>,
    /// Stop the suites after this long; the tests nearest the change go first
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    budget: Option<u32>,
    /// Run only the tests that the change can reach
    #[arg(long)]
    affected: bool,
    /// How many runs to make side by side [default: as many as the suite leaves cores for]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Run one slice of the suite and the mutants, such as 2/4, and give no verdict
    #[arg(long, value_name = "I/N", requires = "evidence_out")]
    #[arg(conflicts_with_all = ["plan", "budget", "evidence", "html", "vsa_out"])]
    shard: Option<Shard>,
    /// Write the slice's results to this file
    #[arg(long, value_name = "FILE", requires = "shard")]
    evidence_out: Option<PathBuf>,
    /// Give the verdict from these files, one for each shard
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["plan", "budget"])]
    evidence: Vec<PathBuf>,
    /// Run everything, even what was run before on the same tree
    #[arg(long)]
    no_cache: bool,
    /// Take this open criterion, or `all` of them, on trust; may be repeated
    #[arg(long, value_name = "ID", requires = "accepted_by")]
    accept: Vec<String>,
    /// The person who takes it on trust
    #[arg(long, value_name = "NAME", requires = "accept", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    accepted_by: Option<String>,
    /// The mildest verdict that fails the command; `untested` adds changed code that the tests do not hold
    #[arg(long, value_name = "VERDICT", default_value = "inconclusive", value_parser = thresholds())]
    fail_on: FailOn,
}

fn depths() -> impl TypedValueParser<Value = Depth> {
    PossibleValuesParser::new(["quick", "standard", "thorough"])
        .try_map(|word| serde_json::from_value(word.into()))
}

fn thresholds() -> impl TypedValueParser<Value = FailOn> {
    PossibleValuesParser::new(["blocked", "inconclusive", "untested", "gaps"])
        .try_map(|word| serde_json::from_value(word.into()))
}

pub(crate) fn run(args: Args) -> Outcome {
    let Args {
        floor, output: out, ..
    } = &args;
    let outputs = [
        out.files(),
        args.html.files(),
        args.attestation.files(),
        floor.evidence.clone(),
        floor.evidence_out.iter().cloned().collect(),
        args.trace_out.iter().cloned().collect(),
        args.write_acceptance.iter().cloned().collect(),
        args.agent.transcript.iter().cloned().collect(),
        args.suggest_tests.iter().cloned().collect(),
    ]
    .concat();
    let (change, mut config) = args.change.resolve(Selection::Automatic, &outputs)?;
    config.config.judge.deep |= args.deep_judge;
    config.config.judge.required |= args.require_judge;
    let intent = args.intent.resolve(&change)?;
    let options = Options {
        sandbox: args.sandbox.options(),
        no_cache: floor.no_cache,
        depth: floor.depth,
        budget: floor
            .budget
            .map(|seconds| Duration::from_secs(seconds.into())),
        deadline: None,
        jobs: floor.jobs,
        affected: floor.affected,
        evidence: floor.evidence.clone(),
        suites: floor.suite.clone(),
        accept: floor.accept.clone(),
        accepted_by: floor.accepted_by.clone(),
        fail_on: floor.fail_on,
        invocation: invocation::of_this_check(),
        suggest_tests: args.suggest_tests.clone(),
    };
    let checker = Checker {
        change: &change,
        config: &config,
        launcher: &Launcher::current().hiding(args.attestation.key_path()),
        options,
        progress: &|_| {},
    };
    if floor.plan {
        let mut plan = checker.plan(&intent)?;
        if args.agent.is_named(&config) && !args.floor_only {
            plan.judge = Some(checker.estimate_judge(&intent)?);
        }
        let is_json = out.format(&config.config) == Format::Json;
        out.write(&if is_json {
            plan.json()
        } else {
            render::plan::terminal(&plan)
        })?;
        return Ok(Exit::Success);
    }

    if let (Some(shard), Some(path)) = (floor.shard, &floor.evidence_out) {
        return run_shard(checker, &intent, shard, path);
    }

    let html = args.html.prepare()?;
    let attester = args.attestation.prepare(&change)?;
    let judge = args.agent.judge(
        &change,
        &config,
        args.floor_only,
        args.attestation.key_path(),
    )?;
    if args.deep_judge && !args.agent.is_named(&config) {
        ui::warning("--deep-judge does nothing without an agent; pass --agent claude");
    }
    let Checked {
        report,
        details,
        trace,
        patch,
        warnings,
    } = {
        let progress = Progress::start();
        progress.step(&format!("checking {}", change.description));
        Checker {
            progress: &|step| progress.step(step),
            ..checker
        }
        .check(&intent, judge.as_ref())?
    };
    args.agent.write_transcript(judge.as_ref())?;
    warnings.iter().for_each(|warning| ui::warning(warning));
    out.emit(
        &config.config,
        &Claim {
            report: &report,
            change: &change,
        },
    )?;
    if let Some(path) = &args.write_acceptance {
        output::write(path, report.acceptance_draft(&intent).as_bytes())?;
        let path = escape::shell(&path.to_string_lossy()).into_owned();
        ui::note(&format!(
            "wrote {path}; read it, then check again with --acceptance {path}"
        ));
    }
    if let Some(path) = &args.suggest_tests {
        output::write(path, patch.as_bytes())?;
    }
    if let Some(html) = html {
        html.write(&change, &config, &report, &details)?;
    }
    if let Some(path) = &args.trace_out {
        output::write(path, format!("{:#}\n", serde_json::json!(trace)).as_bytes())?;
    }
    let settings = Settings {
        depth: floor.depth.or(Some(config.config.tests.depth)),
        suites: floor.suite.clone(),
        accept: floor.accept.clone(),
        accepted_by: floor.accepted_by.clone(),
    };
    attester.write(
        Run {
            change: &change,
            config: &config,
            intent: &intent,
            settings,
            outputs: &outputs,
        },
        &report,
    )?;
    Ok(match report.exit_code {
        0 => Exit::Success,
        1 => Exit::Blocked,
        _ => Exit::Inconclusive,
    })
}

fn run_shard(checker: Checker<'_>, intent: &Intent, shard: Shard, path: &Path) -> Outcome {
    let progress = Progress::start();
    progress.step(&format!("shard {shard} of {}", checker.change.description));
    let checker = Checker {
        progress: &|step| progress.step(step),
        ..checker
    };
    let evidence = checker.run_shard(intent, shard)?;
    drop(progress);
    output::write(path, evidence.as_bytes())?;
    ui::note(&format!(
        "wrote shard {shard} to {}; pass every shard's file to --evidence for the verdict",
        path.display()
    ));
    Ok(Exit::Success)
}
