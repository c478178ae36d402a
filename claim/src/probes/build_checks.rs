//! Does the change break a type check, a closing script, or the build of code that has no test?

use shipmoor_runner::{Ending, Presence, Selection, Status};

use super::Settings;
use super::environment_failure::{self, OnBase};
use crate::diff::sources::Sources;
use crate::evidence::{BuildFailure, FailedBuildCheck, Unknown};
use crate::run::{self, Run, RunSpec, Runs, Step, Target, Variant};
use crate::suites::Suites;

pub(super) fn probe_all(
    sources: &Sources,
    suites: &Suites,
    runs: &Runs,
    settings: Settings<'_>,
) -> Step<Vec<FailedBuildCheck>> {
    let probed = suites.build_checks.iter().map(|(command, check)| {
        let run_on = |variant, attempt| {
            let target = Target::Command {
                command: command.clone(),
                scripts: Vec::new(),
            };
            runs.get(&RunSpec {
                attempt,
                is_budgeted: settings.is_budgeted,
                ..RunSpec::new(target, variant, Selection::everything())
            })
        };
        let head = run_on(Variant::Head, 0)?;
        if passes(&head) {
            return Ok(None);
        }
        let base = (check.presence != Presence::Added).then(|| run_on(Variant::Base, 0));
        let output = head.records().first().map_or(&head.output, |it| &it.output);
        // A new module may be meant for another machine, or for a browser.
        let is_foreign = lacks_its_tool(&head) || output.contains("build constraints exclude all");
        if base.is_none() && is_foreign {
            return Ok(None);
        }
        let failure = match classify(&head, base.transpose()?.as_deref()) {
            BuildFailure::OutOfTime if !settings.is_budgeted => unfinished(Variant::Head, &head),
            // One of its tests may be flaky.
            BuildFailure::Regression
                if check.kind.runs_tests() && passes(&*run_on(Variant::Head, 1)?) =>
            {
                return Ok(None);
            }
            BuildFailure::Regression => {
                environment_failure::explain_beside(sources, None, &head, output, OnBase::Passed)
                    .map_or(BuildFailure::Regression, BuildFailure::Unknown)
            }
            failure => failure,
        };
        Ok(Some(FailedBuildCheck {
            command: command.clone(),
            kind: check.kind,
            is_dropped: check.presence == Presence::Dropped,
            suite: check.suite.clone(),
            output: output.clone(),
            failure,
        }))
    });
    Ok(run::all(probed)?.into_iter().flatten().collect())
}

fn classify(head: &Run, base: Option<&Run>) -> BuildFailure {
    match base {
        _ if head.is_out_of_time => BuildFailure::OutOfTime,
        Some(base) if lacks_its_tool(head) && lacks_its_tool(base) => BuildFailure::FailingBefore,
        _ if !head.is_normal() => unfinished(Variant::Head, head),
        Some(base) if !base.is_normal() => unfinished(Variant::Base, base),
        Some(base) if !passes(base) => BuildFailure::FailingBefore,
        _ => BuildFailure::Regression,
    }
}

fn unfinished(variant: Variant, run: &Run) -> BuildFailure {
    BuildFailure::Unknown(Unknown::unfinished(&variant, run))
}

fn lacks_its_tool(run: &Run) -> bool {
    matches!(run.ending, Ending::NoTool(_))
}

fn passes(run: &Run) -> bool {
    run.is_normal() && run.with_status(Status::Passed).next().is_some()
}
