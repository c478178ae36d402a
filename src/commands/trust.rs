//! `shipmoor trust`: allows what this repository's config asks for, lists it, or takes it back.

use std::fmt::Write;

use shipmoor_agent::{Spec, Subject};
use shipmoor_core::change::Selection;
use shipmoor_core::config::Loaded;
use shipmoor_core::escape;
use shipmoor_core::trust::{Permission, TrustStore};

use crate::args::change::ChangeArgs;
use crate::exit::{Exit, Failure, Outcome};
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print what you have allowed here, and change nothing
    #[arg(long, conflicts_with = "revoke")]
    list: bool,
    /// Take back everything that you have allowed here
    #[arg(long)]
    revoke: bool,
    #[command(flatten)]
    change: ChangeArgs,
    /// The config and scripts as they are on disk, for `review --scan`
    #[arg(long, group = "change", conflicts_with = "to")]
    scan: bool,
}

pub(crate) fn run(args: Args) -> Outcome {
    if args.scan {
        let (files, _, loaded) = args.change.whole_files()?;
        args.apply(Subject::Folder(files.root()), &loaded)
    } else {
        let (change, loaded) = args.change.resolve(Selection::Changed, &[])?;
        args.apply(Subject::Change(&change), &loaded)
    }
}

impl Args {
    fn apply(&self, subject: Subject<'_>, loaded: &Loaded) -> Outcome {
        let store = TrustStore::of(subject.root())?;
        let (heading, permissions) = if self.list {
            ("Allowed", store.list())
        } else if self.revoke {
            let allowed = store.list();
            allowed.iter().try_for_each(|each| store.revoke(each))?;
            ("No longer allowed", allowed)
        } else {
            let wanted = wanted_by(loaded, subject)?;
            wanted.iter().try_for_each(|each| store.allow(each))?;
            ("Allowed", wanted)
        };

        let place = subject.root().display();
        let mut text = if !permissions.is_empty() {
            format!("{heading} in {place}:\n")
        } else if self.list || self.revoke {
            format!("Nothing is allowed in {place}\n")
        } else {
            format!("The config of {place} asks for nothing that needs your permission\n")
        };
        for Permission { key, summary, .. } in permissions {
            writeln!(text, "  {key}: {summary}").ok();
        }
        ui::print(&escape::terminal(&text))?;
        Ok(Exit::Success)
    }
}

/// Everything in the config that applies only with the user's permission.
fn wanted_by(loaded: &Loaded, subject: Subject<'_>) -> Result<Vec<Permission>, Failure> {
    let mut wanted = Vec::new();
    if let Some(agent) = &loaded.config.review.agent {
        wanted.extend(Spec::Config(agent, loaded).permission(subject)?);
    }
    let sandbox = loaded.withheld.clone();
    wanted.extend(sandbox.or_else(|| loaded.config.sandbox.permission()));
    Ok(wanted)
}
