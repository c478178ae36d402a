//! Finds a project's suites from its files alone.

mod compiled;

use std::collections::BTreeSet;

use serde_json::Value;
use shipmoor_core::config::{RunnerKind, SuiteConfig};
use shipmoor_core::files::{self, Files};
use shipmoor_core::{Result, escape};
use shipmoor_lang::files::FileKind;

use crate::layout::{self, Role, ancestors, file_name, parent};
use crate::{npm, python};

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
        paths: paths
            .iter()
            .copied()
            .filter(|path| !layout::in_folder(path, &NOT_OURS))
            .collect(),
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
    if suites.is_empty()
        && project
            .read("Makefile")
            .lines()
            .any(|line| line.starts_with("test:"))
    {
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

    fn python(&self) -> Vec<SuiteConfig> {
        let manifests = || {
            [
                "pyproject.toml",
                "setup.py",
                "setup.cfg",
                "tox.ini",
                "manage.py",
            ]
            .into_iter()
            .chain(python::PYTEST_FILES)
        };
        let is_project = |folder: &&str| {
            !layout::in_test_folder(&format!("{folder}/"))
                && manifests().any(|name| self.has(folder, name))
        };
        let homes = self
            .beneath("")
            .filter(|path| python::is_module(path))
            .map(|path| ancestors(path).find(is_project).unwrap_or(""))
            .chain(self.folders_with("pytest.ini"));
        let describe = |folder: &str| {
            let modules = || self.beneath(folder).filter(|path| python::is_module(path));
            let mut texts = manifests()
                .map(|name| self.read(&files::join(folder, name)))
                .chain(modules().map(|path| self.read(path)));
            let mentions_pytest = texts.any(|text| text.contains("pytest"));
            if !mentions_pytest
                && self
                    .read(&files::join(folder, "manage.py"))
                    .contains("django")
            {
                return suite(
                    RunnerKind::Unittest,
                    folder,
                    Some("python manage.py test".to_owned()),
                );
            }
            let expects_pytest = |path: &str| {
                let names_dependencies =
                    FileKind::of(path).is_some_and(FileKind::names_dependencies);
                file_name(path) == "conftest.py"
                    || python::PYTEST_FILES.contains(&file_name(path))
                    || names_dependencies && self.read(path).contains("pytest")
            };
            let is_unittest = !mentions_pytest
                && !self.beneath(folder).any(expects_pytest)
                && modules().all(|path| self.unittest_finds(folder, path));
            suite(
                if is_unittest {
                    RunnerKind::Unittest
                } else {
                    RunnerKind::Pytest
                },
                folder,
                None,
            )
        };
        let homes: BTreeSet<_> = homes.collect();
        let outer = outermost(homes.iter().copied());
        let is_suite = |home: &&str| outer.contains(home) || self.is_tested_apart(home);
        let homes: Vec<_> = homes.iter().copied().filter(is_suite).collect();
        let mut suites: Vec<_> = homes.iter().copied().map(describe).collect();
        for (suite, home) in suites.iter_mut().zip(&homes) {
            let inner = homes
                .iter()
                .filter(|it| *it != home && files::is_within(it, home));
            let ignored: String = inner
                .map(|inner| inner[home.len()..].trim_start_matches('/'))
                .map(|inner| format!(" --ignore={}", escape::shell(inner)))
                .collect();
            if suite.runner == RunnerKind::Pytest && !ignored.is_empty() {
                suite.command = Some(format!("pytest{ignored}"));
            }
        }
        suites
    }

    /// Whether a Python project inside another has tests of its own to run: it has its own pytest
    /// settings, or is a member of a uv workspace whose root does not list the folders to test.
    fn is_tested_apart(&self, folder: &str) -> bool {
        let manifest = |folder: &str| self.read(&files::join(folder, "pyproject.toml"));
        let is_member = ancestors(folder)
            .map(manifest)
            .any(|root| root.contains("[tool.uv.workspace]") && !root.contains("testpaths"));
        let own = manifest(folder);
        own.contains("[tool.pytest") || is_member && !own.is_empty()
    }

    /// Whether `python -m unittest`, started in `folder`, would run every test of this module.
    fn unittest_finds(&self, folder: &str, module: &str) -> bool {
        let plain_folder = ["tests", "test"]
            .map(|name| files::join(folder, name))
            .into_iter()
            .find(|tests| self.beneath(tests).next().is_some() && !self.has(tests, "__init__.py"));
        let start = plain_folder.as_deref().unwrap_or(folder);
        let is_reached = files::is_within(module, start)
            && ancestors(module)
                .take_while(|above| *above != start)
                .all(|package| self.has(package, "__init__.py"));
        let text = self.read(module);
        let is_pytest_style = |line: &str| {
            line.starts_with("def test")
                || line.starts_with("async def test")
                || line.starts_with("class Test") && !line.contains('(')
        };
        is_reached
            && file_name(module).starts_with("test")
            && (text.contains("unittest") || text.contains("TestCase"))
            && !text.lines().any(is_pytest_style)
    }

    fn rust(&self) -> Vec<SuiteConfig> {
        let describe = |folder| {
            let uses_nextest = self.has(folder, ".config/nextest.toml");
            suite(
                if uses_nextest {
                    RunnerKind::Nextest
                } else {
                    RunnerKind::Cargo
                },
                folder,
                None,
            )
        };
        outermost(self.folders_with("Cargo.toml"))
            .into_iter()
            .map(describe)
            .collect()
    }

    fn go(&self) -> Vec<SuiteConfig> {
        let modules: BTreeSet<_> = self.folders_with("go.mod").collect();
        let tests = self.beneath("").filter(|path| path.ends_with("_test.go"));
        let tested: BTreeSet<_> = tests
            .filter_map(|path| ancestors(path).find(|folder| modules.contains(folder)))
            .collect();
        tested
            .into_iter()
            .map(|folder| suite(RunnerKind::Go, folder, None))
            .collect()
    }

    fn javascript(&self) -> Vec<SuiteConfig> {
        let found: Vec<_> = self
            .folders_with("package.json")
            .filter_map(|folder| Some((folder, self.package(folder)?)))
            .collect();
        let chosen = outermost(found.iter().map(|(folder, _)| *folder));
        let mut suites: Vec<_> = found
            .into_iter()
            .filter(|(folder, _)| chosen.contains(folder))
            .map(|(_, suite)| suite)
            .collect();
        if suites.is_empty() && self.imports_node_test("") {
            suites.push(suite(RunnerKind::Node, "", None));
        }
        suites
    }

    fn package(&self, folder: &str) -> Option<SuiteConfig> {
        let manifest: Value =
            serde_json::from_str(&self.read(&files::join(folder, "package.json"))).ok()?;
        self.beneath(folder)
            .find(|path| npm::role(path) == Role::Module)?;
        let runners = [
            (RunnerKind::Vitest, "vitest"),
            (RunnerKind::Jest, "jest"),
            (RunnerKind::Mocha, "mocha"),
            (RunnerKind::Node, "node"),
        ];
        for words in npm::test_commands(&manifest) {
            for (kind, program) in runners {
                let starts_runner =
                    kind != RunnerKind::Node || words.iter().any(|word| word == "--test");
                if let Some(mut command) =
                    npm::invocation(&words, program).filter(|_| starts_runner)
                {
                    if words.iter().any(|word| word == "--coverage") && self.has_threshold(folder) {
                        command.push_str(" --coverage");
                    }
                    let is_default = matches!(
                        command.as_str(),
                        "jest" | "vitest" | "vitest run" | "mocha" | "node --test"
                    );
                    return Some(suite(kind, folder, (!is_default).then_some(command)));
                }
            }
        }
        // A workspace's root only calls on its packages, which are found in their own right.
        if manifest.get("workspaces").is_some() || self.has(folder, "pnpm-workspace.yaml") {
            return None;
        }
        let depends_on = |name: &str| {
            ["devDependencies", "dependencies"]
                .iter()
                .any(|table| manifest[table].get(name).is_some())
        };
        let has_script = manifest["scripts"]["test"]
            .as_str()
            .is_some_and(|script| !script.contains("no test specified"));
        match runners[..3].iter().find(|(_, program)| depends_on(program)) {
            Some((kind, _)) => Some(suite(*kind, folder, None)),
            None if self.imports_node_test(folder) => Some(suite(RunnerKind::Node, folder, None)),
            None => {
                has_script.then(|| suite(RunnerKind::Command, folder, Some("npm test".to_owned())))
            }
        }
    }

    /// Whether too little coverage fails the package's tests. Otherwise measuring it only takes time.
    fn has_threshold(&self, folder: &str) -> bool {
        self.beneath(folder)
            .filter(|path| parent(path) == folder)
            .filter(|path| file_name(path) == "package.json" || npm::role(path) == Role::Settings)
            .map(|path| self.read(path))
            .any(|text| text.contains("coverageThreshold") || text.contains("thresholds"))
    }

    fn imports_node_test(&self, folder: &str) -> bool {
        self.beneath(folder)
            .filter(|path| npm::role(path) == Role::Module)
            .take(20)
            .any(|path| self.read(path).contains("node:test"))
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
