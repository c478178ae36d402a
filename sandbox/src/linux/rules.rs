//! Landlock rules: a second defence inside namespaces, and the only one for files without them.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetStatus, Scope,
};

use super::sys;
use crate::folder;
use crate::plan::{Isolation, Mount, Plan};

/// The first version that controls truncation; below it, any file could be emptied.
const LEAST_ABI: u32 = 3;
/// The first version that keeps signals within the sandbox.
pub(super) const ABI_FOR_SIGNALS: u32 = 6;
/// The first version that keeps the host's Unix sockets out.
pub(super) const ABI_FOR_UNIX_SOCKETS: u32 = 9;
/// The newest version whose rights are all accounted for here.
const KNOWN: ABI = ABI::V9;

const OPEN_DEVICES: [&str; 7] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
];

type Grant = (PathBuf, BitFlags<AccessFs>);

/// The version to use: the kernel's, or `SHIPMOOR_LANDLOCK_ABI` if lower, to run as an older kernel
/// would. 0 if there is no Landlock.
pub(crate) fn landlock_abi() -> u32 {
    let asked = env::var("SHIPMOOR_LANDLOCK_ABI").ok();
    let most = asked.and_then(|version| version.parse().ok());
    sys::landlock_abi().min(most.unwrap_or(u32::MAX))
}

pub(super) fn apply(plan: &Plan) -> Result<(), Box<dyn Error>> {
    let has_namespaces = plan.isolation == Isolation::Namespaces;
    let abi = match plan.landlock_abi {
        abi @ LEAST_ABI.. => ABI::from(abi as i32).min(KNOWN),
        _ if has_namespaces => return Ok(()),
        abi => {
            return Err(
                format!("the kernel has ABI {abi}, and {LEAST_ABI} (Linux 6.2) is needed").into(),
            );
        }
    };
    let mut ruleset = Ruleset::default().handle_access(AccessFs::from_all(abi))?;
    if abi >= ABI::V6 {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    // No port is allowed: the broker binds and connects on the command's behalf.
    if abi >= ABI::V4 && !has_namespaces && !plan.network.host {
        ruleset = ruleset.handle_access(AccessNet::BindTcp | AccessNet::ConnectTcp)?;
    }
    let mut ruleset = ruleset.create()?;
    let grants = if has_namespaces {
        in_namespaces(plan)
    } else {
        on_the_host(plan)
    };
    for (path, rights) in grants {
        let Ok(handle) = PathFd::new(&path) else {
            continue;
        };
        let possible = if path.is_dir() {
            AccessFs::from_all(abi)
        } else {
            AccessFs::from_file(abi)
        };
        ruleset = ruleset.add_rule(PathBeneath::new(handle, rights & possible))?;
    }
    match ruleset.restrict_self()?.ruleset {
        RulesetStatus::NotEnforced => Err("the kernel did not enforce the rules".into()),
        _ => Ok(()),
    }
}

fn reading() -> BitFlags<AccessFs> {
    AccessFs::Execute | AccessFs::ReadFile | AccessFs::ReadDir
}

fn writing() -> BitFlags<AccessFs> {
    AccessFs::from_all(KNOWN)
}

/// All that is in view may be read. A read-only mount would still let a socket in it be connected
/// to.
fn in_namespaces(plan: &Plan) -> Vec<Grant> {
    let writable = plan.mounts.iter().filter_map(|(path, mount)| {
        matches!(
            mount,
            Mount::Write(_) | Mount::Layers { .. } | Mount::Memory
        )
        .then_some(path.clone())
    });
    let writable = writable
        .chain(["/dev".into(), "/proc".into()])
        .map(|path| (path, writing()));
    writable.chain([("/".into(), reading())]).collect()
}

fn on_the_host(plan: &Plan) -> Vec<Grant> {
    let mut grants = vec![("/proc".into(), reading())];
    grants.extend(OPEN_DEVICES.map(|device| (device.into(), writing())));
    for (path, mount) in &plan.mounts {
        let rights = match mount {
            Mount::Read(_) => reading(),
            Mount::Write(_) => writing(),
            _ => continue,
        };
        let is_narrower = |inner: &Mount| match inner {
            Mount::Hidden => true,
            Mount::Read(_) => rights != reading(),
            _ => false,
        };
        let holes = plan
            .mounts
            .iter()
            .filter(|(inner, mount)| inner.starts_with(path) && is_narrower(mount));
        grant_around(path, rights, &holes.collect::<Vec<_>>(), &mut grants);
    }
    grants
}

/// Rules only ever add. To leave a hole in a folder, everything beside the hole is granted one by
/// one.
fn grant_around(
    path: &Path,
    rights: BitFlags<AccessFs>,
    holes: &[&(PathBuf, Mount)],
    grants: &mut Vec<Grant>,
) {
    let holes: Vec<_> = holes
        .iter()
        .copied()
        .filter(|(hole, _)| hole.starts_with(path))
        .collect();
    if holes.is_empty() {
        return grants.push((path.to_owned(), rights));
    }
    if holes.iter().any(|(hole, _)| hole == path) {
        return;
    }
    // The right to list a folder reaches every folder beneath it.
    if !holes
        .iter()
        .any(|(hole, mount)| *mount == Mount::Hidden && hole.is_dir())
    {
        grants.push((path.to_owned(), AccessFs::ReadDir.into()));
    }
    // Enough for a lock folder, and too little to replace a file.
    if rights == writing() {
        grants.push((path.to_owned(), AccessFs::MakeDir | AccessFs::RemoveDir));
    }
    // A rule on a link would be a rule on its target.
    for entry in
        folder::entries(path).filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()))
    {
        grant_around(&entry.path(), rights, &holes, grants);
    }
}
