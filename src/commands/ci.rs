//! `shipmoor ci`.

use std::path::PathBuf;

use shipmoor_core::change::Selection;
use shipmoor_core::git::Oid;
use shipmoor_core::output;

use crate::exit::{Exit, Failure, Outcome};
use crate::github::requests::Pull;
use crate::github::{Reports, annotations, read_listing, read_report};
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the job's change as `range=BASE...HEAD`, and `same_repository=false` if it may be a
    /// fork's
    Context,
    /// Print reports as GitHub Actions annotations
    Annotate(ReportArgs),
    /// Write the requests that update a pull request's comments, and print `METHOD PATH FILE` for
    /// each
    Comment(CommentArgs),
}

#[derive(clap::Args)]
struct ReportArgs {
    /// What `shipmoor claim-check --json` wrote
    #[arg(long, value_name = "FILE")]
    claim_check: Option<PathBuf>,
    /// What `shipmoor scan --json` wrote
    #[arg(long, value_name = "FILE")]
    scan: Option<PathBuf>,
    /// What `shipmoor review --json` wrote
    #[arg(long, value_name = "FILE")]
    review: Option<PathBuf>,
}

#[derive(clap::Args)]
struct CommentArgs {
    #[command(flatten)]
    reports: ReportArgs,
    /// The pull request's number
    #[arg(long)]
    number: u64,
    /// The head commit that was checked
    #[arg(long, value_name = "ID")]
    commit: Oid,
    /// The login that posts; only its comments are updated
    #[arg(long, value_name = "LOGIN", default_value = "github-actions[bot]")]
    author: String,
    /// The output of `gh api --paginate` for `pulls/NUMBER/files`
    #[arg(long, value_name = "FILE")]
    files: PathBuf,
    /// The same for `issues/NUMBER/comments`
    #[arg(long, value_name = "FILE")]
    comments: PathBuf,
    /// The same for `pulls/NUMBER/comments`
    #[arg(long, value_name = "FILE")]
    review_comments: PathBuf,
    /// The folder for the requests' bodies
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub(crate) fn run(args: Args) -> Outcome {
    ui::print(&match args.command {
        Command::Context => context()?,
        Command::Annotate(reports) => annotations::render(&reports.read()?),
        Command::Comment(args) => comment(args)?,
    })?;
    Ok(Exit::Success)
}

/// The range ends at the pull request's own head, not at its merge: comments go by that commit's
/// lines.
fn context() -> Result<String, Failure> {
    let change = Selection::Automatic.resolve(None, &[])?;
    let request = change.pull_request.as_ref();
    let head = request.map(|request| request.head).or(change.repo.head());
    let (base, head) = change.base_commit.zip(head).ok_or_else(|| {
        Failure::usage(
            "the first commit has no base to compare with",
            "run this for a pull request",
        )
    })?;
    let same_repository = request.is_none_or(|request| request.same_repository);
    Ok(format!(
        "range={base}...{head}\nsame_repository={same_repository}\n"
    ))
}

fn comment(args: CommentArgs) -> Result<String, Failure> {
    let pull = Pull {
        number: args.number,
        commit: args.commit,
        author: args.author,
        files: read_listing(&args.files)?,
        comments: read_listing(&args.comments)?,
        review_comments: read_listing(&args.review_comments)?,
    };
    let mut lines = String::new();
    for request in pull.requests(&args.reports.read()?) {
        let file = args.out.join(request.name).with_extension("json");
        output::write(&file, request.body.to_string().as_bytes())?;
        lines += &format!("{} {} {}\n", request.method, request.path, file.display());
    }
    Ok(lines)
}

impl ReportArgs {
    fn read(&self) -> Result<Reports, Failure> {
        let mut reports = Reports::default();
        if let Some(path) = &self.claim_check {
            reports.claim = Some(read_report(path, "claim-check")?);
        }
        if let Some(path) = &self.scan {
            reports.scan = Some(read_report(path, "scan")?);
        }
        if let Some(path) = &self.review {
            reports.review = Some(read_report(path, "review")?);
        }
        Ok(reports)
    }
}
