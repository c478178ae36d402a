//! A git tree as `git checkout` would write it, with no filter of the repository's run.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;
use sha2::{Digest, Sha256};
use shipmoor_core::git::{Mode, Object, Oid, Repo};

use super::line_ends::LineEnds;
use super::{Folder, Node};
use crate::{Result, folder};

pub(crate) struct Revision {
    pub(crate) tree: Oid,
    /// With the files of its submodules.
    pub(crate) files: Folder,
    /// Submodules whose commit this clone lacks. Their folders stay empty.
    pub(crate) absent_submodules: Vec<PathBuf>,
    /// The repository, then each submodule.
    sources: Vec<Repo>,
}

/// What a tracked file holds.
pub(super) enum Content {
    Bytes(Vec<u8>),
    /// The large file that an LFS pointer stands for.
    Large(PathBuf),
    /// An LFS pointer whose file has not been fetched, though it may be by the next run.
    Pointer(Vec<u8>),
}

/// One repository, while its tree is being read.
struct Source<'a> {
    repo: &'a Repo,
    /// Its place in [`Revision::sources`].
    number: u16,
    /// Its root, from that of the revision.
    root: &'a Path,
    line_ends: Option<LineEnds>,
}

impl Revision {
    pub(crate) fn read(repo: &Repo, tree: Oid) -> Result<Self> {
        let mut revision = Self {
            tree,
            files: Folder::default(),
            absent_submodules: Vec::new(),
            sources: Vec::new(),
        };
        revision.files = revision.read_repository(repo, tree, Path::new(""))?;
        Ok(revision)
    }

    fn read_repository(&mut self, repo: &Repo, tree: Oid, root: &Path) -> Result<Folder> {
        let mut source = Source {
            repo,
            number: self.sources.len() as u16,
            root,
            line_ends: LineEnds::read(repo, tree)?,
        };
        self.sources.push(repo.clone());
        self.read_folder(&mut source, tree, Path::new(""))
    }

    /// `folder` is from the root of `source`.
    fn read_folder(&mut self, source: &mut Source, tree: Oid, folder: &Path) -> Result<Folder> {
        let mut nodes = Vec::new();
        for (name, object) in source.repo.children(tree, folder)?.iter() {
            let path = || folder.join(name);
            let node = match object.mode {
                Mode::Folder => Node::Folder(self.read_folder(source, object.id, &path())?),
                Mode::Submodule => Node::Folder(self.read_submodule(source, object.id, &path())?),
                Mode::File | Mode::Executable | Mode::Link => {
                    let rules = source.line_ends.as_mut();
                    let rules = rules.filter(|_| object.mode != Mode::Link);
                    Node::Tracked {
                        object,
                        source: source.number,
                        crlf: rules.is_some_and(|it| it.is_crlf(source.repo.root(), &path())),
                    }
                }
            };
            nodes.push((name.to_owned(), node));
        }
        Ok(Folder(BTreeMap::from_iter(nodes)))
    }

    fn read_submodule(&mut self, outer: &Source, commit: Oid, path: &Path) -> Result<Folder> {
        let live = outer.repo.root().join(path);
        let root = outer.root.join(path);
        if folder::is_real(&live)
            && live.join(".git").exists()
            && let Ok(inner) = Repo::discover(&live)
            && let Ok(commit) = inner.commit(commit)
        {
            return self.read_repository(&inner, commit.tree, &root);
        }
        self.absent_submodules.push(root);
        Ok(Folder::default())
    }

    pub(super) fn repo(&self) -> &Repo {
        &self.sources[0]
    }

    pub(super) fn root(&self) -> &Path {
        self.repo().root()
    }

    pub(super) fn content(
        &self,
        path: &Path,
        object: Object,
        source: u16,
        crlf: bool,
    ) -> Result<Content> {
        let repo = &self.sources[usize::from(source)];
        let bytes = repo.blob(object.id)?;
        if let Some(digest) = lfs_digest(&bytes).filter(|_| object.mode != Mode::Link) {
            let stored = repo
                .common_dir()
                .join("lfs/objects")
                .join(&digest[..2])
                .join(&digest[2..4])
                .join(digest);
            let places = [stored, self.root().join(path)];
            let large = places
                .into_iter()
                .find(|file| folder::is_real(file) && has_digest(file, digest).unwrap_or(false));
            return Ok(large.map_or(Content::Pointer(bytes), Content::Large));
        }
        // Git leaves alone a file that is binary, or was committed with carriage returns.
        let converts = crlf && !bytes.iter().any(|byte| matches!(byte, 0 | b'\r'));
        Ok(Content::Bytes(if converts {
            bytes.replace("\n", "\r\n")
        } else {
            bytes
        }))
    }

    /// Whether each link of the revision is the same in the working copy.
    pub(super) fn has_the_live_links(&self) -> bool {
        let mut same = true;
        self.files
            .each(&mut self.root().to_owned(), &mut |live, node| {
                if let Node::Tracked {
                    object:
                        Object {
                            mode: Mode::Link,
                            id,
                        },
                    source,
                    ..
                } = node
                {
                    let target = fs::read_link(live)
                        .ok()
                        .map(|target| target.into_os_string().into_encoded_bytes());
                    same &= target == self.sources[usize::from(*source)].blob(*id).ok();
                }
            });
        same
    }
}

fn lfs_digest(bytes: &[u8]) -> Option<&str> {
    let pointer = bytes
        .strip_prefix(b"version https://git-lfs")
        .filter(|rest| rest.len() < 1024)?;
    let digest = str::from_utf8(pointer)
        .ok()?
        .split_once("oid sha256:")?
        .1
        .get(..64)?;
    digest
        .bytes()
        .all(|byte| byte.is_ascii_hexdigit())
        .then_some(digest)
}

fn has_digest(path: &Path, digest: &str) -> io::Result<bool> {
    let mut file = File::open(path)?;
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    while let length @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..length]);
    }
    Ok(hex::encode(hasher.finalize()) == digest)
}
