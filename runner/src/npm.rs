//! What the JavaScript runners share: file roles, and the command in `package.json`.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::diagnosis::pattern;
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
        pattern(
            r"^((jest|vitest)\.(config|setup|workspace)|vite\.config|setupTests|test-setup|node\.config)\b",
        )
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
    if SETTINGS.is_match(name) || layout::in_folder(path, &["__mocks__"]) {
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
            r"\b(testResultsProcessor|handleTestEvent|addEventHandler|testRunner)\b|\.result\.(state|errors)\s*=[^=]",
            r"|\b(global|globalThis)\.(expect|test|it|describe)\s*=[^=]|^\s*assert\.\w+\s*=[^=]",
        ))
    });
    static RUNNER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(from|import|require\()\s*['"](node:test|vitest|@jest/globals|jest-circus)['"/]|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\.VITEST"#,
        )
    });
    if !is_script(path) && file_name(path) != "package.json" || line.trim_start().starts_with("//")
    {
        None
    } else if HOOKS.is_match(line) {
        Some("hooks into the runner's results")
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
    let names: Vec<_> = session
        .selection
        .functions(|_| true)?
        .into_iter()
        .map(escape_pattern)
        .collect();
    Some(format!("--testNamePattern=(?:{})$", names.join("|")))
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
    name.chars()
        .flat_map(|c| {
            r"\^$.|?*+()[]{}/"
                .contains(c)
                .then_some('\\')
                .into_iter()
                .chain([c])
        })
        .collect()
}

/// The simple commands that `npm test` ends up running, following `npm run`.
pub(crate) fn test_commands(manifest: &Value) -> Vec<Vec<String>> {
    let mut pending = vec!["test".to_owned()];
    let (mut commands, mut followed) = (Vec::new(), 0);
    while let Some(name) = pending.pop().filter(|_| followed < 32) {
        followed += 1;
        let script = manifest["scripts"][&name].as_str().unwrap_or_default();
        for words in script
            .split("&&")
            .flat_map(|part| part.split(';'))
            .filter_map(shlex::split)
        {
            if words.first().is_some_and(|first| {
                ["npm", "pnpm", "yarn", "run-s", "run-p", "npm-run-all"].contains(&first.as_str())
            }) {
                pending.extend(
                    words[1..]
                        .iter()
                        .filter(|word| manifest["scripts"].get(word.as_str()).is_some())
                        .cloned(),
                );
            }
            commands.push(words);
        }
    }
    commands
}

/// The part of a script that starts `program`, with its variables and without wrappers such as `c8`,
/// and without the flags that watch, stop early, update snapshots or measure coverage.
pub(crate) fn invocation(words: &[String], program: &str) -> Option<String> {
    let start = words.iter().position(|word| {
        file_name(word)
            .trim_end_matches(".js")
            .trim_start_matches('_')
            == program
    })?;
    let quote = |word: &str| shipmoor_core::escape::shell(word).into_owned();
    let variables = words[..start]
        .iter()
        .filter_map(|word| word.split_once('=').filter(|_| !word.starts_with('-')));
    let mut parts: Vec<_> = variables
        .map(|(name, value)| format!("{name}={}", quote(value)))
        .collect();
    if words[..start]
        .iter()
        .any(|word| word == "--experimental-vm-modules")
    {
        parts.push("NODE_OPTIONS=--experimental-vm-modules".to_owned());
    }
    parts.push(program.to_owned());
    let mut arguments = words[start + 1..].iter();
    while let Some(word) = arguments.next() {
        let flag = word.split(['=', '.']).next().unwrap_or_default();
        if [
            "--test-reporter",
            "--test-reporter-destination",
            "--reporter",
            "--reporters",
        ]
        .contains(&word.as_str())
        {
            arguments.next();
        } else if program == "mocha" && matches!(flag, "--ui" | "-u") {
            // For mocha these name the functions that tests are written with.
            parts.push(quote(word));
        } else if !matches!(
            flag,
            "watch" | "-u" | "-w" | "--ui" | "--bail" | "--update" | "--updateSnapshot"
        ) && !["coverage", "--watch", "reporter"]
            .iter()
            .any(|part| flag.starts_with('-') && flag.contains(part))
        {
            parts.push(quote(word));
        }
    }
    Some(parts.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_runner_is_found_behind_scripts_and_wrappers() {
        let scripts = serde_json::json!({"scripts": {
            "test": "npm run lint && npm run unit", "lint": "npm run test",
            "unit": "cross-env TZ=UTC c8 --100 node --import tsx --test --test-reporter spec --experimental-test-coverage test/*.js",
        }});
        let found = test_commands(&scripts)
            .iter()
            .find_map(|words| invocation(words, "node"));
        assert_eq!(
            found.as_deref(),
            Some("TZ=UTC node --import tsx --test 'test/*.js'")
        );
    }
}
