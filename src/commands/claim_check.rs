//! `shipmoor claim-check`.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use shipmoor_claim::attestation::{Run, Settings};
use shipmoor_claim::intent::Intent;
use shipmoor_claim::{Checked, Checker, FailOn, Options, Shard};
use shipmoor_core::change::{Change, Selection};
use shipmoor_core::config::{Depth, FILE_NAME, Format, Loaded};
use shipmoor_core::git::FileChange;
use shipmoor_core::{escape, files, output};
use shipmoor_harness::CodingAgent;
use shipmoor_sandbox::Launcher;

use crate::args::agent::AgentArgs;
use crate::args::attestation::AttestationArgs;
use crate::args::change::ChangeArgs;
use crate::args::html::HtmlArgs;
use crate::args::intent::IntentArgs;
use crate::args::invocation;
use crate::args::output::OutputArgs;
use crate::args::sandbox::SandboxArgs;
use crate::exit::{Exit, Failure, Outcome};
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
    /// Decide by the tests and the scan alone, even if an agent is configured
    #[arg(long, help_heading = "The agent")]
    floor_only: bool,
    /// Also show the judge removed and surrounding code, let it rule on proven criteria, and run
    /// its counter-examples
    #[arg(long, conflicts_with = "floor_only", help_heading = "The agent")]
    deep_judge: bool,
    /// Make the verdict INCONCLUSIVE if the judge does not answer
    #[arg(long, conflicts_with = "floor_only", help_heading = "The agent")]
    require_judge: bool,
    /// Write what the judge was asked, and what it concluded, to this file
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
    /// How closely to examine the tests: `quick` only runs them, `standard` also finds changed
    /// lines that they miss and plants some faults (mutants) for them to catch, `thorough` tries
    /// every mutant [default: standard]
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
    /// Accept this criterion, or `all` of them, although no test proves it; may be repeated
    #[arg(long, value_name = "ID", requires = "accepted_by")]
    accept: Vec<String>,
    /// The person who accepts it
    #[arg(long, value_name = "NAME", requires = "accept")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    accepted_by: Option<String>,
    /// The mildest verdict that fails the command; `untested` is `inconclusive`, and also fails for
    /// changed code that is weakly tested
    #[arg(long, value_name = "VERDICT", default_value = "inconclusive")]
    #[arg(value_parser = thresholds())]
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

pub(crate) fn run(args: Args, cli: &clap::Command) -> Outcome {
    args.refuse_to_overwrite()?;
    let (change, mut config) = args.resolve_change()?;
    config.config.judge.deep |= args.deep_judge;
    config.config.judge.required |= args.require_judge;
    let intent = args.intent.resolve(&change)?;
    let checker = Checker {
        change: &change,
        config: &config,
        launcher: &Launcher::current().hiding(args.attestation.key_path()),
        options: args
            .options([invocation::of_this_check(cli), args.pinning_flags(&change)].concat()),
        progress: &|_| {},
    };
    if args.floor.plan {
        print_plan(&args, &checker, &intent)
    } else if let (Some(shard), Some(path)) = (args.floor.shard, &args.floor.evidence_out) {
        run_shard(checker, &intent, shard, path)
    } else {
        run_check(&args, checker, &intent)
    }
}

impl Args {
    /// What a person wrote, or may have corrected, is never replaced by what this run writes.
    fn refuse_to_overwrite(&self) -> Result<(), Failure> {
        let inputs: Vec<_> = self
            .intent
            .files()
            .filter_map(|it| it.canonicalize().ok())
            .collect();
        let is_an_input = |path: &PathBuf| path.canonicalize().is_ok_and(|it| inputs.contains(&it));
        let draft = self.write_acceptance.clone().filter(|path| path.is_file());
        match draft.or_else(|| self.own_files().into_iter().find(is_an_input)) {
            Some(path) => Err(Failure::usage(
                format!("this would write over {}", path.display()),
                "Give the output another name, or remove that file first.",
            )),
            None => Ok(()),
        }
    }

    /// A ticket or a first config that lies beside committed work does not take that work's place.
    fn resolve_change(&self) -> Result<(Change, Loaded), Failure> {
        let own_files = self.own_files();
        let (change, config) = self.change.resolve(Selection::Automatic, &own_files)?;
        let inputs: Vec<_> = self
            .intent
            .files()
            .filter_map(|path| change.repo.relative(path))
            .collect();
        let only_sets_up = |file: &FileChange| {
            let is_an_agents = |agent: &CodingAgent| {
                file.path == agent.settings_file()
                    || files::is_within(&file.path, agent.skills_folder())
            };
            let is_ours = file.path == FILE_NAME || CodingAgent::ALL.iter().any(is_an_agents);
            file.old.is_none() && (is_ours || inputs.contains(&file.path))
        };
        let is_uncommitted = change.head_commit.is_none() && change.commits.is_empty();
        if is_uncommitted && !self.change.is_given() && change.files.iter().all(only_sets_up) {
            return self
                .change
                .resolve(Selection::Commit("HEAD".to_owned()), &own_files);
        }
        Ok((change, config))
    }

    /// What a later command needs to check the same commit, now that files of this run lie beside it.
    fn pinning_flags(&self, change: &Change) -> Vec<String> {
        let is_the_last_commit = !self.change.is_given()
            && change.head_commit.is_some()
            && change.pull_request.is_none();
        if is_the_last_commit && !self.own_files().is_empty() {
            change.flags.clone()
        } else {
            Vec::new()
        }
    }

    /// The files that this run writes or reads for itself, which are no part of the change.
    fn own_files(&self) -> Vec<PathBuf> {
        let mut files = self.output.files();
        files.extend(self.html.files());
        files.extend(self.attestation.files());
        files.extend(self.floor.evidence.clone());
        let single = [
            &self.floor.evidence_out,
            &self.trace_out,
            &self.write_acceptance,
            &self.agent.transcript,
            &self.suggest_tests,
        ];
        files.extend(single.into_iter().flatten().cloned());
        files
    }

    fn options(&self, invocation: Vec<String>) -> Options {
        let floor = &self.floor;
        Options {
            sandbox: self.sandbox.options(),
            no_cache: floor.no_cache,
            depth: floor.depth,
            budget: floor.budget.map(|it| Duration::from_secs(it.into())),
            deadline: None,
            jobs: floor.jobs,
            affected: floor.affected,
            evidence: floor.evidence.clone(),
            suites: floor.suite.clone(),
            accept: floor.accept.clone(),
            accepted_by: floor.accepted_by.clone(),
            fail_on: floor.fail_on,
            invocation,
            suggest_tests: self.suggest_tests.clone(),
        }
    }

    /// What an attestation records, so that a replay can make the same check.
    fn settings(&self, config: &Loaded) -> Settings {
        Settings {
            depth: self.floor.depth.or(Some(config.config.tests.depth)),
            suites: self.floor.suite.clone(),
            accept: self.floor.accept.clone(),
            accepted_by: self.floor.accepted_by.clone(),
        }
    }

    /// Writes the acceptance file, the patch and the trace, where they were asked for.
    fn write_extras(
        &self,
        checked: &Checked,
        intent: &Intent,
        change: &Change,
    ) -> Result<(), Failure> {
        if let Some(path) = &self.write_acceptance {
            output::write(path, checked.report.acceptance_draft(intent).as_bytes())?;
            let path = escape::shell(&path.to_string_lossy()).into_owned();
            let flags = [
                self.pinning_flags(change),
                vec![format!("--acceptance {path}")],
            ]
            .concat()
            .join(" ");
            ui::note(&format!(
                "wrote {path}; read it, then check again with {flags}"
            ));
        }
        if let Some(path) = &self.suggest_tests {
            output::write(path, checked.patch.as_bytes())?;
        }
        if let Some(path) = &self.trace_out {
            let trace = serde_json::json!(checked.trace);
            output::write(path, format!("{trace:#}\n").as_bytes())?;
        }
        Ok(())
    }
}

fn print_plan(args: &Args, checker: &Checker<'_>, intent: &Intent) -> Outcome {
    let mut plan = checker.plan(intent)?;
    if args.agent.is_named(checker.config) && !args.floor_only {
        plan.judge = Some(checker.estimate_judge(intent)?);
    }
    let text = match args.output.format(&checker.config.config) {
        Format::Json => plan.json(),
        Format::Human | Format::Sarif => render::plan::terminal(&plan),
    };
    args.output.write(&text)?;
    Ok(Exit::Success)
}

fn run_check(args: &Args, checker: Checker<'_>, intent: &Intent) -> Outcome {
    let Checker { change, config, .. } = checker;
    let html = args.html.prepare()?;
    let attester = args.attestation.prepare(change)?;
    let sign_key = args.attestation.key_path();
    let judge = args
        .agent
        .judge(change, config, args.floor_only, sign_key)?;
    if args.deep_judge && !args.agent.is_named(config) {
        ui::warning("--deep-judge does nothing without an agent; pass --agent claude");
    }

    let progress = Progress::start();
    progress.step(&format!("checking {}", change.description));
    let checker = Checker {
        progress: &|step| progress.step(step),
        ..checker
    };
    let checked = checker.check(intent, judge.as_ref())?;
    drop(progress);

    args.agent.write_transcript(judge.as_ref())?;
    for warning in &checked.warnings {
        ui::warning(warning);
    }
    let report = &checked.report;
    args.output
        .emit(&config.config, &Claim { report, change })?;
    args.write_extras(&checked, intent, change)?;
    if let Some(html) = html {
        html.write(change, config, report, &checked.details)?;
    }
    // A ticket that lies beside the commit must not keep `verify` from finding that commit.
    let mut outputs = args.own_files();
    if change.head_commit.is_some() {
        outputs.extend(args.intent.files().map(PathBuf::from));
    }
    let run = Run {
        change,
        config,
        intent,
        settings: args.settings(config),
        outputs: &outputs,
    };
    attester.write(run, report)?;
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
