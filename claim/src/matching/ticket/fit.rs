//! How well each test fits each criterion, taken alone.

use std::collections::{BTreeSet, HashMap};

use super::likeness::{likeness, literal_likeness};
use super::terms::Term;
use super::{TicketCriterion, TicketTest};
use crate::matching::relevance::counts;
use crate::matching::vocabulary::{Words, key_words_and_digits};

// What each sign adds to the logarithm of the odds that a test was written for a criterion.
const WORDS_AND_VALUES: f64 = 4.4;
const NAME: f64 = 1.9;
const BOTH_HELD_BEFORE: f64 = 3.1;

/// With this share of a criterion's own words, a test serves it even if it serves another too.
const PLAIN_SHARE: f64 = 0.8;
/// The same, of a test's name that is made of a criterion's words.
const PLAIN_NAME: f64 = 0.75;

pub(super) struct Fits<'a> {
    tests: &'a [TicketTest],
    /// By criterion.
    terms: Vec<BTreeSet<Term>>,
    /// By criterion: its key words, those of prose included.
    words: Vec<Words>,
    /// How many criteria have each term.
    owners: HashMap<Term, usize>,
    /// The logarithm of the odds, by criterion and then by test.
    pub(super) scores: Vec<Vec<f64>>,
}

impl<'a> Fits<'a> {
    pub(super) fn new(criteria: &[TicketCriterion<'_>], tests: &'a [TicketTest]) -> Self {
        let terms = Vec::from_iter(criteria.iter().map(|it| Term::all_in(it.text)));
        let mut fits = Self {
            tests,
            owners: counts(&terms),
            terms,
            words: Vec::from_iter(criteria.iter().map(|it| key_words_and_digits(it.text))),
            scores: Vec::new(),
        };
        let each = criteria.iter().enumerate();
        fits.scores = each.map(|(at, it)| fits.scores_of(at, it)).collect();
        fits
    }

    /// The terms that no other criterion has.
    pub(super) fn own_terms(&self, criterion: usize) -> Vec<&Term> {
        let terms = self.terms[criterion].iter();
        terms.filter(|term| self.owners[*term] == 1).collect()
    }

    /// The share of a criterion's own words that the test's name has.
    pub(super) fn share_in_name(&self, criterion: usize, test: &TicketTest) -> f64 {
        let own = self.own_terms(criterion).into_iter();
        let words = own.filter_map(Term::single_word);
        let found: f64 = words.clone().map(|word| likeness(word, &test.name)).sum();
        found / words.count().max(1) as f64
    }

    /// Whether the words leave no doubt that the test is about the criterion.
    pub(super) fn is_plain(&self, criterion: usize, test: usize) -> bool {
        self.has_its_own_words(criterion, test) || self.is_named_after(criterion, test)
    }

    /// The name says most of it and little else, and has less of every other criterion.
    fn is_named_after(&self, criterion: usize, test: usize) -> bool {
        let name = self.tests[test].name.iter().filter(|it| !it.contains('_'));
        let shared = |words: &Words| {
            name.clone()
                .map(|it| literal_likeness(it, words))
                .sum::<f64>()
        };
        let own = shared(&self.words[criterion]);
        let as_close = self.words.iter().filter(|words| shared(words) >= own);
        let length = self.words[criterion].iter().filter(|it| !it.contains('_'));
        let says_most = own >= 2.0 && 2.0 * own > length.count() as f64;
        says_most && own >= PLAIN_NAME * name.clone().count() as f64 && as_close.count() == 1
    }

    /// The test has nearly all the words that no other criterion has.
    fn has_its_own_words(&self, criterion: usize, test: usize) -> bool {
        let credit = |term: &Term| match term {
            Term::Word(word) => Some(literal_likeness(word, &self.tests[test].text.words)),
            Term::Value(_) => None,
        };
        let found = Vec::from_iter(self.own_terms(criterion).into_iter().filter_map(credit));
        !found.is_empty() && found.iter().sum::<f64>() >= PLAIN_SHARE * found.len() as f64
    }

    fn scores_of(&self, index: usize, criterion: &TicketCriterion<'_>) -> Vec<f64> {
        let mut shared = vec![0.0; self.tests.len()];
        for term in &self.terms[index] {
            self.add_term(&mut shared, term);
        }
        let score = |(test, shared): (&TicketTest, f64)| {
            let mut score = WORDS_AND_VALUES * shared.sqrt();
            score += NAME * self.share_of_name(test, &self.words[index]);
            if criterion.keeps_old_behaviour && !test.needs_the_change {
                score += BOTH_HELD_BEFORE;
            }
            score
        };
        self.tests.iter().zip(shared).map(score).collect()
    }

    /// A ticket has one topic, so a term counts by how few of its criteria and tests have it.
    fn add_term(&self, sums: &mut [f64], term: &Term) {
        let weight = term.worth() / (self.owners[term] as f64).powi(2);
        let credits = Vec::from_iter(self.tests.iter().map(|test| term.credit_in(&test.text)));
        let mut sorted = credits.clone();
        sorted.sort_by(f64::total_cmp);
        for (sum, credit) in sums.iter_mut().zip(credits) {
            let weaker = sorted.partition_point(|other| *other < credit);
            let rarity = (weaker + 1) as f64 / sorted.len() as f64;
            *sum += credit * rarity.powi(2) * weight;
        }
    }

    /// How much of the test's name the criterion accounts for.
    fn share_of_name(&self, test: &TicketTest, criterion: &Words) -> f64 {
        let name = test.name.iter().filter(|word| !word.contains('_'));
        let credit = |word: &String| {
            let owners = self.owners.get(&Term::Word(word.clone()));
            likeness(word, criterion) / owners.copied().unwrap_or(1) as f64
        };
        name.clone().map(credit).sum::<f64>() / name.count().max(1) as f64
    }
}
