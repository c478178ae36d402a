//! A set of files to read: a git tree, or a folder on disk. Nothing outside the set can be read
//! through it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::git::{Mode, Oid, Repo};
use crate::{Error, Result, limits, text};

/// What reading a file as source gave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Text(String),
    Binary,
    TooLarge,
    Link,
    Submodule,
    Missing,
}

impl Content {
    /// `None` for anything but a text file within the limit.
    pub fn text(self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The text, or why there is none, in words for a report.
    pub fn text_or_reason(self) -> Result<String, &'static str> {
        match self {
            Self::Text(text) => Ok(text),
            Self::Binary => Err("binary file"),
            Self::TooLarge => Err("larger than the limit of 5 MiB"),
            Self::Link => Err("symbolic link"),
            Self::Submodule => Err("submodule pointer"),
            Self::Missing => Err("no such file"),
        }
    }

    pub(crate) fn of(bytes: &[u8]) -> Self {
        if text::is_binary(bytes) {
            Self::Binary
        } else {
            Self::Text(text::decode(bytes).into_owned())
        }
    }
}

/// Paths are relative to [`Files::root`] and use `/`.
#[derive(Clone)]
pub enum Files {
    Tree {
        repo: Repo,
        tree: Oid,
    },
    Disk {
        root: PathBuf,
        paths: Arc<BTreeSet<String>>,
    },
}

impl Files {
    /// The files beneath `root` that no ignore rule hides, less dependency folders.
    pub fn on_disk(root: &Path) -> Result<Self> {
        let mut paths = BTreeSet::new();
        let walk = ignore::WalkBuilder::new(root)
            .hidden(false)
            .ignore(false)
            .require_git(false)
            .parents(false)
            .filter_entry(|entry| {
                let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
                entry.file_name() != ".git" && !(is_folder && is_dependency_folder(entry.path()))
            })
            .build();
        for entry in walk {
            let entry = entry.map_err(|error| Error::Unreadable {
                path: root.to_owned(),
                source: std::io::Error::other(error),
            })?;
            if entry
                .file_type()
                .is_some_and(|kind| kind.is_file() || kind.is_symlink())
                && let Ok(path) = entry.path().strip_prefix(root)
            {
                paths.insert(path.to_string_lossy().into_owned());
            }
        }
        Ok(Self::Disk {
            root: root.to_owned(),
            paths: Arc::new(paths),
        })
    }

    /// The top of the work tree or folder.
    pub fn root(&self) -> &Path {
        match self {
            Self::Tree { repo, .. } => repo.root(),
            Self::Disk { root, .. } => root,
        }
    }

    /// Every path, sorted.
    pub fn paths(&self) -> Result<Vec<String>> {
        match self {
            Self::Tree { repo, tree } => Ok(repo
                .entries(*tree)?
                .into_iter()
                .map(|entry| entry.path.to_string_lossy().into_owned())
                .collect()),
            Self::Disk { paths, .. } => Ok(paths.iter().cloned().collect()),
        }
    }

    /// Whether `path` is a file of the set, or a folder that holds one.
    pub fn contains(&self, path: &str) -> Result<bool> {
        match self {
            Self::Tree { repo, tree } => Ok(repo.find(*tree, path)?.is_some()),
            Self::Disk { paths, .. } => {
                let folder = format!("{path}/");
                let has_child = paths
                    .range(folder.clone()..)
                    .next()
                    .is_some_and(|next| next.starts_with(&folder));
                Ok(has_child || paths.contains(path))
            }
        }
    }

    /// A path outside the set is `Missing`, and a link is never followed.
    pub fn read(&self, path: &str) -> Result<Content> {
        match self {
            Self::Tree { repo, tree } => match repo.find(*tree, path)? {
                Some(object) if object.mode != Mode::Folder => repo.content(object),
                _ => Ok(Content::Missing),
            },
            Self::Disk { paths, .. } if !paths.contains(path) => Ok(Content::Missing),
            Self::Disk { root, .. } => {
                let path = root.join(path);
                let unreadable = |source| Error::Unreadable {
                    path: path.clone(),
                    source,
                };
                match fs::symlink_metadata(&path) {
                    Err(_) => Ok(Content::Missing),
                    Ok(meta) if !meta.is_file() => Ok(Content::Link),
                    Ok(meta) if meta.len() > limits::SOURCE_FILE_BYTES => Ok(Content::TooLarge),
                    Ok(_) => Ok(Content::of(&fs::read(&path).map_err(unreadable)?)),
                }
            }
        }
    }
}

/// Whether a tool made this folder for installed packages, build output or its cache. Such a folder
/// is no part of a change even where `.gitignore` forgets it.
pub fn is_dependency_folder(folder: &Path) -> bool {
    folder
        .file_name()
        .is_some_and(|name| name == "node_modules" || name == "__pycache__")
        || ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"]
            .iter()
            .any(|marker| folder.join(marker).exists())
}

/// Whether `path` is `folder` or lies beneath it. The empty folder is the root.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path
            .strip_prefix(folder)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// `path` beneath `folder`, where the empty folder is the root.
pub fn join(folder: &str, path: &str) -> String {
    match (folder, path) {
        ("", path) | (path, "") => path.to_owned(),
        _ => format!("{folder}/{path}"),
    }
}

/// The way from `folder` to `path`, which are both from the root. It is empty if they are the same.
pub fn relative(folder: &str, path: &str) -> String {
    let [from, to] = [folder, path].map(|it| Vec::from_iter(it.split_terminator('/')));
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let up = from[shared..].iter().map(|_| "..");
    Vec::from_iter(up.chain(to[shared..].iter().copied())).join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_path_goes_up_only_as_far_as_it_must() {
        assert_eq!(relative("apps/web", "apps/api/src"), "../api/src");
        assert_eq!(relative("apps/web", ""), "../..");
        assert_eq!(relative("", "apps"), "apps");
        assert_eq!(relative("apps", "apps"), "");
    }
}
