//! A loopback of the command's own, with no network namespace.
//!
//! seccomp hands each `bind`, `listen` and `connect` to the launcher, which makes the call itself, on its own
//! handle of the socket and its own copy of the address. The command can thus change nothing after the check.
//! A call is passed back to the kernel only where Landlock would stop whatever might be swapped in.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, IoSliceMut};
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{
    AddressFamily, SockaddrLike, SockaddrStorage, getsockname, getsockopt, setsockopt, sockopt,
};
use nix::sys::stat::fstat;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

use super::seccomp::ABI_FOR_UNIX_SOCKETS;
use super::{processes, sys};
use crate::listeners;
use crate::plan::{Mount, Plan};

struct Broker {
    notifications: OwnedFd,
    /// The host's ports that may be reached.
    open_ports: Vec<u16>,
    /// Where the command can make Unix sockets.
    writable: Vec<PathBuf>,
    /// The inodes of the sockets that the command listens on.
    own: Mutex<HashSet<u64>>,
}

enum Answer {
    Done,
    LeftToKernel,
}

pub(super) fn start(notifications: OwnedFd, plan: &Plan, proxy: Option<u16>) -> io::Result<()> {
    let writable = plan
        .mounts
        .iter()
        .filter(|(_, mount)| matches!(mount, Mount::Write(_)));
    let broker = Arc::new(Broker {
        notifications,
        open_ports: plan.network.forward.iter().copied().chain(proxy).collect(),
        writable: writable.map(|(path, _)| path.clone()).collect(),
        own: Mutex::default(),
    });
    thread::Builder::new()
        .spawn(move || broker.serve())
        .map(drop)
}

impl Broker {
    fn serve(self: Arc<Self>) {
        loop {
            let mut ends = [PollFd::new(self.notifications.as_fd(), PollFlags::POLLIN)];
            if poll(&mut ends, PollTimeout::NONE).is_ok()
                && ends[0].revents() != Some(PollFlags::POLLIN)
            {
                return;
            }
            let Ok(call) = sys::next_notification(self.notifications.as_fd()) else {
                continue;
            };
            // A `connect` can block until another call has been answered.
            let broker = Arc::clone(&self);
            if let Err(error) =
                thread::Builder::new().spawn(move || broker.reply(call.id, broker.make(&call)))
            {
                self.reply(call.id, Err(error));
            }
        }
    }

    fn reply(&self, id: u64, answer: io::Result<Answer>) {
        let (error, flags) = match answer {
            Ok(Answer::Done) => (0, 0),
            Ok(Answer::LeftToKernel) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Err(error) => (-error.raw_os_error().unwrap_or(libc::EINVAL), 0),
        };
        // The caller may have been killed meanwhile.
        sys::answer(
            self.notifications.as_fd(),
            libc::seccomp_notif_resp {
                id,
                val: 0,
                error,
                flags,
            },
        )
        .ok();
    }

    fn make(&self, call: &libc::seccomp_notif) -> io::Result<Answer> {
        let (thread, number) = (Pid::from_raw(call.pid as i32), i64::from(call.data.nr));
        let [descriptor, second, length, ..] = call.data.args;
        let socket = sys::borrow_descriptor(processes::owner_of(thread)?, descriptor as i32)?;
        let address = if number == libc::SYS_listen {
            Vec::new()
        } else {
            read(thread, second, length as u32)?
        };
        if !sys::is_waiting(self.notifications.as_fd(), call.id) {
            return Err(Errno::ESRCH.into());
        }
        let family = getsockname::<SockaddrStorage>(socket.as_raw_fd())?.family();
        let is_internet = matches!(family, Some(AddressFamily::Inet | AddressFamily::Inet6));
        match number {
            libc::SYS_listen if is_internet => self.listen(&socket, second as i32)?,
            libc::SYS_listen => sys::listen(socket.as_fd(), second as i32)?,
            libc::SYS_bind if is_internet => {
                tie_to_loopback(&socket)?;
                sys::with_address(number, socket.as_fd(), &address)?;
            }
            libc::SYS_bind => return Ok(Answer::LeftToKernel),
            _ if is_internet => self.connect(&socket, &address)?,
            _ if family == Some(AddressFamily::Unix) => {
                return self.connect_unix(&socket, &address, thread);
            }
            _ => return Err(Errno::EPROTONOSUPPORT.into()),
        }
        Ok(Answer::Done)
    }

    fn listen(&self, socket: &OwnedFd, backlog: i32) -> io::Result<()> {
        tie_to_loopback(socket)?;
        self.own
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(fstat(socket)?.st_ino);
        let local = getsockname::<SockaddrStorage>(socket.as_raw_fd())?;
        let port = local
            .as_sockaddr_in()
            .map(|v4| v4.port())
            .or(local.as_sockaddr_in6().map(|v6| v6.port()));
        // With SO_REUSEPORT the command could take a share of the connections to a server of the host's.
        if port.is_some_and(|port| self.listeners_on(port).contains(&false)) {
            return Err(Errno::EADDRINUSE.into());
        }
        sys::listen(socket.as_fd(), backlog)
    }

    /// Refusals read as they would in a network namespace.
    fn connect(&self, socket: &OwnedFd, address: &[u8]) -> io::Result<()> {
        let to = internet_address(address).ok_or(Errno::EAFNOSUPPORT)?;
        let host = to.ip().to_canonical();
        if !host.is_loopback() && !host.is_unspecified() {
            return Err(Errno::ENETUNREACH.into());
        }
        if !self.open_ports.contains(&to.port()) {
            let listeners = self.listeners_on(to.port());
            if listeners.is_empty() || listeners.contains(&false) {
                return Err(Errno::ECONNREFUSED.into());
            }
        }
        tie_to_loopback(socket)?;
        sys::with_address(libc::SYS_connect, socket.as_fd(), address)
    }

    /// For each listener on `port`, whether it is the command's.
    fn listeners_on(&self, port: u16) -> Vec<bool> {
        let on_port = listeners::all()
            .into_iter()
            .filter(|listener| listener.port == port);
        let own = self.own.lock().unwrap_or_else(PoisonError::into_inner);
        on_port
            .map(|listener| own.contains(&listener.inode))
            .collect()
    }

    fn connect_unix(&self, socket: &OwnedFd, address: &[u8], thread: Pid) -> io::Result<Answer> {
        let (family, name) = address.split_at_checked(2).ok_or(Errno::EINVAL)?;
        let path = name.split(|byte| *byte == 0).next().unwrap_or_default();
        if path.is_empty() {
            let landlock_decides = sys::landlock_abi() >= ABI_FOR_UNIX_SOCKETS;
            return if landlock_decides {
                Ok(Answer::LeftToKernel)
            } else {
                Err(Errno::EPROTONOSUPPORT.into())
            };
        }
        let path = Path::new(&format!("/proc/{thread}/cwd")).join(OsStr::from_bytes(path));
        let file = File::options()
            .read(true)
            .custom_flags(libc::O_PATH)
            .open(path)?;
        let pinned = format!("/proc/self/fd/{}", file.as_raw_fd());
        let real = fs::read_link(&pinned)?;
        if !self.writable.iter().any(|folder| real.starts_with(folder)) {
            return Err(Errno::EACCES.into());
        }
        sys::with_address(
            libc::SYS_connect,
            socket.as_fd(),
            &[family, pinned.as_bytes()].concat(),
        )?;
        Ok(Answer::Done)
    }
}

/// Once set, only a capability that the command lacks can change it.
fn tie_to_loopback(socket: &OwnedFd) -> io::Result<()> {
    let is_tied = getsockopt(socket, sockopt::BindToDevice).is_ok_and(|device| device == "lo");
    Ok(if is_tied {
        Ok(())
    } else {
        setsockopt(socket, sockopt::BindToDevice, &"lo".into())
    }?)
}

fn read(thread: Pid, base: u64, length: u32) -> io::Result<Vec<u8>> {
    let len = Some(length as usize)
        .filter(|len| *len <= size_of::<libc::sockaddr_storage>())
        .ok_or(Errno::EINVAL)?;
    let mut bytes = vec![0; len];
    process_vm_readv(
        thread,
        &mut [IoSliceMut::new(&mut bytes)],
        &[RemoteIoVec {
            base: base as usize,
            len,
        }],
    )?;
    Ok(bytes)
}

fn internet_address(bytes: &[u8]) -> Option<SocketAddr> {
    let host = match i32::from(u16::from_ne_bytes(*bytes.first_chunk()?)) {
        libc::AF_INET => IpAddr::from(*bytes.get(4..)?.first_chunk::<4>()?),
        libc::AF_INET6 => IpAddr::from(*bytes.get(8..)?.first_chunk::<16>()?),
        _ => return None,
    };
    Some(SocketAddr::new(
        host,
        u16::from_be_bytes(*bytes.get(2..)?.first_chunk()?),
    ))
}
