//! Shares a change's tests out among the criteria of a ticket.
//!
//! The best assignment would as readily give a forgotten criterion some spare test. So every way
//! to assign all the tests is weighed, and a criterion has a test only if the ways that give it one
//! clearly outweigh those that give it none.
//!
//! The weights here, in `fit`, in `in_order` and in `any_order` were fitted together, by logistic
//! regression on model-written tickets. See "Honest work" in docs/measurements.md.

mod any_order;
mod fit;
mod in_order;
mod likeness;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use self::fit::Fits;
use super::vocabulary::Words;

/// The logarithm of the odds that a criterion needs.
const ENOUGH: f64 = 1.4;
/// It needs this much more with only one other criterion, when half of all orders are right.
const FOR_TWO_CRITERIA: f64 = 2.5;
/// And more where each criterion has more tests than this, since one of them may fit by chance.
const USUAL_TESTS: f64 = 1.5;
const FOR_MANY_TESTS: f64 = 3.0;
/// Following the order takes time in the cube of the number of criteria.
const MOST_IN_ORDER: usize = 20;

/// One criterion, as the matching sees it.
pub(crate) struct TicketCriterion<'a> {
    pub(crate) text: &'a str,
    /// If not, it is here only so that its tests are not taken for another's.
    pub(crate) needs_a_test: bool,
    /// It says what must not happen, which the old code may have met by doing nothing.
    pub(crate) is_guard: bool,
    /// It says that something stays as it was.
    pub(crate) keeps_old_behaviour: bool,
}

/// One test, as the matching sees it.
#[derive(Default)]
pub(crate) struct TicketTest {
    /// The key words of its name.
    pub(crate) name: Words,
    /// The text that the change gives it.
    pub(crate) source: String,
    /// The words of its name and of that text.
    pub(crate) words: Words,
    /// The class, `describe` or table that it is in.
    pub(crate) group: Option<String>,
    /// The changed code that it runs: each statement's file and id.
    pub(crate) lines: BTreeSet<(String, u32)>,
    pub(crate) needs_the_change: bool,
}

/// The tests of one criterion, by index.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Match {
    /// The best first.
    pub(crate) tests: Vec<usize>,
    /// The one to speak of, if none is sure. It may be one that passes without the change.
    pub(crate) likeliest: Option<usize>,
}

/// What one way of reading the tests says of each criterion.
struct Assignment {
    /// The logarithm of the odds that it has a test which it accepts.
    odds: Vec<f64>,
    /// For each test, the chance that the test is about it.
    shares: Vec<Vec<f64>>,
}

impl TicketCriterion<'_> {
    /// Whether what the test did without the change lets it speak for this criterion.
    fn accepts(&self, test: &TicketTest) -> bool {
        self.needs_a_test && (test.needs_the_change || self.is_guard)
    }
}

/// `tests` are in the order in which they were written down.
pub(crate) fn match_ticket(criteria: &[TicketCriterion<'_>], tests: &[TicketTest]) -> Vec<Match> {
    let fits = Fits::new(criteria, tests);
    let any_order = any_order::assign(criteria, tests, &fits.scores);
    let in_order =
        (criteria.len() <= MOST_IN_ORDER).then(|| in_order::assign(criteria, tests, &fits.scores));
    let enough = enough(criteria, tests);

    let conclude = |(index, criterion): (usize, &TicketCriterion<'_>)| {
        let is_surer = |it: &&Assignment| it.odds[index] > any_order.odds[index];
        let Assignment { odds, shares } = in_order.as_ref().filter(is_surer).unwrap_or(&any_order);
        let shares = &shares[index];
        let mut options = Vec::from_iter(0..tests.len());
        options.sort_by(|a, b| shares[*b].total_cmp(&shares[*a]));
        let is_accepted = |test: &usize| criterion.accepts(&tests[*test]);
        let is_likely = |test: &usize| shares[*test] > 0.5;
        let best = options.iter().copied().find(is_accepted);
        let likeliest = options.first().copied().filter(is_likely).or(best);
        options.retain(is_accepted);
        if odds[index] >= enough {
            options.retain(|test| Some(*test) == best || is_likely(test));
        } else {
            options.retain(|test| fits.is_plain(index, *test));
        }
        Match {
            tests: options,
            likeliest,
        }
    };
    criteria.iter().enumerate().map(conclude).collect()
}

fn enough(criteria: &[TicketCriterion<'_>], tests: &[TicketTest]) -> f64 {
    let count = criteria.iter().filter(|it| it.needs_a_test).count().max(2) as f64;
    let abundance = tests.len() as f64 / criteria.len() as f64 / USUAL_TESTS;
    ENOUGH + FOR_TWO_CRITERIA / (count - 1.0).powi(2) + FOR_MANY_TESTS * abundance.max(1.0).ln()
}
