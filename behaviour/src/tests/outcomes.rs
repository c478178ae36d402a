//! The whole comparison, against a runner that answers as it is told.

use std::cell::Cell;
use std::convert::Infallible;

use serde_json::{Value, json};

use super::comparer;
use crate::outcome::{Equality, Mismatch};
use crate::{Comparison, DifferenceKind, Output, Run, Side};

/// Compares a function whose every call ends as `answer` says, by side and by round of runs.
fn comparison(name: &str, answer: impl Fn(Side, usize) -> Vec<Value>) -> Comparison {
    let base = format!("def {name}(flag: bool):\n    return 0\n");
    let rounds = Cell::new(0);
    let runner = |runs: Vec<Run>| {
        let round = rounds.replace(rounds.get() + 1);
        let outputs = runs.iter().map(|run| {
            let mut output = Output::default();
            for end in answer(run.side, round) {
                output
                    .lines
                    .extend((0..2).map(|id| json!([id, {"end": end}]).to_string()));
            }
            output
        });
        Ok::<_, Infallible>(outputs.collect())
    };
    let Ok(comparison) = comparer(&[("a.py", &base, &base.replace('0', "1"))]).compare(&runner);
    comparison
}

/// The first difference between two endings, and whether a caller could meet it.
fn difference(old: Value, new: Value) -> Option<(DifferenceKind, bool)> {
    let found = comparison("f", |side, _| {
        vec![if side == Side::Base { &old } else { &new }.clone()]
    });
    assert_eq!(found.functions_compared, 1);
    found
        .differences
        .first()
        .map(|it| (it.kind, it.is_observable))
}

fn returns(value: Value) -> Value {
    json!({"returned": value})
}

fn raises(kind: &str, message: &str) -> Value {
    let cause = match kind {
        "TypeError" => "crash",
        "KeyError" => "other",
        _ => "refusal",
    };
    json!({"raised": {"kind": kind, "message": message, "cause": cause}})
}

#[test]
fn what_a_caller_could_meet_counts() {
    let one = || returns(json!({"int": 1}));
    let counts = |kind| Some((kind, true));
    assert_eq!(
        difference(one(), returns(json!({"int": 2}))),
        counts(DifferenceKind::Result)
    );
    assert_eq!(
        difference(one(), raises("TypeError", "")),
        counts(DifferenceKind::NowFails)
    );
    assert_eq!(
        difference(raises("ValueError", ""), one()),
        counts(DifferenceKind::NowWorks)
    );
    assert_eq!(
        difference(raises("ValueError", ""), raises("TypeError", "")),
        counts(DifferenceKind::NowFails)
    );
}

#[test]
fn what_became_of_nonsense_does_not() {
    let crash = || raises("TypeError", "");
    let refusal = || raises("ValueError", "");
    assert_eq!(
        difference(crash(), refusal()),
        Some((DifferenceKind::OtherError, false))
    );
    assert_eq!(
        difference(crash(), returns(json!("null"))),
        Some((DifferenceKind::NowWorks, false))
    );
    assert_eq!(difference(raises("KeyError", ""), crash()), None);
    assert_eq!(
        difference(refusal(), raises("ValueError", "other words")),
        None
    );
}

#[test]
fn what_a_refactoring_may_change_is_no_difference() {
    let object = |fields: Value| json!({"object": {"name": "A", "fields": fields}});
    for (old, new) in [
        (json!({"float": 0.3}), json!({"float": 0.1 + 0.2})),
        (json!({"int": 2}), json!({"float": 2.0})),
        (json!({"list": ["null"]}), json!({"yielded": ["null"]})),
        (
            json!({"list": vec!["null"; 300]}),
            json!({"yielded": vec!["null"; 200]}),
        ),
        (
            object(json!([["a", {"list": [{"map": []}]}]])),
            object(json!([["a", {"list": [{"tuple": []}]}]])),
        ),
        (
            json!({"map": [[{"int": 1}, "null"], [{"int": 2}, "null"]]}),
            json!({"map": [[{"int": 2}, "null"], [{"int": 1}, "null"]]}),
        ),
        (
            object(json!([["a", {"int": 1}]])),
            object(json!([["b", {"int": 2}]])),
        ),
        (
            object(json!([["a", {"list": []}]])),
            object(json!([["a", {"set": []}]])),
        ),
    ] {
        assert_eq!(
            difference(returns(old.clone()), returns(new)),
            None,
            "{old}"
        );
    }
    let cents = [1_234_567.88, 1_234_567.89].map(|it| returns(json!({"float": it})));
    assert!(difference(cents[0].clone(), cents[1].clone()).is_some());
}

#[test]
fn a_renamed_enum_keeps_its_members() {
    let equality = Equality {
        hidden: ["Status", "State"].map(str::to_owned).into(),
    };
    let same = |old, new| {
        equality.same(
            &crate::value::Value::source(old),
            &crate::value::Value::source(new),
        )
    };
    assert!(same("Status.PAID", "State.PAID"));
    assert!(!same("Status.PAID", "State.OPEN"));
}

#[test]
fn an_invented_call_of_a_private_function_does_not_count() {
    let found = comparison("_f", |side, _| vec![returns(json!({"int": side as u8}))]);
    assert!(!found.differences[0].is_observable);
}

#[test]
fn a_function_that_disagrees_with_itself_is_skipped_and_listed() {
    let number = |number: usize| returns(json!({"int": number}));
    let within_a_run = comparison("f", |side, _| vec![number(side as usize), number(5)]);
    let between_runs = comparison("f", |side, round| vec![number(side as usize + 2 * round)]);
    for found in [within_a_run, between_runs] {
        assert_eq!(
            (
                found.functions_compared,
                found.calls,
                found.differences.len()
            ),
            (0, 0, 0)
        );
        assert_eq!(
            found.skipped[0].reason,
            "it gives different results for the same call"
        );
    }
}

#[test]
fn new_code_that_alone_disagrees_with_itself_has_changed() {
    let number = |number: usize| returns(json!({"int": number}));
    let found = comparison("f", |side, _| match side {
        Side::Base => vec![number(1)],
        Side::Head => vec![number(1), number(2)],
    });
    let first = &found.differences[0];
    assert_eq!((&*first.after, first.is_observable), ("sometimes 2", true));
}

#[test]
fn a_function_that_always_crashes_was_not_compared() {
    let found = comparison("f", |_, _| vec![raises("TypeError", "")]);
    assert_eq!(found.functions_compared, 0);
    assert_eq!(
        found.skipped[0].reason,
        "it needs more than the inputs that could be made"
    );
}

#[test]
fn what_a_call_did_before_it_refused_is_compared() {
    let refusal = |count: u8| {
        let outcome = json!({"end": raises("ValueError", ""), "inputs": [{"int": count}]});
        serde_json::from_value(outcome).unwrap()
    };
    let mismatch = |old, new| Equality::default().mismatch(&refusal(old), &refusal(new));
    assert_eq!(mismatch(1, 1), None);
    assert_eq!(mismatch(1, 2), Some(Mismatch::Input(0)));
}

#[test]
fn a_side_that_says_nothing_is_neither_agreement_nor_difference() {
    let found = comparison("f", |side, _| match side {
        Side::Base => Vec::new(),
        Side::Head => vec![returns(json!("null"))],
    });
    assert_eq!((found.functions_compared, found.differences.len()), (0, 0));
    assert_eq!(
        found.skipped[0].reason,
        "the test runner could not build or load a test that calls it"
    );
}
