//! How well each test fits each criterion, taken alone.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::assertions::expects_an_error;
use shipmoor_runner::diagnosis::pattern;

use super::likeness::{likeness, literal_likeness, speaks_of_a_refusal};
use super::{TicketCriterion, TicketTest};
use crate::matching::vocabulary::{Words, key_words_and_digits};

// What each sign adds to the logarithm of the odds that a test was written for a criterion.
const WORDS_AND_VALUES: f64 = 3.3;
const NAME: f64 = 4.4;
const ONLY_ONE_HAS_AN_ERROR: f64 = -1.25;
const BOTH_HELD_BEFORE: f64 = 1.8;

/// Most tests have a small number or two.
const DIGIT: f64 = 0.5;
/// With this share of a criterion's own words, a test serves it even if it serves another too.
const PLAIN_SHARE: f64 = 0.8;

pub(super) struct Fits<'a> {
    tests: &'a [TicketTest],
    /// Each criterion's key words.
    words: Vec<Words>,
    /// How many criteria have each word or value.
    owners: HashMap<String, u32>,
    /// The logarithm of the odds, by criterion and then by test.
    pub(super) scores: Vec<Vec<f64>>,
}

impl<'a> Fits<'a> {
    pub(super) fn new(criteria: &[TicketCriterion<'_>], tests: &'a [TicketTest]) -> Self {
        let mut fits = Self {
            tests,
            words: Vec::new(),
            owners: HashMap::new(),
            scores: Vec::new(),
        };
        for criterion in criteria {
            let words = key_words_and_digits(criterion.text);
            for term in words.union(&values(criterion.text)) {
                *fits.owners.entry(term.clone()).or_default() += 1;
            }
            fits.words.push(words);
        }
        let each = criteria.iter().zip(&fits.words);
        fits.scores = each.map(|(it, words)| fits.scores_of(it, words)).collect();
        fits
    }

    /// Whether the test has nearly all the words that no other criterion has.
    pub(super) fn is_plain(&self, criterion: usize, test: usize) -> bool {
        let own = self.words[criterion].iter();
        let found: Vec<_> = own
            .filter(|word| self.owners[*word] == 1)
            .map(|word| literal_likeness(word, &self.tests[test].words))
            .collect();
        !found.is_empty() && found.iter().sum::<f64>() >= PLAIN_SHARE * found.len() as f64
    }

    fn scores_of(&self, criterion: &TicketCriterion<'_>, words: &Words) -> Vec<f64> {
        let mut shared = vec![0.0; self.tests.len()];
        for word in words {
            let worth = if word.len() == 1 { DIGIT } else { 1.0 };
            let found = |test: &TicketTest| likeness(word, &test.words);
            self.add_term(&mut shared, word, worth, found);
        }
        for value in values(criterion.text) {
            let found = |test: &TicketTest| f64::from(test.source.contains(&value));
            self.add_term(&mut shared, &value, 1.0, found);
        }

        let is_refusal = speaks_of_a_refusal(words);
        let score = |(test, shared): (&TicketTest, f64)| {
            let mut score = WORDS_AND_VALUES * shared.sqrt();
            score += NAME * self.share_of_name(test, words);
            if is_refusal != expects_an_error(&test.source) {
                score += ONLY_ONE_HAS_AN_ERROR;
            }
            if criterion.keeps_old_behaviour && !test.needs_the_change {
                score += BOTH_HELD_BEFORE;
            }
            score
        };
        self.tests.iter().zip(shared).map(score).collect()
    }

    /// A ticket has one topic, so a term counts by how few of its criteria and tests have it.
    fn add_term(
        &self,
        sums: &mut [f64],
        term: &str,
        worth: f64,
        found: impl Fn(&TicketTest) -> f64,
    ) {
        let weight = worth / f64::from(self.owners[term]).powi(2);
        let credits: Vec<_> = self.tests.iter().map(found).collect();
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
            let owners = self.owners.get(word).copied().unwrap_or(1);
            likeness(word, criterion) / f64::from(owners)
        };
        name.clone().map(credit).sum::<f64>() / name.count().max(1) as f64
    }
}

/// What a criterion spells out and a test would copy, beyond words: `1.5`, `08:00`, `$`,
/// `--dry-run`.
fn values(criterion: &str) -> BTreeSet<String> {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        let sign = r#"[^\w\s,.;:`'"()-]"#;
        pattern(&format!(
            r"\d+(?:[.:,]\d+)+|--\w[\w-]*|{sign}+\w*|\w+{sign}\S*\w"
        ))
    });
    let found = VALUE.find_iter(criterion);
    found.map(|it| it.as_str().to_owned()).collect()
}
