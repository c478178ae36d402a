//! Installed packages whose versions are not those that the change asks for.
//!
//! The sandbox has no network, so tests run on what is installed. If that is the version from
//! before a bump, they say nothing of the bump.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use shipmoor_core::escape;
use shipmoor_core::files::{self, Content, Files};
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::requirements::{self, Requirements, python_name};

use super::{dropped, entry_points, workspace_links};
use crate::layout::{self, parent};
use crate::session::Session;
use crate::{Ending, Status, Suite, diagnosis, python};

const LIST_PYTHON_PACKAGES: &str = "import importlib.metadata as m, json; \
    print(json.dumps({d.metadata['Name'] or '': d.version for d in reversed(list(m.distributions()))}))";

/// What a manifest or lock file asks for, on base and at head.
pub(super) struct ChangedManifest {
    pub(super) path: String,
    pub(super) before: Requirements,
    pub(super) after: Requirements,
    pub(super) text_after: String,
}

/// Ends the run before it starts if the change asks for a version other than the installed one.
pub(super) fn check_changed(session: &mut Session<'_>) -> Option<()> {
    let change = session.workspace.change();
    let is_manifest = |path: &str| requirements::ecosystem_of(path).is_some();
    if !change.files.iter().any(|file| is_manifest(&file.path)) {
        return Some(());
    }
    if let Some(reason) = workspace_links::stale(session) {
        session.run.end(Ending::NotStarted(reason), "");
        return None;
    }
    for path in manifests(session.suite, &change.head()) {
        let text_after = text(&change.head(), &path);
        let manifest = ChangedManifest {
            before: read(&change.base(), &path),
            after: requirements::read(&path, &text_after),
            text_after,
            path,
        };
        let mut wanted = manifest.after.clone();
        wanted.retain(|package, ranges| manifest.before.get(package) != Some(ranges));
        let reason = mismatch(session, &manifest.path, &wanted)
            .or_else(|| leftover(session, &manifest))
            .or_else(|| entry_points::stale(session, &manifest));
        if let Some(reason) = reason {
            session.run.end(Ending::NotStarted(reason), "");
            return None;
        }
    }
    Some(())
}

/// Discredits a run at head that failed for lack of a name in a package which is out of date.
pub(super) fn check_failures(session: &mut Session<'_>) {
    let head = session.workspace.change().head();
    let failed = session.run.with_status(Status::Failed).map(|it| &it.output);
    let causes: Vec<String> = failed
        .chain(session.run.broken.iter().map(|broken| &broken.output))
        .filter(|output| diagnosis::lacks_a_name(output))
        .take(50)
        .map(|output| python_name(&diagnosis::cause(output).join("\n")))
        .collect();
    if causes.is_empty() || session.workspace.tree() != session.workspace.change().head_tree {
        return;
    }
    let is_named = |package: &str| {
        let package = python_name(package);
        let module = package
            .trim_start_matches("python-")
            .trim_start_matches("py");
        // JavaScript binds `content-type` to `contentType`.
        let variable = package.replace('-', "");
        let is_boundary = |character: char| !character.is_alphanumeric();
        causes.iter().any(|cause| {
            [package.as_str(), module, &variable].iter().any(|name| {
                cause.match_indices(name).any(|(at, _)| {
                    cause[..at].ends_with(is_boundary)
                        && cause[at + name.len()..].starts_with(is_boundary)
                })
            })
        })
    };
    for path in manifests(session.suite, &head) {
        let mut wanted = read(&head, &path);
        wanted.retain(|package, _| is_named(package));
        if let Some(reason) = mismatch(session, &path, &wanted) {
            return session.run.discredit(Ending::NotStarted(reason), "");
        }
    }
}

/// The command that installs the suite's dependencies, from the repository's root.
pub(crate) fn install_command(suite: &Suite, tree: &Files) -> Option<String> {
    const BY_FILE: &[(Ecosystem, &str, &str)] = &[
        (Ecosystem::Python, "uv.lock", "uv sync --all-packages"),
        (Ecosystem::Python, "poetry.lock", "poetry install"),
        (Ecosystem::Python, "pdm.lock", "pdm install"),
        (Ecosystem::Python, "Pipfile.lock", "pipenv sync --dev"),
        (Ecosystem::JavaScript, "pnpm-lock.yaml", "pnpm install"),
        (Ecosystem::JavaScript, "yarn.lock", "yarn install"),
        (Ecosystem::JavaScript, "bun.lock", "bun install"),
        (Ecosystem::JavaScript, "package-lock.json", "npm install"),
        (Ecosystem::Rust, "Cargo.toml", "cargo fetch"),
        (Ecosystem::Go, "go.mod", "go mod download"),
        // Only a run of the tests downloads what runs them.
        (Ecosystem::Jvm, "mvnw", "./mvnw test"),
        (Ecosystem::Jvm, "pom.xml", "mvn test"),
        (Ecosystem::Jvm, "gradlew", "./gradlew test"),
        (Ecosystem::Jvm, "build.gradle", "gradle test"),
        (Ecosystem::Jvm, "build.gradle.kts", "gradle test"),
        (Ecosystem::Jvm, "settings.gradle", "gradle test"),
        (Ecosystem::Jvm, "settings.gradle.kts", "gradle test"),
        (
            Ecosystem::Python,
            "requirements-dev.txt",
            "pip install -r requirements-dev.txt",
        ),
        (
            Ecosystem::Python,
            "requirements.txt",
            "pip install -r requirements.txt",
        ),
        (Ecosystem::Python, "pyproject.toml", "pip install -e ."),
        (Ecosystem::Python, "setup.py", "pip install -e ."),
        (Ecosystem::JavaScript, "package.json", "npm install"),
    ];
    let mut known = BY_FILE
        .iter()
        .filter(|(ecosystem, ..)| may_use(suite, *ecosystem))
        .filter(|(.., command)| suite.runner_name() != "gradle" || command.contains("gradle"));
    known.find_map(|(_, name, command)| {
        let has_it = |folder: &&str| tree.contains(&files::join(folder, name)).unwrap_or(false);
        Some(escape::shell_in(suite.folders().find(has_it)?, command))
    })
}

fn may_use(suite: &Suite, ecosystem: Ecosystem) -> bool {
    match suite.ecosystem() {
        Some(own) => own == ecosystem,
        None => !suite.scope.is_npm_package || ecosystem == Ecosystem::JavaScript,
    }
}

/// The nearest manifests and lock files at or above the suite, and those of the packages it uses.
fn manifests(suite: &Suite, tree: &Files) -> Vec<String> {
    let mut paths = tree.paths().unwrap_or_default();
    paths.retain(|path| requirements::ecosystem_of(path).is_some_and(|it| may_use(suite, it)));
    let home = |path: &str| {
        let folder = parent(path);
        match layout::file_name(folder) {
            "requirements" => parent(folder).to_owned(),
            _ => folder.to_owned(),
        }
    };
    let nearest = |kind: Option<FileKind>| {
        let is_there = |folder: &&str| {
            let mut of_kind = paths.iter().filter(|path| FileKind::of(path) == kind);
            of_kind.any(|path| home(path) == *folder)
        };
        suite.folders().find(is_there)
    };
    let folders = [FileKind::Manifest, FileKind::LockFile].map(|kind| nearest(Some(kind)));
    // A workspace's lock file names the folder of each member.
    let locks = paths
        .iter()
        .filter(|path| parent(path) == suite.dir && FileKind::of(path) == Some(FileKind::LockFile));
    let locks = Vec::from_iter(locks.map(|path| text(tree, path))).concat();
    let is_member = |home: &str| {
        let Some(inner) = suite.inside(home).filter(|it| !it.is_empty()) else {
            return false;
        };
        let forms = [
            format!("  {inner}:"),
            format!("\"{inner}\": {{"),
            format!("editable = \"{inner}\""),
            format!("virtual = \"{inner}\""),
            format!("workspace:{inner}"),
        ];
        forms.iter().any(|form| locks.contains(form))
    };
    let is_relevant = |path: &&String| {
        let home = home(path);
        folders.contains(&Some(&home))
            || suite.scope.dependencies.contains(&home)
            || is_member(&home)
    };
    paths.iter().filter(is_relevant).cloned().collect()
}

fn read(tree: &Files, path: &str) -> Requirements {
    requirements::read(path, &text(tree, path))
}

pub(crate) fn text(tree: &Files, path: &str) -> String {
    let text = match (tree, tree.read(path)) {
        // Lock files outgrow the limit on source files.
        (Files::Tree { repo, tree }, Ok(Content::TooLarge)) => {
            let object = repo.find(*tree, path).ok().flatten();
            let bytes = object.and_then(|object| repo.blob(object.id).ok());
            bytes.and_then(|bytes| String::from_utf8(bytes).ok())
        }
        (_, content) => content.ok().and_then(Content::text),
    };
    text.unwrap_or_default()
}

/// Why the run cannot count, if one of `wanted` is installed in another version. A package that is
/// not installed at all fails the tests that need it, and says so.
fn mismatch(session: &mut Session<'_>, manifest: &str, wanted: &Requirements) -> Option<String> {
    let ecosystem = requirements::ecosystem_of(manifest).filter(|_| !wanted.is_empty())?;
    let installed = versions(session, manifest, wanted.keys());
    let (package, ranges) = wanted.iter().find(|(package, ranges)| {
        installed.get(*package).is_some_and(|version| {
            !ranges
                .iter()
                .any(|range| requirements::allows(ecosystem, range, version))
        })
    })?;
    let install = if manifest.ends_with(".txt") {
        Some(format!("pip install -r {}", escape::shell(manifest)))
    } else {
        install_command(session.suite, &session.workspace.change().head())
    };
    Some(format!(
        "would run on {package} {}, but {manifest} asks for {}. Run `{}`",
        installed[package],
        Vec::from_iter(ranges.iter().cloned()).join(" or "),
        install.unwrap_or_default(),
    ))
}

/// Why the run cannot count, if a package that the change drops is still imported, and still there.
fn leftover(session: &mut Session<'_>, lock: &ChangedManifest) -> Option<String> {
    let change = session.workspace.change();
    if session.workspace.tree() != change.head_tree {
        return None;
    }
    let importers = dropped::importers(&change.head(), lock, &session.suite.dir);
    let manifest = &lock.path;
    if importers.is_empty() {
        return None;
    }
    let installed = versions(session, manifest, importers.keys());
    let (package, path) = importers
        .iter()
        .find(|(package, _)| installed.contains_key(*package))?;
    let install = install_command(session.suite, &change.head()).unwrap_or_default();
    Some(format!(
        "would run on {package}, which {path} imports and {manifest} no longer has. Run `{install}`"
    ))
}

/// What is installed, of at least the `wanted` packages.
fn versions<'a>(
    session: &mut Session<'_>,
    manifest: &str,
    wanted: impl Iterator<Item = &'a String>,
) -> BTreeMap<String, String> {
    match requirements::ecosystem_of(manifest) {
        Some(Ecosystem::Python) => python_packages(session),
        _ => node_packages(session, manifest, wanted),
    }
}

/// The JSON that `program` prints under the suite's own interpreter, since only it knows which environment it uses.
pub(super) fn ask_python<T: DeserializeOwned>(
    session: &mut Session<'_>,
    program: &str,
) -> Option<T> {
    let command = session.suite.command_or("");
    let python = match command.split_once(" run ") {
        Some((manager @ ("poetry" | "pipenv" | "pdm" | "uv"), _)) => {
            format!("{manager} run python")
        }
        _ => match command.split_once(" -m ") {
            Some((named, _)) if !named.contains([' ', '\n']) && named.contains("python") => {
                python::interpreter_for(session.suite, session.tree, named)
            }
            _ => python::interpreter(session.suite, session.tree),
        },
    };
    let job = session.job(&format!("{python} -c {}", escape::shell(program)));
    let output = session.launch(&job).output;
    output
        .lines()
        .find_map(|line| serde_json::from_str(line).ok())
}

fn python_packages(session: &mut Session<'_>) -> BTreeMap<String, String> {
    let listed: BTreeMap<String, Option<String>> =
        ask_python(session, LIST_PYTHON_PACKAGES).unwrap_or_default();
    listed
        .into_iter()
        .filter_map(|(name, version)| Some((python_name(&name), version?)))
        .collect()
}

/// Looks each package up as Node would, and then among the indirect ones that pnpm keeps apart.
fn node_packages<'a>(
    session: &Session<'_>,
    manifest: &str,
    wanted: impl Iterator<Item = &'a String>,
) -> BTreeMap<String, String> {
    let start = if manifest.ends_with("package.json") {
        manifest.to_owned()
    } else {
        files::join(&session.suite.dir, "package.json")
    };
    let version_of = |package: &String| {
        let place = ["node_modules", "node_modules/.pnpm/node_modules"]
            .iter()
            .flat_map(|store| layout::ancestors(&start).map(|folder| files::join(folder, store)))
            .find_map(|store| {
                session
                    .tree
                    .root()
                    .join(store)
                    .join(package)
                    .canonicalize()
                    .ok()
            })?;
        // A link to a package of the workspace leads to the revision's own.
        place.iter().find(|name| *name == "node_modules")?;
        let manifest = std::fs::read(place.join("package.json")).ok()?;
        let manifest: serde_json::Value = serde_json::from_slice(&manifest).ok()?;
        // An alias installs one package under another's name.
        let version = manifest["version"]
            .as_str()
            .filter(|_| manifest["name"] == *package)?;
        Some((package.clone(), version.to_owned()))
    };
    wanted.filter_map(version_of).collect()
}
