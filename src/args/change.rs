//! The flags that choose a change and its config.

use std::path::{Path, PathBuf};

use shipmoor_core::change::{Change, Selection};
use shipmoor_core::config::{Loaded, Trust};
use shipmoor_core::files::Files;

use crate::exit::Failure;
use crate::ui;

/// A command that also takes `--scan` puts it in the group `change`.
#[derive(clap::Args, Debug, Default)]
#[command(next_help_heading = "Choosing the change", group = clap::ArgGroup::new("change"))]
pub(crate) struct ChangeArgs {
    /// A repository, or the part of one to look at [default: the current repository]
    pub(crate) path: Option<PathBuf>,
    /// The working copy against HEAD, untracked files included
    #[arg(long, group = "change")]
    changed: bool,
    /// The index against HEAD
    #[arg(long, group = "change")]
    staged: bool,
    /// One commit against its first parent
    #[arg(long, group = "change", value_name = "REF")]
    commit: Option<String>,
    /// Everything since the merge-base with BASE, the working copy included unless --to is given
    #[arg(long, group = "change", value_name = "BASE")]
    from: Option<String>,
    /// Where the range of --from ends
    #[arg(long, requires = "from", value_name = "HEAD")]
    #[arg(conflicts_with_all = ["changed", "staged", "commit", "diff"])]
    to: Option<String>,
    /// The same as --from A --to B
    #[arg(long, group = "change", value_name = "A...B")]
    diff: Option<String>,
    /// Read settings from this file, not from the base revision's .shipmoor.yaml
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// For `shipmoor mcp`: the change's author is asking, and may not choose the settings
    #[arg(long, hide = true, conflicts_with = "config")]
    for_agent: bool,
}

impl ChangeArgs {
    /// The change that the flags name, if they name one.
    pub(crate) fn selection(&self) -> Result<Option<Selection>, Failure> {
        let selection = if self.changed {
            Selection::Changed
        } else if self.staged {
            Selection::Staged
        } else if let Some(revision) = &self.commit {
            Selection::Commit(revision.clone())
        } else if let Some(from) = &self.from {
            Selection::Range {
                from: from.clone(),
                to: self.to.clone(),
            }
        } else if let Some(range) = &self.diff {
            Selection::range(range)?
        } else {
            return Ok(None);
        };
        Ok(Some(selection))
    }

    /// For `--scan`: every file of the project, the part of it that `path` names, and its config.
    pub(crate) fn whole_files(&self) -> Result<(Files, String, Loaded), Failure> {
        let path = self.path.as_deref().unwrap_or(Path::new("."));
        let (files, scope) = shipmoor_scan::whole_files(path)?;
        let loaded = Loaded::for_folder(files.root(), self.config.as_deref())?;
        Ok((files, scope, loaded))
    }

    /// The change and its config. `outputs` are the files that this run will write.
    pub(crate) fn resolve(
        &self,
        default: Selection,
        outputs: &[PathBuf],
    ) -> Result<(Change, Loaded), Failure> {
        let change = self
            .selection()?
            .unwrap_or(default)
            .resolve(self.path.as_deref(), outputs)?;
        let loaded = if !self.for_agent {
            Loaded::for_change(&change, self.config.as_deref(), Trust::of_environment())?
        } else if self.selection()?.is_none() {
            Loaded::for_change(&change, None, Trust::BaseOnly)?
        } else {
            // Settings come from the base, so choosing the base would be choosing them.
            let usual = Selection::Automatic.resolve(self.path.as_deref(), outputs)?;
            Loaded::for_change(&usual, None, Trust::BaseOnly)?
        };
        if let Some(notice) = &loaded.notice {
            ui::note(notice);
        }
        Ok((change, loaded))
    }

    /// Whether a flag chooses the change.
    pub(crate) fn is_given(&self) -> bool {
        !matches!(self.selection(), Ok(None))
    }
}
