//! The private object store, which takes all that we write and reads through to the user's.
//!
//! Objects are written with no `fsync`, so a crash can leave one empty or cut short, and gix never
//! writes an object whose file exists. A damaged one is therefore removed, to be written again.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use gix::odb::loose;
use gix::zlib::{Decompress, FlushDecompress, Status};

use super::{Oid, git_error};
use crate::{Error, Result, output};

/// The store at `ours`, reading through to the one at `theirs`.
pub(super) fn open(
    ours: &Path,
    theirs: &Path,
    hash: gix::hash::Kind,
) -> io::Result<Arc<gix::odb::Store>> {
    let alternates = ours.join("info/alternates");
    let line = [theirs.as_os_str().as_encoded_bytes(), b"\n"].concat();
    if !fs::read(&alternates).is_ok_and(|found| found == line) {
        output::replace(&alternates, &line)?;
    }
    Ok(gix::odb::at(ours, hash)?.store())
}

/// Runs `work`. If it fails and the store held damaged objects, runs it again without them.
pub(super) fn repairing<T>(repo: &gix::Repository, work: impl Fn() -> Result<T>) -> Result<T> {
    match work() {
        Err(_) if remove_damaged(repo) => work(),
        result => result,
    }
}

/// A missing object is an error of its own, because a fetch fixes it.
pub(super) fn load(repo: &gix::Repository, id: Oid) -> Result<gix::Object<'_>> {
    repairing(repo, || repo.try_find_object(id.0).map_err(git_error))?
        .ok_or_else(|| Error::MissingObject(id.to_string()))
}

/// Stores `object`, and fails if a damaged file stands in its place.
pub(super) fn write(repo: &gix::Repository, object: impl gix::objs::WriteTo) -> Result<Oid> {
    let id = Oid(repo.write_object(object).map_err(git_error)?.detach());
    check(repo, id)?;
    Ok(id)
}

/// Fails if our store has a damaged file for `id`.
pub(super) fn check(repo: &gix::Repository, id: Oid) -> Result<()> {
    let path = loose_objects(repo).object_path(&id.0);
    if is_damaged(&path) {
        return Err(Error::Git(format!("{} is damaged", path.display())));
    }
    Ok(())
}

fn loose_objects(repo: &gix::Repository) -> loose::Store {
    loose::Store::at(repo.objects.store_ref().path(), repo.object_hash())
}

/// Says whether there were any.
fn remove_damaged(repo: &gix::Repository) -> bool {
    let store = loose_objects(repo);
    let mut removed_any = false;
    for id in store.iter().flatten() {
        let path = store.object_path(&id);
        if is_damaged(&path) {
            removed_any |= fs::remove_file(path).is_ok();
        }
    }
    removed_any
}

fn is_damaged(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| !is_whole_zlib_stream(BufReader::new(file)))
}

/// zlib reports the end of a stream only once its checksum has matched.
fn is_whole_zlib_stream(mut file: impl BufRead) -> bool {
    let mut state = Decompress::new();
    let mut discarded = [0; 16 << 10];
    while let Ok(input) = file.fill_buf() {
        let read_before = state.total_in();
        match state.decompress(input, &mut discarded, FlushDecompress::None) {
            Ok(Status::StreamEnd) => return true,
            Ok(Status::Ok) => file.consume((state.total_in() - read_before) as usize),
            Ok(Status::BufError) | Err(_) => return false,
        }
    }
    false
}
