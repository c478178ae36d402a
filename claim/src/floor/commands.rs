//! A declared command: it must exit 0 at head, and not before.

use std::time::Duration;

use shipmoor_core::git::Mode;
use shipmoor_core::mask::mask;
use shipmoor_core::{Result, files, masked};
use shipmoor_runner::{Ending, Status, Suite, diagnosis};

use super::evidence::{Evidence, Outcome};
use super::hollow::Hollow;
use super::lab::{FIRST_LEASH, Side, Stage};
use super::trees::{self, Tests};
use super::witnesses::{self, Before};
use super::{Found, Lab, Suites, trouble};
use crate::intent::Expect;
use crate::report::{Effect, ProblemKind};

pub(super) fn check(
    lab: &Lab<'_>,
    suites: &Suites,
    command: &str,
    expect: Expect,
    found: &mut Vec<Found>,
) -> Result<Evidence> {
    let name = masked!("`{}`", mask(command).shortened(200));
    let reproduce = lab.reproduce_command(command);
    let run = lab.command(command, lab.at_head());
    let Some(record) = run.records().first() else {
        let what = masked!("{} {}", name, mask(run.ending.reason().unwrap_or_default()));
        let next =
            "Check that the command exists at head, is executable, and has its tools installed."
                .into();
        found.push(Found::not_run(what.clone(), next).showing(&run.output, reproduce));
        return Ok(Evidence::new(Outcome::NotRun, what));
    };
    if record.status == Status::Failed {
        let Some(trouble) = trouble::of_command(lab, &record.output) else {
            let checked = Evidence::new(Outcome::Fails, masked!("{} fails at head", name));
            return Ok(checked
                .then("Change the code so that the command exits 0.")
                .showing(&record.output, reproduce));
        };
        let what = masked!("{} failed, but {}", name, trouble.cause);
        found.push(Found::not_run(what.clone(), trouble.next).showing(&record.output, reproduce));
        return Ok(Evidence::new(Outcome::NotRun, what));
    }

    let (suites, scripts): (Vec<&Suite>, _) = (suites.all().collect(), scripts(lab, command)?);
    let swapped = |tests| trees::swapped(lab.change, &lab.sources, &suites, &scripts, tests);
    // A build can be part of the command, and base's may start colder than head's.
    let leash = Some(Duration::from_secs(
        FIRST_LEASH.as_secs() * 3 + run.elapsed.as_secs() * 10,
    ));
    let before = match expect {
        Expect::Holds => Before::Passes,
        Expect::FailsBefore => {
            let stage = Stage {
                leash,
                ..Stage::new(
                    swapped(Tests::Heads)?,
                    Side::BaseWithHeadsTests,
                    "on base with head's tests",
                )
            };
            before(lab, command, stage, || Hollow::of(lab, &suites, &scripts))?
        }
    };
    if let Before::Unfinished(reason) | Before::NotRun(reason) = &before {
        let what = masked!("without the change, {} {}", name, mask(reason));
        let (kind, effect) = if before.is_witness() {
            (ProblemKind::UnfinishedBefore, Effect::Gap)
        } else {
            (ProblemKind::NotRun, Effect::Inconclusive)
        };
        found.push(Found::new(
            kind,
            effect,
            what,
            "Run the command on base by hand, to see how it fails.".into(),
        ));
    }
    let base = lab.change.base();
    let edited = scripts.iter().find(|script| {
        base.contains(script).unwrap_or(false) && lab.change.touches(script).unwrap_or(true)
    });
    if let Some(script) = edited.filter(|_| !before.is_witness()) {
        let old = lab.command(
            command,
            Stage::new(
                swapped(Tests::Bases)?,
                Side::Head,
                "at head with base's tests",
            ),
        );
        if let Some(failed) = old.with_status(Status::Failed).next() {
            let message = masked!(
                "base's version of {} fails on this code, and the change loosens it",
                name
            );
            let silenced = Found::new(
                ProblemKind::TestSilenced,
                Effect::Inconclusive,
                message,
                "Restore the script and make it pass.".into(),
            );
            found.push(
                silenced
                    .at(script, None)
                    .showing(&failed.output, Default::default()),
            );
        }
    }
    Ok(Evidence::compared(&name, &before, expect))
}

fn before(
    lab: &Lab<'_>,
    command: &str,
    stage: Stage,
    hollow: impl FnOnce() -> Result<Hollow>,
) -> Result<Before> {
    if stage.tree == lab.change.head_tree {
        return Ok(Before::Passes);
    }
    let run = lab.command(command, stage);
    let failed = match (run.records().first(), &run.ending) {
        (Some(record), _) if record.status == Status::Passed => return Ok(Before::Passes),
        (Some(record), _) if diagnosis::lacks_a_name(&record.output) => record,
        (None, Ending::NoTool(reason) | Ending::NotStarted(reason)) => {
            return Ok(Before::NotRun(reason.clone()));
        }
        (None, Ending::Limit(reason)) => return Ok(Before::Unfinished(reason.clone())),
        _ => return Ok(Before::Fails),
    };
    let mut outcomes = hollow()?.trees.into_iter().filter_map(|tree| {
        let stage = Stage {
            tree,
            side: Side::Head,
            label: "with the new code emptied",
            ..stage
        };
        witnesses::read_hollow(&lab.command(command, stage), &failed.test, &run)
    });
    Ok(outcomes.next().unwrap_or(Before::Fails))
}

/// The scripts that the command runs, which count as tests. One whose output is inspected by the rest of
/// the command is the thing being tested.
fn scripts(lab: &Lab<'_>, command: &str) -> Result<Vec<String>> {
    const INTERPRETERS: [&str; 10] = [
        "sh", "bash", "python", "python3", "node", "ruby", "perl", "env", "pytest", ".",
    ];
    let mut scripts = Vec::new();
    for part in command
        .replace("||", ";")
        .split([';', '&', '\n'])
        .filter(|part| !part.contains('|') && !part.contains("$("))
    {
        let words = shlex::split(part).unwrap_or_default();
        let is_script = |word: &&String| {
            !word.starts_with('-')
                && !word.contains('=')
                && !INTERPRETERS.contains(&word.rsplit('/').next().unwrap_or(word))
        };
        let Some(word) = words.iter().find(is_script) else {
            continue;
        };
        let path = files::join(
            &lab.command_dir,
            if word == "make" {
                "Makefile"
            } else {
                word.trim_start_matches("./")
            },
        );
        if lab
            .change
            .repo
            .find(lab.change.head_tree, &path)?
            .is_some_and(|object| object.mode != Mode::Folder)
        {
            scripts.push(path);
        }
    }
    Ok(scripts)
}
