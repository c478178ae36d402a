//! The words for each reason that a probe could not tell.

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

use super::diagnostic::{Diagnostic, Reproduction};
use crate::evidence::Unknown;

/// A `not_run` problem whose message is `lead` and then the cause.
pub(super) fn diagnostic(lead: impl Into<Masked>, unknown: &Unknown) -> Diagnostic {
    let diagnostic =
        Diagnostic::not_run(masked!("{} {}", lead.into(), cause(unknown))).then(next(unknown));
    match unknown {
        Unknown::SetupFailsOnBase { output } => diagnostic.showing(output, Reproduction::None),
        _ => diagnostic,
    }
}

pub(crate) fn cause(unknown: &Unknown) -> Masked {
    match unknown {
        Unknown::Unfinished { tree, reason } => masked!("the run on {} {}", *tree, mask(reason)),
        Unknown::NeverReached => "an earlier test kept ending the run".into(),
        Unknown::Inconsistent => "repeats of one run ended in different ways".into(),
        Unknown::Sandbox { .. } => "the sandbox may have caused this failure".into(),
        Unknown::NotInstalled { package, .. } => masked!("`{}` is not installed", mask(package)),
        Unknown::DependenciesChanged { .. } => {
            "it fails without the change too, and the change edits the dependencies".into()
        }
        Unknown::GeneratedFromTheChange { source } => masked!(
            "it fails without the change too, in a run that may have used files made from the new {}",
            Masked::identifier(source)
        ),
        Unknown::SetupFailsOnBase { .. } => {
            "the suite's `setup` fails without the change, so no test ran on the old code".into()
        }
        Unknown::NeverBuilt => "its program is not built, with the change or without it".into(),
        Unknown::NothingLoads => "the same is true without the change".into(),
        Unknown::FailsAsAWhole => {
            "it fails without the change too, and a new failure would hide behind the old one"
                .into()
        }
    }
}

fn next(unknown: &Unknown) -> Masked {
    match unknown {
        Unknown::Unfinished { .. } | Unknown::NeverReached | Unknown::Inconsistent => {
            "Run the check again. If the tests are just slow, give the suite a longer `timeout` in \
             .shipmoor.yaml."
                .into()
        }
        Unknown::Sandbox { hint } => masked!("Allow what the test needs: {}.", hint),
        Unknown::NotInstalled { install, .. } | Unknown::DependenciesChanged { install } => {
            let how = install.as_ref().map(|command| masked!(" with `{}`", mask(command)));
            masked!(
                "Install the project's dependencies{}, then run this again: the sandbox has no network.",
                how.unwrap_or_default()
            )
        }
        Unknown::GeneratedFromTheChange { .. } => {
            "Make the test pass. If it is an old failure, generate those files in the suite's `setup`, \
             so that each revision gets its own."
                .into()
        }
        Unknown::SetupFailsOnBase { .. } => {
            "Merge the fix of `setup` on its own first, so that tests can run without this change.".into()
        }
        Unknown::NeverBuilt => {
            "Build it in the suite's `setup`, and name that folder in its `command` with --test-dir.".into()
        }
        Unknown::NothingLoads => {
            "Get the suite running. If it needs a build step or a variable, give it `setup` or `env` \
             in .shipmoor.yaml."
                .into()
        }
        Unknown::FailsAsAWhole => {
            "Make the suite pass, or give it a `runner` that reports each test in .shipmoor.yaml.".into()
        }
    }
}
