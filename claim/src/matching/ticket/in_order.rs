//! Reads the tests as if they were written down in the order of the criteria, as most are.
//!
//! Each test stays with the criterion of the test before it, moves on to a later one, goes back to
//! an earlier one, or is about something else. A reading is one such choice for each test, and its
//! weight is the product of theirs. Readings are summed as in a hidden Markov model.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::{Assignment, TicketCriterion, TicketTest};

// The logarithm of the weight of each choice, against moving on to the next criterion.
const STAY: f64 = 1.3;
const SKIP_A_CRITERION: f64 = -2.5;
const GO_BACK: f64 = -2.7;
const SOMETHING_ELSE: f64 = -2.0;
// What each sign adds to `STAY`.
const RUNS_NEW_CODE: f64 = -4.6;
const IN_SAME_GROUP: f64 = 3.9;

pub(super) fn assign(
    criteria: &[TicketCriterion<'_>],
    tests: &[TicketTest],
    scores: &[Vec<f64>],
) -> Assignment {
    let skip = |it: &TicketCriterion<'_>| {
        if it.needs_a_test {
            SKIP_A_CRITERION.exp()
        } else {
            1.0
        }
    };
    let readings = Readings {
        scores,
        skips: criteria.iter().map(skip).collect(),
        stays: stays(tests),
    };
    let (_, all) = readings.forward(|_, _| true);
    let odds = |criterion: usize| {
        let is_allowed = |test: usize, other: usize| {
            other != criterion || !criteria[criterion].accepts(&tests[test])
        };
        let (_, without) = readings.forward(is_allowed);
        (all - without).exp_m1().max(0.0).ln()
    };
    Assignment {
        odds: (0..criteria.len()).map(odds).collect(),
        shares: readings.shares(),
    }
}

/// For each test, the weight of its being about the same criterion as the one before it.
fn stays(tests: &[TicketTest]) -> Vec<f64> {
    let mut lines = BTreeSet::new();
    let mut stays = Vec::new();
    // A class or a `describe` around most of the tests is about the whole ticket.
    for group in tests.chunk_by(|a, b| a.group.is_some() && a.group == b.group) {
        let is_of_one_criterion = 2 * group.len() <= tests.len() + 1 && group.len() < tests.len();
        for (position, test) in group.iter().enumerate() {
            let mut stay = STAY;
            if test.lines.iter().any(|line| !lines.contains(line)) {
                stay += RUNS_NEW_CODE;
            }
            if position > 0 && is_of_one_criterion {
                stay += IN_SAME_GROUP;
            }
            lines.extend(&test.lines);
            stays.push(stay.exp());
        }
    }
    stays
}

/// A position is the number of criteria that the tests so far have reached.
struct Readings<'a> {
    scores: &'a [Vec<f64>],
    /// By criterion.
    skips: Vec<f64>,
    /// By test.
    stays: Vec<f64>,
}

struct Choice {
    from: usize,
    to: usize,
    criterion: Option<usize>,
    weight: f64,
}

impl Readings<'_> {
    fn positions(&self) -> usize {
        self.skips.len() + 1
    }

    fn choices(&self, test: usize) -> Vec<Choice> {
        let mut choices = Vec::new();
        for from in 0..self.positions() {
            choices.push(Choice {
                from,
                to: from,
                criterion: None,
                weight: SOMETHING_ELSE.exp(),
            });
            for (criterion, scores) in self.scores.iter().enumerate() {
                let order = match (criterion + 1).cmp(&from) {
                    Ordering::Less => GO_BACK.exp(),
                    Ordering::Equal => self.stays[test],
                    Ordering::Greater => self.skips[from..criterion].iter().product(),
                };
                choices.push(Choice {
                    from,
                    to: from.max(criterion + 1),
                    criterion: Some(criterion),
                    weight: order * scores[test].exp(),
                });
            }
        }
        choices
    }

    /// The weight of ending at each position, with the rest of the criteria skipped.
    fn endings(&self) -> Vec<f64> {
        let ending = |position: usize| self.skips[position..].iter().product();
        (0..self.positions()).map(ending).collect()
    }

    /// Before each test, the chance of each position given the tests so far. Then the logarithm of
    /// the weight of all readings. `is_allowed` takes a test and a criterion.
    fn forward(&self, is_allowed: impl Fn(usize, usize) -> bool) -> (Vec<Vec<f64>>, f64) {
        let mut history = Vec::new();
        let mut chances = vec![0.0; self.positions()];
        chances[0] = 1.0;
        let mut total = 0.0;
        for test in 0..self.stays.len() {
            let mut next = vec![0.0; self.positions()];
            for choice in self.choices(test) {
                if choice.criterion.is_none_or(|it| is_allowed(test, it)) {
                    next[choice.to] += chances[choice.from] * choice.weight;
                }
            }
            total += normalise(&mut next).ln();
            history.push(std::mem::replace(&mut chances, next));
        }
        let endings = chances.iter().zip(self.endings());
        let ended: f64 = endings.map(|(chance, ending)| chance * ending).sum();
        (history, total + ended.ln())
    }

    /// By criterion, then by test: the chance that the test is about the criterion.
    fn shares(&self) -> Vec<Vec<f64>> {
        let (history, _) = self.forward(|_, _| true);
        let mut shares = vec![vec![0.0; history.len()]; self.skips.len()];
        let mut later = self.endings();
        for (test, chances) in history.iter().enumerate().rev() {
            let mut from_here = vec![0.0; self.positions()];
            let mut total = 0.0;
            for choice in self.choices(test) {
                let onward = choice.weight * later[choice.to];
                from_here[choice.from] += onward;
                total += chances[choice.from] * onward;
                if let Some(criterion) = choice.criterion {
                    shares[criterion][test] += chances[choice.from] * onward;
                }
            }
            for by_test in &mut shares {
                by_test[test] /= total;
            }
            normalise(&mut from_here);
            later = from_here;
        }
        shares
    }
}

/// Scales the weights to a sum of 1, and gives their former sum.
fn normalise(weights: &mut [f64]) -> f64 {
    let sum = weights.iter().sum();
    for weight in weights {
        *weight /= sum;
    }
    sum
}
