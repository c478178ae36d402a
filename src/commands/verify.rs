//! `shipmoor verify`.

use std::path::PathBuf;

use shipmoor_claim::attestation::{self, PublicKey, Record, Replay};
use shipmoor_core::change::Selection;
use shipmoor_core::escape;
use shipmoor_sandbox::Launcher;

use crate::args::change::ChangeArgs;
use crate::args::sandbox::SandboxArgs;
use crate::exit::{Exit, Outcome};
use crate::render::summary;
use crate::ui::{self, BAD, GOOD, Progress};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("trust").required(true))]
pub(crate) struct Args {
    /// An attestation that `claim-check --vsa-out` wrote
    file: PathBuf,
    /// The OpenSSH Ed25519 public key that must have signed it
    #[arg(long, group = "trust", value_name = "FILE")]
    key: Option<PathBuf>,
    /// Check no signature; anyone could have written the file
    #[arg(long, group = "trust")]
    unsigned: bool,
    /// Also run the tests and the scan again, uncached, and compare; --config and the sandbox flags
    /// are for this
    #[arg(long)]
    replay: bool,
    #[command(flatten)]
    change: ChangeArgs,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

pub(crate) fn run(args: Args) -> Outcome {
    let key = args.key.as_deref().map(PublicKey::load).transpose()?;
    let selection = args.change.selection()?.unwrap_or(Selection::Changed);
    let name = escape::terminal_line(&args.file.display().to_string());
    match verify(&args, &selection, key.as_ref()) {
        Ok(record) => {
            let how = if args.replay { ", and replayed" } else { "" };
            ui::print(&format!(
                "{GOOD}VERIFIED{GOOD:#} {name}{how}\n{}",
                facts(&record, key.as_ref())
            ))?;
            Ok(Exit::Success)
        }
        Err(attestation::Error::Refused(refusal)) => {
            let reason = escape::terminal_line(&refusal.to_string());
            ui::print(&format!("{BAD}NOT VERIFIED{BAD:#} {name}: {reason}\n"))?;
            Ok(Exit::Blocked)
        }
        Err(error) => Err(error.into()),
    }
}

fn verify(
    args: &Args,
    selection: &Selection,
    key: Option<&PublicKey>,
) -> Result<Record, attestation::Error> {
    let record = attestation::open(&args.file, key)?;
    let brought: Vec<_> = args.key.iter().chain([&args.file]).cloned().collect();
    let located = record.locate(selection, args.change.path.as_deref(), &brought)?;
    if args.replay {
        let progress = Progress::start();
        let replay = Replay {
            config: args.change.config.as_deref(),
            launcher: &Launcher::current(),
            sandbox: args.sandbox.options(),
            progress: &|step| progress.step(step),
        };
        record.replay(located, replay)?;
    }
    Ok(record)
}

/// What was attested, since a pass means little without its intent and its base.
fn facts(record: &Record, key: Option<&PublicKey>) -> String {
    let mut verdict = record.verdict().replace('_', " ");
    if let Some(name) = record.accepted_by() {
        verdict += &format!(", in part taken on trust by {name}");
    }
    let mut tree = format!(
        "{}, against {}",
        record.head_tree.short(),
        record.base_tree.short()
    );
    if !record.scope.is_empty() {
        tree += &format!(", only in {}", record.scope);
    }
    let signer = key.map_or("not checked".to_owned(), PublicKey::fingerprint);
    let task = record.intent.text.lines().next().unwrap_or_default();
    [
        summary::line("verdict", &verdict),
        summary::line("task", task),
        summary::line("tree", &tree),
        summary::line("sandbox", record.tier()),
        summary::line("signer", &signer),
    ]
    .concat()
}
