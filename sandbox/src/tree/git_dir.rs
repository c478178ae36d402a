//! The private `.git` of a workspace: the revision's history and tags, and no config or hooks.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gix::index::entry::{Flags, Mode as IndexMode, Stat};
use gix::objs::Kind;
use shipmoor_core::change::Change;
use shipmoor_core::dirs;
use shipmoor_core::git::{Mode, Oid, Repo};

use super::history::History;
use super::{Folder, Node, Revision, mirror};
use crate::Result;
use crate::mount_table::MountTable;
use crate::plan::Mount;

pub(crate) struct GitDir {
    repo: Repo,
    /// Head's commit, then base's. Any other tree is committed on top of the first.
    commits: Vec<Commit>,
    /// Whether the workspace is mounted over the repository's own path.
    is_covered: bool,
}

struct Commit {
    id: Oid,
    tree: Oid,
    history: OnceLock<io::Result<History>>,
}

impl GitDir {
    /// Hides the repository's own git folder in `mounts`.
    pub(crate) fn new(change: &Change, mounts: &mut MountTable, is_covered: bool) -> Result<Self> {
        let repo = &change.repo;
        // That of a linked work tree may lie in a system folder, such as /opt.
        if !repo.common_dir().starts_with(repo.root()) {
            mounts.hide(repo.common_dir());
        }
        let head = change.head_commit.or_else(|| repo.head());
        let mut commits = Vec::new();
        for id in [head, change.base_commit].into_iter().flatten() {
            commits.push(Commit {
                id,
                tree: repo.commit(id)?.tree,
                history: OnceLock::new(),
            });
        }
        Ok(Self {
            repo: repo.clone(),
            commits,
            is_covered,
        })
    }

    /// Adds the object stores that the `.git` of `tree` reads.
    pub(crate) fn show(&self, tree: Oid, mounts: &mut MountTable) {
        let Some((_, history)) = self.history_for(tree) else {
            return;
        };
        for store in history.stores() {
            mounts.put(self.place_of(store), Mount::Read(store.to_owned()));
        }
    }

    /// Why a workspace got no history, if one did not.
    pub(crate) fn note(&self) -> Option<String> {
        let mut histories = self.commits.iter().filter_map(|it| it.history.get());
        let error = histories.find_map(|history| history.as_ref().err())?;
        Some(format!("tests see no git history: {error}"))
    }

    /// Its HEAD and its index hold exactly `revision`, so `git status` is clean. The content of
    /// the uncommitted files at `secrets` is left out.
    pub(crate) fn describe(&self, revision: &Revision, secrets: &[PathBuf]) -> Result<Node> {
        let mut folder = Folder::default();
        let found = self.history_for(revision.tree);
        let head = match found.map(|(commit, _)| commit) {
            Some(commit) if commit.tree == revision.tree => commit.id.to_string(),
            parent => {
                let old = parent.map_or(self.repo.empty_tree(), |parent| parent.tree);
                for (path, id) in self.repo.objects_added(old, revision.tree)? {
                    if !secrets.contains(&self.repo.root().join(path)) {
                        folder.add(&object_path(&id.to_string()), Node::GitObject(id));
                    }
                }
                self.add_commit(revision.tree, parent.map(|it| it.id), &mut folder)?
            }
        };
        let mut add = |path: &str, node| folder.add(Path::new(path), node);
        add("HEAD", Node::text(format!("{head}\n")));
        add("config", Node::text(config(&self.repo)));
        add("index", Node::GitIndex(revision.tree));
        add("refs/heads", Node::Folder(Folder::default()));
        if let Some((_, history)) = found {
            let mut alternates = Vec::new();
            for store in history.stores() {
                alternates.extend(self.place_of(store).as_os_str().as_encoded_bytes());
                alternates.push(b'\n');
            }
            add("objects/info/alternates", Node::text(alternates));
            // Build scripts ask `git describe` for a version.
            add("packed-refs", Node::text(history.packed_refs.clone()));
            if let Some(shallow) = mirror(&self.repo.common_dir().join("shallow"), None) {
                add("shallow", shallow);
            }
        }
        Ok(Node::Folder(folder))
    }

    /// The commit of `tree`, or else the one that it grew from, and that commit's history.
    fn history_for(&self, tree: Oid) -> Option<(&Commit, &History)> {
        let exact = self.commits.iter().find(|commit| commit.tree == tree);
        let commit = exact.or(self.commits.first())?;
        let history = commit
            .history
            .get_or_init(|| History::of(&self.repo, commit.id));
        Some((commit, history.as_ref().ok()?))
    }

    /// Where commands see `store`. A cache inside the repository is covered by the workspace.
    fn place_of(&self, store: &Path) -> PathBuf {
        if self.is_covered && store.starts_with(self.repo.root()) {
            Path::new("/run/git").join(dirs::key(store))
        } else {
            store.to_owned()
        }
    }

    /// Adds a commit of `tree`, and gives its id. Its date is fixed, so that its id is too.
    fn add_commit(&self, tree: Oid, parent: Option<Oid>, to: &mut Folder) -> io::Result<String> {
        const PERSON: &str = "nobody <nobody@localhost> 946684800 +0000";
        let parent = parent
            .map(|id| format!("parent {id}\n"))
            .unwrap_or_default();
        let text = format!(
            "tree {tree}\n{parent}author {PERSON}\ncommitter {PERSON}\n\nUncommitted changes\n"
        );
        let id = gix::objs::compute_hash(object_hash(&self.repo), Kind::Commit, text.as_bytes())
            .map_err(io::Error::other)?
            .to_string();
        let mut loose = gix::zlib::stream::deflate::Write::new(Vec::new(), Default::default());
        write!(loose, "commit {}\0{text}", text.len())?;
        loose.flush()?;
        to.add(&object_path(&id), Node::text(loose.into_inner()));
        Ok(id)
    }
}

fn object_path(id: &str) -> PathBuf {
    ["objects", &id[..2], &id[2..]].iter().collect()
}

pub(super) fn object_hash(repo: &Repo) -> gix::hash::Kind {
    if repo.uses_sha256() {
        gix::hash::Kind::Sha256
    } else {
        gix::hash::Kind::Sha1
    }
}

/// The least config with which git can read the objects of `repo`.
pub(super) fn config(repo: &Repo) -> &'static str {
    if repo.uses_sha256() {
        "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
    } else {
        "[core]\n\trepositoryformatversion = 0\n"
    }
}

pub(super) fn index(revision: &Revision) -> Result<Vec<u8>> {
    let mut state = gix::index::State::new(object_hash(revision.repo()));
    for entry in revision.repo().entries(revision.tree)? {
        let mode = match entry.object.mode {
            Mode::Executable => IndexMode::FILE_EXECUTABLE,
            Mode::Link => IndexMode::SYMLINK,
            Mode::Submodule => IndexMode::COMMIT,
            Mode::File | Mode::Folder => IndexMode::FILE,
        };
        let id = entry.object.id.as_ref().to_owned();
        let path = entry.path.as_os_str().as_encoded_bytes().into();
        state.dangerously_push_entry(Stat::default(), id, Flags::empty(), mode, path);
    }
    let mut bytes = Vec::new();
    gix::index::File::from_state(state, "")
        .write_to(&mut bytes, Default::default())
        .map_err(io::Error::other)?;
    Ok(bytes)
}
