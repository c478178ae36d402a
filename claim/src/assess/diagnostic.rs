//! A problem together with what shows it and what fixes it.

use shipmoor_behaviour::TestFile;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_runner::{Test, diagnosis};

use crate::evidence::SuiteEvidence;
use crate::report::{Effect, Problem, ProblemKind};

#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    pub(crate) problem: Problem,
    pub(crate) output: Masked,
    pub(crate) reproduction: Reproduction,
    pub(crate) next: Masked,
    /// What `next` says to add to the command line.
    pub(crate) flags: Masked,
}

/// What a person can run to see a failure again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Reproduction {
    #[default]
    None,
    /// A suite at head, by name, or one test of it.
    Suite(String, Option<Test>),
    /// Base's version of a test, on head's code.
    BaseTest(String, Test),
    /// A test of ours, added to a suite at head.
    NewTest(String, TestFile),
    /// A shell command at head.
    Command(String),
}

const EXCERPT_LINES: usize = 10;
const EXCERPT_LINE_BYTES: usize = 240;
const NAMES_SHOWN: usize = 3;

impl Diagnostic {
    pub(crate) fn new(kind: ProblemKind, effect: Effect, message: impl Into<Masked>) -> Self {
        Self {
            problem: Problem {
                kind,
                effect,
                tests: Vec::new(),
                message: message.into(),
                path: None,
                line: None,
            },
            output: Masked::default(),
            reproduction: Reproduction::None,
            next: Masked::default(),
            flags: Masked::default(),
        }
    }

    pub(crate) fn not_run(message: impl Into<Masked>) -> Self {
        Self::new(ProblemKind::NotRun, Effect::Inconclusive, message)
    }

    /// Puts the tests' names before the message, and the problem at the first one's place.
    pub(crate) fn about(mut self, tests: &[&Test]) -> Self {
        if tests.is_empty() {
            return self;
        }
        let ids = tests.iter().map(|test| test.id.as_str());
        self.problem.message = masked!("{}: {}", names(ids), self.problem.message);
        self.problem.tests = tests.iter().map(|test| test.id.clone()).collect();
        match tests.first() {
            Some(Test {
                source: Some((path, line)),
                ..
            }) if !path.starts_with('/') => self.at(path, Some(*line)),
            Some(test) => self.at(&test.file, None),
            None => self,
        }
    }

    pub(crate) fn at(mut self, path: &str, line: Option<usize>) -> Self {
        self.problem.path = (!path.is_empty()).then(|| path.to_owned());
        self.problem.line = line.filter(|line| *line > 0);
        self
    }

    /// Sets the next step.
    pub(crate) fn then(self, next: impl Into<Masked>) -> Self {
        Self {
            next: next.into(),
            ..self
        }
    }

    pub(crate) fn showing(self, output: &Masked, reproduction: Reproduction) -> Self {
        Self {
            output: excerpt(output),
            reproduction,
            ..self
        }
    }

    /// Whether it blocks, or says that something did not run.
    pub(super) fn stops_the_check(&self) -> bool {
        self.problem.effect == Effect::Blocked || self.problem.kind == ProblemKind::NotRun
    }
}

impl Reproduction {
    pub(crate) fn of_suite(suite: &SuiteEvidence) -> Self {
        Self::Suite(suite.name.clone(), None)
    }

    pub(crate) fn of_test(suite: &SuiteEvidence, test: &Test) -> Self {
        Self::Suite(suite.name.clone(), Some(test.clone()))
    }
}

/// "a, b, c and 4 more".
pub(super) fn names<'a>(names: impl IntoIterator<Item = &'a str>) -> Masked {
    let mut names = names.into_iter();
    let first = names.by_ref().take(NAMES_SHOWN);
    let shown = Masked::join(
        first.map(|name| Masked::identifier(name).shortened(200)),
        ", ",
    );
    match names.count() {
        0 => shown,
        more => masked!("{} and {} more", shown, more),
    }
}

/// " (its reason)", or nothing where a skipped test gives none.
pub(super) fn skip_reason(reason: &Masked) -> Masked {
    match reason.masked_lines().find(|line| !line.trim().is_empty()) {
        Some(line) => masked!(" ({})", line.part(str::trim).shortened(160)),
        None => Masked::default(),
    }
}

/// The few lines of a failure's output that matter.
pub(crate) fn excerpt(output: &Masked) -> Masked {
    let lines = diagnosis::what_matters(output, EXCERPT_LINES).into_iter();
    Masked::join(
        lines.map(|line| mask(line).shortened(EXCERPT_LINE_BYTES)),
        "\n",
    )
}
