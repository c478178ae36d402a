//! Turns a variant into a git tree.

use shipmoor_core::Result;
use shipmoor_core::change::Change;
use shipmoor_core::git::{Mode, Object, Oid};
use shipmoor_runner::{Role, Suite};

use crate::diff::sources::{Revision, Sources};
use crate::diff::stubs::FileTexts;
use crate::diff::test_changes::may_hold_runner_settings;
use crate::run::Variant;

pub(super) struct Trees<'a> {
    pub(super) change: &'a Change,
    pub(super) sources: &'a Sources,
    /// The suites whose tests are swapped.
    pub(super) suites: &'a [&'a Suite],
    /// More files that count as tests.
    pub(super) scripts: &'a [String],
}

impl Trees<'_> {
    pub(super) fn build(&self, variant: &Variant) -> Result<Oid> {
        match variant {
            Variant::Head => Ok(self.change.head_tree),
            Variant::Base => Ok(self.change.base_tree),
            Variant::BaseWithHeadTests => self.swapped(Revision::Base, Revision::Head),
            Variant::HeadWithBaseTests => self.swapped(Revision::Head, Revision::Base),
            Variant::Stubbed(files) | Variant::Instrumented(files) => {
                self.edited(Revision::Head, files)
            }
            Variant::Canary(revision, files) | Variant::WithTest(revision, files) => {
                self.edited(*revision, files)
            }
            Variant::Recording(files) => self.edited(Revision::Head, files),
            Variant::Calls(revision, files) => self.edited(*revision, files),
        }
    }

    fn of(&self, revision: Revision) -> Oid {
        match revision {
            Revision::Base => self.change.base_tree,
            Revision::Head => self.change.head_tree,
        }
    }

    /// One revision's product code with the other's tests.
    fn swapped(&self, product: Revision, tests: Revision) -> Result<Oid> {
        let repo = &self.change.repo;
        let mut edits = Vec::new();
        for delta in repo.deltas(self.of(product), self.of(tests))? {
            let path = delta.path.to_string_lossy().into_owned();
            if self.is_test_file(&path) {
                edits.push((delta.path, delta.new));
            } else if let Some(object) = delta.old
                && let Some(text) = self.mixed_file(&path, product, tests)
            {
                let id = repo.write_blob(text.as_bytes())?;
                edits.push((delta.path, Some(Object { id, ..object })));
            }
        }
        repo.edit_tree(self.of(product), edits)
    }

    fn is_test_file(&self, path: &str) -> bool {
        self.scripts.iter().any(|script| script == path)
            || self.suites.iter().any(|it| it.role(path) != Role::Product)
            || (self.suites.is_empty() && shipmoor_runner::looks_like_a_test(path))
    }

    /// A source file with the other side's inline tests, or a manifest with its runner settings.
    fn mixed_file(&self, path: &str, product: Revision, tests: Revision) -> Option<String> {
        if let Some(ours) = self.sources.outline(product, path) {
            return ours.with_tests_of(&*self.sources.outline(tests, path)?);
        }
        if !may_hold_runner_settings(path) {
            return None;
        }
        let ours = self.sources.text(product, path)?;
        let theirs = self.sources.text(tests, path).unwrap_or_default();
        let mut suites = self.suites.iter();
        suites.find_map(|suite| suite.with_settings_of(path, &ours, &theirs))
    }

    fn edited(&self, revision: Revision, files: &FileTexts) -> Result<Oid> {
        let repo = &self.change.repo;
        let mut edits = Vec::new();
        for (path, text) in files.iter() {
            let old = repo.find(self.of(revision), path)?;
            let object = Object {
                id: repo.write_blob(text.as_bytes())?,
                mode: old.map_or(Mode::File, |object| object.mode),
            };
            edits.push((path, Some(object)));
        }
        repo.edit_tree(self.of(revision), edits)
    }
}
