//! The suites of base, and what the change makes of them. It may alter how tests are run, but the
//! old way still says which tests must not get lost.

use std::path::Path;

use shipmoor_core::change::Change;
use shipmoor_core::config::{Loaded, Origin, RunnerKind, SuiteConfig};
use shipmoor_core::files;
use shipmoor_runner::{Suite, detect};

use crate::diff::scope;
use crate::diff::test_changes::may_hold_runner_settings;
use crate::error::Result;

#[derive(Default)]
pub(super) struct Known {
    pub(super) current: Vec<Suite>,
    /// The change moves or deletes their projects, or gives their tests to another runner.
    pub(super) gone: Vec<Suite>,
}

impl Known {
    pub(super) fn of(change: &Change, loaded: &Loaded) -> Result<Self> {
        let mut known = match loaded.config.tests.suites[..] {
            [] => Self::detected(change)?,
            _ => Self::configured(change, loaded)?,
        };
        let files = change.files.iter();
        let taken_away = files.filter(|it| it.new.is_none() || it.renamed_from.is_some());
        let taken_away = Vec::from_iter(taken_away.map(|file| file.old_path()));
        let head = change.head();
        let is_gone = |suite: &mut Suite| suite.is_gone_from(&head, &taken_away);
        known.gone.extend(known.current.extract_if(.., is_gone));
        Ok(known)
    }

    fn configured(change: &Change, loaded: &Loaded) -> Result<Self> {
        let mut current = Suite::all(&loaded.config.tests.suites, &loaded.folder, &change.base())?;
        let mut gone = Vec::new();
        if loaded.origin == Origin::AddedByChange {
            let detected = Self::detected(change)?;
            gone = detected.gone;
            gone.retain(|it| current.iter().all(|suite| suite.name != it.name));
            // A first config may tell a runner how to start, and may not put a bare command in its place.
            if !current.iter().any(Suite::selects) {
                let mut found = detected.current;
                found
                    .retain(|it| it.selects() && current.iter().all(|suite| suite.name != it.name));
                current.extend(found);
            }
        }
        Ok(Self { current, gone })
    }

    fn detected(change: &Change) -> Result<Self> {
        let (base, head) = (change.base(), change.head());
        let may_alter_them = change.files.iter().any(|file| {
            file.old.is_none()
                || file.renamed_from.is_some()
                || may_hold_runner_settings(&file.path)
        });
        // A path that holds no project of its own is a part of the one above it.
        for scope in Path::new(&scope::project(change)?).ancestors() {
            let scope = scope.to_string_lossy();
            let old = detect(&base, &scope)?;
            let new = if may_alter_them || old.is_empty() {
                detect(&head, &scope)?
            } else {
                old.clone()
            };
            if old.is_empty() && new.is_empty() {
                continue;
            }
            let Plan { current, gone } = Plan::between(&old, &new);
            let mut current = Suite::all(&current, &scope, &base)?;
            for suite in &mut current {
                let was = old.iter().find(|it| is_same_suite(it, &suite.config));
                if let Some(was) = was.filter(|it| it.command != suite.config.command) {
                    let mut former = Suite::all(std::slice::from_ref(was), &scope, &base)?;
                    suite.on_base = former.pop().map(Box::new);
                }
            }
            let gone = Suite::all(&gone, &scope, &base)?;
            return Ok(Self { current, gone });
        }
        Ok(Self::default())
    }
}

#[derive(Default)]
struct Plan {
    current: Vec<SuiteConfig>,
    gone: Vec<SuiteConfig>,
}

impl Plan {
    fn between(old: &[SuiteConfig], new: &[SuiteConfig]) -> Self {
        let mut added = Vec::from_iter(new.iter().cloned());
        added.retain(|it| {
            let mut rivals = old.iter().filter(|was| was.dir == it.dir);
            rivals.all(|was| was.runner != it.runner && !must_stay(was.runner, it.runner))
        });
        let mut plan = Self::default();
        for was in old {
            let successor = added.iter().find(|it| takes_over(it, was));
            match (new.iter().find(|it| is_same_suite(it, was)), successor) {
                (Some(same), _) => plan.current.push(same.clone()),
                // pytest runs unittest's tests as they are, so it can follow them itself.
                (None, Some(it)) if it.runner == RunnerKind::Pytest && it.dir == was.dir => {}
                (None, Some(_)) => plan.gone.push(was.clone()),
                (None, None) => plan.current.push(was.clone()),
            }
        }
        plan.current.extend(added);
        plan
    }
}

fn is_same_suite(one: &SuiteConfig, other: &SuiteConfig) -> bool {
    one.dir == other.dir && one.runner == other.runner
}

fn takes_over(new: &SuiteConfig, old: &SuiteConfig) -> bool {
    let [new_dir, old_dir] = [new, old].map(|it| it.dir.as_deref().unwrap_or_default());
    language(new.runner) == language(old.runner)
        && !is_opaque(new.runner)
        && files::is_within(new_dir, old_dir)
}

/// Whether the `old` runner of a folder goes on in place of the `new`, which would tell less.
fn must_stay(old: RunnerKind, new: RunnerKind) -> bool {
    language(old) == language(new) && (is_opaque(new) || language(new) == "rust")
}

fn is_opaque(runner: RunnerKind) -> bool {
    matches!(runner, RunnerKind::Command | RunnerKind::Junit)
}

fn language(runner: RunnerKind) -> &'static str {
    match runner {
        RunnerKind::Pytest | RunnerKind::Unittest => "python",
        RunnerKind::Cargo | RunnerKind::Nextest => "rust",
        RunnerKind::Go => "go",
        RunnerKind::Maven | RunnerKind::Gradle => "java",
        RunnerKind::Ctest => "c",
        RunnerKind::Node
        | RunnerKind::Mocha
        | RunnerKind::Jest
        | RunnerKind::Vitest
        | RunnerKind::Junit
        | RunnerKind::Command => "other",
    }
}
