//! Does a suite's new command hide a failure that the old one shows?
//!
//! The old command may rightly be unable to load the new code, or lack a flag that new tests need.
//! So only a test that the new one leaves out counts, or a failure where it drops a flag.

use shipmoor_runner::{Ending, Selection, Status, Suite, TestResult};

use crate::evidence::{HiddenFailure, SuiteEvidence};
use crate::run::{Run, RunSpec, Runs, Step, Target, Variant};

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
    let has_a_flag_beyond = |command: &str, other: &str| {
        let mut flags = command
            .split_whitespace()
            .filter(|word| word.starts_with('-'));
        flags.any(|flag| !other.contains(flag))
    };
    let drops_a_flag = has_a_flag_beyond(was, is);
    let is_hidden = |result: &&TestResult| match new_way.record(&result.test).map(|it| it.status) {
        Some(Status::Failed) => false,
        Some(Status::Passed) => drops_a_flag && !has_a_flag_beyond(is, was),
        Some(Status::Skipped) | None => true,
    };
    let mut hidden = Vec::from_iter(old_way.with_status(Status::Failed).filter(is_hidden));
    // The test that the new command leaves out may be one that hangs.
    let fails_as_a_whole = |run: &Run| {
        let misses_a_gate = drops_a_flag && run.fails_unexplained() && !run.records().is_empty();
        misses_a_gate || matches!(run.ending, Ending::Limit(_))
    };
    if hidden.is_empty() && !fails_as_a_whole(&old_way) {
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
        None if fails_as_a_whole(&old_way) && !fails_as_a_whole(&on_base) => old_way.output.clone(),
        None => return Ok(None),
    };
    Ok(Some(HiddenFailure {
        suite: suite.name.clone(),
        tests: hidden.iter().map(|it| it.test.clone()).collect(),
        output,
    }))
}
