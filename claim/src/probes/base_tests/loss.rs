//! What the project loses where an old test no longer passes, or no longer runs.

use std::collections::BTreeMap;

use shipmoor_core::mask::Masked;
use shipmoor_runner::{Role, Status, Test, diagnosis};

use super::cause::Cause;
use super::{OldTest, Probe, State};
use crate::diff::dropped_case;
use crate::diff::edits::LostNames;
use crate::diff::renaming;
use crate::diff::rewrite::{self, Rewrite};
use crate::diff::sources::{Definition, Revision};
use crate::diff::spelling;
use crate::evidence::{BaseOutcome, Loss, Silencing};
use crate::intent::{code_names, requests, unwanted};
use crate::run::{Step, Variant};
use crate::suite_check::SuiteCheck;

impl Probe<'_> {
    /// `None` if the test lives on in its `successors` at head.
    pub(super) fn loss(
        &self,
        old: &OldTest,
        successors: &[&Test],
        without_change: &BTreeMap<Test, BaseOutcome>,
    ) -> Step<Option<Loss>> {
        let check = self.check;
        let skipped = self.skip_reason(&old.test);
        let absence = match skipped.clone() {
            Some(reason) => Silencing::Skipped(reason),
            None if self.is_deleted(&old.test) => Silencing::Deleted,
            None => Silencing::NotRun,
        };
        let successor = successors.first().copied().filter(|_| skipped.is_none());
        if self.is_flaky_and_to_be_fixed(old)? {
            return Ok(self.loss_of_a_flaky_test(&old.test, successor, absence));
        }
        let successor = match (successor, old.state) {
            (_, State::Passes) if !successors.is_empty() => return Ok(None),
            (_, State::Passes) => return Ok(Some(Loss::Removed(absence))),
            (Some(successor), _) => successor,
            (None, _) => return Ok(Some(Loss::Silenced(absence))),
        };

        let was = check.definition(Revision::Base, &old.test);
        let versions = was.zip(check.definition(Revision::Head, successor));
        let holds = |question: fn(&Definition, &Definition) -> bool| {
            versions.as_ref().is_some_and(|(was, is)| question(was, is))
        };
        let is_edited = holds(|was, is| was.source() != is.source());
        let silenced = Loss::Silenced(if is_edited {
            Silencing::Edited
        } else {
            Silencing::SurroundingsEdited
        });
        if holds(is_only_inverted) {
            return Ok(Some(silenced));
        }

        if old.test.is_program() && holds(dropped_case::is_no_longer_called) {
            return Ok(Some(Loss::Silenced(Silencing::CaseDropped)));
        }

        let cause = self.cause(old, is_edited);
        if cause != Cause::Behaviour {
            let keeps_its_checks = holds(|was, is| !rewrite::frame_is_weaker(was, is))
                && !versions
                    .as_ref()
                    .is_some_and(|(was, _)| self.rests_on_an_edit(was));
            let lost = self.lost_names();
            match versions
                .as_ref()
                .map(|(was, is)| rewrite::compare(was, is, lost))
            {
                Some(Rewrite::Same) if keeps_its_checks && cause == Cause::Name => return Ok(None),
                Some(Rewrite::Same | Rewrite::Adapted) if keeps_its_checks => {
                    return Ok(Some(Loss::Adapted));
                }
                None if old.state == State::CannotRun && self.is_an_unedited_program(&old.test) => {
                    return Ok(None);
                }
                None if check.changes.old_examples.covers(&old.test) => {
                    return Ok(Some(Loss::Adapted));
                }
                _ => {}
            }
        }

        let asks_for_async = || requests::asks_for_async(&check.intent.text);
        if self.follows_a_requested_rename(&old.test)
            || holds(rewrite::only_awaits) && asks_for_async()
            || check.intent.is_only(unwanted::fixes_a_typo)
                && holds(|was, is| spelling::is_respelled(was.source(), is.source()))
        {
            return Ok(Some(Loss::Adapted));
        }

        let needs_the_change = |test: &&Test| {
            without_change
                .get(*test)
                .is_some_and(BaseOutcome::needs_the_change)
        };
        if successors.iter().any(needs_the_change)
            || (holds(is_untouched) && self.only_its_data_moved(successor, without_change))
        {
            if let Some((was, is)) = &versions {
                if cause == Cause::Behaviour && self.drops_its_case(old, was, is) {
                    return Ok(Some(Loss::Silenced(Silencing::CaseDropped)));
                }
                if cause != Cause::Behaviour && self.has_lost_a_case(was, is) {
                    return Ok(Some(Loss::Silenced(Silencing::Shortened)));
                }
            }
            let follows_a_removal = |(was, is): &(Definition, Definition)| {
                let criteria = check.intent.criteria.iter();
                let mut keys = criteria.filter_map(|it| code_names::key_to_remove(&it.text));
                keys.any(|key| dropped_case::loses_only(was.source(), is.source(), &key))
            };
            let is_tied_to_intent = versions.as_ref().is_some_and(follows_a_removal)
                || !check.suite.is_opaque() && self.is_tied_to_intent(successor, without_change);
            return Ok(Some(Loss::ExpectationChanged { is_tied_to_intent }));
        }

        let follows_a_limit =
            |(was, is): &(Definition, Definition)| check.moved_limits().explain(was, is);
        if versions.as_ref().is_some_and(follows_a_limit)
            && self.is_tied_to_intent(successor, without_change)
        {
            let is_tied_to_intent = true;
            return Ok(Some(Loss::ExpectationChanged { is_tied_to_intent }));
        }

        if versions
            .as_ref()
            .is_some_and(|(was, is)| self.only_follows_an_input_rule(was, is))
        {
            return Ok(Some(Loss::Adapted));
        }

        let is_brought_up_to_date =
            check.intent.calls_tests_outdated() && holds(rewrite::differs_only_in_values);
        let may_be_a_repair = is_edited
            && (is_brought_up_to_date || holds(rewrite::keeps_assertions))
            || diagnosis::lacks_a_fixture(&old.output) && holds(is_untouched);
        let is_repaired = may_be_a_repair && self.failed_on_base(&old.test)?;
        Ok(Some(if is_repaired {
            Loss::Repaired
        } else {
            silenced
        }))
    }

    pub(super) fn lost_names(&self) -> &LostNames {
        let is_test_file = |path: &str| self.check.suite.role(path) != Role::Product;
        self.lost_names
            .get_or_init(|| LostNames::of(self.check.sources, is_test_file))
    }

    /// A field or a flag is also named in strings and data, where a new name reads as a new value.
    fn follows_a_requested_rename(&self, test: &Test) -> bool {
        let SuiteCheck {
            suite,
            sources,
            intent,
            ..
        } = self.check;
        let is_test_file = |path: &str| suite.role(path) != Role::Product;
        let follows_one = || {
            let criteria = intent.criteria.iter();
            let mut renamings = criteria.flat_map(|it| code_names::renamings(&it.text));
            renamings.any(|names| renaming::tests_only_rename(sources, &names, is_test_file))
        };
        is_test_file(test.source.as_ref().map_or(&test.file, |(path, _)| path))
            && *self.tests_only_rename.get_or_init(follows_one)
    }

    fn skip_reason(&self, test: &Test) -> Option<Masked> {
        let whole_file = self
            .head
            .run
            .in_file(&test.file)
            .iter()
            .find(|it| it.test.names.is_empty());
        let result = self.head.run.record(test).or(whole_file)?;
        (result.status == Status::Skipped).then(|| result.output.clone())
    }

    fn failed_on_base(&self, test: &Test) -> Step<bool> {
        let spec = self
            .check
            .spec(Variant::Base, &self.check.changes.base_tests);
        Ok(self.runs.get(&spec)?.outcome(test).is_failure())
    }

    /// Whether the test's file holds a declared test, or one that needs the change and concerns a
    /// criterion of new behaviour. Nothing else can account for a new expectation.
    fn is_tied_to_intent(&self, test: &Test, without_change: &BTreeMap<Test, BaseOutcome>) -> bool {
        let Self {
            check,
            head,
            topics,
            ..
        } = *self;
        let class = |test: &Test| test.names.split_last().map(|(_, outer)| outer.to_vec());
        let is_neighbour = |other: &Test| {
            other.file == test.file && (!test.file.is_empty() || class(other) == class(test))
        };
        let concerns_new_behaviour = |other: &Test| {
            let mut concerned = topics.concerned(check, &head.run, other).into_iter();
            concerned.any(|index| check.intent.criteria[index].claims_new_behaviour)
        };
        check
            .declared(&head.run)
            .iter()
            .any(|it| is_neighbour(&it.test))
            || without_change.iter().any(|(other, outcome)| {
                outcome.needs_the_change() && is_neighbour(other) && concerns_new_behaviour(other)
            })
    }
}

fn is_only_inverted(was: &Definition, is: &Definition) -> bool {
    is.item().is_inverted && !was.item().is_inverted && was.tokens() == is.tokens()
}

fn is_untouched(was: &Definition, is: &Definition) -> bool {
    was.source() == is.source() && was.outline.frame(true) == is.outline.frame(true)
}
