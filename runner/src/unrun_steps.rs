//! What `make test` or tox does beyond a plain start of the test runner, which is all that a
//! detected suite does.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::files::{self, Files};
use shipmoor_lang::patterns::pattern;

use crate::Suite;
use crate::detect::make;
use crate::prepare::installed::text;

impl Suite {
    /// The first such command, after the name of what runs it.
    pub fn unrun_step(&self, tree: &Files) -> Option<(&'static str, String)> {
        let read = |name| text(tree, &files::join(&self.dir, name));
        let recipe = make::test_recipe(&read("Makefile")).unwrap_or_default();
        let first_in = |script: &str| {
            let mut commands = script
                .lines()
                .map(|it| it.trim().trim_start_matches(['@', '-']));
            commands.find(|it| runs_other_tests(it)).map(str::to_owned)
        };
        let of_make = first_in(&recipe).map(|command| ("`make test`", command));
        let of_tox = || Some(("tox", first_in(&tox_commands(&read("tox.ini"))?)?));
        of_make.or_else(of_tox).filter(|_| !self.is_opaque())
    }
}

fn tox_commands(settings: &str) -> Option<String> {
    static COMMANDS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)^\[testenv\]\s*\n(?:[^\[\n].*\n|\n)*?commands *=(.*(?:\n[ \t].*)*)")
    });
    Some(COMMANDS.captures(settings)?[1].to_owned())
}

fn runs_other_tests(command: &str) -> bool {
    static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:(?:(?:ba)?sh|python3?|node) +|\./)[\w./-]*(?:test|check|smoke|e2e)[\w./-]*\.(?:sh|py|[cm]?js)\b",
        )
    });
    static RUNNER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^((?:\w+=\S+ +)*).*?\b(pytest|go test|cargo test|jest|vitest|mocha)\b(.*)")
    });
    /// These set up the tools, and choose no test.
    static OF_THE_TOOLS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?:PYTHON|PYTEST|COV|C?GO|RUST|CARGO|NODE_|PATH|CI=|LANG|LC_)")
    });
    static MORE_TESTS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"--doctest-|--(?:include-)?ignored| -m +["']?(\w+)"#));

    let Some((_, [variables, runner, arguments])) = RUNNER.captures(command).map(|it| it.extract())
    else {
        return SCRIPT.is_match(command) && !command.contains("manage.py");
    };
    let adds_tests =
        |found: regex::Captures<'_>| found.get(1).is_none_or(|it| it.as_str() != "not");
    let is_a_folder = |word: &&str| word.chars().all(|c| c.is_alphabetic() || "_/".contains(c));
    let folders = arguments
        .split_whitespace()
        .rev()
        .take(2)
        .filter(is_a_folder);
    let has_two_folders = runner == "pytest" && folders.count() == 2 && !arguments.contains("--");
    variables
        .split_whitespace()
        .any(|it| !OF_THE_TOOLS.is_match(it))
        || MORE_TESTS.captures(arguments).is_some_and(adds_tests)
        || has_two_folders && !arguments.contains(" -m ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_that_could_run_other_tests_counts() {
        for (command, expected) in [
            ("python -m pytest -q -m slow", true),
            ("pytest --doctest-modules", true),
            ("pytest -q tests integration", true),
            ("INTEGRATION=1 go test ./...", true),
            ("sh scripts/smoke.sh", true),
            ("python -m pytest -m 'not slow'", false),
            ("pytest --cov shop tests", false),
            ("CGO_ENABLED=1 go test -race ./...", false),
            ("./scripts/lint.sh", false),
        ] {
            assert_eq!(runs_other_tests(command), expected, "{command}");
        }
    }

    #[test]
    fn the_commands_of_tox_are_those_of_its_default_environment() {
        let settings = "[testenv]\ndeps = a\ncommands =\n  pytest\n[testenv:b]\ncommands = b\n";
        assert_eq!(tox_commands(settings).unwrap().trim(), "pytest");
        assert_eq!(tox_commands("[testenv]\n[testenv:b]\ncommands = b\n"), None);
    }
}
