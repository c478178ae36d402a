//! When the agent would stop: run the floor on the turn's change, and send the agent back for what it broke.

use std::collections::BTreeSet;
use std::io::Write;
use std::time::{Duration, Instant};

use shipmoor_claim::intent::{self, Intent, Request};
use shipmoor_claim::report::{Fix, ProblemKind};
use shipmoor_claim::{Checker, Options};
use shipmoor_core::change::{Change, Selection};
use shipmoor_core::config::{Depth, HarnessMode};
use shipmoor_core::mask::{Masked, mask};

use super::reply::Reply;
use super::{Call, Work, faults, message};
use crate::advice;
use crate::error::Result;
use crate::inbox::{Action, Entry, Event};
use crate::session::Turn;

/// For the suites at head. What is left goes to running their failures again, and on base.
const BUDGET: Duration = Duration::from_secs(30);
const DEADLINE: Duration = Duration::from_secs(43);
const ACCEPTANCE_FILE: &str = ".shipmoor/acceptance.yaml";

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
    if call.input.was_cut_short {
        return Ok((Reply::Silent, None));
    }
    let options = Options {
        affected: true,
        depth: depth_from_environment(),
        budget: Some(BUDGET),
        deadline: Some(Instant::now() + DEADLINE),
        ..Options::default()
    };
    let mut notes: Vec<_> = config.notice.iter().map(|notice| mask(notice)).collect();
    let intent = intent(call, change, &turn.prompt, &mut notes)?;
    let checker = Checker {
        change,
        config,
        launcher: call.launcher,
        options,
        progress: &|_| {},
    };
    let report = checker.check(&intent, None)?.report;

    let faults = faults::of(&report, change, config, *mode)?;
    let faults: Vec<_> = faults.iter().collect();
    let most = config.config.harness.max_feedback_cycles;
    let tries = if *mode == HarnessMode::Block {
        most
    } else {
        most.min(1)
    };
    let is_advice =
        |fix: &&Fix| fix.is_untested_code() || fix.kind == Some(ProblemKind::SpecialCased);
    let weak: Vec<_> = report.fix_packet.iter().filter(is_advice).collect();
    let mut findings = Vec::new();
    let (reply, action) = match (faults.first(), mode) {
        (None, HarnessMode::Feedback | HarnessMode::Block)
            if !weak.is_empty() && !turn.knows_of_weak_tests && most > 0 =>
        {
            turn.knows_of_weak_tests = true;
            (Reply::AddContext(message::weak_tests(&weak)), Action::Told)
        }
        (None, _) | (_, HarnessMode::Observe) => (Reply::Silent, Action::Recorded),
        (Some(_), _) if turn.sent_back < tries => {
            turn.sent_back += 1;
            findings = advice::standing(change);
            findings.retain(|it| advised.insert(it.fingerprint.clone()));
            match mode {
                HarnessMode::Block => {
                    let text =
                        message::fix_packet(&faults, &findings, Some((turn.sent_back, tries)));
                    (Reply::Block(text), Action::SentBack)
                }
                _ => (
                    Reply::AddContext(message::fix_packet(&faults, &findings, None)),
                    Action::Told,
                ),
            }
        }
        (Some(first), HarnessMode::Block) => (Reply::Warn(message::let_go(first)), Action::LetGo),
        (Some(_), HarnessMode::Feedback) => (Reply::Silent, Action::LetGo),
    };
    let (verdict, fix_packet) = (Some(report.verdict), report.fix_packet);
    Ok((
        reply,
        Some(Entry {
            action,
            findings,
            verdict,
            fix_packet,
            notes,
            ..call.entry(Event::Stop)
        }),
    ))
}

/// A hook takes no flags, so the variable behind `--depth` is read here.
fn depth_from_environment() -> Option<Depth> {
    serde_json::from_value(std::env::var("SHIPMOOR_DEPTH").ok()?.into()).ok()
}

/// The acceptance file, else the prompt. Regressions need neither, so nothing wrong with them ends the check.
fn intent(
    call: &Call<'_>,
    change: &Change,
    prompt: &str,
    notes: &mut Vec<Masked>,
) -> Result<Intent> {
    match declared(call, change) {
        Ok(Some(intent)) => return Ok(intent),
        Ok(None) => {}
        Err(error) => notes.push(mask(&format!("{ACCEPTANCE_FILE} is passed over: {error}"))),
    }
    let stated = Request {
        prompt: Some(prompt.to_owned()),
        ..Request::default()
    };
    let unstated = Request {
        one_liner: Some("The task that the agent was given".into()),
        ..Request::default()
    };
    Ok(intent::resolve(&stated, change).or_else(|_| intent::resolve(&unstated, change))?)
}

/// The file counts when `claim-check` would count it. One from before the prompt is read as it was
/// then, so the agent cannot loosen it.
fn declared(call: &Call<'_>, change: &Change) -> Result<Option<Intent>> {
    let repo = call.repo;
    let is_of_this_branch = || {
        Selection::Automatic
            .resolve(Some(repo.root()), &[])?
            .touches(ACCEPTANCE_FILE)
    };
    match repo.document(change.base_tree, ACCEPTANCE_FILE)? {
        Some(text) if is_of_this_branch()? => {
            let mut copy = tempfile::Builder::new()
                .suffix("-acceptance.yaml")
                .tempfile_in(call.store.folder())
                .map_err(call.store.unwritable(""))?;
            copy.write_all(text.as_bytes())
                .map_err(call.store.unwritable(""))?;
            let request = Request {
                acceptance: Some(copy.path().to_owned()),
                ..Request::default()
            };
            Ok(Some(intent::resolve(&request, change)?))
        }
        None if change.touches(ACCEPTANCE_FILE)? => {
            Ok(Some(intent::resolve(&Request::default(), change)?))
        }
        _ => Ok(None),
    }
}
