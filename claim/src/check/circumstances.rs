//! What a reader should know of how a check was set up, which no run shows.

use shipmoor_core::change::Change;
use shipmoor_core::config::Origin;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_core::text::count;
use shipmoor_sandbox::Tier;

use crate::assess::{Assessed, Diagnostic};
use crate::diff::sources::Sources;
use crate::error::Result;
use crate::intent::{Confidence, Intent};
use crate::report::{CriterionStatus, Effect, ProblemKind, word};
use crate::shard::Slice;

/// The gap for a config that the change's author could have chosen.
pub(super) fn of_config(origin: &Origin) -> Option<Diagnostic> {
    let (message, next) = match origin {
        Origin::Uncommitted => (
            ".shipmoor.yaml is not committed, so the change's author could have chosen its settings",
            "Commit .shipmoor.yaml.",
        ),
        Origin::AddedByChange => (
            "this change adds the config, and so chose the suites that check it",
            "Check that its `tests` run the whole of the project's suite.",
        ),
        _ => return None,
    };
    Some(Diagnostic::new(ProblemKind::Unvouched, Effect::Gap, message).then(next))
}

pub(super) fn of_change(change: &Change, sources: &Sources) -> Result<Vec<Masked>> {
    let mut notes = Vec::new();
    if sources.unchecked_files > 0 {
        let files = count(sources.unchecked_files, "changed file");
        notes.push(mask(&format!(
            "{files} outside {} went unchecked",
            change.scope
        )));
    }
    if let Some(path) = change.edited_since()?.first() {
        notes.push(masked!(
            "the working copy changed while this check ran, {} among others; the verdict is about \
             the files as they were at its start",
            Masked::identifier(path)
        ));
    }
    Ok(notes)
}

/// A note for each shard that ran in another sandbox than `tier`.
pub(super) fn of_shards(slices: &[Slice], tier: Tier) -> impl Iterator<Item = Masked> {
    let others = slices.iter().filter(move |slice| slice.tier != tier);
    others.map(|slice| {
        mask(&format!(
            "shard {} ran in the {} sandbox",
            slice.shard,
            word(slice.tier)
        ))
    })
}

pub(super) fn of_no_judge(intent: &Intent, criteria: &[Assessed]) -> Option<Masked> {
    let note = "some requirements have no test; `--agent claude` can look for mistakes in them, but cannot \
                approve them";
    let is_untested = |it: &Assessed| it.report.result == CriterionStatus::Open && !it.awaits_a_run;
    (intent.confidence > Confidence::Low && criteria.iter().any(is_untested)).then(|| note.into())
}
