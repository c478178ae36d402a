//! Which differences are shown.

use std::rc::Rc;

use super::comparer;
use crate::confirm::Compared;
use crate::driver::{Results, Subject};
use crate::inputs::Input;
use crate::outcome::{End, Equality, Outcome};
use crate::rows;
use crate::value::{Call, Value};

#[test]
fn a_side_effect_that_looks_like_the_fix_gets_a_row_of_its_own() {
    let base = "def fee(amount: int):\n    return 0\n";
    // The fix raises the fee for 0 to 5. By mistake it also does for every negative amount.
    let head = base.replace("return 0", "return int(amount <= 5)");
    let files = [("a.py", base, head.as_str())];
    let comparer = comparer(&files);
    let target = &comparer.targets.all[0];
    let input = |amount: i128| Input {
        call: Call {
            receiver: None,
            arguments: vec![Value::Int(amount).into()],
        },
        is_recorded: false,
    };
    let results = |fee: fn(i128) -> i128| Results {
        outcomes: Vec::from_iter((-20..200).map(|amount| Outcome {
            end: End::Returned(Value::Int(fee(amount))),
            ..Outcome::default()
        })),
        was_started: true,
        ..Results::default()
    };
    let subject = Subject {
        target: Rc::clone(target),
        inputs: (-20..200).map(input).collect(),
    };
    let old = results(|_| 0);
    let new = results(|amount| (amount <= 5).into());
    let compared = Compared::of(&subject, &old, &new, &Equality::default());
    let findings = compared.findings.unwrap();
    let rows = rows::choose(&findings, &compared.census, 6);
    let amounts = rows
        .iter()
        .map(|it| &it.finding.input.call.arguments[0].value);
    assert_eq!(
        Vec::from_iter(amounts),
        [1, -9, 0].map(Value::Int).each_ref()
    );
}
