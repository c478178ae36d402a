//! However a call is given up, its tests stop.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::support::Project;

/// A server in the middle of a check whose suite only sleeps.
struct Busy {
    server: Child,
    /// The argument of `sleep`, which no other process has.
    seconds: String,
    _project: Project,
}

impl Busy {
    fn start() -> Self {
        let seconds = format!("600.{}", fastrand::u64(..));
        let config = format!("tests: {{suites: [{{runner: command, command: sleep {seconds}}}]}}");
        let project = Project::with(&[(".shipmoor.yaml", &config)]);
        project.write("notes.txt", "new\n");
        let mut command = project.command(&["mcp"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut busy = Self {
            server: command.spawn().unwrap(),
            seconds,
            _project: project,
        };
        let client = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let check = json!({"name": "claim_check", "arguments": {"intent": "Add notes"}});
        busy.send(json!({"id": 1, "method": "initialize", "params": hello}));
        busy.send(json!({"method": "notifications/initialized"}));
        busy.send(json!({"id": 2, "method": "tools/call", "params": check}));
        wait_until("the suite runs", || busy.is_suite_running());
        busy
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn is_suite_running(&self) -> bool {
        let wanted = format!("sleep\0{}\0", self.seconds);
        let mut processes = fs::read_dir("/proc").unwrap().flatten();
        processes.any(|process| {
            fs::read_to_string(process.path().join("cmdline")).is_ok_and(|it| it == wanted)
        })
    }

    fn assert_all_ends(mut self) {
        wait_until("the suite stops", || !self.is_suite_running());
        assert!(self.server.wait().unwrap().success());
    }
}

fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        thread::sleep(Duration::from_millis(100));
    }
}

#[test]
fn a_cancelled_call_stops_and_the_server_goes_on() {
    let mut busy = Busy::start();
    busy.send(json!({"method": "notifications/cancelled", "params": {"requestId": 2}}));
    wait_until("the suite stops", || !busy.is_suite_running());

    busy.send(json!({"id": 3, "method": "ping"}));
    let mut replies = BufReader::new(busy.server.stdout.as_mut().unwrap()).lines();
    assert!(replies.any(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()["id"] == 3));
    drop(busy.server.stdin.take());
    busy.assert_all_ends();
}

#[test]
fn a_client_that_leaves_stops_its_call() {
    let mut busy = Busy::start();
    drop(busy.server.stdin.take());
    busy.assert_all_ends();
}

#[test]
fn a_terminated_server_stops_its_call() {
    let busy = Busy::start();
    let server = Pid::from_raw(busy.server.id().try_into().unwrap());
    kill(server, Signal::SIGTERM).unwrap();
    busy.assert_all_ends();
}
