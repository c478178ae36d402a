//! Ordinary programs must not notice the sandbox.

use std::process::Stdio;

use super::{Setting, everywhere, on_each_tier};
use crate::support::Run;

pub(super) const PYTHON: &str = r#"
import asyncio, os, socket, subprocess, tempfile, threading

async def echo(reader, writer):
    writer.write(await reader.read(2))

async def main():
    await asyncio.to_thread(print, "threads")
    server = await asyncio.start_server(echo, "127.0.0.1", 0)
    path = os.path.join(tempfile.mkdtemp(), "socket")
    await asyncio.start_unix_server(echo, path)
    for connecting in [asyncio.open_connection(*server.sockets[0].getsockname()), asyncio.open_unix_connection(path)]:
        reader, writer = await connecting
        writer.write(b"hi")
        assert await reader.read(2) == b"hi"

asyncio.run(main())
server = socket.create_server(("", 0))
client = threading.Thread(target=lambda: socket.create_connection(("localhost", server.getsockname()[1])).send(b"!"))
client.start()
assert server.accept()[0].recv(1) == b"!"
open(os.path.expanduser("~/.settings"), "w").close()
subprocess.run("echo ordinary > /dev/stdout 2> /dev/null", shell=True, check=True)
"#;

#[test]
fn asyncio_threads_loopback_and_own_sockets_work() {
    everywhere(&[], |at| {
        drop(at.python(&[], PYTHON).exits(0).prints("ordinary"))
    });
}

#[test]
fn what_needs_namespaces_works_with_them_and_is_explained_without() {
    let programs = [
        "import pty; pty.openpty()",
        "import multiprocessing; assert multiprocessing.Pool(2).map(abs, [-1]) == [1]",
        "from socket import *; socket(AF_INET, SOCK_DGRAM).bind(('127.0.0.1', 0))",
        "import os, tempfile; tempfile.mkstemp(dir='/tmp')",
    ];
    everywhere(&[], |at| {
        for program in programs {
            let run = at.python(&[], program);
            if at.has_namespaces() {
                run.exits(0)
            } else {
                run.exits(1).warns("the landlock tier")
            };
        }
    });
}

#[test]
fn a_rename_that_an_overlay_refuses_is_explained() {
    let at = Setting::new(&[("old/a", "")], "overlay", false);
    at.python(&[], "import os; os.rename('old', 'new')")
        .exits(1)
        .warns("renamed a folder of an overlay");
}

#[test]
fn git_sees_a_clean_work_tree_with_its_history() {
    on_each_tier(&[("a.txt", "one"), ("a/b.txt", ""), ("a-b", "")], |at| {
        at.git(&["tag", "v1"]);
        let head = at.git(&["rev-parse", "HEAD"]);
        let script =
            "git status --short; git describe --tags; git rev-parse HEAD; git fsck --no-dangling";
        assert_eq!(
            at.sh(&[], script).exits(0).to_string(),
            format!("exit 0\n--- stdout\nv1\n{head}\n--- stderr\n")
        );
        at.write("a.txt", "two");
        let script = "git status --short; git show HEAD~:a.txt HEAD:a.txt; echo > new; git add new; git status --short; git commit -qm New";
        assert_eq!(at.sh(&[], script).exits(0).stdout, "onetwoA  new\n");
    });
}

#[test]
fn node_serves_itself_on_loopback() {
    let program = "const server = require('http').createServer((_, to) => to.end('served')).listen(0, async () => {
        console.log(await (await fetch(`http://localhost:${server.address().port}`)).text()); process.exit() })";
    on_each_tier(&[], |at| {
        drop(
            Run::of(&mut at.sandboxed(&[], &["node", "-e", program]))
                .exits(0)
                .prints("served"),
        )
    });
}

#[test]
fn status_streams_and_the_current_folder_pass_through() {
    everywhere(&[("sub/here.txt", "here\n")], |at| {
        let mut command = at.sandboxed(&[], &["sh", "-c", "cat here.txt -; echo err >&2; exit 7"]);
        let run = Run::with_input(command.current_dir(at.root().join("sub")), b"typed");
        assert_eq!(
            (run.code, &*run.stdout, &*run.stderr),
            (7, "here\ntyped", "err\n")
        );
        at.sh(&["sub"], "cat here.txt; kill -TERM $$")
            .exits(143)
            .prints("here");
        Run::of(&mut at.sandboxed(&[], &["no-such-program"]))
            .exits(127)
            .warns("`no-such-program` was not found");
    });
}

#[test]
fn a_reader_that_leaves_ends_the_command_as_it_would_outside() {
    let at = Setting::new(&[], "overlay", false);
    let mut shipmoor = at
        .sandboxed(&[], &["yes"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    drop(shipmoor.stdout.take());
    assert_eq!(shipmoor.wait().unwrap().code(), Some(141));
}
