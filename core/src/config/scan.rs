//! The keys of the structural scan.

use std::collections::BTreeMap;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{FILE_NAME, Loaded};
use crate::finding::{Severity, Threshold};
use crate::{Error, Result};

/// The languages that the scan reads.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LanguagesConfig {
    /// Only these are scanned. Unset, all four are.
    pub enabled: Option<Vec<ScanLanguage>>,
}

/// A language that the scan has rules for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ScanLanguage {
    Python,
    JavaScript,
    TypeScript,
    Go,
}

/// The scan's rules, by the ids that `shipmoor rules` lists. An id may be a pattern such as
/// `*.debug.*`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RulesConfig {
    /// Rules that are not run.
    pub disabled: Vec<String>,
    /// A severity for each rule that should not have its own. The longest matching pattern wins.
    pub severity_overrides: BTreeMap<String, Severity>,
}

/// When the scan fails the build.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ThresholdsConfig {
    /// The least severity that fails `scan`, blocks `claim-check` and sends an agent back. The
    /// default is `high`.
    pub fail_on: Threshold,
}

/// What the scan of a change reports.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DiffConfig {
    /// Leave out findings that the changed files already had (the default). They never fail the
    /// build either way.
    pub only_introduced: bool,
}

impl Default for DiffConfig {
    fn default() -> Self {
        Self {
            only_introduced: true,
        }
    }
}

/// The paths that the config's `ignore` key leaves out of a scan or a review.
pub struct IgnoredPaths {
    folder: String,
    patterns: Gitignore,
}

impl Loaded {
    /// Compiles the `ignore` key. A bad pattern is an error.
    pub fn ignored(&self) -> Result<IgnoredPaths> {
        let invalid = |error: ignore::Error| Error::Invalid {
            name: format!("`ignore` in {FILE_NAME}"),
            reason: error.to_string(),
        };
        let mut patterns = GitignoreBuilder::new("");
        for pattern in &self.config.ignore {
            patterns.add_line(None, pattern).map_err(invalid)?;
        }
        Ok(IgnoredPaths {
            folder: self.folder.clone(),
            patterns: patterns.build().map_err(invalid)?,
        })
    }
}

impl IgnoredPaths {
    pub fn all_in(folder: &str) -> Self {
        let mut patterns = GitignoreBuilder::new("");
        let patterns = patterns.add_line(None, "*").and_then(|it| it.build());
        Self {
            folder: folder.to_owned(),
            patterns: patterns.expect("the pattern is valid"),
        }
    }

    /// Whether a pattern matches `path`, which is from the root, or a folder above it.
    pub fn contains(&self, path: &str) -> bool {
        let Ok(path) = Path::new(path).strip_prefix(&self.folder) else {
            return false;
        };
        self.patterns
            .matched_path_or_any_parents(path, false)
            .is_ignore()
    }
}
