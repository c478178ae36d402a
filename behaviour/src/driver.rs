//! The two kinds of run: one that records the tests' calls, and one that makes ours.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::language::{Batch, Script};
use crate::outcome::{Equality, Outcome};
use crate::preconditions::Preconditions;
use crate::project::{Purpose, Run, Runner, Side, Sources, stem};
use crate::targets::{Target, Targets};
use crate::types::Function;
use crate::value::{Call, Value};
use crate::vary::Generator;

/// One function, and the calls to make.
pub(crate) struct Subject<'a> {
    pub(crate) target: &'a Target,
    /// Each with whether a test made exactly that call.
    pub(crate) calls: Vec<(Call, bool)>,
}

/// A revision to call, with the files that make it a mutant, if it is one.
#[derive(Clone)]
pub(crate) struct Version {
    pub(crate) side: Side,
    pub(crate) files: BTreeMap<String, String>,
}

/// What one version of one function did with each call.
#[derive(Clone, Default)]
pub(crate) struct Results {
    pub(crate) outcomes: Vec<Outcome>,
    /// The driver got as far as this function.
    pub(crate) was_started: bool,
    /// Some call gave two answers.
    pub(crate) is_unstable: bool,
}

impl From<Side> for Version {
    fn from(side: Side) -> Self {
        Self {
            side,
            files: BTreeMap::new(),
        }
    }
}

/// Runs the nearest tests at head, and gives each target's calls: the recorded ones, then varied.
pub(crate) fn subjects<'a, E>(
    sources: &Sources<'_>,
    targets: &'a Targets,
    run: Runner<'_, E>,
) -> Result<Vec<Subject<'a>>, E> {
    let mut functions: Vec<_> = targets.all.iter().map(|it| it.head.clone()).collect();
    for target in &targets.all {
        let types = target.head.parameters.iter().chain([&target.head.receiver]);
        for maker in types.flat_map(|declared| declared.makers()) {
            if !functions.iter().any(|function| function.is(&maker)) {
                functions.push((*maker).clone());
            }
        }
    }
    let mut recorded = record(sources, &functions, run)?;
    for (calls, target) in recorded.iter_mut().zip(&targets.all) {
        calls.retain(|call| suits_both_sides(call, target, &targets.reshaped));
    }
    let makers: Vec<_> = functions
        .iter()
        .zip(recorded.iter().map(Vec::as_slice))
        .collect();
    let is_compiled = sources.language.is_compiled();
    let limits = sources.project.limits;
    let budget = limits.calls / if is_compiled { 3 } else { 1 };
    let share = budget / targets.all.len().clamp(3, limits.functions);
    let subjects = targets.all.iter().zip(&recorded).map(|(target, recorded)| {
        let generator = Generator::new(&target.head, is_compiled, &target.constants, &makers);
        let mut calls = generator.calls(recorded, share);
        let preconditions = Preconditions::of(target);
        calls.retain(|(call, is_recorded)| {
            *is_recorded
                || preconditions.hold(call) && suits_both_sides(call, target, &targets.reshaped)
        });
        Subject { target, calls }
    });
    Ok(subjects.collect())
}

fn record<E>(
    sources: &Sources<'_>,
    functions: &[Function],
    run: Runner<'_, E>,
) -> Result<Vec<Vec<Call>>, E> {
    let mut recorded = vec![Vec::new(); functions.len()];
    let mut names = BTreeSet::new();
    for function in functions {
        names.insert(function.definition.called_as());
        names.extend(function.definition.owner().last().map(String::as_str));
        names.insert(stem(&function.module.path));
    }
    let names: Vec<_> = names.into_iter().collect();
    let mut tests = sources.tests_using(&names);
    if tests.is_empty() {
        tests.extend(sources.test_paths());
    }
    tests.truncate(sources.project.limits.test_files);
    if tests.is_empty() {
        return Ok(recorded);
    }
    let outputs = run(vec![Run {
        purpose: Purpose::Record,
        side: Side::Head,
        files: sources.language.recorder(sources, functions),
        tests: tests.iter().map(|it| ((*it).to_owned(), None)).collect(),
    }])?;
    let lines: BTreeSet<_> = outputs.iter().flat_map(|it| &it.lines).collect();
    for (index, call) in lines
        .iter()
        .filter_map(|it| sources.language.recorded_call(it))
    {
        if let Some(calls) = recorded.get_mut(index) {
            calls.push(call);
        }
    }
    Ok(recorded)
}

/// Whether the call uses nothing that is new at head, or that means something else there.
fn suits_both_sides(call: &Call, target: &Target, reshaped: &BTreeSet<String>) -> bool {
    let Some(base) = &target.base else {
        return true;
    };
    let is_reshaped = |value: &Value| match value {
        Value::Made(recipe) => {
            reshaped.contains(&recipe.maker.name)
                || recipe.steps.iter().any(|(name, _)| reshaped.contains(name))
        }
        _ => false,
    };
    let is_new = |(position, argument): (usize, &crate::value::Argument)| {
        let keyword = argument.keyword.as_deref();
        target.head.index_of(position, keyword).is_some()
            && base.index_of(position, keyword).is_none()
    };
    !call.values().any(|value| value.any(&is_reshaped))
        && !call.arguments.iter().enumerate().any(is_new)
}

/// Makes every subject's calls in every version. The results are by version, then by subject.
pub(crate) fn call<E>(
    sources: &Sources<'_>,
    subjects: &[Subject<'_>],
    versions: &[Version],
    run: Runner<'_, E>,
) -> Result<Vec<Vec<Results>>, E> {
    let everything: Vec<_> = subjects.iter().collect();
    let mut results = call_once(sources, &everything, versions, run)?;
    // A function that ends the process takes those after it along, so they get a run without it.
    let started = |index: &usize| results.iter().all(|version| version[*index].was_started);
    let missed: Vec<_> = (0..subjects.len()).filter(|it| !started(it)).collect();
    if !missed.is_empty() && missed.len() < subjects.len() {
        let rest: Vec<_> = missed.iter().map(|index| &subjects[*index]).collect();
        let again = call_once(sources, &rest, versions, run)?;
        for (version, again) in results.iter_mut().zip(again) {
            for (index, result) in missed.iter().zip(again) {
                version[*index] = result;
            }
        }
    }
    Ok(results)
}

fn call_once<E>(
    sources: &Sources<'_>,
    subjects: &[&Subject<'_>],
    versions: &[Version],
    run: Runner<'_, E>,
) -> Result<Vec<Vec<Results>>, E> {
    if subjects.is_empty() {
        return Ok(vec![Vec::new(); versions.len()]);
    }
    let runs = versions.iter().map(|it| driver(sources, subjects, it));
    let outputs = run(runs.collect())?;
    let results = outputs.iter().map(|it| read(sources, subjects, &it.lines));
    Ok(results.collect())
}

fn driver(sources: &Sources<'_>, subjects: &[&Subject<'_>], version: &Version) -> Run {
    let mut numbers = 0..;
    let mut batches = Vec::new();
    for Subject { target, calls } in subjects {
        let function = match (&target.base, version.side) {
            (Some(base), Side::Base) => base,
            _ => &target.head,
        };
        let scripts = calls.iter().zip(&mut numbers);
        let scripts =
            scripts.map(|((call, _), id)| (id, Script::of(sources, function, call, true)));
        batches.push(Batch {
            function,
            scripts: scripts.collect(),
        });
    }
    let driver = sources.language.driver(sources, &batches);
    let mut files = version.files.clone();
    for (path, text) in driver.files {
        // In Rust the driver is added to the end of the product's file, which a mutant replaces.
        let original = sources.text(version.side, &path).unwrap_or_default();
        match (files.get_mut(&path), text.strip_prefix(&*original)) {
            (Some(mutated), Some(added)) => mutated.push_str(added),
            _ => drop(files.insert(path, text)),
        }
    }
    Run {
        purpose: Purpose::Call,
        side: version.side,
        files,
        tests: driver.tests,
    }
}

/// A driver logs an unknown outcome as it starts on a function, then the outcome of each call,
/// made twice. Equal lines are merged, so a second outcome is one that differs somehow.
fn read(
    sources: &Sources<'_>,
    subjects: &[&Subject<'_>],
    lines: &BTreeSet<String>,
) -> Vec<Results> {
    let mut logged: BTreeMap<usize, Vec<Outcome>> = BTreeMap::new();
    let mut started = HashSet::new();
    for (id, outcome) in lines.iter().filter_map(|it| sources.language.outcome(it)) {
        started.insert(id);
        if outcome.is_known() {
            logged.entry(id).or_default().push(outcome);
        }
    }
    let equality = Equality::default();
    let mut numbers = 0..;
    let mut all = Vec::new();
    for subject in subjects {
        let mut results = Results::default();
        for (_, id) in subject.calls.iter().zip(&mut numbers) {
            results.was_started |= started.contains(&id);
            let mut outcomes = logged.remove(&id).unwrap_or_default();
            if let [first, second, ..] = &outcomes[..] {
                results.is_unstable |= equality.mismatch(first, second).is_some();
            }
            results.outcomes.push(outcomes.pop().unwrap_or_default());
        }
        all.push(results);
    }
    all
}
