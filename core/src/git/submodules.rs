//! What the working copy's submodules hold: another commit, or edits that are not committed.

use std::path::Path;

use gix::bstr::BStr;
use gix::objs::{Kind, Write};
use gix::status::plumbing::index_as_worktree::traits::SubmoduleStatus;

use super::history::commit_named;
use super::tree::to_path;
use super::working_copy::Edits;
use super::{Mode, Object, Oid, Repo, git_error};
use crate::Result;

impl Repo {
    /// Points each submodule that has uncommitted edits at a private commit of them.
    pub(super) fn add_submodule_edits(
        &self,
        index: &gix::index::State,
        edits: &mut Edits,
    ) -> Result<()> {
        for entry in index.entries() {
            if !entry.mode.is_submodule() {
                continue;
            }
            let path = to_path(entry.path(index));
            let live = self.root().join(&path);
            let is_real = live.canonicalize().is_ok_and(|real| real == live);
            if !is_real || !live.join(".git").exists() {
                continue;
            }
            if let Some(id) = Self::discover(&live)?.commit_of_edits()? {
                let mode = Mode::Submodule;
                edits.insert(path, Some(Object { id, mode }));
            }
        }
        Ok(())
    }

    /// `None` if the working copy is HEAD. The commit has no date, so equal edits give equal ids.
    fn commit_of_edits(&self) -> Result<Option<Oid>> {
        let Some(head) = self.head() else {
            return Ok(None);
        };
        let committed = self.commit(head)?.tree;
        let tree = self.working_tree(committed, &[])?;
        if tree == committed {
            return Ok(None);
        }
        let person = "nobody <nobody@localhost> 946684800 +0000";
        let text = format!(
            "tree {tree}\nparent {head}\nauthor {person}\ncommitter {person}\n\nUncommitted changes\n"
        );
        let written = self.gix().objects.write_buf(Kind::Commit, text.as_bytes());
        Ok(Some(Oid(written.map_err(git_error)?)))
    }
}

/// Gives the commit that a submodule has checked out, if the index names another.
#[derive(Clone)]
pub(super) struct MovedSubmodules<'a> {
    pub(super) root: &'a Path,
}

impl SubmoduleStatus for MovedSubmodules<'_> {
    type Output = Oid;

    fn status(&mut self, entry: &gix::index::Entry, path: &BStr) -> gix::Result<Option<Oid>> {
        let submodule = gix::open_opts(
            self.root.join(to_path(path)),
            gix::open::Options::isolated(),
        )
        .ok();
        Ok(submodule
            .and_then(|submodule| commit_named(&submodule, "HEAD"))
            .filter(|head| head.0 != entry.id))
    }
}
