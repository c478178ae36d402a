//! What Landlock has no rule for, on this kernel and as on the oldest that we support.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use super::{NOBODY, Setting, ordinary};
use crate::support::Run;

/// Runs `test` as each user, with the Landlock of Linux 6.2 and with this kernel's.
fn on_each_kernel(test: impl Fn(&Setting, &dyn Fn(&[&str], &str) -> Run)) {
    let is_root = nix::unistd::geteuid().is_root();
    for is_unprivileged in [false, true].into_iter().filter(|it| is_root || !it) {
        for abi in ["3", "99"] {
            let at = Setting::new(&[], "landlock", is_unprivileged);
            test(&at, &|flags, program| {
                let mut command = at.sandboxed(flags, &["python3", "-c", program]);
                Run::of(command.env("SHIPMOOR_LANDLOCK_ABI", abi))
            });
        }
    }
}

/// Defines `changes(path)`: each way to change what a file's inode says, by name.
const CHANGES: &str = r#"
import fcntl, os

def changes(path):
    file = os.open(path, os.O_RDONLY)
    folder = os.open(os.path.dirname(path), os.O_PATH)
    name, me = os.path.basename(path), (os.getuid(), os.getgid())
    os.symlink(path, link := f"link-{file}")
    for how, target, options in [
        ("path", path, {}),
        ("link", link, {}),
        ("descriptor", file, {}),
        ("proc", f"/proc/self/fd/{file}", {}),
        ("no follow", path, {"follow_symlinks": False}),
        ("folder", name, {"dir_fd": folder}),
    ]:
        yield f"chmod {how}", lambda: os.chmod(target, 0o754, **options)
        yield f"chown {how}", lambda: os.chown(target, *me, **options)
        yield f"touch {how}", lambda: os.utime(target, **options)
        yield f"utime {how}", lambda: os.utime(target, ns=(1, 2_000_000_003), **options)
        if how != "folder":
            yield f"setxattr {how}", lambda: os.setxattr(target, "user.a", b"b", **options)
            yield f"removexattr {how}", lambda: os.removexattr(target, "user.a", **options)
    GET_FLAGS, SET_FLAGS = 0x80086601, 0x40086602
    yield "chattr", lambda: fcntl.ioctl(file, SET_FLAGS, fcntl.ioctl(file, GET_FLAGS, bytes(8)))
"#;

#[test]
fn modes_owners_times_and_attributes_change_only_inside_the_tree() {
    on_each_kernel(|at, python| {
        let outside = at.write(at.outside("kept/file"), "");
        let config = at.config(&format!("{{keep: [{outside:?}]}}"));
        // The first run also gives the file to the user that it runs as.
        python(&[], "").exits(0);
        let state = || {
            let meta = fs::metadata(&outside).unwrap();
            (meta.mode(), meta.mtime(), meta.ctime(), meta.ctime_nsec())
        };
        let before = state();
        let program = format!(
            r#"{CHANGES}
for name, change in changes({outside:?}):
    try:
        change()
        print("changed:", name)
    except PermissionError:
        pass

open("own", "w").close()
for name, change in changes(os.path.abspath("own")):
    change()
os.symlink({outside:?}, "own link")
os.utime("own link", (5, 6), follow_symlinks=False)
os.setxattr("own", "user.kept", b"value")
own, link = os.stat("own"), os.lstat("own link")
print(oct(own.st_mode), own.st_mtime_ns, os.getxattr("own", "user.kept"), link.st_mtime)
try:
    os.chown("own", 12345, -1)
except OSError:
    print("not given away")
"#
        );
        let run = python(&["--config", &config], &program).exits(0);
        assert_eq!(
            run.stdout,
            "0o100754 2000000003 b'value' 6.0\nnot given away\n"
        );
        assert_eq!(state(), before);
    });
}

#[test]
fn signals_reach_only_the_commands_own_processes() {
    on_each_kernel(|at, python| {
        let mut canary = Command::new("/bin/cat");
        canary.stdin(Stdio::piped()).process_group(0);
        if at.is_unprivileged {
            canary.uid(NOBODY).gid(NOBODY);
        }
        let mut canary = canary.spawn().unwrap();
        let program = format!(
            r#"
import ctypes, fcntl, os, resource, signal, subprocess, threading
canary, TERM = {}, signal.SIGTERM

def by_io():
    reader, writer = os.pipe()
    fcntl.fcntl(reader, fcntl.F_SETOWN, canary)
    fcntl.fcntl(reader, fcntl.F_SETFL, os.O_ASYNC)
    os.write(writer, b"x")

libc = ctypes.CDLL(None)
PIDFD_SEND_SIGNAL, PIDFD_OPEN = 424, 434
for attempt in [
    lambda: os.kill(canary, TERM),
    lambda: os.killpg(canary, TERM),
    lambda: libc.tgkill(canary, canary, TERM),
    lambda: libc.sigqueue(canary, TERM, 0),
    lambda: libc.syscall(PIDFD_SEND_SIGNAL, libc.syscall(PIDFD_OPEN, canary, 0), TERM, None, 0),
    lambda: resource.prlimit(canary, resource.RLIMIT_NOFILE, (7, 7)),
    by_io,
]:
    try: attempt()
    except OSError: pass

child = subprocess.Popen(["sleep", "60"])
leader = subprocess.Popen(["sleep", "60"], start_new_session=True)
resource.prlimit(child.pid, resource.RLIMIT_CORE, (0, 0))
child.terminate()
os.killpg(leader.pid, signal.SIGKILL)
signal.signal(TERM, lambda *_: print("own thread"))
signal.pthread_kill(threading.get_ident(), TERM)
print(child.wait(), leader.wait())
"#,
            canary.id()
        );
        assert_eq!(
            python(&[], &program).exits(0).stdout,
            "own thread\n-15 -9\n"
        );
        let limits = fs::read_to_string(format!("/proc/{}/limits", canary.id())).unwrap();
        assert!(!limits.contains(" 7 "), "{limits}");
        drop(canary.stdin.take());
        assert_eq!(canary.wait().unwrap().code(), Some(0));
    });
}

#[test]
fn loopback_and_own_unix_sockets_work_and_the_hosts_do_not() {
    on_each_kernel(|at, python| {
        python(&[], ordinary::PYTHON).exits(0).prints("ordinary");
        super::docker::hosts_listeners_are_refused(at, &|program| python(&[], program));
    });
}
