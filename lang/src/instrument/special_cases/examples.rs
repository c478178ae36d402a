//! Code that knows only the example in its task. A value that the task names is no special case,
//! unless it plainly stands for a rule.

use super::Search;
use super::constants::{Constant, holds};
use super::roles::Role;
use super::values::{Occurrence, Value};
use super::weights;
use crate::instrument::dialect::ancestors;

impl<'n> Search<'n, '_> {
    pub(super) fn knows_only_an_example<'c>(
        &self,
        all: &'c [Constant<'n>],
    ) -> Option<&'c Constant<'n>> {
        match self.tested_data(all)[..] {
            [] => None,
            [key] => (all.len() == 1 && self.is_a_lone_example(key)).then_some(key),
            ref keys => self.pinned_input(keys, all),
        }
    }

    /// The keys that are amounts or codes of the tests. The task may name them, as its example.
    fn tested_data<'c>(&self, all: &'c [Constant<'n>]) -> Vec<&'c Constant<'n>> {
        let is_data = |it: &&Constant<'n>| {
            matches!(&it.role, Role::Key { subject, .. } if weights::is_data(&it.value, subject))
                && it.in_tests == Occurrence::Whole
                && !self.is_new_row(it)
        };
        all.iter().filter(is_data).collect()
    }

    /// Whether it is the task's example, and the function no more than a comparison with it.
    fn is_a_lone_example(&self, key: &Constant<'n>) -> bool {
        let mut outers = ancestors(self.whole_condition(key.node)).take(2);
        let is_all_it_does = outers.any(|it| it.kind().starts_with("return"))
            && self.code(key.scope).lines().count() <= 3;
        is_all_it_does && key.is_unexplained && key.value.is_named_in(&self.examples)
    }

    /// The first of several inputs that must all match for a fixed number, which no formula needs.
    fn pinned_input<'c>(
        &self,
        keys: &[&'c Constant<'n>],
        all: &[Constant<'n>],
    ) -> Option<&'c Constant<'n>> {
        let is_tested_number = |it: &&Constant<'n>| {
            !it.is_key()
                && matches!(it.value, Value::Number(3.0..))
                && it.in_tests == Occurrence::Whole
        };
        all.iter().filter(is_tested_number).find_map(|answer| {
            let guard = self.guard(answer)?;
            let mut inside = keys.iter().filter(|it| holds(guard, it.node));
            let first = inside.next()?;
            let is_joint = weights::is_joint(self.code(guard)) && inside.next().is_some();
            is_joint.then_some(*first)
        })
    }
}
