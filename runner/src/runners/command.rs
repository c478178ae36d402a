//! A plain command: the whole suite is one test, which passes by exiting 0.

use shipmoor_core::files::Files;
use shipmoor_lang::ecosystem::Ecosystem;

use super::Runner;
use super::pytest::Pytest;
use crate::layout;
use crate::session::{Session, Step};
use crate::{Role, Status, Suite, Test, npm, python};

pub(super) struct Command;

impl Runner for Command {
    fn name(&self) -> &'static str {
        "command"
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        None
    }

    fn role(&self, suite: &Suite, path: &str) -> Role {
        let command = suite.command_or("");
        let is_its_script = command.split_whitespace().any(|word| match word {
            "make" => matches!(path, "Makefile" | "makefile" | "GNUmakefile"),
            "just" => path.eq_ignore_ascii_case("justfile"),
            word => word.trim_start_matches("./") == path,
        });
        if is_its_script || [python::role(path), npm::role(path)].contains(&Role::Settings) {
            Role::Settings
        } else {
            layout::by_convention(path)
        }
    }

    fn run(&self, session: &mut Session<'_>) {
        if let Some(exit) = session.exec(Step::Test, &session.suite.command_or(""), &[], None) {
            let test = Test {
                id: session.suite.name.clone(),
                names: vec![session.suite.name.clone()],
                ..Test::default()
            };
            session.run.add(
                test,
                if exit.code == 0 {
                    Status::Passed
                } else {
                    Status::Failed
                },
                &exit.output,
            );
        }
    }

    fn reproduce(&self, suite: &Suite, _: &Files, _: Option<&Test>) -> String {
        suite.command_or("")
    }

    fn with_settings_of(&self, path: &str, host: &str, donor: &str) -> Option<String> {
        npm::with_settings_of(path, host, donor, &["scripts", "jest", "mocha", "ava"])
            .or_else(|| Pytest.with_settings_of(path, host, donor))
    }

    fn tampering(&self, path: &str, line: &str, is_product: bool) -> Option<&'static str> {
        python::tampering(path, line, is_product).or_else(|| npm::tampering(path, line, is_product))
    }
}
