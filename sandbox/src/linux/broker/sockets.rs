//! A loopback of the command's own, with no network namespace: it can connect only to its own
//! listeners and to the forwarded ports. Refusals read as they would in a namespace.

use std::collections::HashSet;
use std::ffi::CString;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nix::sys::socket::{getsockopt, setsockopt, sockopt};
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType};

use super::call::{Answer, Call};
use super::handles::{Handles, Socket};
use super::paths::{Pinned, WritablePaths};
use crate::linux::rules::ABI_FOR_UNIX_SOCKETS;
use crate::listeners;
use crate::plan::Plan;

pub(super) struct Sockets {
    handles: Handles,
    /// The host's ports that may be reached.
    open_ports: Vec<u16>,
    /// The inodes of the sockets that the command listens on.
    listening: Mutex<HashSet<u64>>,
    landlock_guards_unix_sockets: bool,
}

enum Address {
    Internet(SocketAddr),
    /// Empty for an abstract name.
    Unix(CString),
    Other,
}

impl Sockets {
    pub(super) fn new(plan: &Plan, proxy: Option<u16>) -> Self {
        Self {
            handles: Handles::new(),
            open_ports: plan.network.forward.iter().copied().chain(proxy).collect(),
            listening: Mutex::default(),
            landlock_guards_unix_sockets: plan.landlock_abi >= ABI_FOR_UNIX_SOCKETS,
        }
    }

    /// Comes only where [`Handles`] must keep the socket. seccomp has checked its family and type.
    pub(super) fn create(&self, call: &Call) -> io::Result<Answer> {
        let family = AddressFamily::from_raw(call.int(0) as u16);
        let flags = SocketFlags::from_bits_retain(call.int(1) as u32 & !0xf);
        let kind = SocketType::from_raw(call.int(1) as u32 & 0xf);
        let file = Arc::new(net::socket_with(family, kind, flags, None)?);
        self.handles.keep(&file)?;
        Ok(Answer::Descriptor {
            file,
            closes_on_exec: flags.contains(SocketFlags::CLOEXEC),
        })
    }

    pub(super) fn bind(&self, call: &Call) -> io::Result<Answer> {
        // Landlock guards the path. A TCP socket that is swapped in can do nothing until it
        // listens.
        let Address::Internet(address) = Address::read(call)? else {
            return Ok(Answer::LeftToKernel);
        };
        let handle = self.handles.socket_of(call)?.handle.ok_or(Errno::INVAL)?;
        tie_to_loopback(&handle)?;
        match net::bind(&handle, &address) {
            // Programs find a free port by binding one and closing it, and we may still hold that.
            Err(Errno::ADDRINUSE) => {
                self.handles.sweep();
                net::bind(&handle, &address)?;
            }
            bound => bound?,
        }
        Ok(Answer::Done)
    }

    pub(super) fn listen(&self, call: &Call) -> io::Result<Answer> {
        let socket = self.handles.socket_of(call)?;
        let Some(handle) = &socket.handle else {
            if self.listening().contains(&socket.inode) {
                return Ok(Answer::Done);
            }
            return Err(Errno::INVAL.into());
        };
        if let Ok(local) = SocketAddr::try_from(net::getsockname(handle)?) {
            tie_to_loopback(handle)?;
            // With SO_REUSEPORT it could take a share of the connections to a server of the host's.
            if self.listeners_on(local.port()).contains(&false) {
                return Err(Errno::ADDRINUSE.into());
            }
        }
        // Under the lock, so that no `connect` finds this listener and takes it for the host's.
        let mut listening = self.listening();
        net::listen(handle, call.int(1))?;
        listening.insert(socket.inode);
        drop(listening);
        self.handles.release(&socket);
        Ok(Answer::Done)
    }

    pub(super) fn connect(&self, call: &Call, writable: &WritablePaths) -> io::Result<Answer> {
        let address = Address::read(call)?;
        let socket = self.handles.socket_of(call)?;
        let answer = match address {
            Address::Internet(to) => self.connect_tcp(&socket, to),
            Address::Unix(_) if self.landlock_guards_unix_sockets => Ok(Answer::LeftToKernel),
            Address::Unix(path) if !path.is_empty() => {
                let file = Pinned::open(call, libc::AT_FDCWD, &path, 0)?;
                connect_unix(&socket, &file, writable)
            }
            Address::Unix(_) | Address::Other => Err(Errno::PROTONOSUPPORT.into()),
        };
        let error = answer.as_ref().err().and_then(io::Error::raw_os_error);
        if answer.is_ok() || error == Some(libc::EINPROGRESS) {
            self.handles.release(&socket);
        }
        answer
    }

    fn connect_tcp(&self, socket: &Socket, to: SocketAddr) -> io::Result<Answer> {
        let handle = socket.handle.as_ref().ok_or(Errno::ISCONN)?;
        let host = to.ip().to_canonical();
        if !host.is_loopback() && !host.is_unspecified() {
            return Err(Errno::NETUNREACH.into());
        }
        if !self.open_ports.contains(&to.port()) {
            let listeners = self.listeners_on(to.port());
            if listeners.is_empty() || listeners.contains(&false) {
                return Err(Errno::CONNREFUSED.into());
            }
        }
        tie_to_loopback(handle)?;
        net::connect(handle, &to)?;
        Ok(Answer::Done)
    }

    /// For each listener on `port`, whether it is the command's.
    fn listeners_on(&self, port: u16) -> Vec<bool> {
        let all = listeners::all();
        let own = self.listening();
        let on_port = all.iter().filter(|listener| listener.port == port);
        on_port.map(|it| own.contains(&it.inode)).collect()
    }

    fn listening(&self) -> MutexGuard<'_, HashSet<u64>> {
        self.listening
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

fn connect_unix(socket: &Socket, file: &Pinned, writable: &WritablePaths) -> io::Result<Answer> {
    let handle = socket.handle.as_ref().ok_or(Errno::ISCONN)?;
    if !writable.contains(&file.real_path()?) {
        return Err(Errno::ACCESS.into());
    }
    net::connect(handle, &SocketAddrUnix::new(file.path())?)?;
    Ok(Answer::Done)
}

/// Once set, only a capability that the command lacks can change it.
fn tie_to_loopback(socket: &OwnedFd) -> io::Result<()> {
    if !getsockopt(socket, sockopt::BindToDevice).is_ok_and(|device| device == "lo") {
        setsockopt(socket, sockopt::BindToDevice, &"lo".into())?;
    }
    Ok(())
}

impl Address {
    /// The `sockaddr` of a `bind` or a `connect`.
    fn read(call: &Call) -> io::Result<Self> {
        let length = call.int(2) as usize;
        if length > size_of::<libc::sockaddr_storage>() {
            return Err(Errno::INVAL.into());
        }
        Ok(Self::parse(&call.bytes(1, length)?).ok_or(Errno::INVAL)?)
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (family, rest) = bytes.split_first_chunk()?;
        let host = match i32::from(u16::from_ne_bytes(*family)) {
            libc::AF_INET => IpAddr::from(*rest.get(2..)?.first_chunk::<4>()?),
            libc::AF_INET6 => IpAddr::from(*rest.get(6..)?.first_chunk::<16>()?),
            libc::AF_UNIX => {
                let path = rest.split(|byte| *byte == 0).next()?;
                return CString::new(path).ok().map(Self::Unix);
            }
            _ => return Some(Self::Other),
        };
        let port = u16::from_be_bytes(*rest.first_chunk()?);
        Some(Self::Internet(SocketAddr::new(host, port)))
    }
}
