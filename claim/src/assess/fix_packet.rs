//! Everything that keeps the verdict from READY and that someone can act on, the gravest first.

use std::collections::HashSet;

use shipmoor_core::mask::Masked;
use shipmoor_core::masked;

use super::criteria::Assessed;
use super::diagnostic::{Diagnostic, Reproduction};
use super::next_steps;
use crate::report::{CriterionStatus, Effect, Fix};

/// `invocation` is this check's command line, and `command` spells a reproduction for this machine.
pub(crate) fn fix_packet(
    criteria: &[Assessed],
    diagnostics: &[Diagnostic],
    invocation: &Masked,
    command: impl Fn(&Reproduction) -> Masked,
) -> Vec<Fix> {
    let again_with = |flags: &Masked| {
        if flags.is_empty() || invocation.is_empty() {
            Masked::default()
        } else {
            masked!("{} {}", invocation, flags)
        }
    };
    let mut fixes = Vec::new();
    for diagnostic in diagnostics
        .iter()
        .filter(|it| it.problem.effect != Effect::Note)
    {
        fixes.push(Fix {
            what: diagnostic.problem.message.clone(),
            output: diagnostic.output.clone(),
            reproduce: command(&diagnostic.reproduction),
            next: diagnostic.next.clone(),
            command: again_with(&diagnostic.flags),
            effect: diagnostic.problem.effect,
            kind: Some(diagnostic.problem.kind),
            criterion: None,
            test: None,
        });
    }
    for assessed in criteria.iter().filter(|it| !it.awaits_a_run) {
        let report = &assessed.report;
        if matches!(
            report.result,
            CriterionStatus::Blocked | CriterionStatus::Open
        ) {
            fixes.push(Fix {
                what: masked!(
                    "{}: {}",
                    report.headline(),
                    report.reason.clone().unwrap_or_default()
                ),
                output: assessed.output.clone(),
                reproduce: command(&assessed.reproduction),
                next: report.next.clone().unwrap_or_default(),
                command: again_with(&assessed.flags),
                effect: report.effect(),
                kind: None,
                criterion: Some(report.id.clone()),
                test: assessed.test.clone(),
            });
        }
    }
    let unproven = criteria.iter().filter(|it| it.needs_only_new_names);
    for Assessed { report, .. } in unproven {
        if report.result == CriterionStatus::Supported && report.needs_proof {
            fixes.push(Fix {
                what: masked!("{}: no test of it was seen to fail", report.headline()),
                output: Masked::default(),
                reproduce: Masked::default(),
                next: "Write a test that gets as far as its assertion without the change, through code that was there before, and declare it.".into(),
                command: Masked::default(),
                effect: Effect::Gap,
                kind: None,
                criterion: Some(report.id.clone()),
                test: None,
            });
        }
    }
    if let Some(flags) = next_steps::declaring_all(criteria.iter().map(|it| &it.report)) {
        fixes.push(Fix {
            what: "tests were matched to requirements by their words, and no person has confirmed them".into(),
            output: Masked::default(),
            reproduce: Masked::default(),
            next: masked!("Read the tests. If each checks its requirement, declare them: add {}.", flags),
            command: again_with(&flags),
            effect: Effect::Gap,
            kind: None,
            criterion: None,
            test: None,
        });
    }
    fixes.sort_by_key(|fix| fix.effect);
    // A declared test that fails is a regression too, and is shown once.
    let mut shown = HashSet::new();
    fixes.retain(|fix| {
        fix.output.is_empty() || shown.insert((fix.output.clone(), fix.reproduce.clone()))
    });
    fixes
}
