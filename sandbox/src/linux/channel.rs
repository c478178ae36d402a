//! Messages, with descriptors attached, between the processes of a run.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::io::Errno;
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
};
use serde::{Deserialize, Serialize};

use crate::End;
use crate::plan::LaunchReport;

/// Room for the descriptors of [`Message::Start`], which has the most.
const CONTROL_BYTES: usize = rustix::cmsg_space!(ScmRights(3));

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Message {
    /// To the launcher, with a file that holds the plan, the command's stdin, and any lock to hold.
    Start,
    /// To the launcher: end the run now, for this reason.
    Stop(End),
    /// To the caller, with a listener: the proxy's, or the one for this forwarded port.
    Listener(Option<u16>),
    /// To the launcher, with the descriptor on which the command's brokered calls arrive.
    Broker { proxy: Option<u16> },
    /// To the launcher: the command is over, and its largest process took this many bytes.
    Ended { end: End, peak_memory: u64 },
    /// To the caller: nothing of the run is left.
    Over(LaunchReport),
}

#[derive(Debug)]
pub(super) struct Channel(pub(super) OwnedFd);

impl Channel {
    pub(super) fn pair() -> io::Result<(Self, Self)> {
        let (one, other) = net::socketpair(
            AddressFamily::UNIX,
            SocketType::SEQPACKET,
            SocketFlags::CLOEXEC,
            None,
        )?;
        Ok((Self(one), Self(other)))
    }

    pub(super) fn send(&self, message: &Message, descriptors: &[BorrowedFd]) -> io::Result<()> {
        let bytes = serde_json::to_vec(message)?;
        let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if !control.push(SendAncillaryMessage::ScmRights(descriptors)) {
            return Err(Errno::TOOMANYREFS.into());
        }
        net::sendmsg(
            self,
            &[IoSlice::new(&bytes)],
            &mut control,
            SendFlags::NOSIGNAL,
        )?;
        Ok(())
    }

    /// `None` once the other end is gone.
    pub(super) fn receive(&self) -> io::Result<Option<(Message, Vec<OwnedFd>)>> {
        let mut bytes = vec![0; 64 << 10];
        let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let length = loop {
            let buffers = &mut [IoSliceMut::new(&mut bytes)];
            match net::recvmsg(self, buffers, &mut control, RecvFlags::CMSG_CLOEXEC) {
                // A reset says only that the other end left ours unread. Its own are still queued.
                Err(Errno::INTR | Errno::CONNRESET) => {}
                received => break received?.bytes,
            }
        };
        if length == 0 {
            return Ok(None);
        }
        let mut descriptors = Vec::new();
        for part in control.drain() {
            if let RecvAncillaryMessage::ScmRights(rights) = part {
                descriptors.extend(rights);
            }
        }
        let message = serde_json::from_slice(&bytes[..length])?;
        Ok(Some((message, descriptors)))
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
