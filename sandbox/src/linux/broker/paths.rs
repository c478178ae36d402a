//! Opens a file as the kernel would for the caller, and says whether the command may write there.

use std::ffi::{CStr, OsStr};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use super::call::Call;
use crate::plan::{Mount, Plan};

/// The plan's paths, and whether the command may write beneath each. The deepest decides.
pub(super) struct WritablePaths(Vec<(PathBuf, bool)>);

/// An open file, so that its path can no longer be made to lead elsewhere.
pub(super) struct Pinned(OwnedFd);

impl WritablePaths {
    pub(super) fn of(plan: &Plan) -> Self {
        let paths = plan.mounts.iter().filter_map(|(path, mount)| match mount {
            Mount::Write(_) => Some((path.canonicalize().ok()?, true)),
            Mount::Read(_) | Mount::Hidden => Some((path.clone(), false)),
            _ => None,
        });
        Self(paths.collect())
    }

    pub(super) fn contains(&self, real: &Path) -> bool {
        let above = self.0.iter().filter(|(path, _)| real.starts_with(path));
        above
            .max_by_key(|(path, _)| path.as_os_str().len())
            .is_some_and(|(_, is_writable)| *is_writable)
    }
}

impl Pinned {
    /// The file that `path` names for the caller, from its descriptor `folder`.
    pub(super) fn open(call: &Call, folder: i32, path: &CStr, flags: i32) -> io::Result<Self> {
        let mut how = OFlags::PATH | OFlags::CLOEXEC;
        how.set(OFlags::NOFOLLOW, flags & libc::AT_SYMLINK_NOFOLLOW != 0);
        let path = Path::new(OsStr::from_bytes(path.to_bytes()));
        let file = if path.is_absolute() {
            rustix::fs::open(as_seen_by(call, path), how, Mode::empty())?
        } else {
            rustix::fs::openat(Self::descriptor(call, folder)?.0, path, how, Mode::empty())?
        };
        Ok(Self(file))
    }

    /// The file that the caller has open as `descriptor`, which may be `AT_FDCWD`.
    pub(super) fn descriptor(call: &Call, descriptor: i32) -> io::Result<Self> {
        let link = match descriptor {
            libc::AT_FDCWD => call.proc_folder().join("cwd"),
            _ => call.proc_folder().join(format!("fd/{descriptor}")),
        };
        match rustix::fs::open(link, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()) {
            Err(Errno::NOENT) => Err(Errno::BADF.into()),
            opened => Ok(Self(opened?)),
        }
    }

    /// A path that leads to this very file, even if it is a link.
    pub(super) fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.as_raw_fd()).into()
    }

    pub(super) fn real_path(&self) -> io::Result<PathBuf> {
        fs::read_link(self.path())
    }
}

/// For us these names would lead to our own descriptors. glibc's `lchmod` uses the first.
fn as_seen_by(call: &Call, path: &Path) -> PathBuf {
    for (name, in_proc) in [
        ("/proc/self", ""),
        ("/proc/thread-self", ""),
        ("/dev/fd", "fd"),
    ] {
        if let Ok(rest) = path.strip_prefix(name) {
            return call.proc_folder().join(in_proc).join(rest);
        }
    }
    path.to_owned()
}
