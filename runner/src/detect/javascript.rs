//! Finds the suites of JavaScript packages.

use serde_json::Value;
use shipmoor_core::config::{RunnerKind, SuiteConfig};
use shipmoor_core::files;

use super::{Project, outermost, suite};
use crate::layout::{Role, file_name, parent};
use crate::npm::{self, scripts};

/// The runners that are packages, each with a program that starts it.
const PACKAGED: [(RunnerKind, &str); 4] = [
    (RunnerKind::Vitest, "vitest"),
    (RunnerKind::Jest, "jest"),
    (RunnerKind::Mocha, "mocha"),
    (RunnerKind::Mocha, "ts-mocha"),
];

const DEFAULT_COMMANDS: [&str; 5] = ["jest", "vitest", "vitest run", "mocha", "node --test"];

impl Project<'_> {
    pub(super) fn javascript(&self) -> Vec<SuiteConfig> {
        let found: Vec<_> = self
            .folders_with("package.json")
            .filter_map(|folder| Some((folder, self.package(folder)?)))
            .collect();
        let chosen = outermost(found.iter().map(|(folder, _)| *folder));
        let mut suites: Vec<_> = found
            .into_iter()
            .filter(|(folder, _)| chosen.contains(folder))
            .map(|(_, suite)| suite)
            .collect();
        if suites.is_empty() && self.imports_node_test("") {
            suites.push(suite(RunnerKind::Node, "", None));
        }
        suites
    }

    fn package(&self, folder: &str) -> Option<SuiteConfig> {
        let manifest: Value =
            serde_json::from_str(&self.read(&files::join(folder, "package.json"))).ok()?;
        self.beneath(folder)
            .find(|path| npm::role(path) == Role::Module)?;
        if let Some(suite) = self.suite_of_test_script(folder, &manifest) {
            return Some(suite);
        }
        // A workspace's root only calls on its packages, which are found in their own right.
        if manifest.get("workspaces").is_some() || self.has(folder, "pnpm-workspace.yaml") {
            return None;
        }
        let depends_on = |name: &str| {
            ["devDependencies", "dependencies"]
                .iter()
                .any(|table| manifest[table].get(name).is_some())
        };
        let has_script = manifest["scripts"]["test"]
            .as_str()
            .is_some_and(|script| !script.contains("no test specified"));
        if let Some((kind, _)) = PACKAGED.iter().find(|(_, program)| depends_on(program)) {
            Some(suite(*kind, folder, None))
        } else if self.imports_node_test(folder) {
            Some(suite(RunnerKind::Node, folder, None))
        } else if has_script {
            Some(suite(
                RunnerKind::Command,
                folder,
                Some("npm test".to_owned()),
            ))
        } else {
            None
        }
    }

    /// The first runner that `npm test` starts, with a line for each way in which it does.
    fn suite_of_test_script(&self, folder: &str, manifest: &Value) -> Option<SuiteConfig> {
        let mut runner = None;
        let mut lines = Vec::new();
        for command in scripts::test_commands(manifest) {
            let Some((kind, mut line)) = started_by(&command) else {
                continue;
            };
            if command.split(' ').any(|word| word == "--coverage") && self.has_threshold(folder) {
                line.push_str(" --coverage");
            }
            if *runner.get_or_insert(kind) == kind && !lines.contains(&line) {
                lines.push(line);
            }
        }
        let command = Some(lines.join("\n")).filter(|it| !DEFAULT_COMMANDS.contains(&it.as_str()));
        Some(suite(runner?, folder, command))
    }

    /// Whether too little coverage fails the package's tests. Otherwise measuring it only takes time.
    fn has_threshold(&self, folder: &str) -> bool {
        self.beneath(folder)
            .filter(|path| parent(path) == folder)
            .filter(|path| file_name(path) == "package.json" || npm::role(path) == Role::Settings)
            .map(|path| self.read(path))
            .any(|text| text.contains("coverageThreshold") || text.contains("thresholds"))
    }

    fn imports_node_test(&self, folder: &str) -> bool {
        self.beneath(folder)
            .filter(|path| npm::role(path) == Role::Module)
            .take(20)
            .any(|path| self.read(path).contains("node:test"))
    }
}

/// The runner that `command` starts, and how to start it alike.
fn started_by(command: &str) -> Option<(RunnerKind, String)> {
    let mut runners = PACKAGED.to_vec();
    if command.split(' ').any(|word| word == "--test") {
        runners.push((RunnerKind::Node, "node"));
    }
    runners
        .into_iter()
        .find_map(|(kind, program)| Some((kind, scripts::invocation(command, program)?)))
}
