//! What the probes found, as facts with no verdict in them.
//!
//! Wherever a probe can fail to find out, its type has a variant that holds an [`Unknown`]. An
//! unknown never raises a criterion and never excuses a failure.

mod command;
mod strength;
mod suite;
mod task;
mod unknown;

use std::collections::BTreeMap;

pub(crate) use command::{BuildFailure, CommandEvidence, CommandOutcome, FailedBuildCheck};
use shipmoor_core::mask::Masked;
use shipmoor_runner::{Test, TestResult};
pub use strength::LineStatus;
pub(crate) use strength::{
    ChangedCode, Flaw, MutantOutcome, SpecialCased, TestStrength, Unexamined,
};
pub(crate) use suite::{
    BaseOutcome, BaseTests, BrokenBuild, Canary, FailureClass, Failures, HeadRun, Loss, LostTest,
    Silencing, SuiteEvidence, WholeSuite,
};
pub(crate) use task::{Contradiction, CriterionEvidence, Shortfall, TaskEvidence};
pub(crate) use unknown::Unknown;

use crate::diff::dangling::DanglingUse;
use crate::diff::migrations::MigrationFault;
use crate::diff::test_ids;

#[derive(Clone, Debug, Default)]
pub(crate) struct Evidence {
    /// The suites that ran.
    pub(crate) suites: Vec<SuiteEvidence>,
    pub(crate) gone_suites: Vec<GoneSuite>,
    pub(crate) hidden_failures: Vec<HiddenFailure>,
    /// By the command's text.
    pub(crate) commands: BTreeMap<String, CommandEvidence>,
    pub(crate) failed_build_checks: Vec<FailedBuildCheck>,
    pub(crate) migration_faults: Vec<MigrationFault>,
    pub(crate) dangling_uses: Vec<DanglingUse>,
    /// By name and glob: the file and line that add it.
    pub(crate) symbols: BTreeMap<(String, Option<String>), (String, usize)>,
    pub(crate) coverage: Coverage,
    pub(crate) task: TaskEvidence,
}

/// A suite whose project the change moves or deletes, or whose runner it replaces.
#[derive(Clone, Debug)]
pub(crate) struct GoneSuite {
    pub(crate) name: String,
    pub(crate) dir: String,
    /// The files of tests, and of their helpers, that do not serve elsewhere as they were.
    pub(crate) lost_files: Vec<String>,
}

/// A failure at head that shows only under the command which the change replaces.
#[derive(Clone, Debug)]
pub(crate) struct HiddenFailure {
    pub(crate) suite: String,
    /// Empty where the runner fails with no failing test, as for too little coverage.
    pub(crate) tests: Vec<Test>,
    pub(crate) output: Masked,
}

/// Where one suite's functions differ between base and head.
#[derive(Clone, Debug)]
pub(crate) struct BehaviourEvidence {
    pub(crate) suite: String,
    pub(crate) comparison: shipmoor_behaviour::Comparison,
    /// The check's deadline ended one of its runs.
    pub(crate) is_cut_short: bool,
}

/// How much of the change the suites that ran can speak for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Coverage {
    pub(crate) unrun_step: Option<shipmoor_runner::UnrunStep>,
    pub(crate) is_change_empty: bool,
    /// Suites that the change calls for, and that `--suite` left out.
    pub(crate) left_out: Vec<String>,
    /// The config key through which runs reach servers that outlive them.
    pub(crate) shared_network: Option<&'static str>,
    /// Suites that test nothing of what changed.
    pub(crate) idle: Vec<String>,
    /// Changed source files that no suite could run.
    pub(crate) unrunnable: Vec<String>,
    /// There is no suite, and yet some files look like tests.
    pub(crate) has_unrun_test_files: bool,
}

impl Evidence {
    pub(crate) fn has_any_suite(&self) -> bool {
        !self.suites.is_empty()
            || !self.coverage.left_out.is_empty()
            || !self.coverage.idle.is_empty()
            || !self.gone_suites.is_empty()
    }

    /// The results at head that `id` names.
    pub(crate) fn named(&self, id: &str) -> Vec<(&SuiteEvidence, &TestResult)> {
        let results = self.suites.iter().flat_map(|suite| {
            let results = suite.head.run.records().iter();
            results.map(move |result| (suite, result))
        });
        test_ids::named(id, results, |(suite, result)| (&result.test, &suite.dir))
    }
}
