//! `shipmoor review`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::value_parser;
use shipmoor_agent::{Agent, Cancel};
use shipmoor_claim::intent;
use shipmoor_core::change::Selection;
use shipmoor_core::config::Loaded;
use shipmoor_core::finding::FileStatus;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::text::count;
use shipmoor_core::{dirs, limits, text};
use shipmoor_review::{Options, Review, Rules, Subject, Verifier};
use shipmoor_sandbox::{Launcher, Sandbox};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::args::agent::AgentArgs;
use crate::args::change::ChangeArgs;
use crate::args::output::OutputArgs;
use crate::args::sandbox::SandboxArgs;
use crate::exit::{Exit, Failure, Outcome};
use crate::render::findings::Findings;
use crate::ui::{self, Progress};

/// What a shell reports for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    change: ChangeArgs,
    /// Whole files, outside git too
    #[arg(long, group = "change", conflicts_with = "to")]
    scan: bool,
    #[command(flatten)]
    agent: AgentArgs,
    #[command(flatten)]
    review: ReviewArgs,
    #[command(flatten)]
    sandbox: SandboxArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The review")]
struct ReviewArgs {
    /// What the change is meant to do [default: its pull request or commit messages]
    #[arg(
        long,
        visible_alias = "intent-prompt",
        value_name = "TEXT",
        allow_hyphen_values = true
    )]
    intent: Option<String>,
    /// The same from a ticket, in Markdown or plain text
    #[arg(long, value_name = "FILE", conflicts_with = "intent")]
    intent_file: Option<PathBuf>,
    /// Rules that come before the project's .shipmoor/rule.json and your own
    #[arg(long, value_name = "FILE")]
    rule: Option<PathBuf>,
    /// Run each comment's `reproduce` command in the sandbox, at head and on base
    #[arg(long, conflicts_with = "scan")]
    verify: bool,
    /// The longest that one run of such a command may take
    #[arg(
        long,
        value_name = "SECONDS",
        default_value_t = 300,
        requires = "verify"
    )]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    verify_timeout: u32,
    /// Ask about every file, even one for which nothing has changed
    #[arg(long)]
    no_cache: bool,
    /// Skip the last turn, which drops comments that the diff contradicts
    #[arg(long)]
    no_filter: bool,
    /// How many files are reviewed at once
    #[arg(long, value_name = "N", default_value_t = 8)]
    #[arg(value_parser = value_parser!(u16).range(1..=256))]
    concurrency: u16,
    /// How many turns the agent has for a file
    #[arg(long, value_name = "N", default_value_t = 30)]
    #[arg(value_parser = value_parser!(u16).range(1..))]
    max_turns: u16,
    /// The longest that a file, or one part of a large one, may take
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    file_timeout: u32,
}

pub(crate) fn run(args: Args) -> Outcome {
    let (subject, loaded) = args.subject()?;
    let agent = args.agent(&subject, &loaded)?;
    let rules = Rules::load(&subject, args.review.rule.as_deref())?;
    if let Some(notice) = &rules.notice {
        ui::note(notice);
    }
    let mut sandbox = None;
    if args.review.verify
        && let Some(change) = subject.change()
    {
        change.register_secrets()?;
        let launcher = Launcher::current();
        let options = args.sandbox.options();
        sandbox = Some(Sandbox::open(
            &launcher,
            change,
            &loaded.config.sandbox,
            options,
        )?);
    }
    let mut options = args.review.options(subject.root())?;
    options.task = args.review.task(&subject)?;
    if !agent.may_use_cache() {
        options.cache = None;
    }

    let progress = Progress::start();
    let step = |what: &str| progress.step(what);
    let what = subject
        .change()
        .map_or("whole files", |change| &change.description);
    step(&format!("reviewing {what} with {}", agent.name()));
    let mut review =
        shipmoor_review::run(&subject, &loaded, &rules, (&agent).into(), &options, &step)?;
    if let Some((sandbox, change)) = sandbox.as_ref().zip(subject.change()) {
        let timeout = Duration::from_secs(args.review.verify_timeout.into());
        Verifier {
            sandbox,
            change,
            timeout,
            cancel: &options.cancel,
        }
        .verify(&mut review.report, &step);
    }
    drop(progress);
    args.agent.write_transcript(Some(&agent))?;

    args.output
        .emit(&loaded.config, &Findings::Review(&review.report))?;
    if subject.change().is_some() && review.report.files.is_empty() {
        ui::note(&format!(
            "nothing changed in {what}; --commit REF and --from BASE review committed work"
        ));
        return Ok(Exit::Success);
    }
    conclude(&review, &agent, &options)
}

fn conclude(review: &Review, agent: &Agent, options: &Options) -> Outcome {
    let usage = agent.usage();
    let mut spent = format!("{} KB sent", usage.bytes_sent / 1000);
    if review.tokens > 0 {
        spent += &format!(", {} tokens", review.tokens);
    }
    if let Some(dollars) = usage.cost_usd {
        spent += &format!(", ${dollars:.2}");
    }
    let calls = count(usage.calls as usize, "call");
    let cached = count(review.cached, "file");
    ui::note(&format!(
        "{calls} to the agent ({spent}); {cached} from the cache"
    ));
    let failed: Vec<_> = review.report.files_that(FileStatus::Failed).collect();
    if options.is_cancelled() {
        ui::warning("interrupted: these are the findings so far");
        return Ok(Exit::Foreign(INTERRUPTED));
    }
    let Some(first) = failed.first() else {
        return Ok(Exit::Success);
    };
    let cause = format!("{}: {}", first.path, first.reason);
    if !review.has_failed() {
        ui::warning(&format!(
            "the review of {} failed; {cause}",
            count(failed.len(), "file")
        ));
        return Ok(Exit::Success);
    }
    let fix = if agent.is_preset() {
        "check that the agent works on its own; --transcript FILE records each call"
    } else {
        "check that the command reads a chat request and prints tool calls, as in \
         examples/agents; --transcript FILE records each call. For a coding CLI, use --agent \
         claude, codex or cursor"
    };
    Err(Failure::internal(
        format!("the review of every file failed; {cause}"),
        fix,
    ))
}

impl Args {
    fn subject(&self) -> Result<(Subject, Loaded), Failure> {
        if !self.scan {
            let mut outputs = self.output.files();
            outputs.extend(self.agent.transcript.clone());
            let (change, loaded) = self.change.resolve(Selection::Changed, &outputs)?;
            return Ok((Subject::Change(Box::new(change)), loaded));
        }
        let (files, scope, loaded) = self.change.whole_files()?;
        Ok((Subject::Files { files, scope }, loaded))
    }

    fn agent(&self, subject: &Subject, loaded: &Loaded) -> Result<Agent, Failure> {
        let hidden = subject.change().map_or(
            shipmoor_agent::Subject::Folder(subject.root()),
            shipmoor_agent::Subject::Change,
        );
        self.agent.reviewer(hidden, loaded)?.ok_or_else(|| {
            Failure::usage(
                "a review needs an agent",
                "pass --agent claude, codex, cursor or a command, \
                 or set review.agent in .shipmoor.yaml",
            )
        })
    }
}

impl ReviewArgs {
    fn task(&self, subject: &Subject) -> Result<Option<Masked>, Failure> {
        if let Some(path) = &self.intent_file {
            return Ok(Some(mask(&text::read_file(path, limits::DOCUMENT_BYTES)?)));
        }
        // A review needs no task, so one that cannot be found is no error.
        let text = match (&self.intent, subject.change()) {
            (Some(text), _) => Some(text.clone()),
            (None, Some(change)) => intent::resolve(&intent::Request::default(), change)
                .ok()
                .map(|intent| intent.text),
            (None, None) => None,
        };
        Ok(text.as_deref().map(mask))
    }

    fn options(&self, root: &Path) -> Result<Options, Failure> {
        Ok(Options {
            task: None,
            workers: self.concurrency.into(),
            turns: self.max_turns.into(),
            file_timeout: Duration::from_secs(self.file_timeout.into()),
            filters: !self.no_filter,
            cache: if self.no_cache {
                None
            } else {
                Some(dirs::repo_cache(root)?.join("reviews"))
            },
            cancel: on_interrupt(),
        })
    }
}

/// A flag that the first Ctrl-C sets. The second ends the process at once.
fn on_interrupt() -> Cancel {
    let flag = Cancel::default();
    for signal in [SIGINT, SIGTERM] {
        // Without a handler the signal still ends the process, only with no report.
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&flag))
            .and_then(|_| signal_hook::flag::register(signal, Arc::clone(&flag)))
            .ok();
    }
    flag
}
