//! The files that a pull, a merge, a checkout or the user's stash brought into a turn.

use std::collections::HashSet;
use std::path::PathBuf;

use shipmoor_core::change::Change;
use shipmoor_core::git::{Commit, Object, Oid, Repo};
use shipmoor_core::{Result, lines};

use super::{Turn, tree_of};

/// More commits than an agent writes in a turn.
const MOST_COMMITS: usize = 500;

/// Each with the version from which the agent's own work starts.
type Brought = Vec<(PathBuf, Option<Object>)>;

pub(super) fn brought(turn: &Turn, change: &Change) -> Result<Brought> {
    let repo = &change.repo;
    let mut brought = Brought::new();
    for reached in older_commits_reached(turn, repo) {
        let fork = match turn.commit {
            Some(commit) => repo.merge_base(commit, reached.id)?,
            None => None,
        };
        let fork_tree = tree_of(repo, fork)?;
        for delta in repo.deltas(turn.committed_tree(repo)?, reached.tree)? {
            let in_tree = |tree| repo.find(tree, &delta.path.to_string_lossy());
            let (forked, ours) = (in_tree(fork_tree)?, in_tree(turn.base)?);
            let now = in_tree(change.head_tree)?;
            // Where only they had changed it, any later edit of the agent's starts from theirs.
            if fork.is_some() && ours == forked || now == delta.new {
                brought.push((delta.path, delta.new));
            } else if is_same_edit(repo, [forked, delta.new], [ours, now])? {
                brought.push((delta.path, now));
            }
        }
    }
    brought.extend(unstashed(turn, change)?);
    Ok(brought)
}

/// A stash's parents are the commit that it was made on, the index, and the untracked files.
fn unstashed(turn: &Turn, change: &Change) -> Result<Brought> {
    let repo = &change.repo;
    let Some(stash) = turn.stash.and_then(|id| repo.commit(id).ok()) else {
        return Ok(Brought::new());
    };
    let parent = |index: usize| tree_of(repo, stash.parents.get(index).copied());
    let mut brought = Brought::new();
    for (old, new) in [(parent(0)?, stash.tree), (repo.empty_tree(), parent(2)?)] {
        for delta in repo.deltas(old, new)? {
            let in_tree = |tree: Oid| repo.find(tree, &delta.path.to_string_lossy());
            let (ours, now) = (in_tree(turn.base)?, in_tree(change.head_tree)?);
            if is_same_edit(repo, [in_tree(old)?, delta.new], [ours, now])? {
                brought.push((delta.path, now));
            }
        }
    }
    Ok(brought)
}

/// Whether both add and remove the same lines, as after a merge with no conflict.
fn is_same_edit(
    repo: &Repo,
    theirs: [Option<Object>; 2],
    ours: [Option<Object>; 2],
) -> Result<bool> {
    if theirs[0] == theirs[1] || ours[0] == ours[1] {
        return Ok(false);
    }
    let text = |object: Option<Object>| match object {
        Some(object) => repo.content(object).map(|it| it.text()),
        None => Ok(Some(String::new())),
    };
    let edited_lines = |[old, new]: [Option<Object>; 2]| -> Result<_> {
        let added = |from: &str, to: &str| {
            Vec::from_iter(
                lines::added(from, to)
                    .into_iter()
                    .map(|(_, line)| line.to_owned()),
            )
        };
        let texts = text(old)?.zip(text(new)?);
        Ok(texts.map(|(old, new)| [added(&old, &new), added(&new, &old)]))
    };
    let lines = edited_lines(theirs)?;
    Ok(theirs == ours || lines.is_some() && lines == edited_lines(ours)?)
}

/// The newest commits beneath HEAD that were made before the prompt, and were not HEAD then.
fn older_commits_reached(turn: &Turn, repo: &Repo) -> Vec<Commit> {
    let mut pending = Vec::from_iter(repo.head());
    let mut seen = HashSet::new();
    let mut reached = Vec::new();
    while let Some(id) = pending.pop().filter(|_| seen.len() < MOST_COMMITS) {
        if Some(id) == turn.commit || !seen.insert(id) {
            continue;
        }
        // A shallow clone lacks some parents.
        let Ok(commit) = repo.commit(id) else {
            continue;
        };
        if commit.seconds < turn.started.cast_signed() {
            reached.push(commit);
        } else {
            pending.extend(commit.parents);
        }
    }
    reached
}
