//! A git tree as `git checkout` would write it, with no filter of the repository's run.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use gix::attrs::search::{MetadataCollection, Outcome};
use gix::attrs::{Search, StateRef};
use gix::bstr::ByteSlice;
use sha2::{Digest, Sha256};
use shipmoor_core::git::{Entry, Mode, Object, Oid, Repo};

use super::{Folder, Node};
use crate::{Result, folder};

pub(crate) struct Revision {
    pub(crate) tree: Oid,
    /// The tree's own entries, in git's order.
    pub(super) entries: Vec<Entry>,
    /// The same as folders, with the files of its submodules.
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

impl Revision {
    pub(crate) fn read(repo: &Repo, tree: Oid) -> Result<Self> {
        let entries = repo.entries(tree)?;
        let mut revision = Self {
            tree,
            entries: Vec::new(),
            files: Folder::default(),
            absent_submodules: Vec::new(),
            sources: Vec::new(),
        };
        revision.add(repo, &entries, Path::new(""))?;
        Ok(Self {
            entries,
            ..revision
        })
    }

    fn add(&mut self, repo: &Repo, entries: &[Entry], at: &Path) -> Result<()> {
        let source = self.sources.len() as u16;
        self.sources.push(repo.clone());
        let mut line_ends = LineEnds::read(repo, entries)?;
        for Entry { path, object } in entries {
            if object.mode != Mode::Submodule {
                let crlf = object.mode != Mode::Link
                    && line_ends
                        .as_mut()
                        .is_some_and(|rules| rules.is_crlf(repo.root(), path));
                self.files.add(
                    &at.join(path),
                    Node::Tracked {
                        object: *object,
                        source,
                        crlf,
                    },
                );
                continue;
            }
            self.files
                .add(&at.join(path), Node::Folder(Folder::default()));
            let live = repo.root().join(path);
            let opened = (folder::is_real(&live) && live.join(".git").exists())
                .then(|| Repo::discover(&live).ok());
            match opened
                .flatten()
                .and_then(|inner| Some((inner.commit(object.id).ok()?.tree, inner)))
            {
                Some((tree, inner)) => self.add(&inner, &inner.entries(tree)?, &at.join(path))?,
                None => self.absent_submodules.push(at.join(path)),
            }
        }
        Ok(())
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
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    while let length @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..length]);
    }
    Ok(hex::encode(hasher.finalize()) == digest)
}

/// Whether the file's first line ends with a bare line feed.
fn has_unix_line_ends(file: &Path) -> bool {
    let mut start = Vec::new();
    if folder::is_real(file) && file.is_file() {
        File::open(file)
            .and_then(|file| file.take(4096).read_to_end(&mut start))
            .ok();
    }
    let first = start.lines_with_terminator().next().unwrap_or_default();
    first.ends_with(b"\n") && !first.ends_with(b"\r\n")
}

/// Which files git writes with CRLF, by the revision's attributes and the user's config.
struct LineEnds {
    /// `core.autocrlf` is on.
    converts_all: bool,
    /// `core.eol` asks for CRLF in the files that are marked as text.
    converts_text: bool,
    search: Search,
    outcome: Outcome,
}

impl LineEnds {
    /// `None` if no file asks for them, as in most projects.
    fn read(repo: &Repo, entries: &[Entry]) -> Result<Option<Self>> {
        let mut files: Vec<_> = entries
            .iter()
            .filter(|entry| {
                entry.path.ends_with(".gitattributes") && entry.object.mode == Mode::File
            })
            .map(|entry| Ok((&entry.path, repo.blob(entry.object.id)?)))
            .collect::<Result<_>>()?;
        let autocrlf = repo.setting("core.autocrlf").unwrap_or_default();
        let converts_all = matches!(autocrlf.as_str(), "true" | "yes" | "on" | "1");
        let converts_text =
            autocrlf != "input" && repo.setting("core.eol").is_some_and(|eol| eol == "crlf");
        let has_attribute = files.iter().any(|(_, text)| text.contains_str("eol=crlf"));
        if !converts_all && !converts_text && !has_attribute {
            return Ok(None);
        }
        // The last one added wins, and so must the deepest.
        files.sort_by_key(|(path, _)| path.components().count());
        let mut names = MetadataCollection::default();
        let mut search = Search::new_globals(None::<PathBuf>, &mut Vec::new(), &mut names)?;
        for (path, text) in files {
            search.add_patterns_buffer(
                &text,
                path.clone(),
                Some(Path::new("")),
                &mut names,
                true,
            )?;
        }
        let mut outcome = Outcome::default();
        outcome.initialize_with_selection(&names, ["text", "eol"]);
        Ok(Some(Self {
            converts_all,
            converts_text,
            search,
            outcome,
        }))
    }

    fn is_crlf(&mut self, root: &Path, file: &Path) -> bool {
        let path = file.as_os_str().as_encoded_bytes().as_bstr();
        let case = gix::glob::pattern::Case::Sensitive;
        self.outcome.reset();
        self.search
            .pattern_matching_relative_path(path, case, Some(false), &mut self.outcome);
        let states: Vec<_> = self
            .outcome
            .iter_selected()
            .map(|found| found.assignment.state)
            .collect();
        let [text, eol] = states[..] else {
            return false;
        };
        if text == StateRef::Unset {
            return false;
        }
        if let Some(eol) = eol.as_bstr() {
            return eol == "crlf";
        }
        // Git converts only on checkout. A file that an editor wrote runs as it was written.
        (self.converts_all || self.converts_text && text != StateRef::Unspecified)
            && !has_unix_line_ends(&root.join(file))
    }
}
