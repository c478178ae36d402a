//! How likely it is that a criterion was done, before any one test is given to it.
//!
//! A criterion that was done leaves its words and numbers in the code, even where its test is
//! worded quite differently. One that was forgotten leaves none.

use super::terms::{Term, Text};
use super::{TicketCriterion, TicketTest};

// What each sign adds to the logarithm of the odds.
const START: f64 = 2.3;
const ALL_TERMS_IN_THE_CODE: f64 = 3.0;
const NUMBER_IN_THE_CODE: f64 = 2.25;
const NUMBER_NOWHERE: f64 = -0.6;
/// Times the root of its length: a long criterion has some word in common with any test.
const LENGTH: f64 = -1.05;
/// With only one other criterion, half of all orders are right.
const ONE_RIVAL: f64 = -0.6;
/// Times the logarithm of the tests for each criterion, where that is below one.
const FEW_TESTS: f64 = 5.0;
/// And where it is above one, since one of many may fit by chance.
const MANY_TESTS: f64 = -1.7;
/// Code with more different words than this has any word by chance, so it counts for less.
const USUAL_CODE_WORDS: f64 = 60.0;

/// The part that all the criteria of a ticket share.
pub(super) fn of_ticket(criteria: &[TicketCriterion<'_>], tests: &[TicketTest]) -> f64 {
    let rivals = criteria.iter().filter(|it| it.needs_a_test).count().max(2) as f64 - 1.0;
    let tests_each = tests.len().max(1) as f64 / criteria.len() as f64;
    START
        + ONE_RIVAL / rivals.powi(2)
        + FEW_TESTS * tests_each.min(1.0).ln()
        + MANY_TESTS * tests_each.max(1.0).ln()
}

/// `own` are the terms that no other criterion has.
pub(super) fn of_criterion(own: &[&Term], code: &Text, tests: &[TicketTest]) -> f64 {
    let length = own.iter().map(|term| term.worth()).sum::<f64>().max(1.0);
    let found = own.iter().map(|term| term.worth() * term.credit_in(code));
    let mut in_code = ALL_TERMS_IN_THE_CODE * found.sum::<f64>() / length;
    let mut numbers = own.iter().filter(|term| term.is_a_telling_number());
    if numbers.clone().any(|it| it.credit_in(code) > 0.0) {
        in_code += NUMBER_IN_THE_CODE;
    }
    let mut prior = in_code * (USUAL_CODE_WORDS / code.words.len() as f64).min(1.0);
    let texts = || tests.iter().map(|test| &test.text).chain([code]);
    if numbers.any(|number| texts().all(|text| number.credit_in(text) == 0.0)) {
        prior += NUMBER_NOWHERE;
    }
    prior + LENGTH * length.sqrt()
}
