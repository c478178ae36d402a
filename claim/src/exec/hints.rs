//! Which of a run's failures and skips may be the sandbox's doing, or the machine's.

use std::collections::{BTreeMap, HashMap};

use shipmoor_core::mask::{Masked, mask};
use shipmoor_runner::{RunResult, Status, diagnosis};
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

/// The same for skipped tests, by id. A skip's reason need not name the variable that its condition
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
        let from_source = by_file
            .entry(file)
            .or_insert_with(|| sandbox.skip_suspicion(&skip_conditions(sources, file)));
        let from_reason = sandbox.skip_suspicion(&skipped.output);
        if let Some(hint) = from_reason.as_ref().or(from_source.as_ref()) {
            hints.insert(skipped.test.id.clone(), mask(hint));
        }
    }
    hints
}

fn skip_conditions(sources: &Sources, file: &str) -> String {
    let text = sources.text(Revision::Head, file).unwrap_or_default();
    let lines: Vec<_> = text
        .lines()
        .filter(|line| line.to_lowercase().contains("skip"))
        .collect();
    lines.join("\n")
}

fn failure_outputs(result: &RunResult) -> impl Iterator<Item = &Masked> {
    let failed = result.with_status(Status::Failed).map(|it| &it.output);
    failed.chain(result.broken.iter().map(|broken| &broken.output))
}
