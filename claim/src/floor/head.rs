//! The one run of the whole suite, or as much of it as the budget allows.

use std::sync::Arc;

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{Result, files, masked};
use shipmoor_runner::{Ending, Role, RunResult, Selection, TestFilter};

use super::lab::Stage;
use super::trial::Trial;
use super::{Found, trouble};
use crate::report::{Effect, ProblemKind};

pub(super) struct Head {
    pub(super) run: Arc<RunResult>,
    /// What ran: everything, unless the budget was spent first.
    pub(super) selection: Selection,
}

pub(super) fn run(trial: &Trial<'_>) -> Result<Head> {
    let (stage, everything) = (trial.lab.at_head(), Selection::everything());
    let Some(deadline) = trial.lab.budget_end else {
        return Ok(Head {
            run: trial.run_on(stage, &everything),
            selection: everything,
        });
    };
    let mut head = Head {
        run: Arc::default(),
        selection: Selection::default(),
    };
    let rings = if trial.suite.selects() {
        rings(trial)?
    } else {
        Vec::new()
    };
    for selection in rings.into_iter().chain([everything]) {
        let run = trial.run_on(
            Stage {
                deadline: Some(deadline),
                ..stage
            },
            &selection,
        );
        if matches!(run.ending, Ending::Limit(_)) && deadline <= std::time::Instant::now() {
            break;
        }
        head = Head { run, selection };
    }
    Ok(head)
}

/// Ever wider selections around the change: the tests that it edits or declares, then the files named after
/// what it edits, then those that mention it. Each holds the one before, so the last to finish stands alone.
fn rings(trial: &Trial<'_>) -> Result<Vec<Selection>> {
    let (change, head) = (trial.lab.change, trial.lab.change.head());
    let stem = |path: &str| {
        std::path::Path::new(path)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let products = change
        .files
        .iter()
        .filter(|file| trial.suite.role(&file.path) == Role::Product);
    let stems: Vec<_> = products.map(|file| stem(&file.path)).collect();
    let mut rings = [
        trial.survey.fresh.clone(),
        Selection::default(),
        Selection::default(),
    ];
    let inline = change
        .files
        .iter()
        .filter(|file| file.new.is_some() && file.path.ends_with(".rs") && trial.suite.compiles());
    rings[1].extend(inline.map(|file| TestFilter::whole(&file.path)));
    for path in head
        .paths()?
        .iter()
        .filter(|path| trial.suite.role(path) == Role::Module)
    {
        let text = head.read(path)?.text().unwrap_or_default();
        let declared = trial
            .declared_ids()
            .filter_map(|id| super::naming::guess(id, path, &text));
        rings[0].extend(declared);
        if trial.survey.modules.contains(path) || stems.iter().any(|name| stem(path).contains(name))
        {
            rings[1].extend([TestFilter::whole(path)]);
        } else if files::is_within(path, &trial.suite.dir)
            && stems.iter().any(|name| text.contains(name))
        {
            rings[2].extend([TestFilter::whole(path)]);
        }
    }
    let mut widening = vec![Selection::default()];
    for ring in rings {
        widening.push(widening[widening.len() - 1].union(&ring));
    }
    widening.dedup();
    widening.retain(|selection| !selection.is_empty() && !selection.is_everything());
    Ok(widening)
}

impl Head {
    pub(super) fn problems(&self, trial: &Trial<'_>) -> Vec<Found> {
        let (run, name) = (&self.run, trial.name());
        let shown = |found: Found| found.showing(&run.output, trial.reproduce(None));
        if let Some(reason) = run.ending.reason() {
            let next = trouble::of_command(trial.lab, &run.output)
                .map_or_else(|| advice(trial, &run.ending), |trouble| trouble.next);
            vec![shown(Found::not_run(
                masked!("the suite {} {}", name, mask(reason)),
                next,
            ))]
        } else if self.selection.is_empty() {
            let message = masked!("no test of {} finished within the budget", name);
            vec![Found::not_run(
                message,
                "Raise --budget, or leave it out.".into(),
            )]
        } else if !self.selection.is_everything() {
            let message = masked!(
                "the budget allowed only the tests of {} nearest the change ({} ran)",
                name,
                run.records().len()
            );
            vec![Found::new(
                ProblemKind::PartialSuite,
                Effect::Gap,
                message,
                "Run without --budget before you merge.".into(),
            )]
        } else if run.records().is_empty() && run.broken.is_empty() {
            let next =
                "Add a test, or correct tests.suites in .shipmoor.yaml (`shipmoor init` writes it).".into();
            vec![shown(Found::not_run(
                masked!("the suite {} ran no test", name),
                next,
            ))]
        } else {
            Vec::new()
        }
    }
}

fn advice(trial: &Trial<'_>, ending: &Ending) -> Masked {
    match ending {
        Ending::Limit(_) => "Find the test that hangs or swells. If the suite is just slow or waits a long time, give it a `timeout` in .shipmoor.yaml.".into(),
        Ending::NotStarted(_) if trial.lab.sandbox.description().tier == shipmoor_sandbox::Tier::None => {
            "Run `shipmoor doctor`, which says how to get a sandbox on this machine.".into()
        }
        Ending::NotStarted(_) => "Mend the cause named, and run this again. `shipmoor doctor` checks the machine.".into(),
Ending::NoTool(_) => masked!("{} `shipmoor doctor` lists the tools that it finds.", trial.suite.how_to_install()),
        Ending::CutShort(_) | Ending::Normal => "Find what ends the test process early, and let every test report.".into(),
    }
}
