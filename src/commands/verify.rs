//! `shipmoor verify`.

use std::path::PathBuf;

use shipmoor_claim::attestation::{self, PublicKey, Record, Replay};
use shipmoor_core::change::Selection;
use shipmoor_core::escape;
use shipmoor_sandbox::Launcher;

use crate::args::change::ChangeArgs;
use crate::args::sandbox::SandboxArgs;
use crate::exit::{Exit, Outcome};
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
    /// Also run the floor again, uncached, and compare; --config and the sandbox flags are for this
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
    let launcher = args.replay.then(Launcher::current);
    let verified = attestation::open(&args.file, key.as_ref()).and_then(|record| {
        let brought: Vec<_> = args.key.iter().chain([&args.file]).cloned().collect();
        let located = record.locate(&selection, args.change.path.as_deref(), &brought)?;
        if let Some(launcher) = &launcher {
            let progress = Progress::start();
            let (config, sandbox) = (args.change.config.as_deref(), args.sandbox.options());
            record.replay(
                located,
                Replay {
                    config,
                    launcher,
                    sandbox,
                    progress: &|step| progress.step(step),
                },
            )?;
        }
        Ok(record)
    });
    let name = escape::terminal_line(&args.file.display().to_string());
    match verified {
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

/// What was vouched for, since a pass means little without its intent and its base.
fn facts(record: &Record, key: Option<&PublicKey>) -> String {
    let part = if record.scope.is_empty() {
        String::new()
    } else {
        format!(", only in {}", record.scope)
    };
    let trust = record
        .accepted_by()
        .map(|name| format!(", in part taken on trust by {name}"));
    [
        (
            "verdict",
            record.verdict().replace('_', " ") + &trust.unwrap_or_default(),
        ),
        (
            "intent",
            record
                .intent
                .text
                .lines()
                .next()
                .unwrap_or_default()
                .to_owned(),
        ),
        (
            "tree",
            format!(
                "{}, against {}{part}",
                record.head_tree.short(),
                record.base_tree.short()
            ),
        ),
        ("sandbox", record.tier().to_owned()),
        (
            "signer",
            key.map_or_else(|| "not checked".to_owned(), PublicKey::fingerprint),
        ),
    ]
    .map(|(label, value)| format!("  {label:<8} {}\n", escape::terminal_line(&value)))
    .concat()
}
