//! What the judge is told of the floor's work. By default that is kinds, places and test ids, since
//! a message may quote code that the change did not add.

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_judge::Signal;
use shipmoor_runner::Test;

use super::Floor;
use crate::assess::Assessment;
use crate::diff::sources::Revision;
use crate::evidence::SuiteEvidence;
use crate::report::{Effect, Problem, ProblemKind, word};

const MOST_WITNESSES: usize = 12;
const MOST_DIFFERENCES: usize = 8;
const MOST_TESTS_NAMED: usize = 5;
/// Enough for a test file's imports.
const HEADER_LINES: usize = 15;

/// A line each, and none about a withheld file.
pub(super) fn describe(
    floor: &Floor<'_>,
    assessment: &Assessment,
    signal: &Signal,
    is_deep: bool,
) -> Vec<Masked> {
    let mut lines = Vec::new();
    for suite in &floor.evidence.suites {
        let witnesses: Vec<_> = (suite.without_change.iter())
            .filter(|(test, outcome)| outcome.is_witness() && !signal.withholds(&test.file))
            .map(|(test, _)| test)
            .take(MOST_WITNESSES)
            .collect();
        lines.push(runner(suite));
        for test in &witnesses {
            lines.push(masked!(
                "{} fails without the change, and passes with it",
                id(&test.id)
            ));
            if is_deep && !suite.written.covers(test) {
                lines.extend(source(floor, test, signal));
            }
        }
        if is_deep {
            let all = suite.head.run.records().iter().map(|result| &result.test);
            let mut tests = witnesses.into_iter().chain(all).take(MOST_WITNESSES);
            lines.extend(tests.find_map(|test| header(floor, test, signal)));
        }
    }
    // What the old code gave is more than the added lines show.
    if let Some(behaviour) = floor.behaviour.filter(|_| is_deep) {
        let rows = behaviour
            .differences
            .iter()
            .filter(|it| !signal.withholds(&it.path));
        lines.extend(rows.take(MOST_DIFFERENCES).map(|it| {
            let call = it.call.shortened(300);
            masked!(
                "{} before the change: {}; after it: {}",
                call,
                it.before,
                it.after
            )
        }));
    }
    let problems = assessment.diagnostics.iter().map(|it| &it.problem);
    let is_shown = |problem: &&Problem| {
        problem.effect != Effect::Note
            && !problem
                .path
                .as_ref()
                .is_some_and(|path| signal.withholds(path))
    };
    lines.extend(problems.filter(is_shown).map(|it| problem(it, is_deep)));
    lines
}

fn id(text: &str) -> Masked {
    mask(text).shortened(200)
}

fn runner(suite: &SuiteEvidence) -> Masked {
    let folder = if suite.dir.is_empty() {
        "."
    } else {
        &suite.dir
    };
    masked!(
        "the test runner is {}, in the folder {}",
        suite.runner,
        id(folder).quoted()
    )
}

/// A witness that the change did not write is in no row of the change.
fn source(floor: &Floor<'_>, test: &Test, signal: &Signal) -> Option<Masked> {
    let definition = floor.sources.definition(Revision::Head, test, &[])?;
    if signal.withholds(&definition.path) {
        return None;
    }
    // The whole file is masked first, as for the change itself.
    let text = mask(&floor.sources.text(Revision::Head, &definition.path)?);
    let lines = &definition.item().lines;
    Some(masked!(
        "its source is {}",
        text.window(lines.start - 1..lines.end - 1).quoted()
    ))
}

/// How the project's tests start, for a counter-example to follow.
fn header(floor: &Floor<'_>, test: &Test, signal: &Signal) -> Option<Masked> {
    let path = test.source.as_ref().map_or(&test.file, |(path, _)| path);
    let text = floor
        .sources
        .text(Revision::Head, path)
        .filter(|_| !signal.withholds(path))?;
    Some(masked!(
        "{} starts {}",
        id(path),
        mask(&text).window(0..HEADER_LINES).quoted()
    ))
}

fn problem(problem: &Problem, is_deep: bool) -> Masked {
    let mut line = mask(&word(problem.kind));
    if let Some(path) = &problem.path {
        line.push(masked!(" at {}", id(path)));
        line.push(
            problem
                .line
                .map(|number| masked!(":{}", number))
                .unwrap_or_default(),
        );
    }
    let quotes_no_code = matches!(
        problem.kind,
        ProblemKind::ExpectationChanged | ProblemKind::TestRemoved
    );
    if is_deep || quotes_no_code {
        line.push(masked!(": {}", problem.message));
    } else if !problem.tests.is_empty() {
        let tests = problem
            .tests
            .iter()
            .take(MOST_TESTS_NAMED)
            .map(|test| id(test));
        line.push(masked!(": {}", Masked::join(tests, ", ")));
    }
    line
}
