//! Whether the runs at head say anything of a test that the source shows.

use std::collections::{HashMap, HashSet};

use shipmoor_runner::Status;

use crate::diff::new_tests::NewTest;
use crate::evidence::SuiteEvidence;

/// A new test that did not run. Where no new test at all ran, the criterion says so.
pub(super) fn find(suites: &[SuiteEvidence]) -> Option<(&SuiteEvidence, &NewTest)> {
    let has_run_whole = |suite: &SuiteEvidence| {
        let run = &suite.head.run;
        run.is_normal() && run.broken.is_empty() && suite.head.selection.is_open_ended()
    };
    if !suites.iter().all(has_run_whole) || suites.iter().all(|it| it.without_change.is_empty()) {
        return None;
    }
    let results = Results::of(suites);
    let is_passed_over = |test: &&NewTest| results.pass_over(test);
    let mut suites = suites.iter();
    suites.find_map(|suite| Some((suite, suite.new_tests.iter().find(is_passed_over)?)))
}

#[derive(Default)]
struct Results<'e> {
    /// By file, then by the name of a test or a group: whether any of that name was not skipped.
    by_file: HashMap<&'e str, HashMap<&'e str, bool>>,
    /// The names of the tests that ran within a group, and so may be inherited.
    of_members: HashSet<&'e str>,
}

impl<'e> Results<'e> {
    fn of(suites: &'e [SuiteEvidence]) -> Self {
        let mut results = Self::default();
        for result in suites.iter().flat_map(|it| it.head.run.records()) {
            let (test, has_run) = (&result.test, result.status != Status::Skipped);
            let source = test.source.iter().map(|(file, _)| file);
            for file in source.chain([&test.file]) {
                let names = results.by_file.entry(file).or_default();
                for name in &test.names {
                    *names.entry(name.trim_start_matches("r#")).or_default() |= has_run;
                }
            }
            if has_run && test.names.len() > 1 {
                results.of_members.insert(test.name());
            }
        }
        results
    }

    fn pass_over(&self, test: &NewTest) -> bool {
        let name = test.name.as_deref();
        if test.group.is_some() && name.is_some_and(|it| self.of_members.contains(it)) {
            return false;
        }
        // An old file with no result is for another machine.
        let Some(names) = self.by_file.get(test.path.as_str()) else {
            return test.is_in_a_new_file;
        };
        let has_run = |name: &str| names.get(name).copied();
        match name.map(has_run) {
            None => false,
            Some(Some(has_run)) => test.is_turned_off && !has_run,
            // A class in which nothing ran may be a fake, with a method that is named like a test.
            Some(None) => match &test.group {
                Some(group) => has_run(group) == Some(true),
                None => names.values().any(|has_run| *has_run),
            },
        }
    }
}
