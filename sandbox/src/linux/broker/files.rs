//! Changes to a file's mode, owner, times and attributes, for which Landlock has no rule. We make
//! them only to files that the command may write to.

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::path::Path;

use libc::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW};
use rustix::fs::{
    self, AtFlags, CWD, Gid, IFlags, Mode, Timespec, Timestamps, UTIME_NOW, Uid, XattrFlags,
};
use rustix::io::Errno;

use super::call::{Answer, Call};
use super::paths::{Pinned, WritablePaths};

const LARGEST_ATTRIBUTE: usize = 64 << 10;

/// The calls that [`change`] makes, besides `ioctl` with `FS_IOC_SETFLAGS`.
pub(in crate::linux) const CALLS: &[i64] = &[
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    libc::SYS_fchmodat2,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utime,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utimes,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_futimesat,
];

/// How a call names its file.
enum Target {
    Descriptor(i32),
    Path {
        /// A descriptor, or `AT_FDCWD`.
        folder: i32,
        path: CString,
        flags: i32,
    },
}

enum Change {
    Mode(Mode),
    Owner(Option<Uid>, Option<Gid>),
    Times(Timestamps),
    SetAttribute(CString, Vec<u8>, XattrFlags),
    RemoveAttribute(CString),
    /// What `chattr` sets.
    Flags(IFlags),
}

pub(super) fn change(call: &Call, writable: &WritablePaths) -> io::Result<Answer> {
    let (target, change) = decode(call)?;
    let file = match &target {
        Target::Descriptor(descriptor) => Pinned::descriptor(call, *descriptor)?,
        Target::Path {
            folder,
            path,
            flags,
        } => Pinned::open(call, *folder, path, *flags)?,
    };
    call.ensure_waiting()?;
    let real = file.real_path()?;
    let is_own_nameless_file = matches!(target, Target::Descriptor(_)) && is_nameless(&real);
    if !is_own_nameless_file && !writable.contains(&real) {
        return Err(Errno::PERM.into());
    }
    change.apply(&file.path())?;
    Ok(Answer::Done)
}

fn is_nameless(real: &Path) -> bool {
    let name = real.as_os_str().as_encoded_bytes();
    ["socket:", "pipe:", "/memfd:"]
        .iter()
        .any(|start| name.starts_with(start.as_bytes()))
}

fn decode(call: &Call) -> io::Result<(Target, Change)> {
    let descriptor = Target::Descriptor(call.int(0));
    let path = |flags| Target::path(call, AT_FDCWD, 0, flags);
    let path_at = |flags| Target::path(call, call.int(0), 1, flags);
    // The calls for times take a null path to mean the descriptor itself.
    let path_or_descriptor = |flags| match call.arguments[1] {
        0 => Ok(Target::Descriptor(call.int(0))),
        _ => path_at(flags),
    };
    let mode = |position| Change::Mode(Mode::from_bits_truncate(call.int(position) as u32));
    let owner = |position: usize| {
        // -1 leaves it as it is.
        let id = |position| Some(call.int(position) as u32).filter(|id| *id != u32::MAX);
        Change::Owner(
            id(position).map(Uid::from_raw),
            id(position + 1).map(Gid::from_raw),
        )
    };
    let removal = || call.string(1).map(Change::RemoveAttribute);
    Ok(match call.number {
        libc::SYS_fchmod => (descriptor, mode(1)),
        libc::SYS_fchmodat => (path_at(0)?, mode(2)),
        libc::SYS_fchmodat2 => (path_at(call.int(3))?, mode(2)),
        libc::SYS_fchown => (descriptor, owner(1)),
        libc::SYS_fchownat => (path_at(call.int(4))?, owner(2)),
        libc::SYS_utimensat => (path_or_descriptor(call.int(3))?, times(call, 2, Some(1))?),
        libc::SYS_setxattr => (path(0)?, attribute(call)?),
        libc::SYS_lsetxattr => (path(AT_SYMLINK_NOFOLLOW)?, attribute(call)?),
        libc::SYS_fsetxattr => (descriptor, attribute(call)?),
        libc::SYS_removexattr => (path(0)?, removal()?),
        libc::SYS_lremovexattr => (path(AT_SYMLINK_NOFOLLOW)?, removal()?),
        libc::SYS_fremovexattr => (descriptor, removal()?),
        libc::SYS_ioctl => (descriptor, inode_flags(call)?),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chmod => (path(0)?, mode(1)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chown => (path(0)?, owner(1)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_lchown => (path(AT_SYMLINK_NOFOLLOW)?, owner(1)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_utime => (path(0)?, times(call, 1, None)?),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_utimes => (path(0)?, times(call, 1, Some(1000))?),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_futimesat => (path_or_descriptor(0)?, times(call, 2, Some(1000))?),
        _ => return Err(Errno::NOSYS.into()),
    })
}

/// Two times, each of seconds and then a fraction in units of `nanoseconds`, if the call has one.
fn times(call: &Call, position: usize, nanoseconds: Option<i64>) -> io::Result<Change> {
    let words = |count: usize| {
        let bytes = call.bytes(position, count * size_of::<i64>())?;
        let words = bytes.as_chunks().0.iter().copied().map(i64::from_ne_bytes);
        io::Result::Ok(words.collect::<Vec<_>>())
    };
    let time = |tv_sec, tv_nsec| Timespec { tv_sec, tv_nsec };
    let [last_access, last_modification] = match nanoseconds {
        _ if call.arguments[position] == 0 => [time(0, UTIME_NOW); 2],
        Some(unit) => {
            let words = words(4)?;
            [0, 2].map(|at| time(words[at], words[at + 1].saturating_mul(unit)))
        }
        None => {
            let words = words(2)?;
            [time(words[0], 0), time(words[1], 0)]
        }
    };
    Ok(Change::Times(Timestamps {
        last_access,
        last_modification,
    }))
}

fn attribute(call: &Call) -> io::Result<Change> {
    let length = call.arguments[3] as usize;
    if length > LARGEST_ATTRIBUTE {
        return Err(Errno::TOOBIG.into());
    }
    let flags = XattrFlags::from_bits_retain(call.int(4) as u32);
    Ok(Change::SetAttribute(
        call.string(1)?,
        call.bytes(2, length)?,
        flags,
    ))
}

fn inode_flags(call: &Call) -> io::Result<Change> {
    let bytes = call.bytes(2, size_of::<u32>())?;
    let flags = u32::from_ne_bytes(bytes.try_into().map_err(|_| Errno::FAULT)?);
    Ok(Change::Flags(IFlags::from_bits_retain(flags)))
}

impl Target {
    fn path(call: &Call, folder: i32, position: usize, flags: i32) -> io::Result<Self> {
        if flags & !(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) != 0 {
            return Err(Errno::INVAL.into());
        }
        let path = call.string(position)?;
        if path.is_empty() && flags & AT_EMPTY_PATH != 0 {
            return Ok(Self::Descriptor(folder));
        }
        Ok(Self::Path {
            folder,
            path,
            flags,
        })
    }
}

impl Change {
    fn apply(self, path: &Path) -> io::Result<()> {
        Ok(match self {
            Self::Mode(mode) => fs::chmod(path, mode),
            Self::Owner(user, group) => fs::chown(path, user, group),
            Self::Times(times) => fs::utimensat(CWD, path, &times, AtFlags::empty()),
            Self::SetAttribute(name, value, flags) => fs::setxattr(path, name, &value, flags),
            Self::RemoveAttribute(name) => fs::removexattr(path, name),
            // Opening a pipe would block.
            Self::Flags(_) if !path.is_file() && !path.is_dir() => Err(Errno::NOTTY),
            Self::Flags(flags) => fs::ioctl_setflags(File::open(path)?, flags),
        }?)
    }
}
