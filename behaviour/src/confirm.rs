//! Decides which differences to trust. Each is made again in new processes, along with smaller
//! calls that may show it too.

use std::collections::{BTreeMap, BTreeSet};
use std::ptr;
use std::rc::Rc;

use crate::difference::Finding;
use crate::driver::{self, Results, Subject, Version};
use crate::inputs::{self, Input};
use crate::outcome::Equality;
use crate::project::{Runner, Side};
use crate::rows::{self, Census, Row, signature};
use crate::sources::Sources;
use crate::targets::Target;
use crate::value::{Call, Value};

/// For one function: how many differences are shown, and how many are made a second time.
const MOST_SHOWN: usize = 6;
const MOST_REPEATED: usize = 24;

const UNSTABLE: &str = "it gives different results for the same call";

/// One function that was called on both sides.
#[derive(Clone)]
pub(crate) struct Compared {
    pub(crate) target: Rc<Target>,
    /// The calls that both sides answered.
    pub(crate) calls: usize,
    /// The differences, or why nothing can be said.
    pub(crate) findings: Result<Vec<Finding>, &'static str>,
    /// Empty unless there are differences.
    pub(crate) census: Census,
}

impl Compared {
    pub(crate) fn of(subject: &Subject, old: &Results, new: &Results, equality: &Equality) -> Self {
        let pairs = old.outcomes.iter().zip(&new.outcomes);
        let answered: Vec<_> = pairs
            .filter(|(old, new)| old.is_known() && new.is_known())
            .collect();
        let findings = if !old.is_stable() {
            Err(UNSTABLE)
        } else if !old.was_started || !new.was_started {
            Err("the test runner could not build or load a test that calls it")
        } else if answered.is_empty() {
            Err("its calls need a file, a server or more time than they get")
        } else if answered
            .iter()
            .all(|(old, new)| old.is_nonsense() && new.is_nonsense())
        {
            Err("it needs more than the inputs that could be made")
        } else {
            let invalid = invalid_numbers(subject, old);
            let mut findings = Finding::all(subject, old, new, equality);
            findings.retain(|it| {
                let is_invalid = small_numbers(&it.input.call).any(|it| invalid.contains(&it));
                !is_invalid || it.input.is_recorded || it.old.is_nonsense()
            });
            Ok(findings)
        };
        let census = match findings.as_deref() {
            Ok([_, ..]) => Census::of(subject),
            _ => Census::default(),
        };
        Self {
            census,
            target: Rc::clone(&subject.target),
            calls: answered.len(),
            findings,
        }
    }
}

/// The arguments that are zero or less, each with its position.
fn small_numbers(call: &Call) -> impl Iterator<Item = (usize, i128)> + '_ {
    let arguments = call.arguments.iter().enumerate();
    arguments.filter_map(|(position, argument)| match argument.value {
        Value::Int(number @ ..=0) => Some((position, number)),
        _ => None,
    })
}

/// Those with which the old code crashes in over two calls of three, as it may with a size of 0.
/// The few calls that got through did so by luck.
fn invalid_numbers(subject: &Subject, old: &Results) -> BTreeSet<(usize, i128)> {
    let mut balances: BTreeMap<(usize, i128), i32> = BTreeMap::new();
    for (input, outcome) in subject.inputs.iter().zip(&old.outcomes) {
        for number in small_numbers(&input.call).filter(|_| outcome.is_known()) {
            *balances.entry(number).or_default() += if outcome.is_nonsense() { 1 } else { -2 };
        }
    }
    balances.retain(|_, balance| *balance > 0);
    balances.into_keys().collect()
}

/// Leaves each function with the few findings to show, or with the reason to trust none.
pub(crate) fn confirm<E>(
    sources: &Sources<'_>,
    equality: &Equality,
    all: &mut [Compared],
    run: Runner<'_, E>,
) -> Result<(), E> {
    let differs = |it: &Compared| it.findings.as_ref().is_ok_and(|it| !it.is_empty());
    let is_shown_directly = all
        .iter()
        .any(|it| it.target.is_changed && it.target.is_entry && differs(it));
    let mut suspects = Vec::new();
    for (index, compared) in all.iter().enumerate() {
        if let Ok(findings) = &compared.findings
            && !findings.is_empty()
        {
            // A caller then mostly repeats what the changed function shows.
            let is_echo = is_shown_directly && !compared.target.is_changed;
            let most_shown = if is_echo { 1 } else { MOST_SHOWN };
            let rows = rows::choose(findings, &compared.census, most_shown);
            suspects.push((index, Suspect::new(sources, findings, &rows)));
        }
    }
    let subjects: Vec<_> = suspects.iter().map(|(_, it)| it.subject()).collect();
    let sides = [Side::Base, Side::Head].map(Version::from);
    let results = driver::call(sources, &subjects, &sides, run)?;
    for (((index, suspect), subject), it) in suspects.iter().zip(&subjects).zip(results) {
        all[*index].findings = suspect.confirmed(subject, &it[0], &it[1], equality);
    }
    Ok(())
}

/// One function's differences.
struct Suspect {
    /// Those to show, then more, whose only use is to give an unstable function away.
    findings: Vec<Finding>,
    /// For each of those to show: smaller calls that may do as well.
    smaller: Vec<Vec<Call>>,
}

impl Suspect {
    fn new(sources: &Sources<'_>, all: &[Finding], rows: &[Row<'_>]) -> Self {
        let smaller = |row: &Row<'_>| {
            let Finding { target, input, .. } = row.finding;
            // Only as it was recorded is a private function's input known to be real. And a smaller
            // call than one that was chosen for its input might differ for an earlier row's cause.
            if input.is_recorded && !target.is_entry || row.is_for_its_input {
                return Vec::new();
            }
            inputs::smaller_calls(&input.call, target, sources.language.is_compiled())
        };
        let shown = rows.iter().map(|row| row.finding);
        let rest = all
            .iter()
            .filter(|it| !shown.clone().any(|row| ptr::eq(row, *it)));
        Self {
            smaller: rows.iter().map(smaller).collect(),
            findings: shown
                .clone()
                .chain(rest)
                .take(MOST_REPEATED)
                .cloned()
                .collect(),
        }
    }

    fn subject(&self) -> Subject {
        let repeated = self.findings.iter().map(|it| it.input.clone());
        let smaller = self.smaller.iter().flatten().map(|call| Input {
            call: call.clone(),
            is_recorded: false,
        });
        Subject {
            target: Rc::clone(&self.findings[0].target),
            inputs: repeated.chain(smaller).collect(),
        }
    }

    /// The old code has to agree with itself. New code that does not has changed in that, too.
    fn confirmed(
        &self,
        subject: &Subject,
        old: &Results,
        new: &Results,
        equality: &Equality,
    ) -> Result<Vec<Finding>, &'static str> {
        let exact = Equality::default();
        let mut repeats = self.findings.iter().zip(&old.outcomes);
        if !old.is_stable() || repeats.any(|(first, old)| exact.mismatch(&first.old, old).is_some())
        {
            return Err(UNSTABLE);
        }
        let mut repeats = self.findings.iter().zip(&new.outcomes);
        let has_moved = repeats.any(|(first, new)| exact.mismatch(&first.new, new).is_some());

        let again = Finding::all(subject, old, new, equality);
        let mut confirmed = Vec::new();
        for (first, smaller) in self.findings.iter().zip(&self.smaller) {
            let Some(second) = again.iter().find(|it| it.input.call == first.input.call) else {
                continue;
            };
            let smallest = again.iter().find(|it| {
                signature(it) == signature(second)
                    && it.makes_sense() == second.makes_sense()
                    && (it.input.call == second.input.call || smaller.contains(&it.input.call))
            });
            let mut finding = smallest.unwrap_or(second).clone();
            finding.is_steady &= !has_moved;
            if confirmed
                .iter()
                .all(|it: &Finding| it.input.call != finding.input.call)
            {
                confirmed.push(finding);
            }
        }
        if confirmed.is_empty() {
            return Err("a difference in it did not show up a second time");
        }
        Ok(confirmed)
    }
}
