//! What does the change do? Calls the old and the new code with the same inputs.
//!
//! `shipmoor_behaviour` decides what to call. This turns its runs into ours.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::time::Duration;

use shipmoor_behaviour::{Comparer, Limits, Mutant, Output, Project, Purpose, Side, Suggestions};
use shipmoor_core::change::Change;
use shipmoor_core::config::Depth;
use shipmoor_core::mask::{mask, register_secrets};
use shipmoor_lang::files::{FileKind, is_source_code};
use shipmoor_runner::{Role, Status, Suite, TestFilter};

use crate::diff::sources::{Revision, Sources};
use crate::evidence::{BehaviourEvidence, Evidence, MutantOutcome, SuiteEvidence, TestStrength};
use crate::run::{self, Run, RunSpec, Runs, Step, Target, Variant};
use crate::suites::Suites;

/// At the standard depth, what a run may take beyond the runner's own start. The calls that were
/// recorded or answered by then still count.
const RECORDING_TIME: Duration = Duration::from_secs(4);
const CALLING_TIME: Duration = Duration::from_secs(10);
/// A long suite's calls are recorded for one part in this many of its time.
const RECORDING_SHARE: u32 = 8;
/// Not every runner says how long its tests took, and then all of a run looks like its start.
const LONGEST_START: Duration = Duration::from_secs(6);

pub(crate) struct BehaviourProbe<'a> {
    sources: &'a Sources,
    suites: Vec<&'a Suite>,
    evidence: &'a Evidence,
    is_thorough: bool,
    /// It goes into each run's key, so that a cached run of base, made on another day, is never
    /// compared with a fresh run of head.
    head_tree: String,
    /// Made when first needed, since that reads the source.
    comparers: OnceCell<Vec<SuiteComparer<'a>>>,
}

struct SuiteComparer<'a> {
    suite: &'a Suite,
    evidence: &'a SuiteEvidence,
    comparer: Comparer<'a>,
    /// The time for the check was spent during one of its runs.
    is_cut_short: Cell<bool>,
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
            comparers: OnceCell::new(),
        }
    }

    pub(crate) fn compare(&self, runs: &Runs) -> Step<Vec<BehaviourEvidence>> {
        let all = run::all(self.comparers().iter().map(|own| {
            let comparison = own
                .comparer
                .compare(&|wanted| self.run(own, runs, wanted))?;
            Ok(BehaviourEvidence {
                suite: own.suite.name.clone(),
                comparison,
                is_cut_short: own.is_cut_short.get(),
            })
        }))?;
        let differences = all.iter().flat_map(|it| &it.comparison.differences);
        let values = differences.map(|it| format!("{} {} {}\n", it.call, it.before, it.after));
        self.register_secrets_in(&String::from_iter(values));
        Ok(all)
    }

    pub(crate) fn suggest(&self, runs: &Runs) -> Step<Suggestions> {
        let each = run::all(self.comparers().iter().map(|own| {
            let mutants: Vec<_> = own.evidence.strength.iter().flat_map(survivors).collect();
            own.comparer
                .suggest(&mutants, &|wanted| self.run(own, runs, wanted))
        }))?;
        let mut all = Suggestions::default();
        for suggestions in each {
            all.patch += &suggestions.patch;
            all.tests.extend(suggestions.tests);
        }
        self.register_secrets_in(&all.patch);
        all.patch = mask(&all.patch).to_string();
        Ok(all)
    }

    /// A function may give a password that only its name in some source file marks as one.
    fn register_secrets_in(&self, values: &str) {
        if !values.contains(['"', '\'']) {
            return;
        }
        let sources = self.sources;
        let at_head = sources
            .paths(Revision::Head)
            .iter()
            .map(|path| (Revision::Head, path));
        let on_base = sources
            .changed
            .iter()
            .map(|file| (Revision::Base, &file.old_path));
        for (revision, path) in at_head
            .chain(on_base)
            .filter(|(_, path)| is_source_code(path))
        {
            register_secrets(&sources.text(revision, path).unwrap_or_default(), values);
        }
    }

    fn comparers(&self) -> &[SuiteComparer<'a>] {
        self.comparers.get_or_init(|| {
            let comparers = self.suites.iter().filter_map(|suite| {
                let evidence = self
                    .evidence
                    .suites
                    .iter()
                    .find(|it| it.name == suite.name)?;
                Some(SuiteComparer {
                    suite,
                    evidence,
                    comparer: Comparer::new(self.project(suite, evidence))?,
                    is_cut_short: Cell::new(false),
                })
            });
            comparers.collect()
        })
    }

    fn run(
        &self,
        own: &SuiteComparer<'_>,
        runs: &Runs,
        wanted: Vec<shipmoor_behaviour::Run>,
    ) -> Step<Vec<Output>> {
        let made = run::all(wanted.into_iter().map(|it| runs.get(&self.spec(own, it))))?;
        if made.iter().any(|run| run.is_out_of_time) {
            own.is_cut_short.set(true);
        }
        Ok(made.iter().map(|run| output(run)).collect())
    }

    fn project(&self, suite: &'a Suite, evidence: &SuiteEvidence) -> Project<'a> {
        let sources = self.sources;
        let is_product = |path: &&String| {
            self.owner(path).is_some_and(|it| it == suite.name)
                && suite.role(path) == Role::Product
                && FileKind::of(path).is_none()
        };
        // The driver takes the place of a file of tests, which must be one that the runner loads.
        let is_test = |path: &&String| {
            suite.may_hold_tests(path)
                && suite.role(path) == Role::Module
                && (suite.compiles() || !evidence.head.run.in_file(path).is_empty())
        };
        let at_head = sources.paths(Revision::Head);
        let changed = sources
            .changed
            .iter()
            .flat_map(|file| [&file.old_path, &file.path]);
        let mut changed: Vec<_> = changed.filter(is_product).cloned().collect();
        changed.dedup();
        Project {
            runner: suite.config.runner,
            dir: &suite.dir,
            changed,
            sources: at_head.iter().filter(is_product).cloned().collect(),
            tests: at_head.iter().filter(is_test).cloned().collect(),
            limits: if self.is_thorough {
                Limits::THOROUGH
            } else {
                Limits::STANDARD
            },
            read: Box::new(move |side, path| sources.text(revision(side), path)),
        }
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

    fn spec(&self, own: &SuiteComparer<'_>, run: shipmoor_behaviour::Run) -> RunSpec {
        let suite = own.suite;
        let tests = run.tests.into_iter();
        let selection = tests
            .map(|(path, function)| TestFilter { path, function })
            .collect();
        let files = Arc::new(run.files);
        let variant = match run.purpose {
            Purpose::Record => Variant::Recording(files),
            Purpose::Call => Variant::Calls(revision(run.side), files),
        };
        let target = Target::Suite(suite.name.clone());
        RunSpec {
            timeout: (!self.is_thorough).then(|| timeout(&own.evidence.head.run, run.purpose)),
            trace_input: Some(self.head_tree.clone()),
            ..RunSpec::new(target, variant, suite.widened(&selection))
        }
    }
}

/// Starting the runner took what the tests at head did not, and takes longer beside another run.
fn timeout(head: &Run, purpose: Purpose) -> Duration {
    let in_tests: Duration = head.records().iter().filter_map(|it| it.duration).sum();
    let start = head.elapsed.saturating_sub(in_tests).min(LONGEST_START);
    let work = match purpose {
        Purpose::Record => RECORDING_TIME.max(head.elapsed / RECORDING_SHARE),
        Purpose::Call => CALLING_TIME,
    };
    Duration::from_secs((start * 3 + work).as_secs())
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
