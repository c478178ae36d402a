//! Freezes the index or the working copy into a tree, so that every later step sees one exact
//! content.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use gix::bstr::{BStr, ByteSlice};
use gix::dir::walk::EmissionMode;
use gix::index::entry::Flags;
use gix::progress::Discard;
use gix::status::plumbing::index_as_worktree::traits::FastEq;
use gix::status::plumbing::index_as_worktree::{Change, EntryStatus};
use gix::status::plumbing::index_as_worktree_with_renames::{Entry as Item, Recorder};

use super::submodules::MovedSubmodules;
use super::tree::to_path;
use super::untracked::UntrackedFilter;
use super::{Mode, Object, Oid, Repo, git_error, store};
use crate::{Error, Result};

/// For each path that differs from the index: what it is now, if anything.
pub(super) type Edits = BTreeMap<PathBuf, Option<Object>>;

/// What one finding of `git status` means for the tree.
enum Action {
    Keep,
    Set(Option<Object>),
    /// Store the file as it is on disk, with this mode in place of its own.
    Store(Option<Mode>),
}

impl Repo {
    /// The tree that `git commit` would record now.
    pub fn index_tree(&self) -> Result<Oid> {
        let repo = self.gix();
        let index = repo.index_or_empty().map_err(git_error)?;
        if let Some(entry) = index.entries().iter().find(|entry| entry.stage_raw() != 0) {
            return Err(Error::Conflicted(entry.path(&index).to_string()));
        }
        self.tree_of_index(&repo, &index)
    }

    /// The working copy as a tree, untracked files included.
    ///
    /// An untracked file stays out if `base` ignores it, so editing `.gitignore` cannot expose
    /// `.env`. So do `outputs` and other files of ours.
    pub fn working_tree(&self, base: Oid, outputs: &[String]) -> Result<Oid> {
        store::repairing(&self.gix(), || self.write_working_tree(base, outputs))
    }

    fn write_working_tree(&self, base: Oid, outputs: &[String]) -> Result<Oid> {
        let repo = self.gix();
        let index = repo.index_or_empty().map_err(git_error)?;
        let staged = self.tree_of_index(&repo, &index)?;
        let mut untracked = UntrackedFilter::new(self, base, outputs);
        let mut pipeline = None;
        let mut edits = Edits::new();
        for item in status(&repo, &index, self.root())? {
            let path = to_path(item.destination_rela_path());
            let object = match self.action_for(&item, &path, &mut untracked)? {
                Action::Keep => continue,
                Action::Set(object) => object,
                Action::Store(mode) => {
                    let pipeline = match &mut pipeline {
                        Some(pipeline) => pipeline,
                        None => pipeline.insert(self.pipeline(&repo, &index)?),
                    };
                    let stored = self.store_file(pipeline, &index, item.destination_rela_path())?;
                    stored.map(|object| Object {
                        mode: mode.unwrap_or(object.mode),
                        ..object
                    })
                }
            };
            edits.insert(path, object);
        }
        untracked.leave_out_reports(&mut edits)?;
        self.add_submodule_edits(&index, &mut edits)?;
        self.edit_tree(staged, edits)
    }

    fn action_for(
        &self,
        item: &Item<'_, (), Oid>,
        path: &Path,
        untracked: &mut UntrackedFilter<'_>,
    ) -> Result<Action> {
        use gix::dir::entry::{Kind, Status};
        let (entry, change) = match item {
            Item::Modification { entry, status, .. } => match status {
                EntryStatus::NeedsUpdate(_) => return Ok(Action::Keep),
                EntryStatus::Change(change) => (entry, change),
                _ => return Ok(Action::Store(None)),
            },
            Item::DirectoryContents { entry, .. } => {
                let is_new_file = matches!(entry.disk_kind, Some(Kind::File | Kind::Symlink))
                    && entry.status == Status::Untracked;
                if is_new_file && untracked.includes(path)? {
                    return Ok(Action::Store(None));
                }
                return Ok(Action::Keep);
            }
            Item::Rewrite { .. } => return Ok(Action::Store(None)),
        };
        Ok(match change {
            Change::Removed => Action::Set(None),
            Change::SubmoduleModification(id) => Action::Set(Some(Object {
                id: *id,
                mode: Mode::Submodule,
            })),
            Change::Modification {
                executable_bit_changed: false,
                ..
            } => {
                let mode = entry.mode.to_tree_entry_mode();
                match mode.map(|mode| Object::new(entry.id, mode)) {
                    Some(tracked) if self.is_lfs_pointer_to(tracked, path) => Action::Keep,
                    // Where `core.fileMode` is off, the disk's executable bit means nothing.
                    tracked => Action::Store(tracked.map(|object| object.mode)),
                }
            }
            _ => Action::Store(None),
        })
    }

    /// Stores the working copy's file as `git add` would. `None` if it has gone.
    fn store_file(
        &self,
        pipeline: &mut gix::filter::Pipeline<'_>,
        index: &gix::index::State,
        path: &BStr,
    ) -> Result<Option<Object>> {
        if let Some(object) = self.store_if_large(pipeline, index, &to_path(path))? {
            return Ok(Some(object));
        }
        let stored = pipeline.worktree_file_to_object(path, index);
        let object = (stored.map_err(git_error)?).map(|(id, kind, _)| Object::new(id, kind));
        if let Some(object) = object {
            store::check(&self.gix(), object.id)?;
        }
        Ok(object)
    }

    fn pipeline<'r>(
        &self,
        repo: &'r gix::Repository,
        index: &gix::index::State,
    ) -> Result<gix::filter::Pipeline<'r>> {
        let source = gix::worktree::stack::state::attributes::Source::WorktreeThenIdMapping;
        let attributes = repo.attributes_only(index, source).map_err(git_error)?;
        gix::filter::Pipeline::new(repo, attributes.detach()).map_err(git_error)
    }

    fn tree_of_index(&self, repo: &gix::Repository, index: &gix::worktree::Index) -> Result<Oid> {
        // Git keeps the id of the last tree that it wrote, and drops the count when an entry
        // changes.
        if let Some(cached) = index
            .tree()
            .filter(|tree| tree.num_entries.is_some() && repo.has_object(tree.id))
        {
            return Ok(Oid(cached.id));
        }
        // A sparse index holds a folder outside the checkout as one entry, which names its tree.
        let staged = index
            .entries()
            .iter()
            .filter(|entry| !entry.flags.contains(Flags::INTENT_TO_ADD));
        let entries = staged.filter_map(|entry| {
            let path = to_path(entry.path(index).trim_end_with(|c| c == '/').as_bstr());
            Some((
                path,
                Some(Object::new(entry.id, entry.mode.to_tree_entry_mode()?)),
            ))
        });
        self.edit_tree(self.empty_tree(), entries)
    }

    /// With the LFS filter off, a file that was only touched would look changed.
    fn is_lfs_pointer_to(&self, pointer: Object, path: &Path) -> bool {
        let digest = || {
            let is_small = pointer.mode != Mode::Submodule && self.size(pointer.id).ok()? < 1024;
            let text = String::from_utf8(is_small.then(|| self.blob(pointer.id).ok())??).ok()?;
            Some(
                text.strip_prefix("version https://git-lfs")?
                    .split("oid sha256:")
                    .nth(1)?
                    .get(..64)?
                    .to_owned(),
            )
        };
        digest().is_some_and(|wanted| {
            fs::read(self.root().join(path)).is_ok_and(|bytes| crate::digest::hex(bytes) == wanted)
        })
    }
}

/// How the working copy differs from the index. gix's own `status` reads HEAD, which fails with
/// reftable refs; obeys `status.showUntrackedFiles`; and enters submodules with their filters on.
fn status<'i>(
    repo: &gix::Repository,
    index: &'i gix::index::State,
    root: &Path,
) -> Result<Vec<Item<'i, (), Oid>>> {
    let walk = repo
        .dirwalk_options()
        .map_err(git_error)?
        .emit_untracked(EmissionMode::Matching);
    let mut recorder = Recorder {
        records: Vec::new(),
    };
    repo.index_worktree_status(
        index,
        None::<&BStr>,
        &mut recorder,
        FastEq,
        MovedSubmodules { root },
        &mut Discard,
        &AtomicBool::new(false),
        gix::status::index_worktree::Options {
            dirwalk_options: Some(walk),
            ..Default::default()
        },
    )
    .map_err(git_error)?;
    Ok(recorder.records)
}
