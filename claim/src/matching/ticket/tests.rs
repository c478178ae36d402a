use super::*;
use crate::intent::unchanged;
use crate::matching::vocabulary::key_words;

const TICKET: [&str; 4] = [
    "Orders get a discount",
    "Staff may buy at cost",
    "The fee never exceeds 20",
    "Receipts show the tax",
];

/// A test that needs the change, and runs one changed statement. Its name ends at the first colon.
fn test(source: &str, statement: u32) -> TicketTest {
    TicketTest {
        name: key_words(source.split(':').next().unwrap()),
        text: Text::new(source.to_owned()),
        lines: BTreeSet::from([("shop.py".to_owned(), statement)]),
        needs_the_change: true,
        ..TicketTest::default()
    }
}

/// Each runs a statement of its own.
fn distinct(sources: &[&str]) -> Vec<TicketTest> {
    let each = sources.iter().zip(0..);
    each.map(|(source, line)| test(source, line)).collect()
}

fn matches(criteria: &[&str], tests: &[TicketTest]) -> Vec<Match> {
    matches_with(criteria, tests, "")
}

fn matches_with(criteria: &[&str], tests: &[TicketTest], code: &str) -> Vec<Match> {
    let criteria = criteria.iter().map(|text| TicketCriterion {
        text,
        needs_a_test: !unchanged::preserves(text),
        is_guard: unchanged::guards(text),
        keeps_old_behaviour: unchanged::keeps(text),
    });
    let code = TicketCode {
        added: Text::new(code.to_owned()),
        ..TicketCode::default()
    };
    match_ticket(&Vec::from_iter(criteria), tests, &code)
}

fn tests_of(criteria: &[&str], tests: &[TicketTest]) -> Vec<Vec<usize>> {
    let matches = matches(criteria, tests).into_iter();
    matches.map(|it| it.tests).collect()
}

#[test]
fn words_and_their_synonyms_find_tests_in_any_order() {
    let tests = distinct(&["tax", "fee_is_capped", "staff_price", "discount"]);
    assert_eq!(tests_of(&TICKET, &tests), [[3], [2], [1], [0]]);
}

#[test]
fn a_test_in_other_words_needs_its_place_in_the_order() {
    let between = distinct(&["discount", "employees: cost", "fee_is_capped", "tax"]);
    assert_eq!(tests_of(&TICKET, &between), [[0], [1], [2], [3]]);
    let last = distinct(&["discount", "fee_is_capped", "tax", "employees"]);
    assert_eq!(tests_of(&TICKET, &last)[1], [0; 0]);
}

#[test]
fn code_with_a_criterions_words_backs_a_test_that_has_none() {
    let ticket = [TICKET[0], TICKET[1], "A lock lifts after 15 minutes"];
    let tests = distinct(&["discount", "staff_cost", "waiting_helps", "discount_twice"]);
    let tests_with = |code| matches_with(&ticket, &tests, code).remove(2).tests;
    assert_eq!(tests_with("if is_staff: return cost"), [0; 0]);
    assert_eq!(tests_with("LOCK_MINUTES = 15"), [2]);
}

#[test]
fn a_value_tells_criteria_apart() {
    let ticket = ["Prices may start with $", "Prices may end in %"];
    let tests = distinct(&["one: parse('5%')", "other: parse('$5')"]);
    let offered = matches(&ticket, &tests).into_iter().map(|it| it.likeliest);
    assert_eq!(Vec::from_iter(offered), [Some(1), Some(0)]);
}

#[test]
fn a_spare_test_is_only_offered_for_a_forgotten_criterion() {
    let tests = distinct(&["discount", "big_order_discount", "fee_is_capped", "tax"]);
    let forgotten = &matches(&TICKET, &tests)[1];
    assert_eq!(forgotten.tests, [0; 0]);
    assert!(forgotten.likeliest.is_some());
    let half = distinct(&["refund", "partial_refund"]);
    assert_eq!(tests_of(&["Refund it", "Send an email"], &half)[1], [0; 0]);
}

#[test]
fn many_tests_of_other_criteria_do_not_add_up_to_one() {
    let mut tests = distinct(&["discount"]);
    tests.extend((0..12).map(|it| test(&format!("case_{}", 100 + it), it)));
    tests.extend(distinct(&["fee_is_capped", "tax"]));
    assert_eq!(tests_of(&TICKET, &tests)[1], [0; 0]);
}

#[test]
fn one_test_serves_two_criteria_only_if_it_names_both() {
    let ticket = ["Refund it", "Send an email"];
    let both = distinct(&["refund_sends_email"]);
    assert_eq!(tests_of(&ticket, &both), [[0], [0]]);
    assert_eq!(tests_of(&ticket, &distinct(&["refund"])), [vec![0], vec![]]);
}

#[test]
fn a_test_that_held_before_serves_only_a_guard_or_code_of_its_own() {
    let mut tests = distinct(&["discount", "staff_cost", "fee_is_capped", "tax"]);
    tests[1].needs_the_change = false;
    tests[2].needs_the_change = false;
    assert_eq!(tests_of(&TICKET, &tests)[1..3], [vec![], vec![2]]);
    assert_eq!(matches(&TICKET, &tests)[1].likeliest, Some(1));
    tests[1].has_code_to_itself = true;
    assert_eq!(tests_of(&TICKET, &tests)[1], [1]);
}

#[test]
fn a_long_ticket_is_matched_by_its_words() {
    let ticket: Vec<_> = (100..160).map(|it| format!("Serve plan {it}")).collect();
    let ticket: Vec<_> = ticket.iter().map(String::as_str).collect();
    let tests: Vec<_> = (100..159)
        .map(|it| test(&format!("plan_{it}"), it))
        .collect();
    let mut expected: Vec<_> = (0..59).map(|it| vec![it]).collect();
    expected.push(Vec::new());
    assert_eq!(tests_of(&ticket, &tests), expected);
}

#[test]
fn code_backs_no_criterion_where_there_are_too_few_tests() {
    let ticket = [TICKET[0], TICKET[1], "A lock lifts after 15 minutes"];
    let tests = distinct(&["discount", "staff_cost"]);
    let found = matches_with(&ticket, &tests, "LOCK_MINUTES = 15");
    assert_eq!(found[2].tests, [0; 0]);
}

#[test]
fn a_test_may_be_named_in_words_that_other_criteria_share() {
    let ticket = [
        "Negative amounts are refused",
        "Amounts of the same currency can be summed up",
        "Mixed currencies cannot be summed",
    ];
    let tests = distinct(&["amounts_of_same_currency", "negative", "mixed"]);
    assert_eq!(tests_of(&ticket, &tests), [[1], [0], [2]]);
}
