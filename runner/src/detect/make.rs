//! What a Makefile's `test` target says of how the project runs its tests.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::files;

use super::Project;
use crate::diagnosis::pattern;
use crate::layout::ancestors;

impl Project<'_> {
    /// The build tags with which `make test` starts Go's tests, as a flag.
    pub(super) fn go_tags(&self, folder: &str) -> Option<String> {
        static TAGS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"(?m)go test .*?-tags[= ]("[\w, ]+"|'[\w, ]+'|[\w,]+)(?:\s|$)"#)
        });
        let mut recipes = std::iter::once(folder).chain(ancestors(folder));
        let recipe = recipes.find_map(|folder| self.test_recipe(folder))?;
        let tags = TAGS.captures(&recipe)?[1]
            .trim_matches(['"', '\''])
            .replace(' ', ",");
        Some(format!("-tags={tags}"))
    }

    /// Whether `make test` turns on every feature. A named one may be missing from a member.
    pub(super) fn tests_all_features(&self, folder: &str) -> bool {
        let recipe = self.test_recipe(folder).unwrap_or_default();
        let mut tests =
            (recipe.lines()).filter(|it| it.contains(" test ") || it.contains(" nextest "));
        tests.any(|line| line.contains("--all-features"))
    }

    pub(super) fn test_recipe(&self, folder: &str) -> Option<String> {
        let makefile = self.read(&files::join(folder, "Makefile"));
        let mut lines = makefile.lines();
        lines.find(|line| line.starts_with("test:"))?;
        Some(Vec::from_iter(lines.take_while(|line| line.starts_with('\t'))).join("\n"))
    }
}
