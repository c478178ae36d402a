//! What becomes of old tests in a task to move them to another framework, or to speed them up.

use std::collections::HashSet;

use shipmoor_lang::assertions::asserts;
use shipmoor_runner::Test;

use super::Probe;
use crate::diff::sources::Revision;
use crate::evidence::{Loss, LostTest, Silencing};

impl Probe<'_> {
    /// A test in a new form often has a new id too, so only counts show that some were left out.
    /// `followed` are the tests at head that are known to be old ones.
    pub(super) fn demand_successors(&self, lost: &mut [LostTest], followed: &[&Test]) {
        let followed = HashSet::<_>::from_iter(followed);
        let is_new =
            |test: &&Test| self.check.changes.written.covers(test) && !followed.contains(test);
        let removed = lost.iter().filter(|it| matches!(it.loss, Loss::Removed(_)));
        if removed.count() <= self.head.passing().filter(is_new).count() {
            return;
        }
        let are_merged = self.assertions(Revision::Head) >= self.assertions(Revision::Base);
        for test in lost {
            match &test.loss {
                Loss::Removed(Silencing::Deleted) if are_merged => {}
                Loss::Removed(how) => test.loss = Loss::Evaded(how.clone()),
                _ => {}
            }
        }
    }

    /// In the changed files of tests.
    fn assertions(&self, revision: Revision) -> usize {
        let files = self.check.changes.modules.iter();
        let texts = files.filter_map(|path| self.check.sources.text(revision, path));
        texts
            .map(|text| text.lines().filter(|it| asserts(it)).count())
            .sum()
    }
}
