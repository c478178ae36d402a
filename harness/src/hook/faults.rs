//! What a stop holds against the agent.

use shipmoor_claim::Report;
use shipmoor_claim::report::{Effect, Fix, ProblemKind};
use shipmoor_core::change::Change;
use shipmoor_core::config::{HarnessMode, Loaded};
use shipmoor_core::finding::{ChangeStatus, Finding};
use shipmoor_core::mask::Masked;
use shipmoor_core::{Result, masked};

/// What blocks or was silenced. In `block` mode also each stub that the turn added, and under
/// `require_proof` each criterion that is open.
pub(super) fn of(
    report: &Report,
    change: &Change,
    config: &Loaded,
    mode: HarnessMode,
) -> Result<Vec<Fix>> {
    let is_block_mode = mode == HarnessMode::Block;
    let requires_proof = is_block_mode && config.config.harness.require_proof;
    let is_unproven = |fix: &Fix| fix.criterion.is_some() && fix.effect == Effect::Inconclusive;
    let fixes = report.fix_packet.iter();
    let mut faults: Vec<_> = fixes
        .filter(|fix| fix.is_the_authors() || (requires_proof && is_unproven(fix)))
        .cloned()
        .collect();
    if is_block_mode {
        // One that fails the scan is in the fix packet already.
        let is_new_stub = |finding: &&Finding| {
            finding.rule_id.contains(".placeholder.")
                && finding.change_status == ChangeStatus::Introduced
                && !finding.gates(config.config.thresholds.fail_on)
        };
        let findings = shipmoor_scan::change(change, config)?.findings;
        faults.extend(findings.iter().filter(is_new_stub).map(stub));
    }
    Ok(faults)
}

fn stub(finding: &Finding) -> Fix {
    Fix {
        what: masked!(
            "{}: {}",
            Masked::identifier(&finding.location()),
            finding.message
        ),
        output: Masked::default(),
        reproduce: Masked::default(),
        next: finding.recommendation.clone(),
        command: Masked::default(),
        effect: Effect::Blocked,
        kind: Some(ProblemKind::Scan),
        criterion: None,
        test: None,
    }
}
