//! The comparison from start to end: record, vary, call both sides, then confirm and shrink.

use std::collections::{BTreeMap, BTreeSet};

use crate::difference::{Difference, Finding};
use crate::driver::{self, Results, Subject, Version};
use crate::outcome::{Equality, Mismatch};
use crate::project::{Project, Runner, Side, Sources};
use crate::targets::Targets;
use crate::types::Function;
use crate::value::{Call, Value};
use crate::{inputs, language, shrink};

/// For one function: how many differences are shown, and how many are made a second time.
const MOST_SHOWN: usize = 4;
const MOST_REPEATED: usize = 24;

const UNSTABLE: &str = "it gives different results for the same call";

#[derive(Clone, Debug, Default)]
pub struct Comparison {
    pub functions_compared: usize,
    /// The calls that both sides answered.
    pub calls: usize,
    pub skipped: Vec<Skipped>,
    /// The most worrying first.
    pub differences: Vec<Difference>,
}

/// A function that was not compared.
#[derive(Clone, Debug)]
pub struct Skipped {
    pub path: String,
    pub function: String,
    pub reason: String,
}

impl Skipped {
    pub(crate) fn new(sources: &Sources<'_>, function: &Function, reason: &str) -> Self {
        Self {
            path: function.module.path.clone(),
            function: sources.language.display_name(&function.definition),
            reason: reason.to_owned(),
        }
    }

    pub(crate) fn over_limit(sources: &Sources<'_>, function: &Function) -> Self {
        let limit = sources.project.limits.functions;
        let reason = format!("it is past the limit of {limit} functions at this depth");
        Self::new(sources, function, &reason)
    }
}

/// Compares the functions that a change touches.
pub fn compare<E>(project: &Project<'_>, run: Runner<'_, E>) -> Result<Comparison, E> {
    let Some(language) = language::of(project.runner) else {
        return Ok(Comparison::default());
    };
    let sources = Sources::new(project, language);
    let targets = Targets::find(&sources);
    let mut comparison = Comparison {
        skipped: targets.skipped.clone(),
        ..Comparison::default()
    };
    if targets.all.iter().all(|target| target.base.is_none()) {
        return Ok(comparison);
    }
    let subjects = driver::subjects(&sources, &targets, run)?;
    let found = search(&sources, &targets, subjects, &mut comparison, run)?;
    let has_entry = found.has_entry;
    for finding in &found.findings {
        // A private function sees only what its callers pass, and they may ignore the difference.
        let is_reached = finding.target.is_entry || finding.is_recorded && !has_entry;
        let difference = finding.describe(&sources, is_reached && finding.makes_sense());
        comparison.differences.push(difference);
    }
    comparison
        .differences
        .sort_by_key(|it| (it.kind, !it.is_observable));
    Ok(comparison)
}

pub(crate) struct Found<'a> {
    pub(crate) findings: Vec<Finding<'a>>,
    /// Some function that outside code can call was compared.
    has_entry: bool,
}

/// Finds the differences between base and head, and keeps the count in `comparison`.
pub(crate) fn search<'a, E>(
    sources: &Sources<'_>,
    targets: &'a Targets,
    subjects: Vec<Subject<'a>>,
    comparison: &mut Comparison,
    run: Runner<'_, E>,
) -> Result<Found<'a>, E> {
    let subjects = within_limit(sources, subjects, &mut comparison.skipped);
    let equality = Equality {
        hidden: targets.hidden.clone(),
    };
    let sides = [Version::from(Side::Base), Version::from(Side::Head)];
    let results = driver::call(sources, &subjects, &sides, run)?;
    let mut has_entry = false;
    let mut suspects = Vec::new();
    for (index, subject) in subjects.iter().enumerate() {
        let (old, new) = (&results[0][index], &results[1][index]);
        let pairs = old.outcomes.iter().zip(&new.outcomes);
        let answered = pairs
            .filter(|(old, new)| old.is_known() && new.is_known())
            .count();
        let reason = if old.is_unstable || new.is_unstable {
            UNSTABLE
        } else if !old.was_started || !new.was_started {
            "the test runner could not build or load a call of it"
        } else if answered == 0 {
            "no call of it came to an end on both sides"
        } else {
            comparison.functions_compared += 1;
            comparison.calls += answered;
            has_entry |= subject.target.is_entry;
            let findings = findings(subject, old, new, &equality);
            if !findings.is_empty() {
                suspects.push((answered, Suspect::new(sources, findings)));
            }
            continue;
        };
        let skipped = Skipped::new(sources, &subject.target.head, reason);
        comparison.skipped.push(skipped);
    }

    let repeats: Vec<_> = suspects.iter().map(|(_, it)| it.subject()).collect();
    let results = driver::call(sources, &repeats, &sides, run)?;
    let mut findings = Vec::new();
    for (index, (answered, suspect)) in suspects.iter().enumerate() {
        let (old, new) = (&results[0][index], &results[1][index]);
        match suspect.confirm(&repeats[index], old, new, &equality) {
            Ok(confirmed) => findings.extend(confirmed),
            Err(reason) => {
                comparison.functions_compared -= 1;
                comparison.calls -= answered;
                let function = &repeats[index].target.head;
                comparison
                    .skipped
                    .push(Skipped::new(sources, function, reason));
            }
        }
    }
    Ok(Found {
        findings,
        has_entry,
    })
}

/// The subjects that have both sides and some input. Those that anyone can call come first.
fn within_limit<'a>(
    sources: &Sources<'_>,
    mut subjects: Vec<Subject<'a>>,
    skipped: &mut Vec<Skipped>,
) -> Vec<Subject<'a>> {
    subjects.retain(|subject| subject.target.base.is_some());
    subjects.sort_by_key(|subject| !subject.target.is_entry);
    let mut kept = Vec::new();
    for subject in subjects {
        let target = subject.target;
        let reason = "no test calls it with inputs that can be made again, and its types give none";
        if !subject.calls.is_empty() && kept.len() < sources.project.limits.functions {
            kept.push(subject);
        } else if target.is_changed && subject.calls.is_empty() {
            skipped.push(Skipped::new(sources, &target.head, reason));
        } else if target.is_changed {
            skipped.push(Skipped::over_limit(sources, &target.head));
        }
    }
    kept
}

/// Every call with two different outcomes: those that make sense first, then the smallest.
pub(crate) fn findings<'a>(
    subject: &Subject<'a>,
    old: &Results,
    new: &Results,
    equality: &Equality,
) -> Vec<Finding<'a>> {
    let outcomes = old.outcomes.iter().zip(&new.outcomes);
    let mut findings = Vec::new();
    for ((call, is_recorded), (old, new)) in subject.calls.iter().zip(outcomes) {
        let Some(mismatch) = equality.mismatch(old, new) else {
            continue;
        };
        if mismatch != Mismatch::OtherError || !new.is_nonsense() {
            findings.push(Finding {
                target: subject.target,
                call: call.clone(),
                is_recorded: *is_recorded,
                mismatch,
                old: old.clone(),
                new: new.clone(),
            });
        }
    }
    findings.sort_by_cached_key(|it| {
        let is_doubtful = !it.target.is_entry && !it.is_recorded;
        // A call with ordinary values is the more convincing.
        let is_odd = |value: &Value| match value {
            Value::Str(text) => !text.chars().any(char::is_alphanumeric),
            _ => value.number().is_some_and(|number| number <= 0.0),
        };
        let odd = it.call.values().filter(|value| value.any(&is_odd)).count();
        (!it.makes_sense(), is_doubtful, odd, it.call.key().len())
    });
    findings
}

/// One function's differences, to be made again in new processes.
struct Suspect<'a> {
    /// One for each signature, then more, whose only use is to show an unstable function.
    findings: Vec<Finding<'a>>,
    /// For each finding to show: smaller calls that may do as well.
    smaller: BTreeMap<usize, Vec<Call>>,
}

impl<'a> Suspect<'a> {
    fn new(sources: &Sources<'_>, all: Vec<Finding<'a>>) -> Self {
        let mut signatures = BTreeSet::new();
        let (mut shown, rest): (Vec<_>, Vec<_>) = all
            .into_iter()
            .partition(|it| signatures.insert(it.signature()));
        // One of each kind comes before a second of any.
        let mut kinds = Vec::new();
        shown.sort_by_cached_key(|it| {
            kinds.push(it.kind());
            let rank = kinds.iter().filter(|kind| **kind == it.kind()).count();
            (it.mismatch == Mismatch::OtherError, rank, it.kind())
        });
        shown.truncate(MOST_SHOWN);
        let mut smaller = BTreeMap::new();
        for (index, finding) in shown.iter().enumerate() {
            let function = &finding.target.head;
            let mut calls = shrink::candidates(&finding.call, function);
            calls.retain(|call| {
                // Only as it was recorded is a private function's input known to be real.
                (finding.target.is_entry || !finding.is_recorded)
                    && (!sources.language.is_compiled() || inputs::fits(call, function))
            });
            smaller.insert(index, calls);
        }
        Self {
            findings: shown.into_iter().chain(rest).take(MOST_REPEATED).collect(),
            smaller,
        }
    }

    fn subject(&self) -> Subject<'a> {
        let repeated = self
            .findings
            .iter()
            .map(|it| (it.call.clone(), it.is_recorded));
        let smaller = self
            .smaller
            .values()
            .flatten()
            .map(|it| (it.clone(), false));
        Subject {
            target: self.findings[0].target,
            calls: repeated.chain(smaller).collect(),
        }
    }

    /// The findings to show, each as small as it gets, or why none can be trusted.
    fn confirm(
        &self,
        subject: &Subject<'a>,
        old: &Results,
        new: &Results,
        equality: &Equality,
    ) -> Result<Vec<Finding<'a>>, &'static str> {
        let exact = Equality::default();
        let repeats = old.outcomes.iter().zip(&new.outcomes);
        let has_moved = self
            .findings
            .iter()
            .zip(repeats)
            .any(|(first, (old, new))| {
                exact.mismatch(&first.old, old).is_some()
                    || exact.mismatch(&first.new, new).is_some()
            });
        if has_moved || old.is_unstable || new.is_unstable {
            return Err(UNSTABLE);
        }
        let again = findings(subject, old, new, equality);
        let mut confirmed: Vec<Finding<'a>> = Vec::new();
        for (index, smaller) in &self.smaller {
            let first = &self.findings[*index];
            if !again.iter().any(|it| it.call == first.call) {
                continue;
            }
            let smallest = again.iter().find(|it| {
                it.signature() == first.signature()
                    && it.makes_sense() == first.makes_sense()
                    && (it.call == first.call || smaller.contains(&it.call))
            });
            confirmed.push(smallest.unwrap_or(first).clone());
        }
        if confirmed.is_empty() {
            return Err("a difference in it could not be made a second time");
        }
        Ok(confirmed)
    }
}
