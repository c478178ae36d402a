//! The parts of a project's test command, and the builds, that no suite's runner performs.

use std::cell::LazyCell;

use serde_json::Value;
use shipmoor_core::files::{self, Files};
use shipmoor_lang::ecosystem::Ecosystem;

use crate::Suite;
use crate::detect::is_ours;
use crate::layout::file_name;
use crate::npm::scripts;
use crate::prepare::installed::text;
use crate::projects::Projects;

const TYPE_CHECKERS: [&str; 4] = ["tsc", "tsgo", "vue-tsc", "tsd"];

pub struct BuildCheck {
    /// From the repository's root.
    pub dir: String,
    pub command: String,
    /// The name of the suite whose tools, `setup` and `env` it needs.
    pub suite: Option<String>,
    pub kind: BuildCheckKind,
    pub presence: Presence,
}

/// Which trees have a command, or the code that it builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Both,
    /// A failure can only be the change's.
    Added,
    /// The change takes it out, which must not hide a failure.
    Dropped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildCheckKind {
    /// A type check, or the build of code that has no test.
    Compile,
    /// It also fails for whatever keeps the suite from building.
    Vet,
    Script,
    /// The suite's tests again, with stricter flags or other features.
    StricterTests,
    /// Whether the migrations apply, and give the schema that the models have.
    Migrations,
}

impl BuildCheckKind {
    pub fn runs_tests(self) -> bool {
        matches!(self, Self::Script | Self::StricterTests)
    }
}

impl Presence {
    fn at_head(is_on_base: bool) -> Self {
        if is_on_base { Self::Both } else { Self::Added }
    }
}

impl BuildCheck {
    fn of(suite: &Suite, kind: BuildCheckKind, command: String) -> Self {
        Self {
            dir: suite.dir.clone(),
            command,
            suite: Some(suite.name.clone()),
            kind,
            presence: Presence::Both,
        }
    }

    pub fn starts_one_of(&self, scripts: &[&str]) -> bool {
        let words = self
            .command
            .split(' ')
            .map(|it| it.trim_start_matches("./"));
        let mut paths = words.map(|word| files::join(&self.dir, word));
        paths.any(|path| scripts.contains(&path.as_str()))
    }

    /// The static checks that the suite's runner would make, had they not been turned off.
    pub fn of_vet(suite: &Suite, changed: &[&str]) -> Option<Self> {
        let is_its_code = |path: &&str| {
            Ecosystem::of_source(path) == suite.ecosystem() && suite.inside(path).is_some()
        };
        let first = suite.invocations().into_iter().next()?;
        let command = suite.runner().vet_command(&first.suite)?;
        let is_due = first.lines_before.is_empty() && changed.iter().any(is_its_code);
        is_due.then(|| Self::of(suite, BuildCheckKind::Vet, command))
    }

    /// The test scripts that the package's `npm test` starts after its runner.
    pub fn of_scripts(suite: &Suite, trees: [&Files; 2]) -> Vec<Self> {
        if suite.ecosystem() != Some(Ecosystem::JavaScript) {
            return Vec::new();
        }
        let commands = trees.map(|tree| suite.closing_test_scripts(tree));
        Self::of_each(suite, BuildCheckKind::Script, commands)
    }

    /// The stricter ways in which `make test` or tox starts a runner.
    pub fn of_stricter_tests(suite: &Suite, trees: [&Files; 2]) -> Vec<Self> {
        let [old, new] = trees.map(|tree| suite.stricter_starts(tree));
        let kind = BuildCheckKind::StricterTests;
        let dropped = old.iter().filter(|it| suite.is_relaxed(it, &new, trees[1]));
        let dropped = Vec::from_iter(dropped.map(|command| Self {
            presence: Presence::Dropped,
            ..Self::of(suite, kind, command.clone())
        }));
        let kept = Self::of_each(suite, kind, [old, new]);
        kept.into_iter().chain(dropped).collect()
    }

    pub fn of_migrations(
        suite: &Suite,
        trees: [&Files; 2],
        changed: &[&str],
        has_private_network: bool,
    ) -> Vec<Self> {
        let commands = suite.migration_checks(trees, changed, has_private_network);
        let check = |command| Self::of(suite, BuildCheckKind::Migrations, command);
        commands.into_iter().map(check).collect()
    }

    fn of_each(suite: &Suite, kind: BuildCheckKind, [old, new]: [Vec<String>; 2]) -> Vec<Self> {
        let check = |command| Self {
            presence: Presence::at_head(old.contains(&command)),
            ..Self::of(suite, kind, command)
        };
        new.into_iter().map(check).collect()
    }

    /// The type checks of the package's `npm test`. Its runner strips types without checking them.
    pub fn of_types(suite: &Suite, [base, head]: [&Files; 2], changed: &[&str]) -> Vec<Self> {
        let may_matter = |path: &&str| {
            let is_code = Ecosystem::of_source(path) == Some(Ecosystem::JavaScript);
            (is_code || file_name(path).starts_with("tsconfig")) && suite.can_run(path)
        };
        if suite.ecosystem() != Some(Ecosystem::JavaScript) || !changed.iter().any(may_matter) {
            return Vec::new();
        }
        let read = |tree, name| text(tree, &files::join(&suite.dir, name));
        let settings = read(head, "tsconfig.json");
        let checks_in = |tree| {
            let manifest = serde_json::from_str(&read(tree, "package.json"));
            type_checks(&manifest.unwrap_or_default(), &settings)
        };
        let mut commands = checks_in(head);
        // A change may not drop the check that it fails.
        let is_lost =
            |path: &&str| file_name(path).starts_with("tsconfig") && text(head, path).is_empty();
        if commands.is_empty() && !settings.is_empty() && !changed.iter().any(is_lost) {
            commands = checks_in(base);
        }
        let check = |command| Self::of(suite, BuildCheckKind::Compile, command);
        commands.into_iter().map(check).collect()
    }

    /// A build of each Go module that has no test, if it or a module that it uses has changed.
    pub fn of_go_modules([base, tree]: [&Files; 2], changed: &[&str]) -> Vec<Self> {
        let is_go = |path: &&str| path.ends_with(".go") || file_name(path) == "go.mod";
        if !changed.iter().any(is_go) {
            return Vec::new();
        }
        let modules = Projects::from_manifests(tree, Ecosystem::Go);
        let owner = |path: &str| Some(modules.owner(path)?.dir.as_str());
        let edited = changed.iter().copied().filter(is_go);
        let edited = Vec::from_iter(edited.filter_map(owner));
        let paths = tree.paths().unwrap_or_default();
        let tests = paths.iter().filter(|path| path.ends_with("_test.go"));
        let tested = Vec::from_iter(tests.filter_map(|path| owner(path)));

        let linked = LazyCell::new(|| Projects::read(tree, Ecosystem::Go));
        let is_reached = |dir: &str| {
            edited.contains(&dir) || linked.used_from(dir).iter().any(|it| edited.contains(it))
        };
        let dirs = modules.iter().map(|module| module.dir.as_str());
        dirs.filter(|dir| is_ours(&files::join(dir, "go.mod")))
            .filter(|dir| !tested.contains(dir) && is_reached(dir))
            .map(|dir| Self {
                dir: dir.to_owned(),
                command: "go build -o /dev/null ./...".to_owned(),
                suite: None,
                kind: BuildCheckKind::Compile,
                presence: Presence::at_head(!text(base, &files::join(dir, "go.mod")).is_empty()),
            })
            .collect()
    }
}

/// A compiler that writes files is told not to. The build runs it where tests need them.
fn type_checks(manifest: &Value, tsconfig: &str) -> Vec<String> {
    let never_emits = tsconfig.replace(' ', "").contains("\"noEmit\":true");
    let as_a_check = |command: String| {
        let words = Vec::from_iter(command.split_whitespace());
        let program = words.iter().find(|it| TYPE_CHECKERS.contains(it))?;
        if *program == "tsd" || never_emits || words.contains(&"--noEmit") {
            return Some(command);
        }
        let has_other_modes = ["-b", "--build", "-w", "--watch", "--emitDeclarationOnly"];
        let is_plain = !words.iter().any(|word| has_other_modes.contains(word));
        is_plain.then(|| format!("{command} --noEmit"))
    };
    let commands = scripts::commands(manifest, "test", &|_| false);
    commands.into_iter().filter_map(as_a_check).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_check_writes_no_files_and_is_told_from_a_linter() {
        let manifest = serde_json::json!({"scripts": {
            "test": "npm run lint && tsc -p test && vitest run && npm run types",
            "lint": "eslint . && tsc --noEmit", "types": "tsd",
        }});
        assert_eq!(
            type_checks(&manifest, ""),
            ["tsc --noEmit", "tsc -p test --noEmit", "tsd"]
        );
        assert_eq!(
            type_checks(&manifest, r#"{"compilerOptions": {"noEmit": true}}"#),
            ["tsc --noEmit", "tsc -p test", "tsd"]
        );
    }
}
