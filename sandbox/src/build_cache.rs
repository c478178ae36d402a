//! Builds of a base revision, kept so that later runs need not start from nothing.
//!
//! Whatever ran during a build could have poisoned it. So one is kept only from the pure base tree, and serves
//! only changes whose base is that commit or grew from it.

use std::fs;
use std::path::{Path, PathBuf};

use shipmoor_core::change::Change;
use shipmoor_core::digest;
use shipmoor_core::git::Oid;

use crate::folder::{self, LockedDir, Temporary};
use crate::{Result, Tier, cache};

/// The file that lists the build folders of an entry, with its seal. Without it there is no entry.
pub(crate) const CONTENTS: &str = "builds.json";
/// Past this many commits, too little of a build is still of use.
const OLDEST: usize = 200;

pub(crate) struct BuildCache {
    locked: LockedDir,
    pub(crate) tree: Oid,
    /// The build folders in it, from the root of the tree.
    pub(crate) builds: Vec<PathBuf>,
}

impl BuildCache {
    /// The cached build of base, or of its nearest ancestor that has one.
    pub(crate) fn find(change: &Change, tier: Tier) -> Option<Self> {
        place(change, tier, change.base_tree)
            .parent()
            .filter(|entries| entries.is_dir())?;
        let repo = &change.repo;
        // A hook's base is a saved working copy, which grew from HEAD.
        let start = change
            .base_commit
            .or_else(|| repo.head().filter(|_| change.head_commit.is_none()));
        let start = start.and_then(|id| repo.commit(id).ok());
        let ancestors =
            std::iter::successors(start, |commit| repo.commit(*commit.parents.first()?).ok());
        let ancestors = ancestors.map(|commit| commit.tree);
        [change.base_tree]
            .into_iter()
            .chain(ancestors)
            .take(OLDEST)
            .find_map(|tree| {
                let locked = LockedDir::shared(&place(change, tier, tree))?;
                locked.touch();
                let (sealed, builds): (String, Vec<PathBuf>) =
                    serde_json::from_slice(&fs::read(locked.path().join(CONTENTS)).ok()?).ok()?;
                (sealed == seal(locked.path(), &builds)).then_some(Self {
                    locked,
                    tree,
                    builds,
                })
            })
    }

    /// Moves the `builds` beneath `tree`, and Go's cache, into the cache, as base's.
    pub(crate) fn save(
        change: &Change,
        tier: Tier,
        tree: &Path,
        builds: &[PathBuf],
        go: &Path,
    ) -> Result<()> {
        let entries = change.repo.cache_dir().join(cache::BUILDS);
        folder::make(&entries)?;
        let staging = Temporary::within(&entries)?;
        let entry = staging.empty("entry")?;
        fs::create_dir(entry.join("tree"))?;
        let moved = move_folders(builds, tree, &entry.join("tree"))?;
        if folder::is_real(go) {
            fs::rename(go, entry.join("go"))
        } else {
            fs::create_dir(entry.join("go"))
        }?;
        let contents =
            serde_json::to_vec(&(seal(&entry, &moved), &moved)).map_err(std::io::Error::other)?;
        fs::write(entry.join(CONTENTS), contents)?;
        let place = place(change, tier, change.base_tree);
        if let Some(damaged) = LockedDir::alone(&place) {
            folder::remove(damaged.path())?;
        }
        // If this fails, another run has saved the same build first, and is using it.
        fs::rename(entry, place).ok();
        Ok(())
    }

    /// A folder that holds the build folders at their paths.
    pub(crate) fn layer(&self) -> PathBuf {
        self.locked.path().join("tree")
    }

    pub(crate) fn go_builds(&self) -> PathBuf {
        self.locked.path().join("go")
    }
}

/// A damaged build would fail, and the change be blamed. This still holds after a CI has archived the cache.
fn seal(entry: &Path, builds: &[PathBuf]) -> String {
    let mut lines = vec![format!("{builds:?}")];
    for part in ["tree", "go"] {
        lines.push(format!("{part} {}", entry.join(part).is_dir()));
        folder::walk(&entry.join(part), |path, meta| {
            let state = meta
                .is_file()
                .then(|| (meta.len(), meta.modified().ok(), meta.permissions()));
            lines.push(format!(
                "{:?} {state:?}",
                path.strip_prefix(entry).unwrap_or(path)
            ));
        });
    }
    lines.sort();
    digest::of_fields(lines)
}

fn place(change: &Change, tier: Tier, tree: Oid) -> PathBuf {
    change
        .repo
        .cache_dir()
        .join(cache::BUILDS)
        .join(format!("{tier}-{tree}"))
}

/// Moves those of `paths` that are real folders beneath `from` to the same places beneath `to`, and names them.
pub(crate) fn move_folders(paths: &[PathBuf], from: &Path, to: &Path) -> Result<Vec<PathBuf>> {
    let mut moved = Vec::new();
    for path in paths
        .iter()
        .filter(|path| folder::is_real(&from.join(path)) && from.join(path).is_dir())
    {
        fs::create_dir_all(to.join(path.parent().unwrap_or(path)))?;
        fs::rename(from.join(path), to.join(path))?;
        moved.push(path.clone());
    }
    Ok(moved)
}
