//! After a tool: scan what the turn has changed, and report each finding once.

use std::collections::BTreeSet;

use shipmoor_core::config::HarnessMode;
use shipmoor_core::finding::{ChangeStatus, FileStatus};
use shipmoor_core::mask::Masked;
use shipmoor_core::masked;

use super::reply::Reply;
use super::{Call, Work, message};
use crate::advice;
use crate::error::Result;
use crate::inbox::{Action, Entry, Event};
use crate::session::Turn;

pub(super) fn check(
    call: &Call<'_>,
    Work {
        change,
        config,
        mode,
    }: &Work,
    turn: &mut Turn,
    advised: &mut BTreeSet<String>,
) -> Result<(Reply, Option<Entry>)> {
    let only = call
        .input
        .file
        .as_ref()
        .map(|file| call.repo.relative(file).unwrap_or_default());
    let is_asked_about = |path: &String| only.as_ref().is_none_or(|only| only == path);
    let last = turn.scanned.replace((change.head_tree, *mode));
    if last.is_some_and(|(_, last_mode)| last_mode != *mode) {
        // What `observe` recorded, the agent has yet to hear.
        turn.reported.clear();
    }
    let is_rescan = last == turn.scanned && only.is_none();
    let mut report = if is_rescan {
        Default::default()
    } else {
        shipmoor_scan::change(change, config)?
    };
    report
        .findings
        .retain(|it| it.change_status == ChangeStatus::Introduced && is_asked_about(&it.path));
    let threshold = config.config.thresholds.fail_on;

    if only.is_some() {
        // Aider has no Stop hook, so this one repeats what gates until the tries are spent.
        let is_held = *mode == HarnessMode::Block
            && report.gating(threshold).next().is_some()
            && turn.sent_back < config.config.harness.max_feedback_cycles;
        turn.sent_back = if is_held { turn.sent_back + 1 } else { 0 };
        turn.reported.retain(|_, gated| !(is_held && *gated));
    }
    // A finding that was a guess while its file did not parse is news again once it gates.
    let mut is_news = |key: &str, gates: bool| {
        let is_news = turn.reported.get(key).is_none_or(|gated| gates && !gated);
        turn.reported
            .extend(is_news.then(|| (key.to_owned(), gates)));
        is_news
    };
    let broken = report
        .files_that(FileStatus::Failed)
        .filter(|file| is_asked_about(&file.path));
    let notes: Vec<_> = broken
        .filter(|file| is_news(&file.path, false))
        .map(|file| masked!("{}: {}", Masked::identifier(&file.path), file.reason))
        .collect();
    report
        .findings
        .retain(|finding| is_news(&finding.fingerprint, finding.gates(threshold)));
    let (gating, mut others): (Vec<_>, Vec<_>) = report
        .findings
        .into_iter()
        .partition(|it| it.gates(threshold));

    // Aider takes any output for a failure, so advice alone is never sent to it.
    let has_own_news = !(gating.is_empty() && others.is_empty() && notes.is_empty());
    if has_own_news || only.is_none() {
        let advice = advice::standing(change)
            .into_iter()
            .filter(|it| is_asked_about(&it.path));
        others.extend(advice.filter(|it| advised.insert(it.fingerprint.clone())));
    }
    if !has_own_news && others.is_empty() {
        return Ok((Reply::Silent, None));
    }
    let text = message::after_edit(&gating, &others, &notes);
    let (reply, action) = match mode {
        HarnessMode::Observe => (Reply::Silent, Action::Recorded),
        HarnessMode::Block if !gating.is_empty() => (Reply::SendBack(text), Action::SentBack),
        _ => (Reply::Tell(text), Action::Told),
    };
    Ok((
        reply,
        Some(Entry {
            action,
            findings: [gating, others].concat(),
            notes,
            ..call.entry(Event::Edit)
        }),
    ))
}
