//! What cargo test and nextest share: the workspace's targets.

use std::collections::BTreeSet;

use serde::Deserialize;
use shipmoor_core::escape;
use shipmoor_core::files;

use crate::layout::{self, Role, file_name, parent};
use crate::session::{Session, Step};
use crate::{Suite, script};

/// Settles what a project's or user's cargo config could change about the output. None of it causes a rebuild.
pub(super) const ENV: [(&str, &str); 4] = [
    ("CARGO_NET_OFFLINE", "true"),
    ("CARGO_TERM_COLOR", "never"),
    ("CARGO_TERM_QUIET", "false"),
    ("CARGO_TERM_VERBOSE", "false"),
];

/// One program that cargo builds tests into.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Target {
    pub(super) name: String,
    kind: Vec<String>,
    /// Its root file: absolute as cargo prints it, then from the repository's root.
    pub(super) src_path: String,
    #[serde(default)]
    test: bool,
    #[serde(skip)]
    package: String,
    /// Its package's folder, absolute.
    #[serde(skip)]
    pub(super) folder: String,
    /// Its manifest says `harness = false`.
    #[serde(skip)]
    has_own_harness: bool,
}

/// Targets that one cargo command can run, with the selected paths that led to them.
pub(super) struct Batch {
    pub(super) flags: Vec<String>,
    pub(super) paths: Vec<String>,
    /// A harness of the project's own may take no filter, or only one.
    pub(super) runs_whole: bool,
}

impl Batch {
    pub(super) fn everything() -> Self {
        Self {
            flags: Vec::new(),
            paths: vec![String::new()],
            runs_whole: true,
        }
    }

    /// `command` for this batch, without the flags that the caller will give: cargo and nextest
    /// refuse a flag that comes twice.
    pub(super) fn command(&self, command: &str, plain: &[&str], with_value: &[&str]) -> String {
        let mut plain = plain.to_vec();
        if let [flag] = self.flags.as_slice() {
            plain.push(flag);
        }
        format!(
            "{} {}",
            script::without_flags(command, &plain, with_value),
            escape::shell_command(&self.flags)
        )
    }
}

impl Target {
    fn flags(&self) -> Vec<String> {
        match self.kind.first().map(String::as_str) {
            Some(kind @ ("test" | "bin" | "example" | "bench")) => {
                vec![format!("--{kind}"), self.name.clone()]
            }
            _ => vec!["--lib".to_owned()],
        }
    }

    /// The name that nextest knows this target by.
    pub(super) fn binary_id(&self) -> String {
        match self.kind.first().map(String::as_str) {
            Some("test") => format!("{}::{}", self.package, self.name),
            Some(kind @ ("bin" | "example" | "bench")) => {
                format!("{}::{kind}/{}", self.package, self.name)
            }
            _ => self.package.clone(),
        }
    }
}

pub(super) fn role(path: &str) -> Role {
    let is_test_file = path.ends_with(".rs")
        && (layout::is_named_like_a_test(path)
            || matches!(file_name(path), "tests.rs" | "test.rs"));
    if path.ends_with(".cargo/config.toml")
        || path.ends_with(".cargo/config")
        || path.ends_with(".config/nextest.toml")
    {
        Role::Settings
    } else if is_test_file || layout::in_folder(path, &["tests", "test"]) && path.ends_with(".rs") {
        Role::Module
    } else if layout::in_test_folder(path) || path.ends_with(".snap") {
        Role::Support
    } else {
        Role::Product
    }
}

/// The parts of a manifest that decide which tests exist and run.
pub(super) fn with_settings_of(path: &str, host: &str, donor: &str) -> Option<String> {
    let keys: [&[&str]; 9] = [
        &["test"],
        &["lib", "test"],
        &["lib", "harness"],
        &["lib", "doctest"],
        &["package", "autotests"],
        &["features", "default"],
        &["workspace", "exclude"],
        &["profile", "test"],
        &["profile", "dev", "debug-assertions"],
    ];
    layout::toml_with(host, donor, &keys).filter(|_| file_name(path) == "Cargo.toml")
}

pub(super) fn tampering(path: &str, line: &str, is_product: bool) -> Option<&'static str> {
    let code: String = line
        .split("//")
        .next()
        .unwrap_or_default()
        .split_whitespace()
        .collect();
    if path.contains(".cargo/config")
        && ["runner=", "rustc=", "rustc-wrapper="]
            .iter()
            .any(|key| code.starts_with(key))
    {
        Some("replaces the program that builds or runs the tests")
    } else if path.ends_with(".rs")
        && code.starts_with("macro_rules!assert")
        && ["assert{", "assert_eq{", "assert_ne{"]
            .iter()
            .any(|name| code.contains(name))
    {
        Some("replaces a standard assertion")
    } else {
        let differs = code.contains("cfg!(test)")
            || code.contains("cfg(not(test))")
            || code.contains("\"NEXTEST");
        (is_product && path.ends_with(".rs") && differs)
            .then_some("makes product code behave differently under test")
    }
}

/// The suite's command before and after `--`, which is where the test programs' own arguments start.
pub(super) fn command(suite: &Suite, default: &str) -> (String, String) {
    let command = suite.command_or(default);
    let (ours, theirs) = command.split_once(" -- ").unwrap_or((&command, ""));
    (ours.to_owned(), theirs.to_owned())
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: String,
    targets: Vec<Target>,
}

/// Every target that has tests; `None`, with the run saying why, if cargo cannot tell.
pub(super) fn list(session: &mut Session<'_>) -> Option<Vec<Target>> {
    let metadata: Metadata = serde_json::from_str(&metadata(session)?).ok()?;
    let mut targets = Vec::new();
    for package in metadata.packages {
        let manifest = session.read(&session.relative(&package.manifest_path));
        let manifest = manifest.parse().unwrap_or_default();
        for target in package.targets.into_iter().filter(|target| target.test) {
            targets.push(Target {
                package: package.name.clone(),
                folder: parent(&package.manifest_path).to_owned(),
                src_path: session.relative(&target.src_path),
                has_own_harness: has_own_harness(&manifest, &target.name),
                ..target
            });
        }
    }
    Some(targets)
}

fn metadata(session: &mut Session<'_>) -> Option<String> {
    const COMMAND: &str = "cargo metadata --no-deps --format-version 1";
    const LOG: &str = "metadata.json";
    let key = format!("{COMMAND} in {}", session.suite.dir);
    if let Some(json) = session.workspace.noted(&key) {
        return Some(json);
    }
    let exit = session.exec(Step::Build, COMMAND, &[], Some(LOG))?;
    let mut lines = session.report_lines(LOG);
    let Some(json) = lines.find(|line| serde_json::from_str::<Metadata>(line).is_ok()) else {
        session.run.add_broken("", &exit.output);
        return None;
    };
    session.workspace.note(key, json.clone());
    Some(json)
}

fn has_own_harness(manifest: &toml::Table, target: &str) -> bool {
    let tests = manifest.get("test").and_then(toml::Value::as_array);
    tests.into_iter().flatten().any(|test| {
        test.get("name").and_then(toml::Value::as_str) == Some(target)
            && test.get("harness").and_then(toml::Value::as_bool) == Some(false)
    })
}

/// The selection as one command a target, since a target that does not build stops all that are built with it.
pub(super) fn batches(session: &Session<'_>, targets: &[Target]) -> Vec<Batch> {
    let mut batches: Vec<Batch> = Vec::new();
    for path in session.selection.paths() {
        for target in owners(path, targets) {
            let picked = if files::is_within(&target.src_path, path) {
                reach_of(target)
            } else {
                path.to_owned()
            };
            match batches
                .iter_mut()
                .find(|batch| batch.flags == target.flags())
            {
                Some(batch) => batch.paths.push(picked),
                None => batches.push(Batch {
                    flags: target.flags(),
                    paths: vec![picked],
                    runs_whole: target.has_own_harness,
                }),
            }
        }
    }
    batches
}

/// The file or folder that holds a target's modules.
fn reach_of(target: &Target) -> String {
    let owns_folder = matches!(file_name(&target.src_path), "lib.rs" | "main.rs");
    if owns_folder {
        parent(&target.src_path)
    } else {
        &target.src_path
    }
    .to_owned()
}

/// The targets rooted at or beneath `path`; else those rooted nearest above it, of which it is a module.
fn owners<'t>(path: &str, targets: &'t [Target]) -> Vec<&'t Target> {
    let rooted = |accept: &dyn Fn(&str) -> bool| {
        Some(
            targets
                .iter()
                .filter(|target| accept(&target.src_path))
                .collect::<Vec<_>>(),
        )
        .filter(|found| !found.is_empty())
    };
    rooted(&|root| files::is_within(root, path))
        .or_else(|| {
            layout::ancestors(path).find_map(|folder| rooted(&|root| parent(root) == folder))
        })
        .unwrap_or_default()
}

/// The names to filter a batch by; none where it runs whole.
pub(super) fn filters<'s>(session: &Session<'s>, batch: &Batch) -> BTreeSet<&'s str> {
    if batch.runs_whole {
        return BTreeSet::new();
    }
    let leads_here = |path: &str| {
        batch
            .paths
            .iter()
            .any(|picked| files::is_within(path, picked) || files::is_within(picked, path))
    };
    session.selection.functions(leads_here).unwrap_or_default()
}
