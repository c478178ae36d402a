//! When the agent would stop: run the floor on the turn's change, and send the agent back for what
//! it broke.

use std::collections::BTreeSet;
use std::io::Write;
use std::time::{Duration, Instant};

use shipmoor_claim::intent::{self, ACCEPTANCE_FILE, Intent, Request};
use shipmoor_claim::report::{Fix, ProblemKind};
use shipmoor_claim::{Checked, Checker, Options};
use shipmoor_core::change::{Change, Selection};
use shipmoor_core::config::{Depth, HarnessMode};
use shipmoor_core::mask::{Masked, mask};

use super::faults::Faults;
use super::reply::Reply;
use super::{Call, Work, message};
use crate::advice;
use crate::error::Result;
use crate::inbox::{Action, Entry, Event};
use crate::session::Turn;

/// For the suites at head. What is left goes to running their failures again, and on base.
const BUDGET: Duration = Duration::from_secs(30);
const DEADLINE: Duration = Duration::from_secs(43);

pub(super) fn check(
    call: &Call<'_>,
    work: &Work,
    turn: &mut Turn,
    advised: &mut BTreeSet<String>,
) -> Result<(Reply, Option<Entry>)> {
    if call.input.was_cut_short {
        return Ok((Reply::Silent, None));
    }
    let Work {
        change,
        config,
        mode,
    } = work;
    let options = Options {
        affected: true,
        depth: depth_from_environment(),
        budget: Some(BUDGET),
        deadline: Some(Instant::now() + DEADLINE),
        ..Options::default()
    };
    let mut notes: Vec<_> = config.notice.iter().map(|notice| mask(notice)).collect();
    let intent = intent(call, change, turn, &mut notes)?;
    let checker = Checker {
        change,
        config,
        launcher: call.launcher,
        options,
        progress: &|_| {},
    };
    let checked = checker.check(&intent, None)?;

    let faults = Faults::of(&checked, work, turn)?;
    let Checked {
        report, details, ..
    } = checked;
    turn.awaited_tests
        .retain(|id| !details.passing.contains(id));
    if faults.certain.is_empty() {
        turn.awaited_tests.extend(details.written_and_failing);
    } else {
        turn.failing_tests.extend(details.written_and_failing);
    }
    let mut entry = Entry {
        verdict: Some(report.verdict),
        fix_packet: report.fix_packet,
        notes,
        ..call.entry(Event::Stop)
    };
    let reply = if *mode == HarnessMode::Observe {
        Reply::Silent
    } else if faults.certain.is_empty() && faults.doubts.is_empty() {
        mention_weak_tests(work, turn, &mut entry)
    } else {
        send_back(work, faults, turn, advised, &mut entry)
    };
    Ok((reply, Some(entry)))
}

/// With nothing to fix, the agent is told once of the code that its tests miss.
fn mention_weak_tests(work: &Work, turn: &mut Turn, entry: &mut Entry) -> Reply {
    let is_advice =
        |fix: &&Fix| fix.is_untested_code() || fix.kind == Some(ProblemKind::SpecialCased);
    let weak: Vec<_> = entry.fix_packet.iter().filter(is_advice).collect();
    let may_speak = work.config.config.harness.max_feedback_cycles > 0;
    if weak.is_empty() || turn.knows_of_weak_tests || !may_speak {
        return Reply::Silent;
    }
    turn.knows_of_weak_tests = true;
    entry.action = Action::Told;
    Reply::AddContext(message::weak_tests(&weak))
}

/// Gives the agent its `faults`, of which there is at least one, unless it has had all its tries.
fn send_back(
    work: &Work,
    Faults { certain, doubts }: Faults,
    turn: &mut Turn,
    advised: &mut BTreeSet<String>,
    entry: &mut Entry,
) -> Reply {
    let is_block_mode = work.mode == HarnessMode::Block;
    let most = work.config.config.harness.max_feedback_cycles;
    let tries = if is_block_mode { most } else { most.min(1) };
    let has_news = !certain.is_empty() || !turn.knows_of_doubts;
    turn.knows_of_doubts |= !doubts.is_empty();
    let faults = &[certain, doubts].concat();
    if turn.sent_back >= tries || !has_news {
        entry.action = Action::LetGo;
        return if is_block_mode {
            Reply::Warn(message::let_go(&faults[0]))
        } else {
            Reply::Silent
        };
    }
    turn.sent_back += 1;
    entry.findings = advice::standing(&work.change);
    entry
        .findings
        .retain(|it| advised.insert(it.fingerprint.clone()));
    if is_block_mode {
        entry.action = Action::SentBack;
        let try_of = Some((turn.sent_back, tries));
        Reply::Block(message::fix_packet(faults, &entry.findings, try_of))
    } else {
        entry.action = Action::Told;
        Reply::AddContext(message::fix_packet(faults, &entry.findings, None))
    }
}

/// A hook takes no flags, so the variable behind `--depth` is read here.
fn depth_from_environment() -> Option<Depth> {
    serde_json::from_value(std::env::var("SHIPMOOR_DEPTH").ok()?.into()).ok()
}

/// The acceptance file, else the prompt. Regressions need neither, so nothing wrong with them ends
/// the check.
fn intent(
    call: &Call<'_>,
    change: &Change,
    turn: &Turn,
    notes: &mut Vec<Masked>,
) -> Result<Intent> {
    match declared(call, change, turn) {
        Ok(Some(intent)) => return Ok(intent),
        Ok(None) => {}
        Err(error) => notes.push(mask(&format!("{ACCEPTANCE_FILE} is ignored: {error}"))),
    }
    let stated = Request {
        prompt: Some(turn.prompt.clone()),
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
fn declared(call: &Call<'_>, change: &Change, turn: &Turn) -> Result<Option<Intent>> {
    let repo = call.repo;
    let is_of_this_branch = || {
        Selection::Automatic
            .resolve(Some(repo.root()), &[])?
            .touches(ACCEPTANCE_FILE)
    };
    match repo.document(change.base_tree, ACCEPTANCE_FILE)? {
        Some(text) if turn.has_acceptance_file || is_of_this_branch()? => {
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
