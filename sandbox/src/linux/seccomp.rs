//! The system calls that would get round namespaces or Landlock: refused, or handed to the broker.

use std::collections::BTreeMap;
use std::env::consts::ARCH;
use std::error::Error;
use std::os::fd::OwnedFd;

use libc::{AF_INET, AF_INET6, AF_NETLINK, AF_UNIX, c_int};
use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule,
    sock_filter,
};

use super::rules::{ABI_FOR_SIGNALS, ABI_FOR_UNIX_SOCKETS};
use super::{broker, sys};
use crate::plan::{Isolation, Plan};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// An argument's position, and how it compares with a value.
type Condition = (u8, SeccompCmpOp, c_int);
/// A call, and conditions that must all hold. With none, it always matches.
type Rule = (i64, Vec<Condition>);

const NEVER: [i64; 22] = [
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_syslog,
    libc::SYS_open_by_handle_at,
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
    libc::SYS_fspick,
];

/// Without a namespace, these name the host's own objects.
const SYSTEM_V: [i64; 11] = [
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
];

/// `setxattrat`, `removexattrat` and `file_setattr`. Programs that know them fall back to the calls
/// that the broker makes, as they must on kernels that lack them.
const NEWEST_FILE_CALLS: [i64; 3] = [463, 466, 469];

/// Requests that change a file through a descriptor that is open only for reading.
const FILE_IOCTLS: [u32; 5] = [
    0x401c_5820, // FS_IOC_FSSETXATTR
    0x4008_7602, // FS_IOC_SETVERSION
    0x4008_6604, // EXT4_IOC_SETVERSION
    0x4080_6685, // FS_IOC_ENABLE_VERITY
    0x800c_6613, // FS_IOC_SET_ENCRYPTION_POLICY
];

/// These choose who gets SIGIO, and name that process in memory, which could change after a check.
const F_SETOWN_EX: c_int = 15;
const OWNER_IOCTLS: [u32; 2] = [
    0x8901, // FIOSETOWN
    0x8902, // SIOCSPGRP
];

/// The bits of a socket's type that are not flags.
const TYPE: SeccompCmpOp = MaskedEq(0xf);

/// Gives the broker's descriptor, if the plan has a broker.
pub(super) fn apply(plan: &Plan) -> Result<Option<OwnedFd>> {
    let mut forbidden = always(&NEVER);
    forbidden.extend(ioctls(&[libc::TIOCSTI as u32, libc::TIOCLINUX as u32]));
    // vsock, for one, takes no notice of network namespaces.
    let other_families = [AF_UNIX, AF_INET, AF_INET6, AF_NETLINK].map(|family| (0, Ne, family));
    let mut sockets = vec![(libc::SYS_socket, other_families.into())];
    if plan.isolation == Isolation::Landlock {
        forbidden.extend(always(&SYSTEM_V));
        forbidden.extend(ioctls(&FILE_IOCTLS));
        let mut absent = always(&NEWEST_FILE_CALLS);
        if plan.landlock_abi < ABI_FOR_SIGNALS {
            forbidden.extend(ioctls(&OWNER_IOCTLS));
            forbidden.push((libc::SYS_fcntl, vec![(1, Eq, F_SETOWN_EX)]));
            // Its descriptor could be swapped after a check. Programs fall back to `kill`.
            absent.extend(always(&[libc::SYS_pidfd_send_signal]));
        }
        seccompiler::apply_filter(&refusing(absent, libc::ENOSYS)?)?;
        if plan.landlock_abi < ABI_FOR_UNIX_SOCKETS {
            sockets.extend(unix_rules(plan));
        }
        if !plan.network.host {
            sockets.extend(internet_rules());
        }
    }
    seccompiler::apply_filter(&[&refuse_x32()[..], &refusing(forbidden, libc::EPERM)?].concat())?;
    // An error that tests rarely meet, so that a failure can be traced to it.
    seccompiler::apply_filter(&refusing(sockets, libc::EPROTONOSUPPORT)?)?;
    if plan.isolation == Isolation::Landlock {
        return Ok(Some(hand_to_broker(brokered_calls(plan))?));
    }
    Ok(None)
}

fn always(calls: &[i64]) -> Vec<Rule> {
    calls.iter().map(|call| (*call, Vec::new())).collect()
}

fn ioctls(requests: &[u32]) -> Vec<Rule> {
    let rule = |request: &u32| (libc::SYS_ioctl, vec![(1, Eq, request.cast_signed())]);
    requests.iter().map(rule).collect()
}

fn refusing(rules: Vec<Rule>, errno: c_int) -> Result<BpfProgram> {
    compile(rules, SeccompAction::Errno(errno as u32))
}

/// A refusal by one of the other filters comes first.
fn brokered_calls(plan: &Plan) -> Vec<Rule> {
    let mut rules = always(broker::FILE_CALLS);
    rules.extend(ioctls(&[libc::FS_IOC_SETFLAGS as u32]));
    // A low limit on CPU time kills another process as surely as a signal.
    rules.push((libc::SYS_prlimit64, vec![(0, Ne, 0)]));
    if plan.landlock_abi < ABI_FOR_SIGNALS {
        rules.extend(always(&broker::SIGNAL_CALLS));
        rules.push((libc::SYS_fcntl, vec![(1, Eq, libc::F_SETOWN)]));
    }
    if !plan.network.host {
        rules.extend(always(&[
            libc::SYS_bind,
            libc::SYS_connect,
            libc::SYS_listen,
        ]));
        if !broker::can_take_descriptors() {
            for kind in [libc::SOCK_STREAM, libc::SOCK_SEQPACKET] {
                rules.push((libc::SYS_socket, vec![(0, Ne, AF_NETLINK), (1, TYPE, kind)]));
            }
        }
    }
    rules
}

/// For a Landlock that cannot keep the host's Unix sockets out.
fn unix_rules(plan: &Plan) -> Vec<Rule> {
    let mut rules = Vec::new();
    // A datagram can be sent to any path with no `connect`. To Unix sockets, raw means datagram.
    for call in [libc::SYS_socket, libc::SYS_socketpair] {
        for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
            rules.push((call, vec![(0, Eq, AF_UNIX), (1, TYPE, kind)]));
        }
    }
    // With the host's network, the broker sees no `connect`.
    if plan.network.host {
        rules.push((libc::SYS_socket, vec![(0, Eq, AF_UNIX)]));
    }
    rules
}

/// The broker sees only plain TCP, and only `connect`: every other way to send is shut here.
fn internet_rules() -> Vec<Rule> {
    let mut rules = vec![(
        libc::SYS_socket,
        vec![(0, Eq, AF_NETLINK), (2, Ne, libc::NETLINK_ROUTE)],
    )];
    for family in [AF_INET, AF_INET6] {
        let kinds = (0..16).filter(|kind| *kind != libc::SOCK_STREAM);
        rules.extend(kinds.map(|kind| (libc::SYS_socket, vec![(0, Eq, family), (1, TYPE, kind)])));
        rules.push((
            libc::SYS_socket,
            vec![(0, Eq, family), (2, Ne, 0), (2, Ne, libc::IPPROTO_TCP)],
        ));
    }
    for (call, flags) in [
        (libc::SYS_sendto, 3),
        (libc::SYS_sendmsg, 2),
        (libc::SYS_sendmmsg, 3),
    ] {
        rules.push((
            call,
            vec![(
                flags,
                MaskedEq(libc::MSG_FASTOPEN as u64),
                libc::MSG_FASTOPEN,
            )],
        ));
    }
    rules
}

fn hand_to_broker(rules: Vec<Rule>) -> Result<OwnedFd> {
    // seccompiler has no action for notifying, so another stands in for it.
    let mut program = compile(rules, SeccompAction::Trace(0))?;
    for instruction in program
        .iter_mut()
        .filter(|instruction| instruction.k == libc::SECCOMP_RET_TRACE)
    {
        instruction.k = libc::SECCOMP_RET_USER_NOTIF;
    }
    Ok(sys::install_notifying_filter(&program)?)
}

fn compile(rules: Vec<Rule>, action: SeccompAction) -> Result<BpfProgram> {
    let mut by_call: BTreeMap<i64, Vec<SeccompRule>> = BTreeMap::new();
    for (call, conditions) in rules {
        let alternatives = by_call.entry(call).or_default();
        if !conditions.is_empty() {
            let conditions = conditions.into_iter().map(|(position, comparison, value)| {
                SeccompCondition::new(
                    position,
                    SeccompCmpArgLen::Dword,
                    comparison,
                    value.cast_unsigned().into(),
                )
            });
            alternatives.push(SeccompRule::new(
                conditions.collect::<std::result::Result<_, _>>()?,
            )?);
        }
    }
    Ok(SeccompFilter::new(by_call, SeccompAction::Allow, action, ARCH.try_into()?)?.try_into()?)
}

/// x32 gives every call a second number, which no rule above would match.
fn refuse_x32() -> [sock_filter; 3] {
    const X32_BIT: u32 = 0x4000_0000;
    let instruction = |code: u32, jf, k| sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JGE, 1, X32_BIT),
        instruction(
            libc::BPF_RET,
            0,
            libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32,
        ),
    ]
}
