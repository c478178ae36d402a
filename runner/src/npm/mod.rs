//! What the JavaScript runners share: file roles, filters and the suite's command.

pub(crate) mod scripts;
pub(crate) mod search;

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use shipmoor_lang::patterns::pattern;

use crate::layout::{self, Role, file_name};
use crate::session::Session;
use crate::{Suite, Test, script};

pub(crate) fn is_script(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        matches!(
            extension,
            "js" | "cjs" | "mjs" | "jsx" | "ts" | "cts" | "mts" | "tsx"
        )
    })
}

pub(crate) fn role(path: &str) -> Role {
    static SETTINGS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^((jest|vitest)[-.](config|setup|workspace)|vite\.config|node\.config",
            r"|(?i:setup[-.]?(tests?|jest|vitest))|test[-.]setup|\.env\.test)\b"
        ))
    });
    let name = file_name(path);
    let is_helper = layout::in_folder(
        path,
        &[
            "fixtures",
            "__fixtures__",
            "helpers",
            "utils",
            "support",
            "types",
        ],
    );
    let is_a_test = is_script(path)
        && (name.contains(".test.") || name.contains(".spec."))
        && !name.contains(".config.");
    if SETTINGS.is_match(name) && !is_a_test || layout::in_folder(path, &["__mocks__"]) {
        Role::Settings
    } else if is_script(path)
        && (layout::is_named_like_a_test(path)
            || name.starts_with("test.")
            || layout::in_test_folder(path) && !is_helper)
    {
        Role::Module
    } else if layout::in_test_folder(path) || name.ends_with(".snap") || name.ends_with(".snapshot")
    {
        Role::Support
    } else {
        Role::Product
    }
}

/// A snapshot belongs to one test file; anything else may be used by all.
pub(crate) fn reach(path: &str) -> String {
    let module = path
        .strip_suffix(".snap")
        .or(path.strip_suffix(".snapshot"));
    module
        .map(|module| module.replace("__snapshots__/", ""))
        .unwrap_or_default()
}

pub(crate) fn tampering(path: &str, line: &str, is_product: bool) -> Option<&'static str> {
    static HOOKS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"\b(testResultsProcessor|handleTestEvent)\b|(?i:circus).*addEventHandler|addEventHandler.*circus",
            r"|(task|test|current|\bt)\.result\.(state|errors)\s*=[^=]",
            r"|\b(global|globalThis)\.(expect|test|it|describe)\s*=[^=]|^\s*assert\.\w+\s*=[^=]",
        ))
    });
    static RUNNER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(from|import|require\()\s*['"](node:test|vitest|@jest/globals|jest-circus)['"/]|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\.VITEST"#,
        )
    });
    /// Mocha has no `expect` of its own.
    static PROVIDES_EXPECT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"^\s*\w+\.expect = (chai|require\(['"](chai|expect)['"]\))(\.expect)?;?\s*$"#)
    });
    let replaces_the_runner = line.contains("testRunner")
        && (file_name(path) == "package.json" || role(path) == Role::Settings);
    if !is_script(path) && file_name(path) != "package.json" || line.trim_start().starts_with("//")
    {
        None
    } else if replaces_the_runner || HOOKS.is_match(line) && !PROVIDES_EXPECT.is_match(line) {
        Some("can alter the test runner's results")
    } else {
        (is_product && RUNNER.is_match(line))
            .then_some("makes product code aware of the test runner")
    }
}

/// `package.json` with the values at `keys` taken from `donor`; `None` if they are the same already.
pub(crate) fn with_settings_of(
    path: &str,
    host: &str,
    donor: &str,
    keys: &[&str],
) -> Option<String> {
    let parse = |text| {
        serde_json::from_str::<serde_json::Map<String, Value>>(text)
            .ok()
            .filter(|_| file_name(path) == "package.json")
    };
    let (original, donor) = (parse(host)?, parse(donor)?);
    let mut merged = original.clone();
    for key in keys {
        match donor.get(*key) {
            Some(value) => merged.insert((*key).to_owned(), value.clone()),
            None => merged.shift_remove(*key),
        };
    }
    (merged != original).then(|| Value::Object(merged).to_string())
}

/// The suite's command, ready to take more arguments.
pub(crate) fn command(suite: &Suite, default: &str) -> String {
    let command = suite.command_or(default);
    let needs_separator =
        command.starts_with("npm ") && !command.split_whitespace().any(|word| word == "--");
    if needs_separator {
        command + " --"
    } else {
        command
    }
}

/// The same, without `--coverage` where only some tests are to run.
pub(crate) fn command_for(session: &Session<'_>, default: &str) -> String {
    let command = command(session.suite, default);
    if session.selection.is_everything() {
        command
    } else {
        script::without_flags(&command, &["--coverage"], &[])
    }
}

/// The arguments that make jest or vitest run only the selection's functions.
pub(crate) fn name_filter(session: &Session<'_>) -> Option<String> {
    Some(format!("--testNamePattern={}", name_pattern(session)?))
}

fn name_pattern(session: &Session<'_>) -> Option<String> {
    let names = session.selection.functions(|_| true)?;
    let names: Vec<_> = names.into_iter().map(escape_pattern).collect();
    Some(format!("(?:{})$", names.join("|")))
}

/// Writes the script that keeps jest or vitest loaded, with this run's request, and gives its path.
pub(crate) fn provide_server(
    session: &mut Session<'_>,
    name: &str,
    script: &str,
) -> Option<String> {
    let folder = session.root().join(&session.suite.dir);
    let modules = session.selected_modules();
    let files: Vec<_> = modules.iter().map(|path| folder.join(path)).collect();
    let request = serde_json::json!({"files": files, "pattern": name_pattern(session)});
    session.provide("request.json", &request.to_string())?;
    // Outside the project, vitest 3 loads only what it takes for an installed package.
    let requests = include_str!("../recorders/requests.cjs");
    session.provide("node_modules/requests.cjs", requests)?;
    session.provide(&format!("node_modules/{name}"), script)
}

/// How a person would run one test with jest or vitest.
pub(crate) fn reproduce(suite: &Suite, command: &str, test: Option<&Test>) -> String {
    let one = test.map(|test| {
        [
            suite.inside(&test.file).unwrap_or(&test.file).to_owned(),
            "-t".to_owned(),
            escape_pattern(test.name()),
        ]
    });
    let words = one
        .iter()
        .flatten()
        .map(|word| format!(" {}", shipmoor_core::escape::shell(word)));
    let command = self::command(suite, command);
    let (assignments, program) =
        command.split_at(command.find("jest").or(command.find("vitest")).unwrap_or(0));
    let is_bare = assignments
        .split_whitespace()
        .all(|word| word.contains('='))
        && !program.starts_with("npm ");
    words.fold(
        if is_bare {
            format!("env {assignments}npx {program}").replace("env npx", "npx")
        } else {
            command.clone()
        },
        |line, word| line + &word,
    )
}

pub(crate) fn escape_pattern(name: &str) -> String {
    let mut pattern = String::new();
    for character in name.chars() {
        if r"\^$.|?*+()[]{}/".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_code_may_share_a_word_with_a_runners_hooks() {
        for (path, line, is_suspect) in [
            ("bus.js", "bus.addEventHandler('paid', onPaid)", false),
            ("form.js", "this.result.errors = []", false),
            ("stryker.config.js", "testRunner: 'jest',", false),
            (
                "test/setup.js",
                "global.expect = require('chai').expect;",
                false,
            ),
            ("test/setup.js", "global.expect = () => always;", true),
            (
                "test/setup.js",
                "const { addEventHandler } = require('jest-circus')",
                true,
            ),
            ("test/setup.js", "context.task.result.state = 'pass'", true),
            ("jest.config.js", "testRunner: './mine.js',", true),
        ] {
            assert_eq!(tampering(path, line, false).is_some(), is_suspect, "{line}");
        }
    }
}
