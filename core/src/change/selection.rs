//! The ways of choosing a change, each resolved to two trees.

use std::path::{Path, PathBuf};

use super::{Change, PullRequest};
use crate::git::{Oid, Repo};
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    /// The working copy against HEAD.
    Changed,
    /// The index against HEAD.
    Staged,
    /// One commit against its first parent.
    Commit(String),
    /// From the merge-base to a commit, or to the working copy.
    Range { from: String, to: Option<String> },
    /// The pull request in CI, else the branch with the working copy, else the last commit.
    Automatic,
}

enum Head {
    WorkingCopy,
    Index,
    Commit(Oid),
}

impl Selection {
    /// Parses `A...B`. As in git, an empty side is HEAD; two dots mean the same here.
    pub fn range(spec: &str) -> Result<Self> {
        let (from, to) = spec
            .split_once("...")
            .or_else(|| spec.split_once(".."))
            .ok_or_else(|| Error::BadRange(spec.to_owned()))?;
        let or_head = |side: &str| if side.is_empty() { "HEAD" } else { side }.to_owned();
        Ok(Self::Range {
            from: or_head(from),
            to: Some(or_head(to)),
        })
    }

    /// Resolves the change in the repository that holds `path`, which also narrows it; with no
    /// path, the whole of the current one. `outputs` are files that this run writes, and so no part
    /// of the change.
    pub fn resolve(&self, path: Option<&Path>, outputs: &[PathBuf]) -> Result<Change> {
        let repo = Repo::discover(path.unwrap_or(Path::new(".")))?;
        let scope = path
            .and_then(|path| repo.relative(path))
            .unwrap_or_default();
        let outputs: Vec<String> = outputs
            .iter()
            .filter_map(|output| repo.relative(output))
            .collect();
        let resolver = Resolver {
            repo: &repo,
            outputs: &outputs,
        };
        let pull_request = PullRequest::from_environment()?;
        let change = match (self, &pull_request) {
            (Self::Changed, _) => resolver.uncommitted(),
            (Self::Staged, _) => {
                resolver.change(repo.head(), Head::Index, "the index against HEAD".into())
            }
            (Self::Commit(revision), _) => resolver.commit(revision, "commit"),
            (Self::Range { from, to }, _) => resolver.range(from, to.as_deref()),
            (Self::Automatic, Some(pull_request)) => resolver.pull_request(pull_request),
            (Self::Automatic, None) => resolver.branch(),
        }?;
        Ok(Change {
            pull_request,
            ..change
        }
        .within(scope))
    }
}

struct Resolver<'a> {
    repo: &'a Repo,
    outputs: &'a [String],
}

impl Resolver<'_> {
    fn uncommitted(&self) -> Result<Change> {
        self.change(
            self.repo.head(),
            Head::WorkingCopy,
            "the working copy against HEAD".to_owned(),
        )
    }

    fn commit(&self, revision: &str, label: &str) -> Result<Change> {
        let commit = self.repo.commit(self.repo.resolve(revision)?)?;
        let parent = commit.parents.first().copied();
        if parent.is_some_and(|parent| !self.repo.has(parent)) {
            return Err(Error::Shallow(format!(
                "the parent of {}",
                commit.id.short()
            )));
        }
        let change = self.change(
            parent,
            Head::Commit(commit.id),
            format!("{label} {}", commit.id.short()),
        )?;
        // "Merge branch 'x'" says nothing of the task, and the commits that it brings do.
        let mut said = commit
            .message
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        let is_bare =
            said.next().is_some_and(|it| it.starts_with("Merge ")) && said.next().is_none();
        let merged = match commit.parents[..] {
            [target, _, ..] if is_bare && !self.repo.is_shallow() => {
                self.repo.commits_between(target, commit.id)?
            }
            _ => Vec::new(),
        };
        Ok(Change {
            flags: vec!["--commit".into(), commit.id.short()],
            commits: if merged.is_empty() {
                vec![commit]
            } else {
                merged
            },
            ..change
        })
    }

    fn range(&self, from: &str, to: Option<&str>) -> Result<Change> {
        let tip_name = to.unwrap_or("HEAD");
        let start = self.repo.resolve(from)?;
        let tip = self.repo.resolve(tip_name)?;
        let mut base = self.repo.merge_base(start, tip)?.ok_or_else(|| {
            if self.repo.is_shallow() {
                Error::Shallow(format!("the commit where `{tip_name}` left `{from}`"))
            } else {
                Error::Unrelated(from.to_owned(), tip_name.to_owned())
            }
        })?;
        // During a merge the working copy already holds the other side's commits.
        if to.is_none()
            && let Some(merged) = self.repo.try_resolve("MERGE_HEAD")
            && let Some(later) = self.repo.merge_base(start, merged)?
            && self.repo.is_after(later, base)?
        {
            base = later;
        }
        let (head, what) = to.map_or((Head::WorkingCopy, "the working copy"), |to| {
            (Head::Commit(tip), to)
        });
        let change = self.change(
            Some(base),
            head,
            format!("{what} since {from} ({})", base.short()),
        )?;
        Ok(Change {
            commits: self.repo.commits_between(base, tip)?,
            ..change
        })
    }

    fn pull_request(&self, pull_request: &PullRequest) -> Result<Change> {
        let checked_out = self.repo.commit(self.repo.resolve("HEAD")?)?;
        // On a merge ref the event's base can be stale; the merge's first parent is the real one.
        let (base, tip) = match checked_out.parents[..] {
            [target, source] if source == pull_request.head => (target, checked_out.id),
            _ => (pull_request.base, pull_request.head),
        };
        let change = self.range(&base.to_string(), Some(&tip.to_string()))?;
        let description = format!(
            "{} ({} to {})",
            pull_request.name(),
            base.short(),
            tip.short()
        );
        Ok(Change {
            description,
            ..change
        })
    }

    fn branch(&self) -> Result<Change> {
        let head = self.repo.head().ok_or(Error::NoCommits)?;
        let change = match self.repo.default_branch(head)? {
            Some(name) => self.range(&name, None)?,
            None => self.uncommitted()?,
        };
        if change.files.is_empty() {
            self.commit("HEAD", "the last commit,")
        } else {
            Ok(change)
        }
    }

    fn change(&self, base_commit: Option<Oid>, head: Head, description: String) -> Result<Change> {
        let repo = self.repo;
        if matches!(head, Head::WorkingCopy) {
            repo.refuse_conflict_markers()?;
        }
        let tree_of = |commit| Ok::<_, Error>(repo.commit(commit)?.tree);
        let base_tree = base_commit.map_or(Ok(repo.empty_tree()), tree_of)?;
        let from: Vec<String> = base_commit
            .into_iter()
            .flat_map(|base| ["--from".to_owned(), base.short()])
            .collect();
        let left_out = matches!(head, Head::WorkingCopy).then(|| self.outputs.to_vec());
        let (head_commit, head_tree, flags) = match head {
            Head::WorkingCopy if base_commit == repo.head() => (
                None,
                repo.working_tree(base_tree, self.outputs)?,
                Vec::new(),
            ),
            Head::WorkingCopy => (None, repo.working_tree(base_tree, self.outputs)?, from),
            Head::Index => (None, repo.index_tree()?, vec!["--staged".to_owned()]),
            Head::Commit(id) => (
                Some(id),
                tree_of(id)?,
                [from, vec!["--to".to_owned(), id.short()]].concat(),
            ),
        };
        Ok(Change {
            repo: repo.clone(),
            base_commit,
            base_tree,
            head_commit,
            head_tree,
            scope: String::new(),
            files: repo.diff(base_tree, head_tree)?,
            commits: Vec::new(),
            pull_request: None,
            description,
            flags,
            left_out,
        })
    }
}
