//! The modification times of tracked files, by which build tools decide what to rebuild.
//!
//! A file that looks older than a build made from other content would have that build tested in its
//! place. A file that looks newer than it is only costs a rebuild. So in any doubt, a file is dated
//! now.

use std::collections::BTreeSet;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use shipmoor_core::git::{Delta, Mode};

use super::{Folder, Revision};
use crate::folder;

pub(crate) enum MtimePolicy {
    /// Files keep their times, but for those just written and these.
    Since(BTreeSet<PathBuf>),
    /// The build is the working copy's: a file that is the same there gets the time that it has
    /// there.
    Live,
    /// The build is a cached one, made with every file dated long ago. These have changed since.
    BuildCache(BTreeSet<PathBuf>),
    /// Nothing built from the tree may be trusted.
    Now,
}

impl MtimePolicy {
    /// A link gives a new content to every path through it, whatever the times of the files that it
    /// leads to.
    pub(crate) fn live(revision: &Revision) -> Self {
        if revision.has_the_live_links() {
            Self::Live
        } else {
            Self::Now
        }
    }

    /// `mtimes` with the paths of `deltas`, and the folders that gained or lost an entry.
    pub(crate) fn after(deltas: &[Delta], mtimes: impl FnOnce(BTreeSet<PathBuf>) -> Self) -> Self {
        let mut objects = deltas.iter().flat_map(|delta| delta.new);
        if objects.any(|object| matches!(object.mode, Mode::Link | Mode::Submodule)) {
            return Self::Now;
        }
        let depth = |delta: &Delta| {
            if delta.old.is_some() && delta.new.is_some() {
                1
            } else {
                usize::MAX
            }
        };
        mtimes(
            deltas
                .iter()
                .flat_map(|delta| delta.path.ancestors().take(depth(delta)))
                .map(Path::to_owned)
                .collect(),
        )
    }

    /// The time to give the file at `path` in the folder `copy`. `None` leaves it as it is.
    pub(super) fn of_file(
        &self,
        path: &Path,
        root: &Path,
        copy: &Path,
        meta: &Metadata,
    ) -> Option<SystemTime> {
        self.choose(path, || {
            let live = root.join(path);
            let live_meta = fs::symlink_metadata(&live)
                .ok()
                .filter(|live| live.is_file() && live.len() == meta.len())?;
            let time = last_change(&live_meta)?;
            // A copy has this time only if an earlier comparison gave it.
            (meta.modified().ok()? == time || have_same_bytes(&live, &copy.join(path)).ok()?)
                .then_some(time)
        })
    }

    /// Cargo can be told to watch a folder, and its time alone shows that a file has gone.
    pub(super) fn of_folder(
        &self,
        path: &Path,
        root: &Path,
        wanted: &Folder,
    ) -> Option<SystemTime> {
        self.choose(path, || {
            let live = root.join(path);
            let lacks_nothing =
                folder::entries(&live).all(|entry| wanted.0.contains_key(&entry.file_name()));
            last_change(&fs::symlink_metadata(live).ok().filter(|_| lacks_nothing)?)
        })
    }

    fn choose(
        &self,
        path: &Path,
        time_if_same_as_live: impl FnOnce() -> Option<SystemTime>,
    ) -> Option<SystemTime> {
        // The year 2000: zip files cannot hold a date before 1980.
        let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(946_684_800);
        match self {
            Self::Since(changed) => changed.contains(path).then(SystemTime::now),
            Self::Live => time_if_same_as_live().or_else(|| Some(SystemTime::now())),
            Self::BuildCache(changed) if !changed.contains(path) => Some(long_ago),
            Self::BuildCache(_) | Self::Now => Some(SystemTime::now()),
        }
    }
}

/// `cp -p`, `mv` and `touch` can leave new content with an old modification time, but not with an
/// old ctime.
fn last_change(meta: &Metadata) -> Option<SystemTime> {
    Some(meta.modified().ok()?.max(folder::changed(meta)))
}

fn have_same_bytes(one: &Path, other: &Path) -> io::Result<bool> {
    let mut one = BufReader::new(File::open(one)?);
    let mut other = BufReader::new(File::open(other)?);
    loop {
        let these = one.fill_buf()?;
        let those = other.fill_buf()?;
        let length = these.len().min(those.len());
        if length == 0 || these[..length] != those[..length] {
            return Ok(these.is_empty() && those.is_empty());
        }
        one.consume(length);
        other.consume(length);
    }
}
