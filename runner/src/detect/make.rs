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

/// In a variable's name: it may turn on tests that need a deployment, or much time.
pub(crate) static TURNS_TESTS_ON: LazyLock<Regex> =
    LazyLock::new(|| pattern("INTEGRATION|E2E|SLOW|ACCEPTANCE|RUN_"));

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

    /// The plain variables that `make test` sets for its one start of this runner.
    pub(super) fn test_variables(&self, suite: &SuiteConfig) -> BTreeMap<String, String> {
        static VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^([A-Z][A-Z\d_]*)=([\w.-]+)$"));
        let words: &[&str] = match suite.runner {
            RunnerKind::Pytest => &["pytest"],
            RunnerKind::Unittest => &["-m unittest"],
            RunnerKind::Go => &["go test"],
            RunnerKind::Cargo => &["cargo test"],
            _ => &[],
        };
        let recipe = self
            .test_recipe(suite.dir.as_deref().unwrap_or_default())
            .unwrap_or_default();
        let [line] = Vec::from_iter(lines_with(&recipe, words))[..] else {
            return BTreeMap::new();
        };
        let leading = line.trim_start_matches(['\t', '@']).split(' ');
        let variables = leading.map_while(|word| Some(VARIABLE.captures(word)?.extract().1));
        variables
            .filter(|[name, _]| {
                !TURNS_TESTS_ON.is_match(name)
                    && !name.ends_with("PATH")
                    && !name.starts_with("CGO")
            })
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
