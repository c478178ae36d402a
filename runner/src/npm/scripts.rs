//! The `scripts` of a `package.json`: the commands that they come to, and which start a test runner.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use shipmoor_core::escape;
use shipmoor_lang::identifiers::is_one_of;
use shipmoor_lang::patterns::pattern;

use crate::layout::file_name;

pub(crate) const PACKAGE_MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];
const SCRIPT_RUNNERS: [&str; 3] = ["run-s", "run-p", "npm-run-all"];

/// Words that mark a check of style or types. It makes nothing that tests need.
const LINTERS: &str = "lint eslint oxlint tslint jshint stylelint standard xo biome prettier \
    format fmt typecheck types tsd knip publint attw --noEmit";

/// Programs that start another with the variables of a file.
const ENV_LOADERS: &str = "dotenv dotenvx env-cmd";
const NODE_PRELOADS: &str = "-r --require --import --loader --experimental-loader";

/// Flags that watch, stop early, update snapshots or open a window.
const DROPPED_FLAGS: &str = "watch -u -w --ui --bail --update --updateSnapshot";
/// Flags for reports and for watching that take the next word as their value.
const DROPPED_WITH_VALUE: &str = "--test-reporter --test-reporter-destination -R --reporter \
    --reporters --reporter-option --reporter-options --coverageDirectory --coverageReporters \
    --watch-files --watch-extensions --watch-ignore";

pub(crate) fn is_linter(word: &str) -> bool {
    is_one_of(word, LINTERS)
}

/// Whether `command` goes on to the scripts of other packages.
pub(crate) fn calls_on_others(command: &str) -> bool {
    const PROGRAMS: &str = "cd turbo lerna nx";
    const OPTIONS: &str = "--prefix --cwd --dir -C --filter -F --recursive -r \
        workspace workspaces --workspace --workspaces -w -ws";
    let words = || command.split([' ', '=', '"', '\'']);
    let from_manager = words().skip_while(|word| !PACKAGE_MANAGERS.contains(word));
    let mut options = from_manager.take_while(|word| *word != "--");
    words().any(|word| is_one_of(word, PROGRAMS)) || options.any(|word| is_one_of(word, OPTIONS))
}

/// Whether the scripts that `call` names are only those of other packages.
fn leaves_this_package(call: &str) -> bool {
    const WITH_THE_ROOT: [&str; 4] = ["--include-workspace-root", "pnpm -w", " -A ", " --all "];
    calls_on_others(call) && !WITH_THE_ROOT.iter().any(|it| call.contains(it))
}

/// The simple commands that `npm test` comes to, in order, without those that start a linter.
pub(crate) fn test_commands(manifest: &Value) -> Vec<String> {
    let mut commands = commands(manifest, "test", &|_| false);
    commands.retain(|command| !command.split_whitespace().take(1).any(is_linter));
    commands
}

/// The simple commands of the script `name`, of its `pre` and `post` scripts, and of those that
/// they call, in order. A command or script is left out if `is_left_out` takes its words.
pub(crate) fn commands(
    manifest: &Value,
    name: &str,
    is_left_out: &dyn Fn(&[&str]) -> bool,
) -> Vec<String> {
    let mut expansion = Expansion {
        scripts: &manifest["scripts"],
        is_left_out,
        seen: Vec::new(),
    };
    expansion.script(name, "")
}

struct Expansion<'a> {
    scripts: &'a Value,
    is_left_out: &'a dyn Fn(&[&str]) -> bool,
    /// Each script is followed once, so that those that call one another come to an end.
    seen: Vec<String>,
}

impl<'a> Expansion<'a> {
    fn script(&mut self, name: &str, arguments: &str) -> Vec<String> {
        let Some(script) = self.scripts[name].as_str() else {
            return Vec::new();
        };
        if self.seen.iter().any(|seen| seen == name) {
            return Vec::new();
        }
        self.seen.push(name.to_owned());
        let mut commands = self.script(&format!("pre{name}"), "");
        let mut exported = String::new();
        for command in simple_commands(&format!("{script} {arguments}")) {
            // Each command carries the variables, since a runner's is taken without those before it.
            let carry = |it: String| {
                if it.starts_with('(') {
                    it
                } else {
                    format!("{exported}{it}")
                }
            };
            commands.extend(self.command(command).into_iter().map(carry));
            if let Some(variables) = command
                .strip_prefix("export ")
                .filter(|it| it.contains('='))
            {
                exported += &format!("{variables} ");
            }
        }
        commands.extend(self.script(&format!("post{name}"), ""));
        commands
    }

    fn command(&mut self, command: &str) -> Vec<String> {
        let (call, arguments) = command.split_once(" -- ").unwrap_or((command, ""));
        let words: Vec<_> = call.split_whitespace().collect();
        let calls_scripts =
            |word: &&str| PACKAGE_MANAGERS.contains(word) || SCRIPT_RUNNERS.contains(word);
        let caller = words.iter().position(calls_scripts).unwrap_or(words.len());
        let mut called = Vec::new();
        let mut other_words = Vec::new();
        for (index, word) in words.iter().enumerate() {
            let scripts = self.named_by(word);
            if index > caller && !scripts.is_empty() && !leaves_this_package(call) {
                called.extend(scripts);
            } else {
                other_words.push(*word);
            }
        }
        if (self.is_left_out)(&other_words) {
            return Vec::new();
        }
        if called.is_empty() {
            return vec![command.to_owned()];
        }
        called.retain(|name| !(self.is_left_out)(&[name]));
        // Variables and wrappers before the call hold for all that it runs.
        let prefix: String = words[..caller]
            .iter()
            .flat_map(|word| [word, " "])
            .collect();
        let commands = called.iter().flat_map(|name| self.script(name, arguments));
        commands.map(|it| format!("{prefix}{it}")).collect()
    }

    /// The script of this name, or those that a pattern such as `test:*` matches.
    fn named_by(&self, word: &str) -> Vec<&'a str> {
        let word = word.trim_matches(['"', '\'']);
        let names = self
            .scripts
            .as_object()
            .into_iter()
            .flat_map(|it| it.keys());
        let matches = |name: &&str| match word.split_once(":*") {
            Some((group, _)) => name.rsplit_once(':').is_some_and(|(it, _)| it == group),
            None => *name == word,
        };
        names.map(String::as_str).filter(matches).collect()
    }
}

/// The parts between `&&` and `;`, outside quotes and parentheses. A loop or an `if` is one part.
fn simple_commands(script: &str) -> Vec<&str> {
    static PART: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:"[^"]*"|'[^']*'|\([^)]*\)|>&| & |[^;&])+"#));
    if script.contains("; do ") || script.contains("; then ") {
        return vec![script.trim()];
    }
    let commands = PART.find_iter(script).map(|part| part.as_str().trim());
    commands.filter(|command| !command.is_empty()).collect()
}

/// The part of `command` that starts `program`, with its variables and without wrappers such as
/// `c8`, and without the flags that watch, stop early, update snapshots or write reports.
pub(crate) fn invocation(command: &str, program: &str) -> Option<String> {
    let words = shlex::split(command)?;
    let start = words.iter().position(|word| {
        let name = file_name(word).trim_end_matches(".js");
        name.trim_start_matches('_') == program
    })?;
    let mut parts = environment(&words[..start], command);
    parts.push(program.to_owned());

    // Only the shell can work out `$(find test)` or `$FLAGS`, so such arguments stay as they are.
    let (_, written) = command.split_once(&words[start])?;
    if written.contains(['$', '`']) && !written.contains(['"', '\'']) || written.contains("$(") {
        parts.push(written.trim().to_owned());
    } else {
        parts.extend(kept_arguments(&words[start + 1..], written, program));
    }
    Some(parts.join(" "))
}

/// What the `words` before a runner do to its environment, as the start of a command.
fn environment(words: &[String], command: &str) -> Vec<String> {
    let mut variables = Vec::new();
    let mut node_options = Vec::new();
    let mut loader = Vec::new();
    let mut is_after_node = false;
    for (index, word) in words.iter().enumerate() {
        let flag = word.split_once('=').map_or(word.as_str(), |(flag, _)| flag);
        let is_a_value = index > 0 && is_one_of(&words[index - 1], NODE_PRELOADS);
        if is_one_of(word, ENV_LOADERS) {
            let is_its_own =
                |it: &&String| !is_one_of(it, "-- node npx c8 nyc cross-env yarn pnpm");
            loader = words[index..]
                .iter()
                .take_while(is_its_own)
                .map(|it| escape::shell(it).into_owned())
                .collect();
            // Without this, dotenv takes the runner's flags for its own.
            loader.extend(word.starts_with("dotenv").then(|| "--".to_owned()));
        } else if word == "node" {
            is_after_node = true;
        } else if flag.starts_with("--experimental-")
            || is_after_node && (is_one_of(flag, NODE_PRELOADS) || is_a_value)
        {
            node_options.push(word.as_str());
        } else if word.contains('=') && !word.starts_with('-') {
            variables.push(quoted_as_in(command, word));
        }
    }
    if !node_options.is_empty() {
        variables.push(format!(
            "NODE_OPTIONS={}",
            escape::shell(&node_options.join(" "))
        ));
    }
    [variables, loader].concat()
}

/// A word of `command`, quoted again. A variable in the value of `NAME=value` is still expanded.
pub(crate) fn quoted_as_in(command: &str, word: &str) -> String {
    let Some((name, value)) = word.split_once('=') else {
        return escape::shell(word).into_owned();
    };
    let is_expanded = value.contains('$')
        && !value.contains(['"', '\\'])
        && !command.contains(&format!("'{value}'"));
    if is_expanded {
        format!("{name}=\"{value}\"")
    } else {
        format!("{name}={}", escape::shell(value))
    }
}

fn kept_arguments(words: &[String], written: &str, program: &str) -> Vec<String> {
    let mut kept = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        if word.starts_with(['|', '>']) || word.starts_with("2>") {
            break;
        }
        let flag = word.split(['=', '.']).next().unwrap_or_default();
        // For mocha these name the functions that tests are written with.
        let names_interface = program.ends_with("mocha") && matches!(flag, "--ui" | "-u");
        let is_about_reports = flag.starts_with('-')
            && ["coverage", "--watch", "reporter"]
                .iter()
                .any(|part| flag.contains(part));
        // A wrapper such as `istanbul cover` takes `--` before the runner's flags.
        let is_dropped = is_one_of(flag, DROPPED_FLAGS) || is_about_reports || word == "--";
        if is_one_of(word, DROPPED_WITH_VALUE) {
            words.next();
        } else if program == "jest" && is_a_glob_for_the_shell(word, written) {
            // jest would read it as a regular expression. The others expand globs themselves.
            kept.push(word.clone());
        } else if names_interface || !is_dropped {
            kept.push(escape::shell(word).into_owned());
        }
    }
    kept
}

fn is_a_glob_for_the_shell(word: &str, written: &str) -> bool {
    let is_plain = |letter: char| letter.is_alphanumeric() || "*./_-".contains(letter);
    word.contains('*') && word.chars().all(is_plain) && is_one_of(word, written)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn jest_gets_a_glob_as_its_script_writes_it() {
        for command in ["jest test/*.test.js", "jest 'test/.*js'"] {
            assert_eq!(invocation(command, "jest").unwrap(), command);
        }
    }

    #[test]
    fn scripts_are_followed_in_order_with_their_variables_and_arguments() {
        let manifest = json!({"scripts": {
            "test": "npm run lint && TZ=UTC npm run unit -- --exit; run-s 'more:*'",
            "lint": "eslint --env mocha . && npm test",
            "preunit": "node gen.js", "unit": "mocha a",
            "more:b": "mocha b", "more:b:watch": "mocha -w b",
        }});
        assert_eq!(
            test_commands(&manifest),
            ["TZ=UTC node gen.js", "TZ=UTC mocha a --exit", "mocha b"]
        );
    }

    #[test]
    fn an_exported_variable_holds_to_the_end_of_its_script() {
        let manifest = json!({"scripts": {
            "test": "export NODE_ENV=test && mocha a", "posttest": "mocha b",
        }});
        assert_eq!(
            test_commands(&manifest),
            ["export NODE_ENV=test", "NODE_ENV=test mocha a", "mocha b"]
        );
    }

    #[test]
    fn the_runner_keeps_the_environment_that_it_is_given() {
        for (command, expected) in [
            (
                "dotenv -e .env.test -- nyc mocha",
                "dotenv -e .env.test -- mocha",
            ),
            (
                "node -r ts-node/register bin/mocha",
                "NODE_OPTIONS='-r ts-node/register' mocha",
            ),
            ("dotenv -e .env.test mocha", "dotenv -e .env.test -- mocha"),
            ("nyc -r lcov mocha", "mocha"),
            (r#"A="$A -x" B='$B' mocha"#, r#"A="$A -x" B='$B' mocha"#),
        ] {
            assert_eq!(invocation(command, "mocha").as_deref(), Some(expected));
        }
    }

    #[test]
    fn the_runner_keeps_only_the_arguments_that_choose_and_load_tests() {
        for (command, expected) in [
            (
                "cross-env TZ=UTC c8 --100 node --import tsx --test --test-reporter spec test/*.js",
                "TZ=UTC node --import tsx --test 'test/*.js'",
            ),
            ("istanbul cover bin/_mocha -- -R dot -u tdd", "mocha -u tdd"),
            ("mocha --reporter-option a=b spec | tap-spec", "mocha spec"),
            (
                "mocha $(find src -name '*.js' | sort)",
                "mocha $(find src -name '*.js' | sort)",
            ),
        ] {
            let program = if command.contains("mocha") {
                "mocha"
            } else {
                "node"
            };
            assert_eq!(invocation(command, program).as_deref(), Some(expected));
        }
    }
}
