//! The one decision on which files a model may be shown. The judge and the review both ask here.

use std::path::Path;

use shipmoor_core::Result;
use shipmoor_core::change::Change;
use shipmoor_core::config::{IgnoredPaths, Loaded};
use shipmoor_core::git::{FileChange, FilteredPaths};
use shipmoor_lang::files::FileKind;

/// Why a file's content is kept from every model. Its path is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Withheld {
    Credentials,
    /// It is under a git filter, so the working copy may hold what the repository encrypts.
    Filtered,
    Ignored,
}

impl Withheld {
    /// For a model and for a report alike.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Credentials => "withheld: it holds credentials",
            Self::Filtered => "withheld: it is under a git filter",
            Self::Ignored => "withheld: it is ignored by the config",
        }
    }
}

/// Says which files are [`Withheld`].
pub struct Disclosure {
    ignored: IgnoredPaths,
    filtered: FilteredPaths,
}

impl Disclosure {
    /// For a change. A git filter on either side of it withholds a file.
    pub fn for_change(change: &Change, config: &Loaded) -> Result<Self> {
        let trees = [change.base_tree, change.head_tree];
        Ok(Self {
            ignored: config.ignored()?,
            filtered: FilteredPaths::in_repo(&change.repo, &trees),
        })
    }

    /// For whole files beneath `root`.
    pub fn for_folder(root: &Path, config: &Loaded) -> Result<Self> {
        Ok(Self {
            ignored: config.ignored()?,
            filtered: FilteredPaths::in_folder(root),
        })
    }

    /// `None` if the file at `path`, which is from the root, may be shown once it is masked.
    pub fn withholds(&self, path: &str) -> Option<Withheld> {
        // Another spelling must not get past a pattern.
        let parts = path.split('/').filter(|part| !matches!(*part, "" | "."));
        let path = parts.collect::<Vec<_>>().join("/");
        if FileKind::of(&path) == Some(FileKind::Credentials) {
            Some(Withheld::Credentials)
        } else if self.ignored.contains(&path) {
            Some(Withheld::Ignored)
        } else if self.filtered.contains(&path).unwrap_or(true) {
            Some(Withheld::Filtered)
        } else {
            None
        }
    }

    /// As [`Self::withholds`]. A rename does not release a file.
    pub fn withholds_change(&self, file: &FileChange) -> Option<Withheld> {
        self.withholds(&file.path)
            .or_else(|| self.withholds(file.old_path()))
    }
}
