//! Checks the system calls that Landlock cannot, on the tier that has no namespaces.
//!
//! seccomp hands each such call to the launcher, which makes it itself, on its own handle of the
//! file or socket and its own copy of the arguments. The command can thus change nothing after the
//! check. A call goes back to the kernel only where nothing that might be swapped in can do harm.

mod call;
mod files;
mod handles;
mod paths;
mod signals;
mod sockets;

use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::{io, thread};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::unistd::Pid;
use rustix::thread::CapabilitySet;

use self::call::{Answer, Call};
pub(super) use self::files::CALLS as FILE_CALLS;
pub(super) use self::handles::can_take_descriptors;
use self::paths::WritablePaths;
pub(super) use self::signals::CALLS as SIGNAL_CALLS;
use self::sockets::Sockets;
use super::sys;
use crate::plan::Plan;

struct Broker {
    listener: Arc<OwnedFd>,
    /// Every process of the command descends from this one.
    init: Pid,
    writable: WritablePaths,
    sockets: Sockets,
}

/// Answers the calls that arrive on `listener`, until no process of the command is left.
pub(super) fn start(
    listener: OwnedFd,
    plan: &Plan,
    init: Pid,
    proxy: Option<u16>,
) -> io::Result<()> {
    let broker = Arc::new(Broker {
        listener: Arc::new(listener),
        init,
        writable: WritablePaths::of(plan),
        sockets: Sockets::new(plan, proxy),
    });
    // If this thread ends, the listener closes and each of the command's calls fails.
    thread::Builder::new().spawn(move || broker.serve())?;
    Ok(())
}

impl Broker {
    fn serve(self: Arc<Self>) -> io::Result<()> {
        // Acting for the command, this thread must be able to do no more than the command could.
        sys::keep_only_capabilities(CapabilitySet::SYS_PTRACE)?;
        loop {
            let mut ends = [PollFd::new(self.listener.as_fd(), PollFlags::POLLIN)];
            if poll(&mut ends, PollTimeout::NONE).is_err() {
                continue;
            }
            if ends[0]
                .revents()
                .is_none_or(|it| it.contains(PollFlags::POLLHUP))
            {
                return Ok(());
            }
            // The caller may have been killed meanwhile.
            let Ok(call) = Call::receive(&self.listener) else {
                continue;
            };
            if call.number == libc::SYS_connect {
                self.answer_on_a_thread(call);
            } else {
                call.reply(self.make(&call));
            }
        }
    }

    /// A `connect` can block until another call has been answered.
    fn answer_on_a_thread(self: &Arc<Self>, call: Call) {
        let broker = Arc::clone(self);
        let moved = call.clone();
        let spawned = thread::Builder::new().spawn(move || moved.reply(broker.make(&moved)));
        if let Err(error) = spawned {
            call.reply(Err(error));
        }
    }

    fn make(&self, call: &Call) -> io::Result<Answer> {
        match call.number {
            libc::SYS_socket => self.sockets.create(call),
            libc::SYS_bind => self.sockets.bind(call),
            libc::SYS_listen => self.sockets.listen(call),
            libc::SYS_connect => self.sockets.connect(call, &self.writable),
            number if signals::names_a_process(number) => signals::check(call, self.init),
            _ => files::change(call, &self.writable),
        }
    }
}
