//! Did the change cause each failure at head?

use std::collections::BTreeMap;
use std::sync::Arc;

use shipmoor_core::files;
use shipmoor_core::mask::Masked;
use shipmoor_lang::files::FileKind;
use shipmoor_runner::{Broken, Selection, Status, Test, TestFilter, TestResult, diagnosis};

use super::environment_failure::{self, OnBase};
use super::flakiness::{self, Suspect};
use crate::diff::sources::Revision;
use crate::diff::test_ids;
use crate::evidence::{BrokenBuild, FailureClass, Failures, HeadRun, Unknown};
use crate::run::{self, Outcome, Run, RunSpec, Runs, Step, Variant};
use crate::suite_check::{SuiteCheck, selection_of};

/// What base says of one failure at head.
enum History {
    /// It failed there in every run, with this output.
    Failed(Masked),
    /// It passed there, and may also have failed.
    Passed {
        has_failed_too: bool,
    },
    /// It did not run there.
    New,
    Unknown(Unknown),
}

pub(super) fn probe(check: &SuiteCheck<'_>, runs: &Runs, head: &HeadRun) -> Step<Failures> {
    let tests = failed_tests(check, runs, head);
    let builds = broken_builds(check, runs, head);
    let (tests, builds) = (tests?, builds?);
    let mut classes = tests.values().chain(builds.iter().map(|it| &it.class));
    let exit = if head.run.fails_unexplained() {
        exit_status(check, runs, head)?
    } else if classes.all(FailureClass::is_excused) {
        missed_coverage(check, runs, head)?
    } else {
        None
    };
    Ok(Failures {
        tests,
        builds,
        exit,
    })
}

fn failed_tests(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    head: &HeadRun,
) -> Step<BTreeMap<Test, FailureClass>> {
    let failed: Vec<_> = head.run.with_status(Status::Failed).collect();
    let old = || {
        failed
            .iter()
            .map(|it| &it.test)
            .filter(|it| !check.adds(it))
    };
    // One look at base is enough to tell that the machine fails every test, whatever the code.
    if let Some(cause) = environment_failure::of_every_test(&head.run) {
        let on_base = runs.get(&check.spec(Variant::Base, &selection_of(old())))?;
        if environment_failure::of_every_test(&on_base).is_some() {
            let class = FailureClass::Unknown(cause);
            return Ok(failed
                .iter()
                .map(|it| (it.test.clone(), class.clone()))
                .collect());
        }
    }
    // An old failure is seen twice: alone, and among the tests of its file.
    let files = old().map(|test| match test.file.as_str() {
        "" => TestFilter::from(test),
        file => TestFilter::whole(file),
    });
    let on_base = run::all([
        runs.get(&check.spec(Variant::Base, &selection_of(old()))),
        runs.get(&check.spec(Variant::Base, &files.collect()).attempt(1)),
    ])?;

    let apart = flakiness::failures_apart(check, head);
    let mut classes = BTreeMap::new();
    let mut suspects = Vec::new();
    for result in &failed {
        let history = history(check, runs, head, result, &on_base, &apart)?;
        match settled_by_base(check, head, result, &history) {
            Some(class) => drop(classes.insert(result.test.clone(), class)),
            None => suspects.push(Suspect {
                test: &result.test,
                is_flaky_on_base: matches!(
                    history,
                    History::Passed {
                        has_failed_too: true
                    }
                ),
            }),
        }
    }
    classes.extend(flakiness::classify(check, runs, head, suspects)?);
    Ok(classes)
}

fn history(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    head: &HeadRun,
    failed: &TestResult,
    on_base: &[Arc<Run>],
    apart: &RunSpec,
) -> Step<History> {
    let test = &failed.test;
    if check.adds(test) {
        return Ok(History::New);
    }
    let has_other_rows = on_base
        .iter()
        .any(|run| run.record(test).is_none() && !run.rows(test).is_empty());
    let by_function = has_other_rows && flakiness::has_unstable_id(runs, apart, test)?;
    let read = |run: &Run| history_in(check, run, failed, by_function);

    let mut histories: Vec<_> = on_base.iter().map(|run| read(run)).collect();
    // Failing in another way, and away from its neighbours, may only mean that it needs them.
    let fails_otherwise = |it: &History| matches!(it, History::Failed(output) if gist(output) != gist(&failed.output));
    // Or it passes alone on both sides, and they make it fail. Either way base's whole suite decides.
    let passes = |it: &History| matches!(it, History::Passed { .. });
    if histories.iter().all(fails_otherwise)
        || histories.iter().all(passes)
            && flakiness::fails_only_in_the_suite(check, runs, head, apart, test)?
    {
        histories = vec![read(
            &*runs.get(&check.spec(Variant::Base, &head.selection))?,
        )];
    }
    Ok(histories
        .into_iter()
        .reduce(combine)
        .unwrap_or(History::New))
}

fn history_in(
    check: &SuiteCheck<'_>,
    run: &Run,
    failed: &TestResult,
    by_function: bool,
) -> History {
    let test = &failed.test;
    let outcome = if by_function {
        run.outcome_of_function(test)
    } else {
        run.outcome(test)
    };
    match outcome {
        // Where several results share an id, an old failure excuses only itself.
        Outcome::Failed(old)
            if failed
                .failed_parts
                .iter()
                .all(|it| old.failed_parts.contains(it)) =>
        {
            History::Failed(old.output.clone())
        }
        Outcome::Passed(_) | Outcome::Failed(_) => History::Passed {
            has_failed_too: false,
        },
        Outcome::Broken(broken) if broken.in_setup => History::Unknown(Unknown::SetupFailsOnBase {
            output: broken.output.clone(),
        }),
        Outcome::Broken(broken) if !check.changes.written.covers(test) => {
            History::Failed(broken.output.clone())
        }
        Outcome::Broken(_) | Outcome::Skipped | Outcome::Absent => History::New,
        Outcome::Unfinished => History::Unknown(Unknown::unfinished(&Variant::Base, run)),
    }
}

fn combine(first: History, second: History) -> History {
    use History::{Failed, New, Passed, Unknown};
    match (first, second) {
        (Passed { .. }, Failed(_)) | (Failed(_), Passed { .. }) => Passed {
            has_failed_too: true,
        },
        (passed @ Passed { .. }, _) | (_, passed @ Passed { .. }) => passed,
        (unknown @ Unknown(_), _) | (_, unknown @ Unknown(_)) => unknown,
        (Failed(_), failed @ Failed(_)) | (New, failed @ Failed(_)) => failed,
        (_, New) => New,
    }
}

/// `None` for a failure that base does not account for.
fn settled_by_base(
    check: &SuiteCheck<'_>,
    head: &HeadRun,
    failed: &TestResult,
    history: &History,
) -> Option<FailureClass> {
    let on_base = match history {
        History::Failed(output) => OnBase::Failed(output),
        History::Passed { .. } => OnBase::Passed,
        History::New | History::Unknown(_) => OnBase::NotTried,
    };
    let cause = environment_failure::explain_beside(
        check.sources,
        Some(check.suite),
        &head.run,
        &failed.output,
        on_base,
    );
    match (cause, history) {
        (Some(cause), _) => Some(FailureClass::Unknown(cause)),
        (None, History::Unknown(unknown)) => Some(FailureClass::Unknown(unknown.clone())),
        (None, History::Failed(_)) if check.suite.is_opaque() => {
            Some(FailureClass::Unknown(Unknown::FailsAsAWhole))
        }
        (None, History::Failed(_)) => Some(FailureClass::FailingBefore),
        (None, History::Passed { .. } | History::New) => None,
    }
}

/// A failure without its line numbers, times and addresses.
fn gist(output: &str) -> String {
    let lines = diagnosis::what_matters(output, 4).concat();
    lines.chars().filter(|c| !c.is_ascii_hexdigit()).collect()
}

fn broken_builds(check: &SuiteCheck<'_>, runs: &Runs, head: &HeadRun) -> Step<Vec<BrokenBuild>> {
    const MOST_LOST: usize = 100;
    let paths = head.run.broken.iter().map(|it| TestFilter::whole(&it.path));
    let mut paths: Selection = paths.collect();
    // A module with no tests is named by a manifest, which selects nothing.
    if head
        .run
        .broken
        .iter()
        .any(|it| FileKind::of(&it.path) == Some(FileKind::Manifest))
    {
        paths = head.selection.clone();
    }
    let mut on_base = runs.get(&check.spec(Variant::Base, &paths))?;
    // A file can fail to load only beside another, as when pytest meets two of the same name.
    let is_old_and_loads =
        |it: &Broken| !check.sources.is_changed(&it.path) && !on_base.in_file(&it.path).is_empty();
    if !head.run.records().is_empty() && head.run.broken.iter().any(is_old_and_loads) {
        let apart = runs.get(&check.spec(Variant::Head, &paths))?;
        if apart.is_normal() && apart.broken.len() < head.run.broken.len() {
            on_base = runs.get(&check.spec(Variant::Base, &head.selection))?;
        }
    }
    let describe = |broken: &Broken| {
        let passed = on_base.with_status(Status::Passed).map(|it| &it.test);
        let lost = passed.filter(|test| files::is_within(&test.file, &broken.path));
        let text = check.sources.text(Revision::Head, &broken.path);
        let may_hold = |id: &&str| {
            files::is_within(&broken.path, id.trim_end_matches('/'))
                || text
                    .as_ref()
                    .is_none_or(|it| test_ids::guess(id, &broken.path, it).is_some())
        };
        BrokenBuild {
            broken: broken.clone(),
            class: classify_build(check, head, broken, &on_base),
            is_changed: check.sources.is_changed(&broken.path),
            lost: lost.take(MOST_LOST).map(|test| test.id.clone()).collect(),
            declared: check
                .intent
                .declared_tests()
                .filter(may_hold)
                .map(str::to_owned)
                .collect(),
        }
    };
    Ok(head.run.broken.iter().map(describe).collect())
}

fn classify_build(
    check: &SuiteCheck<'_>,
    head: &HeadRun,
    broken: &Broken,
    on_base: &Run,
) -> FailureClass {
    let is_whole_suite = broken.path.is_empty();
    let existed = if is_whole_suite {
        !check.sources.paths(Revision::Base).is_empty()
    } else {
        // A Go package with no test file stands as `folder/*.go`.
        let path = broken.path.trim_end_matches("*.go").trim_end_matches('/');
        path.is_empty() || check.sources.contains(Revision::Base, path)
    };
    let any_breakage = on_base
        .broken
        .first()
        .filter(|_| is_whole_suite && on_base.records().is_empty());
    let before = on_base
        .breakage(&broken.path)
        .or(any_breakage)
        .filter(|_| existed);
    let mut passed = on_base.with_status(Status::Passed);
    let history = match before {
        Some(before) => OnBase::Failed(&before.output),
        None if passed.any(|it| files::is_within(&it.test.file, &broken.path)) => OnBase::Passed,
        None => OnBase::NotTried,
    };
    if let Some(cause) = environment_failure::explain_beside(
        check.sources,
        Some(check.suite),
        &head.run,
        &broken.output,
        history,
    ) {
        return FailureClass::Unknown(cause);
    }
    let nothing_ran = head.run.records().is_empty();
    match before {
        Some(before) if before.in_setup && !broken.in_setup => {
            FailureClass::Unknown(Unknown::SetupFailsOnBase {
                output: before.output.clone(),
            })
        }
        Some(_) if nothing_ran && (is_whole_suite || !diagnosis::lacks_a_name(&broken.output)) => {
            FailureClass::Unknown(Unknown::NothingLoads)
        }
        Some(_) => FailureClass::FailingBefore,
        None if existed && !on_base.is_normal() => {
            FailureClass::Unknown(Unknown::unfinished(&Variant::Base, on_base))
        }
        None => FailureClass::Regression,
    }
}

/// A runner can fail with every test passing: for a coverage threshold, a warning or a leak.
fn exit_status(check: &SuiteCheck<'_>, runs: &Runs, head: &HeadRun) -> Step<Option<FailureClass>> {
    if !head.selection.is_everything() || head.run.records().is_empty() {
        return Ok(None);
    }
    let everything = Selection::everything();
    let on_base = runs.get(&check.spec(Variant::Base, &everything));
    let again = runs.get(&check.spec(Variant::Head, &everything).attempt(1))?;
    let on_base = on_base?;
    let unknown = FailureClass::Unknown;
    Ok(Some(if !on_base.is_normal() {
        unknown(Unknown::unfinished(&Variant::Base, &on_base))
    } else if !again.is_normal() {
        unknown(Unknown::unfinished(&Variant::Head, &again))
    } else if again.exit_code.is_none() {
        FailureClass::Flaky
    } else if on_base.exit_code.is_none() {
        FailureClass::Regression
    } else if on_base.fails_unexplained() && check.suite.selects() {
        FailureClass::FailingBefore
    } else {
        // A report that we did not write may be silent on a part that never ran.
        unknown(Unknown::FailsAsAWhole)
    }))
}

/// An old failure sets the exit status on both sides, so only the output tells of a missed threshold.
fn missed_coverage(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    head: &HeadRun,
) -> Step<Option<FailureClass>> {
    let misses = |run: &Run| diagnosis::misses_coverage(&run.output);
    if !head.selection.is_everything() || !misses(&head.run) {
        return Ok(None);
    }
    let on_base = runs.get(&check.spec(Variant::Base, &head.selection))?;
    if !on_base.is_normal() {
        let unknown = Unknown::unfinished(&Variant::Base, &on_base);
        return Ok(Some(FailureClass::Unknown(unknown)));
    }
    if misses(&on_base) {
        return Ok(Some(FailureClass::FailingBefore));
    }
    let again = runs.get(&check.spec(Variant::Head, &head.selection).attempt(1))?;
    Ok(Some(if !again.is_normal() {
        FailureClass::Unknown(Unknown::unfinished(&Variant::Head, &again))
    } else if misses(&again) {
        FailureClass::Regression
    } else {
        FailureClass::Flaky
    }))
}
