//! Where a command's input comes from and its output goes.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::net::TcpStream;
use std::os::fd::BorrowedFd;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use shipmoor_core::text;

pub(crate) type ProxyHandler = Arc<dyn Fn(TcpStream) + Send + Sync>;

pub(crate) struct Streams<'a> {
    /// `None` passes our own stdin on.
    pub(crate) stdin: Option<&'a [u8]>,
    /// `None` sends stdout down the same pipe as stderr, which keeps their order.
    pub(crate) stdout: Option<&'a mut dyn Write>,
    pub(crate) stdout_limit: u64,
    pub(crate) stderr: &'a mut dyn Write,
    pub(crate) proxy: Option<ProxyHandler>,
    pub(crate) cancel: Option<&'a AtomicBool>,
    /// Stays open, out of the command's reach, until nothing of the run is left.
    pub(crate) lock: Option<BorrowedFd<'a>>,
}

impl<'a> Streams<'a> {
    /// No input, and all output to `sink`.
    pub(crate) fn to(sink: &'a mut dyn Write) -> Self {
        Self {
            stdin: Some(&[]),
            stdout: None,
            stdout_limit: u64::MAX,
            stderr: sink,
            proxy: None,
            cancel: None,
            lock: None,
        }
    }
}

const HEAD_BYTES: usize = 64 << 10;
const TAIL_BYTES: usize = 192 << 10;

/// The start and the end of a stream of any length.
#[derive(Default)]
pub(crate) struct Excerpt {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Write for Excerpt {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (head, tail) = bytes.split_at(bytes.len().min(HEAD_BYTES - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(TAIL_BYTES);
        self.tail.drain(..excess);
        self.dropped += excess;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Excerpt {
    pub(crate) fn text(self) -> String {
        let Self {
            mut head,
            mut tail,
            mut dropped,
        } = self;
        if dropped > 0 {
            // Cut at line ends: half of a secret would get past the masker.
            let head_end = head
                .iter()
                .rposition(|byte| *byte == b'\n')
                .map_or(head.len(), |at| at + 1);
            let tail_start = tail
                .iter()
                .position(|byte| *byte == b'\n')
                .map_or(0, |at| at + 1);
            let tail_start = if tail_start == tail.len() {
                0
            } else {
                tail_start
            };
            dropped += head.len() - head_end + tail_start;
            head.truncate(head_end);
            tail.drain(..tail_start);
            head.extend(format!("[... {dropped} bytes left out ...]\n").bytes());
        }
        head.extend(tail);
        text::decode(&head).into_owned()
    }
}

/// Writes to a stream of ours as output arrives, and keeps an excerpt.
pub(crate) struct Tee<W>(pub(crate) W, pub(crate) Excerpt);

impl<W: Write> Write for Tee<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(bytes)?;
        self.0.flush()?;
        self.1.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_stream_keeps_whole_lines_at_both_ends_and_counts_the_rest() {
        let mut excerpt = Excerpt::default();
        (0..100_000).for_each(|number| writeln!(excerpt, "line {number:06}").unwrap());
        let text = excerpt.text();
        let (kept, marks): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.len() == 11);
        assert_eq!(
            (kept[0], kept[kept.len() - 1]),
            ("line 000000", "line 099999")
        );
        assert_eq!(
            marks,
            [format!(
                "[... {} bytes left out ...]",
                (100_000 - kept.len()) * 12
            )]
        );
    }
}
