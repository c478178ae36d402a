//! The change under examination: two exact trees and what differs between them.

mod pull_request;
mod secrets;
mod selection;

pub use pull_request::{PullRequest, in_ci};
pub use selection::Selection;

use crate::Result;
use crate::files::{self, Content, Files};
use crate::git::{Commit, FileChange, Oid, Repo};

#[derive(Clone)]
pub struct Change {
    pub repo: Repo,
    /// `None` where there is no commit to compare with: a first commit, or a hook's saved tree.
    pub base_commit: Option<Oid>,
    pub base_tree: Oid,
    /// `None` where the head is the index or the working copy.
    pub head_commit: Option<Oid>,
    pub head_tree: Oid,
    /// The folder or file that the user named, from the root. Empty for the whole repository.
    pub scope: String,
    /// The changed files within the scope, sorted by path.
    pub files: Vec<FileChange>,
    /// The commits of the change, oldest first.
    pub commits: Vec<Commit>,
    /// The pull request that CI is running for.
    pub pull_request: Option<PullRequest>,
    /// What was compared, in words.
    pub description: String,
    /// The flags that choose this head again, for a command that reproduces a run.
    pub flags: Vec<String>,
    /// Where the head is the working copy: the output files that were kept out of it.
    pub left_out: Option<Vec<String>>,
}

impl Change {
    /// What was done to the working copy since it was the tree `base`.
    pub fn since(repo: Repo, base: Oid, description: &str) -> Result<Self> {
        let head_tree = repo.working_tree(base, &[])?;
        Ok(Self {
            files: repo.diff(base, head_tree)?,
            repo,
            base_commit: None,
            base_tree: base,
            head_commit: None,
            head_tree,
            scope: String::new(),
            commits: Vec::new(),
            pull_request: None,
            description: description.to_owned(),
            flags: Vec::new(),
            left_out: Some(Vec::new()),
        })
    }

    pub fn base(&self) -> Files {
        self.repo.files(self.base_tree)
    }

    pub fn head(&self) -> Files {
        self.repo.files(self.head_tree)
    }

    /// Whether the change adds, edits or removes `path`, inside the scope or not.
    pub fn touches(&self, path: &str) -> Result<bool> {
        Ok(self.repo.find(self.base_tree, path)? != self.repo.find(self.head_tree, path)?)
    }

    /// The files of the working copy that were edited after it was taken as the head.
    pub fn edited_since(&self) -> Result<Vec<String>> {
        let Some(left_out) = &self.left_out else {
            return Ok(Vec::new());
        };
        let now = self.repo.working_tree(self.base_tree, left_out)?;
        let edited = self.repo.diff(self.head_tree, now)?;
        Ok(edited.into_iter().map(|file| file.path).collect())
    }

    /// The paths that base has, and that the change deletes or renames.
    pub fn paths_taken_away(&self) -> impl Iterator<Item = &str> {
        let files = self.files.iter();
        let taken = files.filter(|it| it.new.is_none() || it.renamed_from.is_some());
        taken.map(FileChange::old_path)
    }

    pub fn old_content(&self, file: &FileChange) -> Result<Content> {
        file.old
            .map_or(Ok(Content::Missing), |object| self.repo.content(object))
    }

    pub fn new_content(&self, file: &FileChange) -> Result<Content> {
        file.new
            .map_or(Ok(Content::Missing), |object| self.repo.content(object))
    }

    pub fn is_in_scope(&self, file: &FileChange) -> bool {
        [file.path.as_str(), file.old_path()]
            .iter()
            .any(|path| files::is_within(path, &self.scope))
    }

    fn within(mut self, scope: String) -> Self {
        self.scope = scope;
        let mut files = std::mem::take(&mut self.files);
        files.retain(|file| self.is_in_scope(file));
        Self { files, ..self }
    }
}
