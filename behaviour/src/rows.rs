//! Which of a function's differences to show. Hundreds of calls may differ for one cause, and a
//! side effect must not be lost among those of the fix.
//!
//! Two differences likely have different causes if their outcomes differ in different ways, or if
//! one has an input of a sort that goes with differences and the other has not.

use std::collections::{BTreeMap, BTreeSet};

use crate::difference::Finding;
use crate::driver::Subject;
use crate::inputs::{Feature, features};
use crate::outcome::{End, Mismatch, Outcome};
use crate::value::Value;

/// By how many standard deviations a feature has to raise the share of calls that differ.
const LEAST_EXCESS: f64 = 2.0;
/// As JSON. In a longer call, a reader would not see what sets its input apart.
const LONGEST_CALL: usize = 500;

/// A difference to show.
pub(crate) struct Row<'a> {
    pub(crate) finding: &'a Finding,
    /// Its outcomes are like an earlier row's, and its input is not.
    pub(crate) is_for_its_input: bool,
}

/// What all of a function's calls were like, whether they differed or not.
#[derive(Clone, Default)]
pub(crate) struct Census {
    calls: usize,
    with_feature: BTreeMap<Feature, usize>,
    /// The signs in the tests' strings and in the code's. The others are only our own noise.
    familiar_signs: String,
}

impl Census {
    pub(crate) fn of(Subject { target, inputs }: &Subject) -> Self {
        let mut census = Self {
            calls: inputs.len(),
            ..Self::default()
        };
        let mut signs = BTreeSet::new();
        for input in inputs {
            for feature in features(&input.call, &target.head) {
                if input.is_recorded {
                    signs.extend(feature.sign().map(str::to_owned));
                }
                *census.with_feature.entry(feature).or_default() += 1;
            }
        }
        for constant in &target.constants {
            if let Value::Str(text) = constant {
                signs.insert(text.clone());
            }
        }
        census.familiar_signs = signs.into_iter().collect();
        census
    }

    /// The features that go with these differences, the plainest first.
    fn suspects<'f>(&self, differing: &'f [Described<'_>]) -> Vec<&'f Feature> {
        let mut counts: BTreeMap<&Feature, f64> = BTreeMap::new();
        for feature in differing.iter().flat_map(|(_, features)| features) {
            *counts.entry(feature).or_default() += 1.0;
        }
        let share = differing.len() as f64 / self.calls as f64;
        let mut suspects = Vec::new();
        for (feature, count) in counts {
            let by_chance = self.with_feature[feature] as f64 * share;
            let excess = (count - by_chance) / (by_chance * (1.0 - share)).sqrt();
            let is_noise = (feature.sign()).is_some_and(|it| !self.familiar_signs.contains(it));
            if excess >= LEAST_EXCESS && !is_noise {
                suspects.push((excess, feature));
            }
        }
        suspects.sort_by(|a, b| b.0.total_cmp(&a.0));
        suspects.into_iter().map(|(_, feature)| feature).collect()
    }
}

type Described<'a> = (&'a Finding, BTreeSet<Feature>);

/// `findings` have the most convincing first.
pub(crate) fn choose<'a>(findings: &'a [Finding], census: &Census, most: usize) -> Vec<Row<'a>> {
    let mut indices = BTreeMap::new();
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    for finding in findings {
        let index = *indices.entry(signature(finding)).or_insert(groups.len());
        groups.resize_with(indices.len(), Vec::new);
        groups[index].push(finding);
    }
    // One of each kind comes before a second of any.
    let mut kinds = Vec::new();
    groups.sort_by_cached_key(|group| {
        let kind = group[0].kind();
        kinds.push(kind);
        let rank = kinds.iter().filter(|it| **it == kind).count();
        (group[0].mismatch == Mismatch::OtherError, rank, kind)
    });

    let mut ranked = Vec::new();
    for group in groups.iter().take(most) {
        ranked.extend(with_unlike_inputs(group, census).into_iter().enumerate());
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    let rows = ranked.into_iter().take(most).map(|(rank, finding)| Row {
        finding,
        is_for_its_input: rank > 0,
    });
    rows.collect()
}

/// The first of a group, then one for each suspect feature that those before it lack.
fn with_unlike_inputs<'a>(group: &[&'a Finding], census: &Census) -> Vec<&'a Finding> {
    let sensible = group.iter().filter(|it| it.makes_sense());
    let sensible: Vec<Described<'_>> = sensible.map(|it| (*it, it.features())).collect();
    let mut chosen = vec![group[0]];
    let mut shown = group[0].features();
    for feature in census.suspects(&sensible) {
        if shown.contains(feature) {
            continue;
        }
        let holders = sensible.iter().filter(|(finding, own)| {
            own.contains(feature) && finding.input.call.key().len() <= LONGEST_CALL
        });
        let plainest = holders.min_by_key(|(_, own)| own.difference(&shown).count());
        if let Some((finding, own)) = plainest {
            shown.extend(own.iter().cloned());
            chosen.push(finding);
        }
    }
    chosen
}

/// Equal for findings whose outcomes differ in the same way.
pub(crate) fn signature(finding: &Finding) -> String {
    let trend = match (&finding.old.end, &finding.new.end) {
        (End::Returned(old), End::Returned(new)) => trend(old, new),
        _ => String::new(),
    };
    let [old, new] = [&finding.old, &finding.new].map(class);
    format!("{:?} {old} {new} {trend}", finding.mismatch)
}

/// In what way the new value differs.
fn trend(old: &Value, new: &Value) -> String {
    if let (Some(old), Some(new)) = (old.number(), new.number()) {
        return format!("{:?}", old.abs().total_cmp(&new.abs()));
    }
    if let (Some(old), Some(new)) = (old.sequence(), new.sequence()) {
        return match old.iter().zip(new).find(|(ours, theirs)| ours != theirs) {
            Some((ours, theirs)) if old.len() == new.len() => trend(ours, theirs),
            _ => format!("{:?} items", old.len().cmp(&new.len())),
        };
    }
    match (old, new) {
        (Value::Bool(flag), _) => flag.to_string(),
        (Value::Str(old), Value::Str(new)) => edit(old, new),
        (Value::Map(old), Value::Map(new)) => format!("{:?}", old.len().cmp(&new.len())),
        (Value::Object { fields: old, .. }, Value::Object { fields: new, .. }) => {
            let first = old.iter().find(|field| !new.contains(field));
            first.map(|(name, _)| name.clone()).unwrap_or_default()
        }
        _ => String::new(),
    }
}

fn edit(old: &str, new: &str) -> String {
    let is_within = |short: &str, long: &str| {
        let mut letters = long.chars();
        short.chars().all(|letter| letters.any(|it| it == letter))
    };
    if old.trim() == new.trim() {
        "spaces".to_owned()
    } else if old.eq_ignore_ascii_case(new) {
        "case".to_owned()
    } else if is_within(old, new) {
        "added".to_owned()
    } else if is_within(new, old) {
        "removed".to_owned()
    } else {
        format!("{:?}", old.len().cmp(&new.len()))
    }
}

fn class(outcome: &Outcome) -> String {
    match &outcome.end {
        End::Raised(error) => {
            let letters = error.message.chars();
            let start = letters.take_while(|it| it.is_alphabetic() || *it == ' ');
            format!("{} {}", error.kind, start.take(16).collect::<String>())
        }
        End::Returned(value) => format!("{:?}", std::mem::discriminant(value)),
        End::Unknown => String::new(),
    }
}
