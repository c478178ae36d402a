//! One system call of the command's, which waits for our answer.

use std::ffi::CString;
use std::io::{self, IoSliceMut};
use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;
use std::sync::Arc;

use nix::errno::Errno;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

use crate::linux::sys;

#[derive(Clone)]
pub(super) struct Call {
    listener: Arc<OwnedFd>,
    id: u64,
    pub(super) thread: Pid,
    pub(super) number: i64,
    pub(super) arguments: [u64; 6],
}

pub(super) enum Answer {
    /// We made the call, and it gave 0.
    Done,
    LeftToKernel,
    /// The call gives a new descriptor for this file.
    Descriptor {
        file: Arc<OwnedFd>,
        closes_on_exec: bool,
    },
}

impl Call {
    pub(super) fn receive(listener: &Arc<OwnedFd>) -> io::Result<Self> {
        let notification = sys::next_notification(listener.as_fd())?;
        Ok(Self {
            listener: Arc::clone(listener),
            id: notification.id,
            thread: Pid::from_raw(notification.pid as i32),
            number: notification.data.nr.into(),
            arguments: notification.data.args,
        })
    }

    /// An argument of C's type `int`, whose upper half the kernel ignores.
    pub(super) fn int(&self, position: usize) -> i32 {
        self.arguments[position] as i32
    }

    /// The bytes that the argument at `position` points to.
    pub(super) fn bytes(&self, position: usize, length: usize) -> io::Result<Vec<u8>> {
        self.read(self.arguments[position] as usize, length)
    }

    /// The path or name that the argument at `position` points to.
    pub(super) fn string(&self, position: usize) -> io::Result<CString> {
        const SMALLEST_PAGE: usize = 4096;
        let mut text = Vec::new();
        while text.len() < libc::PATH_MAX as usize {
            // The page after the string's end need not be mapped.
            let address = (self.arguments[position] as usize).wrapping_add(text.len());
            text.extend(self.read(address, SMALLEST_PAGE - address % SMALLEST_PAGE)?);
            if let Some(end) = text.iter().position(|byte| *byte == 0) {
                text.truncate(end);
                return Ok(CString::new(text)?);
            }
        }
        Err(Errno::ENAMETOOLONG.into())
    }

    fn read(&self, base: usize, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        let local = &mut [IoSliceMut::new(&mut bytes)];
        if process_vm_readv(self.thread, local, &[RemoteIoVec { base, len }])? < len {
            return Err(Errno::EFAULT.into());
        }
        Ok(bytes)
    }

    /// The caller's folder in `/proc`.
    pub(super) fn proc_folder(&self) -> PathBuf {
        format!("/proc/{}", self.thread).into()
    }

    /// Fails if the caller is gone, since what was read by its pid may then be another process's.
    pub(super) fn ensure_waiting(&self) -> io::Result<()> {
        sys::check_notification(self.listener.as_fd(), self.id)
    }

    pub(super) fn reply(&self, answer: io::Result<Answer>) {
        let listener = self.listener.as_fd();
        let mut response = libc::seccomp_notif_resp {
            id: self.id,
            val: 0,
            error: 0,
            flags: 0,
        };
        match answer {
            Ok(Answer::Done) => {}
            Ok(Answer::LeftToKernel) => {
                response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
            }
            Ok(Answer::Descriptor {
                file,
                closes_on_exec,
            }) => {
                match sys::answer_with_descriptor(listener, self.id, file.as_fd(), closes_on_exec) {
                    Ok(()) => return,
                    Err(error) => return self.reply(Err(error)),
                }
            }
            Err(error) => response.error = -error.raw_os_error().unwrap_or(libc::EINVAL),
        }
        // The caller may have been killed meanwhile.
        sys::answer(listener, response).ok();
    }
}
