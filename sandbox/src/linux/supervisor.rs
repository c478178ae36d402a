//! The launcher: it stays on the host, watches the run, and leaves nothing of it behind.

use std::fs::File;
use std::os::fd::{AsFd, OwnedFd};
use std::{env, io, process};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sched::CloneFlags;
use nix::sys::prctl;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::waitpid;
use nix::unistd::{self, Pid};

use super::cgroup::Cgroup;
use super::channel::{Channel, Message};
use super::watch::Watch;
use super::{LAUNCH_ARGUMENT, broker, init, processes, sys};
use crate::error::Step;
use crate::plan::{Isolation, LaunchReport, Plan};
use crate::{End, Enforcer, folder};

pub(crate) fn launch_if_asked() {
    if env::args_os()
        .nth(1)
        .is_some_and(|first| first == LAUNCH_ARGUMENT)
    {
        process::exit(if launch().is_ok() { 0 } else { 125 });
    }
}

fn launch() -> io::Result<()> {
    let caller = Channel(io::stdin().as_fd().try_clone_to_owned()?);
    let (_, mut descriptors) = caller.receive()?.ok_or(io::ErrorKind::UnexpectedEof)?;
    let _lock = descriptors.split_off(descriptors.len().min(2));
    let [plan, stdin] =
        <[OwnedFd; 2]>::try_from(descriptors).map_err(|_| io::ErrorKind::InvalidData)?;
    unistd::dup2_stdin(stdin)?;
    let plan: Plan = serde_json::from_reader(io::BufReader::new(File::from(plan)))?;

    let identity = (unistd::geteuid(), unistd::getegid());
    let report = match fork_init(&plan) {
        Ok(Forked {
            init: None,
            channel,
            cgroup,
        }) => {
            // Init must not hold the caller's channel open.
            drop(caller);
            init::run(plan, identity, cgroup.as_ref(), &channel)
        }
        Ok(Forked {
            init: Some(init),
            channel,
            cgroup,
        }) => supervise(&plan, &caller, init, &channel, cgroup.as_ref()),
        Err(error) => LaunchReport::failure(error),
    };
    caller.send(&Message::Over(report), &[]).inspect_err(|_| {
        for path in &plan.leftovers {
            folder::remove(path).ok();
        }
    })
}

/// What each of the two processes has after the fork.
struct Forked {
    /// `None` in init itself.
    init: Option<Pid>,
    /// To the other process.
    channel: Channel,
    cgroup: Option<Cgroup>,
}

fn fork_init(plan: &Plan) -> io::Result<Forked> {
    // Out of the terminal's reach, we outlive a Ctrl-C and can clean up after it.
    unistd::setsid().ok();
    prctl::set_child_subreaper(true)?;
    let cgroup = match plan.enforcer {
        Enforcer::Rlimit => None,
        Enforcer::Cgroup | Enforcer::Systemd => Cgroup::create(&plan.limits).ok(),
    };
    let (launchers, inits) = Channel::pair()?;
    let init = sys::fork(namespaces(plan)).step(|| "create namespaces")?;
    Ok(Forked {
        init,
        channel: if init.is_some() { launchers } else { inits },
        cgroup,
    })
}

fn supervise(
    plan: &Plan,
    caller: &Channel,
    init: Pid,
    channel: &Channel,
    cgroup: Option<&Cgroup>,
) -> LaunchReport {
    let watch = Watch::new(plan, cgroup);
    let end = follow(plan, caller, init, channel, watch)
        .unwrap_or_else(|error| End::SetupFailed(error.to_string()));
    // With a pid namespace, the kernel ends every process when init goes.
    kill(init, Signal::SIGKILL).ok();
    waitpid(init, None).ok();
    processes::end_descendants();
    LaunchReport {
        end,
        in_cgroup: cgroup.is_some(),
    }
}

fn namespaces(plan: &Plan) -> CloneFlags {
    let network = if plan.network.host {
        CloneFlags::empty()
    } else {
        CloneFlags::CLONE_NEWNET
    };
    let others = CloneFlags::CLONE_NEWUSER
        | CloneFlags::CLONE_NEWNS
        | CloneFlags::CLONE_NEWPID
        | CloneFlags::CLONE_NEWIPC;
    if plan.isolation == Isolation::Namespaces {
        network | others
    } else {
        CloneFlags::empty()
    }
}

/// Waits for the command to end, a limit to be reached, or the caller to stop us or die.
fn follow(
    plan: &Plan,
    caller: &Channel,
    init_pid: Pid,
    init: &Channel,
    mut watch: Watch,
) -> io::Result<End> {
    loop {
        let mut ends =
            [caller, init].map(|channel| PollFd::new(channel.as_fd(), PollFlags::POLLIN));
        match poll(&mut ends, PollTimeout::from(Watch::TICK_MILLISECONDS)) {
            Ok(_) | Err(Errno::EINTR) => {}
            Err(error) => return Err(error.into()),
        }
        let [from_caller, from_init] = ends.map(|end| end.any().unwrap_or(true));
        if from_caller {
            return Ok(if let Some((Message::Stop(why), _)) = caller.receive()? {
                why
            } else {
                End::Cancelled
            });
        }
        if from_init {
            match init.receive()? {
                Some((Message::Ended { end, peak_memory }, _)) => {
                    return Ok(watch.explain(end, peak_memory));
                }
                Some((Message::Broker { proxy }, listeners)) => {
                    for listener in listeners {
                        broker::start(listener, plan, init_pid, proxy)?;
                    }
                }
                Some((message, listeners)) => {
                    caller.send(&message, &Vec::from_iter(listeners.iter().map(AsFd::as_fd)))?
                }
                None => {
                    let killed = End::SetupFailed("the sandbox was killed from outside".to_owned());
                    return Ok(watch.explain(killed, 0));
                }
            }
        }
        if let Some(limit) = watch.limit_reached() {
            return Ok(limit);
        }
    }
}
