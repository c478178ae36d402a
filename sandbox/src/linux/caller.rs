//! The caller's side of a run: starts the launcher, feeds and drains the command, and waits for the
//! report.

use std::cell::Cell;
use std::convert::Infallible;
use std::fs::File;
use std::io::{self, PipeReader, Seek, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, future};

use nix::sys::memfd::{MFdFlags, memfd_create};
use tokio::io::{AsyncReadExt, AsyncWriteExt, Interest};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;
use tokio::time;

use super::channel::{Channel, Message};
use super::{LAUNCH_ARGUMENT, port_forward};
use crate::error::Step;
use crate::plan::{LaunchReport, Plan};
use crate::streams::{ProxyHandler, Streams};
use crate::{End, Enforcer};

/// How long past the time-out a launcher may take to answer before it is killed.
const GRACE: Duration = Duration::from_secs(30);

/// A launcher that has started and waits for its plan. It leaves when its channel closes.
struct Waiting {
    launcher: Child,
    channel: Channel,
    stdout: PipeReader,
    stderr: PipeReader,
}

/// Without `splits_output`, all that the command prints comes on stderr.
fn start(exe: &Path, enforcer: Enforcer, splits_output: bool) -> io::Result<Waiting> {
    let (channel, theirs) = Channel::pair()?;
    let (stdout, stdout_writer) = io::pipe()?;
    let (stderr, stderr_writer) = io::pipe()?;
    let launcher = command(exe, enforcer)
        .stdin(Stdio::from(theirs.0))
        .stdout(if splits_output {
            stdout_writer
        } else {
            stderr_writer.try_clone()?
        })
        .stderr(stderr_writer)
        .spawn()
        .step(|| format!("start {}", exe.display()))?;
    Ok(Waiting {
        launcher,
        channel,
        stdout,
        stderr,
    })
}

pub(crate) fn execute(exe: &Path, plan: &Plan, streams: Streams) -> io::Result<LaunchReport> {
    let waiting = start(exe, plan.enforcer, streams.stdout.is_some())?;
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(run(waiting, plan, streams))
}

async fn run(waiting: Waiting, plan: &Plan, streams: Streams<'_>) -> io::Result<LaunchReport> {
    let Waiting {
        mut launcher,
        channel,
        stdout,
        stderr,
    } = waiting;
    let (stdin, feeder) = io::pipe()?;
    let stdin = if streams.stdin.is_some() {
        stdin.into()
    } else {
        io::stdin().as_fd().try_clone_to_owned()?
    };
    let file = to_file(plan)?;
    // A launcher that has failed already shows as a missing report, with its words on stderr.
    channel
        .send(
            &Message::Start,
            &Vec::from_iter(
                [file.as_fd(), stdin.as_fd()]
                    .into_iter()
                    .chain(streams.lock),
            ),
        )
        .or_else(|error| {
            if error.kind() == io::ErrorKind::BrokenPipe {
                Ok(())
            } else {
                Err(error)
            }
        })?;
    drop((file, stdin));

    let mail = std::os::unix::net::UnixStream::from(channel.0.try_clone()?);
    mail.set_nonblocking(true)?;
    let session = Session {
        channel,
        mail: UnixStream::from_std(mail)?,
        stopped: Cell::new(None),
    };
    let room = Cell::new(plan.limits.output);
    let work = async {
        let (report, ..) = tokio::join!(
            session.report(streams.proxy),
            session.drain(stdout.into(), streams.stdout, streams.stdout_limit, &room),
            session.drain(stderr.into(), Some(streams.stderr), u64::MAX, &room),
            feed(feeder.into(), streams.stdin.unwrap_or_default()),
        );
        report
    };
    let report = tokio::select! {
        report = work => report,
        never = session.stop_when(streams.cancel) => match never {},
        () = time::sleep(plan.limits.timeout.saturating_add(GRACE)) => {
            launcher.kill()?;
            Ok(LaunchReport { end: End::TimedOut, in_cgroup: false })
        }
    };
    // The command can be over before the output that passes the limit has been read.
    let stopped = session.stopped.take();
    drop(session);
    launcher.wait()?;
    report.map(|report| LaunchReport {
        end: stopped.unwrap_or(report.end),
        ..report
    })
}

fn command(exe: &Path, enforcer: Enforcer) -> Command {
    let mut command = Command::new(if enforcer == Enforcer::Systemd {
        Path::new("systemd-run")
    } else {
        exe
    });
    command.env_clear().current_dir("/");
    if enforcer == Enforcer::Systemd {
        let needed = ["PATH", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"];
        command.envs(
            needed
                .into_iter()
                .filter_map(|name| Some((name, env::var_os(name)?))),
        );
        command.args([
            "--user",
            "--scope",
            "--quiet",
            "--collect",
            "--property=Delegate=yes",
            "--",
        ]);
        command.arg(exe.canonicalize().as_deref().unwrap_or(exe));
    }
    command.arg(LAUNCH_ARGUMENT);
    command
}

fn to_file(plan: &Plan) -> io::Result<File> {
    let mut file = File::from(memfd_create("plan", MFdFlags::MFD_CLOEXEC)?);
    file.write_all(&serde_json::to_vec(plan)?)?;
    file.rewind()?;
    Ok(file)
}

async fn feed(pipe: OwnedFd, bytes: &[u8]) {
    if let Ok(mut pipe) = pipe::Sender::from_owned_fd(pipe) {
        // A command may rightly leave before it has read everything.
        pipe.write_all(bytes).await.ok();
    }
}

struct Session {
    channel: Channel,
    /// The same socket, for tokio to wait on.
    mail: UnixStream,
    /// Why we ended the run, if we did.
    stopped: Cell<Option<End>>,
}

impl Session {
    fn stop(&self, why: End) {
        // A launcher that is gone has nothing left to stop.
        self.channel.send(&Message::Stop(why.clone()), &[]).ok();
        self.stopped.set(self.stopped.take().or(Some(why)));
    }

    async fn stop_when(&self, cancel: Option<&AtomicBool>) -> Infallible {
        if let Some(cancel) = cancel {
            while !cancel.load(Ordering::Relaxed) {
                time::sleep(Duration::from_millis(25)).await;
            }
            self.stop(End::Cancelled);
        }
        future::pending().await
    }

    async fn report(&self, proxy: Option<ProxyHandler>) -> io::Result<LaunchReport> {
        loop {
            match self
                .mail
                .async_io(Interest::READABLE, || self.channel.receive())
                .await?
            {
                Some((Message::Over(report), _)) => return Ok(report),
                Some((Message::Listener(port), listeners)) => {
                    for listener in listeners {
                        tokio::spawn(port_forward::serve(listener.into(), port, proxy.clone()));
                    }
                }
                _ => return Err(io::Error::other("the launcher ended without a report")),
            }
        }
    }

    /// Copies a pipe to `sink`, up to its own `limit` and the `room` that both pipes share.
    async fn drain(
        &self,
        pipe: OwnedFd,
        sink: Option<&mut dyn Write>,
        mut limit: u64,
        room: &Cell<u64>,
    ) {
        let (Some(sink), Ok(mut pipe)) = (sink, pipe::Receiver::from_owned_fd(pipe)) else {
            return;
        };
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
            let allowed = (length as u64).min(limit).min(room.get());
            limit -= allowed;
            room.set(room.get() - allowed);
            match sink.write_all(&buffer[..allowed as usize]) {
                // Closing the pipe tells the command, as it would be told outside.
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return,
                Err(error) => {
                    return self.stop(End::SetupFailed(format!(
                        "cannot write its output: {error}"
                    )));
                }
                Ok(()) if allowed < length as u64 => return self.stop(End::TooMuchOutput),
                Ok(()) => {}
            }
        }
    }
}
