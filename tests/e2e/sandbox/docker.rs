//! Under the system calls and capabilities that a Docker container has by default.

use std::collections::BTreeMap;
use std::env::consts::ARCH;
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::{Setting, ordinary};
use crate::support::{Run, SHIPMOOR, tool};

const CAPABILITIES: &str = "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD \
    NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID SYS_CHROOT";

/// The calls that a sandbox might use, and that Docker's profile refuses with those capabilities.
const REFUSED: [i64; 20] = [
    libc::SYS_pidfd_getfd,
    libc::SYS_kcmp,
    libc::SYS_process_madvise,
    libc::SYS_unshare,
    libc::SYS_setns,
    libc::SYS_mount,
    libc::SYS_umount2,
    libc::SYS_pivot_root,
    libc::SYS_open_tree,
    libc::SYS_move_mount,
    libc::SYS_mount_setattr,
    libc::SYS_fsopen,
    libc::SYS_fsconfig,
    libc::SYS_fsmount,
    libc::SYS_open_by_handle_at,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_io_uring_setup,
    libc::SYS_keyctl,
    libc::SYS_userfaultfd,
];

/// A port is free again once its socket is closed, and a connection ends when one side closes.
const CLOSING: &str = r#"
import os, socket
for _ in range(3):
    with socket.socket() as finder:
        finder.bind(("127.0.0.1", 0))
        address = finder.getsockname()
    with socket.socket() as server:
        server.bind(address)
        server.listen()
        server.listen(5)
        socket.create_connection(address).close()
        assert server.accept()[0].recv(1) == b""
    assert socket.socket().connect_ex(address) == 111
for _ in range(600):
    socket.socket().close()
assert not os.get_inheritable(socket.socket().detach())
open("script", "w").close()
os.chmod("script", 0o755)
print("closed")
"#;

/// The filter, as bubblewrap reads it.
fn write_profile(at: &Setting) -> PathBuf {
    let mut rules: BTreeMap<_, _> = REFUSED.map(|call| (call, Vec::new())).into();
    let making = |namespace: i32| {
        let flag = namespace as u64;
        let is_set = SeccompCmpOp::MaskedEq(flag);
        let condition = SeccompCondition::new(0, SeccompCmpArgLen::Dword, is_set, flag);
        SeccompRule::new(vec![condition.unwrap()]).unwrap()
    };
    let namespaces = [libc::CLONE_NEWUSER, libc::CLONE_NEWNS, libc::CLONE_NEWNET];
    rules.insert(libc::SYS_clone, namespaces.map(making).into());
    let refuse = SeccompAction::Errno(libc::EPERM as u32);
    let filter = SeccompFilter::new(
        rules,
        SeccompAction::Allow,
        refuse,
        ARCH.try_into().unwrap(),
    );
    let mut bytes = Vec::new();
    for step in BpfProgram::try_from(filter.unwrap()).unwrap() {
        bytes.extend(step.code.to_ne_bytes());
        bytes.extend([step.jt, step.jf]);
        bytes.extend(step.k.to_ne_bytes());
    }
    at.write(at.outside("profile.bpf"), bytes)
}

fn in_container(at: &Setting, user: &str, abi: &str, args: &[&str]) -> Run {
    let mut command = at.program("sh");
    command.args(["-c", r#"exec "$@" 9<"$0""#]);
    command.arg(write_profile(at)).arg(tool("bwrap"));
    command.args(["--unshare-user", "--uid", user, "--dev-bind", "/", "/"]);
    command.args([
        "--tmpfs",
        "/sys/fs/cgroup",
        "--remount-ro",
        "/sys/fs/cgroup",
    ]);
    command.args(["--seccomp", "9", "--cap-drop", "ALL"]);
    for capability in CAPABILITIES.split_whitespace().filter(|_| user == "0") {
        command.args(["--cap-add", &format!("CAP_{capability}")]);
    }
    Run::of(
        command
            .arg(SHIPMOOR)
            .args(args)
            .env("SHIPMOOR_LANDLOCK_ABI", abi),
    )
}

pub(super) fn hosts_listeners_are_refused(at: &Setting, python: &dyn Fn(&str) -> Run) {
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let path = at.outside("socket");
    let _unix = UnixListener::bind(&path).unwrap();
    let port = tcp.local_addr().unwrap().port();
    let program = format!(
        "from socket import *\n\
         print(socket().connect_ex(('127.0.0.1', {port})), socket(AF_UNIX).connect_ex({path:?}))"
    );
    let refusals = format!("{} {}\n", libc::ECONNREFUSED, libc::EACCES);
    assert_eq!(python(&program).exits(0).stdout, refusals);
}

#[test]
fn a_test_has_its_own_loopback_and_nothing_of_the_hosts() {
    for (user, abi) in [("0", "99"), ("1000", "3")] {
        let at = Setting::new(&[], "landlock", false);
        let report = in_container(&at, user, abi, &["doctor", "--json"]).json();
        assert!(
            report["tier"] == "landlock" && report["loopback"] == true,
            "{report}"
        );

        let python = |program: &str| {
            in_container(
                &at,
                user,
                abi,
                &["sandbox", "run", "--", "python3", "-c", program],
            )
        };
        python(ordinary::PYTHON).exits(0).prints("ordinary");
        python(CLOSING).exits(0).prints("closed");
        hosts_listeners_are_refused(&at, &python);
    }
}
