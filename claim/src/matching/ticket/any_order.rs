//! Reads the tests with no regard to their order.
//!
//! Each test is shared among the criteria by its fit to each. A criterion that has no other test
//! then claims more of it, which leaves less for the rest, and the shares are worked out again.

use super::{Assignment, TicketCriterion, TicketTest};

/// The fits are all that this reading has, so they count for more.
const FIT: f64 = 1.9;
// Logarithms of weights: of a test about something else, and of a criterion's having any test.
const SOMETHING_ELSE: f64 = -0.1;
const HAS_A_TEST: f64 = 2.6;
/// Past this, a sum of weights would lose the small ones.
const LARGEST: f64 = 25.0;
const ROUNDS: usize = 3;

pub(super) fn assign(
    criteria: &[TicketCriterion<'_>],
    tests: &[TicketTest],
    scores: &[Vec<f64>],
) -> Assignment {
    let weight = |score: &f64| (FIT * score).min(LARGEST).exp();
    let weights_of = |scores: &Vec<f64>| scores.iter().map(weight).collect();
    let weights: Vec<Vec<f64>> = scores.iter().map(weights_of).collect();
    let mut claims = weights.clone();
    let mut assignment = Assignment {
        odds: vec![0.0; criteria.len()],
        shares: vec![vec![0.0; tests.len()]; criteria.len()],
    };
    for _ in 0..ROUNDS {
        let total = |test: usize| claims.iter().map(|by_test| by_test[test]).sum();
        let totals: Vec<f64> = (0..tests.len()).map(total).collect();
        for (index, criterion) in criteria.iter().enumerate() {
            // For each test, the chance that it is about another criterion, or about none.
            let mut misses = vec![1.0; tests.len()];
            for (test, miss) in misses.iter_mut().enumerate() {
                let rivals = totals[test] - claims[index][test] + SOMETHING_ELSE.exp();
                assignment.shares[index][test] =
                    claims[index][test] / (claims[index][test] + rivals);
                if criterion.accepts(&tests[test]) {
                    *miss = rivals / (rivals + weights[index][test]);
                }
            }
            let has_none: f64 = misses.iter().product();
            assignment.odds[index] = (1.0 / has_none - 1.0).ln();
            for (test, miss) in misses.iter().enumerate() {
                if criterion.accepts(&tests[test]) {
                    claims[index][test] = weights[index][test] * need(has_none / miss);
                }
            }
        }
    }
    assignment
}

/// How many times its weight a criterion claims of a test, given the chance that it has no other.
fn need(has_no_other: f64) -> f64 {
    1.0 / (1.0 - has_no_other + has_no_other / HAS_A_TEST.exp())
}
