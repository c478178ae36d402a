//! The comparison from start to end: record, vary, call both sides, then confirm and shrink.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::confirm::{Compared, confirm};
use crate::difference::Difference;
use crate::driver::{self, Subject, Version};
use crate::inputs::Generator;
use crate::languages;
use crate::outcome::Equality;
use crate::project::{Project, Runner, Side};
use crate::recording::Recording;
use crate::skipped::Skipped;
use crate::sources::Sources;
use crate::targets::{Target, Targets};
use crate::value::Value;

const NO_INPUT: &str =
    "no test calls it with inputs that can be recreated, and its types do not say what to pass";

#[derive(Clone, Debug, Default)]
pub struct Comparison {
    pub functions_compared: usize,
    /// The calls that both sides answered.
    pub calls: usize,
    pub skipped: Vec<Skipped>,
    /// The most worrying first.
    pub differences: Vec<Difference>,
}

/// Compares one suite's functions. A method that the runner stops may be called again: it keeps
/// what each finished step found, and asks for the same runs.
pub struct Comparer<'a> {
    pub(crate) sources: Sources<'a>,
    pub(crate) targets: Targets,
    recording: OnceCell<Recording>,
    subjects: OnceCell<(Vec<Subject>, Vec<Skipped>)>,
    first_round: OnceCell<Vec<Compared>>,
}

impl<'a> Comparer<'a> {
    /// `None` if the project's runner is not supported.
    pub fn new(project: Project<'a>) -> Option<Self> {
        let language = languages::of(project.runner)?;
        let sources = Sources::new(project, language);
        Some(Self {
            targets: Targets::find(&sources),
            sources,
            recording: OnceCell::new(),
            subjects: OnceCell::new(),
            first_round: OnceCell::new(),
        })
    }

    /// Compares the functions that the change touches.
    pub fn compare<E>(&self, run: Runner<'_, E>) -> Result<Comparison, E> {
        let sources = &self.sources;
        let mut comparison = Comparison {
            skipped: self.targets.skipped.clone(),
            ..Comparison::default()
        };
        let all = self.search(run)?;
        let uncalled = self
            .subjects
            .get()
            .into_iter()
            .flat_map(|(_, skipped)| skipped);
        comparison.skipped.extend(uncalled.cloned());
        let has_entry = all
            .iter()
            .any(|it| it.target.is_entry && it.findings.is_ok());
        let mut rows = Vec::new();
        for Compared {
            target,
            calls,
            findings,
            ..
        } in all
        {
            let findings = match findings {
                Ok(findings) => findings,
                Err(reason) => {
                    comparison
                        .skipped
                        .push(Skipped::new(sources, &target.head, reason));
                    continue;
                }
            };
            comparison.functions_compared += 1;
            comparison.calls += calls;
            let is_tested = sources.uses_in_tests(target.head.definition.called_as()) > 0;
            for (rank, finding) in findings.iter().enumerate() {
                // A private function sees only what its callers pass, and they may ignore the
                // difference.
                let is_reached = target.is_entry || finding.input.is_recorded && !has_entry;
                let difference = finding.describe(sources, is_reached && finding.makes_sense());
                // Each function gets a row before any gets a second, and familiar ones go first.
                let order = (difference.kind, !difference.is_observable, rank, !is_tested);
                rows.push((order, difference));
            }
        }
        rows.sort_by_key(|(order, _)| *order);
        comparison.differences = rows.into_iter().map(|(_, it)| it).collect();
        Ok(comparison)
    }

    /// Each function, with the differences in it that could be made a second time.
    pub(crate) fn search<E>(&self, run: Runner<'_, E>) -> Result<Vec<Compared>, E> {
        let comparable = || self.targets.all.iter().filter(|it| it.base.is_some());
        if comparable().next().is_none() {
            return Ok(Vec::new());
        }
        let recording = self.recording(run)?;
        let calls = self.sources.project.limits.calls;
        let (subjects, _) =
            (self.subjects).get_or_init(|| self.subjects(comparable(), recording, calls, None));
        let mut all = try_once(&self.first_round, || self.call_both_sides(subjects, run))?.clone();

        let hints = hints(&all);
        if !hints.is_empty() {
            let entries = comparable().filter(|it| it.is_entry);
            let (subjects, _) = self.subjects(entries, recording, calls / 2, Some(&hints));
            for again in self.call_both_sides(&subjects, run)? {
                let first = all
                    .iter_mut()
                    .find(|it| Rc::ptr_eq(&it.target, &again.target));
                if let Some(first) = first.filter(|it| it.findings.is_ok()) {
                    let calls = first.calls + again.calls;
                    *first = Compared { calls, ..again };
                }
            }
        }
        confirm(&self.sources, &self.equality(), &mut all, run)?;
        Ok(all)
    }

    pub(crate) fn recording<E>(&self, run: Runner<'_, E>) -> Result<&Recording, E> {
        try_once(&self.recording, || {
            Recording::make(&self.sources, &self.targets, run)
        })
    }

    /// Shares `calls` among the targets that have some input, and lists the changed ones that get
    /// none. Those that anyone can call come first. `hints` take the place of the code's constants.
    pub(crate) fn subjects<'t>(
        &self,
        targets: impl Iterator<Item = &'t Rc<Target>>,
        recording: &Recording,
        calls: usize,
        hints: Option<&[Value]>,
    ) -> (Vec<Subject>, Vec<Skipped>) {
        let sources = &self.sources;
        let is_compiled = sources.language.is_compiled();
        let mut targets: Vec<_> = targets.collect();
        targets.sort_by_key(|target| !target.is_entry);
        let mut generators = Vec::new();
        let mut skipped = Vec::new();
        for target in targets {
            let constants = hints.unwrap_or(&target.constants);
            match Generator::new(target, is_compiled, constants, recording) {
                Some(generator) if generators.len() < sources.project.limits.functions => {
                    generators.push((target, generator));
                }
                _ if !target.is_changed => {}
                Some(_) => skipped.push(Skipped::over_limit(sources, &target.head)),
                None => skipped.push(Skipped::new(sources, &target.head, NO_INPUT)),
            }
        }
        // What a function with few inputs leaves over goes to those after it.
        let mut left = calls;
        let mut subjects = Vec::new();
        for (others, (target, generator)) in (0..generators.len()).rev().zip(generators) {
            let share = (left / (others + 1)).min(calls / 3);
            let inputs = generator.calls(share, |call| self.targets.suits(call, target));
            left -= inputs.len();
            if !inputs.is_empty() {
                let target = Rc::clone(target);
                subjects.push(Subject { target, inputs });
            } else if target.is_changed {
                skipped.push(Skipped::new(sources, &target.head, NO_INPUT));
            }
        }
        (subjects, skipped)
    }

    fn equality(&self) -> Equality {
        Equality {
            hidden: self.targets.hidden.clone(),
        }
    }

    fn call_both_sides<E>(
        &self,
        subjects: &[Subject],
        run: Runner<'_, E>,
    ) -> Result<Vec<Compared>, E> {
        let sides = [Side::Base, Side::Head].map(Version::from);
        let results = driver::call(&self.sources, subjects, &sides, run)?;
        let equality = self.equality();
        let all = subjects.iter().zip(results);
        Ok(all
            .map(|(subject, it)| Compared::of(subject, &it[0], &it[1], &equality))
            .collect())
    }
}

/// Where only private functions differ: the values on which they do. A caller that is given
/// those may pass them on.
fn hints(all: &[Compared]) -> Vec<Value> {
    let mut hints = Vec::new();
    for compared in all {
        let findings = compared.findings.iter().flatten();
        for finding in findings.filter(|it| it.makes_sense()).take(10) {
            if compared.target.is_entry {
                return Vec::new();
            }
            hints.extend(
                finding
                    .input
                    .call
                    .arguments
                    .iter()
                    .map(|it| it.value.clone()),
            );
        }
    }
    hints.retain(|value| matches!(value, Value::Int(_) | Value::Float(_) | Value::Str(_)));
    hints
}

fn try_once<T, E>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
    if let Some(made) = cell.get() {
        return Ok(made);
    }
    let made = make()?;
    Ok(cell.get_or_init(|| made))
}
