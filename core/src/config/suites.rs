//! The keys that describe the test suites.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The project's tests.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TestsConfig {
    /// The suites to run. With none, they are detected.
    pub suites: Vec<SuiteConfig>,
    /// How closely to examine the tests: `quick`, `standard` or `thorough`. Default: `standard`.
    pub depth: Depth,
}

/// How closely a check examines the tests themselves.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Depth {
    /// Only run them.
    Quick,
    /// Also see which changed lines they run, and try a limited number of mutants.
    #[default]
    Standard,
    /// The same, with every mutant.
    Thorough,
}

/// One test suite.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SuiteConfig {
    /// The name that reports and `--suite` use. Default: the runner's.
    pub name: Option<String>,
    pub runner: RunnerKind,
    /// The command that starts the runner, such as `pytest -m "not slow"`. Required for `junit` and
    /// `command`.
    pub command: Option<String>,
    /// The folder to run in, from the folder of this file.
    pub dir: Option<String>,
    /// Globs. The suite runs only when a matching file changes.
    #[serde(default)]
    pub paths: Vec<String>,
    /// Servers that the tests need. They start in order, in the tests' own network, empty for every
    /// run.
    #[serde(default)]
    pub services: Vec<ServiceConfig>,
    /// A shell command that runs in the sandbox before the tests, once the services are ready.
    pub setup: Option<String>,
    /// Variables to set, by name and value.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Seconds that one run may take. Default: 1800.
    pub timeout: Option<u64>,
    /// For `junit`: the XML file that the command writes, from `dir`. A glob may name several.
    pub report: Option<String>,
}

impl SuiteConfig {
    /// A suite with every other key at its default.
    pub fn of(runner: RunnerKind) -> Self {
        Self {
            name: None,
            runner,
            command: None,
            dir: None,
            paths: Vec::new(),
            services: Vec::new(),
            setup: None,
            env: BTreeMap::new(),
            timeout: None,
            report: None,
        }
    }
}

/// A server that runs beside a suite's tests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ServiceConfig {
    /// The name that reports use.
    pub name: String,
    /// A shell command that starts it. `$TMPDIR` is an empty folder for its data.
    pub command: String,
    /// A port that it listens on once it is ready, or a shell command that is tried until it exits
    /// 0.
    pub ready: Option<Readiness>,
}

/// How to tell that a service is ready.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a port number or a shell command")]
pub enum Readiness {
    Port(u16),
    Command(String),
}

/// The program that runs a suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RunnerKind {
    Pytest,
    Unittest,
    Cargo,
    Nextest,
    Go,
    Node,
    Jest,
    Vitest,
    Mocha,
    Maven,
    Gradle,
    Ctest,
    Junit,
    Command,
}
