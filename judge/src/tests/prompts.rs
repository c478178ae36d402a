//! Every prompt, whole, and what the view of a large change keeps.

use super::*;
use crate::view::View;

fn inputs(case: &Case) -> Vec<String> {
    let agent = always(agrees());
    case.audit(&agent);
    agent.inputs()
}

#[test]
fn both_phases_and_the_deep_audit() {
    let mut case = Case::new(&["`refund` is called on payment_failed"]);
    case.task.findings = vec!["test_pay.py::test_refund fails without the change".into()];
    let sent = inputs(&case);
    insta::assert_snapshot!("questions", sent[0]);
    insta::assert_snapshot!("audit", sent[1]);
    case.config.deep = true;
    insta::assert_snapshot!("deep_audit", inputs(&case)[1]);
}

#[test]
fn the_phases_are_told_apart_whatever_the_criterion_says() {
    let sent = inputs(&Case::new(&[
        r#"`refund` prints "divergence" and "checks""#,
    ]));
    assert!(sent[0].contains("\"checks\"") && !is_audit(&sent[0]) && !sent[0].contains("charge()"));
    assert!(
        sent[1..]
            .iter()
            .all(|input| is_audit(input) && !input.contains("\"checks\""))
    );
}

#[test]
fn the_audits_of_a_run_differ_only_after_the_change() {
    let sent =
        inputs(&Case::new(&["`tax` is added", "`charge` is called"]).with("a.py", "", "tax"));
    let audits: Vec<_> = sent.iter().filter(|input| is_audit(input)).collect();
    let (shared, _) = audits[0].split_once("\nCriterion: ").unwrap();
    assert!(shared.contains("END CHANGE DATA") && audits.iter().all(|it| it.starts_with(shared)));
}

fn view(case: &Case, budget: usize) -> View {
    View::of(
        &case.signal(),
        &case.task.intent,
        &"`refund` a payment".into(),
        budget,
    )
}

#[test]
fn a_long_file_keeps_the_lines_that_matter_and_a_lock_file_none() {
    let long = format!("{}refund()\n", "filler = 1\n".repeat(5000));
    let case = Case::refund()
        .with("a.lock", "", &"refund payment\n".repeat(5000))
        .with("long.py", "", &long)
        .with("vendor/small.py", "", "y = 2\n");
    let View { text, trimmed, .. } = view(&case, 2000);
    for kept in [
        "5001+ refund()",
        "1+ y = 2",
        "not shown: lock file",
        "TRIMMED: 1 of 4",
    ] {
        assert!(text.contains(kept), "{kept}\n{text}");
    }
    assert!(text.len() < 2300 && trimmed == ["long.py"], "{text}");
}

#[test]
fn very_many_files_and_one_huge_line_stay_within_the_budget() {
    let case = Case::refund().with("big.js", "", &format!("refund({})", "1,".repeat(50_000)));
    let mut signal = case.signal();
    let small =
        |number| File::of_text(&format!("src/{number}.py"), &"new".into(), "", "x\n", false);
    signal.files.extend((0..3000).map(small));
    let view = View::of(&signal, &"".into(), &"`refund` is called".into(), 4000);
    assert!(view.text.len() < 4300 && view.trimmed.len() > 2900 && view.hides_a_name);
}
