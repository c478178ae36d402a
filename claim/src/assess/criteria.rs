//! Each criterion's result, from its checks.

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{escape, masked};

use super::check_result::{CheckResult, Strength};
use super::diagnostic::Reproduction;
use super::{commands, declared, undeclared};
use crate::evidence::Evidence;
use crate::intent::{Check, Criterion, Intent};
use crate::report::{CriterionReport, CriterionStatus, TestFile};

/// A criterion's report, with what its entry in the fix packet needs.
pub(crate) struct Assessed {
    pub(crate) report: CriterionReport,
    pub(crate) output: Masked,
    pub(crate) reproduction: Reproduction,
    pub(crate) test: Option<TestFile>,
    /// It is open only because something did not run, and that problem says what to do.
    pub(crate) awaits_a_run: bool,
}

pub(super) fn assess(intent: &Intent, evidence: &Evidence) -> Vec<Assessed> {
    let assess_one = |(index, criterion): (usize, &Criterion)| {
        let declared = criterion
            .checks
            .iter()
            .map(|check| declared_check(criterion, check, evidence));
        let mut results: Vec<_> = declared.collect();
        if results.is_empty() {
            results.push(undeclared::check(intent, index, evidence));
        }
        conclude(criterion, results, intent.self_written)
    };
    intent.criteria.iter().enumerate().map(assess_one).collect()
}

pub(crate) fn accept_hint(id: &str) -> Masked {
    let id = Masked::identifier(&escape::shell(id));
    masked!(
        "a person can take it on trust with --accept {} --accepted-by NAME",
        id
    )
}

fn declared_check(criterion: &Criterion, check: &Check, evidence: &Evidence) -> CheckResult {
    let mut result = match check {
        Check::Test { id, expect } => declared::test(evidence, id, *expect),
        Check::Command { command, expect } => {
            commands::check(command, &evidence.commands[command], *expect)
        }
        Check::Symbol { name, path, absent } => {
            declared::symbol(evidence, name, path.as_ref(), *absent)
        }
    };
    if result.strength == Strength::HeldBefore && !criterion.claims_new_behaviour {
        result.strength = Strength::Holds;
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
        Strength::Open | Strength::HeldBefore | Strength::NotRun => CriterionStatus::Open,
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
    let next = decisive.as_ref().map(|result| match worst {
        _ if awaits_a_run => "Fix what kept it from running, and run this again.".into(),
        Strength::Open | Strength::HeldBefore => {
            masked!("{} Or {}.", result.next, accept_hint(&criterion.id))
        }
        _ => result.next.clone(),
    });
    let report = CriterionReport {
        id: criterion.id.clone(),
        text: mask(&criterion.text),
        required: criterion.required,
        result: status,
        evidence: seen,
        reason: decisive.as_ref().map(|result| result.what.clone()),
        next,
        accepted_by: None,
        judge: None,
    };
    let CheckResult {
        output,
        reproduction,
        ..
    } = decisive.unwrap_or_default();
    Assessed {
        report,
        output,
        reproduction,
        test: None,
        awaits_a_run,
    }
}
