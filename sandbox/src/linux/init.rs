//! Inside the sandbox: the first process, which builds it, and the command, which gives up every
//! privilege.

use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{self, Command};
use std::{env, fs, io};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sched::CloneFlags;
use nix::sys::prctl;
use nix::sys::resource::{Resource, UsageWho, getrlimit, getrusage, setrlimit};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::{self, Gid, Pid, Uid};
use rustix::thread::CapabilitySet;

use super::cgroup::Cgroup;
use super::channel::{Channel, Message};
use super::{mounts, port_forward, processes, rules, seccomp, sys};
use crate::End;
use crate::error::Step;
use crate::plan::{Isolation, Plan};

pub(super) fn run(
    plan: Plan,
    identity: (Uid, Gid),
    cgroup: Option<&Cgroup>,
    launcher: &Channel,
) -> ! {
    let started = start(plan, identity, cgroup, launcher);
    if let Err(error) = started.and_then(|(command, exits)| reap(command, &exits, launcher)) {
        refuse(launcher, &error);
    }
    // The launcher is gone. As pid 1, our exit is enough.
    if unistd::getpid().as_raw() != 1 {
        processes::end_descendants();
    }
    process::exit(0)
}

/// Gives the command's process, and the descriptor that tells of exits.
fn start(
    mut plan: Plan,
    identity: (Uid, Gid),
    cgroup: Option<&Cgroup>,
    launcher: &Channel,
) -> io::Result<(Pid, SignalFd)> {
    if let Some(cgroup) = cgroup {
        cgroup.join()?;
    }
    if plan.isolation == Isolation::Namespaces {
        map_identity(identity, plan.is_unprivileged).step(|| "map our user into the namespace")?;
        if !plan.network.host {
            let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
            sys::bring_loopback_up(socket.as_fd()).step(|| "bring loopback up")?;
        }
        mounts::enter(&plan)?;
    }
    let proxy = port_forward::open(&mut plan, launcher)?;
    prctl::set_child_subreaper(true)?;
    let children = SigSet::from(Signal::SIGCHLD);
    children.thread_block()?;
    let exits = SignalFd::with_flags(&children, SfdFlags::SFD_CLOEXEC)?;

    let Some(command) = sys::fork(CloneFlags::empty()).step(|| "start a process")? else {
        match confine(&plan, cgroup.is_some(), proxy, launcher) {
            Ok(()) => report(launcher, execute(&plan)),
            Err(error) => refuse(launcher, &error),
        }
        process::exit(0)
    };
    Ok((command, exits))
}

/// Only the number that the command sees changes. To the host it is the same user.
fn map_identity((user, group): (Uid, Gid), is_unprivileged: bool) -> io::Result<()> {
    const NOBODY: Uid = Uid::from_raw(65534);
    let seen = if is_unprivileged && user.is_root() {
        NOBODY
    } else {
        user
    };
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{seen} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

/// Reaps orphans until the launcher goes. We outlive the command, so that what it left can be
/// counted.
fn reap(command: Pid, exits: &SignalFd, launcher: &Channel) -> io::Result<()> {
    loop {
        let mut ends =
            [launcher.as_fd(), exits.as_fd()].map(|end| PollFd::new(end, PollFlags::POLLIN));
        poll(&mut ends, PollTimeout::NONE)?;
        if ends[0].any().unwrap_or(true) {
            return Ok(());
        }
        exits.read_signal()?;
        while let Some((child, end)) = processes::reap() {
            if child == command {
                report(launcher, end);
            }
        }
    }
}

fn report(launcher: &Channel, end: End) {
    let peak_memory =
        getrusage(UsageWho::RUSAGE_CHILDREN).map_or(0, |usage| usage.max_rss() as u64 * 1024);
    launcher
        .send(&Message::Ended { end, peak_memory }, &[])
        .ok();
}

fn refuse(launcher: &Channel, error: &io::Error) {
    report(launcher, End::SetupFailed(error.to_string()));
}

fn confine(plan: &Plan, in_cgroup: bool, proxy: Option<u16>, launcher: &Channel) -> io::Result<()> {
    SigSet::empty().thread_set_mask()?;
    // A signal to the command's own process group must not reach us.
    unistd::setsid()?;
    // Without a pid namespace, nothing else ends the command if init and the launcher are killed
    // together.
    prctl::set_pdeathsig(Signal::SIGKILL)?;
    env::set_current_dir(&plan.dir).step(|| format!("enter {}", plan.dir.display()))?;
    sys::close_others_on_exec().step(|| "close inherited descriptors")?;
    lower(Resource::RLIMIT_CORE, 0)?;
    lower(Resource::RLIMIT_FSIZE, plan.limits.disk)?;
    if !in_cgroup {
        // A backstop, just high enough for the watcher to see the limit passed. The kernel counts
        // the tasks of the user namespace, init among them; without one, all of the user's.
        let others = if plan.isolation == Isolation::Namespaces {
            3
        } else {
            processes::tasks_on_machine() + 64
        };
        lower(
            Resource::RLIMIT_NPROC,
            plan.limits.pids.saturating_add(others),
        )?;
    }
    if plan.isolation == Isolation::Unconfined {
        return Ok(());
    }
    prctl::set_no_new_privs()?;
    rules::apply(plan).step(|| "apply Landlock")?;
    sys::keep_only_capabilities(CapabilitySet::empty()).step(|| "drop capabilities")?;
    if let Some(listener) = seccomp::apply(plan).step(|| "apply seccomp")? {
        launcher.send(&Message::Broker { proxy }, &[listener.as_fd()])?;
        // With our copy open, a call would wait for ever on a broker that has failed.
        drop(listener);
        try_broker().step(|| "have the launcher check system calls")?;
    }
    Ok(())
}

fn lower(resource: Resource, limit: u64) -> io::Result<()> {
    let (soft, hard) = getrlimit(resource)?;
    Ok(setrlimit(resource, soft.min(limit), hard.min(limit))?)
}

/// Returns only if there is no program to become.
fn execute(plan: &Plan) -> End {
    let Some((program, arguments)) = plan.argv.split_first() else {
        return End::Exited(0);
    };
    let error = Command::new(program)
        .args(arguments)
        .env_clear()
        .envs(&plan.env)
        .exec();
    match error.kind() {
        io::ErrorKind::NotFound => End::ToolMissing(program.to_string_lossy().into_owned()),
        // The search also ends so if it met a folder on PATH that we may not enter.
        io::ErrorKind::PermissionDenied if !program.as_encoded_bytes().contains(&b'/') => {
            End::ToolMissing(program.to_string_lossy().into_owned())
        }
        _ => End::SetupFailed(format!("cannot execute `{}`: {error}", program.display())),
    }
}

/// A host can allow the broker's filter, and then keep the broker from reading our memory.
fn try_broker() -> io::Result<()> {
    match rustix::fs::chmod("", rustix::fs::Mode::empty()) {
        Err(rustix::io::Errno::NOENT) => Ok(()),
        result => Ok(result?),
    }
}
