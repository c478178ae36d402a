//! What the judge is told of the floor's work. By default that is kinds, places and test ids, since
//! a message may quote code that the change did not add.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::Path;

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_judge::Signal;
use shipmoor_lang::files::FileKind;
use shipmoor_runner::Test;

use super::Floor;
use crate::assess::Assessment;
use crate::diff::sources::{Definition, Revision};
use crate::evidence::SuiteEvidence;
use crate::report::{Effect, Problem, ProblemKind, word};

const MOST_PROBLEMS: usize = 30;
const MOST_WITNESSES: usize = 12;
const MOST_DIFFERENCES: usize = 8;
const MOST_TESTS_NAMED: usize = 5;
const MESSAGE_BYTES: usize = 600;
/// Enough for a test file's licence and imports.
const HEADER_LINES: usize = 40;
/// Enough for a package's name.
const MANIFEST_LINES: usize = 10;

/// A line each, and none about a withheld file.
pub(super) fn describe(
    floor: &Floor<'_>,
    assessment: &Assessment,
    signal: &Signal,
    is_deep: bool,
) -> Vec<Masked> {
    let mut findings = Findings {
        floor,
        signal,
        is_deep,
        lines: Vec::new(),
    };
    findings.add_problems(assessment);
    for suite in &floor.evidence.suites {
        findings.add_suite(suite);
    }
    // What the old code gave is more than the added lines show.
    if is_deep {
        findings.add_differences();
    }
    findings.lines
}

struct Findings<'a> {
    floor: &'a Floor<'a>,
    signal: &'a Signal,
    is_deep: bool,
    lines: Vec<Masked>,
}

impl Findings<'_> {
    fn add_problems(&mut self, assessment: &Assessment) {
        let is_shown = |problem: &&Problem| {
            let is_withheld = problem.path.iter().any(|it| self.signal.withholds(it));
            problem.effect != Effect::Note && !is_withheld
        };
        let problems = assessment.diagnostics.iter().map(|it| &it.problem);
        for problem in problems.filter(is_shown).take(MOST_PROBLEMS) {
            self.lines.push(describe_problem(problem, self.is_deep));
        }
    }

    fn add_suite(&mut self, suite: &SuiteEvidence) {
        let folder = match suite.dir.as_str() {
            "" => ".",
            dir => dir,
        };
        self.lines.push(masked!(
            "the test runner is {}, in the folder {}",
            suite.runner,
            id(folder).quoted()
        ));
        let witnesses: Vec<_> = suite
            .without_change
            .iter()
            .filter(|(test, outcome)| outcome.is_witness() && !self.signal.withholds(&test.file))
            .map(|(test, _)| test)
            .take(MOST_WITNESSES)
            .collect();
        for test in &witnesses {
            self.lines.push(masked!(
                "the test {} fails without the change, and passes with it",
                id(&test.id).quoted()
            ));
            // One that the change wrote is in the view already.
            if self.is_deep && !suite.written.covers(test) {
                self.add_source(test);
            }
        }
        if self.is_deep {
            let others = suite.head.run.records().iter().map(|result| &result.test);
            let mut tests = witnesses.into_iter().chain(others).take(MOST_WITNESSES);
            if let Some(definition) = tests.find_map(|test| self.definition(test)) {
                self.add_example(&definition);
            }
        }
    }

    fn add_source(&mut self, test: &Test) {
        if let Some(definition) = self.definition(test) {
            let lines = &definition.item().lines;
            let source = self.excerpt(&definition.path, lines.start - 1..lines.end - 1);
            self.lines.push(masked!("its source is {}", source));
        }
    }

    /// What a counter-example needs in order to import the code: how a test file starts, and the
    /// name of its package.
    fn add_example(&mut self, test: &Definition) {
        let first_test = test.outline.tests().map(|item| item.lines.start - 1).min();
        let header_lines = first_test.unwrap_or(0).min(HEADER_LINES);
        self.add_start(&test.path, header_lines);

        let paths = self.floor.sources.paths(Revision::Head).iter();
        let manifests = paths.filter(|path| {
            let folder = Path::new(path).parent().unwrap_or(Path::new(""));
            Path::new(&test.path).starts_with(folder)
                && FileKind::of(path) == Some(FileKind::Manifest)
                && !self.signal.withholds(path)
        });
        if let Some(nearest) = manifests.min_by_key(|path| Reverse(path.rfind('/'))) {
            self.add_start(nearest, MANIFEST_LINES);
        }
    }

    fn add_start(&mut self, path: &str, lines: usize) {
        let start = self.excerpt(path, 0..lines);
        self.lines.push(masked!("{} starts {}", id(path), start));
    }

    fn add_differences(&mut self) {
        let differences = self.floor.behaviour.iter().flat_map(|it| &it.differences);
        let shown = differences.filter(|it| !self.signal.withholds(&it.path));
        for difference in shown.take(MOST_DIFFERENCES) {
            self.lines.push(masked!(
                "{} before the change: {}; after it: {}",
                difference.call.shortened(MESSAGE_BYTES),
                difference.before.shortened(MESSAGE_BYTES),
                difference.after.shortened(MESSAGE_BYTES)
            ));
        }
    }

    fn definition(&self, test: &Test) -> Option<Definition> {
        let definition = self.floor.sources.definition(Revision::Head, test, &[]);
        definition.filter(|it| !self.signal.withholds(&it.path))
    }

    /// Zero-based `lines`, quoted. The whole file is masked first, as for the change itself.
    fn excerpt(&self, path: &str, lines: Range<usize>) -> Masked {
        let text = self.floor.sources.text(Revision::Head, path);
        mask(&text.unwrap_or_default()).window(lines).quoted()
    }
}

fn describe_problem(problem: &Problem, is_deep: bool) -> Masked {
    let mut line = match problem.kind {
        ProblemKind::UntestedChange => "no test runs all of the code".into(),
        ProblemKind::WeakTests => "the tests would not notice a small fault".into(),
        ProblemKind::SpecialCased => "the code seems to recognise a test's own input".into(),
        kind => mask(&word(kind)),
    };
    if let Some(path) = &problem.path {
        line.push(masked!(" at {}", id(path)));
        if let Some(number) = problem.line {
            line.push(masked!(":{}", number));
        }
    }
    let quotes_no_code = matches!(
        problem.kind,
        ProblemKind::ExpectationChanged | ProblemKind::TestRemoved
    );
    if is_deep || quotes_no_code {
        line.push(masked!(": {}", problem.message.shortened(MESSAGE_BYTES)));
    } else if !problem.tests.is_empty() {
        let tests = problem.tests.iter().take(MOST_TESTS_NAMED).map(|it| id(it));
        line.push(masked!(" (tests: {})", Masked::join(tests, ", ")));
    }
    line
}

fn id(text: &str) -> Masked {
    mask(text).shortened(200)
}
