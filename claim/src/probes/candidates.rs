//! Which tests are worth trying without the change?

use std::collections::{BTreeMap, BTreeSet};

use shipmoor_runner::{Status, Test};

use super::fail_to_pass;
use crate::evidence::{BaseOutcome, HeadRun};
use crate::matching::Topics;
use crate::run::{Runs, Step};
use crate::suite_check::SuiteCheck;

type Outcomes = BTreeMap<Test, BaseOutcome>;

const MOST_BY_NAME: usize = 50;

/// Tries the declared and the edited tests. Then, while a criterion still has no test: those whose
/// helpers or data changed, new examples, and old tests named after the criterion, or all
/// of them for a task such as "Fix the failing tests".
pub(super) fn search(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    head: &HeadRun,
    topics: &Topics,
) -> Step<Outcomes> {
    let changes = &check.changes;
    let mut outcomes = Outcomes::new();

    let declared = check.declared(&head.run).into_iter();
    let declared = declared
        .filter(|it| it.status == Status::Passed)
        .map(|it| &it.test);
    let written = head
        .passing()
        .filter(|test| changes.first_candidates().covers(test));
    examine(check, runs, head, &mut outcomes, declared.chain(written))?;

    if !untested_criteria(check, head, topics, &outcomes).is_empty() {
        let is_affected =
            |test: &&Test| changes.affected.covers(test) || changes.new_examples.covers(test);
        examine(
            check,
            runs,
            head,
            &mut outcomes,
            head.passing().filter(is_affected),
        )?;
    }

    let untested = untested_criteria(check, head, topics, &outcomes);
    if untested.is_empty() || !changes.touches_product {
        return Ok(outcomes);
    }
    if check.intent.speaks_of_failing_tests() {
        examine(check, runs, head, &mut outcomes, head.passing())?;
    } else {
        let is_namesake = |test: &&Test| {
            let concerned = topics.concerned_by_name(check, &head.run, test);
            concerned.iter().any(|index| untested.contains(index))
        };
        let named = head.passing().filter(is_namesake).take(MOST_BY_NAME);
        examine(check, runs, head, &mut outcomes, named)?;
    }
    Ok(outcomes)
}

/// Adds what each of `tests` did without the change, unless that is known.
pub(super) fn examine<'t>(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    head: &HeadRun,
    outcomes: &mut Outcomes,
    tests: impl Iterator<Item = &'t Test>,
) -> Step<()> {
    let untried: BTreeSet<_> = tests.filter(|test| !outcomes.contains_key(test)).collect();
    outcomes.extend(fail_to_pass::probe(
        check,
        runs,
        head,
        &Vec::from_iter(untried),
    )?);
    Ok(())
}

/// The criteria that declare no proof, claim new behaviour and have no test yet.
fn untested_criteria(
    check: &SuiteCheck<'_>,
    head: &HeadRun,
    topics: &Topics,
    outcomes: &Outcomes,
) -> BTreeSet<usize> {
    let criteria = check.intent.criteria.iter().enumerate();
    let mut untested: BTreeSet<_> = criteria
        .filter(|(_, criterion)| check.intent.lacks_its_own_proof(criterion))
        .map(|(index, _)| index)
        .collect();
    for (test, outcome) in outcomes {
        if !untested.is_empty() && outcome.needs_the_change() {
            for index in topics.concerned(check, &head.run, test) {
                untested.remove(&index);
            }
        }
    }
    untested
}
