//! Which suites a change calls for. They come from the base, so a change cannot drop or replace its own.

use shipmoor_core::change::Change;
use shipmoor_core::config::{Loaded, RunnerKind};
use shipmoor_core::mask::Masked;
use shipmoor_core::masked;
use shipmoor_runner::{Suite, detect};

use super::Found;
use crate::error::{Error, Result};
use crate::intent::{Check, Intent};
use crate::report::{Effect, ProblemKind};

pub(crate) struct Suites {
    pub(super) due: Vec<Suite>,
    /// Called for, but not among those named with `--suite`.
    left_out: Vec<Suite>,
    /// None of their `paths` changed.
    idle: Vec<Suite>,
}

impl Suites {
    pub(crate) fn choose(change: &Change, loaded: &Loaded, named: &[String]) -> Result<Self> {
        let configured = &loaded.config.tests.suites;
        let all = if configured.is_empty() {
            detected(change)?
        } else {
            Suite::all(configured, &loaded.folder, &change.base())?
        };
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
        let (called, idle): (Vec<_>, _) = all
            .into_iter()
            .partition(|suite| named.contains(&suite.name) || suite.is_due(changed()));
        let (due, left_out) = called
            .into_iter()
            .partition(|suite| named.is_empty() || named.contains(&suite.name));
        Ok(Self {
            due,
            left_out,
            idle,
        })
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Suite> {
        self.due.iter().chain(&self.left_out).chain(&self.idle)
    }

    pub(super) fn are_all_run(&self) -> bool {
        self.left_out.is_empty() && self.idle.is_empty()
    }

    /// Reports the suites that did not run, and the lack of any.
    pub(super) fn account(
        &self,
        change: &Change,
        intent: &Intent,
        found: &mut Vec<Found>,
        notes: &mut Vec<Masked>,
    ) -> Result<()> {
        let list = |suites: &[Suite]| {
            Masked::join(
                suites.iter().map(|suite| Masked::identifier(&suite.name)),
                ", ",
            )
        };
        if !self.left_out.is_empty() {
            let message = masked!("--suite left out {}", list(&self.left_out));
            found.push(Found::new(
                ProblemKind::PartialSuite,
                Effect::Gap,
                message,
                "Run without --suite before you merge.".into(),
            ));
        }
        if !self.idle.is_empty() {
            notes.push(masked!(
                "not run, because none of their `paths` changed: {}",
                list(&self.idle)
            ));
        }
        if self.all().next().is_some() {
            return Ok(());
        }
        let next = "Add a test, or run `shipmoor init` and name your test command under tests.suites in .shipmoor.yaml.".into();
        let mut checks = intent
            .criteria
            .iter()
            .flat_map(|criterion| &criterion.checks);
        if !checks.any(|check| matches!(check, Check::Command { .. })) {
            found.push(Found::not_run(
                "no tests were found in this repository".into(),
                next,
            ));
        } else if change
            .base()
            .paths()?
            .iter()
            .any(|path| shipmoor_runner::looks_like_a_test(path))
        {
            let message =
                "there are test files but no known runner, so only the declared commands ran"
                    .into();
            found.push(Found::new(
                ProblemKind::PartialSuite,
                Effect::Gap,
                message,
                next,
            ));
        } else {
            notes.push("no test suite was found, so only the declared commands ran".into());
        }
        Ok(())
    }
}

/// Base's suites, and those that the change brings to a language or folder that had none.
fn detected(change: &Change) -> Result<Vec<Suite>> {
    let (base, head) = (change.base(), change.head());
    // A path that holds no project of its own is a part of the one above it.
    for scope in std::path::Path::new(&change.scope)
        .ancestors()
        .map(|scope| scope.to_string_lossy())
    {
        let mut configs = detect(&base, &scope)?;
        let adds_a_file = change
            .files
            .iter()
            .any(|file| file.old.is_none() || file.renamed_from.is_some());
        if adds_a_file || configs.is_empty() {
            for config in detect(&head, &scope)? {
                if !configs.iter().any(|known| {
                    known.dir == config.dir && language(known.runner) == language(config.runner)
                }) {
                    configs.push(config);
                }
            }
        }
        if !configs.is_empty() {
            return Ok(Suite::all(&configs, &scope, &base)?);
        }
    }
    Ok(Vec::new())
}

fn language(runner: RunnerKind) -> &'static str {
    match runner {
        RunnerKind::Pytest | RunnerKind::Unittest => "python",
        RunnerKind::Cargo | RunnerKind::Nextest => "rust",
        RunnerKind::Go => "go",
        RunnerKind::Node
        | RunnerKind::Jest
        | RunnerKind::Vitest
        | RunnerKind::Junit
        | RunnerKind::Command => "other",
    }
}
