//! The files of a workspace: described in memory as a [`Folder`], then made so on disk with the
//! least work.

mod checkout;
mod git_dir;
mod history;
mod line_ends;
mod mirror;
mod mtimes;
mod revision;
mod slot;
mod sync;
mod whiteout;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub(crate) use checkout::Checkout;
pub(crate) use git_dir::GitDir;
pub(crate) use mirror::mirror;
use mtimes::MtimePolicy;
pub(crate) use revision::Revision;
use shipmoor_core::git::{Object, Oid};

#[derive(Clone, Default)]
pub(crate) struct Folder(pub(crate) BTreeMap<OsString, Node>);

#[derive(Clone)]
pub(crate) enum Node {
    Folder(Folder),
    /// A file or link of the revision. `source` numbers the repository that has it: submodules have
    /// their own.
    Tracked {
        object: Object,
        source: u16,
        crlf: bool,
    },
    /// A loose object in `.git/objects`, copied from the repository.
    GitObject(Oid),
    /// `.git/index` for the revision, whose tree this is.
    GitIndex(Oid),
    /// A file of the host's, with its times. `version` changes whenever it does.
    Copy {
        from: PathBuf,
        version: u64,
    },
    Made {
        bytes: Vec<u8>,
        executable: bool,
    },
    Link(PathBuf),
    /// Build output of this workspace's, left as it is.
    Spared,
}

impl Folder {
    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(OsStr::new(name))
    }

    pub(crate) fn get(&self, path: &Path) -> Option<&Node> {
        self.folder(path.parent()?)?.0.get(path.file_name()?)
    }

    /// The folder at `path`; this one, if that is empty.
    pub(crate) fn folder(&self, path: &Path) -> Option<&Self> {
        path.iter()
            .try_fold(self, |folder, name| match folder.0.get(name)? {
                Node::Folder(inner) => Some(inner),
                _ => None,
            })
    }

    /// Adds `node`, unless something is already at `path` or in the way of it.
    pub(crate) fn add(&mut self, path: &Path, node: Node) {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return;
        };
        let mut folder = self;
        for name in parent {
            // Not `entry`, which would copy the name of each folder for each of its files.
            if !folder.0.contains_key(name) {
                folder
                    .0
                    .insert(name.to_owned(), Node::Folder(Self::default()));
            }
            let Some(Node::Folder(inner)) = folder.0.get_mut(name) else {
                return;
            };
            folder = inner;
        }
        folder.0.entry(name.to_owned()).or_insert(node);
    }

    pub(crate) fn remove(&mut self, path: &Path) {
        let mut names = path.iter();
        let Some(first) = names.next() else { return };
        if names.as_path().as_os_str().is_empty() {
            self.0.remove(first);
        } else if let Some(Node::Folder(inner)) = self.0.get_mut(first) {
            inner.remove(names.as_path());
        }
    }

    /// Calls `visit` for everything beneath this folder but folders.
    pub(crate) fn each<'a>(&'a self, at: &mut PathBuf, visit: &mut impl FnMut(&Path, &'a Node)) {
        for (name, node) in &self.0 {
            at.push(name);
            match node {
                Node::Folder(inner) => inner.each(at, visit),
                _ => visit(at, node),
            }
            at.pop();
        }
    }
}

impl Node {
    fn text(text: impl Into<Vec<u8>>) -> Self {
        Self::Made {
            bytes: text.into(),
            executable: false,
        }
    }
}
