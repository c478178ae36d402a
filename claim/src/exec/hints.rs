//! Which of a run's failures and skips may be the sandbox's doing, or the machine's.

use std::collections::{BTreeMap, HashMap};
use std::iter;

use shipmoor_core::mask::{Masked, mask};
use shipmoor_runner::{RunResult, Status, TestResult, diagnosis, looks_like_a_test};
use shipmoor_sandbox::Sandbox;

use crate::diff::sources::{Revision, Sources};

/// Whether a failure could go away with no change to the tree.
pub(super) fn depends_on_machine(sandbox: &Sandbox, result: &RunResult) -> bool {
    failure_outputs(result).any(|output| {
        diagnosis::missing_package(output).is_some() || sandbox.suspicion(output).is_some()
    })
}

/// For each output that points at something which the sandbox withheld: how to allow it.
pub(super) fn for_failures(sandbox: &Sandbox, result: &RunResult) -> BTreeMap<Masked, Masked> {
    let mut hints = BTreeMap::new();
    for output in failure_outputs(result).chain([&result.output]) {
        if let Some(hint) = sandbox.suspicion(output) {
            hints.insert(output.clone(), mask(&hint));
        }
    }
    hints
}

/// The same by what each failing test reads, where its output gives no cause.
pub(super) fn from_sources(
    sandbox: &Sandbox,
    sources: &Sources,
    result: &RunResult,
) -> BTreeMap<Masked, Masked> {
    const MOST_TESTS: usize = 200;
    let hint_for = |failed: &TestResult| {
        let test = sources.definition(Revision::Head, &failed.test, &[])?;
        let code = test.with_frame(looks_like_a_test(&test.path));
        let hint = sandbox
            .advice_on_file_in(&code)
            .or_else(|| sandbox.advice_on_variable_in(&code))?;
        Some((failed.output.clone(), mask(&hint)))
    };
    let failed = result.with_status(Status::Failed).take(MOST_TESTS);
    failed.filter_map(hint_for).collect()
}

/// How to allow the local settings that the project loads, if anything failed without them.
pub(super) fn for_settings(sandbox: &Sandbox, result: &RunResult) -> Option<Masked> {
    failure_outputs(result).next()?;
    sandbox.advice_on_settings().map(mask)
}

/// Hints for skipped tests, by id. A skip's reason need not name the variable that its condition
/// reads, so the source is read too.
pub(super) fn for_skips(
    sandbox: &Sandbox,
    sources: &Sources,
    result: &RunResult,
) -> BTreeMap<String, Masked> {
    let mut by_file = HashMap::new();
    let mut hints = BTreeMap::new();
    for skipped in result.with_status(Status::Skipped) {
        let file = &skipped.test.file;
        let from_source = by_file.entry(file).or_insert_with(|| {
            let text = sources.text(Revision::Head, file).unwrap_or_default();
            let conditions = skip_conditions(&text);
            sandbox
                .skip_suspicion(&conditions)
                .or_else(|| sandbox.advice_on_file_in(&conditions))
        });
        let from_reason = sandbox.skip_suspicion(&skipped.output);
        if let Some(hint) = from_reason.as_ref().or(from_source.as_ref()) {
            hints.insert(skipped.test.id.clone(), mask(hint));
        }
    }
    hints
}

/// Each line that skips, and the one before it.
fn skip_conditions(text: &str) -> String {
    let pairs = iter::once("").chain(text.lines()).zip(text.lines());
    let skips = pairs.filter(|(_, line)| line.to_lowercase().contains("skip"));
    Vec::from_iter(skips.flat_map(<[_; 2]>::from)).join("\n")
}

fn failure_outputs(result: &RunResult) -> impl Iterator<Item = &Masked> {
    let failed = result.with_status(Status::Failed).map(|it| &it.output);
    failed.chain(result.broken.iter().map(|broken| &broken.output))
}
