//! The structural scan's findings that bear on the verdict.

use shipmoor_core::change::Change;
use shipmoor_core::config::Loaded;
use shipmoor_core::finding::{ChangeStatus, Finding};
use shipmoor_core::mask::Masked;
use shipmoor_core::{Result, masked};

use crate::assess::Diagnostic;
use crate::report::{Effect, ProblemKind};

pub(crate) fn diagnostics(change: &Change, config: &Loaded) -> Result<Vec<Diagnostic>> {
    let report = shipmoor_scan::change(change, config)?;
    let counts = |finding: &Finding| {
        finding.gates(config.config.thresholds.fail_on)
            && finding.change_status == ChangeStatus::Introduced
    };
    let mut diagnostics = Vec::new();
    for finding in report.findings.iter().filter(|it| counts(it)) {
        diagnostics.push(describe(finding, Effect::Blocked, Masked::default()));
    }
    for suppressed in report.suppressed.iter().filter(|it| counts(&it.finding)) {
        let remark = masked!(" The change suppresses it: {}", suppressed.reason);
        diagnostics.push(describe(&suppressed.finding, Effect::Gap, remark));
    }
    Ok(diagnostics)
}

fn describe(finding: &Finding, effect: Effect, remark: Masked) -> Diagnostic {
    let place = Masked::identifier(&finding.location());
    let rule = Masked::identifier(&finding.rule_id);
    let message = masked!("{}: {} ({}){}", place, finding.message, rule, remark);
    Diagnostic::new(ProblemKind::Scan, effect, message)
        .then(finding.recommendation.clone())
        .at(&finding.path, Some(finding.start_line))
}
