//! Messages, with descriptors attached, between the processes of a run.

use std::io::{self, IoSlice, IoSliceMut};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};

use nix::errno::Errno;
use nix::sys::socket::{
    self, AddressFamily, ControlMessage, ControlMessageOwned, MsgFlags, SockFlag, SockType,
};
use serde::{Deserialize, Serialize};

use super::sys;
use crate::End;
use crate::plan::Report;

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Message {
    /// To the launcher, with a file that holds the plan, the command's stdin, and any lock to hold.
    Start,
    /// To the launcher: end the run now, for this reason.
    Stop(End),
    /// To the caller, with a listener: the proxy's, or the one for this forwarded port.
    Door(Option<u16>),
    /// To the launcher, with the descriptor on which the command's socket calls arrive.
    Broker { proxy: Option<u16> },
    /// To the launcher: the command could not be started, for this reason.
    Refused(String),
    /// To the launcher: the command is over, and its largest process took this many bytes.
    Ended { end: End, peak_memory: u64 },
    /// To the caller: nothing of the run is left.
    Over(Report),
}

#[derive(Debug)]
pub(super) struct Channel(pub(super) OwnedFd);

impl Channel {
    pub(super) fn pair() -> io::Result<(Self, Self)> {
        let (one, other) = socket::socketpair(
            AddressFamily::Unix,
            SockType::SeqPacket,
            None,
            SockFlag::SOCK_CLOEXEC,
        )?;
        Ok((Self(one), Self(other)))
    }

    pub(super) fn send(&self, message: &Message, descriptors: &[BorrowedFd]) -> io::Result<()> {
        let bytes = serde_json::to_vec(message)?;
        let descriptors: Vec<_> = descriptors.iter().map(AsRawFd::as_raw_fd).collect();
        let rights = [ControlMessage::ScmRights(&descriptors)];
        socket::sendmsg::<()>(
            self.as_raw_fd(),
            &[IoSlice::new(&bytes)],
            &rights,
            MsgFlags::MSG_NOSIGNAL,
            None,
        )?;
        Ok(())
    }

    /// `None` once the other end is gone.
    pub(super) fn receive(&self) -> io::Result<Option<(Message, Vec<OwnedFd>)>> {
        let (mut bytes, mut space) = (vec![0; 64 << 10], nix::cmsg_space!([RawFd; 3]));
        let mut buffers = [IoSliceMut::new(&mut bytes)];
        let (length, descriptors) = loop {
            match socket::recvmsg::<()>(
                self.as_raw_fd(),
                &mut buffers,
                Some(&mut space),
                MsgFlags::MSG_CMSG_CLOEXEC,
            ) {
                // A reset says only that the other end left mail unread. What it sent is still queued.
                Err(Errno::EINTR | Errno::ECONNRESET) => {}
                Err(error) => return Err(error.into()),
                Ok(received) => {
                    let rights = received.cmsgs()?.flat_map(|control| match control {
                        ControlMessageOwned::ScmRights(descriptors) => descriptors,
                        _ => Vec::new(),
                    });
                    break (received.bytes, rights.map(sys::own).collect());
                }
            }
        };
        if length == 0 {
            return Ok(None);
        }
        Ok(Some((
            serde_json::from_slice(&bytes[..length])?,
            descriptors,
        )))
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl AsRawFd for Channel {
    fn as_raw_fd(&self) -> RawFd {
        self.0.as_raw_fd()
    }
}
