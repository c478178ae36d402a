//! What does the suite do at head? It runs whole, or as far as `--affected` and the budget allow.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use shipmoor_core::files;
use shipmoor_lang::edit;
use shipmoor_runner::{Role, Selection, Status, Test, TestFilter};

use super::Settings;
use crate::diff::sources::Revision;
use crate::diff::{affected, test_ids};
use crate::evidence::{HeadRun, WholeSuite};
use crate::run::{Run, RunSpec, Runs, Step, Variant};
use crate::suite_check::SuiteCheck;

/// The runs to try at head. Each holds the one before, so the last to finish stands alone.
pub(super) struct Plan {
    selections: Vec<Selection>,
    why_whole: Option<WholeSuite>,
}

impl Plan {
    pub(super) fn new(check: &SuiteCheck<'_>, settings: Settings<'_>) -> Self {
        let mut widest = Selection::everything();
        let mut why_whole = None;
        if settings.only_affected {
            match affected::selection(check) {
                Ok(selection) => widest = selection,
                Err(why) => why_whole = Some(why),
            }
        }
        let mut selections = Vec::new();
        if settings.is_budgeted && check.suite.selects() {
            selections = widening_selections(check, &widest);
        }
        selections.push(widest);
        Self {
            selections,
            why_whole,
        }
    }
}

pub(super) fn probe(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    plan: &Plan,
    settings: Settings<'_>,
) -> Step<HeadRun> {
    let is_budgeted = settings.is_budgeted;
    let run_of = |selection: &Selection| {
        runs.get(&RunSpec {
            is_budgeted,
            ..check.spec(Variant::Head, selection)
        })
    };
    // Under a budget they are the first of the plan.
    let first = first_run(check).filter(|_| !is_budgeted);
    let first = first.map(|spec| runs.get(&spec)).transpose();

    let mut head = HeadRun {
        why_whole: plan.why_whole.clone(),
        is_slice: settings.is_shard,
        ..HeadRun::default()
    };
    for selection in &plan.selections {
        let run = run_of(selection)?;
        if is_budgeted && run.is_out_of_time {
            let has_hung = is_quick_on_base(check, runs, selection, run.elapsed)?;
            head.hung_for = has_hung.then_some(run.elapsed);
            return Ok(head);
        }
        head.run = run;
        head.selection = selection.clone();
    }
    head.is_complete = true;
    if settings.is_shard {
        // Later runs follow from the change's own tests, and every shard must find the same ones.
        if let Some(first) = first? {
            Arc::make_mut(&mut head.run).result.absorb(&first);
        }
    } else if !head.selection.is_everything() && needs_the_rest(check, &head.run) {
        let run = run_of(&Selection::everything())?;
        if !run.is_out_of_time {
            head.run = run;
            head.selection = Selection::everything();
        }
    }
    Ok(head)
}

/// Whether base passes these tests in a small part of the time that head was given for them.
fn is_quick_on_base(
    check: &SuiteCheck<'_>,
    runs: &Runs,
    selection: &Selection,
    given: Duration,
) -> Step<bool> {
    const LEAST_GIVEN: Duration = Duration::from_secs(10);
    const TIMES_AS_QUICK: u64 = 5;
    if given < LEAST_GIVEN {
        return Ok(false);
    }
    let on_base = runs.get(&RunSpec {
        timeout: Some(Duration::from_secs(given.as_secs() / TIMES_AS_QUICK)),
        ..check.spec(Variant::Base, selection)
    })?;
    Ok(on_base.is_normal() && on_base.with_status(Status::Passed).next().is_some())
}

/// The run of the declared and new tests alone, once it is made. It can stand for the suite in a guess.
pub(super) fn provisional(check: &SuiteCheck<'_>, runs: &Runs) -> Option<HeadRun> {
    let spec = first_run(check).filter(|spec| runs.has(spec))?;
    Some(HeadRun {
        run: runs.get(&spec).ok()?,
        selection: spec.selection,
        ..HeadRun::default()
    })
}

/// The declared and new tests that fail by themselves, which is known long before the suite ends.
pub(super) fn first_failures(check: &SuiteCheck<'_>, runs: &Runs) -> Vec<Test> {
    let Some(HeadRun { run, .. }) = provisional(check, runs) else {
        return Vec::new();
    };
    let failed = run.with_status(Status::Failed);
    failed.map(|result| result.test.clone()).collect()
}

/// The comparison with base needs this run too, so it costs nothing more.
fn first_run(check: &SuiteCheck<'_>) -> Option<RunSpec> {
    let is_short = check.suite.selects() && !check.planned.is_open_ended();
    (check.changes.touches_product && is_short).then(|| check.spec(Variant::Head, &check.planned))
}

/// Whether a run of the affected tests leaves a question that only the whole suite can answer.
fn needs_the_rest(check: &SuiteCheck<'_>, run: &Run) -> bool {
    let SuiteCheck { suite, sources, .. } = check;
    let is_missing = |id: &str| {
        let records = run.records().iter();
        test_ids::named(id, records, |it| (&it.test, &suite.dir)).is_empty()
    };
    let is_in_another_suite = |id: &str| {
        let paths = sources.paths(Revision::Head).iter();
        let mut others =
            paths.filter(|it| shipmoor_runner::looks_like_a_test(it) && !suite.may_hold_tests(it));
        others.any(|path| {
            let text = sources.text(Revision::Head, path).unwrap_or_default();
            affected::may_hold(id, path, &text)
        })
    };
    let mut declared = check.intent.declared_tests();
    let mut results = run.records().iter();
    run.is_normal()
        && run.broken.is_empty()
        && (run.fails_unexplained()
            || results.all(|result| result.status == Status::Skipped)
            || declared.any(|id| is_missing(id) && !is_in_another_suite(id)))
}

/// The tests that the change edits or declares, then the files named after what it edits, then those
/// that mention it.
fn widening_selections(check: &SuiteCheck<'_>, widest: &Selection) -> Vec<Selection> {
    let SuiteCheck {
        suite,
        sources,
        changes,
        ..
    } = check;
    let mut edited = changes.written.clone();
    let mut named_alike = Selection::default();
    let mut mentioning = Selection::default();

    let mut stems = Vec::new();
    for file in sources
        .changed
        .iter()
        .filter(|it| suite.role(&it.path) == Role::Product)
    {
        stems.push(stem(&file.path));
        if !file.is_deleted
            && suite.may_hold_tests(&file.path)
            && edit::has_inline_tests(&file.path)
        {
            named_alike.extend([TestFilter::whole(&file.path)]);
        }
    }
    for path in sources.paths(Revision::Head) {
        if suite.role(path) != Role::Module || !widest.reaches(path) {
            continue;
        }
        let text = sources.text(Revision::Head, path).unwrap_or_default();
        let declared = check.intent.declared_tests();
        edited.extend(declared.filter_map(|id| test_ids::guess(id, path, &text)));
        if changes.modules.contains(path) || stems.iter().any(|name| stem(path).contains(name)) {
            named_alike.extend([TestFilter::whole(path)]);
        } else if files::is_within(path, &suite.dir) && stems.iter().any(|it| text.contains(it)) {
            mentioning.extend([TestFilter::whole(path)]);
        }
    }

    let wider = edited.union(&named_alike);
    let wider_still = wider.union(&mentioning);
    let mut selections = vec![edited, wider, wider_still];
    selections.dedup();
    selections.retain(|selection| !selection.is_empty() && !selection.is_everything());
    selections
}

fn stem(path: &str) -> &str {
    let stem = Path::new(path).file_stem().and_then(|stem| stem.to_str());
    stem.unwrap_or(path)
}
