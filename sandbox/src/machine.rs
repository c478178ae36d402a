//! What this machine offers the sandbox, and how to fix what it lacks.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use schemars::JsonSchema;
use serde::Serialize;

use crate::error::Step;
use crate::{Enforcer, Support, Tier};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Shortfall {
    pub problem: String,
    pub fix: String,
}

const PROFILE_PLACE: &str = "/etc/apparmor.d/shipmoor";

/// The host's settings that explain a refusal.
#[derive(Clone, Copy, Debug, Default)]
pub struct Host {
    /// AppArmor lets only programs with a profile use user namespaces.
    pub restricts_namespaces: bool,
    namespaces_are_off: bool,
    is_container: bool,
}

impl Host {
    /// Reads the settings of this machine.
    pub fn read() -> Self {
        let is = |setting: &str, value| {
            fs::read_to_string(Path::new("/proc/sys").join(setting))
                .is_ok_and(|found| found.trim() == value)
        };
        Self {
            restricts_namespaces: is("kernel/apparmor_restrict_unprivileged_userns", "1"),
            namespaces_are_off: is("kernel/unprivileged_userns_clone", "0")
                || is("user/max_user_namespaces", "0"),
            is_container: ["/.dockerenv", "/run/.containerenv"]
                .iter()
                .any(|mark| Path::new(mark).exists()),
        }
    }

    /// Each way in which `support` falls short of the best sandbox, with its fix.
    pub fn shortfalls(self, support: &Support) -> Vec<Shortfall> {
        let mut shortfalls = Vec::new();
        let mut add = |problem: String, fix: &str| {
            shortfalls.push(Shortfall {
                problem,
                fix: fix.to_owned(),
            })
        };
        for (tier, reason) in &support.refused {
            match tier {
                Tier::Overlay if support.tier == Tier::Bind => add(
                    format!("no copy-on-write, so dependency folders are copied ({reason})"),
                    "set SHIPMOOR_CACHE_DIR to a folder on ext4, XFS or Btrfs outside the \
                     repository, and mount nothing inside the repository",
                ),
                Tier::Bind => add(
                    format!("no namespaces ({reason})"),
                    self.fix_for_namespaces(),
                ),
                Tier::Landlock => add(
                    format!("no Landlock either, so nothing can be run ({reason})"),
                    "use Linux 6.2 or later, with `landlock` among the boot parameter `lsm=`, \
                     and kernel.yama.ptrace_scope at most 1",
                ),
                _ => {}
            }
        }
        if support.tier != Tier::None && support.limits == Enforcer::Rlimit {
            add(
                "no control group: memory and processes are polled, so a run can briefly pass its \
                 limits"
                    .to_owned(),
                "run in a systemd login session (`loginctl enable-linger` gives a service account \
                 one)",
            );
        }
        shortfalls
    }

    fn fix_for_namespaces(self) -> &'static str {
        match self {
            _ if !cfg!(target_os = "linux") => "run Shipmoor in a Linux virtual machine",
            Self {
                is_container: true, ..
            } => {
                "start the container with `--security-opt seccomp=unconfined \
                 --security-opt apparmor=unconfined --security-opt systempaths=unconfined`"
            }
            Self {
                restricts_namespaces: true,
                ..
            } => {
                "run `sudo \"$(command -v shipmoor)\" doctor --fix`, which installs an AppArmor \
                 profile"
            }
            Self {
                namespaces_are_off: true,
                ..
            } => {
                "run `sudo sysctl user.max_user_namespaces=15000`, and on Debian also \
                 `sudo sysctl kernel.unprivileged_userns_clone=1`"
            }
            _ => "use Linux 5.12 or later, and let this user create user namespaces",
        }
    }
}

/// Writes and loads the AppArmor `template`, made out for the program at `exe`. Gives the file's
/// path.
pub fn install_profile(template: &str, exe: &Path) -> io::Result<&'static str> {
    fs::write(PROFILE_PLACE, profile_for(template, exe)?)
        .step(|| format!("write {PROFILE_PLACE}"))?;
    let parser = which::which_in("apparmor_parser", Some("/usr/sbin:/sbin"), "/")
        .step(|| "find apparmor_parser")?;
    let loaded = Command::new(parser)
        .args(["--replace", PROFILE_PLACE])
        .output()?;
    if !loaded.status.success() {
        // A profile that does not load would fail the AppArmor service at every boot.
        fs::remove_file(PROFILE_PLACE)?;
        return Err(String::from_utf8_lossy(&loaded.stderr)).step(|| "load the profile");
    }
    Ok(PROFILE_PLACE)
}

fn profile_for(template: &str, exe: &Path) -> io::Result<String> {
    // AppArmor reads these as a pattern, which would give the right to other programs too.
    let is_plain = |path: &&str| {
        !path.contains(|letter: char| letter.is_control() || "\"\\*?[]{}^@".contains(letter))
    };
    let path = exe
        .to_str()
        .filter(is_plain)
        .ok_or("move it to a path without quotes or wildcards");
    Ok(template.replace(
        "/usr/local/bin/shipmoor",
        path.step(|| format!("name {} in a profile", exe.display()))?,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fix_for_namespaces_follows_their_cause() {
        let refused = [Tier::Overlay, Tier::Bind]
            .map(|tier| (tier, "refused".to_owned()))
            .into();
        let support = Support {
            tier: Tier::Landlock,
            limits: Enforcer::Cgroup,
            landlock_abi: 4,
            refused,
        };
        for (host, fix) in [
            (
                Host {
                    restricts_namespaces: true,
                    ..Host::default()
                },
                "doctor --fix",
            ),
            (
                Host {
                    is_container: true,
                    restricts_namespaces: true,
                    ..Host::default()
                },
                "--security-opt",
            ),
            (
                Host {
                    namespaces_are_off: true,
                    ..Host::default()
                },
                "sysctl",
            ),
        ] {
            let shortfalls = host.shortfalls(&support);
            assert!(
                matches!(&shortfalls[..], [only] if only.fix.contains(fix)),
                "{shortfalls:?}"
            );
        }
    }

    #[test]
    fn a_profile_names_one_program_alone() {
        let template = "profile shipmoor \"/usr/local/bin/shipmoor\" {}";
        assert_eq!(
            profile_for(template, Path::new("/my tools/s")).unwrap(),
            "profile shipmoor \"/my tools/s\" {}"
        );
        assert!(profile_for(template, Path::new("/home/*/shipmoor")).is_err());
    }
}
