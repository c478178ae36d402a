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
        let taken_away = Vec::from_iter(change.paths_taken_away());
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
        let mut files = change.files.iter();
        let adds_a_file = files.any(|it| it.old.is_none() || it.renamed_from.is_some());
        let mut files = change.files.iter();
        let edits_settings = files.any(|it| may_hold_runner_settings(&it.path));
        // A path that holds no project of its own is a part of the one above it.
        for scope in Path::new(&scope::project(change)?).ancestors() {
            let scope = scope.to_string_lossy();
            let old = detect(&base, &scope)?;
            let new = if adds_a_file || edits_settings || old.is_empty() {
                detect(&head, &scope)?
            } else {
                old.clone()
            };
            if old.is_empty() && new.is_empty() {
                continue;
            }
            let Plan { current, gone } = Plan::between(&old, &new, edits_settings);
            let mut current = Suite::all(&current, &scope, &base)?;
            for suite in &mut current {
                let was = old.iter().find(|it| is_same_suite(it, &suite.config));
                if let Some(was) = was
                    .filter(|it| it.command != suite.config.command || it.env != suite.config.env)
                {
                    let name = Some(format!("{} as it was", suite.name));
                    let was = SuiteConfig {
                        name,
                        ..was.clone()
                    };
                    suite.former = Suite::all(&[was], &scope, &base)?.pop().map(Box::new);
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
    fn between(old: &[SuiteConfig], new: &[SuiteConfig], edits_settings: bool) -> Self {
        // One test in another style does not change a project's runner.
        let gives_way = |was: &SuiteConfig, it: &SuiteConfig| {
            (edits_settings || was.dir != it.dir)
                && is_replaceable(was.runner)
                && is_replaceable(it.runner)
        };
        let is_added = |it: &&SuiteConfig| {
            let mut rivals = old
                .iter()
                .filter(|was| was.dir == it.dir && same_language(was, it));
            rivals.all(|was| was.runner != it.runner && gives_way(was, it))
        };
        let added = Vec::from_iter(new.iter().filter(is_added));
        let mut plan = Self::default();
        for was in old {
            let takes_over = |it: &&SuiteConfig| {
                let [inner, outer] = [it, &was].map(|it| it.dir.as_deref().unwrap_or_default());
                same_language(was, it) && gives_way(was, it) && files::is_within(inner, outer)
            };
            match new.iter().find(|it| is_same_suite(it, was)) {
                Some(same) => plan.current.push(same.clone()),
                None if added.iter().any(takes_over) => plan.gone.push(was.clone()),
                None => plan.current.push(was.clone()),
            }
        }
        plan.current.extend(added.into_iter().cloned());
        plan
    }
}

fn is_same_suite(one: &SuiteConfig, other: &SuiteConfig) -> bool {
    one.dir == other.dir && one.runner == other.runner
}

fn same_language(one: &SuiteConfig, other: &SuiteConfig) -> bool {
    language(one.runner) == language(other.runner)
}

/// A bare command names no tests to hold another runner to, and nextest leaves out doctests.
fn is_replaceable(runner: RunnerKind) -> bool {
    use RunnerKind::{Cargo, Command, Junit, Nextest};
    !matches!(runner, Command | Junit | Cargo | Nextest)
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
