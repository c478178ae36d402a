//! How firmly one suite's tests hold the changed code.

use std::collections::{BTreeMap, BTreeSet};

use shipmoor_lang::instrument::{Mutant, Probe, SiteId, SpecialCase};
use shipmoor_runner::Test;

use super::task::Contradiction;

#[derive(Clone, Debug, Default)]
pub(crate) struct TestStrength {
    /// Each changed statement, branch and function head. Empty where `unexamined` has its file.
    pub(crate) code: Vec<ChangedCode>,
    /// The mutants in code that ran, each with its file.
    pub(crate) mutants: Vec<(String, Mutant, MutantOutcome)>,
    /// The surviving mutants that put a boundary back where it was before the change.
    pub(crate) restoring: BTreeSet<SiteId>,
    pub(crate) special_cases: Vec<SpecialCased>,
    /// Tests that need the change and yet are no witnesses: the criteria that each concerns.
    pub(crate) dismissed: BTreeMap<Test, Vec<usize>>,
    /// Tests that pass at head, and not once the probes are in.
    pub(crate) disturbed: Vec<Test>,
    pub(crate) unexamined: Vec<(String, Unexamined)>,
    /// In a task that asks only for tests: what the new ones fail to do.
    pub(crate) idle_tests: Option<Contradiction>,
    /// The text at head of each examined file.
    pub(crate) sources: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
pub(crate) struct ChangedCode {
    pub(crate) path: String,
    pub(crate) probe: Probe,
    /// `None` if no test that was tried ran it, and not every test was tried.
    pub(crate) has_run: Option<bool>,
    /// The tests that were seen to run it. The change's own tests are always tried, and the others
    /// only where those leave a doubt. Code that runs on load belongs to no test.
    pub(crate) tests: BTreeSet<Test>,
}

/// From the least known to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MutantOutcome {
    /// Every test that runs it passed with it.
    Survived,
    /// A limit was reached first, or no run showed that it was switched on.
    Untried,
    /// The tests ran out of time or memory with it, which they do not without it.
    Hung,
    Caught,
}

#[derive(Clone, Debug)]
pub(crate) struct SpecialCased {
    pub(crate) path: String,
    pub(crate) case: SpecialCase,
    /// The witnesses that run that function.
    pub(crate) tests: Vec<Test>,
}

/// Why a test that fails without the change does not test its behaviour.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Flaw {
    /// It reads this file as text.
    ReadsSource(String),
    /// It puts a stand-in in place of this changed function, which no test of the change runs.
    Replaces(String),
    /// It passes whatever this changed function returns.
    IgnoresResult(String),
    RunsNoChangedCode,
}

/// Why a changed file has no reach and no mutants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unexamined {
    Language,
    DoesNotParse,
    TooLarge,
    /// The tests do not build, load or finish once the probes are in.
    BreaksWithProbes,
    /// Nothing shows that the tests ran the altered copy.
    CopyNotSeen,
    OutOfTime,
}

/// What the tests do with a changed line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineStatus {
    /// Mutants were tried in it, and a test caught every one.
    Held,
    Run,
    NotRun,
}
