//! Why a probe could not tell.

use shipmoor_core::mask::Masked;

use crate::run::{Run, Variant};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unknown {
    /// A run ended before it could tell. `reason` continues a sentence that starts with "the run".
    Unfinished { tree: &'static str, reason: String },
    /// Another test kept ending the run before this one started.
    NeverReached,
    /// Repeats of one run ended in different ways.
    Inconsistent,
    /// The failure points at something that the sandbox withheld.
    Sandbox { hint: Masked },
    NotInstalled {
        /// The command that installs the dependencies.
        install: Option<String>,
        package: String,
    },
    /// It fails on both sides, and what is installed can suit only one of them.
    DependenciesChanged { install: Option<String> },
    /// It fails on both sides, and both ran on what was generated from this changed file.
    GeneratedFromTheChange { source: String },
    /// The suite's `setup` fails on base, so nothing ran there.
    SetupFailsOnBase { output: Masked },
    /// The build makes no program for the test, on either side.
    NeverBuilt,
    /// No test can be built or loaded, on either side.
    NothingLoads,
    /// It fails on both sides, and gives no results that would tell an old failure from a new one.
    FailsAsAWhole,
}

impl Unknown {
    pub(crate) fn unfinished(variant: &Variant, run: &Run) -> Self {
        Self::Unfinished {
            tree: variant.label(),
            reason: run.ending.reason().unwrap_or("did not finish").to_owned(),
        }
    }
}
