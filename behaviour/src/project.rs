//! What this crate is told about a project, and the runs that it asks for.

use std::collections::{BTreeMap, BTreeSet};

use shipmoor_core::config::RunnerKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Base,
    Head,
}

/// One suite's view of a change. Paths are from the repository's root.
pub struct Project<'a> {
    pub runner: RunnerKind,
    /// The suite's folder.
    pub dir: &'a str,
    /// The product files that differ, on either side.
    pub changed: Vec<String>,
    /// Every product file at head.
    pub sources: Vec<String>,
    /// Every file of tests at head.
    pub tests: Vec<String>,
    pub limits: Limits,
    pub read: Reader<'a>,
}

/// Gives the text of a file, if that side has it.
pub type Reader<'a> = Box<dyn Fn(Side, &str) -> Option<String> + 'a>;

/// Counts, and not times, so that a second check makes the same calls.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub functions: usize,
    /// Shared among the functions.
    pub calls: usize,
    /// The files of tests that run to record calls.
    pub test_files: usize,
}

impl Limits {
    pub const STANDARD: Self = Self {
        functions: 32,
        calls: 8000,
        test_files: 8,
    };
    pub const THOROUGH: Self = Self {
        functions: 500,
        calls: 80_000,
        test_files: 1000,
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The project's own tests, with their calls written down.
    Record,
    /// Calls with inputs that nobody chose. It must have no way out of the sandbox.
    Call,
}

/// A run of the suite's runner. The code in it appends lines to `$SHIPMOOR_TRACE/output`.
#[derive(Clone, Debug)]
pub struct Run {
    pub purpose: Purpose,
    pub side: Side,
    /// Files to add or replace.
    pub files: BTreeMap<String, String>,
    /// Files of tests, each with the one function to run, if not all.
    pub tests: Vec<(String, Option<String>)>,
}

#[derive(Clone, Debug, Default)]
pub struct Output {
    /// The lines of the trace, in any order.
    pub lines: BTreeSet<String>,
    /// The names of the test functions that passed.
    pub passed: Vec<String>,
}

/// Makes runs, side by side if it likes, and gives their outputs in order. An error stops the
/// work, which may be started again once the runs are made: it will ask for the same ones.
pub type Runner<'a, E> = &'a dyn Fn(Vec<Run>) -> Result<Vec<Output>, E>;
