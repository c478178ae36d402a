//! Checks what an objection rests on, by running it where it can be run.

use std::collections::BTreeMap;

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

use crate::sample::Objection;
use crate::view::View;
use crate::{CounterExample, Evidence, Pointer, Revision, RunOutcome, Runner, Signal};
use crate::{cited_file, mistakes};

/// What came of checking one piece of evidence.
pub(crate) enum Verification {
    Confirmed(Evidence),
    /// Why the objection is wrong.
    Refuted(Masked),
    /// Why nothing was learnt.
    Unverified(Masked),
}

impl Verification {
    pub(crate) fn refuted(pointer: &Pointer, why: &'static str) -> Self {
        Self::Refuted(masked!("{} was refuted: {}", pointer.described(), why))
    }

    pub(crate) fn unverified(pointer: &Pointer, why: impl Into<Masked>) -> Self {
        let why: Masked = why.into();
        Self::Unverified(masked!("{} confirms nothing: {}", pointer.described(), why))
    }
}

pub(crate) struct Verifier<'a> {
    signal: &'a Signal,
    runner: &'a dyn Runner,
    progress: &'a dyn Fn(&str),
    /// Samples often cite the same thing.
    runs: BTreeMap<(Pointer, Revision), RunOutcome>,
}

impl<'a> Verifier<'a> {
    pub(crate) fn new(
        signal: &'a Signal,
        runner: &'a dyn Runner,
        progress: &'a dyn Fn(&str),
    ) -> Self {
        Self {
            signal,
            runner,
            progress,
            runs: BTreeMap::new(),
        }
    }

    /// Runs the objection's counter-example, if it has one that was asked for and can be run.
    pub(crate) fn counter_example(&mut self, objection: &Objection) -> Option<Verification> {
        let test = self.at_a_new_path(objection.counter_example.as_ref()?);
        if !self.signal.is_deep || !self.runner.takes_test_file(&test.path) {
            return None;
        }
        let passes_before = test.passes_before;
        let pointer = Pointer::CounterExample(test);
        let mut evidence = match self.failing_run(&pointer, objection) {
            Verification::Confirmed(evidence) => evidence,
            other => return Some(other),
        };
        let at_base = match self.run(&pointer, Revision::Base) {
            RunOutcome::Passes => " and passes without the change",
            _ if passes_before => {
                let why = "it does not pass without the change either";
                return Some(Verification::unverified(&pointer, why));
            }
            RunOutcome::Fails(_) => ", as it did without the change",
            RunOutcome::Unknown(_) => ", and cannot run without the change",
        };
        evidence.summary.push(at_base);
        Some(Verification::Confirmed(evidence))
    }

    /// Checks the objection's pointer, if it has one.
    pub(crate) fn pointer(&mut self, objection: &Objection, view: &View) -> Option<Verification> {
        let pointer = objection.pointer.as_ref()?;
        Some(match pointer {
            Pointer::File { path } => cited_file::verify(path, objection, self.signal, view)
                .unwrap_or_else(|error| {
                    Verification::unverified(pointer, mask(&error.to_string()))
                }),
            Pointer::Command { command } if mistakes::runs_no_code(command) => {
                Verification::unverified(pointer, "it runs none of the project's code")
            }
            _ => self.failing_run(pointer, objection),
        })
    }

    fn failing_run(&mut self, pointer: &Pointer, objection: &Objection) -> Verification {
        let output = match self.run(pointer, Revision::Head) {
            RunOutcome::Fails(output) => output,
            RunOutcome::Passes => return Verification::refuted(pointer, "passes at head"),
            RunOutcome::Unknown(why) => return Verification::unverified(pointer, why),
        };
        // The project wrote its own tests, so their failures are no mistake of the agent's.
        if !matches!(pointer, Pointer::Test { .. })
            && let Some(mistake) = mistakes::in_failure(&output, objection)
        {
            return Verification::unverified(pointer, mistake);
        }
        Verification::Confirmed(Evidence {
            pointer: pointer.clone(),
            summary: "fails at head".into(),
            output,
        })
    }

    fn run(&mut self, pointer: &Pointer, revision: Revision) -> RunOutcome {
        let run = || {
            (self.progress)(&format!("checking {}", pointer.described()));
            match pointer {
                Pointer::Test { id } => self.runner.test(id),
                Pointer::Command { command } => self.runner.command(command),
                Pointer::CounterExample(test) => self.runner.counter_example(test, revision),
                Pointer::File { .. } => RunOutcome::Unknown("a cited file cannot be run".into()),
            }
        };
        self.runs
            .entry((pointer.clone(), revision))
            .or_insert_with(run)
            .clone()
    }

    /// A test that is to be kept must not replace one of the project's.
    fn at_a_new_path(&self, test: &CounterExample) -> CounterExample {
        let mut test = test.clone();
        // Test runners find files by how their names start or end, so both are kept.
        let mut at = test.path.rfind('/').map_or(0, |slash| slash + 1);
        if test.path[at..].starts_with("test_") {
            at += "test_".len();
        }
        while self.signal.head.contains(&test.path).unwrap_or(false) {
            test.path.insert_str(at, "more_");
        }
        test
    }
}
