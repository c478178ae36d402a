//! What the sandbox needs to give a revision a `.git` that holds nothing else.

use std::path::{Path, PathBuf};

use gix::objs::Write;

use super::store::load;
use super::{Mode, Oid, Repo, git_error};
use crate::Result;

/// A ref under `refs/tags`.
#[derive(Clone, Debug)]
pub struct Tag {
    /// The ref's full name.
    pub name: Vec<u8>,
    pub id: Oid,
    /// Whether `id` is a tag object, and not the commit itself.
    pub is_annotated: bool,
}

impl Repo {
    /// The tags whose commits `is_wanted` accepts. Those that cannot be read are left out.
    pub fn tags(&self, is_wanted: impl Fn(Oid) -> bool) -> Vec<Tag> {
        let repo = self.gix();
        let Ok(references) = repo.references() else {
            return Vec::new();
        };
        let tag_of = |reference: gix::Reference<'_>| {
            let id = Oid(reference.try_id()?.detach());
            let reference = reference.detach();
            // Reading an object is the slow way, and `packed-refs` has done it for most tags.
            let commit = match reference.peeled {
                Some(peeled) => Oid(peeled),
                None if is_wanted(id) => id,
                None => Oid(repo.find_object(id.0).ok()?.peel_tags_to_end().ok()?.id),
            };
            is_wanted(commit).then(|| Tag {
                name: reference.name.as_bstr().to_vec(),
                id,
                is_annotated: commit != id,
            })
        };
        let tags = references.tags().into_iter().flatten().flatten();
        tags.filter_map(tag_of).collect()
    }

    /// The trees and blobs of `new` that `old` lacks at the same path, with that path.
    pub fn objects_added(&self, old: Oid, new: Oid) -> Result<Vec<(PathBuf, Oid)>> {
        let mut added = Vec::new();
        let mut pending = vec![(PathBuf::new(), old, new)];
        while let Some((folder, old, new)) = pending.pop() {
            let before = self.listing(old)?;
            for (name, object) in self.listing(new)?.iter() {
                let path = || folder.join(name);
                let earlier = before.get(name);
                match object.mode {
                    _ if earlier == Some(object) => {}
                    Mode::Submodule => {}
                    Mode::Folder => {
                        let earlier = earlier.filter(|it| it.mode == Mode::Folder);
                        let earlier = earlier.map_or_else(|| self.empty_tree(), |it| it.id);
                        pending.push((path(), earlier, object.id));
                    }
                    Mode::File | Mode::Executable | Mode::Link => added.push((path(), object.id)),
                }
            }
            added.push((folder, new));
        }
        Ok(added)
    }

    /// Writes the object `id` to the loose store in the folder `objects`.
    pub fn copy_object(&self, id: Oid, objects: &Path) -> Result<()> {
        let repo = self.gix();
        let object = load(&repo, id)?;
        gix::odb::loose::Store::at(objects, repo.object_hash())
            .write_buf(object.kind, &object.data)
            .map(drop)
            .map_err(git_error)
    }
}
