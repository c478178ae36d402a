//! Everything beside the tree and the command that can change what a run does, as one digest.

use std::collections::BTreeSet;
use std::fs::DirEntry;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rayon::prelude::*;
use shipmoor_core::{digest, dirs};
use walkdir::WalkDir;

use crate::inventory::{self, KeptKind};
use crate::sandbox::Shared;
use crate::{folder, java, python};

/// What tools write among installed packages as they run.
const CACHES: [&str; 6] = [
    "__pycache__",
    ".cache",
    ".vite",
    ".vite-temp",
    ".vitest",
    ".tmp",
];

pub(crate) fn digest(sandbox: &Shared) -> String {
    let repo = &sandbox.change.repo;
    let commits = [
        sandbox.change.head_commit,
        repo.head(),
        sandbox.change.base_commit,
    ];
    let packed = fs::read_to_string(repo.common_dir().join("packed-refs")).unwrap_or_default();
    let packed_tags: Vec<_> = packed
        .lines()
        .filter(|it| it.contains(" refs/tags/"))
        .collect();
    let mounts: Vec<_> = sandbox
        .host
        .mounts
        .needed()
        .iter()
        .map(serde_json::to_value)
        .map(Result::ok)
        .collect();
    let files: Vec<_> = watched_paths(sandbox)
        .iter()
        .map(|path| (path.to_string_lossy().into_owned(), version_of(path)))
        .collect();
    let inputs = serde_json::json!({
        "tier": sandbox.support.tier,
        "clean": sandbox.clean,
        "network": sandbox.network,
        "variables": Vec::from_iter(&sandbox.host.env),
        "mounts": mounts,
        "files": files,
        "packages": installed_files(sandbox),
        "commits": commits.map(|commit| commit.map(|id| id.to_string())),
        "packed_tags": packed_tags,
        "line_ends": [repo.setting("core.autocrlf"), repo.setting("core.eol")],
    });
    digest::hex(inputs.to_string())
}

/// No program can set a file's change time back.
fn version_of(path: &Path) -> Option<(u64, i64, i64)> {
    let meta = fs::metadata(path).ok()?;
    Some((meta.ino(), meta.ctime(), meta.ctime_nsec()))
}

/// A sum over the files of the project's own packages, which a patch, a generator or a hand may
/// rewrite. It goes by modification times, as a link from another project alters the change time.
fn installed_files(sandbox: &Shared) -> u64 {
    let root = sandbox.change.repo.root();
    let kept = sandbox.inventory.paths(KeptKind::Dependencies);
    let mut folders = Vec::from_iter(kept.map(|path| root.join(path)));
    let is_virtual = |site: &&PathBuf| site.ancestors().any(|it| it.join("pyvenv.cfg").is_file());
    folders.extend(
        sandbox
            .host
            .site_packages()
            .iter()
            .filter(is_virtual)
            .cloned(),
    );

    let is_installed =
        |entry: &walkdir::DirEntry| !CACHES.iter().any(|it| entry.file_name() == *it);
    let entries = folders
        .iter()
        .flat_map(|it| WalkDir::new(it).into_iter().filter_entry(is_installed));
    let files = entries.flatten().filter(|it| it.file_type().is_file());
    let versions = files.par_bridge().filter_map(|file| {
        let meta = file.metadata().ok()?;
        let version = (file.path(), meta.len(), meta.mtime(), meta.mtime_nsec());
        Some(BuildHasherDefault::<DefaultHasher>::new().hash_one(version))
    });
    versions.reduce(|| 0, u64::wrapping_add)
}

/// Installing or removing a package changes the folder that holds it.
fn watched_paths(sandbox: &Shared) -> BTreeSet<PathBuf> {
    let repo = &sandbox.change.repo;
    let mut paths = BTreeSet::from_iter(sandbox.host.packages.landmarks());
    paths.extend(sandbox.host.site_packages().iter().cloned());
    for install in &sandbox.host.installs {
        // pyenv's choice of version.
        paths.extend([install.clone(), install.join("version")]);
    }
    let mut whole = sandbox.host.outside.clone();
    whole.extend(["refs/tags", "reftable"].map(|name| repo.common_dir().join(name)));
    if !sandbox.inventory.java_builds.is_empty() {
        whole.extend(java::snapshots());
    }
    for (path, kind) in &sandbox.inventory.kept {
        let live = repo.root().join(path);
        match kind {
            KeptKind::Build => {}
            KeptKind::Configured => whole.push(live),
            KeptKind::Dependencies | KeptKind::Extension => {
                paths.extend(python::site_packages(&live));
                // Tools keep their caches in dot folders of `node_modules`.
                let packages = folder::entries(&live)
                    .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
                paths.extend(packages.map(|entry| entry.path()));
                if live.ends_with("node_modules") {
                    whole.extend(linked_from_elsewhere(&live, repo.root()));
                }
                paths.insert(live);
            }
        }
    }
    for top in whole {
        folder::walk(&top, |path, meta| {
            // A folder changes with every lock file that comes and goes in it.
            if !meta.is_dir() {
                paths.insert(path.to_owned());
            }
        });
        if !top.is_dir() {
            paths.insert(top);
        }
    }
    // These change all the time, and tests get their own.
    paths.remove(&env::temp_dir());
    if let Some(home) = dirs::home() {
        paths.remove(&home);
    }
    paths
}

/// The files and folders of the packages that a `node_modules` only links to.
fn linked_from_elsewhere(node_modules: &Path, root: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let linked = inventory::linked_packages(node_modules, root).into_iter();
    for package in linked.filter(|path| !path.ends_with("node_modules")) {
        let is_its_own =
            |it: &DirEntry| it.file_name() != "node_modules" && it.file_name() != ".git";
        paths.extend(
            folder::entries(&package)
                .filter(is_its_own)
                .map(|it| it.path()),
        );
    }
    paths
}
