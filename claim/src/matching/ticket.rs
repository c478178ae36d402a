//! How well each test fits each criterion of a ticket. They all share the ticket's topic, so a word
//! counts by how few of the criteria and how few of the tests have it.

use std::sync::LazyLock;

use super::assignment::Fit;
use super::relevance::Wording;
use super::vocabulary::{Words, key_words, words};

// What a word earns, by where the test has it.
const IN_NAME: f64 = 1.0;
const IN_BODY: f64 = 0.7;
const IN_CODE_IT_RUNS: f64 = 0.55;
// The share of that for a near miss, such as `param` for `parameter`, and for a word of like meaning.
const SAME_START: f64 = 0.8;
const SYNONYM: f64 = 0.35;
/// About one word that no other criterion has, in the code that this test alone runs.
const ENOUGH: f64 = 0.4;
/// The share of a criterion's own words that makes a test plainly one of it.
const PLAIN_SHARE: f64 = 0.4;

/// Tickets and tests say these things in different words.
static SYNONYMS: LazyLock<Vec<Words>> = LazyLock::new(|| {
    [
        "raise reject refuse throw error invalid",
        "empty blank none null missing absent",
        "limit cap maximum max exceed most",
        "minimum min least floor",
        "long short length",
        "large big over",
        "remove delete drop strip",
        "sort order",
        "duplicate repeat twice",
        "accept valid",
    ]
    .map(words)
    .into()
});

/// For each test, its fit to each criterion.
pub(crate) fn fits_in_ticket(criteria: &[&str], tests: &[Wording]) -> Vec<Vec<Fit>> {
    let criteria: Vec<_> = criteria.iter().map(|text| key_words(text)).collect();
    let mut fits = vec![vec![Fit::default(); criteria.len()]; tests.len()];
    for (index, keys) in criteria.iter().enumerate() {
        let mut own_words = 0.0;
        let mut own_credit = vec![0.0; tests.len()];
        for word in keys {
            let owners = criteria.iter().filter(|keys| keys.contains(word)).count() as f64;
            let credits: Vec<_> = tests.iter().map(|test| credit(word, test)).collect();
            for (at, credit) in credits
                .iter()
                .enumerate()
                .filter(|(_, credit)| **credit > 0.0)
            {
                // A test that is named after a word is not outdone by those that only use it.
                let rivals = credits.iter().filter(|other| *other >= credit).count() - 1;
                let rarity = (1.0 - rivals as f64 / tests.len() as f64).powi(2);
                fits[at][index].score += credit * rarity / owners.powi(2);
                own_credit[at] += if owners == 1.0 { *credit } else { 0.0 };
            }
            own_words += f64::from(u8::from(owners == 1.0));
        }
        for (row, own_credit) in fits.iter_mut().zip(own_credit) {
            let fit = &mut row[index];
            fit.is_plain = own_words > 0.0 && own_credit / own_words >= PLAIN_SHARE;
            fit.is_enough = fit.score >= ENOUGH || (fit.is_plain && own_credit >= IN_NAME);
        }
    }
    fits
}

fn credit(word: &String, test: &Wording) -> f64 {
    let places = [
        (&test.name, IN_NAME),
        (&test.added, IN_BODY),
        (&test.ran, IN_CODE_IT_RUNS),
    ];
    places
        .into_iter()
        .map(|(words, worth)| worth * likeness(word, words))
        .fold(0.0, f64::max)
}

fn likeness(word: &String, words: &Words) -> f64 {
    const SHORTEST_START: usize = 4;
    let starts_alike = |other: &String| {
        word.len().min(other.len()) >= SHORTEST_START
            && !word.contains('_')
            && !other.contains('_')
            && (word.starts_with(other.as_str()) || other.starts_with(word.as_str()))
    };
    if words.contains(word) {
        1.0
    } else if words.iter().any(starts_alike) {
        SAME_START
    } else if SYNONYMS
        .iter()
        .any(|group| group.contains(word) && !group.is_disjoint(words))
    {
        SYNONYM
    } else {
        0.0
    }
}
