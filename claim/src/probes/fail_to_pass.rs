//! What does a test that passes at head do without the change?

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use shipmoor_runner::{Ending, Role, Selection, Test, TestFilter, diagnosis};

use super::chance::Chance;
use super::samples::{self, SHORTEST_TIMEOUT, Subject};
use crate::diff::sources::Revision;
use crate::evidence::{BaseOutcome, HeadRun, Unknown};
use crate::run::{self, Outcome, Run, RunSpec, Runs, Step, Variant};
use crate::suite_check::{SuiteCheck, selection_of};

type Outcomes = BTreeMap<Test, BaseOutcome>;

/// Without the change, tests get this many times what they took at head.
const TIMEOUT_FACTOR: u32 = 5;
/// A failure takes longer than a pass, since the runner explains it.
const TESTS_PER_EXTRA_SECOND: usize = 10;
/// After a run that ended early each function runs alone, to lay the blame exactly.
const MOST_RUN_ALONE: usize = 12;

/// Tests that are tried together.
struct Batch<'a> {
    check: &'a SuiteCheck<'a>,
    runs: &'a Runs,
    selection: Selection,
    timeout: Option<Duration>,
    /// They pass at head away from the rest of the suite, so they can be taken apart.
    are_independent: bool,
}

/// A subject with the run that speaks for it; `None` if no run got as far as it.
type Reading<'t> = (Subject<'t>, Option<(RunSpec, Arc<Run>)>);

pub(super) fn expect_runs(check: &SuiteCheck<'_>, runs: &Runs) {
    if check.changes.touches_product {
        runs.expect(&planned_try(check));
        runs.expect(&check.spec(Variant::Head, &check.planned));
    }
}

/// While the suite runs, expects the repeats and stubbed runs that the first short runs call for.
pub(super) fn expect_follow_ups(check: &SuiteCheck<'_>, runs: &Runs, provisional: &HeadRun) {
    let passing = provisional.passing();
    let planned: Vec<_> = passing.filter(|it| check.planned.covers(it)).collect();
    runs.speculate(|| probe(check, runs, provisional, &planned));
}

pub(super) fn probe(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    head: &HeadRun,
    tests: &[&Test],
) -> Step<Outcomes> {
    let mut outcomes = Outcomes::new();
    let mut planned = Vec::new();
    let mut others = Vec::new();
    for test in tests.iter().copied() {
        let definition = check.definition(Revision::Head, test);
        if definition.is_some_and(|it| it.is_expected_to_fail()) {
            outcomes.insert(test.clone(), BaseOutcome::ExpectedToFail);
        } else if !check.changes.touches_product {
            outcomes.insert(test.clone(), BaseOutcome::Passes);
        } else if check.planned.covers(test) {
            planned.push(test);
        } else {
            others.push(test);
        }
    }
    let planned_try = planned_try(check);
    let other_try = first_try(check, &selection_of(others.iter().copied()), others.len());
    let compared = run::all([
        compare(check, runs, head, &planned_try, &planned),
        compare(check, runs, head, &other_try, &others),
    ])?;
    outcomes.extend(compared.into_iter().flatten());
    Ok(outcomes)
}

/// The first run without the change, of the tests that the source points to.
pub(super) fn planned_try(check: &SuiteCheck<'_>) -> RunSpec {
    first_try(check, &check.planned, check.changes.written_items.len())
}

fn first_try(check: &SuiteCheck<'_>, selection: &Selection, tests: usize) -> RunSpec {
    let spec = check.spec(Variant::BaseWithHeadTests, selection);
    spec.with_timeout(timeout(check, Duration::ZERO, tests))
}

fn timeout(check: &SuiteCheck<'_>, at_head: Duration, tests: usize) -> Option<Duration> {
    let seconds = (at_head * TIMEOUT_FACTOR).max(SHORTEST_TIMEOUT).as_secs();
    let extra = (tests / TESTS_PER_EXTRA_SECOND) as u64;
    check
        .suite
        .selects()
        .then(|| Duration::from_secs(seconds + extra))
}

fn compare(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    head: &HeadRun,
    first_try: &RunSpec,
    tests: &[&Test],
) -> Step<Outcomes> {
    let mut outcomes = Outcomes::new();
    if tests.is_empty() {
        return Ok(outcomes);
    }
    let first = runs.get(first_try)?;
    let (passing, doubtful): (Vec<&Test>, _) =
        tests.iter().partition(|it| first.outcome(it).is_pass());
    outcomes.extend(
        passing
            .into_iter()
            .map(|test| (test.clone(), BaseOutcome::Passes)),
    );
    if doubtful.is_empty() {
        return Ok(outcomes);
    }

    // The same tests at head, away from the suite: one that needs its neighbours fails anywhere.
    let control = runs.get(&check.spec(Variant::Head, &first_try.selection))?;
    let in_change = Chance::of_change(check.sources, |path| {
        check.suite.role(path) == Role::Product
    });
    let mut independent = Vec::new();
    let mut dependent = Vec::new();
    for test in doubtful {
        let definition = check.definition(Revision::Head, test);
        let subject = Subject {
            test,
            has_unstable_id: matches!(control.outcome(test), Outcome::Absent),
            chance: definition.map_or(in_change, |it| Chance::of_test(it.source()).max(in_change)),
        };
        match subject.outcome(&control) {
            Outcome::Passed(_) => independent.push(subject),
            Outcome::Unfinished => {
                let unknown = Unknown::unfinished(&Variant::Head, &control);
                outcomes.insert(test.clone(), BaseOutcome::Unknown(unknown));
            }
            _ => dependent.push(Subject {
                has_unstable_id: false,
                ..subject
            }),
        }
    }

    let apart = Batch {
        check,
        runs,
        selection: first_try.selection.clone(),
        timeout: timeout(check, control.elapsed, control.records().len()),
        are_independent: true,
    };
    let in_suite = Batch {
        selection: head.selection.clone(),
        timeout: timeout(check, head.run.elapsed, head.run.records().len()),
        are_independent: false,
        ..apart
    };
    // The first try's limit was set before anything showed how slowly these tests start.
    let was_rushed = matches!(first.ending, Ending::Limit(_))
        && control.elapsed * TIMEOUT_FACTOR > SHORTEST_TIMEOUT;
    let fair_try = if was_rushed {
        &apart.spec(Variant::BaseWithHeadTests)
    } else {
        first_try
    };
    let compared = run::all([
        apart.outcomes(fair_try, independent),
        in_suite.outcomes(&in_suite.spec(Variant::BaseWithHeadTests), dependent),
    ])?;
    outcomes.extend(compared.into_iter().flatten());
    Ok(outcomes)
}

impl Batch<'_> {
    fn spec(&self, variant: Variant) -> RunSpec {
        self.check
            .spec(variant, &self.selection)
            .with_timeout(self.timeout)
    }

    /// A run of only `tests`, on the tree of `spec`.
    fn narrowed(&self, spec: &RunSpec, tests: &Selection) -> RunSpec {
        let narrow = self.check.spec(spec.variant.clone(), tests);
        narrow.with_timeout(self.timeout)
    }

    fn outcomes(&self, spec: &RunSpec, subjects: Vec<Subject<'_>>) -> Step<Outcomes> {
        if subjects.is_empty() {
            return Ok(Outcomes::new());
        }
        let mut direct = Vec::new();
        let mut not_exercised = Vec::new();
        for (subject, reading) in self.run_until_reached(spec, subjects)? {
            let Some((spec, run)) = reading else {
                direct.push(Ok((
                    subject.test,
                    BaseOutcome::Unknown(Unknown::NeverReached),
                )));
                continue;
            };
            match self.on_base(&spec, &run, subject)? {
                Some(first) => {
                    let confirmed = samples::confirm(self.runs, &spec, subject, first);
                    direct.push(confirmed.map(|outcome| (subject.test, outcome)));
                }
                None => not_exercised.push(subject),
            }
        }
        let indirect = self.on_stubs(not_exercised, &*self.runs.get(spec)?);
        let (failing, mut unclear): (Vec<_>, Vec<_>) = run::all(direct)?
            .into_iter()
            .partition(|(_, outcome)| *outcome == BaseOutcome::Fails);
        unclear.extend(indirect?);
        self.clear_bystanders(&mut unclear)?;
        let all = failing.into_iter().chain(unclear);
        Ok(all.map(|(test, outcome)| (test.clone(), outcome)).collect())
    }

    /// Runs `spec`, and where it ends early, smaller runs of the tests that it did not reach.
    fn run_until_reached<'t>(
        &self,
        spec: &RunSpec,
        mut subjects: Vec<Subject<'t>>,
    ) -> Step<Vec<Reading<'t>>> {
        let mut readings = Vec::new();
        let mut spec = spec.clone();
        loop {
            let run = self.runs.get(&spec)?;
            let can_narrow = self.are_independent && samples::unfinished(&spec, &run).is_witness();
            let count = subjects.len();
            subjects.retain(|subject| {
                let is_open = can_narrow && subject.outcome(&run).is_unfinished();
                if !is_open {
                    readings.push((*subject, Some((spec.clone(), Arc::clone(&run)))));
                }
                is_open
            });
            // Slow tests that are still reporting need another run together, and no blame.
            if subjects.len() <= MOST_RUN_ALONE || subjects.len() == count {
                break;
            }
            let rest = selection_of(subjects.iter().map(|subject| subject.test));
            spec = self.narrowed(&spec, &rest);
        }

        let mut functions = Vec::new();
        let alone = subjects.into_iter().map(|subject| {
            let function = TestFilter::from(subject.test);
            if !functions.contains(&function) {
                if functions.len() == MOST_RUN_ALONE {
                    return Ok((subject, None));
                }
                functions.push(function.clone());
            }
            let spec = self.narrowed(&spec, &Selection::from_iter([function]));
            let run = self.runs.get(&spec)?;
            Ok((subject, Some((spec, run))))
        });
        readings.extend(run::all(alone)?);
        Ok(readings)
    }

    /// `None` where the test never got as far as testing behaviour.
    fn on_base(
        &self,
        spec: &RunSpec,
        run: &Run,
        subject: Subject<'_>,
    ) -> Step<Option<BaseOutcome>> {
        let check = self.check;
        let names_new_code = || {
            let definition = check.definition(Revision::Head, subject.test);
            check.changes.written.covers(subject.test)
                && definition.is_some_and(|it| check.stubbed().is_named_by(&it))
        };
        Ok(match subject.outcome(run) {
            Outcome::Passed(_) => Some(BaseOutcome::Passes),
            Outcome::Failed(result) => match run.sandbox_hint(&result.output) {
                _ if diagnosis::lacks_a_name(&result.output) || names_new_code() => None,
                Some(hint) => Some(BaseOutcome::Unknown(Unknown::Sandbox {
                    hint: hint.clone(),
                })),
                None => Some(BaseOutcome::Fails),
            },
            // A `setup` that compiles the tests may only lack a new name, and then passes on base.
            Outcome::Broken(broken) if broken.in_setup => {
                let plain = self.runs.get(&check.spec(Variant::Base, &self.selection))?;
                match plain.broken.iter().find(|broken| broken.in_setup) {
                    Some(broken) => Some(Unknown::SetupFailsOnBase {
                        output: broken.output.clone(),
                    }),
                    None if !plain.is_normal() => Some(Unknown::unfinished(&Variant::Base, &plain)),
                    None => None,
                }
                .map(BaseOutcome::Unknown)
            }
            Outcome::Skipped | Outcome::Broken(_) | Outcome::Absent => None,
            Outcome::Unfinished => Some(samples::unfinished(spec, run)),
        })
    }

    fn on_stubs<'t>(
        &self,
        mut subjects: Vec<Subject<'t>>,
        on_base: &Run,
    ) -> Step<Vec<(&'t Test, BaseOutcome)>> {
        if subjects.is_empty() {
            return Ok(Vec::new());
        }
        let stubbed = self.check.stubbed();
        let mut outcomes = Vec::new();
        for tree in &stubbed.trees {
            if subjects.is_empty() {
                break;
            }
            let spec = self.spec(Variant::Stubbed(Arc::clone(&tree.files)));
            for (subject, reading) in
                self.run_until_reached(&spec, std::mem::take(&mut subjects))?
            {
                let outcome = match reading {
                    None => Ok(BaseOutcome::Unknown(Unknown::NeverReached)),
                    Some((spec, run)) => {
                        match samples::on_stubs(tree, &spec, &run, subject, on_base) {
                            Some(first) => samples::confirm(self.runs, &spec, subject, first),
                            None => {
                                subjects.push(subject);
                                continue;
                            }
                        }
                    }
                };
                outcomes.push(outcome.map(|outcome| (subject.test, outcome)));
            }
        }
        for Subject { test, .. } in subjects {
            let definition = self.check.definition(Revision::Head, test);
            let outcome = if stubbed.is_plausibly_tested_by(definition.as_ref()) {
                BaseOutcome::NeedsNewName
            } else {
                BaseOutcome::NeedsOnlyTheName
            };
            outcomes.push(Ok((test, outcome)));
        }
        run::all(outcomes)
    }

    /// An old test can fail to build or to finish only because of a new one beside it. If it passes
    /// on base as it stands, it does not need the change.
    fn clear_bystanders(&self, outcomes: &mut [(&Test, BaseOutcome)]) -> Step<()> {
        let check = self.check;
        let may_be_unchanged = |test: &Test| {
            let [was, is] =
                [Revision::Base, Revision::Head].map(|revision| check.definition(revision, test));
            let is_same = match (&was, &is) {
                (Some(was), Some(is)) => was.source() == is.source() && was.inputs() == is.inputs(),
                _ => was.is_none() && is.is_none(),
            };
            check.may_exist_on_base(test) && is_same
        };
        let mut bystanders: Vec<_> = outcomes
            .iter_mut()
            .filter(|(test, outcome)| *outcome != BaseOutcome::Passes && may_be_unchanged(test))
            .collect();
        let spec = check.spec(
            Variant::Base,
            &selection_of(bystanders.iter().map(|(test, _)| *test)),
        );
        let plain = self.runs.get(&spec.with_timeout(self.timeout))?;
        for (test, outcome) in &mut bystanders {
            match plain.outcome(test) {
                Outcome::Passed(_) => *outcome = BaseOutcome::Passes,
                Outcome::Unfinished if !matches!(outcome, BaseOutcome::NeverFinishes(_)) => {
                    *outcome = BaseOutcome::Unknown(Unknown::unfinished(&Variant::Base, &plain));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
