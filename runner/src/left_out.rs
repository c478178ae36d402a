//! Runs of a suite without some of its files.
//!
//! The runner is started as for the whole suite and told what to skip, so a test that we do not know
//! of still runs. A runner may skip less than it is told to, and never more.

use std::collections::BTreeSet;

use shipmoor_core::config::RunnerKind;
use shipmoor_core::files;
use shipmoor_lang::ecosystem::Ecosystem;

use crate::layout::{self, parent};
use crate::session::Session;
use crate::{Role, Selection, Suite};

/// The list of the files to skip, in the scratch folder: a JSON array of absolute paths.
const LIST: &str = "left_out.json";

/// A command is one argument of the shell, and Linux allows an argument 128 KiB.
const MOST_ARGUMENT_BYTES: usize = 64 * 1024;

/// Jest before 30 reads objects from `filtered`, and later ones read strings.
const JEST_FILTER: &str = "const leftOut = new Set(require('./left_out.json'))
module.exports = (paths) => ({
  filtered: paths.filter((path) => !leftOut.has(path)).flatMap((test) => [test, { test }]),
})
";

impl Suite {
    /// The language whose code it runs; `None` if that may be any.
    pub fn ecosystem(&self) -> Option<Ecosystem> {
        self.runner().ecosystem()
    }

    /// Whether it can run without some files. A line after the runner's, such as a coverage check,
    /// expects every test to have run.
    pub fn can_leave_out(&self) -> bool {
        self.selects()
            && self.ecosystem().is_some_and(|it| it != Ecosystem::Native)
            && self
                .invocations()
                .iter()
                .all(|it| it.lines_after.is_empty())
    }

    /// Whether commands of the project's own run before the tests, which may build or serve anything.
    pub fn has_own_steps(&self) -> bool {
        let invocations = self.invocations();
        self.config.setup.is_some()
            || !self.config.services.is_empty()
            || invocations.iter().any(|it| !it.lines_before.is_empty())
    }

    /// Whether the runner loads the file for every test, though no test imports it: settings in a
    /// folder above the suite's, or what an option such as `--require` names.
    pub fn preloads(&self, path: &str) -> bool {
        const OPTIONS: [&str; 7] = [
            "--require",
            "-r",
            "--import",
            "--file",
            "--loader",
            "--config",
            "--setupFiles",
        ];
        let Some(inner) = self.inside(path) else {
            let is_above = layout::ancestors(&self.dir).any(|folder| folder == parent(path));
            return is_above && self.runner().role(self, layout::file_name(path)) == Role::Settings;
        };
        let texts = self.config.command.iter().chain(self.config.env.values());
        let words = texts.flat_map(|text| text.split([' ', '\n', '=', '"', '\'']));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let without_extension = inner.rsplit_once('.').map_or(inner, |(stem, _)| stem);
        words.windows(2).any(|pair| {
            let value = pair[1].trim_start_matches("./");
            OPTIONS.contains(&pair[0]) && (value == inner || value == without_extension)
        })
    }

    /// Whether a test file with this text acts on the tests of other files, as mocha's root hooks do.
    pub fn has_hook_for_every_test(&self, text: &str) -> bool {
        const STARTS: [&str; 6] = [
            "before",
            "after",
            "setup(",
            "suiteSetup(",
            "global",
            "chai.",
        ];
        let is_hook = |line: &str| STARTS.iter().any(|start| line.starts_with(start));
        self.config.runner == RunnerKind::Mocha && text.lines().any(is_hook)
    }

    /// A name for the files whose tests run together or not at all: a Go package, or a cargo target.
    pub fn unit_of<'p>(&self, path: &'p str, exists: impl Fn(&str) -> bool) -> &'p str {
        match self.config.runner {
            // Outside a package, two files of one name are one module, and pytest refuses the second.
            RunnerKind::Pytest if !exists(&files::join(parent(path), "__init__.py")) => {
                layout::file_name(path)
            }
            RunnerKind::Go => parent(path),
            RunnerKind::Cargo | RunnerKind::Nextest => {
                let above = || layout::ancestors(path);
                let sources = above().filter(|it| layout::file_name(it) == "src").last();
                let is_target = |it: &&str| layout::file_name(parent(it)) == "tests";
                sources.or(above().find(is_target)).unwrap_or(path)
            }
            _ => path,
        }
    }
}

/// Writes the list that recorders read.
pub(crate) fn provide_list(session: &mut Session<'_>) -> Option<()> {
    let paths: Vec<_> = absolute(session).collect();
    let list = serde_json::json!(paths).to_string();
    session.provide(LIST, &list).map(drop)
}

pub(crate) fn jest_argument(session: &mut Session<'_>) -> Option<String> {
    if session.left_out.is_empty() {
        return None;
    }
    let filter = session.provide("jest_filter.cjs", JEST_FILTER)?;
    Some(format!("--filter={filter}"))
}

pub(crate) fn vitest_arguments(session: &Session<'_>) -> Vec<String> {
    let is_plain = |path: &String| !path.contains(['*', '?', '[', '{', '(', '!', '\\']);
    let paths = absolute(session).filter(is_plain);
    within_limit(paths.map(|path| format!("--exclude={path}")))
}

/// The test classes to skip, by their files' names. Another module may have a class of the same name.
pub(crate) fn class_names(session: &Session<'_>) -> BTreeSet<String> {
    let stem = |path: &String| {
        let name = layout::file_name(path);
        name.split('.').next().unwrap_or(name).to_owned()
    };
    let mut names: BTreeSet<_> = session.left_out.iter().map(stem).collect();
    if !names.is_empty() {
        for path in session.paths() {
            if !session.left_out.contains(path) && session.suite.may_hold_tests(path) {
                names.remove(&stem(path));
            }
        }
    }
    names
}

/// As many of `arguments` as a command has room for.
pub(crate) fn within_limit(arguments: impl Iterator<Item = String>) -> Vec<String> {
    let mut bytes = 0;
    let fits = |argument: &String| {
        bytes += argument.len() + 3;
        bytes <= MOST_ARGUMENT_BYTES
    };
    arguments.take_while(fits).collect()
}

fn absolute(session: &Session<'_>) -> impl Iterator<Item = String> {
    let root = session.root();
    let paths = session.left_out.iter();
    paths.map(|path| root.join(path).to_string_lossy().into_owned())
}

/// What a session is to pick, and what it is to skip.
pub(crate) fn split(selection: &Selection) -> (Selection, BTreeSet<String>) {
    if selection.is_open_ended() {
        (Selection::everything(), selection.left_out().clone())
    } else {
        (selection.clone(), BTreeSet::new())
    }
}
