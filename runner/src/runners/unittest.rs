//! Python's unittest, which prints only text, so it runs under a recorder of ours.

use shipmoor_core::escape;
use shipmoor_core::files::{self, Files};
use shipmoor_lang::ecosystem::Ecosystem;

use super::Runner;
use crate::layout::file_name;
use crate::session::Session;
use crate::{Ending, Role, Suite, Test, python};

pub(super) struct Unittest;

impl Runner for Unittest {
    fn name(&self) -> &'static str {
        "unittest"
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        Some(Ecosystem::Python)
    }

    fn is_started_by(&self, words: &[&str]) -> bool {
        words.contains(&"unittest") || words.windows(2).any(|pair| pair == ["manage.py", "test"])
    }

    fn role(&self, _: &Suite, path: &str) -> Role {
        let name = file_name(path);
        if name.starts_with("test") && name.ends_with(".py") && !name.starts_with("testing") {
            Role::Module
        } else {
            python::role(path)
        }
    }

    fn run(&self, session: &mut Session<'_>) {
        let Some((python, arguments)) = django(session.suite, session.tree)
            .or_else(|| python::split_command(session, "unittest"))
        else {
            let reason =
                "needs a `command` of the form `python -m unittest ...` or `python manage.py test ...`"
                    .to_owned();
            return session.run.end(Ending::NotStarted(reason), "");
        };
        let Some(recorder) = python::provide_recorder(session).and_then(|()| {
            session.provide(
                "unittest_recorder.py",
                include_str!("../recorders/unittest_recorder.py"),
            )
        }) else {
            return;
        };
        let arguments = if arguments.is_empty() {
            discovery(session.suite, session.tree)
        } else {
            arguments
        };
        python::record(
            session,
            &format!("{python} {} {arguments}", escape::shell(&recorder)),
            &[],
        );
    }

    fn can_serve(&self) -> bool {
        true
    }

    fn reproduce(&self, suite: &Suite, tree: &Files, test: Option<&Test>) -> String {
        let arguments = if suite.config.command.is_none() {
            format!(" {}", discovery(suite, tree))
        } else {
            String::new()
        };
        let filter = test
            .map(|test| format!(" -k {}", escape::shell(&test.id)))
            .unwrap_or_default();
        match django(suite, tree) {
            Some((python, arguments)) => format!("{python} {arguments}{filter}"),
            None => python::module_command(suite, tree, "unittest") + &arguments + &filter,
        }
    }

    fn tampering(&self, path: &str, line: &str, is_product: bool) -> Option<&'static str> {
        python::tampering(path, line, is_product)
    }
}

/// The interpreter and its arguments, where the command is Django's, which runs unittest inside its own set-up.
fn django(suite: &Suite, tree: &Files) -> Option<(String, String)> {
    let command = suite.command_or("");
    let (before, arguments) = command.split_once("manage.py test")?;
    Some((
        python::interpreter_for(suite, tree, before.trim_end_matches("./")),
        format!("manage.py test{arguments}"),
    ))
}

/// Discovery enters only packages, so a plain folder of tests has to be named.
fn discovery(suite: &Suite, tree: &Files) -> String {
    let has = |path: &str| {
        tree.contains(&files::join(&suite.dir, path))
            .unwrap_or(false)
    };
    let folder = ["tests", "test"]
        .into_iter()
        .find(|folder| has(folder) && !has(&format!("{folder}/__init__.py")));
    folder.map_or_else(
        || "discover".to_owned(),
        |folder| format!("discover -s {folder}"),
    )
}
