//! Builds the file system that a command sees.
//!
//! Every mount is first made detached, while the host is in view. They are attached only once the
//! host is gone, so a link that an earlier command planted on the way to a mount point leads
//! nowhere.

use std::fs::{self, File};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, io};

use rustix::fs::{CWD, FileType};
use rustix::mount::{
    self, FsMountFlags, FsOpenFlags, MountAttrFlags, MountPropagationFlags, MoveMountFlags,
    OpenTreeFlags, UnmountFlags,
};

use super::sys;
use crate::error::Step;
use crate::folder;
use crate::plan::{Mount, Plan};

const DEVICES: [&str; 6] = ["null", "zero", "full", "random", "urandom", "tty"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("fd", "/proc/self/fd"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
    ("stderr", "/proc/self/fd/2"),
    ("ptmx", "pts/ptmx"),
];
/// Root may write these with no capability at all.
const KERNEL_CONTROLS: [&str; 5] = [
    "/proc/sys",
    "/proc/sysrq-trigger",
    "/proc/irq",
    "/proc/bus",
    "/proc/fs",
];

enum Part {
    Mount(OwnedFd),
    /// Made read-only last, when the mount points in it exist.
    Frame(OwnedFd),
    Link(PathBuf),
}

pub(super) fn enter(plan: &Plan) -> io::Result<()> {
    let private = MountPropagationFlags::REC | MountPropagationFlags::PRIVATE;
    mount::mount_change("/", private).step(|| "make mounts private")?;
    let mut parts = kernel_parts(plan)?;
    for (path, mount) in &plan.mounts {
        parts.push((
            path.clone(),
            prepare(path, mount, plan).step(|| format!("mount {}", path.display()))?,
        ));
    }

    let root = frame()?;
    leave_host(&root).step(|| "change the root")?;
    for (path, part) in &parts {
        place(path, part).step(|| format!("attach {}", path.display()))?;
    }
    for control in KERNEL_CONTROLS
        .map(Path::new)
        .into_iter()
        .filter(|control| control.exists())
    {
        attach(&read_only(control)?, control)?;
    }
    for (_, part) in &parts {
        if let Part::Frame(frame) = part {
            sys::make_read_only(frame, false)?;
        }
    }
    sys::make_read_only(&root, false)
}

fn kernel_parts(plan: &Plan) -> io::Result<Vec<(PathBuf, Part)>> {
    let dev = Path::new("/dev");
    let terminals =
        new_mount("devpts", &["ptmxmode=0666", "mode=620"]).step(|| "mount /dev/pts")?;
    let mut parts = vec![
        (
            "/proc".into(),
            Part::Mount(new_mount("proc", &[]).step(|| "mount /proc")?),
        ),
        (dev.join("pts"), Part::Mount(terminals)),
        (dev.join("shm"), Part::Mount(memory(plan)?)),
    ];
    for device in DEVICES
        .map(|name| dev.join(name))
        .into_iter()
        .filter(|device| device.exists())
    {
        // Read-only stops `chmod`; a device is still written to.
        parts.push((device.clone(), Part::Mount(read_only(&device)?)));
    }
    parts.extend(DEVICE_LINKS.map(|(name, target)| (dev.join(name), Part::Link(target.into()))));
    Ok(parts)
}

fn prepare(path: &Path, mount: &Mount, plan: &Plan) -> io::Result<Part> {
    Ok(match mount {
        Mount::Read(source) => Part::Mount(read_only(source)?),
        Mount::Write(source) => Part::Mount(clone_mount(source)?),
        // A package cache with a mount inside cannot be a layer, and is still of use read-only.
        Mount::Layers { lower, changes } if lower == &[path] => {
            Part::Mount(overlay(lower, changes).or_else(|_| read_only(path))?)
        }
        Mount::Layers { lower, changes } => Part::Mount(overlay(lower, changes)?),
        Mount::Memory => Part::Mount(memory(plan)?),
        Mount::Link(target) => Part::Link(target.clone()),
        Mount::Hidden if path.is_dir() => Part::Frame(frame()?),
        Mount::Hidden => Part::Mount(read_only(Path::new("/dev/null"))?),
    })
}

fn read_only(source: &Path) -> io::Result<OwnedFd> {
    let mount = clone_mount(source)?;
    sys::make_read_only(&mount, true)?;
    Ok(mount)
}

fn frame() -> io::Result<OwnedFd> {
    new_mount("tmpfs", &["mode=755"]).step(|| "mount a tmpfs")
}

fn memory(plan: &Plan) -> io::Result<OwnedFd> {
    new_mount(
        "tmpfs",
        &["mode=1777", &format!("size={}", plan.limits.memory)],
    )
}

fn overlay(lower: &[PathBuf], changes: &Path) -> io::Result<OwnedFd> {
    let upper = changes.join("upper");
    let work = changes.join("work");
    // `volatile` spares a sync of the whole disk at each unmount, and wants a work folder never
    // used before.
    folder::remove(&work)?;
    fs::create_dir_all(&upper)?;
    fs::create_dir(&work)?;
    // Named by descriptor, a path may hold the commas and colons that separate options and layers.
    let folders: Vec<_> = [&upper, &work]
        .into_iter()
        .chain(lower)
        .map(File::open)
        .collect::<Result<_, _>>()?;
    let names: Vec<_> = folders
        .iter()
        .map(|folder| format!("/proc/self/fd/{}", folder.as_raw_fd()))
        .collect();
    let [upper, work, lower] = [
        format!("upperdir={}", names[0]),
        format!("workdir={}", names[1]),
        format!("lowerdir={}", names[2..].join(":")),
    ];
    new_mount("overlay", &[&lower, &upper, &work, "userxattr", "volatile"])
}

fn leave_host(root: &OwnedFd) -> io::Result<()> {
    // Any folder will do as the new root's first place, and this one always exists.
    attach(root, Path::new("/proc"))?;
    rustix::process::fchdir(root)?;
    rustix::process::pivot_root(".", ".")?;
    mount::unmount(".", UnmountFlags::DETACH)?;
    env::set_current_dir("/")
}

fn place(path: &Path, part: &Part) -> io::Result<()> {
    let is_there = fs::symlink_metadata(path).is_ok();
    if !is_there && let Some(parent) = path.parent() {
        fs::create_dir_all(parent)?;
    }
    match part {
        Part::Link(_) if is_there => Ok(()),
        Part::Link(target) => symlink(target, path),
        Part::Mount(mount) | Part::Frame(mount) => {
            let is_folder = FileType::from_raw_mode(rustix::fs::fstat(mount)?.st_mode).is_dir();
            match (is_there, is_folder) {
                (true, _) => {}
                (false, true) => fs::create_dir(path)?,
                (false, false) => drop(File::create(path)?),
            }
            attach(mount, path)
        }
    }
}

/// A copy of the mounts at and beneath `path`, attached nowhere.
fn clone_mount(path: &Path) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_RECURSIVE;
    Ok(mount::open_tree(CWD, path, flags)?)
}

/// A new file system, attached nowhere. An option is `name` or `name=value`.
fn new_mount(kind: &str, options: &[&str]) -> io::Result<OwnedFd> {
    let context = mount::fsopen(kind, FsOpenFlags::FSOPEN_CLOEXEC)?;
    for option in options {
        match option.split_once('=') {
            Some((name, value)) => mount::fsconfig_set_string(&context, name, value)?,
            None => mount::fsconfig_set_flag(&context, *option)?,
        }
    }
    mount::fsconfig_create(&context)?;
    let attributes = MountAttrFlags::MOUNT_ATTR_NOSUID;
    Ok(mount::fsmount(
        context,
        FsMountFlags::FSMOUNT_CLOEXEC,
        attributes,
    )?)
}

fn attach(detached: &OwnedFd, at: &Path) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH;
    Ok(mount::move_mount(detached, "", CWD, at, flags)?)
}

/// Whether a folder of an overlay's upper layer hides the folders of its name beneath it.
pub(crate) fn is_opaque(folder: &Path) -> bool {
    rustix::fs::lgetxattr(folder, "user.overlay.opaque", &mut [0u8; 8]).is_ok()
}
