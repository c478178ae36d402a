//! mocha, through a reporter of ours.

use serde_json::json;
use shipmoor_core::escape;
use shipmoor_core::files::{self, Files};
use shipmoor_lang::ecosystem::Ecosystem;

use super::Runner;
use crate::formats::events;
use crate::layout::file_name;
use crate::session::{Session, Step};
use crate::{Role, Suite, Test, npm};

pub(super) struct Mocha;

const RECORDER: &str = include_str!("../recorders/mocha_recorder.cjs");

impl Runner for Mocha {
    fn name(&self) -> &'static str {
        "mocha"
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        Some(Ecosystem::JavaScript)
    }

    fn is_started_by(&self, words: &[&str]) -> bool {
        words.contains(&"mocha") || words.contains(&"ts-mocha")
    }

    fn role(&self, _: &Suite, path: &str) -> Role {
        if file_name(path).starts_with(".mocharc") || file_name(path) == "mocha.opts" {
            Role::Settings
        } else {
            npm::role(path)
        }
    }

    fn run(&self, session: &mut Session<'_>) {
        let absolute = |path: &str| session.root().join(path);
        let scripts = session.paths().iter().filter(|path| npm::is_script(path));
        let tests = scripts
            .clone()
            .filter(|it| session.suite.may_hold_tests(it));
        let mut selection = json!({
            "scripts": Vec::from_iter(scripts.map(|path| absolute(path))),
            "tests": Vec::from_iter(tests.map(|path| absolute(path))),
        });
        if !session.selection.is_open_ended() {
            let modules = session.selected_modules();
            if modules.is_empty() {
                return;
            }
            let paths = modules.iter().map(|it| files::join(&session.suite.dir, it));
            selection["files"] = json!(Vec::from_iter(paths.map(|path| absolute(&path))));
            selection["titles"] = json!(session.selection.functions(|_| true));
        }
        let Some(recorder) = session
            .provide("selection.json", &selection.to_string())
            .and_then(|_| session.provide("mocha_recorder.cjs", RECORDER))
        else {
            return;
        };
        // Workers would load the files themselves, where the reporter cannot select among them.
        let arguments = ["--no-bail", "--no-parallel", "--reporter", &recorder].map(str::to_owned);
        let command = npm::command(session.suite, "mocha");
        let exit = session.exec(Step::Test, &command, &arguments, None);
        events::read(session, exit);
    }

    fn reproduce(&self, suite: &Suite, _: &Files, test: Option<&Test>) -> String {
        let mut command = npm::command(suite, "mocha");
        if command.starts_with("mocha") || command.starts_with("ts-mocha") {
            command.insert_str(0, "npx ");
        }
        match test {
            Some(test) => format!("{command} --fgrep {}", escape::shell(&test.id)),
            None => command,
        }
    }

    fn with_settings_of(&self, path: &str, host: &str, donor: &str) -> Option<String> {
        npm::with_settings_of(path, host, donor, &["mocha"])
    }

    fn tampering(&self, path: &str, line: &str, is_product: bool) -> Option<&'static str> {
        let patches_mocha = ["Runner", "Runnable"]
            .iter()
            .any(|class| line.contains(&format!("{class}.prototype.")));
        if patches_mocha && !is_product && npm::is_script(path) {
            return Some("can alter the test runner's results");
        }
        npm::tampering(path, line, is_product)
    }
}
