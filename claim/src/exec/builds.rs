//! The workspaces that compiled suites keep from run to run, so that each pays only for its edits.

use std::sync::{Mutex, PoisonError};

use shipmoor_core::git::Oid;
use shipmoor_sandbox::{Result, Sandbox, Workspace};

use crate::diff::sources::Revision;
use crate::run::Variant;

/// Trees share build output only where they hold the same side's code, so head never seeds base.
#[derive(Clone, Copy)]
pub(super) enum BuildFolder {
    Head,
    BaseWithHeadTests,
    Base,
}

impl BuildFolder {
    pub(super) fn of(variant: &Variant) -> Self {
        match variant {
            Variant::Base
            | Variant::Canary(Revision::Base, _)
            | Variant::WithTest(Revision::Base, _)
            | Variant::Calls(Revision::Base, _) => Self::Base,
            Variant::BaseWithHeadTests => Self::BaseWithHeadTests,
            _ => Self::Head,
        }
    }
}

/// One workspace for each [`BuildFolder`], made when it is first needed.
#[derive(Default)]
pub(super) struct Builds([Mutex<Option<Workspace>>; 3]);

impl Builds {
    /// Brings the workspace of `folder` to `tree`, and has `work` use it alone.
    pub(super) fn with_workspace<T>(
        &self,
        sandbox: &Sandbox,
        folder: BuildFolder,
        tree: Oid,
        work: impl FnOnce(&mut Workspace) -> T,
    ) -> Result<T> {
        let kept = self.0[folder as usize].lock();
        let mut kept = kept.unwrap_or_else(PoisonError::into_inner);
        // One that cannot be reset is not kept.
        let workspace = match kept.take() {
            Some(mut workspace) => {
                workspace.reset(tree)?;
                workspace
            }
            None => sandbox.workspace(tree)?,
        };
        Ok(work(kept.insert(workspace)))
    }
}
