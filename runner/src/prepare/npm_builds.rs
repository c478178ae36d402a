//! What `npm test` would have built before it started the runner, for a suite with no `setup`.

use serde_json::Value;
use shipmoor_core::files::{self, Files};
use shipmoor_core::{digest, escape};
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::identifiers::is_one_of;

use super::{Preparation, installed};
use crate::layout::{self, file_name};
use crate::npm::scripts::{self, PACKAGE_MANAGERS};
use crate::projects::Projects;
use crate::session::Session;
use crate::{Role, Suite, script};

const BUILD_SCRIPTS: [&str; 4] = ["build", "compile", "prepare", "prepack"];

/// Words of commands that cannot run here. The sandbox has no network and no Docker, and the
/// packages of a workspace are built one by one.
const CANNOT_RUN: &str = "docker docker-compose install turbo lerna nx";
/// More of them, for a package manager's commands only.
const CANNOT_RUN_IN_MANAGER: &str =
    "ci audit workspaces workspace -r --recursive --filter --workspaces --workspace -ws";

/// Whether a run of `suite` may start with a build.
pub(crate) fn may_be_needed(suite: &Suite, tree: &Files) -> bool {
    let manifest = installed::text(tree, &files::join(&suite.dir, "package.json"));
    let manifest: Value = serde_json::from_str(&manifest).unwrap_or_default();
    !suite.scope.dependencies.is_empty()
        || build_script(&manifest).is_some()
        || !commands(&manifest, "pretest").is_empty()
}

/// Builds the packages of the workspace that the suite reaches through their built files.
pub(super) fn of_dependencies(session: &Session<'_>) -> Option<Preparation> {
    let projects = Projects::read(session.tree, Ecosystem::JavaScript);
    let used = projects.used_from(&session.suite.dir);
    let mut lines = Vec::new();
    for dir in &used {
        let manifest = manifest_in(session, dir);
        if let Some(script) = build_script(&manifest)
            && !missing_entry_points(session, dir, &manifest).is_empty()
        {
            let place = session.root().join(dir);
            let place = escape::shell(&place.to_string_lossy()).into_owned();
            lines.push(format!("(cd {place} && npm run --silent {script})"));
        }
    }
    let Files::Tree { repo, tree } = session.tree else {
        return None;
    };
    if lines.is_empty() {
        return None;
    }
    // Trees that differ only in the package under test share the result. Any other may be bundled
    // by its path, with no word of it in a manifest.
    let is_input = |path: &str| {
        projects.owner(path).is_none_or(|owner| {
            let holds_a_used_one = |dir: &&str| files::is_within(dir, &owner.dir);
            owner.dir != session.suite.dir || used.iter().any(holds_a_used_one)
        })
    };
    let entries = repo.entries(*tree).ok()?;
    let inputs = entries
        .iter()
        .filter(|entry| is_input(&entry.path.to_string_lossy()))
        .map(|entry| format!("{} {}", entry.object.id, entry.path.display()));
    Some(Preparation {
        script: lines.join("\n"),
        inputs: digest::of_fields(inputs),
    })
}

/// The `pretest` of the workspace and of the package, and its build if its tests load that.
pub(super) fn of_package(session: &Session<'_>) -> Option<String> {
    let dir = session.suite.dir.as_str();
    let manifest = manifest_in(session, dir);
    let mut lines = Vec::new();
    let is_workspace = |folder: &&str| {
        manifest_in(session, folder).get("workspaces").is_some()
            || !session
                .read(&files::join(folder, "pnpm-workspace.yaml"))
                .is_empty()
    };
    if let Some(root) = layout::ancestors(dir).find(is_workspace) {
        let commands = commands(&manifest_in(session, root), "pretest");
        if !commands.is_empty() {
            let place = session.root().join(root);
            let place = escape::shell(&place.to_string_lossy()).into_owned();
            lines.push(format!("(cd {place} && {})", script::in_turn(&commands)));
        }
    }
    // A command that goes through the package's scripts runs them itself.
    let command = session.suite.command_or("");
    let mut words = command.split_whitespace();
    let runs_a_script = words
        .next()
        .is_some_and(|first| PACKAGE_MANAGERS.contains(&first))
        && matches!(words.next(), Some("test" | "run"));
    if !runs_a_script && tests_load_own_build(session, &manifest) {
        lines.extend(build_for_tests(&manifest, session.suite.runner_name()));
    } else if !runs_a_script {
        lines.extend(commands(&manifest, "pretest"));
    }
    (!lines.is_empty()).then(|| script::in_turn(&lines))
}

fn manifest_in(session: &Session<'_>, dir: &str) -> Value {
    serde_json::from_str(&session.read(&files::join(dir, "package.json"))).unwrap_or_default()
}

fn build_script(manifest: &Value) -> Option<&'static str> {
    let has = |name: &&str| manifest["scripts"].get(name).is_some();
    BUILD_SCRIPTS.into_iter().find(has)
}

/// The commands of a script that make files. Linters would refuse the trees that a check edits.
fn commands(manifest: &Value, name: &str) -> Vec<String> {
    scripts::commands(manifest, name, &|words| {
        let is_manager = words.iter().any(|word| PACKAGE_MANAGERS.contains(word));
        let mut parts = words.iter().flat_map(|word| word.split([':', '=']));
        parts.any(|part| {
            scripts::is_linter(part)
                || is_one_of(part, CANNOT_RUN)
                || is_manager && is_one_of(part, CANNOT_RUN_IN_MANAGER)
        })
    })
}

/// All that `npm test` does before it starts `runner`, after the package's build if it leaves that out.
fn build_for_tests(manifest: &Value, runner: &str) -> Vec<String> {
    let mut steps = commands(manifest, "test");
    let starts_runner = |command: &String| scripts::invocation(command, runner).is_some();
    match steps.iter().rposition(starts_runner) {
        Some(last) => steps.truncate(last),
        None => steps = commands(manifest, "pretest"),
    }
    // Node is the one runner that also runs build scripts.
    steps.retain(|step| !starts_runner(step) || runner == "node" && !step.contains("--test"));
    if let Some(script) = build_script(manifest)
        && !commands(manifest, script)
            .iter()
            .any(|it| steps.contains(it))
    {
        steps.insert(0, format!("npm run --silent {script}"));
    }
    steps
}

/// The files that a package offers to others and that the tree lacks, from the package's folder.
fn missing_entry_points(session: &Session<'_>, dir: &str, manifest: &Value) -> Vec<String> {
    let mut pending: Vec<_> = ["main", "module", "exports", "bin"]
        .iter()
        .map(|key| &manifest[key])
        .collect();
    let mut missing = Vec::new();
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(list) => pending.extend(list),
            Value::Object(table) => pending.extend(table.values()),
            Value::String(path) => {
                let path = path.trim_start_matches("./");
                // Node adds an extension, or `/index.js`, and a pattern has a star.
                let start = files::join(dir, path.split('*').next().unwrap_or(path));
                if !session.paths().iter().any(|file| file.starts_with(&start)) {
                    missing.push(path.to_owned());
                }
            }
            _ => {}
        }
    }
    missing
}

fn tests_load_own_build(session: &Session<'_>, manifest: &Value) -> bool {
    let dir = session.suite.dir.as_str();
    let missing = missing_entry_points(session, dir, manifest);
    let mut outputs = vec!["dist", "build", "lib", "out"];
    outputs.extend(missing.iter().filter_map(|path| path.split('/').next()));
    outputs.retain(|output| {
        !session
            .tree
            .contains(&files::join(dir, output))
            .unwrap_or(true)
    });
    let own_name = manifest["name"].as_str().filter(|_| !missing.is_empty());

    let leads_to_build = |target: &str| {
        let from_package = target.trim_start_matches(['.', '/']);
        let is_package_itself = target.starts_with("..") && from_package.is_empty();
        is_package_itself && !missing.is_empty()
            || own_name.is_some_and(|name| files::is_within(target, name))
            || target.starts_with('.')
                && outputs.iter().any(|it| files::is_within(from_package, it))
    };
    let command = session.suite.command_or("");
    let names_output = |word: &str| leads_to_build(&format!("./{}", word.trim_matches('\'')));
    let mut tests = session.paths().iter().filter(|path| {
        let is_source = Ecosystem::of_source(file_name(path)) == Some(Ecosystem::JavaScript);
        is_source
            && files::is_within(path, dir)
            && matches!(session.suite.role(path), Role::Module | Role::Support)
    });
    command.split_whitespace().any(names_output)
        || tests.any(|path| {
            let text = session.read(path);
            let loads = |line: &&str| {
                ["require", "import", "from ", "URL(", "join(", "resolve("]
                    .iter()
                    .any(|sign| line.contains(sign))
            };
            let mut quoted = text
                .lines()
                .filter(loads)
                .flat_map(|it| it.split(['"', '\'', '`']));
            quoted.any(leads_to_build)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pretest_keeps_what_makes_files_and_drops_checks() {
        let manifest = serde_json::json!({"scripts": {
            "pretest": "npm run lint && run-s test:types generate && eslint . && pnpm -r build",
            "lint": "own-linter", "test:types": "tsc", "build": "never",
            "pregenerate": "rm -rf gen", "generate": "node gen.js 'src/*' && yarn generate:more -- -v",
            "generate:more": "other",
        }});
        assert_eq!(
            commands(&manifest, "pretest"),
            ["rm -rf gen", "node gen.js 'src/*'", "other -v"]
        );
    }

    #[test]
    fn tests_of_built_files_get_the_steps_before_the_runner() {
        let mut manifest = serde_json::json!({"scripts": {
            "test": "eslint . && tsc -p test && mocha -r setup out && node report.js",
        }});
        assert_eq!(build_for_tests(&manifest, "mocha"), ["tsc -p test"]);
        manifest["scripts"]["build"] = "rollup -c".into();
        assert_eq!(
            build_for_tests(&manifest, "mocha"),
            ["npm run --silent build", "tsc -p test"]
        );
    }
}
