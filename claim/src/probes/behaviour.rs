//! What does the change do? Calls the old and the new code with the same inputs.
//!
//! `shipmoor_behaviour` decides what to call. This turns its runs into ours.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use shipmoor_behaviour::{Limits, Mutant, Output, Project, Purpose, Runner, Side, Suggestions};
use shipmoor_core::change::Change;
use shipmoor_core::config::Depth;
use shipmoor_lang::files::FileKind;
use shipmoor_runner::{Role, Status, Suite, TestFilter};

use crate::diff::sources::{Revision, Sources};
use crate::evidence::{BehaviourEvidence, Evidence, MutantOutcome, TestStrength};
use crate::run::{self, Pending, Run, RunSpec, Runs, Step, Target, Variant};
use crate::suites::Suites;

/// At the standard depth. The calls that were recorded or answered by then still count.
const RECORDING_TIMEOUT: Duration = Duration::from_secs(20);
const CALLING_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) struct BehaviourProbe<'a> {
    sources: &'a Sources,
    suites: Vec<&'a Suite>,
    evidence: &'a Evidence,
    is_thorough: bool,
    /// It goes into each run's key, so that a cached run of base, made on another day, is never
    /// compared with a fresh run of head.
    head_tree: String,
}

impl<'a> BehaviourProbe<'a> {
    /// Takes the suites that could be built and run at head.
    pub(crate) fn new(
        change: &Change,
        sources: &'a Sources,
        suites: &'a Suites,
        evidence: &'a Evidence,
        depth: Depth,
    ) -> Self {
        let has_run = |suite: &&Suite| {
            let own = evidence.suites.iter().find(|it| it.name == suite.name);
            own.is_some_and(|it| it.head.run.is_normal() && it.head.run.broken.is_empty())
        };
        let is_supported = |suite: &&Suite| shipmoor_behaviour::is_supported(suite.config.runner);
        Self {
            sources,
            suites: suites
                .due
                .iter()
                .filter(has_run)
                .filter(is_supported)
                .collect(),
            evidence,
            is_thorough: depth == Depth::Thorough,
            head_tree: change.head_tree.to_string(),
        }
    }

    pub(crate) fn compare(&self, runs: &Runs) -> Step<Vec<BehaviourEvidence>> {
        run::all(self.suites.iter().map(|suite| {
            let is_cut_short = Cell::new(false);
            let comparison =
                self.with_project(suite, runs, &is_cut_short, shipmoor_behaviour::compare)?;
            Ok(BehaviourEvidence {
                suite: suite.name.clone(),
                comparison,
                is_cut_short: is_cut_short.get(),
            })
        }))
    }

    pub(crate) fn suggest(&self, runs: &Runs) -> Step<Suggestions> {
        let each = run::all(self.suites.iter().map(|suite| {
            self.with_project(suite, runs, &Cell::new(false), |project, runner| {
                let own = self
                    .evidence
                    .suites
                    .iter()
                    .filter(|it| it.name == suite.name);
                let mutants: Vec<_> = own
                    .flat_map(|it| &it.strength)
                    .flat_map(survivors)
                    .collect();
                shipmoor_behaviour::suggest(project, &mutants, runner)
            })
        }))?;
        let mut all = Suggestions::default();
        for suggestions in each {
            all.patch += &suggestions.patch;
            all.tests.extend(suggestions.tests);
        }
        Ok(all)
    }

    fn with_project<T>(
        &self,
        suite: &Suite,
        runs: &Runs,
        is_cut_short: &Cell<bool>,
        work: impl FnOnce(&Project<'_>, Runner<'_, Pending>) -> Step<T>,
    ) -> Step<T> {
        let with_role = |role: Role| {
            move |path: &&String| {
                self.owner(path).is_some_and(|it| it == suite.name)
                    && suite.role(path) == role
                    && FileKind::of(path).is_none()
            }
        };
        let at_head = self.sources.paths(Revision::Head);
        let mut changed: Vec<_> = (self.sources.changed.iter())
            .flat_map(|file| [&file.old_path, &file.path])
            .filter(with_role(Role::Product))
            .cloned()
            .collect();
        changed.dedup();
        let is_own_test = |path: &&String| {
            suite.may_hold_tests(path)
                && suite.role(path) == Role::Module
                && self.is_collected(suite, path)
        };
        let project = Project {
            runner: suite.config.runner,
            dir: &suite.dir,
            changed,
            sources: at_head
                .iter()
                .filter(with_role(Role::Product))
                .cloned()
                .collect(),
            tests: at_head.iter().filter(is_own_test).cloned().collect(),
            limits: if self.is_thorough {
                Limits::THOROUGH
            } else {
                Limits::STANDARD
            },
            read: &|side, path| self.sources.text(revision(side), path),
        };
        work(&project, &|wanted| {
            let made = run::all(wanted.into_iter().map(|it| runs.get(&self.spec(suite, it))))?;
            if made.iter().any(|run| run.is_out_of_time) {
                is_cut_short.set(true);
            }
            Ok(made.iter().map(|run| output(run)).collect())
        })
    }

    /// The driver takes the place of a file of tests, which must be one that the runner loads.
    fn is_collected(&self, suite: &Suite, path: &str) -> bool {
        let mut own = self
            .evidence
            .suites
            .iter()
            .filter(|it| it.name == suite.name);
        suite.compiles() || own.any(|it| !it.head.run.in_file(path).is_empty())
    }

    /// A file is compared once, under the innermost suite that can load it.
    fn owner(&self, path: &str) -> Option<&str> {
        let able = self.suites.iter().rev().filter(|suite| {
            shipmoor_core::files::is_within(path, &suite.dir)
                && shipmoor_behaviour::can_load(suite.config.runner, path)
        });
        able.max_by_key(|suite| suite.dir.len())
            .map(|suite| suite.name.as_str())
    }

    fn spec(&self, suite: &Suite, run: shipmoor_behaviour::Run) -> RunSpec {
        let tests = run.tests.into_iter();
        let selection = tests
            .map(|(path, function)| TestFilter { path, function })
            .collect();
        let files = Arc::new(run.files);
        let (variant, timeout) = match run.purpose {
            Purpose::Record => (Variant::Recording(files), RECORDING_TIMEOUT),
            Purpose::Call => (Variant::Calls(revision(run.side), files), CALLING_TIMEOUT),
        };
        let target = Target::Suite(suite.name.clone());
        RunSpec {
            timeout: (!self.is_thorough).then_some(timeout),
            trace_input: Some(self.head_tree.clone()),
            ..RunSpec::new(target, variant, suite.widened(&selection))
        }
    }
}

/// The surviving mutants that alter one piece of one line.
fn survivors(strength: &TestStrength) -> impl Iterator<Item = Mutant> {
    let survived = strength
        .mutants
        .iter()
        .filter(|(.., outcome)| *outcome == MutantOutcome::Survived);
    survived.filter_map(|(path, mutant, _)| {
        let mut lines: Vec<_> = strength.sources.get(path)?.split_inclusive('\n').collect();
        let line = lines.get_mut(mutant.line - 1)?;
        let (before, after) = line.split_once(&mutant.original)?;
        let mutated = format!("{before}{}{after}", mutant.replacement);
        *line = &mutated;
        Some(Mutant {
            path: path.clone(),
            line: mutant.line,
            text: lines.concat(),
        })
    })
}

fn revision(side: Side) -> Revision {
    match side {
        Side::Base => Revision::Base,
        Side::Head => Revision::Head,
    }
}

fn output(run: &Run) -> Output {
    let failures = run.with_status(Status::Failed).map(|it| &it.output);
    for failure in failures
        .chain(run.broken.iter().map(|it| &it.output))
        .take(1)
    {
        tracing::debug!(%failure, "a run for the comparison of behaviour failed");
    }
    let passed = run.with_status(Status::Passed);
    Output {
        lines: run
            .trace
            .iter()
            .flat_map(|it| it.lines.iter().cloned())
            .collect(),
        passed: passed.map(|it| it.test.name().to_owned()).collect(),
    }
}
