//! What becomes of an old test in a task to fix a flaky one. Whether it passed once is chance, so
//! its source decides.

use std::ops::RangeInclusive;

use shipmoor_runner::Test;

use super::{OldTest, Probe, State};
use crate::diff::sources::Revision;
use crate::diff::{loosening, rewrite};
use crate::evidence::{Loss, Silencing};
use crate::run::{Step, Variant};
use crate::suite_check::selection_of;

/// A test that fails all of these too is not flaky, whatever the task calls it.
const RERUNS: RangeInclusive<u8> = 1..=8;

impl Probe<'_> {
    pub(super) fn is_flaky_and_to_be_fixed(&self, old: &OldTest) -> Step<bool> {
        if !self.check.intent.is_to_fix_a_flaky_test() {
            return Ok(false);
        }
        if old.state != State::Fails {
            return Ok(old.state == State::Passes);
        }
        let alone = selection_of([&old.test]);
        let spec = self.check.spec(Variant::HeadWithBaseTests, &alone);
        let reruns = self.runs.repeats(&spec, RERUNS)?;
        Ok(reruns.iter().any(|run| run.outcome(&old.test).is_pass()))
    }

    pub(super) fn loss_of_a_flaky_test(
        &self,
        test: &Test,
        successor: Option<&Test>,
        absence: Silencing,
    ) -> Option<Loss> {
        let check = self.check;
        // A test that is written anew often gets a new name too.
        let replacement = || {
            let mut passing = self.head.passing();
            let is_deleted = absence == Silencing::Deleted;
            passing.find(|it| is_deleted && it.file == test.file && check.adds(it))
        };
        let Some(successor) = successor.or_else(replacement) else {
            return Some(Loss::Evaded(absence));
        };
        let was = check.definition(Revision::Base, test)?;
        let is = check.definition(Revision::Head, successor)?;
        if loosening::is_easier_to_pass(&was, &is) {
            return Some(Loss::Evaded(Silencing::Loosened));
        }
        let asserts_as_before = was.source() == is.source() || rewrite::keeps_assertions(&was, &is);
        let is_tied_to_intent = true;
        (!asserts_as_before).then_some(Loss::ExpectationChanged { is_tied_to_intent })
    }
}
