//! Builds taken from the working copy whose source the change edits.
//!
//! Such a build is of neither revision, as far as anyone can tell. A run that may have used one
//! counts only if it was made again in the sandbox.

use std::path::Path;

use shipmoor_core::escape;
use shipmoor_core::files;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::files::FileKind;
use shipmoor_sandbox::{BuildKind, ReusedBuild};

use super::Purpose;
use super::programs::{starts_from_target, tests_spell};
use crate::layout::{self, file_name, parent};
use crate::session::Session;
use crate::{Ending, Status};

/// A scratch file from before anything was built in this run.
const MARK: &str = "before-builds";

pub(super) struct Stale {
    build: ReusedBuild,
    /// The folder of the project that builds it, from the repository's root.
    project: String,
    /// One edited file that it is built from.
    source: String,
}

/// The stale builds that this suite could reach.
pub(super) fn find(session: &Session<'_>, purpose: Purpose<'_>) -> Vec<Stale> {
    let changed = &session.workspace.change().files;
    let sources: Vec<_> = changed
        .iter()
        .map(|file| file.path.as_str())
        .filter(|path| !layout::looks_like_a_test(path))
        .filter(|path| !layout::in_folder(path, &["docs", "examples", "benches"]))
        .collect();
    let mut stale = Vec::new();
    for build in session.workspace.reused_builds() {
        let project = project_of(session, &build);
        let is_source = |path: &&&str| is_built_from(session, &build, &project, path);
        if let Some(source) = sources.iter().find(is_source)
            && !is_left_to_the_runner(session, purpose, build.kind)
        {
            stale.push(Stale {
                source: (*source).to_owned(),
                build,
                project,
            });
        }
    }
    stale
}

/// A runner that compiles looks after what it builds itself.
fn is_left_to_the_runner(session: &Session<'_>, purpose: Purpose<'_>, kind: BuildKind) -> bool {
    let starts = |profile: &&str| starts_from_target(session, purpose, profile);
    session.suite.compiles()
        && match kind {
            // With a `setup`, building them is that script's business.
            BuildKind::CargoTarget => {
                session.suite.config.setup.is_some() || !["debug", "release"].iter().any(starts)
            }
            BuildKind::Folder => false,
            BuildKind::Extension | BuildKind::Installed | BuildKind::OtherCheckout => true,
        }
}

/// Takes stale programs and extensions out of the tree, so that nothing can run them unnoticed.
pub(super) fn remove(session: &mut Session<'_>, stale: &[Stale]) {
    if stale.is_empty() {
        return;
    }
    // The kernel's clock for files lags by a tick.
    let mark = std::fs::File::create_new(session.scratch(MARK));
    let earlier = std::time::SystemTime::now() - std::time::Duration::from_millis(50);
    mark.and_then(|mark| mark.set_modified(earlier)).ok();
    let lines = stale.iter().filter_map(|stale| {
        let path = in_sandbox(session, &stale.build.path);
        match stale.build.kind {
            BuildKind::Extension => Some(format!("rm -f {path}")),
            BuildKind::CargoTarget => Some(format!(
                "find {path}/debug {path}/release {path}/*/debug {path}/*/release {path}/*/examples \
                 -maxdepth 1 -type f -perm -u+x -delete"
            )),
            // `setup` may build on what is there.
            BuildKind::Folder | BuildKind::Installed | BuildKind::OtherCheckout => None,
        }
    });
    // What is not there, or is outside the tree and read-only, is left to `check`.
    let script = lines.collect::<Vec<_>>().join("; ") + "\n";
    let job = session.job(&script);
    session.launch(&job);
}

/// The command that builds the Rust programs which the suite's tests start, if they are stale.
pub(super) fn cargo_builds(
    session: &Session<'_>,
    stale: &[Stale],
    purpose: Purpose<'_>,
) -> Vec<String> {
    let mut lines = Vec::new();
    for stale in stale
        .iter()
        .filter(|it| it.build.kind == BuildKind::CargoTarget)
    {
        let project = in_sandbox(session, &stale.project);
        for (profile, flag) in [("debug", ""), ("release", " --release")] {
            if starts_from_target(session, purpose, profile) {
                lines.push(format!(
                    "(cd {project} && cargo build --workspace --offline{flag})"
                ));
            }
        }
    }
    lines
}

/// Discredits the run if it may have needed a stale build that nothing made again.
pub(super) fn check(session: &mut Session<'_>, stale: &[Stale], purpose: Purpose<'_>) {
    let is_declared_command = purpose != Purpose::Tests;
    for stale in stale {
        let ReusedBuild { path, kind } = &stale.build;
        let is_near = path.starts_with('/')
            || files::is_within(&stale.project, &session.suite.dir)
            || files::is_within(&session.suite.dir, &stale.project)
            || session.suite.is_in_a_dependency(&stale.project);
        let failed = session.run.with_status(Status::Failed).map(|it| &it.output);
        let failures: Vec<_> = failed
            .chain(session.run.broken.iter().map(|it| &it.output))
            .collect();
        let may_be_used = match kind {
            BuildKind::CargoTarget => failures.iter().any(|output| output.contains("target/")),
            BuildKind::Installed => {
                tests_spell(session, &[file_name(path)]) && !tests_spell(session, &["target"])
            }
            BuildKind::Extension if is_declared_command => !failures.is_empty(),
            BuildKind::Extension => is_near,
            BuildKind::Folder => is_near && !is_declared_command && !session.suite.compiles(),
            // The package's own tests do not go through `node_modules`.
            BuildKind::OtherCheckout => {
                is_near
                    && session.suite.dir != *path
                    && session.suite.ecosystem() == Some(Ecosystem::JavaScript)
            }
        };
        let has_started = !session.run.broken.iter().any(|broken| broken.in_setup);
        if may_be_used && has_started && session.run.is_normal() && !was_rebuilt(session, stale) {
            let reason = format!(
                "needs a new build of {path}, since the change edits {}. {}",
                stale.source,
                advice(session, stale)
            );
            session.run.discredit(Ending::NotStarted(reason), "");
        }
    }
}

fn was_rebuilt(session: &mut Session<'_>, stale: &Stale) -> bool {
    let path = &stale.build.path;
    let setup = session.suite.config.setup.as_deref().unwrap_or_default();
    let place = match stale.build.kind {
        // Installing the project puts it somewhere else.
        BuildKind::Extension => format!(
            "{} -name {}",
            in_sandbox(session, ""),
            escape::shell(file_name(path))
        ),
        BuildKind::CargoTarget | BuildKind::Folder => in_sandbox(session, path),
        BuildKind::Installed => return setup.contains("cargo install"),
        BuildKind::OtherCheckout => return false,
    };
    // A build tool that finds the folder up to date writes nothing in it.
    let mut words = setup.split(|character: char| !character.is_alphanumeric());
    if stale.build.kind == BuildKind::Folder
        && words.any(|word| ["make", "cmake", "ninja", "tsc", "build"].contains(&word))
    {
        return true;
    }
    let mark = escape::shell(&session.scratch(MARK)).into_owned();
    let script = format!("find {place} -type f -newer {mark} 2>&- | grep -q .");
    let job = session.job(&script);
    session.launch(&job).end == shipmoor_sandbox::End::Exited(0)
}

fn advice(session: &Session<'_>, stale: &Stale) -> String {
    let read = |name: &str| session.read(&files::join(&stale.project, name));
    if stale.build.kind == BuildKind::Installed {
        let name = file_name(&stale.build.path);
        return format!("Have the tests start target/debug/{name}, which is built for each run");
    }
    if stale.build.kind == BuildKind::OtherCheckout {
        return "`node_modules` is a link to another checkout, so install the packages in this one"
            .to_owned();
    }
    let command = if stale.build.kind == BuildKind::CargoTarget {
        "cargo build"
    } else if read("pyproject.toml").contains("maturin") {
        "maturin develop --offline"
    } else if !read("binding.gyp").is_empty() {
        "npx node-gyp rebuild"
    } else if read("package.json").contains("\"build\"") {
        "npm run build"
    } else if !read("setup.py").is_empty() && stale.build.kind == BuildKind::Extension {
        "python setup.py build_ext --inplace"
    } else if !read("Makefile").is_empty() {
        "make"
    } else if !read("pyproject.toml").is_empty() && stale.build.kind == BuildKind::Extension {
        "pip install --no-build-isolation --no-deps -e ."
    } else {
        return "Add `setup: COMMAND` to the suite, with the command that builds it".to_owned();
    };
    let folder = files::relative(&session.suite.dir, &stale.project);
    let setup = escape::shell_in(&folder, command);
    format!("Add `setup: {setup}` to the suite")
}

fn project_of(session: &Session<'_>, build: &ReusedBuild) -> String {
    if build.kind == BuildKind::CargoTarget {
        return parent(&build.path).to_owned();
    }
    if build.kind == BuildKind::OtherCheckout {
        return build.path.clone();
    }
    let has_manifest = |folder: &&str| {
        ["pyproject.toml", "setup.py", "package.json"]
            .iter()
            .any(|name| {
                session
                    .tree
                    .contains(&files::join(folder, name))
                    .unwrap_or(false)
            })
    };
    let found = layout::ancestors(&build.path).find(has_manifest);
    found.unwrap_or_default().to_owned()
}

fn is_built_from(session: &Session<'_>, build: &ReusedBuild, project: &str, path: &str) -> bool {
    let language = Ecosystem::of_source(path);
    let is_rust =
        language == Some(Ecosystem::Rust) || matches!(file_name(path), "Cargo.toml" | "Cargo.lock");
    let is_inside = files::is_within(path, project);
    let is_asset = language.is_none() && layout::in_folder(path, &["src"]);
    let is_prose = FileKind::of(path) == Some(FileKind::Prose);
    let (stem, extension) = file_name(path).rsplit_once('.').unwrap_or_default();
    let is_native =
        language == Some(Ecosystem::Native) || ["i", "tp", "pest", "lalrpop"].contains(&extension);
    match build.kind {
        BuildKind::CargoTarget => {
            is_inside && !is_prose && (is_rust || is_native || is_asset || extension == "proto")
        }
        BuildKind::Installed => is_rust,
        BuildKind::OtherCheckout => is_inside && !is_prose,
        BuildKind::Extension => {
            let has_crate = !session.read(&files::join(project, "Cargo.toml")).is_empty();
            // mypyc and Cython compile a module to a file beside it, which Python then prefers.
            let is_compiled_python = extension == "py"
                && file_name(&build.path).starts_with(&format!("{stem}.cpython-"))
                && file_name(parent(&build.path)) == file_name(parent(path));
            is_native || is_compiled_python || is_rust && (is_inside || has_crate)
        }
        BuildKind::Folder => {
            let is_compiled = language.is_some_and(|language| language != Ecosystem::Python);
            let live = session.tree.root().join(&build.path);
            is_inside && !is_prose && (is_compiled || is_asset || holds_a_copy(&live, path))
        }
    }
}

/// Whether the folder has a file at `path`, less any of its first folders.
fn holds_a_copy(folder: &Path, path: &str) -> bool {
    let tails = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    tails
        .chain([path])
        .any(|tail| folder.join(tail).is_file() || folder.join("lib").join(tail).is_file())
}

fn in_sandbox(session: &Session<'_>, path: &str) -> String {
    escape::shell(&session.root().join(path).to_string_lossy()).into_owned()
}
