//! jest, through its JSON report.

use shipmoor_core::files::Files;
use shipmoor_lang::ecosystem::Ecosystem;

use super::Runner;
use crate::formats::jest;
use crate::session::{Session, Step};
use crate::{Role, Suite, Test, left_out, npm};

pub(super) struct Jest;

impl Runner for Jest {
    fn name(&self) -> &'static str {
        "jest"
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        Some(Ecosystem::JavaScript)
    }

    fn role(&self, _: &Suite, path: &str) -> Role {
        npm::role(path)
    }

    fn run(&self, session: &mut Session<'_>) {
        // `--ci` keeps a missing snapshot from being written and passed.
        let options = [
            "--json",
            "--ci",
            "--bail=0",
            "--watchman=false",
            "--testLocationInResults",
            "--passWithNoTests",
        ];
        let mut arguments: Vec<_> = options.map(str::to_owned).into();
        arguments.push(format!("--outputFile={}", session.scratch(jest::FILE)));
        arguments.extend(left_out::jest_argument(session));
        if !session.selection.is_everything() {
            let modules = session.selected_modules();
            if modules.is_empty() {
                return;
            }
            // A part of the suite cannot meet the project's coverage threshold.
            arguments.push("--coverage=false".to_owned());
            arguments.extend(npm::name_filter(session));
            arguments.extend(
                modules
                    .iter()
                    .map(|path| format!("{}$", npm::escape_pattern(&format!("/{path}")))),
            );
        }
        if session.server.is_some() {
            let script = include_str!("../recorders/jest_server.cjs");
            let path = npm::provide_server(session, "jest_server.cjs", script);
            arguments.extend(path.map(|path| format!("--runner={path}")));
        }
        let exit = session.exec(
            Step::Test,
            &npm::command_for(session, "jest"),
            &arguments,
            None,
        );
        jest::read(session, exit);
    }

    fn can_serve(&self) -> bool {
        true
    }

    fn reproduce(&self, suite: &Suite, _: &Files, test: Option<&Test>) -> String {
        npm::reproduce(suite, "jest", test)
    }

    fn reach(&self, path: &str) -> String {
        npm::reach(path)
    }

    fn with_settings_of(&self, path: &str, host: &str, donor: &str) -> Option<String> {
        npm::with_settings_of(path, host, donor, &["jest"])
    }

    fn tampering(&self, path: &str, line: &str, is_product: bool) -> Option<&'static str> {
        npm::tampering(path, line, is_product)
    }
}
