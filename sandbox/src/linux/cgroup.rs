//! A control group for one run, on v1 or v2: always a child of our own, with each limit read back.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{fs, io, process};

use cgroups_rs::CgroupPid;
use cgroups_rs::fs::memory::MemController;
use cgroups_rs::fs::pid::PidController;
use cgroups_rs::fs::{Controller, MaxValue, hierarchies};
use nix::unistd::{AccessFlags, access};

use crate::error::Step;
use crate::folder::LockedDir;
use crate::{End, Limits};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub(super) struct Cgroup {
    memory: MemController,
    pids: PidController,
    /// One a hierarchy.
    folders: Vec<Group>,
}

struct Group(LockedDir);

impl Group {
    fn beneath(parent: &Path) -> io::Result<Self> {
        LockedDir::fresh(parent, |abandoned| drop(fs::remove_dir(abandoned))).map(Self)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        fs::remove_dir(self.0.path()).ok();
    }
}

impl Cgroup {
    pub(super) fn create(limits: &Limits) -> Result<Self> {
        let is_v2 = hierarchies::is_cgroup2_unified_mode();
        let parents = own_groups()?;
        if is_v2 && !hands_down(&parents[0]) {
            make_way(&parents[0])?;
        }
        let folders = parents
            .iter()
            .map(|parent| Group::beneath(parent))
            .collect::<io::Result<Vec<_>>>()?;
        let [memory, pids] = [0, folders.len() - 1].map(|index| folders[index].0.path().to_owned());
        let cgroup = Self {
            memory: MemController::new(memory.clone(), memory, is_v2),
            pids: PidController::new(pids.clone(), pids, is_v2),
            folders,
        };
        cgroup.limit(limits)?;
        Ok(cgroup)
    }

    fn limit(&self, limits: &Limits) -> Result<()> {
        // The kernel's own ceiling. Init takes one.
        let pids = MaxValue::Value(limits.pids.saturating_add(1).min(1 << 22) as i64);
        let bytes = i64::try_from(limits.memory)?;
        self.pids.set_pid_max(pids)?;
        self.memory.set_limit(bytes)?;
        // Swap is not always accounted for. v1 counts it together with memory, and v2 apart.
        self.memory
            .set_memswap_limit(if self.memory.v2() { 0 } else { bytes })
            .ok();
        let in_force = self.read(if self.memory.v2() {
            "memory.max"
        } else {
            "memory.limit_in_bytes"
        });
        if self.pids.get_pid_max()? != pids || in_force.trim().parse::<i64>()? > bytes {
            return Err("a limit did not hold".into());
        }
        Ok(())
    }

    /// Moves this process, which must have one thread, into the group.
    pub(super) fn join(&self) -> io::Result<()> {
        let this = CgroupPid::from(0);
        let joined = if self.memory.v2() {
            self.memory.add_task_by_tgid(&this)
        } else {
            // Moving a whole process waits on a lock over all of the machine's; moving one's own
            // thread does not.
            self.memory
                .add_task(&this)
                .and_then(|()| self.pids.add_task(&this))
        };
        joined.step(|| "join the control group")
    }

    pub(super) fn limit_reached(&self) -> Option<End> {
        let events = self.read(if self.memory.v2() {
            "memory.events"
        } else {
            "memory.oom_control"
        });
        if events
            .lines()
            .filter_map(|line| line.strip_prefix("oom_kill "))
            .any(|count| count != "0")
        {
            return Some(End::OutOfMemory);
        }
        self.pids
            .get_pid_events()
            .is_ok_and(|refused| refused > 0)
            .then_some(End::OutOfPids)
    }

    fn read(&self, memory_file: &str) -> String {
        fs::read_to_string(self.folders[0].0.path().join(memory_file)).unwrap_or_default()
    }
}

/// Whether a launcher that we start has any hope of making a group.
pub(crate) fn offers_cgroup() -> bool {
    let is_open = |own: &PathBuf| {
        access(own, AccessFlags::W_OK).is_ok()
            && (!hierarchies::is_cgroup2_unified_mode() || hands_down(own))
    };
    own_groups().is_ok_and(|groups| groups.iter().all(is_open))
}

/// One a hierarchy, that of memory first.
fn own_groups() -> Result<Vec<PathBuf>> {
    if hierarchies::is_cgroup2_unified_mode() {
        return Ok(vec![
            Path::new("/sys/fs/cgroup").join(own_path("")?.strip_prefix("/")?),
        ]);
    }
    let mounts = hierarchies::mountinfo_self();
    let own = |controller| {
        let mount = mounts
            .iter()
            .find(|mount| mount.super_opts.iter().any(|name| name == controller));
        let mount = mount.ok_or("not mounted")?;
        Ok(mount
            .mount_point
            .join(own_path(controller)?.strip_prefix(&mount.mount_root)?))
    };
    ["memory", "pids"].into_iter().map(own).collect()
}

/// Our own group's path in the hierarchy of `controller`; the unified one has no name.
fn own_path(controller: &str) -> Result<PathBuf> {
    let table = fs::read_to_string("/proc/self/cgroup")?;
    let path = table.lines().find_map(|line| {
        let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
        controllers
            .split(',')
            .any(|name| name == controller)
            .then_some(path)
    });
    Ok(path.ok_or("no such hierarchy")?.into())
}

fn hands_down(group: &Path) -> bool {
    let handed_down = fs::read_to_string(group.join("cgroup.subtree_control")).unwrap_or_default();
    ["memory", "pids"]
        .iter()
        .all(|wanted| handed_down.split_whitespace().any(|name| name == *wanted))
}

/// Lets our own v2 group hand controllers down. Only the root may do so while it holds processes.
fn make_way(own: &Path) -> Result<()> {
    if fs::read_to_string(own.join("cgroup.procs"))?.trim() != process::id().to_string() {
        return Err("our group holds other processes".into());
    }
    // This is a scope that systemd made for us, and removes with all beneath it when we exit.
    fs::create_dir(own.join("launcher"))?;
    fs::write(own.join("launcher/cgroup.procs"), "0")?;
    fs::write(own.join("cgroup.subtree_control"), "+memory +pids")?;
    Ok(())
}
