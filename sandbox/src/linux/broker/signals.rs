//! Calls that act on another process: signals, where Landlock is too old to scope them, and limits.
//!
//! Their target is a plain number that the caller cannot change after our check, so the kernel
//! makes the call.

use std::io;

use nix::errno::Errno;
use nix::unistd::Pid;

use super::call::{Answer, Call};
use crate::linux::processes;

/// Each takes the process or thread to signal as its first argument.
pub(in crate::linux) const CALLS: [i64; 5] = [
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];

pub(super) fn names_a_process(number: i64) -> bool {
    CALLS.contains(&number) || number == libc::SYS_fcntl || number == libc::SYS_prlimit64
}

pub(super) fn check(call: &Call, init: Pid) -> io::Result<Answer> {
    // `fcntl(descriptor, F_SETOWN, target)` chooses who gets SIGIO.
    let position = if call.number == libc::SYS_fcntl { 2 } else { 0 };
    let is_allowed = match call.int(position) {
        // The caller's own group, which lies within a session that the command began.
        0 => true,
        // Every process of the user's.
        -1 => false,
        process @ 1.. => processes::descends_from(Pid::from_raw(process), init)?,
        group => is_own_group(Pid::from_raw(group.wrapping_neg()), init)?,
    };
    if is_allowed {
        Ok(Answer::LeftToKernel)
    } else {
        Err(Errno::EPERM.into())
    }
}

/// A group never spans two sessions, so one member speaks for all.
fn is_own_group(group: Pid, init: Pid) -> io::Result<bool> {
    processes::all()
        .filter(|process| process.group == group)
        .find_map(|member| processes::descends_from(member.pid, init).ok())
        .ok_or(Errno::ESRCH.into())
}
