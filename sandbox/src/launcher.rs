//! The program that confines, and what it turns out to be able to do on this machine.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{env, fs, io};

use shipmoor_core::dirs;
use shipmoor_core::git::Repo;

use crate::folder::Temporary;
use crate::plan::{Isolation, Mount, Plan, Report};
use crate::rehearsals::Rehearsals;
use crate::streams::{Excerpt, Streams};
use crate::{End, Enforcer, Tier, platform};

/// Becomes the launcher, and never returns, if this process was started as one. Call it before any thread starts.
pub fn launch_if_asked() {
    platform::launch_if_asked();
}

/// The program that sets confinement up: one whose `main` starts with [`launch_if_asked`].
#[derive(Clone, Debug)]
pub struct Launcher {
    exe: PathBuf,
    /// Real paths of files that nothing confined may read, whatever else it is shown.
    pub(crate) secrets: Vec<PathBuf>,
    for_programs: Arc<OnceLock<Support>>,
    rehearsals: Option<Arc<Rehearsals>>,
    ahead: Arc<Mutex<Option<platform::Waiting>>>,
}

/// What probing found.
#[derive(Clone, Debug)]
pub struct Support {
    pub tier: Tier,
    pub limits: Enforcer,
    /// 0 if the kernel has no Landlock.
    pub landlock_abi: u32,
    /// The tiers tried before this one, and why each failed.
    pub refused: Vec<(Tier, String)>,
    /// Whether this is known only from an earlier rehearsal.
    pub(crate) is_remembered: bool,
}

impl Launcher {
    pub fn new(exe: PathBuf) -> Self {
        Self {
            exe,
            secrets: Vec::new(),
            for_programs: Arc::default(),
            rehearsals: None,
            ahead: Arc::default(),
        }
    }

    /// This very program, even if its file is replaced while it runs.
    pub fn current() -> Self {
        Self::new("/proc/self/exe".into())
    }

    /// Keeps these files from every test and confined program, even in a folder that it is shown.
    #[must_use]
    pub fn hiding(mut self, files: impl IntoIterator<Item = PathBuf>) -> Self {
        self.secrets.extend(
            files
                .into_iter()
                .filter_map(|file| file.canonicalize().ok()),
        );
        self
    }

    /// Starts the process for the next attached run now, so that it loads while the caller reads the repository.
    #[must_use]
    pub fn started_ahead(self) -> Self {
        let waiting = platform::start(&self.exe, Enforcer::Cgroup, true).ok();
        Self {
            ahead: Arc::new(Mutex::new(waiting)),
            ..self
        }
    }

    /// Skips each rehearsal that has worked for `repo` before. After a run, ask [`Self::was_misled`].
    #[must_use]
    pub fn remembering(self, repo: &Repo) -> Self {
        Self {
            rehearsals: Some(Arc::new(Rehearsals::within(repo.cache_dir().to_owned()))),
            ..self
        }
    }

    /// Whether a remembered set-up failed before the command began. It can be run anew, by a launcher that probes.
    pub fn was_misled(&self) -> bool {
        self.rehearsals
            .as_deref()
            .is_some_and(Rehearsals::have_misled)
    }

    /// The strongest tier that [`crate::confine`] can use here. Probed once.
    pub fn tier(&self) -> Tier {
        self.for_programs().tier
    }

    /// A program gets no tree, so `overlay` has nothing to add to `bind`.
    pub(crate) fn for_programs(&self) -> &Support {
        self.for_programs.get_or_init(|| {
            let is_forced =
                env::var("SHIPMOOR_SANDBOX").is_ok_and(|name| name.parse() == Ok(Tier::Landlock));
            self.probe(&Tier::ALL[if is_forced { 2 } else { 1 }..], None)
        })
    }

    /// The first of `tiers` whose whole set-up works, over `work_tree` if there is one.
    ///
    /// Nothing less is proof: AppArmor lets a namespace be made and then refuses its use, and a container may
    /// refuse only the new `/proc`.
    pub fn probe(&self, tiers: &[Tier], work_tree: Option<&Path>) -> Support {
        let mut support = Support {
            tier: Tier::None,
            limits: Enforcer::Rlimit,
            landlock_abi: platform::landlock_abi(),
            refused: Vec::new(),
            is_remembered: false,
        };
        let limits = if platform::offers_cgroup() {
            Enforcer::Cgroup
        } else {
            Enforcer::Rlimit
        };
        for &tier in tiers.iter().filter(|tier| **tier != Tier::None) {
            let candidate = Support {
                tier,
                limits,
                ..support.clone()
            };
            match self.confirm(candidate, work_tree) {
                Ok(found) if found.limits == Enforcer::Rlimit && has_user_systemd() => {
                    let scoped = Support {
                        limits: Enforcer::Systemd,
                        ..found.clone()
                    };
                    return self.confirm(scoped, work_tree).unwrap_or(found);
                }
                Ok(found) => return found,
                Err(error) => support.refused.push((tier, error.to_string())),
            }
        }
        support
    }

    /// `candidate` if it works, with polled limits if it got no control group.
    fn confirm(&self, mut candidate: Support, work_tree: Option<&Path>) -> io::Result<Support> {
        candidate.is_remembered = self
            .rehearsals
            .as_ref()
            .is_some_and(|known| known.has(&candidate));
        if !candidate.is_remembered {
            if !self.rehearse(&candidate, work_tree)? {
                candidate.limits = Enforcer::Rlimit;
            }
            self.rehearsals
                .iter()
                .for_each(|known| known.add(&candidate));
        }
        Ok(candidate)
    }

    /// Sets a run up and runs nothing. Says whether it got a control group.
    fn rehearse(&self, support: &Support, work_tree: Option<&Path>) -> io::Result<bool> {
        let mut plan = support.plan();
        plan.limits.timeout = Duration::from_secs(60);
        let layers = (support.tier == Tier::Overlay)
            .then(|| Temporary::within(&dirs::cache().map_err(io::Error::other)?))
            .transpose()?;
        if let Some(layers) = &layers {
            let live = work_tree.map_or_else(|| layers.empty("live"), fs::canonicalize)?;
            let lower = vec![layers.empty("tree")?, live.clone()];
            plan.mounts.push((
                live,
                Mount::Layers {
                    lower,
                    changes: layers.empty("changes")?,
                },
            ));
        } else if let Some(live) = work_tree.filter(|_| support.tier == Tier::Bind) {
            // In a user namespace, root can no longer pass through another user's home.
            plan.mounts
                .push((live.to_owned(), Mount::Read(live.to_owned())));
        }
        match self.execute(&plan, Streams::to(&mut Excerpt::default())) {
            Report {
                end: End::Exited(0),
                in_cgroup,
                ..
            } => Ok(in_cgroup),
            Report {
                end: End::SetupFailed(reason),
                ..
            } => Err(io::Error::other(reason)),
            Report { end, .. } => Err(io::Error::other(format!("the probe {end}"))),
        }
    }

    pub(crate) fn execute(&self, plan: &Plan, streams: Streams) -> Report {
        let splits_output = streams.stdout.is_some();
        let fits = splits_output && plan.enforcer != Enforcer::Systemd;
        let ahead = self
            .ahead
            .lock()
            .ok()
            .and_then(|mut ahead| ahead.take_if(|_| fits));
        let report = ahead
            .map_or_else(
                || platform::start(&self.exe, plan.enforcer, splits_output),
                Ok,
            )
            .and_then(|waiting| platform::execute(waiting, plan, streams))
            .unwrap_or_else(Report::failure);
        self.rehearsals
            .iter()
            .filter(|_| plan.is_unrehearsed)
            .for_each(|known| known.learn_from(&report));
        report
    }
}

impl Support {
    pub(crate) fn plan(&self) -> Plan {
        let isolation = match self.tier {
            Tier::Landlock => Isolation::Landlock,
            _ => Isolation::Namespaces,
        };
        Plan {
            is_unrehearsed: self.is_remembered,
            landlock_abi: self.landlock_abi,
            ..Plan::new(isolation, self.limits)
        }
    }

    /// Why nothing can be run, if that is so.
    pub(crate) fn refusal(&self) -> Option<End> {
        let reasons: Vec<_> = self
            .refused
            .iter()
            .map(|(tier, reason)| format!("{tier}: {reason}"))
            .collect();
        let message = format!(
            "no sandbox works here ({}); run `shipmoor doctor`",
            reasons.join("; ")
        );
        (self.tier == Tier::None).then_some(End::SetupFailed(message))
    }

    /// Each way in which this falls short of the best, apart from the limits.
    pub(crate) fn notes(&self) -> Vec<String> {
        let mut notes: Vec<_> = self
            .refused
            .iter()
            .map(|(tier, reason)| format!("the {tier} tier does not work here: {reason}"))
            .collect();
        if matches!(self.tier, Tier::Overlay | Tier::Bind) && self.landlock_abi < 3 {
            notes.push(
                "the kernel has no usable Landlock, so namespaces and seccomp stand alone"
                    .to_owned(),
            );
        }
        notes
    }
}

fn has_user_systemd() -> bool {
    let runtime = env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from);
    runtime.is_some_and(|folder| folder.join("systemd/private").exists())
        && which::which("systemd-run").is_ok()
}
