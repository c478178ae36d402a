//! Reads, compares and edits trees.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix::bstr::{BStr, BString, ByteSlice};
use gix::object::tree::diff::ChangeDetached;

use super::repo::load;
use super::{Mode, Object, Oid, Repo, git_error, store};
use crate::{Error, Result};

/// What one folder holds, by name.
pub(super) type Listing = HashMap<Vec<u8>, Object>;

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
            let Some(inner) = self.listing(found.id)?.get(name.as_bytes()).copied() else {
                return Ok(None);
            };
            found = inner;
        }
        Ok(Some(found))
    }

    /// Read once, because a path may be looked up for each of very many tests.
    pub(super) fn listing(&self, folder: Oid) -> Result<Arc<Listing>> {
        if let Some(listing) = self.listings().get(&folder) {
            return Ok(Arc::clone(listing));
        }
        let mut listing = Listing::new();
        for entry in load(&self.gix(), folder)?
            .try_into_tree()
            .map_err(git_error)?
            .iter()
        {
            let entry = entry.map_err(git_error)?;
            listing
                .entry(entry.filename().to_vec())
                .or_insert(Object::new(entry.object_id(), entry.mode()));
        }
        Ok(Arc::clone(
            self.listings().entry(folder).or_insert(Arc::new(listing)),
        ))
    }

    /// Everything in `tree` but its folders, in git's order.
    pub fn entries(&self, tree: Oid) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        list(&self.gix(), &mut Vec::new(), tree, &mut entries)?;
        // One pass, unless a tree was not written in git's order.
        entries.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Ok(entries)
    }

    /// What to remove and write to turn `old` into `new`. Unchanged folders are not opened.
    /// Every path stays inside the tree and out of `.git`, whatever a crafted tree says.
    pub fn deltas(&self, old: Oid, new: Oid) -> Result<Vec<Delta>> {
        let mut deltas = Vec::new();
        compare(
            &self.gix(),
            Path::new(""),
            Some(old),
            Some(new),
            &mut deltas,
        )?;
        deltas.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Ok(deltas)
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

/// `path` is that of the folder `tree`, with a `/` at its end unless it is the root.
fn list(
    repo: &gix::Repository,
    path: &mut Vec<u8>,
    tree: Oid,
    entries: &mut Vec<Entry>,
) -> Result<()> {
    let tree = load(repo, tree)?.try_into_tree().map_err(git_error)?;
    let tree = tree.decode().map_err(git_error)?;
    let folder_length = path.len();
    let mut names = HashSet::with_capacity(tree.entries.len());
    for entry in &tree.entries {
        path.truncate(folder_length);
        path.extend_from_slice(entry.filename);
        if is_hostile(entry.filename) || path.len() > LONGEST_PATH || !names.insert(entry.filename)
        {
            return Err(refusal(&to_path(path.as_bstr())));
        }
        let object = Object::new(entry.oid, entry.mode);
        if object.mode == Mode::Folder {
            path.push(b'/');
            list(repo, path, object.id, entries)?;
        } else {
            let path = to_path(path.as_bstr());
            entries.push(Entry { path, object });
        }
    }
    Ok(())
}

fn is_hostile(name: &[u8]) -> bool {
    matches!(name, b"" | b"." | b"..") || name.eq_ignore_ascii_case(b".git") || name.contains(&b'/')
}

fn refusal(path: &Path) -> Error {
    Error::Invalid {
        name: format!("the path {}", path.display()),
        reason: "git would refuse to check it out".to_owned(),
    }
}

fn compare(
    repo: &gix::Repository,
    folder: &Path,
    old: Option<Oid>,
    new: Option<Oid>,
    deltas: &mut Vec<Delta>,
) -> Result<()> {
    let mut pairs: BTreeMap<BString, [Option<Object>; 2]> = BTreeMap::new();
    for (side, id) in [old, new].into_iter().enumerate() {
        let Some(id) = id else { continue };
        for entry in load(repo, id)?.try_into_tree().map_err(git_error)?.iter() {
            let entry = entry.map_err(git_error)?;
            pairs.entry(entry.filename().to_owned()).or_default()[side] =
                Some(Object::new(entry.object_id(), entry.mode()));
        }
    }
    for (name, sides) in pairs.into_iter().filter(|(_, [old, new])| old != new) {
        let path = folder.join(to_path(name.as_ref()));
        if is_hostile(&name) || path.as_os_str().len() > LONGEST_PATH {
            return Err(refusal(&path));
        }
        let [old, new] = sides.map(|side| {
            side.filter(|object| object.mode == Mode::Folder)
                .map(|object| object.id)
        });
        if old.is_some() || new.is_some() {
            compare(repo, &path, old, new, deltas)?;
        }
        let [old, new] = sides.map(|side| side.filter(|object| object.mode != Mode::Folder));
        if old.is_some() || new.is_some() {
            deltas.push(Delta { path, old, new });
        }
    }
    Ok(())
}

/// Linux's `PATH_MAX`. It also bounds the depth of recursion.
const LONGEST_PATH: usize = 4096;
