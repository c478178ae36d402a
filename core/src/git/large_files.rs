//! Large files of the working copy. Each is streamed into the store, which gix would first read
//! whole, and is not read again while it stays as it is.

use std::fs::{self, File, Metadata};
use std::io::{Read, Take};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use gix::filter::plumbing::pipeline::convert::ToGitOutcome;
use gix::objs::{Kind, Write, compute_stream_hash};
use gix::progress::Discard;

use super::{Mode, Object, Oid, Repo, git_error, store};
use crate::{Error, Result, digest, limits, output};

/// A file that was written less long ago could be written again with the same times.
const COARSEST_CLOCK: Duration = Duration::from_secs(2);

impl Repo {
    /// `None` for any other file.
    pub(super) fn store_if_large(
        &self,
        pipeline: &mut gix::filter::Pipeline<'_>,
        index: &gix::index::State,
        path: &Path,
    ) -> Result<Option<Object>> {
        let live = self.root().join(path);
        let is_large = |meta: &Metadata| meta.is_file() && meta.len() > limits::SOURCE_FILE_BYTES;
        let Some(meta) = live.symlink_metadata().ok().filter(is_large) else {
            return Ok(None);
        };
        let converted = pipeline.convert_to_git(open(&live, &meta)?, path, index);
        let id = match converted.map_err(git_error)? {
            ToGitOutcome::Unchanged(_) => self.store_once(&live, &meta)?,
            ToGitOutcome::Buffer(converted) => self.write_blob(converted)?,
            ToGitOutcome::Process(_) => return Ok(None),
        };
        let mode = if meta.mode() & 0o100 != 0 {
            Mode::Executable
        } else {
            Mode::File
        };
        Ok(Some(Object { id, mode }))
    }

    fn store_once(&self, live: &Path, meta: &Metadata) -> Result<Oid> {
        let name = digest::hex(live.as_os_str().as_encoded_bytes());
        let record = self.cache_dir().join("objects/info/large").join(name);
        let version = format!(
            "{:?} ",
            (meta.ino(), meta.len(), meta.ctime(), meta.ctime_nsec())
        );
        let recorded = fs::read_to_string(&record).unwrap_or_default();
        let known = recorded
            .strip_prefix(&version)
            .and_then(|id| id.parse().ok());
        if let Some(id) = known.filter(|id| self.has(*id)) {
            return Ok(id);
        }
        let age = meta.modified().ok().and_then(|time| time.elapsed().ok());
        let id = self.stream_into_store(live, meta)?;
        if age > Some(COARSEST_CLOCK) {
            // Without the record, the next call is only slower.
            output::replace(&record, format!("{version}{id}").as_bytes()).ok();
        }
        Ok(id)
    }

    fn stream_into_store(&self, live: &Path, meta: &Metadata) -> Result<Oid> {
        let repo = self.gix();
        let (hash, size, never) = (repo.object_hash(), meta.len(), AtomicBool::new(false));
        let mut file = open(live, meta)?;
        let hashed = compute_stream_hash(hash, Kind::Blob, &mut file, size, &mut Discard, &never);
        let mut id = hashed.map_err(git_error)?;
        if !repo.has_object(id) {
            let written = repo
                .objects
                .write_stream(Kind::Blob, size, &mut open(live, meta)?);
            id = written.map_err(git_error)?;
        }
        store::check(&repo, Oid(id))?;
        Ok(Oid(id))
    }
}

fn open(live: &Path, meta: &Metadata) -> Result<Take<File>> {
    let file = File::open(live).map_err(|source| Error::Unreadable {
        path: live.to_owned(),
        source,
    })?;
    Ok(file.take(meta.len()))
}
