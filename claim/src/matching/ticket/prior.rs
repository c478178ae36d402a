//! How likely it is that a criterion was done, before any one test is given to it.
//!
//! A criterion that was done leaves its names, numbers and words in the change, even where its test
//! is worded quite differently. One that was forgotten leaves none.

use super::terms::{Term, Text, Written};
use super::{TicketCode, TicketTest};

// What each sign adds to the logarithm of the odds.
const START: f64 = 0.85;
const ALL_TERMS_IN_THE_CODE: f64 = 2.05;
const ALL_EXACT_TERMS_IN_THE_CODE: f64 = 1.8;
const ALL_EXACT_TERMS_NOWHERE: f64 = -1.6;
/// Times the root of their number.
const WORDS_NOWHERE: f64 = -0.7;
const QUOTES_NOWHERE: f64 = -1.35;

// A text with more different words than this has any word by chance, so it counts for less.
const USUAL_CODE_WORDS: f64 = 100.0;
const USUAL_TEST_WORDS: f64 = 400.0;

pub(super) struct Traces<'a> {
    code: &'a TicketCode,
    tests: Text,
    /// The code, old and new, and the tests, in lower case.
    everything: String,
}

impl<'a> Traces<'a> {
    pub(super) fn new(code: &'a TicketCode, tests: &[TicketTest]) -> Self {
        let tests = Text::joined(tests.iter().map(|test| &test.text));
        let all = [&code.added, &code.former, &tests].map(Text::source);
        Self {
            code,
            everything: all.join("\n").to_lowercase(),
            tests,
        }
    }

    /// `own` are the terms that no other criterion has.
    pub(super) fn odds(&self, criterion: &str, own: &[&Term]) -> f64 {
        let written = Written::in_criterion(criterion);
        let own = own.iter().copied();
        let (exact, loose): (Vec<_>, Vec<_>) = own.clone().partition(|it| written.is_exact(it));
        let length = own.clone().map(Term::worth).sum::<f64>().max(1.0);
        let found: f64 = own.map(|term| term.worth() * self.in_code(term)).sum();
        let mut odds = START + ALL_TERMS_IN_THE_CODE * found / length;

        for term in &exact {
            let anywhere = self.in_change(term).max(term.credit_in(&self.code.former));
            let weight = ALL_EXACT_TERMS_IN_THE_CODE * self.in_code(term)
                + ALL_EXACT_TERMS_NOWHERE * (1.0 - anywhere);
            odds += weight / exact.len() as f64;
        }
        let words = loose.iter().filter(|term| term.single_word().is_some());
        let missing: f64 = words.map(|term| 1.0 - self.in_change(term)).sum();
        odds += WORDS_NOWHERE * missing.sqrt();

        let is_missing = |quote: &String| !self.everything.contains(quote);
        if !written.quotes.is_empty() && written.quotes.iter().all(is_missing) {
            odds += QUOTES_NOWHERE;
        }
        odds
    }

    pub(super) fn in_code(&self, term: &Term) -> f64 {
        credit(term, &self.code.added, USUAL_CODE_WORDS)
    }

    fn in_change(&self, term: &Term) -> f64 {
        self.in_code(term)
            .max(credit(term, &self.tests, USUAL_TEST_WORDS))
    }
}

fn credit(term: &Term, text: &Text, usual_words: f64) -> f64 {
    term.credit_in(text) * (usual_words / text.words.len() as f64).min(1.0)
}
