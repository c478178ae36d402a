//! What the launcher can do on this machine, found by trial runs.
//!
//! Nothing less is proof: AppArmor lets a namespace be made and then refuses its use, and a
//! container may refuse only the new `/proc`.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use shipmoor_core::dirs;

use crate::folder::Temporary;
use crate::plan::{Isolation, Mount, Plan};
use crate::streams::{Excerpt, Streams};
use crate::{End, Enforcer, Launcher, Tier, platform};

/// What probing found.
#[derive(Clone, Debug)]
pub struct Support {
    pub tier: Tier,
    pub limits: Enforcer,
    /// 0 if the kernel has no Landlock.
    pub landlock_abi: u32,
    /// The tiers tried before this one, and why each failed.
    pub refused: Vec<(Tier, String)>,
}

impl Launcher {
    /// The first of `tiers` whose whole set-up works, over `work_tree` if there is one.
    pub fn probe(&self, tiers: &[Tier], work_tree: Option<&Path>) -> Support {
        let mut support = Support {
            tier: Tier::None,
            limits: Enforcer::Rlimit,
            landlock_abi: platform::landlock_abi(),
            refused: Vec::new(),
        };
        let mut wanted = Enforcer::Rlimit;
        if platform::offers_cgroup() {
            wanted = Enforcer::Cgroup;
        }
        for &tier in tiers.iter().filter(|tier| **tier != Tier::None) {
            let try_with = |limits| {
                let candidate = Support {
                    tier,
                    limits,
                    ..support.clone()
                };
                self.try_out(candidate, work_tree)
            };
            match try_with(wanted) {
                Ok(found) if found.limits == Enforcer::Rlimit && has_user_systemd() => {
                    return try_with(Enforcer::Systemd).unwrap_or(found);
                }
                Ok(found) => return found,
                Err(error) => support.refused.push((tier, error.to_string())),
            }
        }
        support
    }

    /// Sets a run up and runs nothing. Gives `candidate`, with polled limits if it got no control
    /// group.
    fn try_out(&self, mut candidate: Support, work_tree: Option<&Path>) -> io::Result<Support> {
        let mut plan = candidate.plan();
        plan.limits.timeout = Duration::from_secs(60);
        let layers;
        match (candidate.tier, work_tree) {
            (Tier::Overlay, _) => {
                layers = Temporary::within(&dirs::cache().map_err(io::Error::other)?)?;
                plan.mounts.push(trial_overlay(&layers, work_tree)?);
            }
            // In a user namespace, root can no longer pass through another user's home.
            (Tier::Bind, Some(live)) => {
                let mount = Mount::Read(live.to_owned());
                plan.mounts.push((live.to_owned(), mount));
            }
            _ => {}
        }
        let report = self.execute(&plan, Streams::to(&mut Excerpt::default()));
        if !report.in_cgroup {
            candidate.limits = Enforcer::Rlimit;
        }
        match report.end {
            End::Exited(0) => Ok(candidate),
            End::SetupFailed(reason) => Err(io::Error::other(reason)),
            end => Err(io::Error::other(format!("the probe {end}"))),
        }
    }
}

/// An overlay like a workspace's, with its own layers in `folder`.
fn trial_overlay(folder: &Temporary, work_tree: Option<&Path>) -> io::Result<(PathBuf, Mount)> {
    let live = work_tree.map_or_else(|| folder.empty("live"), fs::canonicalize)?;
    let layers = Mount::Layers {
        lower: vec![folder.empty("tree")?, live.clone()],
        changes: folder.path().to_owned(),
    };
    Ok((live, layers))
}

impl Support {
    pub(crate) fn plan(&self) -> Plan {
        let isolation = match self.tier {
            Tier::Landlock => Isolation::Landlock,
            _ => Isolation::Namespaces,
        };
        Plan {
            landlock_abi: self.landlock_abi,
            ..Plan::new(isolation, self.limits)
        }
    }

    /// Why nothing can be run, where there is no tier.
    pub(crate) fn refusal(&self) -> End {
        let refused = self.refused.iter();
        let reasons: Vec<_> = refused
            .map(|(tier, why)| format!("{tier}: {why}"))
            .collect();
        End::SetupFailed(format!(
            "no sandbox works here ({}); run `shipmoor doctor`",
            reasons.join("; ")
        ))
    }

    /// Each way in which this falls short of the best, apart from the limits.
    pub(crate) fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for (tier, reason) in &self.refused {
            notes.push(format!("the {tier} tier does not work here: {reason}"));
        }
        if matches!(self.tier, Tier::Overlay | Tier::Bind) && self.landlock_abi < 3 {
            let note = "the kernel has no usable Landlock, so namespaces and seccomp stand alone";
            notes.push(note.to_owned());
        }
        notes
    }
}

fn has_user_systemd() -> bool {
    let runtime = env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from);
    runtime.is_some_and(|folder| folder.join("systemd/private").exists())
        && which::which("systemd-run").is_ok()
}
