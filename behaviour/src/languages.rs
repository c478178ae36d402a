//! The language of each test runner.

use shipmoor_core::config::RunnerKind;

use crate::language::Language;
use crate::{go, javascript, python, rust};

pub(crate) fn of(runner: RunnerKind) -> Option<&'static dyn Language> {
    match runner {
        RunnerKind::Pytest | RunnerKind::Unittest => Some(&python::Python),
        RunnerKind::Node | RunnerKind::Jest | RunnerKind::Vitest | RunnerKind::Mocha => {
            Some(&javascript::JavaScript)
        }
        RunnerKind::Go => Some(&go::Go),
        RunnerKind::Cargo | RunnerKind::Nextest => Some(&rust::Rust),
        _ => None,
    }
}

/// Whether functions can be compared under this runner.
pub fn is_supported(runner: RunnerKind) -> bool {
    of(runner).is_some()
}

/// Whether a test under this runner can call what the file holds.
pub fn can_load(runner: RunnerKind, path: &str) -> bool {
    of(runner).is_some_and(|language| language.owns(path))
}
