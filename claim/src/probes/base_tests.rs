//! What became of base's tests? They run as they were on head's code, and are held against head's
//! own results.

mod cases;
mod cause;
mod flaky;
mod loss;
mod reworked;
mod surroundings;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use shipmoor_core::mask::Masked;
use shipmoor_runner::{Role, Selection, Status, Test, TestResult};

use super::renames::Renames;
use super::{candidates, missing_tests};
use crate::diff::edits::LostNames;
use crate::diff::sources::Revision;
use crate::evidence::{BaseOutcome, BaseTests, HeadRun, LostTest, Unknown};
use crate::intent::test_work;
use crate::matching::Topics;
use crate::run::{Outcome, Pending, Run, RunSpec, Runs, Step, Variant};
use crate::suite_check::{SuiteCheck, selection_of};

/// A test function of base, by its worst row.
#[derive(Clone)]
struct OldTest {
    test: Test,
    state: State,
    output: Masked,
}

/// What it does on head's code, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Passes,
    /// It no longer builds, or is no longer reached.
    CannotRun,
    Fails,
}

/// Why the probe stopped short.
enum Stop {
    Pending,
    Unknown(Unknown, Masked),
}

struct Probe<'a> {
    check: &'a SuiteCheck<'a>,
    runs: &'a Runs,
    head: &'a HeadRun,
    topics: &'a Topics,
    lost_names: OnceCell<LostNames>,
    tests_only_rename: OnceCell<bool>,
    explained_values: OnceCell<[String; 2]>,
}

pub(super) fn expect_runs(check: &SuiteCheck<'_>, runs: &Runs) {
    runs.expect(&check.spec(Variant::HeadWithBaseTests, &check.changes.base_tests));
}

/// A rewritten test is tried without the change too, which adds to `without_change`.
pub(super) fn probe(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    head: &HeadRun,
    topics: &Topics,
    without_change: &mut BTreeMap<Test, BaseOutcome>,
) -> Step<BaseTests> {
    if head.run.breakage("").is_some() || head.selection.is_empty() {
        return Ok(BaseTests::default());
    }
    let probe = Probe {
        check,
        runs,
        head,
        topics,
        lost_names: OnceCell::new(),
        tests_only_rename: OnceCell::new(),
        explained_values: OnceCell::new(),
    };
    match probe.follow(without_change) {
        Ok(lost) => Ok(BaseTests::Followed(lost)),
        Err(Stop::Unknown(unknown, output)) => Ok(BaseTests::Unknown(unknown, output)),
        Err(Stop::Pending) => Err(Pending),
    }
}

impl Probe<'_> {
    fn follow(
        &self,
        without_change: &mut BTreeMap<Test, BaseOutcome>,
    ) -> Result<Vec<LostTest>, Stop> {
        let Self {
            check, runs, head, ..
        } = *self;
        let mut olds = self.in_question()?;
        let unheard = |olds: &[OldTest]| {
            let followed = olds.iter().map(|old| &old.test);
            let tests = missing_tests::without_a_result(check, head, followed);
            check.spec(Variant::Base, &tests)
        };
        let skipped = self.skipped_by_product();
        if matches!(skipped, Err(Stop::Pending)) {
            runs.expect(&unheard(&olds));
        }
        olds.extend(skipped?);
        let on_base = self.finished(&unheard(&olds))?;
        let gone = missing_tests::passed_before(head, &on_base, olds.iter().map(|old| &old.test));
        olds.extend(gone.into_iter().map(OldTest::unreached));

        let renames = Renames::new(check, head);
        let successors: Vec<_> = olds
            .iter()
            .map(|old| renames.follow(&old.test, old.state == State::Passes))
            .collect();
        let in_doubt = olds
            .iter()
            .zip(&successors)
            .filter(|(old, _)| old.state != State::Passes);
        let rewrites = in_doubt.flat_map(|(_, rows)| rows.iter().copied());
        candidates::examine(check, runs, head, without_change, rewrites)?;

        let mut lost = Vec::new();
        for (old, successors) in olds.into_iter().zip(&successors) {
            if let Some(loss) = self.loss(&old, successors, without_change)? {
                let is_module = check.suite.role(&old.test.file) == Role::Module;
                lost.push(LostTest {
                    test: old.test,
                    loss,
                    output: old.output,
                    is_self_contained: is_module
                        && !check.changes.touches_shared_code
                        && !check.changes.writes_data,
                });
            }
        }
        if check.intent.is_only(test_work::reworks_tests) {
            self.demand_successors(&mut lost, &successors.concat());
        }
        Ok(lost)
    }

    /// A test is known to be absent only from a run that finished, so no other run is looked at.
    fn finished(&self, spec: &RunSpec) -> Result<Arc<Run>, Stop> {
        let run = self.runs.get(spec)?;
        if !run.is_normal() {
            let unknown = Unknown::unfinished(&spec.variant, &run);
            return Err(Stop::Unknown(unknown, run.output.clone()));
        }
        match run.broken.iter().find(|broken| broken.in_setup) {
            Some(broken) if spec.variant == Variant::Base => {
                let output = broken.output.clone();
                Err(Stop::Unknown(
                    Unknown::SetupFailsOnBase {
                        output: output.clone(),
                    },
                    output,
                ))
            }
            _ => Ok(run),
        }
    }

    /// The base tests that the change touches and that head's run should have held.
    fn in_question(&self) -> Result<Vec<OldTest>, Stop> {
        let Self { check, head, .. } = *self;
        let changes = &check.changes;
        let examples =
            self.finished(&check.spec(Variant::HeadWithBaseTests, &changes.old_examples));
        let after = self.finished(&check.spec(Variant::HeadWithBaseTests, &changes.base_tests))?;
        let examples = examples?;
        let results = after.records().iter().chain(examples.records());
        let mut olds: Vec<_> = results.filter_map(OldTest::of).collect();

        if !after.broken.is_empty() || changes.loses_inline_tests || after.records().is_empty() {
            let on_base = self.finished(&check.spec(Variant::Base, &changes.base_tests))?;
            for TestResult { test, status, .. } in on_base.records() {
                let output = match after.outcome(test) {
                    // An example leaves with its item.
                    _ if *status == Status::Skipped || test.is_doc_test() => continue,
                    Outcome::Broken(broken) => broken.output.clone(),
                    Outcome::Absent => Masked::default(),
                    _ => continue,
                };
                olds.push(OldTest {
                    output,
                    ..OldTest::unreached(test)
                });
            }
        }

        // The Go function that runs a suite only repeats what its methods say.
        let runners = olds.iter().filter_map(|old| old.test.go_suite_runner());
        let runners: HashSet<_> = runners.map(str::to_owned).collect();
        olds.retain(|old| !runners.contains(&old.test.id));

        olds.sort_by(|a, b| {
            (&a.test.file, &a.test.names, b.state).cmp(&(&b.test.file, &b.test.names, a.state))
        });
        let functions = olds.chunk_by(|a, b| a.test.shares_function_with(&b.test));
        let mut olds: Vec<_> = functions.map(|rows| self.worst_row(rows).clone()).collect();
        olds.retain(|OldTest { test, .. }| {
            let fails_at_head = head.run.breakage(&test.file).is_some()
                || head
                    .run
                    .rows(test)
                    .iter()
                    .any(|row| row.status == Status::Failed);
            let was_due = head.selection.covers(test)
                || !check.sources.contains(Revision::Head, &test.file)
                || (changes.modules.contains(&test.file) && self.is_deleted(test));
            was_due && !fails_at_head
        });
        self.excuse_accidents(&mut olds)?;
        Ok(olds)
    }

    fn is_deleted(&self, test: &Test) -> bool {
        let check = self.check;
        check.definition(Revision::Head, test).is_none()
            && (check.definition(Revision::Base, test).is_some()
                || (!test.file.is_empty() && !check.sources.contains(Revision::Head, &test.file)))
    }

    /// A test that the change did not edit can fail here by chance, or for want of its neighbours.
    fn excuse_accidents(&self, olds: &mut [OldTest]) -> Step<()> {
        let Self { check, runs, .. } = *self;
        let is_unedited = |test: &Test| {
            !check.changes.written.covers(test) && check.definition(Revision::Head, test).is_some()
        };
        let mut unedited: Vec<_> = olds
            .iter_mut()
            .filter(|old| old.state == State::Fails && is_unedited(&old.test))
            .collect();
        let selection = selection_of(unedited.iter().map(|old| &old.test));
        let again = runs.get(
            &check
                .spec(Variant::HeadWithBaseTests, &selection)
                .attempt(1),
        );
        let at_head = runs.get(&check.spec(Variant::Head, &selection))?;
        let mut reruns = vec![again?];
        if unedited
            .iter()
            .any(|old| at_head.outcome(&old.test).is_failure())
        {
            reruns
                .push(runs.get(&check.spec(Variant::HeadWithBaseTests, &Selection::everything()))?);
        }
        for old in &mut unedited {
            if reruns.iter().any(|run| run.outcome(&old.test).is_pass()) {
                old.state = State::Passes;
            }
        }
        Ok(())
    }

    /// Tests that passed on base, that nobody edited, and that now skip themselves.
    fn skipped_by_product(&self) -> Result<Vec<OldTest>, Stop> {
        let Self { check, head, .. } = *self;
        if !check.changes.touches_product || !check.suite.skips_at_run_time() {
            return Ok(Vec::new());
        }
        let after =
            self.finished(&check.spec(Variant::HeadWithBaseTests, &check.changes.base_tests))?;
        let is_followed = |test| {
            after
                .record(test)
                .is_some_and(|it| it.status != Status::Skipped)
        };
        let skipped = head
            .run
            .with_status(Status::Skipped)
            .map(|result| &result.test);
        let skipped: Vec<_> = skipped
            .filter(|it| !is_followed(it) && check.may_exist_on_base(it))
            .filter(|it| !missing_tests::was_always_skipped(check, it))
            .collect();
        let on_base =
            self.finished(&check.spec(Variant::Base, &selection_of(skipped.iter().copied())))?;
        let mut olds = Vec::new();
        for test in skipped {
            // A file that is skipped whole has one result, with no function.
            let rows = on_base
                .rows(test)
                .iter()
                .filter(|row| row.test.id == test.id || test.names.is_empty());
            let passed = rows.filter(|row| row.status == Status::Passed);
            olds.extend(passed.map(|row| OldTest::unreached(&row.test)));
        }
        Ok(olds)
    }
}

impl OldTest {
    fn unreached(test: &Test) -> Self {
        Self {
            test: test.clone(),
            state: State::CannotRun,
            output: Masked::default(),
        }
    }

    fn of(result: &TestResult) -> Option<Self> {
        let state = match result.status {
            Status::Skipped => return None,
            Status::Passed => State::Passes,
            Status::Failed => State::Fails,
        };
        Some(Self {
            test: result.test.clone(),
            state,
            output: result.output.clone(),
        })
    }
}

impl From<Pending> for Stop {
    fn from(Pending: Pending) -> Self {
        Self::Pending
    }
}
