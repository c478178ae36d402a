//! vitest, through its JSON report.

use shipmoor_core::files::Files;
use shipmoor_lang::ecosystem::Ecosystem;

use super::Runner;
use crate::formats::jest;
use crate::session::{Session, Step};
use crate::{Role, Suite, Test, left_out, npm};

pub(super) struct Vitest;

impl Runner for Vitest {
    fn name(&self) -> &'static str {
        "vitest"
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        Some(Ecosystem::JavaScript)
    }

    fn role(&self, _: &Suite, path: &str) -> Role {
        npm::role(path)
    }

    fn run(&self, session: &mut Session<'_>) {
        let mut arguments = left_out::vitest_arguments(session);
        if !session.selection.is_everything() {
            arguments = session.selected_modules();
            if arguments.is_empty() {
                return;
            }
            // A part of the suite cannot meet the project's coverage threshold.
            arguments.push("--coverage.enabled=false".to_owned());
            arguments.extend(npm::name_filter(session));
        }
        let options = [
            "--watch=false",
            "--reporter=json",
            "--reporter=dot",
            "--bail=0",
            "--includeTaskLocation",
            "--passWithNoTests",
            "--allowOnly",
        ];
        arguments.extend(options.map(str::to_owned));
        arguments.push(format!("--outputFile.json={}", session.scratch(jest::FILE)));
        if session.server.is_some() {
            let script = include_str!("../recorders/vitest_server.mjs");
            let path = npm::provide_server(session, "vitest_server.mjs", script);
            arguments.extend(path.map(|path| format!("--reporter={path}")));
        }
        let exit = session.exec(
            Step::Test,
            &npm::command_for(session, "vitest run"),
            &arguments,
            None,
        );
        jest::read(session, exit);
    }

    fn can_serve(&self) -> bool {
        true
    }

    fn reproduce(&self, suite: &Suite, _: &Files, test: Option<&Test>) -> String {
        npm::reproduce(suite, "vitest run", test)
    }

    /// Outside CI, vitest writes a missing snapshot and passes the test.
    fn env(&self) -> &'static [(&'static str, &'static str)] {
        &[("CI", "true")]
    }

    fn reach(&self, path: &str) -> String {
        npm::reach(path)
    }

    fn tampering(&self, path: &str, line: &str, is_product: bool) -> Option<&'static str> {
        npm::tampering(path, line, is_product)
    }
}
