//! A suite's `services`: servers that start in the tests' own sandbox, and end with the run.

use std::io::Read;
use std::thread::Scope;
use std::time::Duration;

use shipmoor_core::config::{Readiness, ServiceConfig};
use shipmoor_core::escape;
use shipmoor_sandbox::{End, Shell};

use crate::session::Session;
use crate::{Ending, script};

const LONGEST_START: Duration = Duration::from_secs(60);

/// Starts each service and waits for it. The session's later commands run beside them.
pub(super) fn start<'a>(session: &mut Session<'a>, scope: &'a Scope<'a, '_>) -> Option<()> {
    let services = &session.suite.config.services;
    if services.is_empty() {
        return Some(());
    }
    let mut whole = session.job("");
    // PostgreSQL, among others, refuses to run as root.
    whole.is_unprivileged = true;
    let temporary = session.scratch("tmp");
    whole.env.push(("TMPDIR".to_owned(), temporary.clone()));
    let shell = std::fs::create_dir(temporary)
        .and_then(|()| Shell::start(scope, session.workspace, whole))
        .inspect_err(|error| {
            let reason = format!("could not start its services: {error}");
            session.run.end(Ending::NotStarted(reason), "");
        });
    session.shell = Some(shell.ok()?);
    for (index, service) in services.iter().enumerate() {
        start_one(session, index, service)?;
    }
    Some(())
}

/// Discredits the run if a service failed under it.
pub(super) fn check_still_running(session: &mut Session<'_>) {
    for (index, service) in session.suite.config.services.iter().enumerate() {
        if let Some(status) = failure_status(session, index) {
            let what = format!("exited with status {status} while the tests ran");
            report(session, index, service, &what, "");
        }
    }
}

fn start_one(session: &mut Session<'_>, index: usize, service: &ServiceConfig) -> Option<()> {
    let file = |kind: &str| escape::shell(&session.scratch(&name(index, kind))).into_owned();
    let command = script::strict(&service.command);
    let is_ready = match &service.ready {
        None => "true".to_owned(),
        Some(Readiness::Command(command)) if command.parse::<u16>().is_err() => {
            escape::shell_command(&["sh", "-c", &script::strict(command)])
        }
        Some(Readiness::Command(port)) => is_listening(port.parse().ok()?),
        Some(Readiness::Port(port)) => is_listening(*port),
    };
    // A command that puts its server in the background exits with 0, and is still waited for.
    let script = format!(
        "{{ sh -c {command}; echo $? >{status}; }} >{log} 2>&1 &\n\
         until {is_ready} >{probe} 2>&1; do\n\
           [ $? != 127 ] && ! grep -qsv '^0$' {status} || exit 1\n\
           sleep 0.1\n\
         done",
        command = escape::shell(&command),
        status = file("status"),
        log = file("log"),
        probe = file("probe"),
    );
    let mut job = session.job(&script);
    job.limits.timeout = job.limits.timeout.min(LONGEST_START);
    let end = session.launch(&job).end;
    let what = match (end, failure_status(session, index)) {
        (_, Some(status)) => format!("exited with status {status}"),
        (End::Exited(0), None) => return Some(()),
        (End::Exited(_), None) => "has a `ready` command that was not found".to_owned(),
        (End::TimedOut, None) => {
            format!("was not ready after {} s", job.limits.timeout.as_secs())
        }
        (end, None) => end.to_string(),
    };
    let probe = session.tail_of(&name(index, "probe"));
    report(session, index, service, &what, &probe);
    None
}

/// The kernel's table gives the port in hexadecimal, and 0A for a socket that listens.
fn is_listening(port: u16) -> String {
    format!("grep -qs ':{port:04X} 0*:0000 0A' /proc/net/tcp /proc/net/tcp6")
}

fn failure_status(session: &Session<'_>, index: usize) -> Option<i32> {
    let file = session
        .workspace
        .open_scratch(&name(index, "status"))
        .ok()?;
    let text = std::io::read_to_string(file.take(8)).ok()?;
    text.trim().parse().ok().filter(|status| *status != 0)
}

fn report(
    session: &mut Session<'_>,
    index: usize,
    service: &ServiceConfig,
    what: &str,
    probe: &str,
) {
    let output = format!("{probe}{}", session.tail_of(&name(index, "log")));
    let reason = format!("needs the service `{}`, which {what}", service.name);
    session.run.discredit(Ending::NotStarted(reason), &output);
}

fn name(index: usize, kind: &str) -> String {
    format!("service-{index}.{kind}")
}
