//! Commits, refs and how they relate.

use std::fs;
use std::process::{Command, Stdio};

use gix::bstr::ByteSlice;

use super::store::load;
use super::tree::to_path;
use super::{Oid, Repo, git_error};
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: Oid,
    pub tree: Oid,
    pub parents: Vec<Oid>,
    pub message: String,
    pub seconds: i64,
}

impl Repo {
    /// The commit that `revision` names, if any.
    pub fn try_resolve(&self, revision: &str) -> Option<Oid> {
        commit_named(&self.gix(), revision)
    }

    pub fn resolve(&self, revision: &str) -> Result<Oid> {
        self.try_resolve(revision).ok_or_else(|| match self.head() {
            None => Error::NoCommits,
            Some(_) if self.is_shallow() => Error::Shallow(format!("`{revision}`")),
            Some(_) => Error::UnknownRevision(revision.to_owned()),
        })
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Option<Oid> {
        self.try_resolve("HEAD")
    }

    pub fn commit(&self, id: Oid) -> Result<Commit> {
        let repo = self.gix();
        let commit = load(&repo, id)?.try_into_commit().map_err(git_error)?;
        Ok(Commit {
            id,
            tree: Oid(commit.tree_id().map_err(git_error)?.detach()),
            parents: commit
                .parent_ids()
                .map(|parent| Oid(parent.detach()))
                .collect(),
            message: commit.message_raw_sloppy().to_string(),
            seconds: commit.time().map_or(0, |time| time.seconds),
        })
    }

    /// The value of a key in git's config, in lower case.
    pub fn setting(&self, key: &str) -> Option<String> {
        let value = self.gix().config_snapshot().string(key)?;
        Some(value.to_string().to_lowercase())
    }

    pub fn is_shallow(&self) -> bool {
        self.common_dir()
            .join("shallow")
            .metadata()
            .is_ok_and(|meta| meta.len() > 0)
    }

    pub fn merge_base(&self, one: Oid, other: Oid) -> Result<Option<Oid>> {
        match self.gix().merge_base(one.0, other.0) {
            Ok(base) => Ok(base.map(|id| Oid(id.detach()))),
            Err(_) if self.is_shallow() => Ok(None),
            Err(error) => Err(git_error(error)),
        }
    }

    /// The commits that `head` has and `base` lacks, oldest first, without merges.
    pub fn commits_between(&self, base: Oid, head: Oid) -> Result<Vec<Commit>> {
        let repo = self.gix();
        let mut commits = Vec::new();
        for step in repo
            .rev_walk([head.0])
            .with_hidden([base.0])
            .all()
            .map_err(git_error)?
        {
            commits.push(self.commit(Oid(step.map_err(git_error)?.id))?);
        }
        commits.retain(|commit| commit.parents.len() < 2);
        commits.reverse();
        Ok(commits)
    }

    /// The branch that work on `head` is merged into, as the user would name it.
    pub(crate) fn default_branch(&self, head: Oid) -> Result<Option<String>> {
        let mut related = Vec::new();
        for (name, tip) in self.likely_default_branches() {
            match self.merge_base(tip, head)? {
                Some(base) => related.push((name, base)),
                None if related.is_empty() && self.is_shallow() => return Ok(Some(name)),
                None => {}
            }
        }
        // In a fork, `origin` may be far behind the project that the branch was started from.
        let upstream = related
            .iter()
            .find(|(name, _)| name.starts_with("upstream/"));
        let chosen = match (related.first(), upstream) {
            (Some(first), Some(upstream)) if self.is_after(upstream.1, first.1)? => Some(upstream),
            (first, _) => first,
        };
        Ok(chosen.map(|(name, _)| name.clone()))
    }

    /// Whether a branch such as `main` or `develop` has the file. With no such branch, it may.
    pub fn may_have_merged(&self, path: &str) -> Result<bool> {
        let branches = self.likely_default_branches();
        for (_, tip) in &branches {
            if self.find(self.commit(*tip)?.tree, path)?.is_some() {
                return Ok(true);
            }
        }
        Ok(branches.is_empty())
    }

    /// Whether `commit` descends from `other`, and is not the same.
    pub(crate) fn is_after(&self, commit: Oid, other: Oid) -> Result<bool> {
        Ok(commit != other && self.merge_base(commit, other)? == Some(other))
    }

    /// Those that exist, with their commits, the likeliest first.
    fn likely_default_branches(&self) -> Vec<(String, Oid)> {
        let repo = self.gix();
        let configured = repo.config_snapshot().string("init.defaultBranch");
        let configured = configured.map(|name| name.to_string());
        let mut usual = vec!["main", "master"];
        usual.extend(configured.as_deref());
        usual.extend(["trunk", "develop", "development", "dev"]);

        let mut remotes = vec!["origin".to_owned()];
        let others = repo.remote_names().into_iter().map(|it| it.to_string());
        remotes.extend(others.filter(|it| it != "origin"));
        let mut candidates = Vec::new();
        for remote in &remotes {
            let names = std::iter::once(&"HEAD").chain(&usual);
            candidates.extend(names.map(|name| ("remotes", format!("{remote}/{name}"))));
        }
        candidates.extend(usual.iter().map(|name| ("heads", (*name).to_owned())));
        candidates.extend(self.parent_branch().map(|name| ("heads", name)));
        let with_commit = |(kind, name): (&str, String)| {
            let commit = self.try_resolve(&format!("refs/{kind}/{name}"))?;
            Some((name, commit))
        };
        candidates.into_iter().filter_map(with_commit).collect()
    }

    /// The branch that the current one was started from, as the reflogs tell.
    fn parent_branch(&self) -> Option<String> {
        let head = fs::read_to_string(self.git_dir().join("HEAD")).ok()?;
        let current = head.trim().strip_prefix("ref: refs/heads/")?;
        let log = self.common_dir().join("logs/refs/heads").join(current);
        let log = fs::read_to_string(log).ok()?;
        let (_, start) = log.lines().next()?.split_once("\tbranch: Created from ")?;
        if start != "HEAD" {
            return Some(start.trim_start_matches("refs/heads/").to_owned());
        }
        let moves = fs::read_to_string(self.git_dir().join("logs/HEAD")).ok()?;
        moves.lines().find_map(|line| {
            let (_, branches) = line.split_once("\tcheckout: moving from ")?;
            let (from, to) = branches.split_once(" to ")?;
            (to == current).then(|| from.to_owned())
        })
    }

    /// Fails if a file that git lists as unmerged still has its conflict markers in the working
    /// copy.
    pub(crate) fn refuse_conflict_markers(&self) -> Result<()> {
        let repo = self.gix();
        let index = repo.index_or_empty().map_err(git_error)?;
        for entry in index.entries() {
            if entry.stage_raw() == 0 {
                continue;
            }
            let path = entry.path(&index);
            let bytes = fs::read(self.root().join(to_path(path))).unwrap_or_default();
            let has_line = |marker: &[u8]| bytes.lines().any(|line| line.starts_with(marker));
            if has_line(b"<<<<<<<") || has_line(b">>>>>>>") {
                return Err(Error::Conflicted(path.to_string()));
            }
        }
        Ok(())
    }
}

pub(super) fn commit_named(repo: &gix::Repository, revision: &str) -> Option<Oid> {
    let id = match repo.common_dir().join("reftable").is_dir() {
        true => ask_git(repo, revision)?.0,
        false => repo.rev_parse_single(revision).ok()?.detach(),
    };
    Some(Oid(repo.find_object(id).ok()?.peel_to_commit().ok()?.id))
}

/// gix cannot read reftable refs. This look-up runs no hook, filter or fetch.
fn ask_git(repo: &gix::Repository, revision: &str) -> Option<Oid> {
    let output = Command::new("git")
        .args(["-c", "core.fsmonitor=false", "--git-dir"])
        .arg(repo.git_dir())
        .args([
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            revision,
        ])
        .env("GIT_NO_LAZY_FETCH", "1")
        .stdin(Stdio::null())
        .output()
        .ok()?;
    String::from_utf8(output.stdout)
        .ok()
        .filter(|_| output.status.success())?
        .trim()
        .parse()
        .ok()
}
