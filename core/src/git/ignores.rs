//! The ignore rules of one revision, whatever the working copy's `.gitignore` says now.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Oid, Repo};
use crate::Result;
use crate::files::{self, Files};

pub struct Ignores {
    files: Files,
    /// Each folder's `.gitignore`, read when first needed.
    folders: HashMap<PathBuf, Gitignore>,
}

impl Repo {
    pub fn ignores(&self, tree: Oid) -> Ignores {
        Ignores::of(self.files(tree))
    }
}

impl Ignores {
    pub fn of(files: Files) -> Self {
        Self {
            files,
            folders: HashMap::new(),
        }
    }

    /// Whether the revision's `.gitignore` files hide `path`, which is relative to the root, or a
    /// folder above it.
    pub fn hides(&mut self, path: &Path, is_folder: bool) -> Result<bool> {
        for candidate in path
            .ancestors()
            .filter(|candidate| !candidate.as_os_str().is_empty())
        {
            for folder in candidate.ancestors().skip(1) {
                let relative = candidate.strip_prefix(folder).unwrap_or(candidate);
                match self
                    .rules_in(folder)?
                    .matched(relative, is_folder || candidate != path)
                {
                    Match::Ignore(_) => return Ok(true),
                    Match::Whitelist(_) => break,
                    Match::None => {}
                }
            }
        }
        Ok(false)
    }

    fn rules_in(&mut self, folder: &Path) -> Result<&Gitignore> {
        if !self.folders.contains_key(folder) {
            let file = self
                .files
                .read(&files::join(&folder.to_string_lossy(), ".gitignore"))?;
            let mut builder = GitignoreBuilder::new("");
            for line in file.text().unwrap_or_default().lines() {
                // Git passes over a pattern that it cannot parse.
                builder.add_line(None, line).ok();
            }
            self.folders.insert(
                folder.to_owned(),
                builder.build().map_err(super::git_error)?,
            );
        }
        Ok(&self.folders[folder])
    }
}
