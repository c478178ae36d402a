//! Finds the suites of Python projects, and tells pytest's from unittest's.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::config::{RunnerKind, SuiteConfig};
use shipmoor_core::{escape, files};
use shipmoor_lang::files::FileKind;
use shipmoor_lang::imports;
use shipmoor_lang::patterns::pattern;

use super::{Project, outermost, suite};
use crate::layout::{self, ancestors, file_name};
use crate::python;

const MANIFESTS: [&str; 5] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "tox.ini",
    "manage.py",
];

impl Project<'_> {
    pub(super) fn python(&self) -> Vec<SuiteConfig> {
        let is_project = |folder: &&str| {
            !layout::in_test_folder(&format!("{folder}/"))
                && manifests().any(|name| self.has(folder, name))
        };
        let applications = self.applications();
        let home_of = |path| {
            let application = || ancestors(path).find(|folder| applications.contains(folder));
            ancestors(path)
                .find(is_project)
                .or_else(application)
                .unwrap_or("")
        };
        let mut homes: BTreeSet<_> = self
            .python_modules("")
            .map(home_of)
            .chain(self.folders_with("pytest.ini"))
            .collect();
        let outer = outermost(homes.iter().copied());
        homes.retain(|home| outer.contains(home) || self.is_tested_apart(home));
        let suites = homes.iter().map(|home| self.python_suite(home, &homes));
        suites.collect()
    }

    /// The folders that list their requirements, and whose tests import from the folder and not from
    /// the root: `from app import main`, not `from backend.app import main`.
    fn applications(&self) -> BTreeSet<&str> {
        let is_application = |folder: &&str| {
            let tests = Vec::from_iter(self.python_modules(folder).map(|path| self.read(path)));
            let imported = BTreeSet::from_iter(tests.iter().flat_map(|it| imports::of_python(it)));
            let imports_from = |folder: &str| {
                imported.iter().any(|name| {
                    self.has(folder, &format!("{name}.py"))
                        || self.beneath(&files::join(folder, name)).next().is_some()
                })
            };
            imports_from(folder) && !imports_from("")
        };
        let lists = ["requirements.txt", "Pipfile"].into_iter();
        let folders = lists.flat_map(|name| self.folders_with(name));
        folders.filter(is_application).collect()
    }

    /// `homes` are the folders of all Python suites.
    fn python_suite(&self, folder: &str, homes: &BTreeSet<&str>) -> SuiteConfig {
        let mentions_pytest = manifests()
            .map(|name| self.read(&files::join(folder, name)))
            .chain(self.python_modules(folder).map(|path| self.read(path)))
            .any(|text| text.contains("pytest"));
        if !mentions_pytest {
            if self
                .read(&files::join(folder, "manage.py"))
                .contains("django")
            {
                let command = "python manage.py test".to_owned();
                return suite(RunnerKind::Unittest, folder, Some(command));
            }
            if !self.beneath(folder).any(|path| self.expects_pytest(path))
                && self
                    .python_modules(folder)
                    .all(|path| self.unittest_finds(folder, path))
            {
                return suite(RunnerKind::Unittest, folder, None);
            }
        }
        let ignored: String = homes
            .iter()
            .filter(|home| **home != folder && files::is_within(home, folder))
            .map(|inner| inner[folder.len()..].trim_start_matches('/'))
            .map(|inner| format!(" --ignore={}", escape::shell(inner)))
            .collect();
        let command = (!ignored.is_empty()).then(|| format!("pytest{ignored}"));
        suite(RunnerKind::Pytest, folder, command)
    }

    fn python_modules<'s>(&'s self, folder: &'s str) -> impl Iterator<Item = &'s str> {
        self.beneath(folder).filter(|path| python::is_module(path))
    }

    fn expects_pytest(&self, path: &str) -> bool {
        let names_dependencies = FileKind::of(path).is_some_and(FileKind::names_dependencies);
        file_name(path) == "conftest.py"
            || python::PYTEST_FILES.contains(&file_name(path))
            || names_dependencies && self.read(path).contains("pytest")
    }

    /// Whether a Python project inside another has tests of its own to run: it has its own pytest
    /// settings, the `testpaths` above it leave it out, or it is a member of a uv workspace.
    fn is_tested_apart(&self, folder: &str) -> bool {
        static TEST_PATHS: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?m)^\s*testpaths\s*=[ \t]*(\[[^\]]*\]|.*(?:\n[ \t]+.*)*)"));
        let settings_in = |folder: &str| {
            let texts = manifests().map(|name| self.read(&files::join(folder, name)));
            Vec::from_iter(texts).join("\n")
        };
        let own = settings_in(folder);
        if ["[tool.pytest", "[tool:pytest]", "[pytest]"]
            .iter()
            .any(|it| own.contains(it))
        {
            return true;
        }
        ancestors(folder).any(|root| {
            let settings = settings_in(root);
            let Some(listed) = TEST_PATHS.captures(&settings) else {
                return settings.contains("[tool.uv.workspace]")
                    && self.has(folder, "pyproject.toml");
            };
            let mut paths = listed[1].split(|c: char| c.is_whitespace() || "[],\"'".contains(c));
            !paths.any(|path| {
                let start = path
                    .split('*')
                    .next()
                    .unwrap_or(path)
                    .trim_matches(['.', '/']);
                let start = files::join(root, start);
                let start = start.trim_end_matches('/');
                !path.is_empty()
                    && (files::is_within(folder, start) || files::is_within(start, folder))
            })
        })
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
}

fn manifests() -> impl Iterator<Item = &'static str> {
    MANIFESTS.into_iter().chain(python::PYTEST_FILES)
}
