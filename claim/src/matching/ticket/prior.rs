//! How likely it is that a criterion was done, before any one test is given to it.
//!
//! A criterion that was done leaves its words and numbers in the code, even where its test is
//! worded quite differently. One that was forgotten leaves none.

use std::collections::BTreeSet;

use super::terms::Term;
use super::{NewCode, TicketCriterion, TicketTest};

// What each sign adds to the logarithm of the odds.
const START: f64 = 0.55;
const NUMBER_IN_THE_CODE: f64 = 1.3;
const NUMBER_NOWHERE: f64 = -1.4;
// These are times the root of the number of such terms.
const NEW_TO_THE_CODE: f64 = 1.1;
const NOWHERE: f64 = -0.8;
const QUOTED_AND_NOWHERE: f64 = -2.3;
// A large change has any word by chance. These are times the logarithm of how far it is over the usual.
const MANY_TESTS: f64 = -0.9;
const MUCH_CODE: f64 = -1.8;
const USUAL_TESTS_EACH: f64 = 2.0;
const USUAL_CODE_WORDS: f64 = 60.0;

/// The part that all the criteria of a ticket share.
pub(super) fn of_ticket(
    criteria: &[TicketCriterion<'_>],
    code: &NewCode,
    tests: &[TicketTest],
) -> f64 {
    let claims = criteria.iter().filter(|it| it.needs_a_test).count().max(1);
    let excess = |count: usize, usual: f64| (count as f64 / usual).max(1.0).ln();
    START
        + MANY_TESTS * excess(tests.len(), USUAL_TESTS_EACH * claims as f64)
        + MUCH_CODE * excess(code.text.words.len(), USUAL_CODE_WORDS)
}

/// `own` are the terms of `criterion` that no other has.
pub(super) fn of_criterion(
    criterion: &str,
    own: &[&Term],
    code: &NewCode,
    tests: &[TicketTest],
) -> f64 {
    let in_code = |term: &Term| term.credit_in(&code.text);
    let absence = |term: &Term| {
        let in_tests = tests.iter().map(|test| term.credit_in(&test.text));
        1.0 - in_tests.fold(in_code(term), f64::max)
    };
    let root_of_sum = |credit: &dyn Fn(&Term) -> f64| {
        let credits = own.iter().map(|term| term.worth() * credit(term));
        credits.sum::<f64>().sqrt()
    };
    let is_old = |term: &Term| matches!(term, Term::Word(word) if code.former.contains(word));
    let quotations = criterion.split(['`', '"']).skip(1).step_by(2);
    let quoted = BTreeSet::from_iter(quotations.flat_map(Term::all_in));
    let numbers = || own.iter().filter(|term| term.is_a_telling_number());

    NEW_TO_THE_CODE * root_of_sum(&|term| f64::from(!is_old(term)) * in_code(term))
        + NOWHERE * root_of_sum(&absence)
        + QUOTED_AND_NOWHERE * root_of_sum(&|term| f64::from(quoted.contains(term)) * absence(term))
        + NUMBER_IN_THE_CODE * f64::from(numbers().any(|it| in_code(it) > 0.0))
        + NUMBER_NOWHERE * f64::from(numbers().any(|it| absence(it) == 1.0))
}
