//! What one run of a suite showed.

use std::cmp::Reverse;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shipmoor_core::mask::{Masked, mask, mask_in_id};
use shipmoor_core::{files, masked};

use crate::Traced;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Test {
    /// The file that it was collected from, from the repository's root; empty if the runner does not say.
    pub file: String,
    /// The runner's own id, less any secret among its parameters.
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
    /// one that failed. A label is the same in every run: `(n=5)`, or `#2` for the second result.
    pub failed_parts: Vec<String>,
    /// `None` where the runner does not say.
    pub duration: Option<Duration>,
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
    /// Empty unless the run was given a trace input.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<Traced>,
    #[serde(skip)]
    failures: usize,
}

/// How much of a failure's output is kept. After the first few hundred, memory matters more.
const OUTPUT_BYTES: usize = 6000;
const FULL_OUTPUTS: usize = 500;
const SHORT_OUTPUT_BYTES: usize = 300;

impl Test {
    /// Stands for every test of the file.
    pub fn whole_file(path: &str) -> Self {
        Self {
            file: path.to_owned(),
            id: path.to_owned(),
            ..Self::default()
        }
    }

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
            && (!self.is_program() || self.id == other.id)
    }

    /// Whether only its id tells it from others, as for a whole program under CTest.
    pub fn is_program(&self) -> bool {
        self.file.is_empty() && self.names.is_empty()
    }
}

impl TestResult {
    /// A result with no output.
    pub fn new(test: Test, status: Status) -> Self {
        Self {
            test,
            status,
            output: Masked::default(),
            was_retried: false,
            failed_parts: Vec::new(),
            duration: None,
        }
    }

    /// Sets the duration. A report can hold any number, and one that is no duration is left out.
    pub(crate) fn took(&mut self, seconds: Option<f64>) -> &mut Self {
        self.duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        self
    }

    /// One result for all those of a run that share an id, given in the order of the report.
    fn merged(repeats: &[Self]) -> Self {
        let mut merged = repeats[0].clone();
        if repeats.len() == 1 {
            return merged;
        }
        merged.failed_parts.clear();
        for (index, repeat) in repeats.iter().enumerate() {
            if repeat.status == Status::Failed {
                let label = format!("#{}", index + 1);
                let parts = repeat.failed_parts.iter();
                merged
                    .failed_parts
                    .extend(parts.map(|part| format!("{label} {part}")));
                merged.failed_parts.push(label);
            }
            if index == 0 {
                continue;
            }
            if repeat.status > merged.status || merged.output.is_empty() {
                merged.output = repeat.output.clone();
            } else if repeat.status == Status::Failed && merged.output.len() < OUTPUT_BYTES {
                merged.output = masked!("{}\n{}", merged.output, repeat.output);
            }
            merged.status = merged.status.max(repeat.status);
            merged.was_retried |= repeat.was_retried;
            merged.duration = merged
                .duration
                .zip(repeat.duration)
                .map(|(sum, more)| sum.saturating_add(more));
        }
        merged.was_retried &= merged.status == Status::Passed;
        merged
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
        if test.is_program() {
            return self.record(test).map_or(&[], std::slice::from_ref);
        }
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
        self.trace.extend_from_slice(&other.trace);
        self.elapsed += other.elapsed;
        if self.is_normal() && (!other.is_normal() || self.exit_code.is_none()) {
            self.ending = other.ending.clone();
            self.output = other.output.clone();
        }
        self.exit_code = self.exit_code.or(other.exit_code);
        self.settle();
    }

    /// Adds a result. `output` is why the test failed or was skipped; a pass keeps none.
    pub(crate) fn add(&mut self, mut test: Test, status: Status, output: &str) -> &mut TestResult {
        if !test.is_program() {
            test.id = mask_in_id(&test.id);
        }
        let output = match status {
            Status::Passed => Masked::default(),
            Status::Skipped => both_ends(output.trim(), SHORT_OUTPUT_BYTES),
            Status::Failed => self.failure_output(output),
        };
        let index = self.records.len();
        self.records.push(TestResult {
            output,
            ..TestResult::new(test, status)
        });
        &mut self.records[index]
    }

    /// Adds a test that passed only when the runner tried it again.
    pub(crate) fn add_retried(&mut self, test: Test, first_failure: &str) -> &mut TestResult {
        let output = self.failure_output(first_failure);
        let result = self.add(test, Status::Passed, "");
        result.output = output;
        result.was_retried = true;
        result
    }

    fn failure_output(&mut self, output: &str) -> Masked {
        self.failures += 1;
        if self.failures > FULL_OUTPUTS {
            both_ends(output, SHORT_OUTPUT_BYTES)
        } else {
            both_ends(output, OUTPUT_BYTES)
        }
    }

    /// Notes the runner's exit status, unless it is 0 or an earlier one was not.
    pub(crate) fn exited(&mut self, code: i32, output: &str) {
        if code == 0 || self.exit_code.is_some() {
            return;
        }
        self.exit_code = Some(code);
        if self.is_normal() {
            self.output = last_bytes(&plain(output), OUTPUT_BYTES);
        }
    }

    pub(crate) fn add_broken(&mut self, path: &str, output: &str) {
        self.push_broken(path, output, false);
    }

    pub(crate) fn fail_in_setup(&mut self, output: &str) {
        self.push_broken("", output, true);
    }

    fn push_broken(&mut self, path: &str, output: &str, in_setup: bool) {
        self.broken.push(Broken {
            path: path.to_owned(),
            output: both_ends(output, OUTPUT_BYTES),
            in_setup,
        });
    }

    /// Records an abnormal end. The first reason stands, since later ones follow from it.
    pub(crate) fn end(&mut self, ending: Ending, output: &str) {
        if self.is_normal() {
            self.ending = ending;
            self.output = both_ends(output, OUTPUT_BYTES);
        }
    }

    /// Records a cause that lies outside the code, and that explains whatever else went wrong.
    pub(crate) fn discredit(&mut self, ending: Ending, output: &str) {
        self.records.clear();
        self.broken.clear();
        self.ending = ending;
        self.output = last_bytes(&plain(output), OUTPUT_BYTES);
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

    /// Sorts one run's results, and makes one of those that share an id.
    pub(crate) fn merge_repeats(&mut self) {
        self.records.sort_by(|a, b| a.test.key().cmp(&b.test.key()));
        self.records = self
            .records
            .chunk_by(|a, b| a.test.key() == b.test.key())
            .map(TestResult::merged)
            .collect();
    }

    /// Sorts the results of several runs, and keeps each test's worst.
    fn settle(&mut self) {
        let severity = |result: &TestResult| {
            Reverse((result.status, result.failed_parts.len(), result.was_retried))
        };
        self.records
            .sort_by(|a, b| (a.test.key(), severity(a)).cmp(&(b.test.key(), severity(b))));
        self.records.dedup_by(|a, b| a.test.key() == b.test.key());
    }
}

/// Masked and without colours. This comes before any cut, which could hide a secret from the masker.
fn plain(output: &str) -> Masked {
    mask(&anstream::adapter::strip_str(output).to_string())
}

fn last_bytes(text: &Masked, bytes: usize) -> Masked {
    text.part(|text| &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..])
}

fn both_ends(output: &str, bytes: usize) -> Masked {
    let whole = plain(output);
    if whole.len() <= bytes {
        return whole;
    }
    let tail = last_bytes(&whole, bytes / 2);
    masked!("{}\n{}", whole.shortened(bytes / 2), tail)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repeated(statuses: &[Status]) -> RunResult {
        let mut run = RunResult::default();
        for status in statuses {
            run.add(Test::default(), *status, "why").took(Some(0.5));
        }
        run.merge_repeats();
        run
    }

    #[test]
    fn results_that_share_an_id_say_which_of_them_failed() {
        let run = repeated(&[Status::Passed, Status::Failed, Status::Failed]);
        let [result] = run.records() else {
            panic!("{run:?}")
        };
        assert_eq!(result.status, Status::Failed);
        assert_eq!(result.failed_parts, ["#2", "#3"]);
        assert_eq!(result.duration, Some(Duration::from_millis(1500)));
    }

    #[test]
    fn a_second_run_of_a_test_is_no_repeat_and_the_first_exit_status_stands() {
        let mut run = repeated(&[Status::Failed]);
        let mut again = run.clone();
        run.exited(0, "fine");
        run.exited(3, "first");
        again.exited(4, "second");
        run.absorb(&again);
        assert!(run.records()[0].failed_parts.is_empty());
        assert_eq!((run.exit_code, &*run.output), (Some(3), "first"));
    }

    #[test]
    fn one_program_does_not_stand_for_another() {
        let [kept, removed] = ["kept", "removed"].map(|id| Test {
            id: id.to_owned(),
            ..Test::default()
        });
        let run = RunResult::of(vec![TestResult::new(kept.clone(), Status::Passed)]);
        assert_eq!([run.rows(&kept).len(), run.rows(&removed).len()], [1, 0]);
        assert!(!kept.shares_function_with(&removed));
    }
}
