//! Finds the suites of Cargo packages and workspaces.

use shipmoor_core::config::{RunnerKind, SuiteConfig};
use shipmoor_core::files;
use shipmoor_lang::dependencies;

use super::{Project, suite};
use crate::layout::{self, ancestors};
use crate::runners::{cargo, nextest};

impl Project<'_> {
    pub(super) fn rust(&self) -> Vec<SuiteConfig> {
        let mut suites = Vec::new();
        for folder in self.folders_with("Cargo.toml") {
            let is_nested = ancestors(folder).any(|above| self.has(above, "Cargo.toml"));
            if is_nested && (self.is_a_member(folder) || !self.has_rust_tests(folder)) {
                continue;
            }
            let (runner, start) = if self.has(folder, ".config/nextest.toml") {
                (RunnerKind::Nextest, nextest::COMMAND)
            } else {
                (RunnerKind::Cargo, cargo::COMMAND)
            };
            let command =
                (self.tests_all_features(folder)).then(|| format!("{start} --all-features"));
            let mut suite = suite(runner, folder, command);
            // Such a crate may lack its downloads, or any test to run, which must not stop other changes.
            if is_nested || !self.has_rust_tests(folder) {
                suite.paths =
                    Vec::from(["**/*.rs", "**/Cargo.*"].map(|glob| files::join(folder, glob)));
            }
            suites.push(suite);
        }
        suites
    }

    /// Whether a workspace above the crate tests it.
    fn is_a_member(&self, folder: &str) -> bool {
        let workspace_in = |folder: &str| {
            let manifest = dependencies::parse(&self.read(&files::join(folder, "Cargo.toml")))?;
            manifest.get("workspace").cloned()
        };
        let nearest = ancestors(folder).find_map(|root| Some((root, workspace_in(root)?)));
        let Some((root, workspace)) = nearest.filter(|_| workspace_in(folder).is_none()) else {
            return false;
        };
        let excluded = workspace["exclude"].as_array().into_iter().flatten();
        !excluded
            .filter_map(|path| path.as_str())
            .any(|path| files::is_within(folder, &files::join(root, path.trim_end_matches('/'))))
    }

    fn has_rust_tests(&self, folder: &str) -> bool {
        const SIGNS: [&str; 3] = ["test]", "cfg(test)", "```"];
        let mut sources = self.beneath(folder).filter(|path| path.ends_with(".rs"));
        sources.any(|path| {
            let text = self.read(path);
            layout::in_test_folder(path) || SIGNS.iter().any(|sign| text.contains(sign))
        })
    }
}
