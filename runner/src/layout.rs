//! Which files are tests, by the conventions that all runners share.

pub(crate) use shipmoor_lang::paths::{ancestors, file_name, parent};
use std::fmt;

use globset::{GlobBuilder, GlobSet};

/// What a file is to a suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It holds tests.
    Module,
    /// Tests use it: data, helpers, snapshots.
    Support,
    /// The runner loads it unasked, so even a new one can change what old tests do.
    Settings,
    /// Everything else. It may still hold inline tests, or a section for the runner.
    Product,
}

const TEST_FOLDERS: [&str; 7] = [
    "test",
    "tests",
    "__tests__",
    "__snapshots__",
    "testdata",
    "test_data",
    "__fixtures__",
];

pub(crate) fn in_folder(path: &str, names: &[&str]) -> bool {
    parent(path)
        .split('/')
        .any(|folder| names.contains(&folder))
}

pub(crate) fn in_test_folder(path: &str) -> bool {
    in_folder(path, &TEST_FOLDERS)
}

/// `test_x`, `x_test`, `x.spec`, `XTest` and their kin, in any language.
pub(crate) fn is_named_like_a_test(path: &str) -> bool {
    let stem = file_name(path)
        .rsplit_once('.')
        .map_or("", |(stem, _)| stem);
    stem.starts_with("test_")
        || matches!(
            file_name(path),
            "test.js" | "test.cjs" | "test.mjs" | "test.ts" | "test.sh" | "test.py" | "tests.py"
        )
        || [
            "_test", "_tests", ".test", "-test", ".spec", "_spec", "Test", "Tests",
        ]
        .iter()
        .any(|end| stem.ends_with(end))
}

/// Globs that are compiled once, and that print as they were written.
#[derive(Clone)]
pub(crate) struct Globs(Vec<String>, GlobSet);

impl Globs {
    /// Each may match from any folder. One that is no glob matches nothing.
    pub(crate) fn anywhere(patterns: Vec<String>) -> Self {
        let globs = patterns.iter().filter_map(|pattern| {
            GlobBuilder::new(&format!("**/{pattern}"))
                .literal_separator(true)
                .build()
                .ok()
        });
        let set = GlobSet::new(globs).unwrap_or_default();
        Self(patterns, set)
    }

    pub(crate) fn cover(&self, path: &str) -> bool {
        self.1.is_match(path)
    }
}

impl fmt::Debug for Globs {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

pub fn looks_like_a_test(path: &str) -> bool {
    by_convention(path) != Role::Product
}

/// The role of a file for a runner with no conventions of its own.
pub(crate) fn by_convention(path: &str) -> Role {
    if is_named_like_a_test(path) {
        Role::Module
    } else if in_test_folder(path) || in_folder(path, &["spec"]) {
        Role::Support
    } else {
        Role::Product
    }
}

/// `host` with the TOML values at `keys` taken from `donor`; `None` if they are the same already.
pub(crate) fn toml_with(host: &str, donor: &str, keys: &[&[&str]]) -> Option<String> {
    let parse = |text: &str| text.parse::<toml::Table>().ok();
    let (original, donor) = (parse(host)?, toml::Value::Table(parse(donor)?));
    let mut merged = original.clone();
    for key in keys {
        let (last, tables) = key.split_last()?;
        let wanted = key.iter().try_fold(&donor, |value, name| value.get(name));
        let table = tables.iter().try_fold(&mut merged, |table, name| {
            if wanted.is_some() {
                table
                    .entry(*name)
                    .or_insert_with(|| toml::Table::new().into());
            }
            table.get_mut(*name)?.as_table_mut()
        });
        match (table, wanted) {
            (Some(table), Some(wanted)) => table.insert((*last).to_owned(), wanted.clone()),
            (Some(table), None) => table.remove(*last),
            (None, _) => None,
        };
    }
    (merged != original).then(|| merged.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_runners_section_is_swapped() {
        let keys: &[&[&str]] = &[&["tool", "pytest"]];
        let (plain, strict) = (
            "[project]\nversion = '2'\n",
            "[project]\nversion = '1'\n[tool.pytest]\naddopts = '-x'\n",
        );
        let merged = toml_with(plain, strict, keys).unwrap();
        assert!(
            merged.contains("\"2\"") && merged.contains("addopts"),
            "{merged}"
        );
        assert!(!toml_with(strict, plain, keys).unwrap().contains("addopts"));
        assert_eq!(toml_with(plain, "[project]\nversion = '1'\n", keys), None);
    }
}
