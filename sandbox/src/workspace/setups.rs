//! Keeps what a suite's `setup` wrote, so that it runs once for each tree.
//!
//! The files are copied out while nothing runs, and put back by a confined `cp`, so a link among
//! them can lead no write out of the sandbox.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use shipmoor_core::change::Change;
use shipmoor_core::git::Oid;
use shipmoor_core::{digest, mask};

use super::Workspace;
use crate::folder::{self, LockedDir, Temporary};
use crate::plan::Mount;
use crate::reused::{self, ReusedBuild};
use crate::streams::{Excerpt, Streams};
use crate::tree::Checkout;
use crate::{End, Job, platform};

const SETUPS: &str = "setups";
const SEAL: &str = "seal";
/// Past this, copying costs about as much as running `setup` again.
const MOST_BYTES: u64 = 512 << 20;

/// `$1` is the saved folder. Each part of it has its files, and a list of the paths to remove first.
const RESTORE: &str = r#"saved=$1
restore() { cd "$2" && xargs -0 rm -rf -- <"$saved/$1.removed" && cp -RP "$saved/$1/." .; }
restore tree "$PWD" && restore home "$HOME" && restore tmp "${TMPDIR:-/tmp}""#;

type Listing = BTreeMap<PathBuf, Metadata>;

impl Workspace {
    /// The change that this workspace is for.
    pub fn change(&self) -> &Change {
        &self.shared.change
    }

    /// The tree that it holds.
    pub fn tree(&self) -> Oid {
        let held = self.checkout.as_ref().map(Checkout::tree);
        held.unwrap_or(self.change().head_tree)
    }

    /// The builds in it that come from the working copy.
    pub fn reused_builds(&self) -> Vec<ReusedBuild> {
        reused::find(&self.shared)
    }

    /// Calls `prepare` and keeps the files that it wrote, or puts back those that it wrote earlier
    /// under the same `key`. Says whether it succeeded.
    pub fn prepare_once(&self, key: &str, prepare: impl FnOnce() -> bool) -> bool {
        let network = &self.shared.network;
        // With a network it may have effects beyond files, and with secrets it may write them down.
        let can_be_saved = !network.host && network.forward.is_empty() && !mask::has_variables();
        let Some(checkout) = self.checkout.as_ref().filter(|_| can_be_saved) else {
            return prepare();
        };
        // Build output can hold the path that it was built at.
        let key = digest::of_fields([key, self.shared.digest(), &self.root().to_string_lossy()]);
        let place = self.change().repo.cache_dir().join(SETUPS).join(key);
        if self.restore(checkout, &place) {
            return true;
        }
        // The first run makes the mount points, which are no work of `prepare`'s.
        self.run(&Job::new(["true"]));
        let parts = [
            ("tree", checkout.written_tree()),
            ("home", self.private.path().join("home")),
            ("tmp", self.private.path().join("tmp")),
        ];
        let before = parts.each_ref().map(|(_, folder)| list(folder));
        if !prepare() {
            return false;
        }
        // Failing to save costs only time.
        save(&place, &parts, &before, &checkout.build_folders()).ok();
        true
    }

    fn restore(&self, checkout: &Checkout, place: &Path) -> bool {
        let since = self.shared.setups_since.lock();
        let since = *since.unwrap_or_else(PoisonError::into_inner);
        let Some(held) = LockedDir::shared(place) else {
            return false;
        };
        let is_recent =
            fs::metadata(place.join(SEAL)).is_ok_and(|it| folder::changed(&it) >= since);
        if !is_recent || fs::read_to_string(place.join(SEAL)).ok() != Some(seal(place)) {
            return false;
        }
        held.touch();
        let seen_at = match checkout.moved() {
            Some(_) => place.to_owned(),
            None => "/run/setup".into(),
        };
        let mut plan = self.plan(checkout, &Job::new(["sh", "-c", RESTORE, "sh"]));
        plan.argv.push(seen_at.clone().into());
        plan.mounts.push((seen_at, Mount::Read(place.to_owned())));
        let mut output = Excerpt::default();
        let streams = Streams {
            lock: Some(checkout.lock()),
            ..Streams::to(&mut output)
        };
        self.shared.launcher.execute(&plan, streams).end == End::Exited(0)
    }
}

fn list(top: &Path) -> Listing {
    let mut listing = Listing::new();
    folder::walk(top, |path, meta| {
        listing.insert(
            path.strip_prefix(top).unwrap_or(path).to_owned(),
            meta.clone(),
        );
    });
    listing
}

fn save(
    place: &Path,
    parts: &[(&str, PathBuf)],
    before: &[Listing],
    builds: &[PathBuf],
) -> io::Result<()> {
    let setups = place.parent().unwrap_or(place);
    folder::make(setups)?;
    let staging = Temporary::within(setups)?;
    let saved = staging.empty("saved")?;
    for ((name, top), before) in parts.iter().zip(before) {
        let after = list(top);
        let version = |meta: &Metadata| (meta.ino(), meta.len(), folder::changed(meta));
        let changed: Vec<_> = after
            .iter()
            .filter(|(path, meta)| before.get(*path).map(version) != Some(version(meta)))
            .collect();
        // A compiler's folder is kept by other means, and half of one build would spoil another.
        let is_build =
            |path: &Path| *name == "tree" && builds.iter().any(|it| path.starts_with(it));
        if changed.iter().any(|(path, _)| is_build(path))
            || changed.iter().map(|(_, meta)| meta.len()).sum::<u64>() > MOST_BYTES
        {
            return Ok(());
        }
        let mut removed: Vec<_> = before
            .keys()
            .filter(|it| !after.contains_key(*it))
            .collect();
        fs::create_dir(saved.join(name))?;
        for (path, meta) in changed {
            let from = top.join(path);
            let was_a_file = before.get(path).is_some_and(|meta| !meta.is_dir());
            if !meta.is_dir() || was_a_file || platform::is_opaque(&from) {
                removed.push(path);
            }
            copy(&from, &saved.join(name).join(path), meta)?;
        }
        let removed = removed
            .iter()
            .map(|path| [path.as_os_str().as_encoded_bytes(), b"\0"]);
        let removed: Vec<u8> = removed.flatten().flatten().copied().collect();
        fs::write(saved.join(format!("{name}.removed")), removed)?;
    }
    fs::write(saved.join(SEAL), seal(&saved))?;
    if let Some(outdated) = LockedDir::alone(place) {
        folder::remove(outdated.path())?;
    }
    fs::rename(saved, place)
}

fn copy(from: &Path, to: &Path, meta: &Metadata) -> io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    if meta.is_dir() {
        fs::create_dir_all(to)
    } else if meta.is_symlink() {
        symlink(fs::read_link(from)?, to)
    } else if meta.is_file() {
        fs::copy(from, to).map(drop)
    } else if meta.file_type().is_char_device() {
        // An overlay's mark for a removed file.
        Ok(())
    } else {
        Err(io::Error::other("a pipe or a socket cannot be saved"))
    }
}

/// Damaged output would fail the tests, and the change be blamed.
fn seal(saved: &Path) -> String {
    let mut listing = list(saved);
    listing.remove(Path::new(SEAL));
    digest::of_fields(listing.iter().map(|(path, meta)| {
        let state = meta
            .is_file()
            .then(|| (meta.len(), meta.mtime(), meta.mtime_nsec()));
        serde_json::json!([path.to_string_lossy(), state]).to_string()
    }))
}
