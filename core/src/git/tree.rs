//! Reads, compares and edits trees.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix::bstr::{BStr, ByteSlice};
use gix::object::tree::diff::ChangeDetached;

use super::listing::check_name;
use super::{Listing, Mode, Object, Oid, Repo, git_error, store};
use crate::{Error, Result};

/// A file, link or submodule in a tree.
#[derive(Clone, Debug)]
pub struct Entry {
    pub path: PathBuf,
    pub object: Object,
}

/// One path that differs between two trees, with its exact bytes and no rename detection.
#[derive(Clone, Debug)]
pub struct Delta {
    pub path: PathBuf,
    pub old: Option<Object>,
    pub new: Option<Object>,
}

/// One file of a change, as people think of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    /// The path at head, or at base if the file was deleted.
    pub path: String,
    pub renamed_from: Option<String>,
    pub old: Option<Object>,
    pub new: Option<Object>,
}

impl FileChange {
    pub fn old_path(&self) -> &str {
        self.renamed_from.as_deref().unwrap_or(&self.path)
    }
}

impl Repo {
    pub fn empty_tree(&self) -> Oid {
        Oid(self.gix().object_hash().empty_tree())
    }

    /// What `tree` holds at `path`. Links are not followed.
    pub fn find(&self, tree: Oid, path: &str) -> Result<Option<Object>> {
        let mut found = Object {
            id: tree,
            mode: Mode::Folder,
        };
        for name in path.split('/') {
            if found.mode != Mode::Folder {
                return Ok(None);
            }
            let Some(inner) = self.listing(found.id)?.get(name) else {
                return Ok(None);
            };
            found = inner;
        }
        Ok(Some(found))
    }

    /// What the tree `folder` holds, which lies at `path`. Fails if git would refuse to check it
    /// out.
    pub fn children(&self, folder: Oid, path: &Path) -> Result<Arc<Listing>> {
        let listing = self.listing(folder)?;
        listing.check(path)?;
        Ok(listing)
    }

    /// Everything in `tree` but its folders, in git's order.
    pub fn entries(&self, tree: Oid) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        self.list(tree, Path::new(""), &mut entries)?;
        // Nearly in order already: git sorts a folder as if its name ended in `/`.
        entries.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Ok(entries)
    }

    fn list(&self, tree: Oid, folder: &Path, entries: &mut Vec<Entry>) -> Result<()> {
        for (name, object) in self.children(tree, folder)?.iter() {
            let path = joined(folder, name);
            if object.mode == Mode::Folder {
                self.list(object.id, &path, entries)?;
            } else {
                entries.push(Entry { path, object });
            }
        }
        Ok(())
    }

    /// What to remove and write to turn `old` into `new`. Unchanged folders are not opened.
    /// Every path stays inside the tree and out of `.git`, whatever a crafted tree says.
    pub fn deltas(&self, old: Oid, new: Oid) -> Result<Vec<Delta>> {
        let mut deltas = Vec::new();
        self.compare(Path::new(""), [Some(old), Some(new)], &mut deltas)?;
        deltas.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Ok(deltas)
    }

    /// `trees` are the old and the new `folder`, where there is one.
    fn compare(
        &self,
        folder: &Path,
        trees: [Option<Oid>; 2],
        deltas: &mut Vec<Delta>,
    ) -> Result<()> {
        let [old, new] = trees.map(|tree| tree.map_or(Ok(Arc::default()), |id| self.listing(id)));
        let listings = [old?, new?];
        let mut pairs: BTreeMap<&OsStr, [Option<Object>; 2]> = BTreeMap::new();
        for (side, listing) in listings.iter().enumerate() {
            for (name, object) in listing.iter() {
                pairs.entry(name).or_default()[side] = Some(object);
            }
        }
        let is_folder = |object: &Object| object.mode == Mode::Folder;
        for (name, sides) in pairs.into_iter().filter(|(_, [old, new])| old != new) {
            check_name(folder, name)?;
            let path = joined(folder, name);
            let inner = sides.map(|side| side.filter(is_folder).map(|object| object.id));
            if inner != [None, None] {
                self.compare(&path, inner, deltas)?;
            }
            let [old, new] = sides.map(|side| side.filter(|object| !is_folder(object)));
            if old.is_some() || new.is_some() {
                deltas.push(Delta { path, old, new });
            }
        }
        Ok(())
    }

    /// The files that differ, with renames found, sorted by path.
    pub fn diff(&self, old: Oid, new: Oid) -> Result<Vec<FileChange>> {
        let mut files = BTreeMap::new();
        for Delta { path, old, new } in self.deltas(old, new)? {
            if let Some(absent) = [old, new]
                .into_iter()
                .flatten()
                .find(|o| o.mode != Mode::Submodule && !self.has(o.id))
            {
                return Err(Error::MissingObject(absent.id.to_string()));
            }
            files.insert(
                path.clone(),
                FileChange {
                    path: path.to_string_lossy().into_owned(),
                    renamed_from: None,
                    old,
                    new,
                },
            );
        }
        if files.values().any(|file| file.new.is_none())
            && files.values().any(|file| file.old.is_none())
        {
            for (from, to) in self.renames(old, new)? {
                if files.contains_key(&to)
                    && let Some(source) = files.remove(&from)
                    && let Some(target) = files.get_mut(&to)
                {
                    target.renamed_from = Some(source.path);
                    target.old = source.old;
                }
            }
        }
        let mut files: Vec<_> = files.into_values().collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    /// `tree` with each path set to an object, or removed. The result is in the private store.
    pub fn edit_tree<P: AsRef<OsStr>>(
        &self,
        tree: Oid,
        edits: impl IntoIterator<Item = (P, Option<Object>)>,
    ) -> Result<Oid> {
        let mut edits: Vec<_> = edits.into_iter().collect();
        if edits.is_empty() {
            return Ok(tree);
        }
        // Removals go first: a file can give way to a folder of the same name, and the reverse.
        edits.sort_by_key(|(_, object)| object.is_some());
        let repo = self.gix();
        store::repairing(&repo, || write_edited(&repo, tree, &edits))
    }

    fn renames(&self, old: Oid, new: Oid) -> Result<Vec<(PathBuf, PathBuf)>> {
        let repo = self.gix();
        let old = repo.find_tree(old.0).map_err(git_error)?;
        let new = repo.find_tree(new.0).map_err(git_error)?;
        let index = repo
            .index_from_tree(&repo.empty_tree().id)
            .map_err(git_error)?;
        let attributes = repo
            .attributes_only(
                &index,
                gix::worktree::stack::state::attributes::Source::IdMapping,
            )
            .map_err(git_error)?;
        let mode = gix::diff::blob::pipeline::Mode::ToGit;
        let mut cache =
            gix::diff::resource_cache(&repo, mode, attributes.detach(), Default::default())
                .map_err(git_error)?;
        let mut renames = Vec::new();
        old.changes()
            .map_err(git_error)?
            .options(|options| {
                options
                    .track_path()
                    .track_rewrites(Some(Default::default()));
            })
            .for_each_to_obtain_tree_with_cache(&new, &mut cache, |change| {
                if let ChangeDetached::Rewrite {
                    source_location,
                    location,
                    ..
                } = change.detach()
                {
                    renames.push((
                        to_path(source_location.as_ref()),
                        to_path(location.as_ref()),
                    ));
                }
                Ok(std::ops::ControlFlow::Continue(()))
            })
            .map_err(git_error)?;
        Ok(renames)
    }
}

fn write_edited<P: AsRef<OsStr>>(
    repo: &gix::Repository,
    tree: Oid,
    edits: &[(P, Option<Object>)],
) -> Result<Oid> {
    let mut editor = repo.edit_tree(tree.0).map_err(git_error)?.detach();
    for (path, object) in edits {
        let names = path
            .as_ref()
            .as_encoded_bytes()
            .split_str("/")
            .map(BStr::new);
        match object {
            Some(object) => editor.upsert(names, object.mode.into(), object.id.0),
            None => editor.remove(names),
        }
        .map_err(git_error)?;
    }
    editor
        .write(|tree| store::write(repo, tree).map(|id| id.0))
        .map(Oid)
}

pub(super) fn to_path(bytes: &BStr) -> PathBuf {
    bytes.to_path_lossy().into_owned()
}

/// `Path::join` with one allocation in place of two, which shows in a tree of very many files.
fn joined(folder: &Path, name: &OsStr) -> PathBuf {
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + name.len());
    path.push(folder);
    path.push(name);
    path
}
