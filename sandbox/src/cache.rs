//! Keeps the cache within its size limit, and empties it on request.
//!
//! The cache folder may hold the user's files too, so only the folders that carry our tag are
//! touched, and no link is followed. Whatever is in use is locked, and stays. So do the private
//! objects of a repository with a recent hook session: they hold the only copy of its base.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use shipmoor_core::{dirs, output};

use crate::folder::{self, LockedDir};
use crate::{Result, parse_size};

pub(crate) const CHECKOUTS: &str = "checkouts";
pub(crate) const BUILDS: &str = "seeds";

/// Holds the limit at the last trim, and is dated then.
const STAMP: &str = ".shipmoor-trimmed";

const DEFAULT_LIMIT: u64 = 10 << 30;
/// Measuring the cache reads all of it.
const TRIM_EVERY: Duration = Duration::from_secs(15 * 60);
const SESSION_LIFE: Duration = Duration::from_secs(7 * 24 * 3600);
/// A scan or a review holds no lock on the objects that it has just written.
const OBJECTS_GRACE: Duration = Duration::from_secs(3600);

/// What removing did, in bytes.
#[derive(Debug, Default)]
pub struct Cleaned {
    pub freed: u64,
    /// Left because a run is using it.
    pub in_use: u64,
    /// Left because a hook session may need it.
    pub for_sessions: u64,
}

/// What is removed as a whole or not at all.
struct Item {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
}

/// The limit in bytes: `SHIPMOOR_CACHE_LIMIT`, such as `2G`, or else 10 GiB.
pub fn limit() -> u64 {
    env::var("SHIPMOOR_CACHE_LIMIT")
        .ok()
        .and_then(|size| parse_size(&size).ok())
        .unwrap_or(DEFAULT_LIMIT)
}

/// The bytes that our files in the cache take on disk.
pub fn size() -> Result<u64> {
    Ok(items()?.iter().map(|item| item.bytes).sum())
}

/// Removes all that is not in use; with `sessions`, what hook sessions need too.
pub fn clean(sessions: bool) -> Result<Cleaned> {
    let mut cleaned = Cleaned::default();
    for item in items()? {
        if !sessions && item.serves_a_session() {
            cleaned.for_sessions += item.bytes;
        } else if item.remove()? {
            cleaned.freed += item.bytes;
        } else {
            cleaned.in_use += item.bytes;
        }
    }
    Ok(cleaned)
}

/// Now and then, removes what was used longest ago until the cache is within its limit.
pub fn trim() {
    let Ok(cache) = dirs::cache() else { return };
    let stamp = cache.join(STAMP);
    let limit = limit();
    let is_recent = fs::metadata(&stamp)
        .and_then(|meta| meta.modified())
        .is_ok_and(|time| is_within(time, TRIM_EVERY));
    if is_recent && fs::read_to_string(&stamp).is_ok_and(|last| last == limit.to_string()) {
        return;
    }
    output::replace(&stamp, limit.to_string().as_bytes()).ok();
    let mut items = items().unwrap_or_default();
    items.sort_by_key(|item| item.used);
    let mut total: u64 = items.iter().map(|item| item.bytes).sum();
    for item in items {
        if total <= limit {
            return;
        }
        let is_fresh = item.is_objects() && is_within(item.used, OBJECTS_GRACE);
        if !is_fresh && !item.serves_a_session() && item.remove().unwrap_or(false) {
            total -= item.bytes;
        }
    }
}

fn is_within(time: SystemTime, age: Duration) -> bool {
    time.elapsed().ok().is_none_or(|elapsed| elapsed < age)
}

/// The object store of each repository, and each entry of the other folders beside it.
fn items() -> Result<Vec<Item>> {
    let mut paths = Vec::new();
    for repo in dirs::all_repo_caches()? {
        for part in folder::entries(&repo) {
            let is_folder = part.file_type().is_ok_and(|kind| kind.is_dir());
            if is_folder && part.file_name() != "objects" {
                paths.extend(folder::entries(&part.path()).map(|entry| entry.path()));
            } else if part.file_name() != dirs::CACHE_TAG {
                paths.push(part.path());
            }
        }
    }
    Ok(paths.into_iter().filter_map(Item::measure).collect())
}

impl Item {
    fn measure(path: PathBuf) -> Option<Self> {
        let meta = fs::symlink_metadata(&path).ok()?;
        let mut bytes = folder::disk_bytes(&meta);
        let mut used = folder::changed(&meta);
        if meta.is_dir() {
            folder::walk(&path, |_, meta| {
                bytes += folder::disk_bytes(meta);
                used = used.max(folder::changed(meta));
            });
        }
        Some(Self { path, bytes, used })
    }

    fn is_objects(&self) -> bool {
        self.path.ends_with("objects")
    }

    /// Hooks keep their state in a folder of the same name as the repository's in the cache.
    fn serves_a_session(&self) -> bool {
        if !self.is_objects() {
            return false;
        }
        let key = self.path.parent().and_then(Path::file_name);
        let (Some(key), Ok(state)) = (key, dirs::state()) else {
            return false;
        };
        folder::entries(&state.join("repos").join(key).join("sessions"))
            .filter_map(|session| session.metadata().ok())
            .any(|meta| is_within(folder::changed(&meta), SESSION_LIFE))
    }

    /// `false` if it is in use.
    fn remove(&self) -> Result<bool> {
        if self.path.is_symlink() || !self.path.is_dir() {
            folder::remove(&self.path)?;
            return Ok(true);
        }
        let locked = if self.is_objects() {
            self.path.parent().unwrap_or(&self.path)
        } else {
            &self.path
        };
        let Some(_lock) = LockedDir::alone(locked) else {
            return Ok(false);
        };
        // A saved build is trusted as a whole, so it must not be found half removed.
        fs::remove_file(self.path.join(crate::build_cache::CONTENTS)).ok();
        folder::remove(&self.path)?;
        Ok(true)
    }
}
