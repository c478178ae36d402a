//! Which tests to run, said in terms of source, so that it can be decided before any run.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use shipmoor_core::files;

use crate::Test;

/// The tests in a file or folder, or only those of one function there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct TestFilter {
    pub path: String,
    pub function: Option<String>,
}

/// Functions by path; a path with none is taken whole.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Selection(BTreeMap<String, BTreeSet<String>>);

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

    pub fn is_everything(&self) -> bool {
        self.0.get("").is_some_and(BTreeSet::is_empty)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn covers(&self, test: &Test) -> bool {
        let folders = test.file.match_indices('/').map(|(at, _)| &test.file[..at]);
        // Where the runner names no file, the function's name is all there is to go by.
        let anywhere = self.0.values().filter(|_| test.file.is_empty());
        ["", &test.file]
            .into_iter()
            .chain(folders)
            .filter_map(|path| self.0.get(path))
            .chain(anywhere)
            .any(|functions| {
                functions.is_empty()
                    || test.names.is_empty()
                    || test.names.iter().any(|name| functions.contains(name))
            })
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn union(&self, other: &Self) -> Self {
        self.picks().chain(other.picks()).collect()
    }

    fn picks(&self) -> impl Iterator<Item = TestFilter> {
        self.0.iter().flat_map(|(path, functions)| {
            functions
                .iter()
                .map(|name| TestFilter::function(path, name))
                .chain(functions.is_empty().then(|| TestFilter::whole(path)))
        })
    }

    /// Each pick as `path` or `path::function`.
    pub fn describe(&self) -> Vec<String> {
        self.picks()
            .map(|TestFilter { path, function }| {
                function.map_or(path.clone(), |name| format!("{path}::{name}"))
            })
            .collect()
    }

    pub(crate) fn reaches(&self, file: &str) -> bool {
        self.paths().any(|path| files::is_within(file, path))
    }

    /// The functions wanted from the paths that `accept` takes; `None` if any of them is wanted whole.
    pub(crate) fn functions(&self, accept: impl Fn(&str) -> bool) -> Option<BTreeSet<&str>> {
        let mut names = BTreeSet::new();
        for (_, functions) in self.0.iter().filter(|(path, _)| accept(path)) {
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
            let is_whole = self.0.get(&path).is_some_and(BTreeSet::is_empty);
            let functions = self.0.entry(path).or_default();
            match function {
                Some(name) if !is_whole => drop(functions.insert(name)),
                _ => functions.clear(),
            }
        }
        if self.is_everything() {
            self.0.retain(|path, _| path.is_empty());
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
