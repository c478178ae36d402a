//! A checkout in the cache. One workspace holds it at a time, and the next changes only what differs.

use std::fs;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};

use shipmoor_core::git::Repo;
use shipmoor_core::output;

use super::sync::Sync;
use super::{Dating, Folder, Revision};
use crate::folder::{self, LockedDir};
use crate::{Result, Tier, cache};

pub(crate) struct Slot {
    held: LockedDir,
    /// Named as the repository's folder is, since some tools take a project's name from it.
    tree: PathBuf,
}

impl Slot {
    /// The first that is free. There are as many as have ever been needed at once.
    pub(crate) fn take(repo: &Repo, tier: Tier) -> Result<Self> {
        const MOST: usize = 1000;
        for number in 0..MOST {
            let path = repo
                .cache_dir()
                .join(cache::CHECKOUTS)
                .join(format!("{tier}-{number}"));
            folder::make(&path)?;
            if let Some(held) = LockedDir::alone(&path) {
                held.touch();
                let tree = path
                    .join("tree")
                    .join(repo.root().file_name().unwrap_or("root".as_ref()));
                return Ok(Self { held, tree });
            }
        }
        Err(std::io::Error::other(format!(
            "cannot lock any checkout in {}",
            repo.cache_dir().display()
        ))
        .into())
    }

    pub(crate) fn path(&self) -> &Path {
        self.held.path()
    }

    pub(crate) fn lock(&self) -> BorrowedFd<'_> {
        self.held.lock()
    }

    pub(crate) fn tree(&self) -> &Path {
        &self.tree
    }

    /// Makes `top`, a folder in this slot, hold `wanted`.
    pub(crate) fn fill(
        &self,
        top: &Path,
        wanted: &Folder,
        revision: &Revision,
        dating: &Dating,
    ) -> Result<()> {
        let record = self
            .path()
            .join(format!("{}.seals", shipmoor_core::dirs::key(top)));
        let stored = fs::read(&record).unwrap_or_default();
        let known: Vec<_> = stored
            .as_chunks()
            .0
            .iter()
            .map(|seal| u64::from_le_bytes(*seal))
            .collect();
        let seals = Sync::run(top, wanted, revision, dating, &known)?;
        if seals != known {
            // ext4 flushes a file that is renamed over another, and a lost record costs only time.
            folder::remove(&record)?;
            output::replace(
                &record,
                &seals
                    .iter()
                    .flat_map(|seal| seal.to_le_bytes())
                    .collect::<Vec<_>>(),
            )?;
        }
        Ok(())
    }
}
