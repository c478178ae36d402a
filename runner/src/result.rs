//! What one run of a suite showed.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{files, masked};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Test {
    /// The file that it was collected from, from the repository's root; empty if the runner does not say.
    pub file: String,
    /// The runner's own id.
    pub id: String,
    /// The classes, modules or suites around it, then its function, without a parameter row.
    pub names: Vec<String>,
    /// The file and line of its definition, where the runner gives them.
    pub source: Option<(String, usize)>,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    /// Skipped, ignored or expected to fail.
    Skipped,
    Failed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestResult {
    pub test: Test,
    pub status: Status,
    /// Why it failed or was skipped, or what its failed first try printed.
    pub output: Masked,
    /// It failed, and passed when the runner tried it again.
    pub was_retried: bool,
    /// Where several results share this id, as subtests and repeated titles do: a label for each
    /// one that failed.
    pub failed_parts: Vec<String>,
}

/// Tests that could not be built or collected.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Broken {
    /// A file or folder; empty for the whole suite.
    pub path: String,
    pub output: Masked,
    /// The suite's `setup` failed, so the runner never started.
    pub in_setup: bool,
}

/// How the run as a whole ended. Each reason continues a sentence that starts with the run's name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    #[default]
    Normal,
    /// The code under test crashed, or left before every test had reported.
    CutShort(String),
    /// It reached a limit of the sandbox.
    Limit(String),
    /// A tool is missing, so nothing is known about the code.
    NoTool(String),
    /// Our own machinery failed, with the same effect.
    NotStarted(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunResult {
    /// Sorted, with one record a test.
    records: Vec<TestResult>,
    pub broken: Vec<Broken>,
    pub ending: Ending,
    /// The first status other than 0 with which the runner exited.
    pub exit_code: Option<i32>,
    /// The end of what the runner printed, kept where it did not end normally or exit 0.
    pub output: Masked,
    pub elapsed: Duration,
    #[serde(skip)]
    failures: usize,
}

/// How much of a failure's output is kept. After the first few hundred, memory matters more.
const OUTPUT_BYTES: usize = 6000;
const FULL_OUTPUTS: usize = 500;
const SHORT_OUTPUT_BYTES: usize = 300;

impl Test {
    pub fn name(&self) -> &str {
        self.names.last().unwrap_or(&self.id)
    }

    /// What makes it the same test in another run, where its line may differ.
    fn key(&self) -> (&str, &[String], &str) {
        (&self.file, &self.names, &self.id)
    }

    /// Whether the two are rows of one test function.
    pub fn shares_function_with(&self, other: &Self) -> bool {
        (&self.file, &self.names) == (&other.file, &other.names)
    }
}

impl Ending {
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Normal => None,
            Self::CutShort(reason)
            | Self::Limit(reason)
            | Self::NoTool(reason)
            | Self::NotStarted(reason) => Some(reason),
        }
    }
}

impl RunResult {
    pub fn not_started(reason: impl std::fmt::Display) -> Self {
        Self {
            ending: Ending::NotStarted(reason.to_string()),
            ..Self::default()
        }
    }

    /// A run that ended normally with these results.
    pub fn of(records: Vec<TestResult>) -> Self {
        let mut run = Self {
            records,
            ..Self::default()
        };
        run.settle();
        run
    }

    pub fn records(&self) -> &[TestResult] {
        &self.records
    }

    pub fn with_status(&self, status: Status) -> impl Iterator<Item = &TestResult> {
        self.records
            .iter()
            .filter(move |record| record.status == status)
    }

    pub fn record(&self, test: &Test) -> Option<&TestResult> {
        let found = self
            .records
            .binary_search_by(|record| record.test.key().cmp(&test.key()));
        found.ok().map(|index| &self.records[index])
    }

    /// The records of `test`'s function; for a file that was skipped whole, all of its records.
    pub fn rows(&self, test: &Test) -> &[TestResult] {
        let file = self.in_file(&test.file);
        let rest = &file[file.partition_point(|record| record.test.names < test.names)..];
        &rest[..rest
            .partition_point(|record| test.names.is_empty() || record.test.names == test.names)]
    }

    pub fn in_file(&self, file: &str) -> &[TestResult] {
        let start = self
            .records
            .partition_point(|record| record.test.file.as_str() < file);
        &self.records[start
            ..start + self.records[start..].partition_point(|record| record.test.file == file)]
    }

    /// Why the tests of `file` could not be built or collected.
    pub fn breakage(&self, file: &str) -> Option<&Broken> {
        self.broken
            .iter()
            .find(|broken| files::is_within(file, &broken.path))
    }

    pub fn is_normal(&self) -> bool {
        self.ending == Ending::Normal
    }

    /// Adds another run's facts. A test recorded twice keeps its worse status.
    pub fn absorb(&mut self, other: &Self) {
        self.records.extend_from_slice(&other.records);
        self.broken.extend_from_slice(&other.broken);
        self.elapsed += other.elapsed;
        if self.is_normal() {
            (self.ending, self.output) = (other.ending.clone(), other.output.clone());
        }
        self.settle();
    }

    pub(crate) fn add(&mut self, test: Test, status: Status, output: &str) {
        let mut kept = Masked::default();
        if status == Status::Failed {
            self.failures += 1;
            kept = both_ends(
                output,
                if self.failures > FULL_OUTPUTS {
                    SHORT_OUTPUT_BYTES
                } else {
                    OUTPUT_BYTES
                },
            );
        }
        self.records.push(TestResult {
            test,
            status,
            output: kept,
            was_retried: false,
            failed_parts: Vec::new(),
        });
    }

    pub(crate) fn add_broken(&mut self, path: &str, output: &str) {
        self.broken.push(Broken {
            path: path.to_owned(),
            output: both_ends(output, OUTPUT_BYTES),
            in_setup: false,
        });
    }

    /// Records an abnormal end. The first reason stands, since later ones follow from it.
    pub(crate) fn end(&mut self, ending: Ending, output: &str) {
        if self.is_normal() {
            (self.ending, self.output) = (ending, both_ends(output, OUTPUT_BYTES));
        }
    }

    pub(crate) fn cut_short(&mut self, output: &str) {
        self.end(
            Ending::CutShort("stopped before every test had reported".to_owned()),
            output,
        );
    }

    pub(crate) fn keep(&mut self, wanted: impl Fn(&Test) -> bool) {
        self.records.retain(|record| wanted(&record.test));
    }

    pub(crate) fn settle(&mut self) {
        self.records
            .sort_unstable_by(|a, b| (a.test.key(), b.status).cmp(&(b.test.key(), a.status)));
        self.records.dedup_by(|a, b| a.test.key() == b.test.key());
    }
}

/// Masks first, so that no cut can hide a secret from the masker.
fn both_ends(output: &str, bytes: usize) -> Masked {
    let whole = mask(&anstream::adapter::strip_str(output).to_string());
    if whole.len() <= bytes {
        return whole;
    }
    let tail = whole.part(|text| &text[text.ceil_char_boundary(text.len() - bytes / 2)..]);
    masked!("{}\n{}", whole.shortened(bytes / 2), tail)
}
