//! A short list of system calls that tests do not need and that reach past the other walls.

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

use super::sys;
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

/// The Landlock version that keeps the host's Unix sockets out.
pub(super) const ABI_FOR_UNIX_SOCKETS: u32 = 9;
/// The bits of a socket's type that are not flags.
const TYPE: SeccompCmpOp = MaskedEq(0xf);

/// Gives the broker's descriptor, if the plan has a broker.
pub(super) fn apply(plan: &Plan) -> Result<Option<OwnedFd>> {
    let mut calls: Vec<Rule> = NEVER.map(|call| (call, vec![])).into();
    calls.extend(
        [libc::TIOCSTI, libc::TIOCLINUX]
            .map(|typing| (libc::SYS_ioctl, vec![(1, Eq, typing as c_int)])),
    );
    // vsock, for one, takes no notice of network namespaces.
    let mut sockets = vec![(
        libc::SYS_socket,
        [AF_UNIX, AF_INET, AF_INET6, AF_NETLINK]
            .map(|family| (0, Ne, family))
            .into(),
    )];
    let mut is_brokered = false;
    if let Isolation::Landlock { brokered } = plan.isolation {
        is_brokered = brokered && !plan.network.host;
        calls.extend(SYSTEM_V.map(|call| (call, vec![])));
        sockets.extend(unix_rules(is_brokered));
        if !plan.network.host {
            sockets.extend(internet_rules(
                is_brokered || plan.network.proxy || !plan.network.forward.is_empty(),
            ));
        }
    }
    seccompiler::apply_filter(
        &[
            &refuse_x32()[..],
            &compile(calls, SeccompAction::Errno(libc::EPERM as u32))?,
        ]
        .concat(),
    )?;
    // An error that tests rarely meet, so that a failure can be traced to it.
    seccompiler::apply_filter(&compile(
        sockets,
        SeccompAction::Errno(libc::EPROTONOSUPPORT as u32),
    )?)?;
    is_brokered.then(hand_sockets_to_broker).transpose()
}

fn unix_rules(is_brokered: bool) -> Vec<Rule> {
    if sys::landlock_abi() >= ABI_FOR_UNIX_SOCKETS {
        return Vec::new();
    }
    // A datagram can be sent to any path with no `connect`. To Unix sockets, raw means datagram.
    let datagrams = [libc::SYS_socket, libc::SYS_socketpair]
        .into_iter()
        .flat_map(|call| {
            [libc::SOCK_DGRAM, libc::SOCK_RAW]
                .map(|kind| (call, vec![(0, Eq, AF_UNIX), (1, TYPE, kind)]))
        });
    datagrams
        .chain((!is_brokered).then(|| (libc::SYS_socket, vec![(0, Eq, AF_UNIX)])))
        .collect()
}

/// Landlock sees only plain TCP, and only `bind` and `connect`: every other way to send is shut here.
fn internet_rules(allows_tcp: bool) -> Vec<Rule> {
    let mut rules = vec![(
        libc::SYS_socket,
        vec![(0, Eq, AF_NETLINK), (2, Ne, libc::NETLINK_ROUTE)],
    )];
    for family in [AF_INET, AF_INET6] {
        let kinds = (0..16).filter(|kind| !(allows_tcp && *kind == libc::SOCK_STREAM));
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

fn hand_sockets_to_broker() -> Result<OwnedFd> {
    let calls = [libc::SYS_bind, libc::SYS_connect, libc::SYS_listen].map(|call| (call, vec![]));
    // seccompiler has no action for notifying, so another stands in for it.
    let mut program = compile(calls.into(), SeccompAction::Trace(0))?;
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
                SeccompCondition::new(position, SeccompCmpArgLen::Dword, comparison, value as u64)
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
