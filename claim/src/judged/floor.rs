//! Runs what the judge cites, with the floor's own executor.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{escape, files, masked};
use shipmoor_judge::{CounterExample, Pointer, RunOutcome, Runner};
use shipmoor_runner::{Role, Selection, Status, Suite, TestFilter};

use crate::assess::{self, Reproduction};
use crate::diff::sources::{Revision, Sources};
use crate::evidence::{Evidence, FailureClass, SuiteEvidence};
use crate::exec::Executor;
use crate::probes;
use crate::report::BehaviourSummary;
use crate::run::{Run, RunSpec, Target, Variant};
use crate::suites::Suites;

const TIMEOUT: Duration = Duration::from_secs(120);

/// What the floor found, and the means to run more.
pub(crate) struct Floor<'a> {
    pub(crate) suites: &'a Suites,
    pub(crate) sources: &'a Sources,
    pub(crate) executor: &'a dyn Executor,
    pub(crate) evidence: &'a Evidence,
    pub(crate) behaviour: Option<&'a BehaviourSummary>,
}

impl Floor<'_> {
    pub(super) fn reproduction(&self, pointer: &Pointer) -> Reproduction {
        match pointer {
            Pointer::File { .. } | Pointer::CounterExample(_) => Reproduction::None,
            Pointer::Command { command } => Reproduction::Command(self.at_the_root(command)),
            Pointer::Test { id } => {
                let mut named = self.evidence.named(id).into_iter();
                let failed = named.find(|(_, result)| result.status == Status::Failed);
                failed
                    .map(|(suite, result)| Reproduction::of_test(suite, &result.test))
                    .unwrap_or_default()
            }
        }
    }

    /// Commands start in the config's folder, and the judge knows only paths from the root.
    fn at_the_root(&self, command: &str) -> String {
        escape::shell_in(&files::relative(&self.suites.command_dir, ""), command)
    }

    /// The suite that would run a new test file at `path`, and give a result for each test.
    fn suite_for(&self, path: &str) -> Option<(&Suite, &SuiteEvidence)> {
        self.suites.due.iter().find_map(|suite| {
            let mut evidence = self.evidence.suites.iter();
            let evidence = evidence.find(|it| it.name == suite.name && !it.is_opaque)?;
            (suite.role(path) == Role::Module).then_some((suite, evidence))
        })
    }

    fn failure(&self, run: &Run, output: &Masked) -> RunOutcome {
        match probes::environment_failure(self.sources, run, output) {
            Some(why) => RunOutcome::Unknown(assess::cause(&why)),
            None => RunOutcome::Fails(output.clone()),
        }
    }
}

impl Runner for Floor<'_> {
    /// The suite at head has already run the test, and rerun it if it failed.
    fn test(&self, id: &str) -> RunOutcome {
        let named = self.evidence.named(id);
        let real = named.iter().find(|(suite, result)| {
            let class = suite.failures.tests.get(&result.test);
            matches!(
                class,
                Some(FailureClass::Regression | FailureClass::FailingBefore)
            )
        });
        match real {
            Some((_, result)) => RunOutcome::Fails(result.output.clone()),
            None if named.is_empty() => RunOutcome::Unknown("no such test ran".into()),
            None if named.iter().all(|(_, it)| it.status == Status::Passed) => RunOutcome::Passes,
            None => RunOutcome::Unknown("it was skipped, is flaky, or could not run".into()),
        }
    }

    fn command(&self, command: &str) -> RunOutcome {
        let target = Target::Command {
            command: self.at_the_root(command),
            scripts: Vec::new(),
        };
        let spec = RunSpec::new(target, Variant::Head, Selection::everything());
        let run = self.executor.run(&spec.with_timeout(Some(TIMEOUT)));
        if let Some(reason) = run.ending.reason() {
            return RunOutcome::Unknown(masked!("it {}", mask(reason)));
        }
        match run.with_status(Status::Failed).next() {
            Some(failed) => self.failure(&run, &failed.output),
            None => RunOutcome::Passes,
        }
    }

    fn takes_test_file(&self, path: &str) -> bool {
        self.suite_for(path).is_some()
    }

    fn counter_example(
        &self,
        test: &CounterExample,
        revision: shipmoor_judge::Revision,
    ) -> RunOutcome {
        let Some((suite, evidence)) = self.suite_for(&test.path) else {
            return RunOutcome::Unknown("no test runner takes a file of that name".into());
        };
        let revision = match revision {
            shipmoor_judge::Revision::Base => Revision::Base,
            shipmoor_judge::Revision::Head => Revision::Head,
        };
        let file = BTreeMap::from([(test.path.clone(), test.content.to_string())]);
        let spec = RunSpec::new(
            Target::Suite(suite.name.clone()),
            Variant::WithTest(revision, Arc::new(file)),
            suite.widened(&Selection::from_iter([TestFilter::whole(&test.path)])),
        );
        let run = self.executor.run(&spec.with_timeout(Some(TIMEOUT)));

        // Some runners can only run a whole package, with the project's own tests in it.
        let new: Vec<_> = run
            .records()
            .iter()
            .filter(|result| evidence.head.run.record(&result.test).is_none())
            .collect();
        if let Some(failed) = new.iter().find(|result| result.status == Status::Failed) {
            self.failure(&run, &failed.output)
        } else if let Some(reason) = run.ending.reason() {
            RunOutcome::Unknown(masked!("it {}", mask(reason)))
        } else if new.iter().any(|result| result.status == Status::Passed) {
            RunOutcome::Passes
        } else {
            RunOutcome::Unknown("it could not be built or loaded, or has no test".into())
        }
    }
}
