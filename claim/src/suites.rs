//! Which suites a change calls for.

mod known;

use std::collections::BTreeMap;

use shipmoor_core::change::Change;
use shipmoor_core::config::{Loaded, SandboxNetwork};
use shipmoor_core::{escape, files};
use shipmoor_runner::{BuildCheck, DeclaredCommand, Suite, UnrunStep};

use self::known::Known;
use crate::Options;
use crate::error::{Error, Result};

pub(crate) struct Suites {
    pub(crate) unrun_step: Option<UnrunStep>,
    pub(crate) due: Vec<Suite>,
    /// Called for, but not among those named with `--suite`.
    pub(crate) left_out: Vec<Suite>,
    /// Nothing that they test has changed.
    pub(crate) idle: Vec<Suite>,
    /// The change moves or deletes their projects, or gives their tests to another runner.
    pub(crate) gone: Vec<Suite>,
    /// By the command that runs each from `command_dir`.
    pub(crate) build_checks: BTreeMap<String, BuildCheck>,
    /// The folder that declared commands start in.
    pub(crate) command_dir: String,
    /// The config key through which runs reach servers that outlive them.
    pub(crate) shared_network: Option<&'static str>,
}

impl Suites {
    pub(crate) fn choose(change: &Change, loaded: &Loaded, options: &Options) -> Result<Self> {
        let named = &options.suites;
        let Known {
            current: mut all,
            gone,
        } = Known::of(change, loaded)?;
        for suite in &mut all {
            suite.learn_roles(&change.files, &change.head());
        }
        if let Some(name) = named
            .iter()
            .find(|name| all.iter().all(|suite| suite.name != **name))
        {
            let known = all.into_iter().map(|suite| suite.name).collect();
            return Err(Error::Unknown {
                what: "suite",
                name: name.clone(),
                known,
            });
        }
        let changed = || {
            change
                .files
                .iter()
                .flat_map(|file| [file.path.as_str(), file.old_path()])
        };
        let (base, head) = (change.base(), change.head());
        let (called, idle): (Vec<_>, _) = all
            .into_iter()
            .partition(|suite| named.contains(&suite.name) || suite.is_due(changed()));
        let (due, left_out): (Vec<_>, _) = called
            .into_iter()
            .partition(|suite| named.is_empty() || named.contains(&suite.name));
        let is_folder = change.repo.root().join(&change.scope).is_dir();
        let sandbox = &loaded.config.sandbox;
        let shared_network = if sandbox.network == SandboxNetwork::Host {
            Some("sandbox.network")
        } else {
            (!sandbox.forward.is_empty()).then_some("sandbox.forward")
        };
        let command_dir = if is_folder { &change.scope } else { "" };
        let changed = Vec::from_iter(changed());
        let trees = [&base, &head];
        let is_detected = loaded.config.tests.suites.is_empty();
        let mut checks = BuildCheck::of_go_modules(trees, &changed);
        checks.retain(|it| named.is_empty() && files::is_within(&it.dir, command_dir));
        for suite in &due {
            checks.extend(BuildCheck::of_types(suite, trees, &changed));
            checks.extend(BuildCheck::of_vet(suite, &changed));
            let is_private = shared_network.is_none();
            checks.extend(BuildCheck::of_migrations(
                suite, trees, &changed, is_private,
            ));
            if is_detected {
                checks.extend(BuildCheck::of_scripts(suite, trees));
            }
            if is_detected && !options.affected {
                checks.extend(BuildCheck::of_stricter_tests(suite, trees));
            }
        }
        // A script that the change edits no longer checks what it did.
        let unedited = Vec::from_iter(checks.iter().filter(|it| !it.starts_one_of(&changed)));
        let mut detected = due.iter().filter(|_| is_detected);
        let unrun_step = detected.find_map(|suite| {
            trees
                .iter()
                .find_map(|tree| suite.unrun_step(tree, &unedited))
        });
        let by_command = |check| (started_in(command_dir, &check), check);
        Ok(Self {
            unrun_step,
            shared_network,
            build_checks: checks.into_iter().map(by_command).collect(),
            due,
            left_out,
            idle,
            gone,
            command_dir: command_dir.to_owned(),
        })
    }

    /// A declared command, with the suite that prepares the tree for it.
    pub(crate) fn command<'a>(&'a self, command: &'a str) -> DeclaredCommand<'a> {
        if let Some(check) = self.build_checks.get(command) {
            let mut due = self.due.iter();
            return DeclaredCommand {
                command,
                dir: &self.command_dir,
                suite: due.find(|suite| check.suite.as_ref() == Some(&suite.name)),
            };
        }
        let called_for = self.due.iter().chain(&self.left_out);
        DeclaredCommand::among(command, &self.command_dir, called_for)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Suite> {
        self.due.iter().chain(&self.left_out).chain(&self.idle)
    }
}

/// The command line that runs `check` from `folder`.
fn started_in(folder: &str, check: &BuildCheck) -> String {
    escape::shell_in(&files::relative(folder, &check.dir), &check.command)
}

/// Every suite that a check of `change` may run: the configured ones, or else those detected.
pub fn all(change: &Change, loaded: &Loaded) -> Result<Vec<Suite>> {
    Ok(Known::of(change, loaded)?.current)
}
