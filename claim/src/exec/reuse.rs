//! Whether a run on one tree stands for the same run on another.

use shipmoor_core::Result;
use shipmoor_core::files::{self, Content};
use shipmoor_core::git::{Oid, Repo};
use shipmoor_lang::graph::Graph;
use shipmoor_runner::{RunResult, Suite};

use crate::diff::affected;

/// Whether all that differs between the trees is outside the suite's `paths`, or is loaded by no
/// code in its folder. `earlier` is the run on `old`.
pub(super) fn is_same_for(
    suite: &Suite,
    repo: &Repo,
    [old, new]: [Oid; 2],
    earlier: &RunResult,
) -> Result<bool> {
    let deltas = repo.deltas(old, new)?;
    let edited: Vec<_> = deltas.iter().map(|it| it.path.to_string_lossy()).collect();
    let edited: Vec<&str> = edited.iter().map(|path| &**path).collect();
    if !suite.is_due(edited.iter().copied()) {
        return Ok(true);
    }
    let Some(ecosystem) = suite.ecosystem() else {
        return Ok(false);
    };
    let tree = repo.files(new);
    let read = |path: &str| tree.read(path).ok().and_then(Content::text);
    let is_own = |path: &str| {
        let has_results = !earlier.in_file(path).is_empty() || earlier.breakage(path).is_some();
        let may_be_loaded = || {
            // A runner can be told to run the examples in a document.
            !Graph::is_unrelated(ecosystem, path) || read(path).is_some_and(|it| it.contains(">>>"))
        };
        has_results || files::is_within(path, &suite.dir) && may_be_loaded()
    };
    if edited.iter().any(|path| is_own(path)) {
        return Ok(false);
    }
    let affected = affected::files(suite, &tree.paths()?, &read, &edited);
    Ok(affected.is_ok_and(|paths| !paths.iter().any(|path| is_own(path))))
}
