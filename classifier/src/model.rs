//! From weights to a decision.

use std::collections::BTreeSet;

use crate::features;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskKind {
    Refactor,
    Docs,
    Tests,
    Tooling,
    /// The same results, in less time or memory.
    Speed,
}

/// The labels of the examples, in the order of a feature's weights.
pub(crate) const LABELS: [(&str, Option<TaskKind>); 6] = [
    ("behaviour", None),
    ("refactor", Some(TaskKind::Refactor)),
    ("docs", Some(TaskKind::Docs)),
    ("tests", Some(TaskKind::Tests)),
    ("tooling", Some(TaskKind::Tooling)),
    ("speed", Some(TaskKind::Speed)),
];
const BEHAVIOUR: usize = 0;

/// One number for each label.
pub(crate) type Scores = [f32; LABELS.len()];

/// The examples are no longer, and a long text may ask for anything in passing.
const MOST_WORDS: usize = 60;
/// The chances of new behaviour up to which a task is taken to ask for none. Requests for behaviour
/// are more often worded like a refactoring than like the other kinds.
const REFACTOR_LIMIT: f32 = 0.05;
const OTHER_LIMIT: f32 = 0.2;

/// `table` has a line for each feature: its name, then its weights, with tabs between.
pub(crate) fn classify(table: &str, task: &str) -> Option<TaskKind> {
    let chances = chances(table, task)?;
    let labels = LABELS.iter().zip(chances);
    let ((_, kind), _) = labels.max_by(|a, b| a.1.total_cmp(&b.1))?;
    let limit = match (*kind)? {
        TaskKind::Refactor => REFACTOR_LIMIT,
        _ => OTHER_LIMIT,
    };
    kind.filter(|_| chances[BEHAVIOUR] < limit)
}

pub(crate) fn chance_of_behaviour(table: &str, task: &str) -> Option<f32> {
    Some(chances(table, task)?[BEHAVIOUR])
}

fn chances(table: &str, task: &str) -> Option<Scores> {
    let is_short = task.split_whitespace().count() <= MOST_WORDS;
    is_short.then(|| probabilities(weights_of(&features::of(task), table).iter()))
}

/// The chance of each label, for a task whose features have these weights.
pub(crate) fn probabilities<'a>(weights: impl Iterator<Item = &'a Scores>) -> Scores {
    let mut sums = Scores::default();
    for scores in weights {
        for (sum, score) in sums.iter_mut().zip(scores) {
            *sum += score;
        }
    }
    let powers = sums.map(f32::exp);
    let total: f32 = powers.iter().sum();
    powers.map(|power| power / total)
}

fn weights_of(features: &BTreeSet<String>, table: &str) -> Vec<Scores> {
    let rows = table.lines().filter_map(|line| line.split_once('\t'));
    rows.filter(|(feature, _)| features.contains(*feature))
        .filter_map(|(_, numbers)| {
            let numbers = numbers.split('\t').filter_map(|it| it.parse().ok());
            Vec::from_iter(numbers).try_into().ok()
        })
        .collect()
}
