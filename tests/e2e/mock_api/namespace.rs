//! Runs a test where loopback is the only network. The real agent CLIs try other hosts whatever they are told.

use std::process::Command;
use std::{env, fs, thread};

use crate::support::{Run, tool};

const INSIDE: &str = "SHIPMOOR_TEST_IS_ISOLATED";

/// Starts the calling test again in a network namespace of its own, and runs `body` there.
pub(crate) fn isolated(body: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        return body();
    }
    let test = thread::current()
        .name()
        .expect("the harness names a test's thread after it")
        .to_owned();
    let mut command = Command::new(tool("bwrap"));
    command.args(["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]);
    command
        .arg(env::current_exe().unwrap())
        .args(["--exact", &test, "--include-ignored"])
        .env(INSIDE, "1");
    Run::of(&mut command).exits(0).prints("1 passed");
}

pub(super) fn assert_inside() {
    let routes = fs::read_to_string("/proc/self/net/route").unwrap();
    assert!(
        env::var_os(INSIDE).is_some() && routes.lines().count() <= 1,
        "wrap this test in `isolated`"
    );
}
