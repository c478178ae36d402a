//! Copies of the repository's own packages in `node_modules`, as `file:` dependencies leave them.
//!
//! Where the change edits such a package, the revision's files go over the copy. The copy keeps its
//! place, and so the dependencies that were installed for it.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;
use shipmoor_core::change::Change;
use shipmoor_core::files::Content;

use crate::folder;
use crate::tree::{Folder, Node};

/// Each copy and its source, from the root.
pub(crate) struct NodeCopies(BTreeSet<(PathBuf, PathBuf)>);

impl NodeCopies {
    pub(crate) fn find(change: &Change, head: &Folder) -> Self {
        let files = change.head();
        let mut manifests = Vec::new();
        head.each(&mut PathBuf::new(), &mut |path, _| {
            if path.ends_with("package.json") && !path.iter().any(|name| name == "node_modules") {
                let text = files.read(&path.to_string_lossy()).ok();
                let text = text.and_then(Content::text).unwrap_or_default();
                let manifest: Value = serde_json::from_str(&text).unwrap_or_default();
                manifests.push((path.parent().unwrap_or(path).to_owned(), manifest));
            }
        });
        let root = change.repo.root();
        let is_edited = |source: &PathBuf| {
            let mut paths = change.files.iter().map(|file| Path::new(&file.path));
            paths.any(|path| path.starts_with(source))
        };
        let mut copies = BTreeSet::new();
        for (dir, manifest) in &manifests {
            for (name, spec) in dependencies(manifest) {
                let source = match spec.split_once(':') {
                    Some(("file", path)) => joined(dir, path),
                    None if spec.starts_with('.') => joined(dir, spec),
                    Some(("workspace", _)) => {
                        let named = manifests.iter().find(|(_, other)| other["name"] == name);
                        named.map(|(dir, _)| dir.clone())
                    }
                    _ => None,
                };
                if let Some(source) = source.filter(is_edited)
                    && head.folder(&source).is_some()
                    && let Some(copy) = installed_copy(root, dir, name)
                {
                    copies.insert((copy, source));
                }
            }
        }
        Self(copies)
    }

    /// `live` is the working copy, and `root` is where commands see `files`.
    pub(crate) fn refresh(&self, files: &mut Folder, revision: &Folder, live: &Path, root: &Path) {
        for (copy, source) in &self.0 {
            let mut fresh = revision.folder(source).cloned().unwrap_or_default();
            // A package that installs itself must not hold itself.
            fresh.remove(Path::new("node_modules"));
            link_the_rest(&mut fresh, &live.join(copy), &root.join(source));
            for (name, node) in fresh.0 {
                files.remove(&copy.join(&name));
                files.add(&copy.join(name), node);
            }
        }
    }
}

/// What only the copy has was either deleted or built. A link to the source is right for both.
fn link_the_rest(fresh: &mut Folder, copy: &Path, source: &Path) {
    for entry in folder::entries(copy).filter(|entry| entry.file_name() != "node_modules") {
        let name = entry.file_name();
        let link = Node::Link(source.join(&name));
        if let Node::Folder(inner) = fresh.0.entry(name.clone()).or_insert(link) {
            link_the_rest(inner, &entry.path(), &source.join(name));
        }
    }
}

fn dependencies(manifest: &Value) -> impl Iterator<Item = (&str, &str)> {
    ["dependencies", "devDependencies", "optionalDependencies"]
        .into_iter()
        .filter_map(|table| manifest[table].as_object())
        .flatten()
        .filter_map(|(name, spec)| Some((name.as_str(), spec.as_str()?)))
}

/// `None` if the path leaves the repository.
fn joined(dir: &Path, path: &str) -> Option<PathBuf> {
    let mut joined = dir.to_owned();
    for part in Path::new(path).components() {
        match part {
            Component::Normal(name) => joined.push(name),
            Component::ParentDir if joined.pop() => {}
            Component::CurDir => {}
            _ => return None,
        }
    }
    Some(joined)
}

/// Where Node would find the package from `dir`, unless that is the source itself.
fn installed_copy(root: &Path, dir: &Path, name: &str) -> Option<PathBuf> {
    let real = dir.ancestors().find_map(|folder| {
        let place = root.join(folder).join("node_modules").join(name);
        place.canonicalize().ok()
    })?;
    let copy = real.strip_prefix(root).ok()?;
    let is_installed = copy.iter().any(|name| name == "node_modules");
    is_installed.then(|| copy.to_owned())
}
