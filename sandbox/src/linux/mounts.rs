//! Builds the file system that a command sees.
//!
//! Every mount is first made detached, while the host is in view. They are attached only once the host is
//! gone, so a link that an earlier command planted on the way to a mount point leads nowhere.

use std::fs::{self, File};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, io};

use nix::mount::{MntFlags, MsFlags, mount, umount2};
use nix::unistd;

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
    mount(
        None::<&str>,
        "/",
        None::<&str>,
        MsFlags::MS_REC | MsFlags::MS_PRIVATE,
        None::<&str>,
    )
    .step(|| "make mounts private")?;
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
        sys::attach(read_only(control)?.as_fd(), control)?;
    }
    for (_, part) in &parts {
        if let Part::Frame(frame) = part {
            sys::make_read_only(frame.as_fd(), false)?;
        }
    }
    sys::make_read_only(root.as_fd(), false)
}

fn kernel_parts(plan: &Plan) -> io::Result<Vec<(PathBuf, Part)>> {
    let dev = Path::new("/dev");
    let terminals =
        sys::new_mount(c"devpts", &["ptmxmode=0666", "mode=620"]).step(|| "mount /dev/pts")?;
    let mut parts = vec![
        (
            "/proc".into(),
            Part::Mount(sys::new_mount(c"proc", &[]).step(|| "mount /proc")?),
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
        Mount::Write(source) => Part::Mount(sys::clone_mount(source)?),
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
    let mount = sys::clone_mount(source)?;
    sys::make_read_only(mount.as_fd(), true)?;
    Ok(mount)
}

fn frame() -> io::Result<OwnedFd> {
    sys::new_mount(c"tmpfs", &["mode=755"]).step(|| "mount a tmpfs")
}

fn memory(plan: &Plan) -> io::Result<OwnedFd> {
    sys::new_mount(
        c"tmpfs",
        &["mode=1777", &format!("size={}", plan.limits.memory)],
    )
}

fn overlay(lower: &[PathBuf], changes: &Path) -> io::Result<OwnedFd> {
    let (upper, work) = (changes.join("upper"), changes.join("work"));
    // `volatile` spares a sync of the whole disk at each unmount, and wants a work folder never used before.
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
    sys::new_mount(
        c"overlay",
        &[&lower, &upper, &work, "userxattr", "volatile"],
    )
}

fn leave_host(root: &OwnedFd) -> io::Result<()> {
    // Any folder will do as the new root's first place, and this one always exists.
    sys::attach(root.as_fd(), Path::new("/proc"))?;
    unistd::fchdir(root)?;
    unistd::pivot_root(".", ".")?;
    umount2(".", MntFlags::MNT_DETACH)?;
    env::set_current_dir("/")
}

fn place(path: &Path, part: &Part) -> io::Result<()> {
    let is_there = fs::symlink_metadata(path).is_ok();
    if !is_there {
        path.parent().map(fs::create_dir_all).transpose()?;
    }
    match part {
        Part::Link(_) if is_there => Ok(()),
        Part::Link(target) => symlink(target, path),
        Part::Mount(mount) | Part::Frame(mount) => {
            let is_folder = nix::sys::stat::fstat(mount)?.st_mode & libc::S_IFMT == libc::S_IFDIR;
            match (is_there, is_folder) {
                (true, _) => {}
                (false, true) => fs::create_dir(path)?,
                (false, false) => drop(File::create(path)?),
            }
            sys::attach(mount.as_fd(), path)
        }
    }
}
