//! Makes a folder on disk hold exactly what a [`Folder`] describes, whatever it held before.
//!
//! Each file that we write gets a stamp: a hash of its path, what it should hold, and its inode,
//! size and times. A file whose stamp is known is left alone. A change by a command, a crash or
//! anything else moves the file's ctime and so changes its stamp: the copy is never trusted, and
//! costs one `stat` a file to check.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;
use shipmoor_core::git::Mode;

use super::revision::Content;
use super::{Folder, MtimePolicy, Node, Revision, git_dir};
use crate::error::Step;
use crate::{Result, folder};

pub(super) struct Updater<'a> {
    top: &'a Path,
    revision: &'a Revision,
    mtimes: &'a MtimePolicy,
    /// Sorted.
    known: &'a [u64],
}

/// A folder that exists, by its path from the top, and what it is to hold.
type Pending<'a> = (PathBuf, &'a Folder);

/// Fewer folders than this are not worth waking another thread for.
const FOLDERS_A_THREAD: usize = 8;

impl<'a> Updater<'a> {
    /// Gives the stamps of what `top` then holds, sorted, as the `known` ones are.
    pub(super) fn run(
        top: &'a Path,
        wanted: &Folder,
        revision: &'a Revision,
        mtimes: &'a MtimePolicy,
        known: &'a [u64],
    ) -> Result<Vec<u64>> {
        let updater = Self {
            top,
            revision,
            mtimes,
            known,
        };
        make_folder(top, fs::symlink_metadata(top).ok())?;
        let mut level = vec![(PathBuf::new(), wanted)];
        let mut stamps = Vec::new();
        while !level.is_empty() {
            let folders = level.par_drain(..).with_min_len(FOLDERS_A_THREAD);
            let filled: Vec<_> = folders
                .map(|folder| updater.folder(folder))
                .collect::<Result<_>>()?;
            for (of_files, inner) in filled {
                stamps.extend(of_files);
                level.extend(inner);
            }
        }
        stamps.sort_unstable();
        Ok(stamps)
    }

    /// Gives the stamps of the folder's own files, and the folders in it, which are yet to be
    /// filled.
    fn folder<'w>(&self, (mut path, wanted): Pending<'w>) -> Result<(Vec<u64>, Vec<Pending<'w>>)> {
        let place = self.top.join(&path);
        let mut present = BTreeMap::new();
        for entry in fs::read_dir(&place)? {
            let entry = entry?;
            match wanted.0.get_key_value(&entry.file_name()) {
                Some((name, _)) => drop(present.insert(name, entry.metadata()?)),
                None => folder::remove(&entry.path())?,
            }
        }
        let mut stamps = Vec::new();
        let mut pending = Vec::new();
        for (name, node) in &wanted.0 {
            path.push(name);
            match node {
                Node::Spared => {}
                Node::Folder(inner) => {
                    make_folder(&place.join(name), present.remove(name))?;
                    pending.push((path.clone(), inner));
                }
                _ => stamps.extend(self.file(&path, node, present.remove(name))?),
            }
            path.pop();
        }
        // Only the revision's own folders are watched by a build.
        if matches!(self.revision.files.get(&path), Some(Node::Folder(_)))
            && let Some(time) = self.mtimes.of_folder(&path, self.revision.root(), wanted)
        {
            File::open(&place)?.set_modified(time)?;
        }
        Ok((stamps, pending))
    }

    /// Gives the file's stamp, unless it must be written again next time.
    fn file(&self, path: &Path, node: &Node, found: Option<Metadata>) -> Result<Option<u64>> {
        let place = || self.top.join(path);
        let found = found.map(|meta| (stamp(path, node, &meta), meta));
        let (stamped, meta) = match found {
            Some((stamped, meta)) if self.known.binary_search(&stamped).is_ok() => (stamped, meta),
            _ => {
                let place = place();
                folder::remove(&place)?;
                if !self.write(path, &place, node)? {
                    return Ok(None);
                }
                let meta = fs::symlink_metadata(&place)?;
                (stamp(path, node, &meta), meta)
            }
        };
        if matches!(node, Node::Tracked { .. })
            && meta.is_file()
            && let Some(time) = self
                .mtimes
                .of_file(path, self.revision.root(), self.top, &meta)
            && time != meta.modified()?
        {
            let file = File::open(place())?;
            file.set_modified(time)?;
            return Ok(Some(stamp(path, node, &file.metadata()?)));
        }
        Ok(Some(stamped))
    }

    /// Says whether what was written is final.
    fn write(&self, path: &Path, place: &Path, node: &Node) -> Result<bool> {
        let now = SystemTime::now();
        let mut is_final = true;
        let written = match node {
            Node::Tracked {
                object,
                source,
                crlf,
            } => {
                let executable = object.mode == Mode::Executable;
                match self.revision.content(path, *object, *source, *crlf)? {
                    Content::Bytes(target) if object.mode == Mode::Link => {
                        symlink(OsString::from_vec(target), place)
                    }
                    Content::Bytes(bytes) => {
                        create(place, executable, now, |file| file.write_all(&bytes))
                    }
                    Content::Large(from) => create(place, executable, now, |file| {
                        copy(&File::open(from)?, file)
                    }),
                    Content::Pointer(bytes) => {
                        is_final = false;
                        create(place, executable, now, |file| file.write_all(&bytes))
                    }
                }
            }
            Node::GitObject(id) => {
                let objects = place.ancestors().nth(2).unwrap_or(place);
                self.revision.repo().copy_object(*id, objects)?;
                File::open(place).and_then(|file| file.set_modified(now))
            }
            Node::GitIndex(_) => {
                let index = git_dir::index(self.revision)?;
                create(place, false, now, |file| file.write_all(&index))
            }
            // The user's own build may have removed it since it was listed.
            Node::Copy { from, .. } => {
                match File::open(from).and_then(|file| Ok((file.metadata()?, file))) {
                    Ok((meta, from)) => {
                        create(place, meta.mode() & 0o100 != 0, meta.modified()?, |file| {
                            copy(&from, file)
                        })
                    }
                    Err(_) => return Ok(false),
                }
            }
            Node::Made { bytes, executable } => {
                create(place, *executable, now, |file| file.write_all(bytes))
            }
            Node::Link(target) => symlink(target, place),
            Node::Folder(_) | Node::Spared => Ok(()),
        };
        written.step(|| format!("write {}", place.display()))?;
        Ok(is_final)
    }
}

/// Makes an open folder at `place`, whatever was `found` there.
fn make_folder(place: &Path, found: Option<Metadata>) -> io::Result<()> {
    const OPEN: u32 = 0o755;
    let found = found.filter(Metadata::is_dir);
    if found.is_none() {
        folder::remove(place)?;
        folder::make(place)?;
    }
    if found.is_none_or(|meta| meta.mode() & 0o7777 != OPEN) {
        fs::set_permissions(place, Permissions::from_mode(OPEN))?;
    }
    Ok(())
}

/// `time` is finer than the kernel's clock for files, so even a write within the same tick changes
/// the stamp.
fn create(
    place: &Path,
    executable: bool,
    time: SystemTime,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let mut file = File::options()
        .write(true)
        .create_new(true)
        .mode(if executable { 0o755 } else { 0o644 })
        .open(place)?;
    fill(&mut file)?;
    file.set_modified(time)
}

/// On Btrfs and XFS the two files share their blocks.
fn copy(mut from: &File, to: &mut File) -> io::Result<()> {
    io::copy(&mut from, to).map(drop)
}

pub(super) fn version_of(meta: &Metadata) -> u64 {
    hash((
        meta.ino(),
        meta.len(),
        meta.mode(),
        meta.mtime(),
        meta.mtime_nsec(),
        meta.ctime(),
        meta.ctime_nsec(),
    ))
}

fn stamp(path: &Path, node: &Node, meta: &Metadata) -> u64 {
    let content = match node {
        Node::Tracked { object, crlf, .. } => hash((object, crlf)),
        Node::GitObject(id) | Node::GitIndex(id) => hash(id),
        Node::Copy { version, .. } => *version,
        Node::Made { bytes, executable } => hash((bytes, executable)),
        Node::Link(target) => hash(target.as_os_str()),
        Node::Folder(_) | Node::Spared => 0,
    };
    hash((path.as_os_str(), content, version_of(meta)))
}

/// If a new release of Rust hashes otherwise, the files are merely written again.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
