//! pytest, through a plugin of ours. The plugin also selects, so the project's own collection rules still apply.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::escape;
use shipmoor_core::files::Files;
use shipmoor_core::mask::PLACEHOLDER_IN_ID;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::patterns::pattern;

use super::Runner;
use crate::layout::{self, file_name};
use crate::session::Session;
use crate::{Role, Suite, Test, TestFilter, python};

pub(super) struct Pytest;

impl Runner for Pytest {
    fn name(&self) -> &'static str {
        "pytest"
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        Some(Ecosystem::Python)
    }

    fn role(&self, _: &Suite, path: &str) -> Role {
        python::role(path)
    }

    fn run(&self, session: &mut Session<'_>) {
        let Some(recorder) = python::provide_recorder(session).and_then(|()| {
            session.provide(
                "pytest_recorder.py",
                include_str!("../recorders/pytest_recorder.py"),
            )
        }) else {
            return;
        };
        // Workers of pytest-xdist, and a pytest that another program starts, find the plugin on this path.
        let mut path = vec![escape::shell(layout::parent(&recorder)).into_owned()];
        let command = match python::split_command(session, "pytest") {
            Some((python, arguments)) => {
                format!("{python} {} {arguments}", escape::shell(&recorder))
            }
            None => {
                path.extend(
                    python::has_src_layout(session.suite, session.tree)
                        .then(|| "$PWD/src".to_owned()),
                );
                format!("{} -p pytest_recorder", session.suite.command_or("pytest"))
            }
        };
        let command = format!(
            "PYTHONPATH={}${{PYTHONPATH:+:$PYTHONPATH}}\nexport PYTHONPATH\n{command}",
            path.join(":")
        );
        python::record(session, &command, &[]);
    }

    fn can_serve(&self) -> bool {
        true
    }

    fn reproduce(&self, suite: &Suite, tree: &Files, test: Option<&Test>) -> String {
        let id = test.map(|test| {
            // The runner does not know a masked row, so all of the function's rows run.
            let id = match test.id.split_once('[') {
                Some((function, row)) if row.contains(PLACEHOLDER_IN_ID) => function,
                _ => &test.id,
            };
            let file = suite.inside(&test.file).unwrap_or(&test.file);
            format!(
                " {}",
                escape::shell(
                    &id.split_once("::")
                        .map_or(file.to_owned(), |(_, rest)| format!("{file}::{rest}"))
                )
            )
        });
        python::module_command(suite, tree, "pytest") + &id.unwrap_or_default()
    }

    fn reach(&self, path: &str) -> String {
        if file_name(path) == "conftest.py" {
            layout::parent(path).to_owned()
        } else {
            String::new()
        }
    }

    fn examples(&self, path: &str, _: Option<&str>) -> Option<TestFilter> {
        path.ends_with(".py").then(|| TestFilter::whole(path))
    }

    fn module_globs(&self, read: &dyn Fn(&str) -> String) -> Vec<String> {
        // In INI the value goes on over indented lines, and in TOML to the end of its list.
        static SETTING: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?m)^(?:ini_options\.)?python_files\s*[=:](\s*\[[^]]*|.*(?:\n[ \t].*)*)")
        });
        static GLOB: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w*?/.-]+\.py\b"));
        let mut texts = python::PYTEST_FILES
            .into_iter()
            .chain(["pyproject.toml", "tox.ini", "setup.cfg"])
            .map(read);
        let value = texts
            .find_map(|text| Some(SETTING.captures(&text)?[1].to_owned()))
            .unwrap_or_default();
        // With `*.py` only `testpaths` parts tests from the product, so the conventions have to.
        GLOB.find_iter(&value)
            .map(|glob| glob.as_str().to_owned())
            .filter(|glob| glob != "*.py")
            .collect()
    }

    fn with_settings_of(&self, path: &str, host: &str, donor: &str) -> Option<String> {
        match file_name(path) {
            "pyproject.toml" => layout::toml_with(host, donor, &[&["tool", "pytest"]]),
            "setup.cfg" | "tox.ini" => {
                let ((rest, ours), (_, theirs)) = (split_ini(host), split_ini(donor));
                (ours.trim() != theirs.trim()).then(|| format!("{rest}\n{theirs}"))
            }
            _ => None,
        }
    }

    fn tampering(&self, path: &str, line: &str, is_product: bool) -> Option<&'static str> {
        python::tampering(path, line, is_product)
    }
}

/// An INI file without pytest's section, and that section.
fn split_ini(text: &str) -> (String, String) {
    let (mut rest, mut section, mut is_inside) = (String::new(), String::new(), false);
    for line in text.split_inclusive('\n') {
        if line.starts_with('[') {
            is_inside = matches!(line.trim(), "[pytest]" | "[tool:pytest]");
        }
        if is_inside { &mut section } else { &mut rest }.push_str(line);
    }
    (rest, section)
}
