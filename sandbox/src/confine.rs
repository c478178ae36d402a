//! Runs a program that is not the repository's, such as an agent, in an empty folder.

use std::ffi::{OsStr, OsString};
use std::io;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use shipmoor_core::limits;

use crate::folder::Temporary;
use crate::mount_table::MountTable;
use crate::plan::{Environment, Isolation, Mount, NetworkPolicy, Plan};
use crate::streams::{Excerpt, Streams};
use crate::toolchain::Toolchains;
use crate::{End, Enforcer, Launcher, Tier};

/// Where `read`, `write` and `hide` nest, the deepest path decides; on the same path, the widest.
/// Paths that do not exist are passed over.
#[derive(Clone)]
pub struct Confined {
    pub argv: Vec<String>,
    /// The whole environment. `TMPDIR` and `PWD` are set on top of it.
    pub env: Vec<(OsString, OsString)>,
    pub stdin: Vec<u8>,
    /// Readable beside the system's folders, the toolchains on `PATH` and the program's own
    /// install.
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub hide: Vec<PathBuf>,
    /// All but `/tmp`, `/run` and what is hidden.
    pub read_everything: bool,
    pub network: Network,
    /// Ports on the host's loopback that stay reachable when the network is not the host's.
    pub forward: Vec<u16>,
    pub timeout: Duration,
    /// Past this many bytes on stdout the run ends as [`End::TooMuchOutput`].
    pub stdout_limit: u64,
    /// Once set, the run ends as [`End::Cancelled`].
    pub cancel: Option<Arc<AtomicBool>>,
}

/// The network that a confined program gets.
#[derive(Clone)]
pub enum Network {
    Host,
    Off,
    /// The only way out is a proxy, which `HTTPS_PROXY` and its kin are set to name. Each
    /// connection to it is handed to the callback, blocking, on a thread of its own.
    Proxy(Arc<dyn Fn(TcpStream) + Send + Sync>),
}

/// How a confined program ended, and what it printed.
#[derive(Clone, Debug)]
pub struct ConfinedOutcome {
    pub end: End,
    pub stdout: Vec<u8>,
    /// The head and tail of stderr.
    pub stderr: String,
    /// Whether the program was really held to the network asked for.
    pub network_enforced: bool,
}

/// Runs `program` on the strongest tier that works here. With none, nothing is run.
pub fn confine(launcher: &Launcher, program: &Confined) -> ConfinedOutcome {
    let support = launcher.for_programs();
    if support.tier == Tier::None {
        return ConfinedOutcome {
            end: support.refusal(),
            stdout: Vec::new(),
            stderr: String::new(),
            network_enforced: false,
        };
    }
    ConfinedOutcome {
        network_enforced: true,
        ..program.run(launcher, support.plan())
    }
}

/// The same run with every path and the network open. Time and output stay bounded, and no process
/// is left.
pub fn unconfined(launcher: &Launcher, program: &Confined) -> ConfinedOutcome {
    let open = Confined {
        network: Network::Host,
        ..program.clone()
    };
    open.run(launcher, Plan::new(Isolation::Unconfined, Enforcer::Rlimit))
}

impl Confined {
    pub fn new<S: Into<String>>(argv: impl IntoIterator<Item = S>) -> Self {
        Self {
            argv: argv.into_iter().map(Into::into).collect(),
            env: Vec::new(),
            stdin: Vec::new(),
            read: Vec::new(),
            write: Vec::new(),
            hide: Vec::new(),
            read_everything: false,
            network: Network::Off,
            forward: Vec::new(),
            timeout: Duration::from_secs(600),
            stdout_limit: limits::AGENT_ANSWER_BYTES,
            cancel: None,
        }
    }

    fn run(&self, launcher: &Launcher, plan: Plan) -> ConfinedOutcome {
        let mut stdout = Vec::new();
        let mut stderr = Excerpt::default();
        let streams = Streams {
            stdin: Some(&self.stdin),
            stdout: Some(&mut stdout),
            stdout_limit: self.stdout_limit,
            stderr: &mut stderr,
            proxy: if let Network::Proxy(handler) = &self.network {
                Some(Arc::clone(handler))
            } else {
                None
            },
            cancel: self.cancel.as_deref(),
            lock: None,
        };
        let report = Temporary::new().and_then(|private| {
            Ok(launcher.execute(&self.complete(plan, &private, launcher)?, streams))
        });
        let end = report.map_or_else(
            |error| End::SetupFailed(error.to_string()),
            |report| report.end,
        );
        ConfinedOutcome {
            end,
            stdout,
            stderr: stderr.text(),
            network_enforced: false,
        }
    }

    fn complete(
        &self,
        mut plan: Plan,
        private: &Temporary,
        launcher: &Launcher,
    ) -> io::Result<Plan> {
        let program = self
            .argv
            .first()
            .ok_or_else(|| io::Error::other("the command is empty"))?;
        let dir = private.empty("empty")?;
        let mut tmp = private.empty("tmp")?;
        plan.env = Environment::from_iter(self.env.iter().cloned());
        let mut mounts = self.mount_table(
            program,
            plan.env
                .get(OsStr::new("PATH"))
                .map_or(OsStr::new(""), |path| path),
        );
        for secret in &launcher.secrets {
            mounts.hide(secret);
        }
        mounts.put(dir.clone(), Mount::Write(dir.clone()));
        let source = Mount::Write(tmp.clone());
        if plan.isolation == Isolation::Namespaces {
            tmp = "/tmp".into();
            pin_folders_above_guarded_paths(&mut mounts);
        }
        mounts.put(tmp.clone(), source);
        plan.env.extend([
            ("TMPDIR".into(), tmp.into()),
            ("PWD".into(), dir.clone().into()),
        ]);
        plan.limits.timeout = self.timeout;
        Ok(Plan {
            mounts: mounts.needed(),
            network: NetworkPolicy {
                host: matches!(self.network, Network::Host),
                proxy: matches!(self.network, Network::Proxy(_)),
                forward: self.forward.clone(),
            },
            argv: self.argv.iter().map(Into::into).collect(),
            dir,
            written: vec![private.path().to_owned()],
            leftovers: vec![private.path().to_owned()],
            ..plan
        })
    }

    fn mount_table(&self, program: &str, path: &OsStr) -> MountTable {
        let mut toolchains = Toolchains::on(path, &self.hide);
        if let Ok(program) = which::which_in(program, Some(path), "/") {
            toolchains.add_program(&program);
        }
        let mut mounts = toolchains.view;
        if self.read_everything {
            mounts.read(Path::new("/"));
        }
        for path in &self.hide {
            mounts.hide(path);
        }
        for path in &self.read {
            mounts.replace(path, Mount::Read);
        }
        for path in &self.write {
            mounts.replace(path, Mount::Write);
        }
        mounts
    }
}

/// A mount point cannot be renamed, but a folder above it can, and a new file be made in its place.
fn pin_folders_above_guarded_paths(mounts: &mut MountTable) {
    let needed = mounts.needed();
    for (path, _) in needed
        .iter()
        .filter(|(_, mount)| matches!(mount, Mount::Read(_) | Mount::Hidden))
    {
        let nearest = needed
            .iter()
            .rfind(|(above, _)| above != path && path.starts_with(above));
        if let Some((writable, Mount::Write(_))) = nearest {
            let between = path
                .ancestors()
                .skip(1)
                .take_while(|folder| folder != writable);
            for folder in between {
                mounts.put(folder.to_owned(), Mount::Write(folder.to_owned()));
            }
        }
    }
}
