//! Each criterion's result, from its checks.

use shipmoor_core::mask::{Masked, mask};
use shipmoor_runner::Test;

use super::check_result::{CheckResult, Strength};
use super::diagnostic::Reproduction;
use super::{commands, declared, undeclared};
use crate::evidence::{BaseOutcome, Evidence};
use crate::intent::{Check, Criterion, Intent, unchanged};
use crate::report::{CriterionReport, CriterionStatus, TestFile};

/// A criterion's report, with what its entry in the fix packet needs.
pub(crate) struct Assessed {
    pub(crate) report: CriterionReport,
    pub(crate) output: Masked,
    pub(crate) reproduction: Reproduction,
    /// What its next step says to add to the command line.
    pub(crate) flags: Masked,
    pub(crate) test: Option<TestFile>,
    /// It is open only because something did not run, and that problem says what to do.
    pub(crate) awaits_a_run: bool,
    /// Its tests need a new name, and none was seen to fail for want of the behaviour.
    pub(crate) needs_only_new_names: bool,
}

pub(super) fn assess(intent: &Intent, evidence: &Evidence) -> Vec<Assessed> {
    let assess_one = |(index, criterion): (usize, &Criterion)| {
        let declared = criterion
            .checks
            .iter()
            .map(|check| declared_check(intent, index, check, evidence));
        let mut results: Vec<_> = declared.collect();
        // With nothing changed, a check that passes says nothing of the task.
        if evidence.coverage.is_change_empty {
            results.retain(|result| result.strength == Strength::Fails);
        }
        let is_too_easy = intent.lacks_its_own_proof(criterion)
            && !may_hold_before(intent, criterion, evidence)
            && results
                .iter()
                .all(|result| result.strength == Strength::Holds);
        if results.is_empty() || is_too_easy {
            results.push(undeclared::check(intent, index, evidence));
        }
        let mut assessed = conclude(criterion, results, intent.self_written);
        assessed.report.needs_proof = needs_proof(intent, criterion);
        if criterion.checks.is_empty() && criterion.claims_new_behaviour {
            let own = &evidence.task.criteria[index];
            let is_a_witness = |test: &Test| {
                let mut outcomes = evidence
                    .suites
                    .iter()
                    .filter_map(|it| it.without_change.get(test));
                outcomes.any(BaseOutcome::is_witness)
            };
            assessed.needs_only_new_names =
                !own.tests.is_empty() && !own.tests.iter().any(is_a_witness);
            // Declared, a test that passes on base counts only where the criterion forbids or keeps something.
            let guards = own
                .guard_tests
                .iter()
                .filter(|_| unchanged::guards(&criterion.text));
            let tests = own.tests.iter().chain(guards);
            let tests = tests.chain(own.likeliest.iter().filter(|_| !assessed.flags.is_empty()));
            assessed.report.likely_tests = tests.map(|test| test.id.clone()).collect();
        }
        assessed
    };
    intent.criteria.iter().enumerate().map(assess_one).collect()
}

/// READY needs a person's word for the task itself, and not for what only goes with it.
fn needs_proof(intent: &Intent, criterion: &Criterion) -> bool {
    let has_a_task = intent
        .criteria
        .iter()
        .any(|it| it.id != criterion.id && it.required && it.claims_new_behaviour);
    let is_vouched_guard = unchanged::guards(&criterion.text)
        && !intent.self_written
        && criterion
            .checks
            .iter()
            .any(|check| matches!(check, Check::Test { .. }));
    !has_a_task || (criterion.claims_new_behaviour && !is_vouched_guard)
}

/// Whether a test of this criterion may pass on the old code, beside tests of the others that do not.
fn may_hold_before(intent: &Intent, criterion: &Criterion, evidence: &Evidence) -> bool {
    let has_witness = evidence
        .suites
        .iter()
        .any(|suite| suite.needing_the_change().next().is_some());
    intent.criteria.len() > 1 && has_witness && unchanged::guards(&criterion.text)
}

fn declared_check(
    intent: &Intent,
    index: usize,
    check: &Check,
    evidence: &Evidence,
) -> CheckResult {
    let criterion = &intent.criteria[index];
    let mut result = match check {
        Check::Test { id, expect } => declared::test(evidence, id, *expect),
        Check::Command { command, expect } => {
            commands::check(command, &evidence.commands[command], *expect)
        }
        Check::Symbol { name, path, absent } => {
            declared::symbol(evidence, name, path.as_ref(), *absent)
        }
    };
    let is_test = matches!(check, Check::Test { .. });
    let is_new_test =
        matches!(check, Check::Test { id, .. } if declared::is_written_by_the_change(evidence, id));
    match result.strength {
        Strength::HeldBefore if !criterion.claims_new_behaviour => {
            result.strength = Strength::Holds
        }
        Strength::HeldBefore | Strength::OnlyTheName
            if is_new_test && may_hold_before(intent, criterion, evidence) =>
        {
            result.strength = Strength::Holds;
        }
        // A test that turns on documentation or a comment is reading it as text.
        Strength::Proves | Strength::NeedsNewName
            if is_test && evidence.task.cannot_alter_behaviour() =>
        {
            result =
                undeclared::without_behaviour(criterion, &evidence.task.criteria[index], evidence);
        }
        _ => {}
    }
    result
}

fn conclude(
    criterion: &Criterion,
    mut results: Vec<CheckResult>,
    is_self_written: bool,
) -> Assessed {
    let proves = results
        .iter()
        .any(|result| result.strength == Strength::Proves);
    let worst = results
        .iter()
        .map(|result| result.strength)
        .max()
        .unwrap_or_default();
    let status = match worst {
        Strength::Fails => CriterionStatus::Blocked,
        Strength::Open | Strength::OnlyTheName | Strength::HeldBefore | Strength::NotRun => {
            CriterionStatus::Open
        }
        Strength::Proves | Strength::Holds if proves && !is_self_written => CriterionStatus::Proven,
        Strength::Proves | Strength::Holds | Strength::NeedsNewName => CriterionStatus::Supported,
    };
    let is_decisive = |result: &CheckResult| result.strength == worst && worst >= Strength::NotRun;
    let decisive = results
        .iter()
        .position(is_decisive)
        .map(|at| results.remove(at));
    let mut seen: Vec<_> = results.into_iter().map(|result| result.what).collect();
    if proves && is_self_written && status == CriterionStatus::Supported {
        seen.push("the change wrote these checks itself, so they cannot prove it".into());
    }
    let awaits_a_run =
        worst == Strength::NotRun && decisive.as_ref().is_some_and(|it| it.next.is_empty());
    let next = match &decisive {
        Some(_) if awaits_a_run => Some("Fix the problem named below, and run this again.".into()),
        decisive => decisive.as_ref().map(|result| result.next.clone()),
    };
    let report = CriterionReport {
        id: criterion.id.clone(),
        text: mask(&criterion.text),
        required: criterion.required,
        result: status,
        evidence: seen,
        likely_tests: Vec::new(),
        needs_proof: true,
        reason: decisive.as_ref().map(|result| result.what.clone()),
        next,
        accepted_by: None,
        judge: None,
    };
    let CheckResult {
        output,
        reproduction,
        flags,
        ..
    } = decisive.unwrap_or_default();
    Assessed {
        report,
        output,
        reproduction,
        flags,
        test: None,
        awaits_a_run,
        needs_only_new_names: worst == Strength::NeedsNewName && !proves,
    }
}
