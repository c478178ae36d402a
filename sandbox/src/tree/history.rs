//! The git objects that one commit can reach, and no others, copied into the cache.
//!
//! The repository's own store also holds stashes, other branches and files that were once staged,
//! so tests are never shown it. The copy is kept in layers: each is an object store with what one
//! commit reaches and the layer below it lacks. A new commit then costs only its new objects.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, iter};

use gix::odb::pack::index;
use serde::{Deserialize, Serialize};
use shipmoor_core::git::{Oid, Repo, Tag};
use shipmoor_core::{digest, dirs};

use super::git_dir::{config, object_hash};
use crate::error::Step;
use crate::folder::{self, LockedDir, Temporary};

/// Each layer is a mount of every run.
const MOST_LAYERS: usize = 6;
/// How many commits back we look for a layer to build on.
const SEARCH_DEPTH: usize = 1000;
/// The first layer ends this many commits back, so that a change's base can build on it too.
const FIRST_LAYER_DEPTH: usize = 50;
const MANIFEST: &str = "layer.json";

/// The history of one commit. Its layers stay in the cache for as long as this lives.
pub(super) struct History {
    layers: Vec<LockedDir>,
    /// The tags on this history, as a `packed-refs` file.
    pub(super) packed_refs: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    /// The commit whose history completes this layer.
    below: Option<Oid>,
    /// The name, size and time of each file. A layer that differs is made again.
    files: Vec<(PathBuf, u64, i64)>,
}

impl History {
    pub(super) fn of(repo: &Repo, commit: Oid) -> io::Result<Self> {
        let cache = LayerCache::open(repo)?;
        let mut layers = cache.layers_of(commit)?;
        let tags = tags_on(repo, &layers)?;
        layers.extend(cache.layer_of_tags(&tags, commit)?);
        let mut packed_refs = Vec::new();
        for Tag { name, id, .. } in tags {
            write!(packed_refs, "{id} ")?;
            packed_refs.extend(name);
            packed_refs.push(b'\n');
        }
        Ok(Self {
            layers,
            packed_refs,
        })
    }

    /// The object stores that together hold it.
    pub(super) fn stores(&self) -> impl Iterator<Item = &Path> {
        self.layers.iter().map(LockedDir::path)
    }
}

fn tags_on(repo: &Repo, layers: &[LockedDir]) -> io::Result<Vec<Tag>> {
    let indexes: Vec<_> = layers
        .iter()
        .flat_map(|layer| folder::entries(&layer.path().join("pack")))
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|end| end == "idx"))
        .map(|path| index::File::at(path, object_hash(repo)).map_err(io::Error::other))
        .collect::<io::Result<_>>()?;
    Ok(repo.tags(|id| indexes.iter().any(|index| index.lookup(id).is_some())))
}

struct LayerCache<'a> {
    repo: &'a Repo,
    folder: PathBuf,
    /// The commits whose parents a shallow clone lacks. Deepening it changes every history.
    shallow: Vec<u8>,
}

impl<'a> LayerCache<'a> {
    fn open(repo: &'a Repo) -> io::Result<Self> {
        // Linked work trees share the layers of the main one.
        let shared = repo.common_dir();
        let owner = shared.parent().filter(|_| shared.ends_with(".git"));
        let cache = dirs::repo_cache(owner.unwrap_or(shared)).map_err(io::Error::other)?;
        Ok(Self {
            repo,
            folder: cache.join("history"),
            shallow: fs::read(shared.join("shallow")).unwrap_or_default(),
        })
    }

    fn layers_of(&self, commit: Oid) -> io::Result<Vec<LockedDir>> {
        self.find_or_make(|| self.find_layers(commit), || self.make_layers(commit))
    }

    /// The objects of the annotated tags. `None` if there are none.
    fn layer_of_tags(&self, tags: &[Tag], commit: Oid) -> io::Result<Option<LockedDir>> {
        let annotated = tags.iter().filter(|tag| tag.is_annotated);
        let ids: Vec<_> = annotated.map(|tag| tag.id).collect();
        if ids.is_empty() {
            return Ok(None);
        }
        let key = digest::of_fields(ids.iter().map(|id| id.as_ref().as_bytes()));
        let place = self.folder.join(format!("tags-{}", &key[..32]));
        self.find_or_make(
            || open_layer(&place).map(|(layer, _)| layer),
            || self.pack(&ids, Some(commit), &place),
        )
        .map(Some)
    }

    /// Runs that start together take turns, so that a large history is copied once.
    fn find_or_make<T>(
        &self,
        find: impl Fn() -> Option<T>,
        make: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<T> {
        if let Some(found) = find() {
            return Ok(found);
        }
        folder::make(&self.folder)?;
        let turn = File::open(&self.folder)?;
        turn.lock()?;
        find().map_or_else(make, Ok)
    }

    /// `None` if any layer is missing or damaged.
    fn find_layers(&self, commit: Oid) -> Option<Vec<LockedDir>> {
        let mut layers = Vec::new();
        let mut next = Some(commit);
        while let Some(commit) = next {
            let (layer, below) = open_layer(&self.place_of(commit))?;
            layers.push(layer);
            next = below;
        }
        Some(layers)
    }

    fn make_layers(&self, commit: Oid) -> io::Result<Vec<LockedDir>> {
        let first_parent = |id: &Oid| {
            let parent = *self.repo.commit(*id).ok()?.parents.first()?;
            self.repo.has(parent).then_some(parent)
        };
        let ancestors = || iter::successors(first_parent(&commit), first_parent);
        let nearest = ancestors().take(SEARCH_DEPTH).find_map(|ancestor| {
            let layers = self.find_layers(ancestor)?;
            (layers.len() < MOST_LAYERS).then_some((ancestor, layers))
        });
        let (below, mut layers) = if let Some((ancestor, layers)) = nearest {
            (Some(ancestor), layers)
        } else if let Some(oldest) = ancestors().take(FIRST_LAYER_DEPTH).last() {
            let first = self.pack(&[oldest], None, &self.place_of(oldest))?;
            (Some(oldest), vec![first])
        } else {
            (None, Vec::new())
        };
        layers.insert(0, self.pack(&[commit], below, &self.place_of(commit))?);
        Ok(layers)
    }

    fn place_of(&self, commit: Oid) -> PathBuf {
        let depth = &digest::hex(&self.shallow)[..8];
        self.folder.join(format!("{commit}-{depth}"))
    }

    /// Makes the layer at `place`, of what `wanted` reach and `below` does not.
    fn pack(&self, wanted: &[Oid], below: Option<Oid>, place: &Path) -> io::Result<LockedDir> {
        tracing::debug!("copying git history to {}", place.display());
        let staging = Temporary::within(&self.folder)?;
        let layer = staging.empty("layer")?;
        let packs = layer.join("pack");
        fs::create_dir(&packs)?;

        let mut revisions = tempfile::tempfile_in(staging.path())?;
        let lines = wanted.iter().map(|id| format!("{id}\n"));
        let lines = lines.chain(below.map(|id| format!("^{id}\n")));
        revisions.write_all(lines.collect::<String>().as_bytes())?;
        revisions.rewind()?;

        let git_dir = self.bare_repository(&staging)?;
        let mut objects = tempfile::tempfile_in(staging.path())?;
        // A partial clone lacks some trees and blobs.
        let list = ["rev-list", "--objects", "--missing=allow-any", "--stdin"];
        run(git(&git_dir, &list)
            .stdin(revisions)
            .stdout(objects.try_clone()?))?;
        objects.rewind()?;
        // Deltas that the repository has are kept, and no time goes to looking for more.
        let pack = [
            "pack-objects",
            "-q",
            "--window=0",
            "--compression=1",
            "--delta-base-offset",
        ];
        run(git(&git_dir, &pack).arg(packs.join("pack")).stdin(objects))?;

        let files = list_packs(&layer);
        fs::write(
            layer.join(MANIFEST),
            serde_json::to_vec(&Manifest { below, files })?,
        )?;
        // The lock moves with the folder, so no trim can take it before it is opened at its place.
        let _staged = LockedDir::shared(&layer);
        folder::remove(place)?;
        fs::rename(&layer, place)?;
        LockedDir::shared(place).ok_or_else(|| io::Error::other("a new layer could not be locked"))
    }

    /// Reads the user's objects, but has none of their config: git runs no hook and fetches
    /// nothing.
    fn bare_repository(&self, staging: &Temporary) -> io::Result<PathBuf> {
        let git_dir = staging.empty("git")?;
        let theirs = self.repo.common_dir().join("objects");
        fs::create_dir(git_dir.join("refs"))?;
        fs::create_dir_all(git_dir.join("objects/info"))?;
        fs::write(
            git_dir.join("objects/info/alternates"),
            theirs.as_os_str().as_encoded_bytes(),
        )?;
        fs::write(git_dir.join("HEAD"), "ref: refs/heads/main\n")?;
        fs::write(git_dir.join("config"), config(self.repo))?;
        if !self.shallow.is_empty() {
            fs::write(git_dir.join("shallow"), &self.shallow)?;
        }
        Ok(git_dir)
    }
}

/// The layer at `place`, and the commit below it. `None` if it is missing or damaged.
fn open_layer(place: &Path) -> Option<(LockedDir, Option<Oid>)> {
    let layer = LockedDir::shared(place)?;
    let manifest: Manifest = serde_json::from_slice(&fs::read(place.join(MANIFEST)).ok()?).ok()?;
    if manifest.files != list_packs(place) {
        return None;
    }
    layer.touch();
    Some((layer, manifest.below))
}

fn list_packs(layer: &Path) -> Vec<(PathBuf, u64, i64)> {
    let mut files: Vec<_> = folder::entries(&layer.join("pack"))
        .filter_map(|entry| {
            let meta = entry.metadata().ok()?;
            Some((entry.file_name().into(), meta.len(), meta.mtime()))
        })
        .collect();
    files.sort();
    files
}

fn git(git_dir: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    // Inside a git hook these name the user's repository.
    for (name, _) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"GIT_") {
            command.env_remove(name);
        }
    }
    command
        .args(arguments)
        .current_dir(git_dir)
        .env("GIT_DIR", git_dir)
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .stdout(Stdio::null());
    command
}

fn run(git: &mut Command) -> io::Result<()> {
    let output = git.output().step(|| "run git")?;
    if output.status.success() {
        return Ok(());
    }
    Err(String::from_utf8_lossy(output.stderr.trim_ascii())).step(|| "pack objects")
}
