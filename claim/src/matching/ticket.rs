//! Shares a change's tests out among the criteria of a ticket.
//!
//! One assignment gives each criterion the test that fits it best, since a test that fits two
//! could otherwise go to the one that has another. It would as readily give a forgotten criterion
//! some spare test, so each pair must then be told apart from the other pairs.
//!
//! The weights are fitted to model-written tickets, done whole and with one criterion left out.

use std::collections::{BTreeSet, HashMap};

use pathfinding::kuhn_munkres::kuhn_munkres;
use pathfinding::matrix::Matrix;

use super::likeness::{credit, literal_credit};
use super::relevance::Wording;
use super::vocabulary::{Words, key_words_and_digits};

/// Most tests have a small number or two.
const DIGIT: f64 = 0.5;
/// How far the assignment prefers a test that stands where its criterion does in the list.
const NEARNESS: f64 = 0.7;
/// What counts against a pair if the test also fits another criterion.
const RIVALRY: f64 = 0.66;
/// What counts for a pair if the tests of the other criteria stand around it in the ticket's order.
const IN_ORDER: f64 = 1.05;
/// With more tests for each criterion than this, one is in order by chance.
const FEW_TESTS: f64 = 2.0;
/// What counts against a pair if the test has neither a word nor a line that the others lack.
const NOTHING_OF_ITS_OWN: f64 = 0.3;
const ENOUGH: f64 = 0.12;
/// With this share of a criterion's own words, a test serves it even if it serves another too.
const PLAIN_SHARE: f64 = 0.6;

/// One test, as the matching sees it.
pub(crate) struct TicketTest {
    pub(crate) wording: Wording,
    /// The changed lines that it runs, by path and number.
    pub(crate) lines: BTreeSet<(String, usize)>,
    /// By criterion: whether what it did without the change lets it speak for that one.
    pub(crate) may_serve: Vec<bool>,
}

/// The tests of one criterion, by index.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Match {
    /// The best first.
    pub(crate) tests: Vec<usize>,
    /// The one to offer, if none is sure.
    pub(crate) likeliest: Option<usize>,
}

/// `tests` are in the order in which they were written down.
pub(crate) fn match_ticket(criteria: &[&str], tests: &[TicketTest]) -> Vec<Match> {
    let ticket = Ticket::new(criteria, tests);
    let pairs = ticket.assign();
    (0..criteria.len())
        .map(|criterion| ticket.conclude(criterion, &pairs))
        .collect()
}

#[derive(Clone, Copy)]
struct Pair {
    criterion: usize,
    test: usize,
}

struct Ticket<'a> {
    tests: &'a [TicketTest],
    /// Each criterion's key words.
    criteria: Vec<Words>,
    /// How many criteria have each key word.
    owners: HashMap<String, u32>,
    /// By criterion, then by test.
    fits: Vec<Vec<f64>>,
}

impl<'a> Ticket<'a> {
    fn new(criteria: &[&str], tests: &'a [TicketTest]) -> Self {
        let mut ticket = Self {
            tests,
            criteria: criteria
                .iter()
                .map(|text| key_words_and_digits(text))
                .collect(),
            owners: HashMap::new(),
            fits: Vec::new(),
        };
        for word in ticket.criteria.iter().flatten() {
            *ticket.owners.entry(word.clone()).or_default() += 1;
        }
        ticket.fits = (ticket.criteria.iter())
            .map(|words| ticket.fits_of(words))
            .collect();
        ticket
    }

    /// The criteria share a topic, so a word counts by how few of them have it.
    fn weight(&self, word: &str) -> f64 {
        let is_digit = word.len() == 1;
        let worth = if is_digit { DIGIT } else { 1.0 };
        worth / f64::from(self.owners[word]).powi(2)
    }

    /// How well each test fits a criterion. A word also counts by how few of the tests have it.
    fn fits_of(&self, words: &Words) -> Vec<f64> {
        let mut sums = vec![0.0; self.tests.len()];
        for word in words {
            let tests = self.tests.iter();
            let credits: Vec<_> = tests.map(|test| credit(word, &test.wording)).collect();
            let mut sorted = credits.clone();
            sorted.sort_by(f64::total_cmp);
            for (sum, credit) in sums.iter_mut().zip(credits) {
                // A test that is named after a word is not outdone by those that only use it.
                let weaker = sorted.partition_point(|other| *other < credit);
                let rarity = (weaker + 1) as f64 / sorted.len() as f64;
                *sum += credit * rarity.powi(2) * self.weight(word);
            }
        }
        sums.into_iter().map(f64::sqrt).collect()
    }

    /// As many pairs as can be made, with the best fit in all.
    fn assign(&self) -> Vec<Pair> {
        const ANY_PAIR: f64 = 5.0;
        let criteria = self.criteria.len();
        let tests = self.tests.len();
        let place = |index: usize, count: usize| (index as f64 + 0.5) / count as f64;
        let may_pair = |criterion: usize, test: usize| {
            (self.tests.get(test)).is_some_and(|it| it.may_serve[criterion])
        };
        // The columns past the tests stand for having none.
        let worth = Matrix::from_fn(criteria, tests + criteria, |(criterion, test)| {
            if !may_pair(criterion, test) {
                return 0;
            }
            let distance = (place(criterion, criteria) - place(test, tests)).abs();
            let worth = ANY_PAIR + self.fits[criterion][test] - NEARNESS * distance;
            (worth * 1000.0) as i64
        });
        let (_, chosen) = kuhn_munkres(&worth);
        (chosen.into_iter().enumerate())
            .filter(|(criterion, test)| may_pair(*criterion, *test))
            .map(|(criterion, test)| Pair { criterion, test })
            .collect()
    }

    fn conclude(&self, criterion: usize, pairs: &[Pair]) -> Match {
        let fits = &self.fits[criterion];
        let mut options: Vec<_> = (0..self.tests.len())
            .filter(|test| self.tests[*test].may_serve[criterion] && fits[*test] > 0.0)
            .collect();
        options.sort_by(|a, b| fits[*b].total_cmp(&fits[*a]));
        let own = pairs.iter().find(|pair| pair.criterion == criterion);

        let mut tests = Vec::new();
        if let Some(own) = own.filter(|own| self.is_told_apart(**own, pairs)) {
            let is_spare_for_it = |test: &&usize| {
                pairs.iter().all(|pair| pair.test != **test)
                    && fits[**test] > self.best_rival(criterion, **test)
            };
            tests.push(own.test);
            tests.extend(options.iter().filter(is_spare_for_it));
        } else {
            tests.extend(options.iter().find(|test| self.is_plain(criterion, **test)));
        }
        Match {
            tests,
            likeliest: own.map(|pair| pair.test).or(options.first().copied()),
        }
    }

    fn is_told_apart(&self, pair: Pair, pairs: &[Pair]) -> bool {
        let others: Vec<_> = (pairs.iter())
            .filter(|other| other.criterion != pair.criterion)
            .collect();
        let other_tests = || others.iter().map(|other| &self.tests[other.test]);
        let test = &self.tests[pair.test];

        let mut own_words = 0.0;
        for word in &self.criteria[pair.criterion] {
            let theirs = other_tests().map(|other| credit(word, &other.wording));
            let lead = credit(word, &test.wording) - theirs.fold(0.0, f64::max);
            own_words += lead.max(0.0) * self.weight(word);
        }
        if own_words == 0.0 && self.is_named_for_another(pair) {
            return false;
        }
        let is_own = |line| other_tests().all(|other| !other.lines.contains(line));

        let mut evidence = own_words.sqrt() - RIVALRY * self.best_rival(pair.criterion, pair.test);
        if own_words == 0.0 && !test.lines.iter().any(is_own) {
            evidence -= NOTHING_OF_ITS_OWN;
        }
        let keeps_order =
            |other: &&Pair| (other.criterion < pair.criterion) == (other.test < pair.test);
        if others.iter().all(keeps_order) {
            let criteria = self.criteria.len() as f64;
            let scarcity = FEW_TESTS * criteria / self.tests.len() as f64;
            evidence += IN_ORDER * (1.0 - 1.0 / criteria) * scarcity.min(1.0);
        }
        evidence >= ENOUGH
    }

    fn is_named_for_another(&self, pair: Pair) -> bool {
        let mut name = self.tests[pair.test].wording.name.iter();
        name.any(|word| {
            self.owners.get(word) == Some(&1) && !self.criteria[pair.criterion].contains(word)
        })
    }

    /// The test's best fit to any other criterion.
    fn best_rival(&self, criterion: usize, test: usize) -> f64 {
        let others = (0..self.criteria.len()).filter(|other| *other != criterion);
        others.map(|it| self.fits[it][test]).fold(0.0, f64::max)
    }

    fn is_plain(&self, criterion: usize, test: usize) -> bool {
        let credits: Vec<_> = (self.criteria[criterion].iter())
            .filter(|word| self.owners[*word] == 1)
            .map(|word| literal_credit(word, &self.tests[test].wording))
            .collect();
        !credits.is_empty() && credits.iter().sum::<f64>() >= PLAIN_SHARE * credits.len() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::super::vocabulary::words;
    use super::*;

    /// Each test is its name, and the one changed line that it runs.
    fn matched(criteria: &[&str], tests: &[(&str, usize)]) -> Vec<Match> {
        let test = |(name, line): &(&str, usize)| TicketTest {
            wording: Wording {
                name: words(name),
                ..Wording::default()
            },
            lines: BTreeSet::from([("shop.py".to_owned(), *line)]),
            may_serve: vec![true; criteria.len()],
        };
        match_ticket(criteria, &Vec::from_iter(tests.iter().map(test)))
    }

    fn tests_of(criteria: &[&str], tests: &[(&str, usize)]) -> Vec<Vec<usize>> {
        let matches = matched(criteria, tests);
        matches.into_iter().map(|it| it.tests).collect()
    }

    const TICKET: [&str; 3] = [
        "Orders get a discount",
        "Staff may buy at cost",
        "The fee never exceeds 20",
    ];

    #[test]
    fn words_and_their_synonyms_find_tests_in_any_order() {
        let tests = [("fee_is_capped", 1), ("staff_price", 2), ("discount", 3)];
        assert_eq!(tests_of(&TICKET, &tests), [[2], [1], [0]]);
    }

    #[test]
    fn a_test_in_other_words_needs_its_place_in_the_order() {
        let between = [("discount", 1), ("employees", 2), ("fee_is_capped", 3)];
        assert_eq!(tests_of(&TICKET, &between), [[0], [1], [2]]);
        let last = [("discount", 1), ("fee_is_capped", 3), ("employees", 2)];
        assert_eq!(tests_of(&TICKET, &last)[1], [0; 0]);
    }

    #[test]
    fn a_second_test_of_one_criterion_is_only_offered_for_a_forgotten_one() {
        let tests = [
            ("discount", 1),
            ("big_order_discount", 2),
            ("fee_is_capped", 3),
        ];
        let forgotten = &matched(&TICKET, &tests)[1];
        assert_eq!(forgotten.tests, [0; 0]);
        assert!(forgotten.likeliest.is_some());
        let half = [("refund", 1), ("partial_refund", 2)];
        assert_eq!(tests_of(&["Refund it", "Send an email"], &half)[1], [0; 0]);
    }

    #[test]
    fn one_test_serves_two_criteria_only_if_it_names_both() {
        let ticket = ["Refund it", "Send an email"];
        let both = [("refund_sends_email", 1)];
        assert_eq!(tests_of(&ticket, &both), [[0], [0]]);
        assert_eq!(tests_of(&ticket, &[("refund", 1)]), [vec![0], vec![]]);
    }
}
