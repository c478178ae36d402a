//! A problem together with what mends it, and the fix packet made of these.

use std::collections::HashSet;

use shipmoor_core::mask::Masked;
use shipmoor_core::masked;
use shipmoor_runner::{Test, diagnosis};

use super::Assessed;
use crate::report::{Effect, Fix, Problem, ProblemKind, Standing};

#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub(crate) problem: Problem,
    output: Masked,
    reproduce: Masked,
    next: Masked,
}

const EXCERPT_LINES: usize = 10;
const EXCERPT_LINE_BYTES: usize = 240;
const NAMES_SHOWN: usize = 3;

impl Found {
    pub(crate) fn new(kind: ProblemKind, effect: Effect, message: Masked, next: Masked) -> Self {
        let problem = Problem {
            kind,
            effect,
            tests: Vec::new(),
            message,
            path: None,
            line: None,
        };
        Self {
            problem,
            output: Masked::default(),
            reproduce: Masked::default(),
            next,
        }
    }

    pub(super) fn not_run(message: Masked, next: Masked) -> Self {
        Self::new(ProblemKind::NotRun, Effect::Inconclusive, message, next)
    }

    /// A problem whose message is the tests' names and then `what`.
    pub(super) fn about(
        kind: ProblemKind,
        effect: Effect,
        tests: &[&Test],
        what: Masked,
        next: Masked,
    ) -> Self {
        let mut found = Self::new(kind, effect, masked!("{}: {}", names(tests), what), next);
        found.problem.tests = tests.iter().map(|test| test.id.clone()).collect();
        match tests.first() {
            Some(Test {
                source: Some((path, line)),
                ..
            }) if !path.starts_with('/') => found.at(path, Some(*line)),
            Some(test) => found.at(&test.file, None),
            None => found,
        }
    }

    pub(crate) fn at(mut self, path: &str, line: Option<usize>) -> Self {
        (self.problem.path, self.problem.line) = (
            (!path.is_empty()).then(|| path.to_owned()),
            line.filter(|line| *line > 0),
        );
        self
    }

    pub(super) fn showing(self, output: &Masked, reproduce: Masked) -> Self {
        Self {
            output: excerpt(output),
            reproduce,
            ..self
        }
    }
}

/// "a, b, c and 4 more".
pub(super) fn names(tests: &[&Test]) -> Masked {
    let shown = Masked::join(
        tests
            .iter()
            .take(NAMES_SHOWN)
            .map(|test| Masked::identifier(&test.id).shortened(200)),
        ", ",
    );
    match tests.len().checked_sub(NAMES_SHOWN) {
        Some(more @ 1..) => masked!("{} and {} more", shown, more),
        _ => shown,
    }
}

pub(super) fn excerpt(output: &Masked) -> Masked {
    let lines = diagnosis::what_matters(output, EXCERPT_LINES);
    Masked::join(
        lines
            .into_iter()
            .map(|line| shipmoor_core::mask::mask(line).shortened(EXCERPT_LINE_BYTES)),
        "\n",
    )
}

/// Everything that keeps the verdict from READY and that someone can act on, the gravest first.
pub(crate) fn fix_packet(criteria: &[Assessed], found: &[Found]) -> Vec<Fix> {
    let undecided = criteria
        .iter()
        .filter(|assessed| matches!(assessed.report.result, Standing::Blocked | Standing::Open));
    let for_criteria = undecided.filter(|assessed| !assessed.awaits_a_run).map(
        |Assessed {
             report,
             output,
             reproduce,
             ..
         }| Fix {
            what: masked!(
                "{}: {}",
                report.headline(),
                report.reason.clone().unwrap_or_default()
            ),
            output: output.clone(),
            reproduce: reproduce.clone(),
            next: report.next.clone().unwrap_or_default(),
            effect: report.effect(),
            kind: None,
            criterion: Some(report.id.clone()),
        },
    );
    let for_problems = found
        .iter()
        .filter(|found| found.problem.effect != Effect::Note)
        .map(|found| Fix {
            what: found.problem.message.clone(),
            output: found.output.clone(),
            reproduce: found.reproduce.clone(),
            next: found.next.clone(),
            effect: found.problem.effect,
            kind: Some(found.problem.kind),
            criterion: None,
        });
    let mut fixes: Vec<_> = for_problems.chain(for_criteria).collect();
    fixes.sort_by_key(|fix| fix.effect);
    // A declared test that fails is a regression too, and is shown once.
    let mut shown = HashSet::new();
    fixes.retain(|fix| {
        fix.output.is_empty() || shown.insert((fix.output.clone(), fix.reproduce.clone()))
    });
    fixes
}
