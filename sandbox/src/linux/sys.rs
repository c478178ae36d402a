//! The system calls that rustix and nix lack, or offer only as `unsafe`. All of ours is here.
#![allow(unsafe_code, reason = "raw system calls")]

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::{io, mem, ptr};

use nix::errno::Errno;
use nix::sched::CloneFlags;
use nix::unistd::Pid;
use rustix::thread::{CapabilitySet, CapabilitySets};

/// `fork` into new namespaces; `None` in the child. Fails if this process has a second thread.
pub(super) fn fork(namespaces: CloneFlags) -> io::Result<Option<Pid>> {
    let allowed = CloneFlags::CLONE_NEWUSER
        | CloneFlags::CLONE_NEWNS
        | CloneFlags::CLONE_NEWPID
        | CloneFlags::CLONE_NEWIPC
        | CloneFlags::CLONE_NEWNET;
    // The folder has a link for each thread, besides the two that every folder has.
    let has_one_thread = rustix::fs::stat("/proc/self/task")?.st_nlink == 3;
    if !has_one_thread || !allowed.contains(namespaces) {
        return Err(Errno::EINVAL.into());
    }
    let flags = libc::c_long::from(namespaces.bits() | libc::SIGCHLD);
    let none = ptr::null_mut::<libc::c_void>();
    // SAFETY: no flag shares memory, and with no new stack the child goes on in a copy of ours.
    // There is no other thread, so no lock is copied while it is held.
    let result = unsafe { libc::syscall(libc::SYS_clone, flags, none, none, none, none) };
    let child = Errno::result(result)?;
    Ok((child != 0).then(|| Pid::from_raw(child as i32)))
}

/// Keeps every descriptor but the standard three from the next program.
pub(super) fn close_others_on_exec() -> io::Result<()> {
    let flags = libc::CLOSE_RANGE_CLOEXEC;
    // SAFETY: it takes only numbers, and with this flag closes nothing that a value still owns.
    Errno::result(unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, flags) })?;
    Ok(())
}

/// For this thread and those that it starts. With `no_new_privs` set, not even root gets the others
/// back by executing a program.
pub(super) fn keep_only_capabilities(wanted: CapabilitySet) -> io::Result<()> {
    let kept = rustix::thread::capabilities(None)?.effective & wanted;
    let sets = CapabilitySets {
        effective: kept,
        permitted: kept,
        inheritable: CapabilitySet::empty(),
    };
    Ok(rustix::thread::set_capabilities(None, sets)?)
}

/// 0 if the kernel has no Landlock.
pub(super) fn landlock_abi() -> u32 {
    const ASK_VERSION: u32 = 1;
    let no_rules = ptr::null::<libc::c_void>();
    // SAFETY: asked for its version, the kernel reads no memory and opens no descriptor.
    let version = unsafe {
        libc::syscall(
            libc::SYS_landlock_create_ruleset,
            no_rules,
            0usize,
            ASK_VERSION,
        )
    };
    version.try_into().unwrap_or(0)
}

/// `socket` is any socket of the network namespace.
pub(super) fn bring_loopback_up(socket: BorrowedFd) -> io::Result<()> {
    // SAFETY: `ifreq` is numbers and a union of numbers and pointers, for which zero is valid.
    let mut request: libc::ifreq = unsafe { mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&b"lo".map(|letter| letter as libc::c_char));
    request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
    let socket = socket.as_raw_fd();
    // SAFETY: this request reads one `ifreq`, which outlives the call.
    Errno::result(unsafe { libc::ioctl(socket, libc::SIOCSIFFLAGS as _, &raw const request) })?;
    Ok(())
}

pub(super) fn make_read_only(mount: impl AsFd, recursively: bool) -> io::Result<()> {
    let attributes = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    let flags = libc::AT_EMPTY_PATH | if recursively { libc::AT_RECURSIVE } else { 0 };
    // SAFETY: the kernel reads a C string, and as many bytes of `attributes` as it has.
    Errno::result(unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            mount.as_fd().as_raw_fd(),
            c"".as_ptr(),
            flags,
            &raw const attributes,
            size_of_val(&attributes),
        )
    })?;
    Ok(())
}

/// Installs a seccomp filter, and gives the descriptor on which its notifications arrive.
pub(super) fn install_notifying_filter(
    program: &[seccompiler::sock_filter],
) -> io::Result<OwnedFd> {
    let program = libc::sock_fprog {
        len: program.len().try_into().map_err(|_| Errno::EINVAL)?,
        filter: program.as_ptr().cast_mut().cast(),
    };
    // Without the second flag a signal would restart a call that the broker has already made.
    let flags =
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    let operation = libc::SECCOMP_SET_MODE_FILTER;
    // SAFETY: the kernel only copies `len` instructions, and seccompiler's have its layout.
    let result = unsafe { libc::syscall(libc::SYS_seccomp, operation, flags, &raw const program) };
    let listener = Errno::result(result)? as RawFd;
    // SAFETY: with `NEW_LISTENER` the call gives a new descriptor, which nothing else owns.
    Ok(unsafe { OwnedFd::from_raw_fd(listener) })
}

pub(super) fn next_notification(listener: BorrowedFd) -> io::Result<libc::seccomp_notif> {
    // SAFETY: the struct holds only numbers. The kernel requires it to be all zero.
    let mut notification: libc::seccomp_notif = unsafe { mem::zeroed() };
    let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
    // SAFETY: this request writes one `seccomp_notif`, whose size is part of its number.
    Errno::result(unsafe { libc::ioctl(listener.as_raw_fd(), request, &raw mut notification) })?;
    Ok(notification)
}

/// Fails unless the call `id` still waits for its answer.
pub(super) fn check_notification(listener: BorrowedFd, id: u64) -> io::Result<()> {
    let request = libc::SECCOMP_IOCTL_NOTIF_ID_VALID;
    // SAFETY: this request reads one `u64`.
    Errno::result(unsafe { libc::ioctl(listener.as_raw_fd(), request, &raw const id) })?;
    Ok(())
}

pub(super) fn answer(
    listener: BorrowedFd,
    mut response: libc::seccomp_notif_resp,
) -> io::Result<()> {
    let request = libc::SECCOMP_IOCTL_NOTIF_SEND;
    // SAFETY: this request takes one `seccomp_notif_resp`, which is ours to read or write.
    Errno::result(unsafe { libc::ioctl(listener.as_raw_fd(), request, &raw mut response) })?;
    Ok(())
}

/// Gives the caller a copy of `file`, and answers the call `id` with its number there.
pub(super) fn answer_with_descriptor(
    listener: BorrowedFd,
    id: u64,
    file: BorrowedFd,
    closes_on_exec: bool,
) -> io::Result<()> {
    let addition = libc::seccomp_notif_addfd {
        id,
        flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
        srcfd: file.as_raw_fd() as u32,
        newfd: 0,
        newfd_flags: if closes_on_exec {
            libc::O_CLOEXEC as u32
        } else {
            0
        },
    };
    let request = libc::SECCOMP_IOCTL_NOTIF_ADDFD;
    // SAFETY: this request reads one `seccomp_notif_addfd`. The new descriptor is not in our table.
    Errno::result(unsafe { libc::ioctl(listener.as_raw_fd(), request, &raw const addition) })?;
    Ok(())
}
