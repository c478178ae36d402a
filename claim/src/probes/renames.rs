//! Follows base's tests to head: in place, or moved or renamed with their body or name intact.

use std::cell::OnceCell;
use std::collections::HashMap;

use shipmoor_runner::{Status, Test};

use crate::diff::rewrite;
use crate::diff::sources::{Definition, Revision};
use crate::evidence::HeadRun;
use crate::suite_check::SuiteCheck;

/// Whether a test is inverted, and its tokens.
type Body = (bool, Vec<String>);

pub(super) struct Renames<'a> {
    check: &'a SuiteCheck<'a>,
    head: &'a HeadRun,
    new_tests: OnceCell<NewTests<'a>>,
}

/// The passing tests that base did not have.
#[derive(Default)]
struct NewTests<'a> {
    by_body: HashMap<Body, Vec<&'a Test>>,
    by_name: HashMap<&'a str, Vec<&'a Test>>,
    by_shape: HashMap<Body, Vec<&'a Test>>,
}

impl<'a> Renames<'a> {
    pub(super) fn new(check: &'a SuiteCheck<'a>, head: &'a HeadRun) -> Self {
        Self {
            check,
            head,
            new_tests: OnceCell::new(),
        }
    }

    /// The passing tests at head that `old` became. One that no longer passes as it was may have
    /// been renamed together with the code that it calls.
    pub(super) fn follow(&self, old: &Test, still_passes: bool) -> Vec<&'a Test> {
        let in_place = self.head.run.rows(old);
        if !in_place.is_empty() {
            let passing = in_place.iter().filter(|row| row.status == Status::Passed);
            return passing.map(|row| &row.test).collect();
        }
        let new_tests = self.new_tests.get_or_init(|| self.index());
        let was = self.check.definition(Revision::Base, old);
        let same_body = was
            .as_ref()
            .and_then(|was| new_tests.by_body.get(&body(was)));
        let same_shape = || {
            new_tests
                .by_shape
                .get(&shape(was.as_ref().filter(|_| !still_passes)?))
        };
        let moved = same_body
            .or(new_tests.by_name.get(old.name()))
            .or_else(same_shape);
        moved.cloned().unwrap_or_default()
    }

    fn index(&self) -> NewTests<'a> {
        let check = self.check;
        let mut index = NewTests::default();
        for test in self.head.passing() {
            let is_in_changed_file =
                test.file.is_empty() || check.changes.modules.contains(&test.file);
            if !is_in_changed_file || check.definition(Revision::Base, test).is_some() {
                continue;
            }
            index.by_name.entry(test.name()).or_default().push(test);
            if let Some(definition) = check.definition(Revision::Head, test) {
                index
                    .by_body
                    .entry(body(&definition))
                    .or_default()
                    .push(test);
                index
                    .by_shape
                    .entry(shape(&definition))
                    .or_default()
                    .push(test);
            }
        }
        index
    }
}

fn body(test: &Definition) -> Body {
    let tokens = test.tokens().into_iter().map(|token| token.text.to_owned());
    (test.item().is_inverted, tokens.collect())
}

fn shape(test: &Definition) -> Body {
    let tokens = rewrite::shape(&test.tokens())
        .into_iter()
        .map(str::to_owned);
    (test.item().is_inverted, tokens.collect())
}
