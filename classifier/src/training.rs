//! Fits the weights by stochastic gradient descent, with the same result each time.

use std::collections::BTreeMap;

use crate::features;
use crate::model::{LABELS, Scores, probabilities};

/// Stopping this early is what keeps the weights from fitting the examples too closely.
const PASSES: usize = 8;
const LEARNING_RATE: f32 = 0.05;
/// A prime. Steps of this size go through the examples in a mixed order.
const STRIDE: usize = 104_729;

/// Gives the table of weights for `examples`, which has a label, a tab and a task on each line.
pub(crate) fn fit(examples: &str) -> String {
    let examples = Vec::from_iter(examples.lines().map(|line| {
        let (label, task) = line.split_once('\t').expect("a tab follows the label");
        let label = LABELS.iter().position(|(name, _)| *name == label);
        (label.expect("the label is known"), features::of(task))
    }));
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for feature in examples.iter().flat_map(|(_, features)| features) {
        *counts.entry(feature).or_default() += 1;
    }
    counts.retain(|_, count| *count > 1);
    let names = Vec::from_iter(counts.into_keys());
    let examples = Vec::from_iter(examples.iter().map(|(label, features)| {
        let rows = features
            .iter()
            .filter_map(|it| names.binary_search(&it.as_str()).ok());
        (*label, Vec::from_iter(rows))
    }));

    let mut weights = vec![Scores::default(); names.len()];
    for step in 0..PASSES * examples.len() {
        let (label, rows) = &examples[step * STRIDE % examples.len()];
        let mut errors = probabilities(rows.iter().map(|row| &weights[*row]));
        errors[*label] -= 1.0;
        for row in rows {
            for (weight, error) in weights[*row].iter_mut().zip(errors) {
                *weight -= LEARNING_RATE * error;
            }
        }
    }
    let line = |(name, scores): (&&str, Scores)| {
        format!(
            "{name}\t{}\n",
            scores.map(|it| format!("{it:.2}")).join("\t")
        )
    };
    names.iter().zip(weights).map(line).collect()
}
