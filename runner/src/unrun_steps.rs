//! What the project's own test command does beyond a plain start of the test runner, which is all
//! that a detected suite does.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::files::{self, Files};
use shipmoor_lang::identifiers::is_one_of;
use shipmoor_lang::patterns::pattern;

use crate::detect::make;
use crate::npm::scripts;
use crate::prepare::installed::text;
use crate::{BuildCheck, Suite, looks_like_a_test};

const MAKEFILE: &str = "Makefile";
const TOX_FILE: &str = "tox.ini";
const PYTEST_SETTINGS: [&str; 4] = ["pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"];

/// These build more code, or fail what would otherwise pass.
const STRICTER_FLAGS: &str = "--doctest-modules --features --all-targets --no-default-features \
    --benches -vet -W --cov-fail-under --strict-markers";
/// These ask for tests that may need a server, or hours.
const WIDER_FLAGS: &str = "--ignored --include-ignored -tags";

static RUNNER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)^((?:\w+=\S+\ +)*) (?:\S+\ run\ | npx\ )?
          ((?:\S+\ -m\ )? (?:pytest|go\ test|cargo\ test|jest|vitest|mocha))\b (.*)",
    )
});
static TURNS_TESTS_ON: LazyLock<Regex> =
    LazyLock::new(|| pattern("INTEGRATION|E2E|SLOW|ACCEPTANCE|RUN_"));

#[derive(Clone, Debug)]
pub struct UnrunStep {
    /// What runs it, such as "`make test`".
    pub caller: &'static str,
    pub command: String,
    /// The name of the file that has it.
    file: &'static str,
}

impl Suite {
    /// The first command of `make test`, tox or `npm test` that runs tests which neither this suite
    /// nor one of `checks` does.
    pub fn unrun_step(&self, tree: &Files, checks: &[&BuildCheck]) -> Option<UnrunStep> {
        let is_run = |step: &UnrunStep| {
            let command = stricter_start(&step.command).unwrap_or_else(|| step.command.clone());
            checks.iter().any(|check| check.command == command)
        };
        let mut steps = self.further_steps(tree).into_iter();
        steps.find(|step| !is_run(step))
    }

    /// The starts of a runner, by `make test` or tox, that can fail where the suite passes.
    pub(crate) fn stricter_starts(&self, tree: &Files) -> Vec<String> {
        static PREPARES: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?m)^(export|set_?env|change_?dir|commands_pre)\b"));
        let is_its_own = |step: &UnrunStep| {
            let words = Vec::from_iter(step.command.split_whitespace());
            self.runner().is_started_by(&words)
        };
        // A line that is run without what its file prepares would not be the project's.
        let is_prepared_for =
            |step: &UnrunStep| PREPARES.is_match(&text(tree, &files::join(&self.dir, step.file)));
        let mut steps = self.further_steps(tree);
        steps.retain(|step| is_its_own(step) && !is_prepared_for(step));
        Vec::from_iter(steps.iter().filter_map(|it| stricter_start(&it.command)))
    }

    /// Whether `start` has a stricter flag that neither `others` nor the settings in `tree` have. A
    /// feature may be gone for good.
    pub(crate) fn is_relaxed(&self, start: &str, others: &[String], tree: &Files) -> bool {
        let settings = PYTEST_SETTINGS.map(|name| text(tree, &files::join(&self.dir, name)));
        let is_kept = |flag: &str| {
            others.iter().any(|other| other.contains(flag))
                || flag == "-W"
                    && settings
                        .iter()
                        .any(|it| it.contains("filterwarnings") && it.contains("error"))
        };
        let mut flags = start.split_whitespace().map(flag_of);
        flags.any(|flag| {
            is_one_of(flag, STRICTER_FLAGS) && !flag.contains("features") && !is_kept(flag)
        })
    }

    fn further_steps(&self, tree: &Files) -> Vec<UnrunStep> {
        if self.is_opaque() {
            return Vec::new();
        }
        let read = |name| text(tree, &files::join(&self.dir, name));
        let holds_tests = |folder: &str| {
            let folder = files::join(&self.dir, folder);
            let mut paths = tree.paths().unwrap_or_default().into_iter();
            paths.any(|path| files::is_within(&path, &folder) && looks_like_a_test(&path))
        };
        let settings = PYTEST_SETTINGS.map(read).join("\n");
        let defaults = Defaults {
            // tox's commands share a file with settings, and are none.
            settings: &format!(
                "{}\n{}",
                TOX_COMMANDS.replace(&settings, ""),
                self.command_or("")
            ),
            holds_tests: &holds_tests,
        };
        let closing = self.closing_commands(tree).join("\n");
        let callers = [
            ("`make test`", MAKEFILE, make::test_recipe(&read(MAKEFILE))),
            ("tox", TOX_FILE, tox_commands(&read(TOX_FILE))),
            ("`npm test`", "package.json", Some(closing)),
        ];
        let mut steps = Vec::new();
        for (caller, file, script) in callers {
            let lines = script.iter().flat_map(|it| it.lines());
            let commands = lines.map(|line| line.trim().trim_start_matches('@'));
            let further = commands.filter(|command| {
                let command = command.trim_start_matches('-');
                starts_a_test_script(command) || defaults.are_widened_by(command)
            });
            steps.extend(further.map(|command| UnrunStep {
                caller,
                file,
                command: command.to_owned(),
            }));
        }
        steps
    }

    pub(crate) fn closing_test_scripts(&self, tree: &Files) -> Vec<String> {
        // After any other command, such as a build or a `cd`, a script would not start as it should.
        let commands = self.closing_commands(tree).into_iter();
        commands.take_while(|it| starts_a_test_script(it)).collect()
    }

    fn closing_commands(&self, tree: &Files) -> Vec<String> {
        let manifest = text(tree, &files::join(&self.dir, "package.json"));
        closing_scripts(&serde_json::from_str(&manifest).unwrap_or_default())
    }
}

static TOX_COMMANDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^\[testenv\]\s*\n(?:[^\[\n].*\n|\n)*?commands *=(.*(?:\n[ \t].*)*)")
});

fn tox_commands(settings: &str) -> Option<String> {
    Some(TOX_COMMANDS.captures(settings)?[1].to_owned())
}

/// What comes before the runner is a part of the build, and each runner is a suite.
fn closing_scripts(manifest: &serde_json::Value) -> Vec<String> {
    let starts_a_runner = |command: &String| {
        let mut words = command.split([' ', '/']);
        words.any(|word| is_one_of(word, "jest vitest mocha --test"))
    };
    let commands = scripts::test_commands(manifest).into_iter();
    let from_the_runner = commands.skip_while(|it| !starts_a_runner(it));
    from_the_runner.filter(|it| !starts_a_runner(it)).collect()
}

fn starts_a_test_script(command: &str) -> bool {
    static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x)^(?: (?:(?:ba)?sh|python3?|node)\ + | \./ )
              [\w./-]* (?:test|smoke|e2e|integration) [\w./-]* \.(?:sh|py|[cm]?js)\b
              | ^node\ +[\w./-]* (?:check|verify)",
        )
    });
    SCRIPT.is_match(command)
}

/// `command` as the sandbox can start it, if it runs the usual tests in a stricter way.
fn stricter_start(command: &str) -> Option<String> {
    static FURTHER_ARGUMENTS: LazyLock<Regex> = LazyLock::new(|| pattern(r" \{posargs:?([^}]*)\}"));
    let command = FURTHER_ARGUMENTS.replace(command, " $1");
    let (_, [variables, runner, arguments]) = RUNNER.captures(&command)?.extract();
    let flags = Vec::from_iter(arguments.split_whitespace().map(flag_of));
    let is_stricter = flags.iter().any(|flag| is_one_of(flag, STRICTER_FLAGS));
    let is_wider = TURNS_TESTS_ON.is_match(variables)
        || (flags.iter()).any(|flag| *flag == "-m" || is_one_of(flag, WIDER_FLAGS));
    // Only make or tox could fill in a variable or join a continued line.
    let stands_alone =
        !command.contains(['$', '{', '\\', '&', ';', '|']) && !flags.contains(&"--cov-append");
    (is_stricter && !is_wider && stands_alone)
        .then(|| format!("{variables}{runner}{}", arguments.trim_end()))
}

fn flag_of(argument: &str) -> &str {
    argument.split('=').next().unwrap_or(argument)
}

/// What decides which tests a plain start runs.
struct Defaults<'a> {
    /// pytest's, and the suite's own command.
    settings: &'a str,
    holds_tests: &'a dyn Fn(&str) -> bool,
}

impl Defaults<'_> {
    fn are_widened_by(&self, command: &str) -> bool {
        let Some((_, [variables, _, arguments])) = RUNNER.captures(command).map(|it| it.extract())
        else {
            return false;
        };
        let arguments = shlex::split(arguments).unwrap_or_default();
        TURNS_TESTS_ON.is_match(variables) || arguments.iter().any(|it| self.leave_out(it))
    }

    /// Whether this argument asks for tests that a plain start does not run.
    fn leave_out(&self, argument: &str) -> bool {
        static TEST_PATHS: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?m)^testpaths *=(.*(?:\n[ \t].*)*)"));
        let settings = self.settings;
        if argument.starts_with('-') {
            let flag = flag_of(argument);
            let asks_for_more = is_one_of(flag, STRICTER_FLAGS) || is_one_of(flag, WIDER_FLAGS);
            return asks_for_more && argument != "-vet=off" && !settings.contains(flag);
        }
        let is_deselected = settings.contains(&format!("not {argument}"));
        let top = argument.split('/').next().unwrap_or(argument);
        let is_unlisted = |paths: regex::Captures<'_>| !paths[1].contains(top) && top != ".";
        is_deselected
            || TEST_PATHS.captures(settings).is_some_and(is_unlisted)
                && (self.holds_tests)(argument)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_that_could_run_other_tests_counts() {
        let defaults = Defaults {
            settings: "testpaths = tests\naddopts = -m 'not slow'\n",
            holds_tests: &|folder| ["tests", "integration"].contains(&folder),
        };
        for (command, expected) in [
            ("python -m pytest -q -m slow", true),
            ("pytest --doctest-modules", true),
            ("pytest -q tests integration", true),
            ("INTEGRATION=1 go test ./...", true),
            ("sh scripts/smoke.sh", true),
            ("cargo test --features x", true),
            ("pytest -W error", true),
            ("go test -vet=off ./...", false),
            ("python -m pytest -m 'not slow'", false),
            ("pytest -m unit -n auto --cov shop tests", false),
            ("pip install pytest integration", false),
            ("TZ=UTC go test -race ./...", false),
            ("./scripts/lint.sh", false),
        ] {
            let counts = starts_a_test_script(command) || defaults.are_widened_by(command);
            assert_eq!(counts, expected, "{command}");
        }
    }

    #[test]
    fn a_stricter_start_is_run_if_it_needs_nothing_more() {
        for (command, expected) in [
            ("uv run pytest -W error", Some("pytest -W error")),
            ("pytest -W error {posargs}", Some("pytest -W error")),
            ("A=1 go test -vet=all", Some("A=1 go test -vet=all")),
            ("-cargo test --all-targets", None),
            ("cargo test --features $(FEATURES)", None),
            ("cargo test --features db -- --ignored", None),
            ("INTEGRATION=1 pytest -W error", None),
        ] {
            assert_eq!(stricter_start(command).as_deref(), expected, "{command}");
        }
    }

    #[test]
    fn the_commands_of_tox_are_those_of_its_default_environment() {
        let settings = "[testenv]\ndeps = a\ncommands =\n  pytest\n[testenv:b]\ncommands = b\n";
        assert_eq!(tox_commands(settings).unwrap().trim(), "pytest");
        assert_eq!(tox_commands("[testenv]\n[testenv:b]\ncommands = b\n"), None);
    }

    #[test]
    fn only_a_script_after_the_runner_closes_npm_test() {
        let test = "node build.js && mocha && node scripts/smoke.js && node --test";
        let manifest = serde_json::json!({"scripts": {"test": test}});
        assert_eq!(closing_scripts(&manifest), ["node scripts/smoke.js"]);
    }
}
