//! A checkout in the cache. One workspace holds it at a time, and the next changes only what
//! differs.

use std::fs;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};

use shipmoor_core::git::Repo;
use shipmoor_core::output;

use super::sync::Updater;
use super::{Folder, MtimePolicy, Revision};
use crate::folder::{self, LockedDir};
use crate::{Result, Tier, cache};

pub(crate) struct Slot {
    folder: LockedDir,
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
            if let Some(locked) = LockedDir::alone(&path) {
                locked.touch();
                let tree = path
                    .join("tree")
                    .join(repo.root().file_name().unwrap_or("root".as_ref()));
                return Ok(Self {
                    folder: locked,
                    tree,
                });
            }
        }
        Err(std::io::Error::other(format!(
            "cannot lock any checkout in {}",
            repo.cache_dir().display()
        ))
        .into())
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn lock(&self) -> BorrowedFd<'_> {
        self.folder.lock()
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
        mtimes: &MtimePolicy,
    ) -> Result<()> {
        let record = self
            .path()
            .join(format!("{}.stamps", shipmoor_core::dirs::key(top)));
        let stored = fs::read(&record).unwrap_or_default();
        let known: Vec<_> = stored
            .as_chunks()
            .0
            .iter()
            .map(|stamp| u64::from_le_bytes(*stamp))
            .collect();
        let stamps = Updater::run(top, wanted, revision, mtimes, &known)?;
        if stamps != known {
            // ext4 flushes a file that is renamed over another, and a lost record costs only time.
            folder::remove(&record)?;
            let bytes: Vec<_> = stamps.iter().flat_map(|it| it.to_le_bytes()).collect();
            output::replace(&record, &bytes)?;
        }
        Ok(())
    }
}
