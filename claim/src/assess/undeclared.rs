//! A criterion that declares no check: what the change's own tests say of it.

use shipmoor_core::mask::Masked;
use shipmoor_core::{escape, masked};
use shipmoor_runner::{Status, Test};

use super::check_result::{CheckResult, Strength};
use super::diagnostic::names;
use super::{coverage, declared};
use crate::evidence::{BaseOutcome, Evidence, SuiteEvidence};
use crate::intent::{Expect, Intent};

pub(super) fn check(intent: &Intent, index: usize, evidence: &Evidence) -> CheckResult {
    let concerns = || evidence.suites.iter().flat_map(|suite| &suite.concerns);
    let own: Vec<_> = concerns()
        .filter(|(_, criteria)| criteria.contains(&index))
        .collect();
    let has_run =
        |suite: &SuiteEvidence| suite.head.run.is_normal() && !suite.head.run.records().is_empty();
    if !own.is_empty() {
        let ids = names(own.iter().map(|(test, _)| test.id.as_str()));
        let what = masked!(
            "a test on this topic passes with the change and not without it: {}",
            ids
        );
        CheckResult::new(Strength::Holds, what)
    } else if evidence.coverage.is_change_empty {
        CheckResult::new(Strength::Open, "the change is empty")
            .then("Make the change, or choose it with --from BASE or --commit REF.")
    } else if !evidence.has_any_suite() || !evidence.suites.iter().all(has_run) {
        CheckResult::new(Strength::NotRun, "the tests did not run")
    } else if !intent.criteria[index].claims_new_behaviour {
        no_new_behaviour(evidence)
    } else {
        let unclaimed = concerns().filter(|(_, criteria)| criteria.is_empty());
        untested(
            intent,
            evidence,
            &unclaimed.map(|(test, _)| test).collect::<Vec<_>>(),
        )
    }
}

/// A suite speaks only for the code that it can run.
fn no_new_behaviour(evidence: &Evidence) -> CheckResult {
    let unrunnable = &evidence.coverage.unrunnable;
    if !unrunnable.is_empty() {
        let files = names(unrunnable.iter().map(String::as_str));
        let what = masked!(
            "it claims no new behaviour, but no test suite can run {}",
            files
        );
        return CheckResult::new(Strength::Open, what).then(coverage::ADD_A_SUITE);
    }
    let ran = if evidence.suites.is_empty() {
        "no suite covers the changed files"
    } else {
        "the suite ran"
    };
    CheckResult::new(
        Strength::Holds,
        masked!("it claims no new behaviour, and {}", ran),
    )
}

fn untested(intent: &Intent, evidence: &Evidence, unclaimed: &[&Test]) -> CheckResult {
    if let Some(likeliest) = unclaimed.first() {
        let id = Masked::identifier(&escape::shell(&likeliest.id));
        let declare = match intent.criteria.len() {
            1 => masked!("add --test {}", id),
            _ => masked!("declare `test: {}` under it in an acceptance file", id),
        };
        let what = masked!(
            "{} fails before this change and passes after, but does not seem to test this requirement",
            names(unclaimed.iter().map(|test| test.id.as_str()))
        );
        return CheckResult::new(Strength::Open, what).then(masked!(
            "If it does, {}; if not, write a test that fails without the change.",
            declare
        ));
    }
    let suites = || {
        evidence
            .suites
            .iter()
            .filter(|_| intent.criteria.len() == 1)
    };
    let explained = suites()
        .find_map(never_ran)
        .or_else(|| suites().find_map(shows_too_little));
    explained.unwrap_or_else(|| {
        CheckResult::new(
            Strength::Open,
            "no test of it fails without the change and passes with it",
        )
        .then("Write a test that does, and name it after the behaviour.")
    })
}

/// Why the change's own tests are no evidence, where none of them ran.
fn never_ran(suite: &SuiteEvidence) -> Option<CheckResult> {
    let first = suite.first_written.as_ref()?;
    let run = &suite.head.run;
    let written: Vec<_> = run
        .records()
        .iter()
        .filter(|result| suite.written.covers(&result.test))
        .collect();
    if !run.broken.is_empty()
        || written
            .iter()
            .any(|result| result.status != Status::Skipped)
    {
        return None;
    }
    Some(match written.first() {
        Some(skipped) => match run.skip_hints.get(&skipped.test.id) {
            Some(hint) => declared::skipped_by_the_sandbox(&skipped.test.id, hint),
            None => CheckResult::skipped(Strength::Open, skipped),
        },
        None => CheckResult::new(Strength::Open, masked!("the suite did not run {}", Masked::identifier(first))).then(
            "If it is behind a feature, tag or marker, turn that on in the suite's `command` (see `shipmoor init`).",
        ),
    })
}

/// The same, where they ran and do not need the change.
fn shows_too_little(suite: &SuiteEvidence) -> Option<CheckResult> {
    let is_weak = |outcome: &BaseOutcome| *outcome >= BaseOutcome::Flaky;
    let outcomes = suite.without_change.iter();
    let weak = outcomes.filter(|(test, outcome)| is_weak(outcome) && suite.written.covers(test));
    let (test, outcome) = weak.min_by_key(|(_, outcome)| *outcome)?;
    Some(CheckResult::compared(
        &Masked::identifier(&test.id),
        outcome,
        Expect::FailsBefore,
    ))
}
