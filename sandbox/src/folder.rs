//! Folders of ours that commands write to: held by a lock, measured, and removed whatever was left
//! in them.

use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, io, iter, thread};

use shipmoor_core::digest;
use walkdir::WalkDir;

use crate::error::Step;

const RUN_PREFIX: &str = "shipmoor-run-";

/// A folder that is in use for as long as this value lives. The kernel drops the lock if we are
/// killed.
#[derive(Debug)]
pub(crate) struct LockedDir {
    path: PathBuf,
    lock: File,
}

impl LockedDir {
    /// `None` if another holds the folder, or has just removed it.
    pub(crate) fn alone(path: &Path) -> Option<Self> {
        Self::take(path, |lock| lock.try_lock().is_ok())
    }

    pub(crate) fn shared(path: &Path) -> Option<Self> {
        Self::take(path, |lock| lock.lock_shared().is_ok())
    }

    fn take(path: &Path, acquire: impl Fn(&File) -> bool) -> Option<Self> {
        let mut options = File::options();
        let lock = options
            .read(true)
            .custom_flags(libc::O_DIRECTORY)
            .open(path)
            .ok()?;
        if !acquire(&lock) {
            return None;
        }
        // Whoever held it before may have removed or replaced it.
        let is_still_there = fs::symlink_metadata(path).ok()?.ino() == lock.metadata().ok()?.ino();
        is_still_there.then(|| Self {
            path: path.to_owned(),
            lock,
        })
    }

    /// A new folder in `parent`. Those that a killed run left there are given to `sweep`.
    pub(crate) fn fresh(parent: &Path, sweep: impl Fn(&Path)) -> io::Result<Self> {
        let user = nix::unistd::geteuid().as_raw();
        for entry in entries(parent) {
            if entry.file_name().to_str().is_some_and(is_run_name)
                && entry.metadata().is_ok_and(|meta| meta.uid() == user)
                && let Some(abandoned) = Self::alone(&entry.path())
            {
                sweep(abandoned.path());
            }
        }
        // Another run's sweep can take the folder between its making and its locking.
        for _ in 0..100 {
            let random: String = iter::repeat_with(fastrand::alphanumeric).take(6).collect();
            let path = parent.join(run_name(&random));
            match DirBuilder::new().mode(0o700).create(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
                made => made?,
            }
            if let Some(locked) = Self::alone(&path) {
                return Ok(locked);
            }
        }
        Err(io::Error::other(format!(
            "cannot lock a folder in {}",
            parent.display()
        )))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn lock(&self) -> BorrowedFd<'_> {
        self.lock.as_fd()
    }

    /// Marks the folder as used now, which keeps it in the cache for longer.
    pub(crate) fn touch(&self) {
        self.lock.set_modified(SystemTime::now()).ok();
    }
}

/// The name ends in a checksum, so that no folder of the user's is taken for ours and swept. A
/// marker file would not do: a control group can hold none.
fn run_name(random: &str) -> String {
    format!("{RUN_PREFIX}{random}{}", &digest::hex(random)[..6])
}

fn is_run_name(name: &str) -> bool {
    name.strip_prefix(RUN_PREFIX)
        .and_then(|rest| rest.get(..6))
        .is_some_and(|random| run_name(random) == name)
}

/// A locked folder that goes when it is dropped.
#[derive(Debug)]
pub(crate) struct Temporary {
    path: PathBuf,
    lock: Option<File>,
}

impl Temporary {
    /// In the system's temporary folder: the path of a Unix socket must be short.
    pub(crate) fn new() -> io::Result<Self> {
        Self::within(
            &env::temp_dir()
                .canonicalize()
                .or_else(|_| fs::canonicalize("/tmp"))?,
        )
    }

    pub(crate) fn within(parent: &Path) -> io::Result<Self> {
        let locked = LockedDir::fresh(parent, |path| drop(remove(path)));
        let LockedDir { path, lock } =
            locked.step(|| format!("make a folder in {}", parent.display()))?;
        Ok(Self {
            path,
            lock: Some(lock),
        })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The folder `name` in this one, made anew.
    pub(crate) fn empty(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.path().join(name);
        remove(&path)?;
        fs::create_dir(&path)?;
        Ok(path)
    }
}

impl Drop for Temporary {
    /// A disk mounted with `discard` can take milliseconds to free each folder, and does so when
    /// the last handle on it closes. So the folders are removed while open, and other threads close
    /// them.
    fn drop(&mut self) {
        const A_THREAD: usize = 3;
        let mut handles = open_topmost_folders(&self.path);
        handles.extend(self.lock.take());
        // What cannot go now is swept by the next run.
        remove(&self.path).ok();
        while !handles.is_empty() {
            let share = handles.split_off(handles.len().saturating_sub(A_THREAD));
            // A share that gets no thread is closed here.
            thread::Builder::new().spawn(|| drop(share)).ok();
        }
    }
}

/// About as many of the folders beneath `top` as setting a run up makes.
fn open_topmost_folders(top: &Path) -> Vec<File> {
    const MOST: usize = 32;
    let mut found = vec![top.to_owned()];
    let mut next = 0;
    while let Some(folder) = found.get(next) {
        found.extend(subfolders(folder).take(MOST - found.len()));
        next += 1;
    }
    let open = |path| {
        File::options()
            .read(true)
            .custom_flags(libc::O_DIRECTORY)
            .open(path)
            .ok()
    };
    found[1..].iter().filter_map(open).collect()
}

/// Makes a folder of ours, and any above it.
pub(crate) fn make(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path).step(|| format!("make {}", path.display()))
}

/// The entries of `folder`; none if it cannot be read.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Calls `visit` for everything beneath `folder`, parents first. Links are not followed.
pub(crate) fn walk(folder: &Path, mut visit: impl FnMut(&Path, &Metadata)) {
    for entry in WalkDir::new(folder).min_depth(1).into_iter().flatten() {
        if let Ok(meta) = entry.metadata() {
            visit(entry.path(), &meta);
        }
    }
}

/// Removes whatever is at `path`. Overlayfs, Go and tests all leave folders that their owner cannot
/// enter.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    let Ok(meta) = fs::symlink_metadata(path) else {
        return Ok(());
    };
    if !meta.is_dir() {
        return fs::remove_file(path);
    }
    fs::remove_dir_all(path).or_else(|_| {
        open_up(path);
        fs::remove_dir_all(path).step(|| format!("remove {}", path.display()))
    })
}

/// Makes `folder` and those beneath it ours to enter. A walk would not do: it opens a folder first.
fn open_up(folder: &Path) {
    let mut pending = vec![folder.to_owned()];
    while let Some(folder) = pending.pop() {
        fs::set_permissions(&folder, Permissions::from_mode(0o700)).ok();
        pending.extend(subfolders(&folder));
    }
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder)
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
}

/// Whether `path` exists with no link on the way to it, so that moving it moves nothing of the
/// host's.
pub(crate) fn is_real(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|real| real == path)
}

/// The bytes that can still be written to the disk of `path`. `None` if it has no stated size.
pub(crate) fn room(path: &Path) -> Option<u64> {
    let disk = nix::sys::statvfs::statvfs(path)
        .ok()
        .filter(|disk| disk.blocks() > 0)?;
    let has_inodes = disk.files() == 0 || disk.files_available() > 0;
    Some(if has_inodes {
        (disk.blocks_available() as u64).saturating_mul(disk.fragment_size())
    } else {
        0
    })
}

pub(crate) fn disk_bytes(meta: &Metadata) -> u64 {
    meta.blocks() * 512
}

/// When the file last changed in any way. Unlike its modification time, no program can set this
/// back.
pub(crate) fn changed(meta: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(meta.ctime().max(0) as u64, meta.ctime_nsec() as u32)
}
