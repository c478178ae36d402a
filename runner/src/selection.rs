//! Which tests to run, said in terms of source, so that it can be decided before any run.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use shipmoor_core::files;
use shipmoor_core::text::count;

use crate::{Test, layout};

/// The tests in a file or folder, or only those of one function there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct TestFilter {
    pub path: String,
    pub function: Option<String>,
}

/// Some tests, or all of them but those in some files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Selection {
    /// Functions by path; a path with none is taken whole.
    by_path: BTreeMap<String, BTreeSet<String>>,
    /// Empty unless everything else is picked.
    left_out: BTreeSet<String>,
}

/// More names than this would strain a command line, so their files run whole.
const MOST_NAMES: usize = 200;

impl TestFilter {
    pub fn whole(path: &str) -> Self {
        Self {
            path: path.to_owned(),
            function: None,
        }
    }

    pub fn function(path: &str, name: &str) -> Self {
        Self {
            path: path.to_owned(),
            function: Some(name.to_owned()),
        }
    }
}

impl From<&Test> for TestFilter {
    fn from(test: &Test) -> Self {
        // A file that was skipped whole has a record with no function.
        Self {
            path: test.file.clone(),
            function: test.names.last().cloned(),
        }
    }
}

impl Selection {
    pub fn everything() -> Self {
        Self::from_iter([TestFilter::whole("")])
    }

    pub fn all_but(files: BTreeSet<String>) -> Self {
        Self {
            left_out: files,
            ..Self::everything()
        }
    }

    pub fn is_everything(&self) -> bool {
        self.is_open_ended() && self.left_out.is_empty()
    }

    /// The files whose tests an open-ended selection does without.
    pub fn left_out(&self) -> &BTreeSet<String> {
        &self.left_out
    }

    /// Whether it takes every test that it does not leave out by name.
    pub fn is_open_ended(&self) -> bool {
        self.by_path.get("").is_some_and(BTreeSet::is_empty)
    }

    pub fn is_empty(&self) -> bool {
        self.by_path.is_empty()
    }

    pub fn covers(&self, test: &Test) -> bool {
        if self.left_out.contains(&test.file) {
            return false;
        }
        let folders = test.file.match_indices('/').map(|(at, _)| &test.file[..at]);
        // An inherited test belongs to the file that defines it too.
        let source = test.source.iter().map(|(path, _)| path.as_str());
        // Where the runner names no file, the function's name is all there is to go by.
        let anywhere = self.by_path.values().filter(|_| test.file.is_empty());
        ["", &test.file]
            .into_iter()
            .chain(folders)
            .chain(source)
            .filter_map(|path| self.by_path.get(path))
            .chain(anywhere)
            .any(|functions| {
                functions.is_empty()
                    || test.names.is_empty()
                    || test.names.iter().any(|name| functions.contains(name))
            })
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.by_path.keys().map(String::as_str)
    }

    pub(crate) fn has_path(&self, path: &str) -> bool {
        self.by_path.contains_key(path)
    }

    pub fn union(&self, other: &Self) -> Self {
        self.picks().chain(other.picks()).collect()
    }

    fn picks(&self) -> impl Iterator<Item = TestFilter> {
        self.by_path.iter().flat_map(|(path, functions)| {
            functions
                .iter()
                .map(|name| TestFilter::function(path, name))
                .chain(functions.is_empty().then(|| TestFilter::whole(path)))
        })
    }

    /// Each pick as `path` or `path::function`.
    pub fn describe(&self) -> Vec<String> {
        if !self.left_out.is_empty() {
            return vec![format!("all but {}", count(self.left_out.len(), "file"))];
        }
        self.picks()
            .map(|TestFilter { path, function }| {
                function.map_or(path.clone(), |name| format!("{path}::{name}"))
            })
            .collect()
    }

    /// Whether any test in `file` may be among these.
    pub fn reaches(&self, file: &str) -> bool {
        let mut places = layout::ancestors(file).chain([file]);
        !self.left_out.contains(file) && places.any(|path| self.by_path.contains_key(path))
    }

    /// The functions wanted from the paths that `accept` takes; `None` if any of them is wanted whole.
    pub(crate) fn functions(&self, accept: impl Fn(&str) -> bool) -> Option<BTreeSet<&str>> {
        let mut names = BTreeSet::new();
        for (_, functions) in self.by_path.iter().filter(|(path, _)| accept(path)) {
            if functions.is_empty() {
                return None;
            }
            names.extend(functions.iter().map(String::as_str));
        }
        Some(names).filter(|names| names.len() <= MOST_NAMES)
    }
}

impl Extend<TestFilter> for Selection {
    fn extend<I: IntoIterator<Item = TestFilter>>(&mut self, picks: I) {
        for TestFilter { path, function } in picks {
            self.left_out.retain(|file| !files::is_within(file, &path));
            let is_whole = self.by_path.get(&path).is_some_and(BTreeSet::is_empty);
            let functions = self.by_path.entry(path).or_default();
            match function {
                Some(name) if !is_whole => drop(functions.insert(name)),
                _ => functions.clear(),
            }
        }
        if self.is_open_ended() {
            self.by_path.retain(|path, _| path.is_empty());
        }
    }
}

impl FromIterator<TestFilter> for Selection {
    fn from_iter<I: IntoIterator<Item = TestFilter>>(picks: I) -> Self {
        let mut selection = Self::default();
        selection.extend(picks);
        selection
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_file_outranks_its_functions_in_any_order() {
        let test = Test {
            file: "t/a.py".into(),
            names: vec!["C".into(), "x".into()],
            ..Test::default()
        };
        let covers = |picks: &[TestFilter]| Selection::from_iter(picks.to_vec()).covers(&test);
        let (other, whole) = (
            TestFilter::function("t/a.py", "y"),
            TestFilter::whole("t/a.py"),
        );
        assert!(!covers(std::slice::from_ref(&other)) && !covers(&[TestFilter::whole("t/a")]));
        assert!(covers(&[other.clone(), whole.clone()]) && covers(&[whole, other]));
        assert!(covers(&[TestFilter::whole("t")]) && covers(&[TestFilter::from(&test)]));
    }
}
