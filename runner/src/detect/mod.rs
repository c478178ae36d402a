//! Finds a project's suites from its files alone.

mod compiled;
mod javascript;
pub(crate) mod make;
mod python;
mod rust;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use shipmoor_core::Result;
use shipmoor_core::config::{RunnerKind, SuiteConfig};
use shipmoor_core::files::{self, Files};

use crate::layout::{self, ancestors, file_name, parent};

/// Projects beneath these folders are samples or other people's.
const NOT_OURS: [&str; 12] = [
    "node_modules",
    "vendor",
    "third_party",
    "examples",
    "example",
    "fixtures",
    "testdata",
    "docs",
    "fuzz",
    "templates",
    "benchmarks",
    "site-packages",
];

pub(crate) fn is_ours(path: &str) -> bool {
    !layout::in_folder(path, &NOT_OURS)
}

/// The suites in `scope`, each with its `dir` from there.
pub fn detect(tree: &Files, scope: &str) -> Result<Vec<SuiteConfig>> {
    let mut paths = tree.paths()?;
    paths.retain(|path| files::is_within(path, scope) && path != scope);
    let paths: Vec<_> = paths
        .iter()
        .map(|path| path[scope.len()..].trim_start_matches('/'))
        .collect();
    let project = Project {
        tree,
        scope,
        paths: paths.iter().copied().filter(|it| is_ours(it)).collect(),
    };
    let mut suites = [
        project.python(),
        project.rust(),
        project.go(),
        project.javascript(),
        project.jvm(&paths),
        project.cmake(),
    ]
    .concat();
    for suite in &mut suites {
        suite.env.extend(project.test_variables(suite));
    }
    if suites.is_empty() && project.test_recipe("").is_some() {
        suites.push(suite(RunnerKind::Command, "", Some("make test".to_owned())));
    }
    Ok(suites)
}

struct Project<'a> {
    tree: &'a Files,
    scope: &'a str,
    paths: BTreeSet<&'a str>,
}

impl Project<'_> {
    fn read(&self, path: &str) -> String {
        let content = self.tree.read(&files::join(self.scope, path)).ok();
        content
            .and_then(|content| content.text())
            .unwrap_or_default()
    }

    fn has(&self, folder: &str, name: &str) -> bool {
        self.paths.contains(files::join(folder, name).as_str())
    }

    fn beneath<'s>(&'s self, folder: &'s str) -> impl Iterator<Item = &'s str> {
        self.paths
            .iter()
            .copied()
            .filter(move |path| files::is_within(path, folder))
    }

    fn folders_with<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s str> {
        self.beneath("")
            .filter(move |path| file_name(path) == name && !layout::in_test_folder(path))
            .map(parent)
    }

    fn go(&self) -> Vec<SuiteConfig> {
        // A module in a test folder counts too, since `./...` above it leaves it out.
        let manifests = self.beneath("").filter(|path| file_name(path) == "go.mod");
        let modules: BTreeSet<_> = manifests.map(parent).collect();
        let tests = self.beneath("").filter(|path| path.ends_with("_test.go"));
        let tested: BTreeSet<_> = tests
            .filter_map(|path| ancestors(path).find(|folder| modules.contains(folder)))
            .collect();
        let describe = |folder| {
            let command = self.go_tags(folder).map(|tags| format!("go test {tags}"));
            let mut suite = suite(RunnerKind::Go, folder, command);
            // End-to-end tests need a deployment, and must not stop changes elsewhere for want of one.
            if layout::in_folder(&files::join(folder, "go.mod"), &["e2e"]) {
                suite.paths = vec![folder.to_owned()];
            }
            suite
        };
        tested.into_iter().map(describe).collect()
    }
}

fn outermost<'a>(folders: impl Iterator<Item = &'a str>) -> BTreeSet<&'a str> {
    let all: BTreeSet<_> = folders.collect();
    all.iter()
        .copied()
        .filter(|folder| !ancestors(folder).any(|above| all.contains(above)))
        .collect()
}

fn suite(runner: RunnerKind, dir: &str, command: Option<String>) -> SuiteConfig {
    let dir = (!dir.is_empty()).then(|| dir.to_owned());
    SuiteConfig {
        command,
        dir,
        ..SuiteConfig::of(runner)
    }
}
