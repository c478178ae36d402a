//! Freezes the index or the working copy into a tree, so that every later step sees one exact content.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use gix::bstr::{BStr, ByteSlice};
use gix::dir::walk::EmissionMode;
use gix::filter::plumbing::pipeline::convert::ToGitOutcome;
use gix::index::entry::Flags;
use gix::objs::{Kind, Write, compute_stream_hash};
use gix::progress::Discard;
use gix::status::plumbing::index_as_worktree::traits::{FastEq, SubmoduleStatus};
use gix::status::plumbing::index_as_worktree::{Change, EntryStatus};
use gix::status::plumbing::index_as_worktree_with_renames::{Entry as Item, Recorder};

use super::history::commit_named;
use super::tree::to_path;
use super::{Mode, Object, Oid, Repo, git_error, store};
use crate::{Error, Result, dirs, files, limits, text};

type Edits = BTreeMap<PathBuf, Option<Object>>;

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
    /// An untracked file stays out if `base` ignores it, so editing `.gitignore` cannot expose `.env`.
    /// So do `outputs` and other files of ours.
    pub fn working_tree(&self, base: Oid, outputs: &[String]) -> Result<Oid> {
        store::repairing(&self.gix(), || self.write_working_tree(base, outputs))
    }

    fn write_working_tree(&self, base: Oid, outputs: &[String]) -> Result<Oid> {
        let repo = self.gix();
        let index = repo.index_or_empty().map_err(git_error)?;
        let staged = self.tree_of_index(&repo, &index)?;
        let mut untracked = UntrackedFilter {
            repo: self,
            ignores: self.ignores(base),
            outputs,
            folders: HashMap::new(),
        };

        let mut pipeline = None;
        let mut edits = Edits::new();
        let mut reports = Vec::new();
        for item in status(&repo, &index, self.root())? {
            let path = to_path(item.destination_rela_path());
            let mut tracked_mode = None;
            match &item {
                Item::Modification {
                    status: EntryStatus::NeedsUpdate(_),
                    ..
                } => continue,
                Item::Modification {
                    status: EntryStatus::Change(Change::Removed),
                    ..
                } => {
                    edits.insert(path, None);
                    continue;
                }
                Item::Modification {
                    status: EntryStatus::Change(Change::SubmoduleModification(id)),
                    ..
                } => {
                    edits.insert(
                        path,
                        Some(Object {
                            id: *id,
                            mode: Mode::Submodule,
                        }),
                    );
                    continue;
                }
                Item::Modification { entry, status, .. } => {
                    if matches!(
                        status,
                        EntryStatus::Change(Change::Modification {
                            executable_bit_changed: false,
                            ..
                        })
                    ) {
                        let tracked = entry
                            .mode
                            .to_tree_entry_mode()
                            .map(|mode| Object::new(entry.id, mode));
                        if tracked.is_some_and(|pointer| self.is_lfs_pointer_to(pointer, &path)) {
                            continue;
                        }
                        // Where `core.fileMode` is off, the disk's executable bit means nothing.
                        tracked_mode = tracked.map(|object| object.mode);
                    }
                }
                Item::DirectoryContents { entry, .. } => {
                    let is_file = matches!(
                        entry.disk_kind,
                        Some(gix::dir::entry::Kind::File | gix::dir::entry::Kind::Symlink)
                    );
                    if !is_file
                        || entry.status != gix::dir::entry::Status::Untracked
                        || !untracked.includes(&path)?
                    {
                        continue;
                    }
                    if looks_like_our_output(&self.root().join(&path)) {
                        reports.push(path.clone());
                    }
                }
                Item::Rewrite { .. } => {}
            }
            let pipeline = match &mut pipeline {
                Some(pipeline) => pipeline,
                None => pipeline.insert(self.pipeline(&repo, &index)?),
            };
            let object = match self.store_if_large(pipeline, &index, &path)? {
                Some(object) => Some(object),
                None => pipeline
                    .worktree_file_to_object(item.destination_rela_path(), &index)
                    .map_err(git_error)?
                    .map(|(id, kind, _)| Object::new(id, kind)),
            };
            if let Some(object) = object {
                store::check(&repo, object.id)?;
            }
            edits.insert(
                path,
                object.map(|object| Object {
                    mode: tracked_mode.unwrap_or(object.mode),
                    ..object
                }),
            );
        }
        self.leave_out_reports(&mut edits, &reports)?;
        self.add_submodule_edits(&index, &mut edits)?;
        self.edit_tree(staged, edits)
    }

    /// Takes the reports of earlier runs out of `edits`. A file that only looks like one stays if it
    /// lies among test data, or if another edited file names it or its folder.
    fn leave_out_reports(&self, edits: &mut Edits, reports: &[PathBuf]) -> Result<()> {
        const DATA_FOLDERS: [&str; 6] = ["test", "spec", "fixture", "snapshot", "data", "resource"];
        if reports.is_empty() {
            return Ok(());
        }
        let mut texts = Vec::new();
        for (path, object) in edits.iter().filter(|(path, _)| !reports.contains(path)) {
            // An ignore file or a workflow names a report without reading it.
            if let Some(object) = object.filter(|_| !path.to_string_lossy().starts_with('.')) {
                texts.extend(self.content(object)?.text());
            }
        }
        for report in reports {
            let name = report.file_name().unwrap_or_default().to_string_lossy();
            let folder = report.parent().unwrap_or(report).to_string_lossy();
            let is_named = |text: &String| {
                let names_folder = ['/', '"', '\'']
                    .iter()
                    .any(|end| !folder.is_empty() && text.contains(&format!("{folder}{end}")));
                names_folder || text.contains(&*name)
            };
            let is_data = DATA_FOLDERS.iter().any(|word| folder.contains(word));
            if !is_data && !texts.iter().any(is_named) {
                edits.remove(report);
            }
        }
        Ok(())
    }

    /// Points each submodule that has uncommitted edits at a private commit of them.
    fn add_submodule_edits(&self, index: &gix::index::State, edits: &mut Edits) -> Result<()> {
        for entry in index.entries() {
            if !entry.mode.is_submodule() {
                continue;
            }
            let path = to_path(entry.path(index));
            let live = self.root().join(&path);
            let is_real = live.canonicalize().is_ok_and(|real| real == live);
            if !is_real || !live.join(".git").exists() {
                continue;
            }
            if let Some(id) = Self::discover(&live)?.commit_of_edits()? {
                let mode = Mode::Submodule;
                edits.insert(path, Some(Object { id, mode }));
            }
        }
        Ok(())
    }

    /// `None` if the working copy is HEAD. The commit has no date, so equal edits give equal ids.
    fn commit_of_edits(&self) -> Result<Option<Oid>> {
        let Some(head) = self.head() else {
            return Ok(None);
        };
        let committed = self.commit(head)?.tree;
        let tree = self.working_tree(committed, &[])?;
        if tree == committed {
            return Ok(None);
        }
        let person = "nobody <nobody@localhost> 946684800 +0000";
        let text = format!(
            "tree {tree}\nparent {head}\nauthor {person}\ncommitter {person}\n\nUncommitted changes\n"
        );
        let written = self.gix().objects.write_buf(Kind::Commit, text.as_bytes());
        Ok(Some(Oid(written.map_err(git_error)?)))
    }

    /// Streams a large file into the store, which gix would first read whole. `None` for any other file.
    fn store_if_large(
        &self,
        pipeline: &mut gix::filter::Pipeline<'_>,
        index: &gix::index::State,
        path: &Path,
    ) -> Result<Option<Object>> {
        let live = self.root().join(path);
        let is_large =
            |meta: &fs::Metadata| meta.is_file() && meta.len() > limits::SOURCE_FILE_BYTES;
        let Some(meta) = live.symlink_metadata().ok().filter(is_large) else {
            return Ok(None);
        };
        let unreadable = |source| Error::Unreadable {
            path: live.clone(),
            source,
        };
        let open = || {
            File::open(&live)
                .map(|file| file.take(meta.len()))
                .map_err(unreadable)
        };
        let repo = self.gix();
        let id = match pipeline
            .convert_to_git(open()?, path, index)
            .map_err(git_error)?
        {
            ToGitOutcome::Unchanged(mut file) => {
                let (hash, never) = (repo.object_hash(), AtomicBool::new(false));
                let id = compute_stream_hash(
                    hash,
                    Kind::Blob,
                    &mut file,
                    meta.len(),
                    &mut Discard,
                    &never,
                )
                .map_err(git_error)?;
                if repo.has_object(id) {
                    id
                } else {
                    repo.objects
                        .write_stream(Kind::Blob, meta.len(), &mut open()?)
                        .map_err(git_error)?
                }
            }
            ToGitOutcome::Buffer(converted) => {
                repo.write_blob(converted).map_err(git_error)?.detach()
            }
            ToGitOutcome::Process(_) => return Ok(None),
        };
        let mode = if meta.mode() & 0o100 != 0 {
            Mode::Executable
        } else {
            Mode::File
        };
        Ok(Some(Object { id: Oid(id), mode }))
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
        // Git keeps the id of the last tree that it wrote, and drops the count when an entry changes.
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

/// How the working copy differs from the index. gix's own `status` reads HEAD, which fails with reftable
/// refs; obeys `status.showUntrackedFiles`; and enters submodules with their filters on.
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

/// Gives the commit that a submodule has checked out, if the index names another.
#[derive(Clone)]
struct MovedSubmodules<'a> {
    root: &'a Path,
}

impl SubmoduleStatus for MovedSubmodules<'_> {
    type Output = Oid;

    fn status(&mut self, entry: &gix::index::Entry, path: &BStr) -> gix::Result<Option<Oid>> {
        let submodule = gix::open_opts(
            self.root.join(to_path(path)),
            gix::open::Options::isolated(),
        )
        .ok();
        Ok(submodule
            .and_then(|submodule| commit_named(&submodule, "HEAD"))
            .filter(|head| head.0 != entry.id))
    }
}

/// Decides which untracked files belong to the change.
struct UntrackedFilter<'a> {
    repo: &'a Repo,
    ignores: super::Ignores,
    outputs: &'a [String],
    /// Whether each folder seen so far was made by a tool.
    folders: HashMap<PathBuf, bool>,
}

impl UntrackedFilter<'_> {
    fn includes(&mut self, path: &Path) -> Result<bool> {
        let root = self.repo.root();
        for folder in path
            .ancestors()
            .skip(1)
            .filter(|folder| !folder.as_os_str().is_empty())
        {
            let made_by_a_tool = self.folders.entry(folder.to_owned()).or_insert_with(|| {
                let folder = root.join(folder);
                files::is_dependency_folder(&folder)
                    || dirs::cache().is_ok_and(|cache| cache == folder)
            });
            if *made_by_a_tool {
                return Ok(false);
            }
        }
        let is_ours = self.outputs.iter().any(|output| Path::new(output) == path);
        Ok(!is_ours && !self.ignores.hides(path, false)?)
    }
}

/// Each of our formats names itself near its start.
fn looks_like_our_output(path: &Path) -> bool {
    const MARKS: [&str; 4] = [
        "\"schema_version\": \"shipmoor.",
        "\"name\": \"shipmoor\",",
        "<!-- shipmoor",
        "\"payloadType\": \"application/vnd.in-toto+json\"",
    ];
    if path.is_symlink() {
        return false;
    }
    let mut start = Vec::new();
    if File::open(path)
        .and_then(|file| file.take(512).read_to_end(&mut start))
        .is_err()
    {
        return false;
    }
    let start = text::decode(&start);
    let is_sarif = start.contains("sarif");
    start.starts_with(['{', '<'])
        && MARKS
            .iter()
            .any(|mark| start.contains(mark) && (is_sarif || !mark.starts_with("\"name")))
}
