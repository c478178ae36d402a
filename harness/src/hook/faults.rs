//! What a stop holds against the agent.

use shipmoor_claim::Checked;
use shipmoor_claim::report::{Effect, Fix, Problem, ProblemKind};
use shipmoor_core::change::Change;
use shipmoor_core::config::HarnessMode;
use shipmoor_core::finding::{ChangeStatus, Finding};
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{Result, lines, masked};
use shipmoor_lang::files::is_shipped_code;
use shipmoor_lang::unfinished;
use shipmoor_runner::looks_like_a_test;

use super::{Work, prompt};
use crate::session::Turn;

pub(super) struct Faults {
    /// The agent must act on these.
    pub(super) certain: Vec<Fix>,
    /// The task may call for these, or they may be chance. The agent hears of them once.
    pub(super) doubts: Vec<Fix>,
}

impl Faults {
    /// What blocks or was silenced. In `block` mode also each stub that the turn added, and under
    /// `require_proof` each criterion that is open.
    pub(super) fn of(checked: &Checked, work: &Work, turn: &Turn) -> Result<Self> {
        let is_block_mode = work.mode == HarnessMode::Block;
        let requires_proof = is_block_mode
            && work.config.config.harness.require_proof
            && !prompt::asks_for_a_chore(&turn.prompt);
        let is_a_correction = prompt::corrects_the_last_turn(&turn.prompt);
        let may_lose_tests = prompt::takes_work_back(&turn.prompt);
        let mut files = work.change.files.iter();
        let may_fail_tests = prompt::asks_only_for_a_failing_test(&turn.prompt)
            && files.all(|file| looks_like_a_test(&file.path));

        let mut certain = Vec::new();
        let mut doubts = Vec::from_iter(escaped_failure(checked, turn));
        doubts.extend(awaited_failure(checked, work, turn));
        for fix in checked.report.fix_packet.iter().cloned() {
            match (fix.kind, fix.effect) {
                (Some(ProblemKind::Regression) | None, _) if may_fail_tests => {}
                (_, Effect::Blocked) => certain.push(fix),
                (Some(ProblemKind::Regression), _) => doubts.push(fix),
                _ if may_lose_tests => {}
                (Some(ProblemKind::FailingBefore), Effect::Inconclusive) => certain.push(fix),
                (Some(ProblemKind::TestSilenced), _) if is_a_correction => doubts.push(fix),
                (Some(ProblemKind::ExpectationChanged), _) if is_a_correction => {}
                (Some(ProblemKind::TestSilenced), _) => certain.push(fix),
                (Some(ProblemKind::ExpectationChanged), Effect::Inconclusive) => doubts.push(fix),
                (None, Effect::Inconclusive) if requires_proof => certain.push(fix),
                _ => {}
            }
        }
        if is_block_mode && !may_lose_tests && !prompt::asks_for_a_stub(&turn.prompt) {
            certain.extend(new_stubs(work)?);
        }
        Ok(Self { certain, doubts })
    }
}

/// A test of the agent's own was never on base, so the check cannot miss it.
fn escaped_failure(checked: &Checked, turn: &Turn) -> Option<Fix> {
    let Checked {
        report, details, ..
    } = checked;
    let is_reported = |id| report.problems.iter().any(|it| it.tests.contains(id));
    let mut failed = turn.failing_tests.iter();
    let id = failed.find(|id| !details.passing.contains(*id) && !is_reported(id))?;
    let what = masked!(
        "{} failed at an earlier stop, and is now skipped or gone",
        Masked::identifier(id)
    );
    let next = "Unless you only renamed it, restore the test and make it pass.";
    let has_run = !report
        .problems
        .iter()
        .any(|it| it.kind == ProblemKind::NotRun);
    has_run.then(|| fault(ProblemKind::TestSilenced, what, next.into()))
}

/// To the check, a test that an earlier turn wrote first is an old failure like any other.
fn awaited_failure(checked: &Checked, work: &Work, turn: &Turn) -> Option<Fix> {
    let is_excused =
        |it: &&Problem| it.kind == ProblemKind::FailingBefore && it.effect == Effect::Note;
    let problems = checked.report.problems.iter().filter(is_excused);
    let mut failing = problems.flat_map(|it| &it.tests);
    let id = failing.find(|id| turn.awaited_tests.contains(*id))?;
    let what = masked!(
        "{}, from earlier in this conversation, still fails",
        Masked::identifier(id)
    );
    let next = "If this work is meant to make it pass, run it and fix the code.";
    let edits_code = work.change.files.iter().any(|it| is_product(&it.path));
    edits_code.then(|| fault(ProblemKind::FailingBefore, what, next.into()))
}

fn is_product(path: &str) -> bool {
    is_shipped_code(path) && !looks_like_a_test(path)
}

fn new_stubs(Work { change, config, .. }: &Work) -> Result<Vec<Fix>> {
    // One that fails the scan is in the fix packet already.
    let is_new_stub = |finding: &&Finding| {
        finding.rule_id.contains(".placeholder.")
            && finding.change_status == ChangeStatus::Introduced
            && !finding.gates(config.config.thresholds.fail_on)
    };
    let findings = shipmoor_scan::change(change, config)?.findings;
    let functions = Vec::from_iter(findings.iter().filter(is_new_stub).map(stub));
    if functions.is_empty() {
        return stubbed_lines(change);
    }
    Ok(functions)
}

/// The scan looks for whole functions, and a stub may be one branch of an old one.
fn stubbed_lines(change: &Change) -> Result<Vec<Fix>> {
    let mut stubs = Vec::new();
    for file in change.files.iter().filter(|file| is_product(&file.path)) {
        let old = change.old_content(file)?.text().unwrap_or_default();
        let new = change.new_content(file)?.text().unwrap_or_default();
        let mut heading = "";
        for (number, line) in lines::added(&old, &new) {
            if unfinished::is_a_stub(heading, line) && !old.contains(line.trim()) {
                let path = Masked::identifier(&file.path);
                let what = masked!("{}:{} is a stub: {}", path, number, mask(line.trim()));
                let next = "Write the code that it stands for.";
                stubs.push(fault(ProblemKind::Scan, what, next.into()));
            }
            heading = line;
        }
    }
    Ok(stubs)
}

fn stub(finding: &Finding) -> Fix {
    let place = Masked::identifier(&finding.location());
    let what = masked!("{}: {}", place, finding.message);
    fault(ProblemKind::Scan, what, finding.recommendation.clone())
}

fn fault(kind: ProblemKind, what: Masked, next: Masked) -> Fix {
    Fix {
        what,
        output: Masked::default(),
        reproduce: Masked::default(),
        next,
        command: Masked::default(),
        effect: Effect::Blocked,
        kind: Some(kind),
        criterion: None,
        test: None,
    }
}
