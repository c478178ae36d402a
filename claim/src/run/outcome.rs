//! What came of one run, and what it says of one test.

use std::collections::BTreeMap;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use shipmoor_core::mask::Masked;
use shipmoor_runner::{Broken, RunResult, Status, Test, TestResult};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Run {
    pub(crate) result: RunResult,
    /// For each output that points at something which the sandbox withheld: how to allow it.
    pub(crate) sandbox_hints: BTreeMap<Masked, Masked>,
    /// The same for skipped tests, by id.
    pub(crate) skip_hints: BTreeMap<String, Masked>,
    /// How to allow local settings that the project loads, and for want of which any test may fail.
    pub(crate) hidden_settings: Option<Masked>,
    /// A changed file, such as a schema, from which ignored files that the run was given may come.
    pub(crate) generated_from: Option<String>,
    /// The check's own budget or deadline ended it, which says nothing of the code.
    pub(crate) is_out_of_time: bool,
}

/// A missing result means something only in a run that finished.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Outcome<'r> {
    Passed(&'r TestResult),
    Failed(&'r TestResult),
    Skipped,
    /// Its file could not be built or loaded.
    Broken(&'r Broken),
    /// The run finished without it.
    Absent,
    /// The run ended before it could tell.
    Unfinished,
}

impl Run {
    pub(crate) fn outcome(&self, test: &Test) -> Outcome<'_> {
        self.outcome_from(self.record(test), test)
    }

    /// By the worst row of the test's function, for a test whose id is made anew in each run.
    pub(crate) fn outcome_of_function(&self, test: &Test) -> Outcome<'_> {
        let rows = match self.rows(test) {
            [] => self.in_file(&test.file),
            rows => rows,
        };
        let is_same_function = |row: &&TestResult| {
            row.test.shares_function_with(test)
                || (test.source.is_some() && row.test.source == test.source)
        };
        let worst = rows
            .iter()
            .filter(is_same_function)
            .max_by_key(|row| row.status);
        self.outcome_from(worst, test)
    }

    /// Whether the runner exited with an error, although no test failed.
    pub(crate) fn fails_unexplained(&self) -> bool {
        self.exit_code.is_some()
            && self.is_normal()
            && self.broken.is_empty()
            && self.with_status(Status::Failed).next().is_none()
    }

    pub(crate) fn sandbox_hint(&self, output: &Masked) -> Option<&Masked> {
        self.sandbox_hints.get(output)
    }

    fn outcome_from<'r>(&'r self, result: Option<&'r TestResult>, test: &Test) -> Outcome<'r> {
        match (result, self.breakage(&test.file)) {
            (Some(result), _) => match result.status {
                Status::Passed => Outcome::Passed(result),
                Status::Failed => Outcome::Failed(result),
                Status::Skipped => Outcome::Skipped,
            },
            (None, Some(broken)) => Outcome::Broken(broken),
            (None, None) if self.is_normal() => Outcome::Absent,
            (None, None) => Outcome::Unfinished,
        }
    }
}

impl Outcome<'_> {
    pub(crate) fn is_pass(self) -> bool {
        matches!(self, Self::Passed(_))
    }

    /// Whether it passed with no retry.
    pub(crate) fn is_clean_pass(self) -> bool {
        matches!(self, Self::Passed(result) if !result.was_retried)
    }

    pub(crate) fn is_failure(self) -> bool {
        matches!(self, Self::Failed(_))
    }

    pub(crate) fn is_unfinished(self) -> bool {
        matches!(self, Self::Unfinished)
    }
}

impl From<RunResult> for Run {
    fn from(result: RunResult) -> Self {
        Self {
            result,
            ..Self::default()
        }
    }
}

impl Deref for Run {
    type Target = RunResult;

    fn deref(&self) -> &RunResult {
        &self.result
    }
}
