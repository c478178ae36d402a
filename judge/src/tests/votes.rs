//! The quorum, the threshold, and which criterion an objection counts against.

use Conclusion::*;
use proptest::prelude::*;

use super::*;

#[test]
fn each_mix_of_samples_pointers_and_failures() {
    let file = |confidence: f64| objects(json!({"confidence": confidence}));
    let quoted = |text: &str| objects(json!({"confidence": text, "divergence": "True"}));
    let command = |text| citing("command", text);
    let bare = || objects(json!({"evidence_pointer": null}));
    let garbage = || Ok("LGTM!".to_owned());
    let chatty = || {
        Ok(format!(
            "Let me see {{x}}.\n```json\n{}\n```",
            file(0.9).unwrap()
        ))
    };
    let draft = Ok(format!(r#"{} {{"divergence": "no"}}"#, file(0.9).unwrap()));
    #[rustfmt::skip]
    let table = [
        (vec![file(0.9), agrees(), file(0.9)], Confirmed, 2, "charges twice"),
        (vec![chatty(), quoted("0.9"), quoted("95%")], Confirmed, 3, "charges twice"),
        (vec![file(1.0), agrees(), agrees()], NoObjection, 1, "only 1 of 3"),
        (vec![agrees(), agrees(), agrees()], NoObjection, 0, "no answer found"),
        // The threshold.
        (vec![file(0.8), file(0.8), file(0.8)], Withheld, 3, "is 0.8, and a block needs more than 0.8"),
        (vec![file(0.8004), file(0.8004), agrees()], Withheld, 2, "needs more than"),
        (vec![file(0.801), file(0.801), agrees()], Confirmed, 2, ""),
        (vec![file(0.95), file(0.95), file(0.1)], Withheld, 3, "is 0.667, and"),
        // Pointers.
        (vec![citing("test", "fails"), bare(), agrees()], Confirmed, 2, ""),
        (vec![command("passes"), command("unrunnable"), command("fails")], Confirmed, 3, ""),
        (vec![command("passes"), command("passes"), bare()], Refuted, 3, "was refuted"),
        (vec![command("passes"), command("unrunnable"), agrees()], Withheld, 2, "no such tool"),
        (vec![citing("url", "fails"), command(" "), agrees()], Withheld, 2, "no evidence"),
        // Failures: each sample has a second try, and the count stays out of three.
        (vec![crash(), file(0.9), garbage(), file(0.9), agrees()], Confirmed, 2, ""),
        (vec![crash(), crash(), file(0.9), file(0.9)], Confirmed, 2, ""),
        (vec![agrees(), agrees()], NoObjection, 0, "1 failed"),
        (vec![file(1.0)], Failed, 1, "2 failed: the agent exited"),
        (vec![file(93.0); 6], Failed, 0, "`confidence` is not a number"),
        (vec![draft; 6], Failed, 0, "neither true nor false"),
    ];
    for (row, (replies, conclusion, agreed, reason)) in table.into_iter().enumerate() {
        let ruling = Case::refund().audit(&in_turn(replies)).rulings.remove(0);
        let votes = ruling.votes();
        assert_eq!(
            (ruling.conclusion(), votes.agreed),
            (conclusion, agreed),
            "row {row}: {votes:?}"
        );
        assert!(votes.reason.contains(reason), "row {row}: {votes:?}");
    }
}

#[test]
fn in_a_shared_call_each_objection_counts_against_its_own_criterion() {
    let mut case = Case::new(&[
        "It logs",
        "`refund` is called",
        "Orders expire",
        "It retries",
    ]);
    case.task.criteria[0].is_required = false;
    case.config.max_calls = 4.try_into().ok();
    let blocked = |reply| {
        let rulings = case.audit(&always(reply)).rulings;
        (0..4)
            .filter(|at| rulings[*at].conclusion() == Confirmed)
            .collect::<Vec<_>>()
    };
    // The required criteria come first in the prompt, each with one question.
    let other: Value = objects(json!({"check_id": "c3"})).unwrap().parse().unwrap();
    assert_eq!(
        blocked(objects(json!({"check_id": "c1", "others": [other]}))),
        [0, 2]
    );
    assert_eq!(blocked(objects(json!({"check_id": "side_effects"}))), [1]);
    assert_eq!(
        blocked(objects(json!({"rationale": "It retries for ever"}))),
        [3]
    );
}

#[test]
fn no_secret_and_no_other_sample_reaches_a_prompt_or_the_trace() {
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    let leak = objects(json!({"rationale": format!("it logs {secret}")}));
    let lone = objects(json!({"rationale": "one voice", "confidence": 0.85}));
    let agent = in_turn(vec![leak.clone(), leak, lone]);
    let case = Case::new(&[&format!("use {secret}")]).with("a.py", "", &format!("use('{secret}')"));
    let audit = case.audit(&agent);
    let trace = serde_json::to_string(&audit.trace).unwrap();
    assert!(
        trace.contains("it logs [masked]") && !trace.contains("one voice"),
        "{trace}"
    );
    assert!(!format!("{trace} {:?} {:?}", audit.rulings, agent.inputs()).contains(&secret[4..]));
}

fn any_reply() -> impl Strategy<Value = Reply> {
    let kind = prop::sample::select(&["file", "test", "command", "pass"][..]);
    let text = prop::sample::select(&["pay.py", "fails", "passes", "unrunnable", ""][..]);
    let objection = |(confidence, kind, text): (f64, _, _)| {
        objects(json!({"confidence": confidence, "evidence_pointer": pointer(kind, text)}))
    };
    prop_oneof![
        8 => (0.6..1.1, kind, text).prop_map(objection),
        1 => Just(agrees()),
        1 => Just(Ok(r#"{"divergence": false, "outcome": "pass"}"#.to_owned())),
        1 => Just(Err(Failure::OutputTooLarge)),
        1 => prop::collection::vec(any::<char>(), 0..40).prop_map(|text| Ok(String::from_iter(text))),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    })]

    #[test]
    fn no_output_blocks_without_a_quorum_confidence_and_a_confirmed_pointer(
        replies in prop::collection::vec(any_reply(), 0..7),
    ) {
        let is_objection = |reply: &&String| reply.contains(r#""divergence":true"#);
        let objections = replies.iter().flatten().filter(is_objection).count();
        match &Case::refund().audit(&in_turn(replies)).rulings[0] {
            Ruling::Blocked(votes, Evidence { pointer, .. }) => {
                let is_file = pointer.kind() == "file";
                prop_assert_eq!(pointer.target(), if is_file { "pay.py" } else { "fails" });
                prop_assert!(objections >= 2 && votes.confidence > Some(0.8));
            }
            Ruling::Withheld(_) | Ruling::Refuted(_) => prop_assert!(objections >= 2),
            Ruling::NoObjection(votes) | Ruling::Failed(votes) => prop_assert!(votes.agreed < 2),
        }
    }
}
