//! Our own handles on the command's sockets.
//!
//! `pidfd_getfd` gives one on demand, but Docker's default seccomp profile refuses that call. There
//! we make each socket for the command instead, and keep a handle until it listens or connects.

use std::collections::{HashMap, HashSet};
use std::io;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nix::errno::Errno;
use nix::unistd::{Pid, getpid};
use procfs::process::{FDTarget, Process};
use rustix::process::{PidfdFlags, PidfdGetfdFlags, Resource, pidfd_getfd, pidfd_open};

use super::call::Call;
use crate::linux::processes;

/// Looking for closed sockets reads every descriptor of the command, so a few may pile up first.
const FEWEST_TO_SWEEP: usize = 256;

pub(super) struct Handles {
    /// `None` where a handle can be taken on demand.
    kept: Option<Mutex<Kept>>,
}

struct Kept {
    by_inode: HashMap<u64, Arc<OwnedFd>>,
    /// How many there may be before the next sweep.
    sweep_at: usize,
}

/// One of the command's sockets.
pub(super) struct Socket {
    pub(super) inode: u64,
    /// `None` if we did not make it, or it has listened or connected since.
    pub(super) handle: Option<Arc<OwnedFd>>,
}

pub(in crate::linux) fn can_take_descriptors() -> bool {
    take(getpid(), libc::STDERR_FILENO).is_ok()
}

fn take(process: Pid, descriptor: i32) -> io::Result<OwnedFd> {
    let process = rustix::process::Pid::from_raw(process.as_raw()).ok_or(Errno::ESRCH)?;
    let process = pidfd_open(process, PidfdFlags::empty())?;
    Ok(pidfd_getfd(process, descriptor, PidfdGetfdFlags::empty())?)
}

impl Handles {
    pub(super) fn new() -> Self {
        if can_take_descriptors() {
            return Self { kept: None };
        }
        // The command's processes each have the usual limit, and we hold sockets for all of them.
        let mut limit = rustix::process::getrlimit(Resource::Nofile);
        limit.current = limit.maximum;
        rustix::process::setrlimit(Resource::Nofile, limit).ok();
        Self {
            kept: Some(Mutex::new(Kept {
                by_inode: HashMap::new(),
                sweep_at: FEWEST_TO_SWEEP,
            })),
        }
    }

    /// Keeps a handle on a socket that the command is about to be given.
    pub(super) fn keep(&self, socket: &Arc<OwnedFd>) -> io::Result<()> {
        let inode = rustix::fs::fstat(socket)?.st_ino;
        if let Some(mut kept) = self.lock() {
            if kept.by_inode.len() >= kept.sweep_at {
                kept.sweep();
            }
            kept.by_inode.insert(inode, Arc::clone(socket));
        }
        Ok(())
    }

    /// The socket that is the call's first argument.
    pub(super) fn socket_of(&self, call: &Call) -> io::Result<Socket> {
        let socket = match self.lock() {
            Some(kept) => {
                let inode = inode_of(call)?;
                let handle = kept.by_inode.get(&inode).cloned();
                Socket { inode, handle }
            }
            None => {
                let handle = take(processes::owner_of(call.thread)?, call.int(0))?;
                Socket {
                    inode: rustix::fs::fstat(&handle)?.st_ino,
                    handle: Some(Arc::new(handle)),
                }
            }
        };
        call.ensure_waiting()?;
        Ok(socket)
    }

    /// From now on the socket closes when the command closes it.
    pub(super) fn release(&self, socket: &Socket) {
        if let Some(mut kept) = self.lock() {
            kept.by_inode.remove(&socket.inode);
        }
    }

    /// Closes the sockets that the command has closed, which frees the ports that they are bound
    /// to.
    pub(super) fn sweep(&self) {
        if let Some(mut kept) = self.lock() {
            kept.sweep();
        }
    }

    fn lock(&self) -> Option<MutexGuard<'_, Kept>> {
        let kept = self.kept.as_ref()?;
        Some(kept.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Kept {
    fn sweep(&mut self) {
        let open: HashSet<u64> = processes::descendants()
            .iter()
            .filter_map(|process| Process::new(process.pid.as_raw()).ok()?.fd().ok())
            .flatten()
            .filter_map(|descriptor| match descriptor.ok()?.target {
                FDTarget::Socket(inode) => Some(inode),
                _ => None,
            })
            .collect();
        self.by_inode.retain(|inode, _| open.contains(inode));
        self.sweep_at = FEWEST_TO_SWEEP.max(2 * self.by_inode.len());
    }
}

fn inode_of(call: &Call) -> io::Result<u64> {
    let thread = Process::new(call.thread.as_raw()).map_err(|_| Errno::ESRCH)?;
    let descriptor = thread.fd_from_fd(call.int(0)).map_err(|_| Errno::EBADF)?;
    match descriptor.target {
        FDTarget::Socket(inode) => Ok(inode),
        _ => Err(Errno::ENOTSOCK.into()),
    }
}
