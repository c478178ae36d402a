//! The private `.git` of a workspace. It reads the repository's objects, and has none of its config or hooks.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use gix::index::entry::{Flags, Mode as IndexMode, Stat};
use gix::objs::Write as _;
use shipmoor_core::change::Change;
use shipmoor_core::git::{Mode, Oid, Repo};

use super::{Folder, Node, Revision, mirror};
use crate::Result;
use crate::folder::Temporary;
use crate::plan::Mount;
use crate::view::View;

pub(crate) struct GitDir {
    repo: Repo,
    /// The commits that a tree may be the tree of, the likeliest parent of any other first.
    commits: Vec<(Oid, Oid)>,
    /// The object stores, as commands see them.
    stores: Vec<PathBuf>,
}

impl GitDir {
    /// Adds the object stores to `view`. With `covered`, the repository's own path will hold the workspace.
    pub(crate) fn new(change: &Change, view: &mut View, covered: bool) -> Result<Self> {
        let repo = &change.repo;
        let theirs = repo.common_dir().join("objects");
        let borrowed = fs::read_to_string(theirs.join("info/alternates")).unwrap_or_default();
        let mut stores = vec![theirs.clone(), repo.cache_dir().join("objects")];
        for store in stores.iter_mut() {
            if covered && store.starts_with(repo.root()) {
                let elsewhere = Path::new("/run/git").join(shipmoor_core::dirs::key(store));
                view.put(
                    elsewhere.clone(),
                    Mount::Read(std::mem::replace(store, elsewhere)),
                );
            } else {
                view.read(store);
            }
        }
        borrowed
            .lines()
            .for_each(|store| drop(view.read(&theirs.join(store))));
        let commits = [change.head_commit, repo.head(), change.base_commit]
            .into_iter()
            .flatten();
        let commits = commits
            .map(|id| Ok((id, repo.commit(id)?.tree)))
            .collect::<Result<_>>()?;
        Ok(Self {
            repo: repo.clone(),
            commits,
            stores,
        })
    }

    /// Its HEAD and its index hold exactly `revision`, so `git status` is clean.
    pub(crate) fn describe(&self, revision: &Revision, scratch: &Temporary) -> Result<Node> {
        let hash = if self.repo.uses_sha256() {
            gix::hash::Kind::Sha256
        } else {
            gix::hash::Kind::Sha1
        };
        let mut folder = Folder::default();
        let head = match self.commits.iter().find(|(_, tree)| *tree == revision.tree) {
            Some((commit, _)) => commit.to_string(),
            None => {
                let store = scratch.empty("objects")?;
                let id = self.commit(revision.tree, hash, &store)?;
                let path = Path::new(&id[..2]).join(&id[2..]);
                folder.add(
                    &Path::new("objects").join(&path),
                    Node::text(fs::read(store.join(&path))?),
                );
                id
            }
        };
        let format = if self.repo.uses_sha256() {
            "1\n[extensions]\n\tobjectformat = sha256"
        } else {
            "0"
        };
        let stores = self
            .stores
            .iter()
            .flat_map(|store| [store.as_os_str().as_encoded_bytes(), b"\n"]);
        for (path, node) in [
            ("HEAD", Node::text(format!("{head}\n"))),
            (
                "config",
                Node::text(format!("[core]\n\trepositoryformatversion = {format}\n")),
            ),
            ("index", Node::text(index(revision, hash)?)),
            (
                "objects/info/alternates",
                Node::text(stores.collect::<Vec<_>>().concat()),
            ),
            ("refs/heads", Node::Folder(Folder::default())),
        ] {
            folder.add(Path::new(path), node);
        }
        // Build scripts ask `git describe` for a version.
        for path in ["shallow", "packed-refs", "refs/tags"] {
            if let Some(node) = mirror(&self.repo.common_dir().join(path), None) {
                folder.add(Path::new(path), node);
            }
        }
        Ok(Node::Folder(folder))
    }

    /// Writes a commit of `tree` to the object store at `store`. It has no date, so its id is always the same.
    fn commit(&self, tree: Oid, hash: gix::hash::Kind, store: &Path) -> io::Result<String> {
        let parent = self
            .commits
            .first()
            .map(|(id, _)| format!("parent {id}\n"))
            .unwrap_or_default();
        let person = "nobody <nobody@localhost> 946684800 +0000";
        let text = format!(
            "tree {tree}\n{parent}author {person}\ncommitter {person}\n\nUncommitted changes\n"
        );
        let written = gix::odb::loose::Store::at(store, hash)
            .write_buf(gix::objs::Kind::Commit, text.as_bytes());
        written.map(|id| id.to_string()).map_err(io::Error::other)
    }
}

fn index(revision: &Revision, hash: gix::hash::Kind) -> io::Result<Vec<u8>> {
    let mut state = gix::index::State::new(hash);
    for entry in &revision.entries {
        let mode = match entry.object.mode {
            Mode::Executable => IndexMode::FILE_EXECUTABLE,
            Mode::Link => IndexMode::SYMLINK,
            Mode::Submodule => IndexMode::COMMIT,
            Mode::File | Mode::Folder => IndexMode::FILE,
        };
        let id = gix::ObjectId::from_hex(entry.object.id.to_string().as_bytes())
            .map_err(io::Error::other)?;
        let path = entry.path.as_os_str().as_encoded_bytes().into();
        state.dangerously_push_entry(Stat::default(), id, Flags::empty(), mode, path);
    }
    let mut bytes = Vec::new();
    gix::index::File::from_state(state, "")
        .write_to(&mut bytes, Default::default())
        .map_err(io::Error::other)?;
    Ok(bytes)
}
