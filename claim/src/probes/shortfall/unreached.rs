//! A function that a criterion names, and that its tests never run.

use crate::evidence::Shortfall;
use crate::intent::{Criterion, code_names};
use crate::probes::test_matching::Finished;

/// A new function that it names, if no test runs that or any other that it names.
pub(super) fn never_run(criterion: &Criterion, suites: &[Finished<'_>]) -> Option<Shortfall> {
    let names = code_names::unqualified(&criterion.text);
    let mut unrun = None;
    for suite in suites {
        let Some(strength) = &suite.evidence.strength else {
            continue;
        };
        for (_, function) in suite.check.instrumented().functions() {
            let mut code = strength.code.iter();
            if names.contains(&function.name) {
                let entry = code.find(|code| code.probe.id == function.entry)?;
                if entry.has_run != Some(false) {
                    return None;
                }
                unrun = unrun.or_else(|| function.is_added.then(|| function.name.clone()));
            }
        }
    }
    unrun.map(Shortfall::NeverRun)
}
