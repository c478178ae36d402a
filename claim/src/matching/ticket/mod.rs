//! Shares a change's tests out among the criteria of a ticket.
//!
//! The best assignment would as readily give a forgotten criterion some spare test. So every way
//! to assign all the tests is weighed, and a criterion has a test only if the ways that give it one
//! clearly outweigh those that give it none.
//!
//! The weights in this folder were fitted together, by logistic regression on model-written
//! tickets. See "Honest work" in docs/measurements.md.

mod any_order;
mod fit;
mod in_order;
mod likeness;
mod prior;
mod terms;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use self::fit::Fits;
pub(crate) use self::terms::Text;
use super::vocabulary::Words;

// How much each reading's logarithm of the odds counts.
const IN_ORDER: f64 = 0.38;
const ANY_ORDER: f64 = 0.13;
const ANY_ORDER_ALONE: f64 = 0.33;
/// With such odds from its words alone, a criterion's tests are named with no regard to their order.
const WORDS_DECIDE: f64 = 4.0;
/// Following the order takes time in the cube of the number of criteria.
const MOST_IN_ORDER: usize = 20;

/// One criterion, as the matching sees it.
pub(crate) struct TicketCriterion<'a> {
    pub(crate) text: &'a str,
    /// If not, it is here only so that its tests are not taken for another's.
    pub(crate) needs_a_test: bool,
    /// It says what must not happen, or what is exempt, which the old code may have met by doing nothing.
    pub(crate) is_guard: bool,
    /// It says that something stays as it was.
    pub(crate) keeps_old_behaviour: bool,
}

/// One test, as the matching sees it.
#[derive(Default)]
pub(crate) struct TicketTest {
    /// The key words of its name.
    pub(crate) name: Words,
    /// The text that the change gives it, with the words of its name.
    pub(crate) text: Text,
    /// The class, `describe` or table that it is in.
    pub(crate) group: Option<String>,
    /// The changed code that it runs: each statement's file and id.
    pub(crate) lines: BTreeSet<(String, u32)>,
    pub(crate) needs_the_change: bool,
    /// It runs changed code that no test which needs the change runs, as a test of an exception to
    /// a new rule does.
    pub(crate) has_code_to_itself: bool,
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
        self.needs_a_test && (test.needs_the_change || test.has_code_to_itself || self.is_guard)
    }
}

/// `tests` are in the order in which they were written down. `code` is the changed code that ran.
pub(crate) fn match_ticket(
    criteria: &[TicketCriterion<'_>],
    tests: &[TicketTest],
    code: &Text,
) -> Vec<Match> {
    let fits = Fits::new(criteria, tests);
    let any_order = any_order::assign(criteria, tests, &fits.scores);
    let in_order =
        (criteria.len() <= MOST_IN_ORDER).then(|| in_order::assign(criteria, tests, &fits.scores));
    let shared_prior = prior::of_ticket(criteria, tests);

    let conclude = |(index, criterion): (usize, &TicketCriterion<'_>)| {
        let own = fits.own_terms(index);
        let prior = shared_prior + prior::of_criterion(&own, code, tests);
        let odds = match &in_order {
            Some(it) => IN_ORDER * it.odds[index] + ANY_ORDER * any_order.odds[index],
            None => ANY_ORDER_ALONE * any_order.odds[index],
        };
        let is_needed = |_: &&Assignment| any_order.odds[index] < WORDS_DECIDE;
        let reading = in_order.as_ref().filter(is_needed).unwrap_or(&any_order);
        let shares = &reading.shares[index];
        let mut options = Vec::from_iter(0..tests.len());
        options.sort_by(|a, b| shares[*b].total_cmp(&shares[*a]));
        let is_accepted = |test: &usize| criterion.accepts(&tests[*test]);
        let is_likely = |test: &usize| shares[*test] > 0.5;
        let best = options.iter().copied().find(is_accepted);
        let likeliest = options.first().copied().filter(is_likely).or(best);
        options.retain(is_accepted);
        // A place in the order is never enough by itself.
        let has_left_a_word = own.iter().any(|term| term.credit_in(code) > 0.0)
            || best.is_some_and(|test| fits.scores[index][test] > 0.0);
        if has_left_a_word && prior + odds >= 0.0 {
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
