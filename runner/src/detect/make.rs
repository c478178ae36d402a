//! What a Makefile's `test` target says of how the project runs its tests.
//!
//! A flag can also turn code off, so it is taken only if every start of the runner has it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::config::{RunnerKind, SuiteConfig};
use shipmoor_core::files;
use shipmoor_lang::patterns::pattern;

use super::Project;
use crate::layout::ancestors;

impl Project<'_> {
    /// The build tags with which `make test` starts Go's tests, as a flag.
    pub(super) fn go_tags(&self, folder: &str) -> Option<String> {
        static TAGS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"(?m)go test .*?-tags[= ]("[\w, ]+"|'[\w, ]+'|[\w,]+)(?:\s|$)"#)
        });
        let mut recipes = std::iter::once(folder).chain(ancestors(folder));
        let recipe = recipes.find_map(|folder| self.test_recipe(folder))?;
        let tags_of = |line| TAGS.captures(line).map(|it| it.extract::<1>().1[0]);
        let mut tags = Vec::from_iter(lines_with(&recipe, &["go test"]).map(tags_of));
        tags.dedup();
        let [Some(tags)] = tags[..] else {
            return None;
        };
        Some(format!(
            "-tags={}",
            tags.trim_matches(['"', '\'']).replace(' ', ",")
        ))
    }

    /// Whether `make test` turns on every feature. A named one may be missing from a member.
    pub(super) fn tests_all_features(&self, folder: &str) -> bool {
        let recipe = self.test_recipe(folder).unwrap_or_default();
        let mut tests = lines_with(&recipe, &[" test", " nextest "]).peekable();
        tests.peek().is_some() && tests.all(|line| line.contains("--all-features"))
    }

    /// The variables by which `make test` names the environment for its one start of this runner.
    /// Any other might turn tests off, or suit only the folder that the line names.
    pub(super) fn test_variables(&self, suite: &SuiteConfig) -> BTreeMap<String, String> {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"\b(TZ|TESTING|(?:[A-Z]+_)*(?:ENV|ENVIRONMENT|SETTINGS_MODULE))=([\w./-]+) ")
        });
        let start = match suite.runner {
            RunnerKind::Pytest => "pytest",
            RunnerKind::Unittest => "-m unittest",
            RunnerKind::Go => "go test",
            RunnerKind::Cargo => "cargo test",
            _ => return BTreeMap::new(),
        };
        let recipe = self.test_recipe(suite.dir.as_deref().unwrap_or_default());
        let recipe = recipe.unwrap_or_default();
        let [line] = Vec::from_iter(lines_with(&recipe, &[start]))[..] else {
            return BTreeMap::new();
        };
        let (before, arguments) = line.split_once(start).unwrap_or_default();
        let takes_all =
            |word: &str| word.starts_with('-') || ["tests", "tests/", "./..."].contains(&word);
        if !arguments.split_whitespace().all(takes_all) {
            return BTreeMap::new();
        }
        let variables = VARIABLE.captures_iter(before).map(|it| it.extract().1);
        variables
            .map(|[name, value]| (name.to_owned(), value.to_owned()))
            .collect()
    }

    pub(super) fn test_recipe(&self, folder: &str) -> Option<String> {
        test_recipe(&self.read(&files::join(folder, "Makefile")))
    }
}

pub(crate) fn test_recipe(makefile: &str) -> Option<String> {
    let mut lines = makefile.lines();
    lines.find(|line| line.starts_with("test:"))?;
    Some(Vec::from_iter(lines.take_while(|line| line.starts_with('\t'))).join("\n"))
}

/// The commands of a recipe that have one of `words`.
fn lines_with<'r>(recipe: &'r str, words: &[&str]) -> impl Iterator<Item = &'r str> {
    let is_a_command = |line: &&str| !line.trim_start_matches(['\t', '@']).starts_with('#');
    let commands = recipe.lines().filter(is_a_command);
    commands.filter(|line| words.iter().any(|word| line.contains(word)))
}
