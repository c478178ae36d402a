//! Opens a repository so that nothing of it runs and nothing in it is written.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::handles::{Handle, Handles};
use super::store::load;
use super::{Listing, Mode, Object, Oid, git_error, store};
use crate::files::{Content, Files};
use crate::{Error, Result, dirs, limits};

/// Cheap to clone, and safe to share between threads.
#[derive(Clone)]
pub struct Repo(Arc<Inner>);

struct Inner {
    handles: Handles,
    root: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    cache_dir: PathBuf,
    listings: Mutex<HashMap<Oid, Arc<Listing>>>,
}

impl Repo {
    /// The repository whose work tree holds `path`.
    pub fn discover(path: &Path) -> Result<Self> {
        let path = path
            .canonicalize()
            .map_err(|_| Error::NoSuchPath(path.to_owned()))?;
        let root = path.ancestors().find(|folder| folder.join(".git").exists());
        let root = root
            .ok_or_else(|| Error::NoRepository(path.clone()))?
            .to_owned();
        let options = gix::open::Options::default().config_overrides([
            "core.safecrlf=false",
            "core.fsmonitor=false",
            // Git does not verify the index's checksum either, which costs more than reading it.
            "index.skipHash=true",
        ]);
        let mut repo = gix::open_opts(&root, options).map_err(git_error)?;
        if repo.workdir().is_none() {
            return Err(Error::NoRepository(path));
        }
        forget_drivers(&mut repo)?;

        let real = |path: &Path| path.canonicalize().map_err(git_error);
        let git_dir = real(repo.git_dir())?;
        let common_dir = real(repo.common_dir())?;
        let cache_dir = dirs::repo_cache(&root)?;
        let store = store::open(
            &cache_dir.join("objects"),
            &common_dir.join("objects"),
            repo.object_hash(),
        )
        .map_err(|source| Error::NoOwnFolder {
            place: cache_dir.display().to_string(),
            variable: "SHIPMOOR_CACHE_DIR",
            source,
        })?;
        let mut shared = repo.into_sync();
        shared.objects = store;
        Ok(Self(Arc::new(Inner {
            handles: Handles::new(shared),
            root,
            git_dir,
            common_dir,
            cache_dir,
            listings: Mutex::default(),
        })))
    }

    /// The top of the work tree, with links resolved.
    pub fn root(&self) -> &Path {
        &self.0.root
    }

    pub fn git_dir(&self) -> &Path {
        &self.0.git_dir
    }

    /// The git folder that linked worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.0.common_dir
    }

    /// This work tree's folder in our cache. `objects` in it is the private store.
    pub fn cache_dir(&self) -> &Path {
        &self.0.cache_dir
    }

    pub fn uses_sha256(&self) -> bool {
        self.gix().object_hash() == gix::hash::Kind::Sha256
    }

    /// `path` from the root, with `/`; `None` if it lies outside the work tree. It need not exist.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let absolute = std::path::absolute(path).ok()?;
        let (existing, real) = absolute
            .ancestors()
            .skip(1)
            .find_map(|folder| Some((folder, folder.canonicalize().ok()?)))?;
        let full = real.join(absolute.strip_prefix(existing).ok()?);
        let full = if full.is_dir() {
            full.canonicalize().ok()?
        } else {
            full
        };
        Some(
            full.strip_prefix(self.root())
                .ok()?
                .to_string_lossy()
                .into_owned(),
        )
    }

    pub fn files(&self, tree: Oid) -> Files {
        Files::Tree {
            repo: self.clone(),
            tree,
        }
    }

    pub fn has(&self, id: Oid) -> bool {
        self.gix().has_object(id.0)
    }

    /// Whether a file with these bytes was ever stored, by git or by us. Nothing is written.
    pub fn has_blob(&self, bytes: &[u8]) -> bool {
        gix::objs::compute_hash(self.gix().object_hash(), gix::objs::Kind::Blob, bytes)
            .is_ok_and(|id| self.has(Oid(id)))
    }

    pub fn size(&self, id: Oid) -> Result<u64> {
        let repo = self.gix();
        let header = store::repairing(&repo, || repo.try_find_header(id.0).map_err(git_error))?;
        Ok(header
            .ok_or_else(|| Error::MissingObject(id.to_string()))?
            .size())
    }

    pub fn blob(&self, id: Oid) -> Result<Vec<u8>> {
        Ok(load(&self.gix(), id)?.detach().data)
    }

    /// The object as source text, within the limit on a source file.
    pub fn content(&self, object: Object) -> Result<Content> {
        Ok(match object.mode {
            Mode::Link => Content::Link,
            Mode::Submodule => Content::Submodule,
            Mode::Folder => Content::Missing,
            _ if self.size(object.id)? > limits::SOURCE_FILE_BYTES => Content::TooLarge,
            _ => Content::of(&self.blob(object.id)?),
        })
    }

    /// A config, rule, intent or acceptance file in `tree`, within the limit on a document.
    pub fn document(&self, tree: Oid, path: &str) -> Result<Option<String>> {
        let Some(object) = self.find(tree, path)? else {
            return Ok(None);
        };
        if !matches!(object.mode, Mode::File | Mode::Executable) {
            return Err(Error::Invalid {
                name: path.to_owned(),
                reason: "it is not a regular file".to_owned(),
            });
        }
        if self.size(object.id)? > limits::DOCUMENT_BYTES {
            return Err(Error::TooLarge {
                name: path.to_owned(),
                limit: limits::DOCUMENT_BYTES,
            });
        }
        Ok(Some(
            crate::text::decode(&self.blob(object.id)?).into_owned(),
        ))
    }

    /// Stores `bytes` in the private store.
    pub fn write_blob(&self, bytes: &[u8]) -> Result<Oid> {
        let repo = self.gix();
        store::repairing(&repo, || {
            store::write(&repo, gix::objs::BlobRef { data: bytes })
        })
    }

    /// Read once, because most folders are the same in all the trees of a change.
    pub(super) fn listing(&self, folder: Oid) -> Result<Arc<Listing>> {
        if let Some(listing) = self.listings().get(&folder) {
            return Ok(Arc::clone(listing));
        }
        let listing = Arc::new(Listing::read(&self.gix(), folder)?);
        self.listings().insert(folder, Arc::clone(&listing));
        Ok(listing)
    }

    fn listings(&self) -> MutexGuard<'_, HashMap<Oid, Arc<Listing>>> {
        let listings = self.0.listings.lock();
        listings.unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn gix(&self) -> Handle<'_> {
        self.0.handles.take()
    }
}

/// gix runs clean, smudge and textconv programs wherever the config defines them.
fn forget_drivers(repo: &mut gix::Repository) -> Result<()> {
    let mut config = repo.config_snapshot_mut();
    let drivers: Vec<_> = config
        .sections_and_ids()
        .filter(|(section, _)| {
            [&b"filter"[..], b"diff"]
                .iter()
                .any(|name| section.header().name().eq_ignore_ascii_case(name))
        })
        .map(|(_, id)| id)
        .collect();
    for id in drivers {
        config.remove_section_by_id(id);
    }
    config.commit().map(drop).map_err(git_error)
}
