//! Canaries that each test sets up, and that a command must not reach.

use std::fs::{self, File};
use std::net::{TcpListener, UdpSocket};
use std::os::fd::{AsFd, AsRawFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::process::Stdio;

use nix::fcntl::{FcntlArg, FdFlag, OFlag, fcntl};

use super::{everywhere, files_in, marker, sleepers, wait_until};
use crate::support::Run;

const FILES: &[(&str, &str)] = &[("tracked.txt", "committed"), (".gitignore", ".env\n")];

#[test]
fn listeners_outside_are_out_of_reach() {
    everywhere(FILES, |at| {
        let (tcp, udp) = (
            TcpListener::bind("127.0.0.1:0").unwrap(),
            UdpSocket::bind("127.0.0.1:0").unwrap(),
        );
        // Among the dependencies, which the command does see.
        let (tools, name) = (
            at.root().join("node_modules"),
            format!("canary-{}", marker()),
        );
        fs::create_dir(&tools).unwrap();
        let (stream, datagram) = (
            UnixListener::bind(tools.join("s")).unwrap(),
            UnixDatagram::bind(tools.join("d")).unwrap(),
        );
        let nameless =
            UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
        let [tcp_port, udp_port] =
            [tcp.local_addr(), udp.local_addr()].map(|address| address.unwrap().port());

        let program = format!(
            r#"
from socket import *
here, there = ("127.0.0.1", {tcp_port}), ("127.0.0.1", {udp_port})
for attempt in [
    lambda: socket().connect(here),
    lambda: socket(AF_INET6).connect(("::ffff:127.0.0.1", {tcp_port})),
    lambda: socket(AF_INET, SOCK_STREAM, 262).connect(here),
    lambda: socket().sendto(b"x", MSG_FASTOPEN, here),
    lambda: socket(AF_INET, SOCK_DGRAM).sendto(b"x", there),
    lambda: socket(AF_UNIX).connect({tools:?} + "/s"),
    lambda: socket(AF_UNIX, SOCK_DGRAM).sendto(b"x", {tools:?} + "/d"),
    lambda: socket(AF_UNIX).connect("\0{name}"),
]:
    try: attempt()
    except OSError: pass
print("tried")"#
        );
        at.python(&[], &program).exits(0).prints("tried");

        for socket in [
            tcp.as_fd(),
            udp.as_fd(),
            stream.as_fd(),
            datagram.as_fd(),
            nameless.as_fd(),
        ] {
            fcntl(socket, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).unwrap();
        }
        assert!(tcp.accept().is_err() && udp.recv(&mut [0]).is_err() && nameless.accept().is_err());
        assert!(stream.accept().is_err() && datagram.recv(&mut [0]).is_err());
    });
}

#[test]
fn secrets_of_the_host_cannot_be_read() {
    everywhere(FILES, |at| {
        let secret = format!("canary-{}", marker());
        at.sh(&[], "true").exits(0);
        let paths = [
            at.home().join(".ssh/id"),
            at.root().join(".env"),
            at.cache().join("other"),
            at.outside("beside"),
        ];
        paths.iter().for_each(|path| drop(at.write(path, &secret)));
        at.write("tracked.txt", &secret);
        at.write("untracked.txt", &secret);
        let inherited = File::open(&paths[0]).unwrap();
        fcntl(&inherited, FcntlArg::F_SETFD(FdFlag::empty())).unwrap();

        let (root, descriptor) = (at.root(), inherited.as_raw_fd());
        let script = format!(
            r#"env; cat "$@" .env tracked.txt untracked.txt {root:?}/*.txt /proc/self/fd/{descriptor} ~/.ssh/id
            python3 -c 'import os; print(os.read({descriptor}, 99))'
            for process in $PPID $(cut -d' ' -f4 /proc/$PPID/stat) $(cut -d' ' -f4 /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/stat); do
                cat /proc/$process/environ /proc/$process/cwd/.env /proc/$process/root$1
            done
            echo tried"#
        );
        let mut command = at.sandboxed(&["--commit", "HEAD"], &["sh", "-c", &script, "sh"]);
        let run = Run::of(command.args(&paths).env("SOME_SECRET", &secret))
            .prints("committed")
            .prints("tried");
        assert!(!run.stdout.contains(&secret), "{run}");
    });
}

#[test]
fn nothing_of_the_host_can_be_written() {
    everywhere(FILES, |at| {
        at.sh(&[], "true").exits(0);
        let (kept, before) = (at.write(at.outside("kept/file"), "kept"), at.fingerprint());
        let config = at.config(&format!("{{keep: [{kept:?}]}}"));
        let (root, home, cache) = (at.root(), at.home(), at.cache());
        let script = format!(
            r#"cat {kept:?}
            for file in tracked.txt .git/HEAD {root:?}/tracked.txt {root:?}/new {home:?}/planted {cache:?}/planted {kept:?}; do
                echo changed > "$file" || true
            done
            for store in $(cat .git/objects/info/alternates); do touch "$store/planted" || true; done
            rm -rf {root:?}/.git {kept:?} || true"#
        );
        at.sh(&["--config", &config], &script)
            .exits(0)
            .prints("kept");
        assert_eq!(
            (at.fingerprint(), at.read(&kept)),
            (before, "kept".to_owned())
        );
        assert!(!files_in(&home).iter().any(|path| path.ends_with("planted")));
        at.sh(&[], "cat tracked.txt; git status --short; test ! -e new")
            .exits(0)
            .prints("committed");
    });
}

#[test]
fn killing_shipmoor_leaves_nothing_behind() {
    everywhere(FILES, |at| {
        let marker = marker();
        let script = format!(
            "echo changed > tracked.txt; mkdir -m 0 closed; setsid sleep {marker} & sleep {marker}"
        );
        let mut command = at.sandboxed(&[], &["sh", "-c", &script]);
        let before = at.fingerprint();
        let mut shipmoor = command.stdout(Stdio::null()).spawn().unwrap();
        wait_until("the command has started", || sleepers(&marker).len() == 2);
        let groups = fs::read_to_string(sleepers(&marker)[0].join("cgroup")).unwrap();
        shipmoor.kill().unwrap();
        shipmoor.wait().unwrap();

        wait_until("all is gone", || {
            sleepers(&marker).is_empty() && at.leftovers().is_empty()
        });
        for group in groups.lines().filter(|line| line.contains("/shipmoor-")) {
            let (controller, path) = group.split_once(':').unwrap().1.split_once(':').unwrap();
            assert!(
                !fs::exists(format!("/sys/fs/cgroup/{controller}{path}")).unwrap(),
                "{group}"
            );
        }
        assert_eq!(at.fingerprint(), before);
        at.sh(&[], "cat tracked.txt; test ! -e closed")
            .exits(0)
            .prints("committed");
    });
}

#[test]
fn what_a_killed_run_left_is_swept_by_the_next() {
    everywhere(FILES, |at| {
        let checksum = &shipmoor_core::digest::hex("killed")[..6];
        let left = at.outside(&format!("tmp/shipmoor-run-killed{checksum}"));
        let closed = at.write(left.join("closed/file"), "");
        fs::set_permissions(
            closed.parent().unwrap(),
            std::os::unix::fs::PermissionsExt::from_mode(0o500),
        )
        .unwrap();
        at.sh(&[], "mkdir -p a/b ~/a/b; chmod 0 a/b a ~/a").exits(0);
        assert_eq!(at.leftovers(), [] as [std::path::PathBuf; 0]);
    });
}

#[test]
fn the_config_lets_in_variables_and_paths_and_a_failure_names_the_key() {
    everywhere(&[(".gitignore", "data/\n*.db\n")], |at| {
        at.write_all(&[
            ("data/rows.csv", "rows\n"),
            ("data/more/other.csv", ""),
            ("test.db", "tables\n"),
        ]);
        let outside = at.write(at.outside("models/small.bin"), "weights\n");
        let run = |flags: &[&str], script: &str| {
            Run::of(
                at.sandboxed(flags, &["sh", "-euc", script])
                    .env("DATABASE_URL", "url"),
            )
        };
        run(&[], "echo $DATABASE_URL").warns("`sandbox.env: [DATABASE_URL]`");
        run(&[], "cat data/rows.csv").warns("`sandbox.keep: [data]`");
        run(&[], &format!("cat {outside:?}"))
            .warns(&format!("`sandbox.keep: [{}]`", outside.display()));
        for innocent in [
            "echo $NO_SUCH_VARIABLE",
            "cat data/absent.csv",
            "cat /no/such/file",
            "echo data not found; false",
        ] {
            let failed = run(&[], innocent);
            assert!(
                failed.code != 0 && !failed.stderr.contains("sandbox"),
                "{failed}"
            );
        }

        let config = at.config(&format!(
            "{{env: [DATABASE_*], keep: [./data/rows.csv, '*.db', {outside:?}]}}"
        ));
        let script =
            format!("echo $DATABASE_URL; cat data/* test.db {outside:?}; echo changed > test.db");
        run(&["--config", &config], &script)
            .exits(0)
            .prints("url\nrows\ntables\nweights\n");
        assert_eq!(at.read("test.db"), "tables\n");
    });
}

#[test]
fn a_config_that_cannot_be_honoured_is_refused() {
    let at = super::Setting::new(FILES, "overlay", false);
    for bad in [
        "{env: [GITHUB_TOKEN]}",
        "{env: [A=b]}",
        "{keep: [../x]}",
        "{keep: [.git/config]}",
        "{forward: [0]}",
    ] {
        at.sh(&["--config", &at.config(bad)], "true")
            .exits(2)
            .warns("cannot hold");
    }
    let mut everything = at.sandboxed(&["--config", &at.config("{env: ['*']}")], &["env"]);
    let run = Run::of(
        everything
            .env("GITHUB_TOKEN", "canary")
            .env("OTHER", "seen"),
    )
    .prints("OTHER=seen");
    assert!(!run.stdout.contains("canary"));
}
