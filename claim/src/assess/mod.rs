//! Weighs the evidence: a result for each criterion, and the problems with what to do about each.
//!
//! This is a pure function, and every sentence that the floor says to users is written beneath it.

mod affected;
pub(crate) mod alert;
mod base_tests;
pub(crate) mod behaviour;
mod build_checks;
mod canary;
mod check_result;
mod commands;
mod contradiction;
mod coverage;
mod criteria;
mod dangling;
mod declared;
mod diagnostic;
mod failures;
mod fix_packet;
mod migrations;
mod next_steps;
mod passed_over;
mod reach;
mod set_up;
mod shortfall;
mod strength;
mod suite;
mod undeclared;
mod unknown;

use std::collections::BTreeSet;

pub(crate) use criteria::Assessed;
pub(crate) use diagnostic::{Diagnostic, Reproduction, excerpt};
pub(crate) use fix_packet::fix_packet;
pub(crate) use reach::line_statuses;
use shipmoor_core::mask::Masked;
pub(crate) use undeclared::doubt_unrun_rewording;
pub(crate) use unknown::cause;

use crate::evidence::Evidence;
use crate::intent::Intent;
use crate::report::{StrengthSummary, SuiteSummary};

pub(crate) struct Assessment {
    pub(crate) criteria: Vec<Assessed>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// What is worth knowing, and bears on no verdict.
    pub(crate) notes: Vec<Masked>,
    pub(crate) witnesses: Vec<String>,
    pub(crate) suites: Vec<SuiteSummary>,
    pub(crate) strength: Option<StrengthSummary>,
}

pub(crate) fn assess(intent: &Intent, evidence: &Evidence) -> Assessment {
    let mut diagnostics = Vec::new();
    let mut notes = Vec::new();
    let mut witnesses = BTreeSet::new();
    for suite in &evidence.suites {
        diagnostics.extend(suite::diagnostics(suite));
        diagnostics.extend(affected::diagnostic(suite, &mut notes));
        diagnostics.extend(failures::diagnostics(suite, intent));
        diagnostics.extend(base_tests::diagnostics(
            suite,
            intent,
            &evidence.task,
            &mut notes,
        ));
        diagnostics.extend(canary::diagnostic(suite, &mut notes));
        let outcomes = suite.without_change.iter();
        witnesses.extend(
            outcomes
                .filter(|(_, it)| it.is_witness())
                .map(|(test, _)| test.id.clone()),
        );
    }
    if evidence.task.cannot_alter_behaviour() {
        witnesses.clear();
    }
    diagnostics.extend(set_up::diagnostics(intent, evidence));
    diagnostics.extend(commands::diagnostics(evidence));
    diagnostics.extend(build_checks::diagnostics(evidence));
    diagnostics.extend(evidence.migration_faults.iter().map(migrations::diagnostic));
    diagnostics.extend(evidence.dangling_uses.iter().map(dangling::diagnostic));
    let has_not_run = diagnostics.iter().any(Diagnostic::stops_the_check);
    diagnostics.extend(coverage::diagnostics(evidence, has_not_run, &mut notes));
    diagnostics.extend(behaviour::moved_boundaries(intent, evidence));
    let strength = strength::assess(evidence, &mut diagnostics, &mut notes);
    Assessment {
        strength,
        criteria: criteria::assess(intent, evidence),
        diagnostics,
        notes,
        witnesses: witnesses.into_iter().collect(),
        suites: evidence.suites.iter().map(suite::summary).collect(),
    }
}
