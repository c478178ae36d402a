//! The system calls that nix lacks. All of this crate's `unsafe` is here.
#![allow(unsafe_code, reason = "raw system calls")]

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use libc::c_long;
use nix::sched::CloneFlags;
use nix::unistd::Pid;

use crate::End;

/// Makes a system call, and turns -1 into the error.
macro_rules! call {
    ($number:expr $(, $argument:expr)*) => {
        // SAFETY: each caller below passes integers, and pointers to values that outlive the call and
        // have the layout that the kernel expects.
        match unsafe { libc::syscall($number $(, $argument as c_long)*) } {
            -1 => Err(io::Error::last_os_error()),
            result => Ok(result),
        }
    };
}

/// Takes over a descriptor that the kernel has just given us.
pub(super) fn own(descriptor: impl Into<c_long>) -> OwnedFd {
    // SAFETY: nothing else knows of the descriptor yet.
    unsafe { OwnedFd::from_raw_fd(descriptor.into() as RawFd) }
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

/// `fork` into new namespaces; `None` in the child. The process must have one thread.
pub(super) fn fork(namespaces: CloneFlags) -> io::Result<Option<Pid>> {
    let child = call!(
        libc::SYS_clone,
        namespaces.bits() | libc::SIGCHLD,
        0,
        0,
        0,
        0
    )?;
    Ok((child != 0).then(|| Pid::from_raw(child as i32)))
}

/// Keeps every descriptor but the standard three from the next program.
pub(super) fn close_others_on_exec() -> io::Result<()> {
    call!(
        libc::SYS_close_range,
        3,
        u32::MAX,
        libc::CLOSE_RANGE_CLOEXEC
    )
    .map(drop)
}

/// With `no_new_privs` set, not even root gets them back by executing a program.
pub(super) fn drop_capabilities() -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    let (header, empty_sets) = ([VERSION_3, 0], [0u32; 6]);
    call!(libc::SYS_capset, header.as_ptr(), empty_sets.as_ptr()).map(drop)
}

/// 0 if the kernel has no Landlock.
pub(crate) fn landlock_abi() -> u32 {
    const ASK_VERSION: u32 = 1;
    call!(libc::SYS_landlock_create_ruleset, 0, 0, ASK_VERSION).map_or(0, |version| version as u32)
}

pub(super) fn bring_loopback_up(socket: BorrowedFd) -> io::Result<()> {
    #[repr(C)]
    struct Request([u8; libc::IFNAMSIZ], i16, [u8; 22]);
    let request = Request(
        *b"lo\0\0\0\0\0\0\0\0\0\0\0\0\0\0",
        libc::IFF_UP as i16,
        [0; 22],
    );
    call!(
        libc::SYS_ioctl,
        socket.as_raw_fd(),
        libc::SIOCSIFFLAGS,
        &raw const request
    )
    .map(drop)
}

/// A copy of the mounts at and beneath `path`, attached nowhere.
pub(super) fn clone_mount(path: &Path) -> io::Result<OwnedFd> {
    let flags = libc::OPEN_TREE_CLONE | libc::OPEN_TREE_CLOEXEC | libc::AT_RECURSIVE as u32;
    let path = c_path(path)?;
    call!(libc::SYS_open_tree, libc::AT_FDCWD, path.as_ptr(), flags).map(own)
}

/// A new file system, attached nowhere. An option is `name` or `name=value`.
pub(super) fn new_mount(kind: &CStr, options: &[&str]) -> io::Result<OwnedFd> {
    const CLOSE_ON_EXEC: u32 = 1;
    const SET_FLAG: u32 = 0;
    const SET_STRING: u32 = 1;
    const CREATE: u32 = 6;
    let context = call!(libc::SYS_fsopen, kind.as_ptr(), CLOSE_ON_EXEC).map(own)?;
    for option in options {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let (name, value) = (CString::new(name)?, CString::new(value)?);
        let (how, value) = if value.is_empty() {
            (SET_FLAG, std::ptr::null())
        } else {
            (SET_STRING, value.as_ptr())
        };
        call!(
            libc::SYS_fsconfig,
            context.as_raw_fd(),
            how,
            name.as_ptr(),
            value,
            0
        )?;
    }
    call!(libc::SYS_fsconfig, context.as_raw_fd(), CREATE, 0, 0, 0)?;
    call!(
        libc::SYS_fsmount,
        context.as_raw_fd(),
        CLOSE_ON_EXEC,
        libc::MOUNT_ATTR_NOSUID
    )
    .map(own)
}

pub(super) fn make_read_only(mount: BorrowedFd, recursively: bool) -> io::Result<()> {
    let attributes = [libc::MOUNT_ATTR_RDONLY, 0, 0, 0];
    let flags = libc::AT_EMPTY_PATH | if recursively { libc::AT_RECURSIVE } else { 0 };
    let size = size_of_val(&attributes);
    call!(
        libc::SYS_mount_setattr,
        mount.as_raw_fd(),
        c"".as_ptr(),
        flags,
        attributes.as_ptr(),
        size
    )
    .map(drop)
}

pub(super) fn attach(mount: BorrowedFd, at: &Path) -> io::Result<()> {
    let (at, flags) = (c_path(at)?, libc::MOVE_MOUNT_F_EMPTY_PATH);
    call!(
        libc::SYS_move_mount,
        mount.as_raw_fd(),
        c"".as_ptr(),
        libc::AT_FDCWD,
        at.as_ptr(),
        flags
    )
    .map(drop)
}

/// Whether a folder of an overlay's upper layer hides the folders of its name beneath it.
pub(crate) fn is_opaque(folder: &Path) -> bool {
    let name = c"user.overlay.opaque";
    c_path(folder)
        .and_then(|folder| call!(libc::SYS_lgetxattr, folder.as_ptr(), name.as_ptr(), 0, 0))
        .is_ok()
}

/// Installs a seccomp filter, and gives the descriptor on which its notifications arrive.
pub(super) fn install_notifying_filter(
    program: &[seccompiler::sock_filter],
) -> io::Result<OwnedFd> {
    let program = libc::sock_fprog {
        len: program.len() as u16,
        filter: program.as_ptr().cast_mut().cast(),
    };
    // Without the second flag a signal would restart a call that the broker has already made.
    let flags =
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    call!(
        libc::SYS_seccomp,
        libc::SECCOMP_SET_MODE_FILTER,
        flags,
        &raw const program
    )
    .map(own)
}

pub(super) fn next_notification(listener: BorrowedFd) -> io::Result<libc::seccomp_notif> {
    let data = libc::seccomp_data {
        nr: 0,
        arch: 0,
        instruction_pointer: 0,
        args: [0; 6],
    };
    let mut notification = libc::seccomp_notif {
        id: 0,
        pid: 0,
        flags: 0,
        data,
    };
    call!(
        libc::SYS_ioctl,
        listener.as_raw_fd(),
        libc::SECCOMP_IOCTL_NOTIF_RECV,
        &raw mut notification
    )?;
    Ok(notification)
}

/// Whether the caller still waits, and so whether its pid still names it.
pub(super) fn is_waiting(listener: BorrowedFd, id: u64) -> bool {
    call!(
        libc::SYS_ioctl,
        listener.as_raw_fd(),
        libc::SECCOMP_IOCTL_NOTIF_ID_VALID,
        &raw const id
    )
    .is_ok()
}

pub(super) fn answer(listener: BorrowedFd, response: libc::seccomp_notif_resp) -> io::Result<()> {
    call!(
        libc::SYS_ioctl,
        listener.as_raw_fd(),
        libc::SECCOMP_IOCTL_NOTIF_SEND,
        &raw const response
    )
    .map(drop)
}

/// Our own handle on a descriptor of another process.
pub(super) fn borrow_descriptor(process: Pid, descriptor: RawFd) -> io::Result<OwnedFd> {
    let process = call!(libc::SYS_pidfd_open, process.as_raw(), 0).map(own)?;
    call!(libc::SYS_pidfd_getfd, process.as_raw_fd(), descriptor, 0).map(own)
}

/// `bind` or `connect`, with an address as a program gave it.
pub(super) fn with_address(number: c_long, socket: BorrowedFd, address: &[u8]) -> io::Result<()> {
    call!(number, socket.as_raw_fd(), address.as_ptr(), address.len()).map(drop)
}

pub(super) fn listen(socket: BorrowedFd, backlog: i32) -> io::Result<()> {
    call!(libc::SYS_listen, socket.as_raw_fd(), backlog).map(drop)
}

/// A child that has ended, if there is one. nix's `waitpid` loses those that a real-time signal ended.
pub(super) fn reap() -> Option<(Pid, End)> {
    let mut status = 0i32;
    let child = call!(libc::SYS_wait4, -1, &raw mut status, libc::WNOHANG, 0)
        .ok()
        .filter(|child| *child > 0)?;
    let end = if libc::WIFEXITED(status) {
        End::Exited(libc::WEXITSTATUS(status))
    } else {
        End::Signalled(libc::WTERMSIG(status))
    };
    Some((Pid::from_raw(child as i32), end))
}
