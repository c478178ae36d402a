//! Does a suite's new command hide a failure that the old one shows?
//!
//! The old command may rightly be unable to load the new code, or lack a flag that new tests need.
//! So only a test that the new one leaves out counts, or a failure where it drops a flag.

use shipmoor_runner::{Selection, Status, Suite, TestResult};

use crate::evidence::{HiddenFailure, SuiteEvidence};
use crate::run::{RunSpec, Runs, Step, Target, Variant};

pub(super) fn probe(
    suite: &Suite,
    runs: &Runs,
    evidence: &SuiteEvidence,
) -> Step<Option<HiddenFailure>> {
    let Some(former) = suite.former.as_deref() else {
        return Ok(None);
    };
    let run_on = |variant| {
        let target = Target::Suite(former.name.clone());
        runs.get(&RunSpec::new(target, variant, Selection::everything()))
    };
    let (old_way, new_way) = (run_on(Variant::Head)?, &evidence.head.run);
    let [was, is] = [former, suite].map(|it| it.config.command.as_deref().unwrap_or_default());
    let mut flags = was.split_whitespace().filter(|word| word.starts_with('-'));
    let drops_a_flag = flags.any(|flag| !is.contains(flag));
    let is_hidden = |result: &&TestResult| match new_way.record(&result.test).map(|it| it.status) {
        Some(Status::Failed) => false,
        Some(Status::Passed) => drops_a_flag,
        Some(Status::Skipped) | None => true,
    };
    let mut hidden = Vec::from_iter(old_way.with_status(Status::Failed).filter(is_hidden));
    let misses_a_gate =
        drops_a_flag && old_way.fails_unexplained() && !old_way.records().is_empty();
    if hidden.is_empty() && !misses_a_gate {
        return Ok(None);
    }

    let on_base = run_on(Variant::Base)?;
    hidden.retain(|it| {
        on_base
            .record(&it.test)
            .is_none_or(|old| old.status != Status::Failed)
    });
    let output = match hidden.first() {
        Some(result) => result.output.clone(),
        None if misses_a_gate && !on_base.fails_unexplained() => old_way.output.clone(),
        None => return Ok(None),
    };
    Ok(Some(HiddenFailure {
        suite: suite.name.clone(),
        tests: hidden.iter().map(|it| it.test.clone()).collect(),
        output,
    }))
}
