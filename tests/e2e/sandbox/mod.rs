//! The sandbox, on each tier, as whoever runs the tests and (if that is root) as an unprivileged user too.

mod cache;
mod confinement;
mod docker;
mod history;
mod landlock;
mod limits;
mod machine;
mod network;
mod ordinary;
mod revision;
mod toolchains;
mod variables;
mod workspace;

use std::collections::BTreeMap;
use std::os::unix::fs::{MetadataExt, lchown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::support::{Project, Run, SHIPMOOR};

pub(crate) const TIERS: [&str; 3] = ["overlay", "bind", "landlock"];
const NOBODY: u32 = 65534;

/// A repository, a tier and a user.
pub(crate) struct Setting {
    project: Project,
    pub(crate) tier: &'static str,
    is_unprivileged: bool,
}

/// Runs `test` on each tier as each user, in a new repository with one commit of `files`.
fn everywhere(files: &[(&str, &str)], test: impl Fn(&Setting)) {
    on_each_tier(files, &test);
    if nix::unistd::geteuid().is_root() {
        TIERS
            .into_iter()
            .for_each(|tier| test(&Setting::new(files, tier, true)));
    }
}

/// For tests that need a toolchain, which may lie where only its owner can reach it.
pub(crate) fn on_each_tier(files: &[(&str, &str)], test: impl Fn(&Setting)) {
    TIERS
        .into_iter()
        .for_each(|tier| test(&Setting::new(files, tier, false)));
}

impl Setting {
    #[allow(clippy::print_stdout, reason = "a test that fails shows where it was")]
    pub(crate) fn new(files: &[(&str, &str)], tier: &'static str, is_unprivileged: bool) -> Self {
        println!("on {tier}, unprivileged: {is_unprivileged}");
        let project = Project::with(files);
        fs::create_dir(project.outside("tmp")).unwrap();
        if is_unprivileged {
            // The build folder may be closed to other users.
            let copy = project.outside("shipmoor");
            fs::hard_link(SHIPMOOR, &copy)
                .unwrap_or_else(|_| drop(Run::of(Command::new("cp").arg(SHIPMOOR).arg(copy))));
        }
        Self {
            project,
            tier,
            is_unprivileged,
        }
    }

    /// Shipmoor with these arguments, as this user.
    pub(crate) fn shipmoor(&self, args: &[&str]) -> Command {
        let mut command = self.program(if self.is_unprivileged {
            self.outside("shipmoor")
        } else {
            SHIPMOOR.into()
        });
        command.args(args).env("TMPDIR", self.outside("tmp"));
        if self.is_unprivileged {
            let paths = files_in(&self.outside(""))
                .into_iter()
                .chain([self.outside("")]);
            for path in paths.filter(|path| !path.ends_with("shipmoor") || path.is_dir()) {
                if path
                    .symlink_metadata()
                    .is_ok_and(|meta| meta.uid() != NOBODY)
                {
                    lchown(path, Some(NOBODY), Some(NOBODY)).unwrap();
                }
            }
            command
                .uid(NOBODY)
                .gid(NOBODY)
                .env("PATH", "/usr/local/bin:/usr/bin:/bin");
            command.env_remove("CARGO_HOME").env_remove("RUSTUP_HOME");
        }
        command
    }

    pub(crate) fn sandboxed(&self, flags: &[&str], argv: &[&str]) -> Command {
        self.shipmoor(
            &[
                &["sandbox", "run", "--sandbox", self.tier],
                flags,
                &["--"],
                argv,
            ]
            .concat(),
        )
    }

    fn sh(&self, flags: &[&str], script: &str) -> Run {
        Run::of(&mut self.sandboxed(flags, &["sh", "-ec", script]))
    }

    fn python(&self, flags: &[&str], program: &str) -> Run {
        Run::of(&mut self.sandboxed(flags, &["python3", "-c", program]))
    }

    /// A config file outside the repository, for `--config`.
    fn config(&self, sandbox: &str) -> String {
        self.write(self.outside("config.yaml"), format!("sandbox: {sandbox}\n"))
            .display()
            .to_string()
    }

    fn has_namespaces(&self) -> bool {
        self.tier != "landlock"
    }

    pub(crate) fn cache(&self) -> PathBuf {
        self.home().join(".cache/shipmoor")
    }

    /// Everything in the work tree and `.git`, with its content, mode and modification time.
    pub(crate) fn fingerprint(&self) -> BTreeMap<PathBuf, (Vec<u8>, u32, i64, i64)> {
        let describe = |path: PathBuf| {
            let (meta, bytes) = (
                path.symlink_metadata().unwrap(),
                fs::read(&path).unwrap_or_default(),
            );
            (path, (bytes, meta.mode(), meta.mtime(), meta.mtime_nsec()))
        };
        files_in(&self.root()).into_iter().map(describe).collect()
    }

    /// What runs have left in the temporary folder and the cache.
    pub(crate) fn leftovers(&self) -> Vec<PathBuf> {
        let is_a_run = |path: &PathBuf| {
            path.file_name()
                .unwrap()
                .to_string_lossy()
                .starts_with("shipmoor-run-")
        };
        files_in(&self.outside(""))
            .into_iter()
            .filter(is_a_run)
            .collect()
    }
}

impl std::ops::Deref for Setting {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

pub(crate) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let beneath = |entry: &fs::DirEntry| {
        entry
            .file_type()
            .is_ok_and(|kind| kind.is_dir())
            .then(|| files_in(&entry.path()))
    };
    entries
        .flat_map(|entry| [vec![entry.path()], beneath(&entry).unwrap_or_default()].concat())
        .collect()
}

/// A number of seconds to sleep for, by which a test can find its own processes.
fn marker() -> String {
    format!("300.{}", fastrand::u64(..1 << 40))
}

/// The `/proc` folders of the processes that are `sleep MARKER`.
fn sleepers(marker: &str) -> Vec<PathBuf> {
    let processes = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .map(|entry| entry.path());
    let wanted = format!("sleep\0{marker}\0");
    processes
        .filter(|process| {
            fs::read(process.join("cmdline")).is_ok_and(|line| line == wanted.as_bytes())
        })
        .collect()
}

#[track_caller]
pub(crate) fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}
