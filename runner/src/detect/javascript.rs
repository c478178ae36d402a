//! Finds the suites of JavaScript packages.

use serde_json::Value;
use shipmoor_core::config::{RunnerKind, SuiteConfig};
use shipmoor_core::files;

use super::{Project, suite};
use crate::layout::{Role, ancestors, file_name, parent};
use crate::npm::{self, scripts, search};

/// The runners that are packages, each with a program that starts it.
const PACKAGED: [(RunnerKind, &str); 4] = [
    (RunnerKind::Vitest, "vitest"),
    (RunnerKind::Jest, "jest"),
    (RunnerKind::Mocha, "mocha"),
    (RunnerKind::Mocha, "ts-mocha"),
];

const DEFAULT_COMMANDS: [&str; 5] = ["jest", "vitest", "vitest run", "mocha", "node --test"];

/// A package that has tests.
struct Package<'a> {
    folder: &'a str,
    suites: Vec<SuiteConfig>,
    is_workspace: bool,
    has_test_script: bool,
    calls_on_others: bool,
    /// The folders that its runners are told to test. Empty if they look everywhere.
    tested_folders: Vec<String>,
    /// The text of its runners' settings.
    settings: String,
}

impl Package<'_> {
    /// Whether a package beneath this one needs no suite of its own.
    fn runs_the_tests_of(&self, inner: &Self) -> bool {
        let has = |runner| self.suites.iter().any(|suite| suite.runner == runner);
        // In a workspace, a script that we cannot read most likely leads to the root's runner.
        let is_taken = |suite: &SuiteConfig| {
            has(suite.runner) || self.is_workspace && suite.runner == RunnerKind::Command
        };
        let overlaps = |folder: &String| {
            files::is_within(inner.folder, folder) || files::is_within(folder, inner.folder)
        };
        let looks_there =
            self.tested_folders.is_empty() || self.tested_folders.iter().any(overlaps);
        let from_here = inner.folder[self.folder.len()..].trim_start_matches('/');
        let is_called_apart = inner.has_test_script
            && (self.calls_on_others || search::leaves_out(&self.settings, from_here));
        has(RunnerKind::Command)
            || looks_there && !is_called_apart && inner.suites.iter().all(is_taken)
    }
}

impl Project<'_> {
    pub(super) fn javascript(&self) -> Vec<SuiteConfig> {
        let packages = self
            .folders_with("package.json")
            .filter_map(|folder| self.package(folder));
        let packages: Vec<_> = packages.collect();
        let mut suites = Vec::new();
        for package in &packages {
            let mut above = packages.iter().filter(|it| {
                it.folder != package.folder && files::is_within(package.folder, it.folder)
            });
            if !above.any(|it| it.runs_the_tests_of(package)) {
                suites.extend(package.suites.iter().cloned());
            }
        }
        if suites.is_empty() && self.imports_node_test("") {
            suites.push(suite(RunnerKind::Node, "", None));
        }
        suites
    }

    fn package<'f>(&self, folder: &'f str) -> Option<Package<'f>> {
        let manifest = self.manifest(folder)?;
        self.beneath(folder)
            .find(|path| npm::role(path) == Role::Module)?;
        let is_workspace =
            manifest.get("workspaces").is_some() || self.has(folder, "pnpm-workspace.yaml");
        let mut suites = self.suites_of_test_script(folder, &manifest);
        // Otherwise a workspace's root only calls on its packages, which are found in their own right.
        if suites.is_empty() && !is_workspace {
            suites.extend(self.likeliest_suites(folder, &manifest));
        }
        let mut commands = scripts::test_commands(&manifest);
        commands.retain(|it| {
            !it.split([' ', ':'])
                .any(|word| word == "build" || scripts::is_linter(word))
        });
        (!suites.is_empty()).then(|| Package {
            folder,
            is_workspace,
            has_test_script: has_test_script(&manifest),
            calls_on_others: commands.iter().any(|it| scripts::calls_on_others(it)),
            tested_folders: self.tested_folders(folder, &suites),
            settings: self.settings(folder, &manifest),
            suites,
        })
    }

    /// For a package whose `npm test` starts no runner that we know.
    fn likeliest_suites(&self, folder: &str, manifest: &Value) -> Vec<SuiteConfig> {
        // A script of its own says more than a runner that is installed above.
        let above = ancestors(folder).filter(|_| !has_test_script(manifest));
        let above = Vec::from_iter(above.filter_map(|it| self.manifest(it)));
        let is_set_up = |(_, program): &&(_, &str)| {
            let mut manifests = above.iter().chain([manifest]);
            self.has_settings_for(folder, program) && manifests.any(|it| depends_on(it, program))
        };
        let mut runners = Vec::from_iter(PACKAGED.iter().filter(is_set_up));
        if runners.is_empty() {
            runners.extend(
                PACKAGED
                    .iter()
                    .find(|(_, program)| depends_on(manifest, program)),
            );
        }
        if !runners.is_empty() {
            Vec::from_iter(runners.iter().map(|(kind, _)| suite(*kind, folder, None)))
        } else if self.imports_node_test(folder) {
            vec![suite(RunnerKind::Node, folder, None)]
        } else if has_test_script(manifest) {
            vec![suite(
                RunnerKind::Command,
                folder,
                Some("npm test".to_owned()),
            )]
        } else {
            Vec::new()
        }
    }

    fn manifest(&self, folder: &str) -> Option<Value> {
        serde_json::from_str(&self.read(&files::join(folder, "package.json"))).ok()
    }

    fn has_settings_for(&self, folder: &str, program: &str) -> bool {
        let mut own = self.beneath(folder).filter(|path| parent(path) == folder);
        own.any(|path| is_settings_of(program, file_name(path)))
    }

    fn settings(&self, folder: &str, manifest: &Value) -> String {
        let is_a_runners = |path: &&str| {
            let mut programs = PACKAGED.iter().map(|(_, program)| program);
            parent(path) == folder && programs.any(|it| is_settings_of(it, file_name(path)))
        };
        let in_files = self.beneath(folder).filter(is_a_runners);
        let in_manifest = ["jest", "mocha"].map(|key| manifest[key].to_string());
        Vec::from_iter(in_files.map(|path| self.read(path)).chain(in_manifest)).join("\n")
    }

    /// The folders that the commands name, as in `jest server`, if each names any.
    fn tested_folders(&self, folder: &str, suites: &[SuiteConfig]) -> Vec<String> {
        let mut tested = Vec::new();
        for suite in suites {
            for line in suite.command.as_deref().unwrap_or("all").lines() {
                let named = self.folders_named(folder, line);
                if named.is_empty() {
                    return Vec::new();
                }
                tested.extend(named.iter().map(|name| files::join(folder, name)));
                // These match a name anywhere in a path.
                if matches!(suite.runner, RunnerKind::Jest | RunnerKind::Vitest) {
                    let matches = |path: &&str| named.iter().any(|name| path.contains(name));
                    let matched = self.beneath(folder).filter(matches);
                    tested.extend(matched.map(str::to_owned));
                }
            }
        }
        tested
    }

    /// The arguments of `line` that are folders in `folder`, each up to its first wildcard.
    fn folders_named(&self, folder: &str, line: &str) -> Vec<String> {
        let words = shlex::split(line).unwrap_or_default();
        let arguments = words
            .windows(2)
            .filter(|pair| !pair[0].starts_with('-') || pair[0].contains('='));
        let names = arguments
            .filter_map(|pair| pair[1].split(['*', '{']).next())
            .map(|it| it.trim_start_matches("./").trim_end_matches('/'));
        let is_folder = |name: &&str| {
            let path = files::join(folder, name);
            name.is_empty() || self.beneath(&path).any(|inner| inner != path)
        };
        names.filter(is_folder).map(str::to_owned).collect()
    }

    /// Each runner that `npm test` starts, with a line for each way in which it does.
    fn suites_of_test_script(&self, folder: &str, manifest: &Value) -> Vec<SuiteConfig> {
        let mut runners: Vec<(RunnerKind, Vec<String>)> = Vec::new();
        for command in scripts::test_commands(manifest) {
            let Some((kind, mut line)) = started_by(&command) else {
                continue;
            };
            if command.split(' ').any(|word| word == "--coverage") && self.has_threshold(folder) {
                line.push_str(" --coverage");
            }
            match runners.iter_mut().find(|(known, _)| *known == kind) {
                Some((_, lines)) if lines.contains(&line) => {}
                Some((_, lines)) => lines.push(line),
                None => runners.push((kind, vec![line])),
            }
        }
        let suite_of = |(kind, lines): (_, Vec<_>)| {
            let command =
                Some(lines.join("\n")).filter(|it| !DEFAULT_COMMANDS.contains(&it.as_str()));
            suite(kind, folder, command)
        };
        runners.into_iter().map(suite_of).collect()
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

fn is_settings_of(program: &str, name: &str) -> bool {
    let starts = [
        format!("{program}.config."),
        format!("{program}.workspace."),
        format!(".{program}rc"),
        format!("{}.config.", program.replace("vitest", "vite")),
    ];
    starts.iter().any(|start| name.starts_with(start))
}

fn has_test_script(manifest: &Value) -> bool {
    let script = manifest["scripts"]["test"].as_str();
    script.is_some_and(|script| !script.contains("no test specified"))
}

fn depends_on(manifest: &Value, package: &str) -> bool {
    let tables = ["devDependencies", "dependencies"];
    tables
        .iter()
        .any(|table| manifest[table].get(package).is_some())
}
