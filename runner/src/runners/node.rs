//! Node's own test runner, through a reporter of ours.

use globset::GlobBuilder;
use shipmoor_core::escape;
use shipmoor_core::files::{self, Files};
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::identifiers::is_one_of;

use super::Runner;
use crate::formats::events;
use crate::session::{Session, Step};
use crate::{Ending, Role, Suite, Test, npm};

pub(super) struct Node;

const COMMAND: &str = "node --test";
const TAKE_A_VALUE: &str = "--import --require -r --loader --experimental-loader --conditions --env-file \
    --test-concurrency --test-timeout --test-name-pattern --test-skip-pattern --test-shard --test-isolation \
    --test-global-setup --test-reporter --test-reporter-destination --test-coverage-include \
    --test-coverage-exclude --test-coverage-lines --test-coverage-branches --test-coverage-functions";

impl Runner for Node {
    fn name(&self) -> &'static str {
        "node"
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        Some(Ecosystem::JavaScript)
    }

    fn is_started_by(&self, words: &[&str]) -> bool {
        words.contains(&"--test")
    }

    fn role(&self, _: &Suite, path: &str) -> Role {
        npm::role(path)
    }

    /// Files run whole: before Node 22 a name pattern also filters out a matching test's subtests.
    fn run(&self, session: &mut Session<'_>) {
        let Some((command, patterns)) = split_command(session.suite) else {
            let reason = "needs a `command` of the form `node --test ...`".to_owned();
            return session.run.end(Ending::NotStarted(reason), "");
        };
        let Some(reporter) = session.provide(
            "node_recorder.mjs",
            include_str!("../recorders/node_recorder.mjs"),
        ) else {
            return;
        };
        let Some(preload) = session.provide(
            "node_preload.cjs",
            include_str!("../recorders/node_preload.cjs"),
        ) else {
            return;
        };
        let mut arguments = vec![
            format!("--require={preload}"),
            format!("--test-reporter={reporter}"),
            format!(
                "--test-reporter-destination={}",
                session.scratch(events::FILE)
            ),
        ];
        // Node 20 has no globs, so the files are always listed here, unless node is to find them itself.
        if !patterns.is_empty() || !session.selection.is_everything() || can_skip(session) {
            let inside = session
                .paths()
                .iter()
                .filter(|path| session.selection.reaches(path))
                .filter_map(|path| session.suite.inside(path));
            let matcher = Patterns::new(&patterns);
            let mut files: Vec<_> = inside
                .filter(|path| matcher.takes(path))
                .map(|path| format!("./{path}"))
                .collect();
            if files.is_empty() && session.selection.is_everything() {
                // They name files that `setup` builds.
                files = patterns;
            }
            files.retain(|path| !session.left_out.contains(&session.relative(path)));
            if files.is_empty() {
                return;
            }
            arguments.extend(files);
        }
        let exit = session.exec(Step::Test, &command, &arguments, None);
        events::read(session, exit);
    }

    fn reproduce(&self, suite: &Suite, _: &Files, test: Option<&Test>) -> String {
        match (split_command(suite), test) {
            (Some((command, _)), Some(test)) => format!(
                "env {command} {}",
                escape::shell(suite.inside(&test.file).unwrap_or_default())
            )
            .replace("env node", "node"),
            _ => suite.command_or(COMMAND),
        }
    }

    fn reach(&self, path: &str) -> String {
        npm::reach(path)
    }

    fn tampering(&self, path: &str, line: &str, is_product: bool) -> Option<&'static str> {
        npm::tampering(path, line, is_product)
    }
}

/// Whether there are files to skip, and our list of the others is the one that node would make. It
/// lacks the files that are built, and only some versions of node look for TypeScript.
fn can_skip(session: &Session<'_>) -> bool {
    if session.left_out.is_empty() || session.suite.has_own_steps() {
        return false;
    }
    let matcher = Patterns::new(&[]);
    let paths = session.paths().iter();
    let inside = paths.filter_map(|path| session.suite.inside(path));
    inside
        .filter(|path| matcher.takes(path))
        .all(|path| path.ends_with("js"))
}

/// The suite's command without the files that it names, and those files or globs.
fn split_command(suite: &Suite) -> Option<(String, Vec<String>)> {
    let written = suite.command_or(COMMAND);
    let words = shlex::split(&written)?;
    let start = words.iter().position(|word| word == "--test")?;
    let is_pattern = |at: usize| {
        at > start && !words[at].starts_with('-') && !is_one_of(&words[at - 1], TAKE_A_VALUE)
    };
    let (patterns, rest): (Vec<_>, Vec<_>) = (0..words.len()).partition(|at| is_pattern(*at));
    let quote = |word| npm::scripts::quoted_as_in(&written, word);
    let command: Vec<_> = rest.into_iter().map(|at| quote(&words[at])).collect();
    Some((
        command.join(" "),
        patterns.into_iter().map(|at| words[at].clone()).collect(),
    ))
}

struct Patterns<'a> {
    named: &'a [String],
    globs: Vec<globset::GlobMatcher>,
}

impl<'a> Patterns<'a> {
    fn new(named: &'a [String]) -> Self {
        let defaults = [
            "**/*{.test,-test,_test}.*",
            "**/test-*.*",
            "**/test.*",
            "**/test/**",
        ];
        let sources = named
            .iter()
            .map(|glob| glob.trim_start_matches("./"))
            .chain(defaults.into_iter().filter(|_| named.is_empty()));
        let globs =
            sources.filter_map(|glob| GlobBuilder::new(glob).literal_separator(true).build().ok());
        Self {
            named,
            globs: globs.map(|glob| glob.compile_matcher()).collect(),
        }
    }

    fn takes(&self, path: &str) -> bool {
        let in_named_folder = self.named.iter().any(|folder| {
            files::is_within(path, folder.trim_start_matches("./").trim_end_matches('/'))
        });
        npm::is_script(path)
            && (in_named_folder || self.globs.iter().any(|glob| glob.is_match(path)))
    }
}
