//! The builds that a workspace takes from the working copy, and that no tool rebuilds unasked.

use std::path::{Path, PathBuf};

use crate::inventory::{self, KeptKind};
use crate::sandbox::Shared;
use crate::tree::{Folder, Node};

/// What projects call the folders that they build into.
const BUILD_FOLDERS: [&str; 12] = [
    "dist",
    "build",
    "_build",
    "out",
    "lib",
    "bin",
    "target",
    "gen",
    "generated",
    ".next",
    ".nuxt",
    ".output",
];

/// Something built from the project's own source, at a time when that may have been different.
#[derive(Clone, Debug)]
pub struct ReusedBuild {
    /// From the root of the tree, or absolute if it lies outside.
    pub path: String,
    pub kind: BuildKind,
}

/// What a [`ReusedBuild`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildKind {
    /// A compiled module or shared library.
    Extension,
    /// Cargo's folder. Its programs are brought up to date only if cargo runs.
    CargoTarget,
    /// A program that `cargo install` built from the working copy.
    Installed,
    /// Build output that `sandbox.keep` names.
    Folder,
    /// A package of the repository that a linked `node_modules` finds in another checkout.
    OtherCheckout,
}

pub(crate) fn find(sandbox: &Shared) -> Vec<ReusedBuild> {
    let root = sandbox.change.repo.root();
    let mut builds = Vec::new();
    let mut add = |path: &Path, kind| {
        let path = path.strip_prefix(root).unwrap_or(path);
        builds.push(ReusedBuild {
            path: path.to_string_lossy().into_owned(),
            kind,
        });
    };
    let installed = &sandbox.copies.extensions;
    for path in sandbox
        .inventory
        .paths(KeptKind::Extension)
        .chain(installed)
    {
        add(path, BuildKind::Extension);
    }
    for path in sandbox.inventory.paths(KeptKind::Configured) {
        if path.iter().any(|name| name == "node_modules") {
            continue;
        }
        if path
            .extension()
            .is_some_and(|kind| kind == "so" || kind == "node")
        {
            add(path, BuildKind::Extension);
        } else if is_build_output(path) {
            add(path, BuildKind::Folder);
        }
    }
    for workspace in cargo_workspaces(&sandbox.head.files, Path::new("")) {
        add(&workspace.join("target"), BuildKind::CargoTarget);
    }
    for program in sandbox.host.packages.installed_from(root) {
        add(&program, BuildKind::Installed);
    }
    for packages in sandbox.inventory.paths(KeptKind::Dependencies) {
        for package in in_another_checkout(root, packages) {
            add(&package, BuildKind::OtherCheckout);
        }
    }
    builds
}

/// Where `packages` is a link to another checkout's `node_modules`: the workspace packages that it
/// leads to there, by their folders here.
fn in_another_checkout(root: &Path, packages: &Path) -> Vec<PathBuf> {
    let live = root.join(packages);
    let real = live.canonicalize().unwrap_or_default();
    let Some(other) = real
        .parent()
        .filter(|_| live.is_symlink() && live.ends_with("node_modules"))
    else {
        return Vec::new();
    };
    let linked = inventory::linked_packages(&live, root);
    let inside = linked.iter().filter_map(|it| it.strip_prefix(other).ok());
    inside
        .map(|folder| packages.with_file_name(folder))
        .filter(|folder| root.join(folder).join("package.json").is_file())
        .collect()
}

pub(crate) fn is_build_output(path: &Path) -> bool {
    path.iter().filter_map(|name| name.to_str()).any(|name| {
        BUILD_FOLDERS.contains(&name)
            || name.starts_with("build-")
            || name.starts_with("cmake-build")
    })
}

/// The outermost folders that have a `Cargo.toml`.
fn cargo_workspaces(folder: &Folder, at: &Path) -> Vec<PathBuf> {
    if folder.has("Cargo.toml") {
        return vec![at.to_owned()];
    }
    let inner = folder.0.iter().filter_map(|(name, node)| match node {
        Node::Folder(inner) => Some(cargo_workspaces(inner, &at.join(name))),
        _ => None,
    });
    inner.flatten().collect()
}
