//! What every probe of one suite starts from.

use std::cell::OnceCell;

use shipmoor_runner::{Role, RunResult, Selection, Suite, Test, TestFilter, TestResult};

use crate::diff::instrumented::InstrumentedChange;
use crate::diff::limits::MovedLimits;
use crate::diff::sources::{Definition, Revision, Sources};
use crate::diff::stubs::Stubbed;
use crate::diff::test_changes::TestChanges;
use crate::diff::test_ids;
use crate::diff::tested_code::TestedCode;
use crate::intent::Intent;
use crate::run::{RunSpec, Target, Variant};

pub(crate) struct SuiteCheck<'a> {
    pub(crate) suite: &'a Suite,
    pub(crate) sources: &'a Sources,
    pub(crate) intent: &'a Intent,
    pub(crate) changes: TestChanges,
    /// The tests to try without the change, as far as the source tells before any run.
    pub(crate) planned: Selection,
    stubbed: OnceCell<Stubbed>,
    instrumented: OnceCell<InstrumentedChange>,
    moved_limits: OnceCell<MovedLimits>,
    tested_code: OnceCell<TestedCode>,
}

impl<'a> SuiteCheck<'a> {
    pub(crate) fn new(suite: &'a Suite, sources: &'a Sources, intent: &'a Intent) -> Self {
        let changes = TestChanges::of(suite, sources);
        let mut planned = changes.first_candidates().clone();
        for id in intent.declared_tests() {
            let file = id.split("::").next().unwrap_or(id);
            if suite.role(file) == Role::Module && sources.contains(Revision::Head, file) {
                planned.extend(test_ids::guess(id, file, ""));
            }
        }
        Self {
            suite,
            sources,
            intent,
            changes,
            planned,
            stubbed: OnceCell::new(),
            instrumented: OnceCell::new(),
            moved_limits: OnceCell::new(),
            tested_code: OnceCell::new(),
        }
    }

    /// A run of this suite. Two selections that come to the same tests give the same spec.
    pub(crate) fn spec(&self, variant: Variant, selection: &Selection) -> RunSpec {
        let target = Target::Suite(self.suite.name.clone());
        RunSpec::new(target, variant, self.suite.widened(selection))
    }

    pub(crate) fn definition(&self, revision: Revision, test: &Test) -> Option<Definition> {
        self.sources
            .definition(revision, test, &self.changes.modules)
    }

    /// Whether base has the test's file. A runner that names no file leaves that possible.
    pub(crate) fn may_exist_on_base(&self, test: &Test) -> bool {
        test.file.is_empty() || self.sources.contains(Revision::Base, &test.file)
    }

    /// Whether the source shows that the change adds the test, so that base need not be asked.
    pub(crate) fn adds(&self, test: &Test) -> bool {
        let is_a_new_name = |definition: Definition| {
            let old = self.sources.text(Revision::Base, &definition.path);
            definition.path == test.file
                && !definition.item().has_dynamic_name
                && old.is_some_and(|old| !old.contains(test.name()))
        };
        !self.may_exist_on_base(test)
            || self.changes.written.covers(test)
                && self
                    .definition(Revision::Head, test)
                    .is_some_and(is_a_new_name)
    }

    pub(crate) fn stubbed(&self) -> &Stubbed {
        let is_product = |path: &str| self.suite.role(path) == Role::Product;
        self.stubbed
            .get_or_init(|| Stubbed::of(self.sources, is_product))
    }

    pub(crate) fn moved_limits(&self) -> &MovedLimits {
        let is_product = |path: &str| self.suite.role(path) == Role::Product;
        self.moved_limits
            .get_or_init(|| MovedLimits::of(self.sources, &self.intent.text, is_product))
    }

    pub(crate) fn instrumented(&self) -> &InstrumentedChange {
        self.instrumented
            .get_or_init(|| InstrumentedChange::of(self.suite, self.sources))
    }

    pub(crate) fn tested_code(&self) -> &TestedCode {
        let find = || {
            TestedCode::of(
                self.suite,
                self.sources,
                &self.intent.text,
                &self.written_source(),
            )
        };
        self.tested_code.get_or_init(find)
    }

    /// The source of the tests that the change adds or edits.
    pub(crate) fn written_source(&self) -> String {
        let source_of = |(path, item): &(String, _)| {
            Some(
                self.sources
                    .outline(Revision::Head, path)?
                    .source(item)
                    .to_owned(),
            )
        };
        Vec::from_iter(self.changes.written_items.iter().filter_map(source_of)).join("\n")
    }

    /// The results in `run` of every test that a criterion declares.
    pub(crate) fn declared<'r>(&self, run: &'r RunResult) -> Vec<&'r TestResult> {
        let named =
            |id| test_ids::named(id, run.records().iter(), |it| (&it.test, &self.suite.dir));
        self.intent.declared_tests().flat_map(named).collect()
    }
}

pub(crate) fn selection_of<'t>(tests: impl IntoIterator<Item = &'t Test>) -> Selection {
    tests.into_iter().map(TestFilter::from).collect()
}
