//! Keeps everything under the cache folder within one bound, and empties it on request.
//!
//! Whatever is in use is locked, and stays. So do the private objects of a repository with a recent hook
//! session: they hold the only copy of the tree that the session started from.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use shipmoor_core::dirs;

use crate::folder::{self, Held};
use crate::{Result, parse_size};

pub(crate) const CHECKOUTS: &str = "checkouts";
pub(crate) const SEEDS: &str = "seeds";

/// The folders beside `repos` that are ours. SHIPMOOR_CACHE_DIR may name a folder that holds other things too.
const RESULTS: [&str; 2] = ["reviews", "runs"];
const STAMP: &str = "trimmed";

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

/// What goes as a whole or not at all.
struct Item {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
}

/// The bound: `SHIPMOOR_CACHE_LIMIT`, such as `2G`, or else 10 GiB.
pub fn limit() -> u64 {
    env::var("SHIPMOOR_CACHE_LIMIT")
        .ok()
        .and_then(|size| parse_size(&size).ok())
        .unwrap_or(DEFAULT_LIMIT)
}

pub fn size() -> Result<u64> {
    Ok(items(&dirs::cache()?).iter().map(|item| item.bytes).sum())
}

/// Removes all that is not in use; with `sessions`, what hook sessions need too.
pub fn clean(sessions: bool) -> Result<Cleaned> {
    let cache = dirs::cache()?;
    let mut cleaned = Cleaned::default();
    for item in items(&cache) {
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

/// Now and then, removes what was used longest ago until the cache is within its bound.
pub fn trim() {
    let Ok(cache) = dirs::cache() else { return };
    let (stamp, limit) = (cache.join(STAMP), limit());
    let is_recent = fs::metadata(&stamp)
        .and_then(|meta| meta.modified())
        .is_ok_and(|time| is_within(time, TRIM_EVERY));
    if is_recent && fs::read_to_string(&stamp).is_ok_and(|last| last == limit.to_string()) {
        return;
    }
    fs::write(stamp, limit.to_string()).ok();
    let mut items = items(&cache);
    items.sort_by_key(|item| item.used);
    let mut total: u64 = items.iter().map(|item| item.bytes).sum();
    for item in items {
        let is_needed =
            || item.serves_a_session() || item.is_objects() && is_within(item.used, OBJECTS_GRACE);
        if total > limit && !is_needed() && item.remove().unwrap_or(false) {
            total -= item.bytes;
        }
    }
}

fn is_within(time: SystemTime, age: Duration) -> bool {
    time.elapsed().ok().is_none_or(|elapsed| elapsed < age)
}

fn items(cache: &Path) -> Vec<Item> {
    let results = RESULTS
        .iter()
        .flat_map(|name| folder::entries(&cache.join(name)));
    let mut items: Vec<_> = results
        .filter_map(|entry| Item::measure(entry.path()))
        .collect();
    for part in folder::entries(&cache.join("repos")).flat_map(|repo| folder::entries(&repo.path()))
    {
        if part.file_name() == "objects" || !part.path().is_dir() {
            items.extend(Item::measure(part.path()));
        } else {
            items.extend(
                folder::entries(&part.path()).filter_map(|entry| Item::measure(entry.path())),
            );
        }
    }
    items
}

impl Item {
    fn measure(path: PathBuf) -> Option<Self> {
        let meta = fs::symlink_metadata(&path).ok()?;
        let (mut bytes, mut used) = (folder::disk_bytes(&meta), folder::changed(&meta));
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

    /// Hooks keep their state in a folder named, like this repository's here, after the work tree.
    fn serves_a_session(&self) -> bool {
        let key = self
            .path
            .parent()
            .and_then(Path::file_name)
            .filter(|_| self.is_objects());
        let (Some(key), Ok(state)) = (key, dirs::state()) else {
            return false;
        };
        let mut is_live = false;
        folder::walk(&state, |path, meta| {
            let is_session =
                path.iter().any(|name| name == key) && path.iter().any(|name| name == "sessions");
            is_live |=
                is_session && meta.is_file() && is_within(folder::changed(meta), SESSION_LIFE);
        });
        is_live
    }

    /// `false` if it is in use.
    fn remove(&self) -> Result<bool> {
        let locked = if self.is_objects() {
            self.path.parent().unwrap_or(&self.path)
        } else {
            &self.path
        };
        let held = Held::alone(locked);
        if held.is_none() && locked.is_dir() {
            return Ok(false);
        }
        // A seed is trusted as a whole, so it must not be found half removed.
        fs::remove_file(self.path.join(crate::seed::CONTENTS)).ok();
        folder::remove(&self.path)?;
        Ok(true)
    }
}
