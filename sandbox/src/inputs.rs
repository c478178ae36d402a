//! Everything beside the tree and the command that can change what a run does, as one digest.

use std::collections::BTreeSet;
use std::fs::DirEntry;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use shipmoor_core::{digest, dirs};

use crate::inventory::{self, KeptKind};
use crate::sandbox::Shared;
use crate::{folder, java, python};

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

/// Installing or removing a package changes the folder that holds it, so packages are not entered.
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
                    whole.extend(rewritten_in_place(&live, repo.root()));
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

/// What changes in a `node_modules` with no install: Prisma's client, patched packages, and the
/// files of packages that are linked from elsewhere.
fn rewritten_in_place(node_modules: &Path, root: &Path) -> Vec<PathBuf> {
    // Under pnpm the client lies beside the package's real folder.
    let beside_package = node_modules
        .join("@prisma/client/../../.prisma")
        .canonicalize();
    let mut paths = vec![beside_package.unwrap_or_else(|_| node_modules.join(".prisma"))];
    for patch in folder::entries(&node_modules.with_file_name("patches")) {
        // patch-package names its files `@scope+name+version.patch`.
        let name = patch.file_name().to_string_lossy().into_owned();
        let package = name
            .rsplit_once('+')
            .map(|(package, _)| package.replace('+', "/"));
        paths.extend(package.map(|package| node_modules.join(package)));
    }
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
