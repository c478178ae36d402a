//! `.shipmoor.yaml`: a file a section. Doc comments here are the reference that users read.

mod agent;
mod harness;
mod load;
mod sandbox;
mod scan;
mod suites;

pub use agent::*;
pub use harness::*;
pub use load::{FILE_NAME, Loaded, Origin, Trust};
pub use sandbox::*;
pub use scan::*;
use schemars::JsonSchema;
use serde::Deserialize;
pub use suites::*;

/// Shipmoor's settings for one repository. Every key is optional.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The version of this format: 1.
    pub schema_version: Option<u32>,
    /// Paths that the scan passes over and that no agent is shown, in `.gitignore` syntax.
    pub ignore: Vec<String>,
    pub languages: LanguagesConfig,
    pub rules: RulesConfig,
    pub thresholds: ThresholdsConfig,
    pub diff: DiffConfig,
    pub output: OutputConfig,
    pub review: ReviewConfig,
    pub harness: HarnessConfig,
    pub tests: TestsConfig,
    pub sandbox: SandboxConfig,
    pub agent: AgentConfig,
    pub judge: JudgeConfig,
}

/// How results are printed.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OutputConfig {
    /// The format used when neither `--json` nor `--sarif` is given.
    pub default_format: Format,
}

/// The form in which a result is printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    #[serde(alias = "text", alias = "terminal")]
    Human,
    Json,
    Sarif,
}
