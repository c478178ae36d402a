//! After a tool: scan what the turn has changed, and report each finding once.

use std::collections::BTreeSet;

use shipmoor_core::config::HarnessMode;
use shipmoor_core::finding::{ChangeStatus, FileStatus, Report};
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
    work: &Work,
    turn: &mut Turn,
    advised: &mut BTreeSet<String>,
) -> Result<(Reply, Option<Entry>)> {
    let Work {
        change,
        config,
        mode,
    } = work;
    let threshold = config.config.thresholds.fail_on;
    // Aider asks about one file at a time.
    let only = call.input.file.as_ref();
    let only = only.map(|file| call.repo.relative(file).unwrap_or_default());
    let is_asked_about = |path: &String| only.as_ref().is_none_or(|only| only == path);

    let mut report = scan_unless_unchanged(work, turn, only.is_some())?;
    report
        .findings
        .retain(|it| it.change_status == ChangeStatus::Introduced && is_asked_about(&it.path));
    if only.is_some() {
        count_aiders_try(work, turn, report.gating(threshold).next().is_some());
    }

    let mut notes = Vec::new();
    for file in report.files_that(FileStatus::Failed) {
        if is_asked_about(&file.path) && record_if_new(turn, &file.path, false) {
            notes.push(masked!(
                "{}: {}",
                Masked::identifier(&file.path),
                file.reason
            ));
        }
    }
    let mut gating = Vec::new();
    let mut others = Vec::new();
    for finding in report.findings {
        let gates = finding.gates(threshold);
        if !record_if_new(turn, &finding.fingerprint, gates) {
            continue;
        }
        if gates {
            gating.push(finding);
        } else {
            others.push(finding);
        }
    }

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
        HarnessMode::Block if !gating.is_empty() => (Reply::Block(text), Action::SentBack),
        _ => (Reply::AddContext(text), Action::Told),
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

/// An empty report if the last call saw the same tree, as it does after a tool that only reads.
fn scan_unless_unchanged(work: &Work, turn: &mut Turn, is_for_one_file: bool) -> Result<Report> {
    let last = turn.scanned.replace((work.change.head_tree, work.mode));
    if last.is_some_and(|(_, last_mode)| last_mode != work.mode) {
        // What `observe` recorded, the agent has yet to hear.
        turn.reported.clear();
    }
    if last == turn.scanned && !is_for_one_file {
        return Ok(Report::default());
    }
    Ok(shipmoor_scan::change(&work.change, &work.config)?)
}

/// Aider has no Stop hook, so this one repeats what fails the check until the tries are spent.
fn count_aiders_try(work: &Work, turn: &mut Turn, is_failing: bool) {
    let has_tries_left = turn.sent_back < work.config.config.harness.max_feedback_cycles;
    if work.mode == HarnessMode::Block && is_failing && has_tries_left {
        turn.sent_back += 1;
        turn.reported.retain(|_, gated| !*gated);
    } else {
        turn.sent_back = 0;
    }
}

/// Whether the agent has yet to hear of `key`. A finding that was a guess while its file did not
/// parse is new again once it fails the check.
fn record_if_new(turn: &mut Turn, key: &str, gates: bool) -> bool {
    let is_new = turn.reported.get(key).is_none_or(|gated| gates && !gated);
    if is_new {
        turn.reported.insert(key.to_owned(), gates);
    }
    is_new
}
