//! Runs of the altered copy with no mutant on. They show that it still works, and what each test runs.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex::Regex;
use shipmoor_lang::instrument::{Function, SiteId};
use shipmoor_lang::paths::file_name;
use shipmoor_lang::patterns::pattern;
use shipmoor_runner::{Selection, Status, Test};

use super::reach::Reach;
use super::{Context, files_of};
use crate::diff::instrumented::InstrumentedChange;
use crate::evidence::{HeadRun, Unexamined};
use crate::run::{Run, RunSpec, Step, Variant};

/// A compiler reports errors a stage at a time. After this many builds, no switch is kept.
const MOST_REPAIRS: usize = 3;
/// With a mutant on, tests get this many times what they took without, and a little more.
const TIMEOUT_FACTOR: u32 = 3;
const EXTRA_TIME: Duration = Duration::from_secs(5);

pub(super) struct Control {
    spec: RunSpec,
    pub(super) selection: Selection,
    /// No other test could run the changed code.
    pub(super) is_complete: bool,
    pub(super) run: Arc<Run>,
    pub(super) reach: Reach,
    /// The switches that had to be left out for the copy to build.
    pub(super) dropped: BTreeSet<SiteId>,
    /// Tests that pass at head, and not here.
    pub(super) disturbed: Vec<Test>,
}

/// The run of the tests nearest the change, and that of the whole suite once it is needed.
pub(super) struct Controls<'a> {
    context: Context<'a>,
    near: Control,
    whole: Option<Control>,
}

impl<'a> Controls<'a> {
    pub(super) fn first(context: Context<'a>) -> Step<Result<Self, Unexamined>> {
        let Context { check, suite, .. } = context;
        let is_near =
            |test: &&Test| check.planned.covers(test) || suite.without_change.contains_key(*test);
        let mut selection = files_of(suite.head.passing().filter(is_near));
        if selection.is_empty() || !check.suite.selects() {
            selection.clone_from(&suite.head.selection);
        }
        let near = Control::of(context, selection, BTreeSet::new())?;
        Ok(near.map(|near| Self {
            context,
            near,
            whole: None,
        }))
    }

    /// Goes on to every test that ran at head. If that run fails, the first one stands alone.
    pub(super) fn widen(&mut self) -> Step<()> {
        let head = &self.context.suite.head;
        if self.whole.is_none() && !has_every_test(&self.near.selection, head) {
            let whole = Control::of(
                self.context,
                head.selection.clone(),
                self.near.dropped.clone(),
            )?;
            self.whole = whole.ok();
            if let Some(whole) = &mut self.whole {
                whole.reach.absorb(&self.near.reach);
            }
        }
        Ok(())
    }

    pub(super) fn widest(&self) -> &Control {
        self.whole.as_ref().unwrap_or(&self.near)
    }
}

impl Control {
    fn of(
        context: Context<'_>,
        selection: Selection,
        mut dropped: BTreeSet<SiteId>,
    ) -> Step<Result<Self, Unexamined>> {
        let head = &context.suite.head;
        for repairs in 0.. {
            let variant = Variant::Instrumented(context.change.texts(&dropped));
            let spec = RunSpec {
                trace_input: Some(String::new()),
                is_budgeted: context.settings.is_budgeted,
                ..context.check.spec(variant, &selection)
            };
            let run = context.runs.get(&spec)?;
            if run.is_out_of_time {
                return Ok(Err(Unexamined::OutOfTime));
            }
            let broken = run.broken.iter();
            let newly_broken = broken.filter(|it| head.run.breakage(&it.path).is_none());
            let errors: Vec<&str> = newly_broken.map(|it| it.output.as_str()).collect();
            if errors.is_empty() && run.is_normal() {
                let has_failed = |test: &&Test| run.outcome(test).is_failure();
                return Ok(Ok(Self {
                    disturbed: head.passing().filter(has_failed).cloned().collect(),
                    reach: Reach::of(&run),
                    is_complete: head.is_complete && has_every_test(&selection, head),
                    spec,
                    selection,
                    run,
                    dropped,
                }));
            }
            let before = dropped.len();
            if repairs < MOST_REPAIRS {
                dropped.extend(blamed(context.change, &errors.join("\n")));
            }
            if dropped.len() == before && !errors.is_empty() {
                let files = context.change.files.iter();
                dropped.extend(files.flat_map(|file| file.sites.switches()).map(|it| it.0));
            }
            if dropped.len() == before {
                break;
            }
        }
        Ok(Err(Unexamined::BreaksWithProbes))
    }

    /// A run of the same copy, with these switches on.
    pub(super) fn spec(
        &self,
        context: Context<'_>,
        selection: &Selection,
        switches: &[SiteId],
    ) -> RunSpec {
        let ids: Vec<_> = switches.iter().map(SiteId::to_string).collect();
        let timeout = self.run.elapsed * TIMEOUT_FACTOR + EXTRA_TIME;
        RunSpec {
            selection: context.check.suite.widened(selection),
            trace_input: Some(ids.join(" ")),
            timeout: Some(Duration::from_secs(timeout.as_secs())),
            ..self.spec.clone()
        }
    }

    /// Whether the copy has all the switches that make `function` return at once.
    pub(super) fn can_stub(&self, function: &Function) -> bool {
        !function.stubs.is_empty() && function.stubs.iter().all(|it| !self.dropped.contains(it))
    }

    /// Whether any failure with a mutant on is that mutant's doing.
    pub(super) fn is_clean(&self) -> bool {
        self.run.broken.is_empty() && self.run.with_status(Status::Failed).next().is_none()
    }
}

/// A small project may have all its tests in the files that the change touches.
fn has_every_test(selection: &Selection, head: &HeadRun) -> bool {
    let mut results = head.run.records().iter();
    *selection == head.selection
        || head.run.broken.is_empty() && results.all(|it| selection.covers(&it.test))
}

/// The switches on the lines that a compiler's errors name. Types are not known when they are planted.
fn blamed(change: &InstrumentedChange, errors: &str) -> Vec<SiteId> {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"([^\s/:]+\.\w+):\[?(\d{1,9})"));
    let mut blamed = Vec::new();
    for (_, [name, line]) in PLACE.captures_iter(errors).map(|found| found.extract()) {
        let line = line.parse().unwrap_or_default();
        let files = change.files.iter();
        for file in files.filter(|file| file_name(&file.path) == name) {
            let there = file.sites.switches().filter(|(_, it)| it.contains(&line));
            blamed.extend(there.map(|(id, _)| *id));
        }
    }
    blamed
}
