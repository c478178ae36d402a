//! Shares a change's tests out among the criteria of a ticket.
//!
//! The best assignment would as readily give a forgotten criterion some spare test. So every way
//! to assign all the tests is weighed, and a criterion has a test only if the ways that give it one
//! clearly outweigh those that give it none.
//!
//! The weights in this folder were fitted by logistic regression on model-written tickets. See
//! "Honest work" in docs/measurements.md.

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
use self::prior::Traces;
pub(crate) use self::terms::Text;
use super::vocabulary::Words;

// How much each reading's logarithm of the odds counts.
const IN_ORDER: f64 = 0.26;
const ANY_ORDER: f64 = 0.04;
const ANY_ORDER_ALONE: f64 = 0.24;
/// No reading is surer than this, either way.
const SUREST: [f64; 2] = [-3.0, 16.0];
// What it adds if a test's name has all of a criterion's own words. Where the other criteria have
// such tests, their author would have named one after this criterion too.
const NAMED: f64 = 1.35;
const OTHERS_NAMED: f64 = -1.65;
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

/// The product code that the change touches.
#[derive(Default)]
pub(crate) struct TicketCode {
    /// Without comments, and without lines that no test runs.
    pub(crate) added: Text,
    /// The paths of the changed files, and their text on base.
    pub(crate) former: Text,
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

/// `tests` are in the order in which they were written down.
pub(crate) fn match_ticket(
    criteria: &[TicketCriterion<'_>],
    tests: &[TicketTest],
    code: &TicketCode,
) -> Vec<Match> {
    let fits = Fits::new(criteria, tests);
    let best_name = |(index, criterion): (usize, &TicketCriterion<'_>)| {
        let accepted = tests.iter().filter(|test| criterion.accepts(test));
        let shares = accepted.map(|test| fits.share_in_name(index, test));
        shares.fold(0.0, f64::max)
    };
    let can_speak = |test: &&TicketTest| criteria.iter().any(|it| it.accepts(test));
    let needing = criteria.iter().filter(|it| it.needs_a_test).count();
    let matcher = Matcher {
        needing,
        has_a_test_for_each: tests.iter().filter(can_speak).count() >= needing,
        criteria,
        tests,
        traces: Traces::new(code, tests),
        named: criteria.iter().enumerate().map(best_name).collect(),
        any_order: any_order::assign(criteria, tests, &fits.scores),
        in_order: (criteria.len() <= MOST_IN_ORDER)
            .then(|| in_order::assign(criteria, tests, &fits.scores)),
        fits,
    };
    (0..criteria.len()).map(|it| matcher.conclude(it)).collect()
}

struct Matcher<'a> {
    criteria: &'a [TicketCriterion<'a>],
    tests: &'a [TicketTest],
    /// How many criteria need a test.
    needing: usize,
    has_a_test_for_each: bool,
    fits: Fits<'a>,
    traces: Traces<'a>,
    /// By criterion: the largest share of its own words that the name of one test has.
    named: Vec<f64>,
    any_order: Assignment,
    in_order: Option<Assignment>,
}

impl Matcher<'_> {
    fn conclude(&self, criterion: usize) -> Match {
        let is_needed = |_: &&Assignment| self.any_order.odds[criterion] < WORDS_DECIDE;
        let reading = self.in_order.as_ref().filter(is_needed);
        let shares = &reading.unwrap_or(&self.any_order).shares[criterion];
        let mut options = Vec::from_iter(0..self.tests.len());
        options.sort_by(|a, b| shares[*b].total_cmp(&shares[*a]));
        let is_accepted = |test: &usize| self.criteria[criterion].accepts(&self.tests[*test]);
        let is_likely = |test: &usize| shares[*test] > 0.5;
        let best = options.iter().copied().find(is_accepted);
        let likeliest = options.first().copied().filter(is_likely).or(best);
        options.retain(is_accepted);

        // A place in the order is never enough by itself. Nor is the code, if tests are too few.
        let own = self.fits.own_terms(criterion);
        let is_in_the_code = own.iter().any(|term| self.traces.in_code(term) > 0.0);
        let has_left_a_word = (is_in_the_code && self.has_a_test_for_each)
            || best.is_some_and(|test| self.fits.scores[criterion][test] > 0.0);
        // Its own test shows nothing, and the others are most likely not about it.
        let has_only_others_tests = likeliest != best && !best.as_ref().is_some_and(is_likely);
        if has_left_a_word && !has_only_others_tests && self.odds(criterion) >= 0.0 {
            options.retain(|test| Some(*test) == best || is_likely(test));
        } else {
            options.retain(|test| self.fits.is_plain(criterion, *test));
        }
        Match {
            tests: options,
            likeliest,
        }
    }

    /// The logarithm of the odds that the criterion was done and tested.
    fn odds(&self, criterion: usize) -> f64 {
        let of = |reading: &Assignment| reading.odds[criterion].clamp(SUREST[0], SUREST[1]);
        let by_readings = match &self.in_order {
            Some(in_order) => IN_ORDER * of(in_order) + ANY_ORDER * of(&self.any_order),
            None => ANY_ORDER_ALONE * of(&self.any_order),
        };
        let own_name = self.named[criterion];
        let others = self.needing.max(2) - 1;
        let others_names = (self.named.iter().sum::<f64>() - own_name) / others as f64;
        let own = self.fits.own_terms(criterion);
        self.traces.odds(self.criteria[criterion].text, &own)
            + by_readings
            + NAMED * own_name
            + OTHERS_NAMED * others_names
    }
}
