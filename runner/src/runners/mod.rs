//! One file a test runner, behind one trait.

pub(crate) mod cargo;
mod cargo_modules;
mod cargo_skips;
mod cargo_targets;
mod command;
mod ctest;
mod go;
mod gradle;
mod jest;
mod junit;
mod maven;
mod mocha;
pub(crate) mod nextest;
mod node;
mod pytest;
mod unittest;
mod vitest;

use shipmoor_core::config::RunnerKind;
use shipmoor_core::files::Files;
use shipmoor_lang::ecosystem::Ecosystem;

use crate::session::Session;
use crate::{Role, Suite, Test, TestFilter};

/// Every `path` here is from the suite's folder.
pub(crate) trait Runner: Sync {
    fn name(&self) -> &'static str;

    /// The language whose code it runs; `None` if that may be any.
    fn ecosystem(&self) -> Option<Ecosystem>;

    /// Whether a command with these words, each without its folder, starts this runner.
    fn is_started_by(&self, words: &[&str]) -> bool {
        words.contains(&self.name())
    }

    fn role(&self, suite: &Suite, path: &str) -> Role;

    /// Runs at least the session's selection, and records what happened. One failure must not stop the rest.
    fn run(&self, session: &mut Session<'_>);

    /// Whether `run`, in a session that has a server, gives a command that stays and takes requests.
    fn can_serve(&self) -> bool {
        false
    }

    /// Whether each run takes seconds before its first test, however few it has.
    fn starts_slowly(&self) -> bool {
        false
    }

    /// A sentence for when it passes over a new test.
    fn how_to_include(&self) -> &'static str {
        "If it is behind a feature, tag or marker, turn that on in the suite's `command` \
         in .shipmoor.yaml, which `shipmoor init` writes."
    }

    fn reproduce(&self, suite: &Suite, tree: &Files, test: Option<&Test>) -> String;

    /// Variables to set beneath the suite's own.
    fn env(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// For a runner that compiles: the command that builds every test and runs none.
    fn build_command(&self, _suite: &Suite) -> Option<String> {
        None
    }

    /// For a runner whose own static checks are turned off: the command that makes them alone.
    fn vet_command(&self, _suite: &Suite) -> Option<String> {
        None
    }

    /// The file or folder whose tests a support or settings file can affect.
    fn reach(&self, _path: &str) -> String {
        String::new()
    }

    /// For a runner that runs examples in documentation: what picks those of one item, or of the file itself.
    /// This `path` is from the repository's root.
    fn examples(&self, _path: &str, _owner: Option<&str>) -> Option<TestFilter> {
        None
    }

    /// The globs by which the project's settings name more files that hold tests.
    fn module_globs(&self, _read: &dyn Fn(&str) -> String) -> Vec<String> {
        Vec::new()
    }

    /// Whether an edit to this file can end a test that has no definition in any source.
    fn registers_tests(&self, _path: &str) -> bool {
        false
    }

    fn with_settings_of(&self, _path: &str, _host: &str, _donor: &str) -> Option<String> {
        None
    }

    fn tampering(&self, _path: &str, _line: &str, _is_product: bool) -> Option<&'static str> {
        None
    }
}

pub(crate) fn of(kind: RunnerKind) -> &'static dyn Runner {
    match kind {
        RunnerKind::Pytest => &pytest::Pytest,
        RunnerKind::Unittest => &unittest::Unittest,
        RunnerKind::Cargo => &cargo::Cargo,
        RunnerKind::Nextest => &nextest::Nextest,
        RunnerKind::Go => &go::Go,
        RunnerKind::Node => &node::Node,
        RunnerKind::Jest => &jest::Jest,
        RunnerKind::Vitest => &vitest::Vitest,
        RunnerKind::Mocha => &mocha::Mocha,
        RunnerKind::Maven => &maven::Maven,
        RunnerKind::Gradle => &gradle::Gradle,
        RunnerKind::Ctest => &ctest::Ctest,
        RunnerKind::Junit => &junit::Junit,
        RunnerKind::Command => &command::Command,
    }
}
