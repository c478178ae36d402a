//! Starting a confined process. Four processes take part:
//!
//! | Process | Module | Where | Job |
//! |---|---|---|---|
//! | the caller | `caller` | the host | sends the plan, reads output, serves forwarded ports |
//! | the launcher | `supervisor` | the host | enforces limits, runs the `broker`, ends every process |
//! | init | `init` | the namespaces, as pid 1 | makes the mounts, reaps orphans |
//! | the command | `init` | the namespaces | gives up every privilege, then executes |
//!
//! Each sees the death of the one above as the end of a channel, so killing any of them ends the
//! run.

mod broker;
mod caller;
mod cgroup;
mod channel;
mod init;
mod mounts;
mod port_forward;
mod processes;
mod rules;
mod seccomp;
mod supervisor;
mod sys;
mod watch;

pub(crate) use caller::execute;
pub(crate) use cgroup::offers_cgroup;
pub(crate) use mounts::is_opaque;
pub(crate) use rules::landlock_abi;
pub(crate) use supervisor::launch_if_asked;

/// The first argument of a process that is to be the launcher.
const LAUNCH_ARGUMENT: &str = "__launch";
