//! Holds each criterion against the evidence.

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{Result, escape, masked};
use shipmoor_runner::{Status, Test};

use super::evidence::{Evidence, Outcome};
use super::trial::Tried;
use super::witnesses::Before;
use super::{Found, Lab, Suites, commands, declared, found, symbols};
use crate::intent::{Check, Criterion, Expect, Intent};
use crate::report::{CriterionReport, Standing};

/// A criterion's report, with what its entry in the fix packet needs.
pub(crate) struct Assessed {
    pub(crate) report: CriterionReport,
    pub(crate) output: Masked,
    pub(crate) reproduce: Masked,
    /// It is open only because something did not run, and that problem says what to do.
    pub(crate) awaits_a_run: bool,
}

pub(super) fn assess(
    lab: &Lab<'_>,
    suites: &Suites,
    intent: &Intent,
    tried: &[Tried<'_>],
    found: &mut Vec<Found>,
) -> Result<Vec<Assessed>> {
    let mut assessed = Vec::new();
    for (index, criterion) in intent.criteria.iter().enumerate() {
        let mut checks = Vec::new();
        for check in &criterion.checks {
            let mut checked = match check {
                Check::Test { id, expect } => declared::check(suites, tried, id, *expect)?,
                Check::Command { command, expect } => {
                    commands::check(lab, suites, command, *expect, found)?
                }
                Check::Symbol { name, path, absent } => {
                    symbols::check(lab.change, name, path.as_deref(), *absent)?
                }
            };
            if checked.result == Outcome::HeldBefore && !criterion.claims_new_behaviour {
                checked.result = Outcome::Holds;
            }
            checks.push(checked);
        }
        if checks.is_empty() {
            checks.push(undeclared(lab, suites, intent, index, tried)?);
        }
        assessed.push(conclude(criterion, checks, intent.self_written));
    }
    Ok(assessed)
}

fn conclude(criterion: &Criterion, mut checks: Vec<Evidence>, is_self_written: bool) -> Assessed {
    let proves = checks
        .iter()
        .any(|checked| checked.result == Outcome::Proves);
    let worst = checks
        .iter()
        .map(|checked| checked.result)
        .max()
        .unwrap_or_default();
    let result = match worst {
        Outcome::Fails => Standing::Blocked,
        Outcome::Open | Outcome::HeldBefore | Outcome::NotRun => Standing::Open,
        Outcome::Proves | Outcome::Holds if proves && !is_self_written => Standing::Proven,
        Outcome::Proves | Outcome::Holds => Standing::Supported,
    };
    let decisive = checks
        .iter()
        .position(|checked| checked.result == worst && worst > Outcome::Holds)
        .map(|at| checks.remove(at));
    let mut evidence: Vec<_> = checks.into_iter().map(|checked| checked.what).collect();
    if proves && result == Standing::Supported {
        evidence.push("the change wrote these checks itself, so they cannot prove it".into());
    }
    let next = decisive.as_ref().map(|checked| match worst {
        Outcome::NotRun if checked.next.is_empty() => {
            "Mend what kept it from running, and run this again.".into()
        }
        Outcome::Open | Outcome::HeldBefore => {
            masked!("{} Or {}.", checked.next, accept_hint(&criterion.id))
        }
        _ => checked.next.clone(),
    });
    let report = CriterionReport {
        id: criterion.id.clone(),
        text: mask(&criterion.text),
        required: criterion.required,
        result,
        evidence,
        reason: decisive.as_ref().map(|checked| checked.what.clone()),
        next,
        accepted_by: None,
        judge: None,
    };
    let Evidence {
        output,
        reproduce,
        next,
        ..
    } = decisive.unwrap_or_default();
    Assessed {
        report,
        output,
        reproduce,
        awaits_a_run: worst == Outcome::NotRun && next.is_empty(),
    }
}

pub(crate) fn accept_hint(id: &str) -> Masked {
    masked!(
        "a person can take it on trust with --accept {} --accepted-by NAME",
        Masked::identifier(&escape::shell(id))
    )
}

fn undeclared(
    lab: &Lab<'_>,
    suites: &Suites,
    intent: &Intent,
    index: usize,
    tried: &[Tried<'_>],
) -> Result<Evidence> {
    let (mut concerning, mut others) = (Vec::new(), Vec::new());
    for (tried, witness) in tried
        .iter()
        .flat_map(|tried| tried.witnesses().map(move |witness| (tried, witness)))
    {
        let concerned = tried.concerned(witness)?;
        if concerned.contains(&index) {
            concerning.push(witness);
        } else if concerned.is_empty() {
            others.push(witness);
        }
    }
    let has_run = suites.all().next().is_some()
        && tried
            .iter()
            .all(|tried| tried.head.run.is_normal() && !tried.head.run.records().is_empty());
    Ok(if !concerning.is_empty() {
        Evidence::new(
            Outcome::Holds,
            masked!(
                "a witness on this topic fails without the change and passes with it: {}",
                found::names(&concerning)
            ),
        )
    } else if lab.change.files.is_empty() {
        Evidence::new(Outcome::Open, "the change is empty".into())
            .then("Make the change, or choose it with --from BASE or --commit REF.")
    } else if !has_run {
        Evidence::new(Outcome::NotRun, "the tests did not run".into())
    } else if !intent.criteria[index].claims_new_behaviour {
        let what = if tried.is_empty() {
            "no suite covers the changed files"
        } else {
            "the suite ran"
        };
        Evidence::new(
            Outcome::Holds,
            masked!("it claims no new behaviour, and {}", what),
        )
    } else {
        unwitnessed(intent, tried, &others)
    })
}

fn unwitnessed(intent: &Intent, tried: &[Tried<'_>], others: &[&Test]) -> Evidence {
    if let Some(likely) = others.first() {
        let id = Masked::identifier(&escape::shell(&likely.id));
        let declare = match intent.criteria.len() {
            1 => masked!("add --test {}", id),
            _ => masked!("declare `test: {}` under it in an acceptance file", id),
        };
        let what = masked!(
            "no witness plainly concerns it (the change's witnesses: {})",
            found::names(others)
        );
        return Evidence::new(Outcome::Open, what).then(masked!(
            "If that is its test, {}; if not, write one that fails without the change.",
            declare
        ));
    }
    if let Some(unrun) = tried
        .iter()
        .find_map(unrun)
        .filter(|_| intent.criteria.len() == 1)
    {
        return unrun;
    }
    let fresh = |wanted: Before| {
        let all = tried.iter().flat_map(|tried| {
            tried
                .before
                .iter()
                .filter(|(test, _)| tried.trial.survey.fresh.covers(test))
        });
        all.filter(|(_, before)| **before == wanted)
            .map(|(test, _)| test)
            .next()
    };
    let weak = [Before::ProvesOnlyAName, Before::Passes]
        .into_iter()
        .find_map(|before| Some((fresh(before.clone())?, before)));
    match weak.filter(|_| intent.criteria.len() == 1) {
        Some((test, before)) => Evidence::compared(&Masked::identifier(&test.id), &before, Expect::FailsBefore),
        None => Evidence::new(Outcome::Open, "no test of it fails without the change and passes with it".into())
            .then("Write a test that does and name it after the behaviour, or declare an old one with --test. If there is no new behaviour, say so with --kind."),
    }
}

/// Why the change's own tests are no evidence, where none of them ran.
fn unrun(tried: &Tried<'_>) -> Option<Evidence> {
    let (survey, head) = (&tried.trial.survey, &tried.head);
    let (_, first) = survey
        .fresh_items
        .first()
        .filter(|_| tried.trial.suite.selects())?;
    let records: Vec<_> = head
        .run
        .records()
        .iter()
        .filter(|record| survey.fresh.covers(&record.test))
        .collect();
    if !head.run.broken.is_empty()
        || records
            .iter()
            .any(|record| record.status != Status::Skipped)
    {
        return None;
    }
    Some(match records.first() {
        Some(skipped) => Evidence::skipped(Outcome::Open, &skipped.test.id),
        None => Evidence::new(Outcome::Open, masked!("the suite did not run {}", Masked::identifier(first.name())))
            .then("If it is behind a feature, tag or marker, turn that on in the suite's `command` (see `shipmoor init`)."),
    })
}
