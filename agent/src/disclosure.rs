//! The one decision on which files a model may be shown. The judge and the review both ask here.

use std::collections::BTreeSet;
use std::path::Path;

use shipmoor_core::Result;
use shipmoor_core::change::Change;
use shipmoor_core::config::{FILE_NAME, IgnoredPaths, Loaded};
use shipmoor_core::files::Files;
use shipmoor_core::git::{FileChange, FilteredPaths};
use shipmoor_lang::files::FileKind;
use shipmoor_lang::paths::{file_name, parent};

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
    ignored: Vec<IgnoredPaths>,
    filtered: FilteredPaths,
}

impl Disclosure {
    /// For a change. A git filter on either side of it withholds a file.
    pub fn for_change(change: &Change, config: &Loaded) -> Result<Self> {
        let trees = [change.base_tree, change.head_tree];
        Ok(Self {
            ignored: vec![config.ignored()?],
            filtered: FilteredPaths::in_repo(&change.repo, &trees),
        })
    }

    /// For whole files beneath `root`.
    pub fn for_folder(root: &Path, config: &Loaded) -> Result<Self> {
        Ok(Self {
            ignored: vec![config.ignored()?],
            filtered: FilteredPaths::in_folder(root),
        })
    }

    /// Also withholds what any config among `files` ignores, as it stands on disk: one that is newer
    /// than the base, or in a folder beneath. An edit among the `changed` files does not count.
    pub fn with_configs_on_disk(mut self, files: &Files, changed: &[FileChange]) -> Result<Self> {
        let mut paths = BTreeSet::from_iter(files.paths()?);
        paths.insert(FILE_NAME.to_owned());
        for file in changed.iter().filter(|file| file.old.is_some()) {
            paths.remove(&file.path);
        }
        let folders = paths
            .iter()
            .filter(|path| file_name(path) == FILE_NAME)
            .map(|path| parent(path));
        for folder in folders {
            let config = Loaded::for_folder(&files.root().join(folder), None);
            let ignored = config.and_then(|config| {
                Loaded {
                    folder: folder.to_owned(),
                    ..config
                }
                .ignored()
            });
            match ignored {
                Ok(ignored) => self.ignored.push(ignored),
                Err(error) if folder.is_empty() => return Err(error),
                // It may be a test's data, or may be meant to hide anything beside it.
                Err(_) => self.ignored.push(IgnoredPaths::all_in(folder)),
            }
        }
        Ok(self)
    }

    /// `None` if the file at `path`, which is from the root, may be shown once it is masked.
    pub fn withholds(&self, path: &str) -> Option<Withheld> {
        // Another spelling must not get past a pattern.
        let parts = path.split('/').filter(|part| !matches!(*part, "" | "."));
        let path = parts.collect::<Vec<_>>().join("/");
        if FileKind::of(&path) == Some(FileKind::Credentials) {
            Some(Withheld::Credentials)
        } else if self.ignored.iter().any(|it| it.contains(&path)) {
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
