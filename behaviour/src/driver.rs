//! Makes our calls in each version of the code, and reads what they did.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::batch::Batch;
use crate::inputs::Input;
use crate::outcome::{Equality, Outcome};
use crate::project::{Purpose, Run, Runner, Side};
use crate::script::{Form, Script};
use crate::sources::Sources;
use crate::targets::Target;

/// After a driver that did not compile, so many functions are tried one at a time.
const MOST_ALONE: usize = 3;

/// One function, and the calls to make.
pub(crate) struct Subject {
    pub(crate) target: Rc<Target>,
    pub(crate) inputs: Vec<Input>,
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
    /// For each call that gave two answers, by its index: the other one.
    pub(crate) others: BTreeMap<usize, Outcome>,
    /// The driver got as far as this function.
    pub(crate) was_started: bool,
}

impl From<Side> for Version {
    fn from(side: Side) -> Self {
        Self {
            side,
            files: BTreeMap::new(),
        }
    }
}

impl Results {
    pub(crate) fn is_stable(&self) -> bool {
        self.others.is_empty()
    }
}

/// Makes every subject's calls in every version. The results are by subject, then by version.
pub(crate) fn call<E>(
    sources: &Sources<'_>,
    subjects: &[Subject],
    versions: &[Version],
    run: Runner<'_, E>,
) -> Result<Vec<Vec<Results>>, E> {
    let mut results = vec![Vec::new(); subjects.len()];
    let call_groups = |groups: Vec<Vec<usize>>, results: &mut [Vec<Results>]| {
        let members = |group: &[usize]| group.iter().map(|it| &subjects[*it]).collect::<Vec<_>>();
        let mut runs = Vec::new();
        for group in &groups {
            runs.extend(
                versions
                    .iter()
                    .map(|it| driver(sources, &members(group), it)),
            );
        }
        let outputs = run(runs)?;
        for (group, outputs) in groups.iter().zip(outputs.chunks(versions.len())) {
            group.iter().for_each(|index| results[*index].clear());
            for output in outputs {
                for (index, result) in
                    group
                        .iter()
                        .zip(read(sources, &members(group), &output.lines))
                {
                    results[*index].push(result);
                }
            }
        }
        Ok(())
    };
    if subjects.is_empty() {
        return Ok(results);
    }
    call_groups(vec![(0..subjects.len()).collect()], &mut results)?;

    let is_missed = |index: &usize| results[*index].iter().any(|it| !it.was_started);
    let missed: Vec<_> = (0..subjects.len()).filter(is_missed).collect();
    if missed.is_empty() {
        return Ok(results);
    }
    if missed.len() < subjects.len() {
        // A function that ends the process takes those after it along.
        call_groups(vec![missed], &mut results)?;
    } else if subjects.len() > 1 && sources.language.is_compiled() {
        // And a call that does not compile takes them all.
        let alone = missed.into_iter().take(MOST_ALONE).map(|index| vec![index]);
        call_groups(alone.collect(), &mut results)?;
    }
    Ok(results)
}

fn driver(sources: &Sources<'_>, subjects: &[&Subject], version: &Version) -> Run {
    let mut first_id = 0;
    let mut batches = Vec::new();
    for Subject { target, inputs } in subjects {
        let function = match (&target.base, version.side) {
            (Some(base), Side::Base) => base,
            _ => &target.head,
        };
        let script = |input: &Input| Script::of(sources, function, &input.call, Form::Template);
        let scripts = inputs.iter().map(script).collect();
        batches.push(Batch::new(function, first_id, scripts, subjects.len()));
        first_id += inputs.len();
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

/// A driver logs an unknown outcome as it starts on a function, then the outcome of each call.
/// Equal lines are merged, so a second outcome is one that differs somehow.
fn read(sources: &Sources<'_>, subjects: &[&Subject], lines: &BTreeSet<String>) -> Vec<Results> {
    let mut logged: BTreeMap<usize, Vec<Outcome>> = BTreeMap::new();
    for (id, outcome) in lines.iter().filter_map(|it| sources.language.outcome(it)) {
        let outcomes = logged.entry(id).or_default();
        if outcome.is_known() {
            outcomes.push(outcome);
        }
    }
    let equality = Equality::default();
    let mut ids = 0..;
    let mut all = Vec::new();
    for subject in subjects {
        let mut results = Results::default();
        for (index, id) in (0..subject.inputs.len()).zip(&mut ids) {
            results.was_started |= logged.contains_key(&id);
            let mut outcomes = logged.remove(&id).unwrap_or_default();
            let outcome = outcomes.pop().unwrap_or_default();
            if let Some(other) = outcomes.pop()
                && equality.mismatch(&outcome, &other).is_some()
            {
                results.others.insert(index, other);
            }
            results.outcomes.push(outcome);
        }
        all.push(results);
    }
    all
}
