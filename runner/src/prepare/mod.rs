//! What happens around the tests of one run: builds, services and `setup` before them, and
//! afterwards the checks that they really ran on this revision.

mod dropped;
mod entry_points;
pub(crate) mod installed;
pub(crate) mod npm_builds;
mod programs;
mod services;
mod stale;
mod workspace_links;

use std::thread::Scope;

use shipmoor_core::digest;

use crate::session::{Session, Step};
use crate::{script, trace};

/// A script whose only effect is the files that it writes, so that they can be kept and reused.
struct Preparation {
    script: String,
    /// A digest of the files that it reads.
    inputs: String,
}

/// What is run once all is prepared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose<'a> {
    Tests,
    DeclaredCommand(&'a str),
}

/// Prepares the tree, and calls `run` unless that failed. The run's ending then says why.
pub(crate) fn around<'a>(
    session: &mut Session<'a>,
    scope: &'a Scope<'a, '_>,
    purpose: Purpose<'_>,
    run: impl FnOnce(&mut Session<'a>),
) -> Option<()> {
    let suite = session.suite;
    if let Some(input) = session.trace_input {
        trace::open(session, input)?;
    }
    if purpose == Purpose::Tests {
        installed::check_changed(session)?;
    }
    let stale = stale::find(session, purpose);
    stale::remove(session, &stale);

    let setup = match &suite.config.setup {
        Some(setup) => Some(setup.clone()),
        None => default_setup(session, &stale, purpose)?,
    };
    services::start(session, scope)?;
    // It may write to a service, which starts empty in every run, or run code that is being traced.
    let has_other_effects = session.shell.is_some() || session.trace_input.is_some();
    match setup {
        Some(script) if has_other_effects => set_up(session, &script)?,
        Some(script) => {
            let inputs = session.workspace.tree().to_string();
            set_up_once(session, &Preparation { script, inputs })?;
        }
        None => {}
    }

    run(session);

    session.end_invocations(suite);
    services::check_still_running(session);
    stale::check(session, &stale, purpose);
    if session.run.is_normal() {
        installed::check_failures(session);
    }
    Some(())
}

/// Builds what the suite depends on, and gives the script that stands in for its `setup`.
fn default_setup(
    session: &mut Session<'_>,
    stale: &[stale::Stale],
    purpose: Purpose<'_>,
) -> Option<Option<String>> {
    let mut lines = stale::cargo_builds(session, stale, purpose);
    if session.suite.scope.is_npm_package {
        if let Some(builds) = npm_builds::of_dependencies(session) {
            set_up_once(session, &builds)?;
        }
        if session.suite.ecosystem().is_some() {
            lines.extend(npm_builds::of_package(session));
        }
    }
    Some((!lines.is_empty()).then(|| script::in_turn(&lines)))
}

fn set_up_once(session: &mut Session<'_>, preparation: &Preparation) -> Option<()> {
    let Preparation { script, inputs } = preparation;
    let job = session.job(script);
    let key = digest::hex(serde_json::json!([inputs, job.dir, job.env, job.argv]).to_string());
    let workspace = session.workspace;
    workspace
        .prepare_once(&key, || set_up(session, script).is_some())
        .then_some(())
}

fn set_up(session: &mut Session<'_>, script: &str) -> Option<()> {
    let exit = session.exec(Step::Build, script, &[], None)?;
    if exit.code == 0 {
        return Some(());
    }
    session.run.fail_in_setup(&exit.output);
    None
}
