//! Whole audits against scripted agents.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use proptest::prelude::*;
use serde_json::{Value, json};
use shipmoor_agent::{Answer, Ask, Cancel, Failure, Prompt};
use shipmoor_core::config::JudgeConfig;
use shipmoor_core::mask::mask;

use crate::audit::Court;
use crate::calibration::Calibration;
use crate::signal::{File, Signal};
use crate::*;

type Reply = Result<String, Failure>;

/// Answers by a function of the whole input, and keeps what it was sent.
struct Scripted<F>(F, Mutex<Vec<String>>);

fn scripted<F: Fn(&str) -> Reply + Sync>(script: F) -> Scripted<F> {
    Scripted(script, Mutex::default())
}

impl<F: Fn(&str) -> Reply + Sync> Ask for Scripted<F> {
    fn ask(&self, prompt: &Prompt, _: &Cancel) -> Result<Answer, Failure> {
        let input = prompt.joined().to_string();
        self.1.lock().unwrap().push(input.clone());
        (self.0)(&input).map(|text| Answer {
            text,
            cost_usd: Some(0.25),
        })
    }
}

fn checks(questions: &[&str]) -> Reply {
    Ok(json!({"checks": questions.iter().map(|question| json!({"question": question})).collect::<Vec<_>>()})
        .to_string())
}

fn is_audit(input: &str) -> bool {
    input.contains("\"divergence\"")
}

/// One question, whose calls get `replies` in turn and then time out.
fn in_turn(replies: Vec<Reply>) -> Scripted<impl Fn(&str) -> Reply + Sync> {
    let replies = Mutex::new(replies.into_iter());
    scripted(move |input| match is_audit(input) {
        true => replies
            .lock()
            .unwrap()
            .next()
            .unwrap_or(Err(Failure::TimedOut(1))),
        false => checks(&["Is `refund` called?"]),
    })
}

/// A pointer's text says what comes of it. Keeps what it confirmed.
#[derive(Default)]
struct Oracle(Mutex<Vec<Pointer>>);

impl Confirm for Oracle {
    fn confirm(&self, pointer: &Pointer) -> Confirmation {
        match pointer.target().as_str() {
            "pay.py" | "big.py" | "fails" => {
                self.0.lock().unwrap().push(pointer.clone());
                Confirmation::Confirmed("seen".into())
            }
            "unrunnable" => Confirmation::NotRun("no such tool".into()),
            _ => Confirmation::Refuted("it passes".into()),
        }
    }
}

fn pointer(kind: &str, text: &str) -> Value {
    json!({"kind": kind, "fields": {"path": text, "id": text, "command": text}})
}

fn saying(rationale: &str, confidence: f64, pointer: Value) -> Reply {
    Ok(json!({"divergence": true, "confidence": confidence, "evidence_pointer": pointer, "rationale": rationale}).to_string())
}

fn diverges(confidence: f64, kind: &str, text: &str) -> Reply {
    saying("it charges twice", confidence, pointer(kind, text))
}

fn agrees() -> Reply {
    Ok(r#"{"divergence": false, "confidence": 0.99, "evidence_pointer": null, "rationale": "all is well"}"#
        .into())
}

const SMALL: &[(&str, &str)] = &[("pay.py", "charge()\n")];

fn hear(
    agent: &dyn Ask,
    oracle: &Oracle,
    files: &[(&str, &str)],
    criteria: &[&str],
    concurrency: usize,
) -> Audit {
    let signal = Signal(
        files
            .iter()
            .map(|(path, text)| File::of_text(path, "new".into(), "", text))
            .collect(),
    );
    let obligations: Vec<_> = criteria
        .iter()
        .map(|text| Obligation {
            id: "id".into(),
            text: mask(text),
        })
        .collect();
    let config = JudgeConfig {
        concurrency: concurrency.try_into().ok(),
        signal_bytes: 1000.try_into().ok(),
    };
    let calibration = Calibration::load().unwrap();
    Court {
        agent,
        confirm: oracle,
        calibration,
        config: &config,
        progress: &|_| (),
    }
    .hear(&signal, &obligations)
}

fn ruling(files: &[(&str, &str)], replies: Vec<Reply>) -> Ruling {
    hear(
        &in_turn(replies),
        &Oracle::default(),
        files,
        &["`refund` is called"],
        1,
    )
    .rulings
    .remove(0)
}

fn name(ruling: &Ruling) -> &'static str {
    match ruling {
        Ruling::Blocked { .. } => "blocked",
        Ruling::Withheld { .. } => "withheld",
        Ruling::Abstained { .. } => "abstained",
    }
}

#[test]
fn each_mix_of_samples_pointers_and_failures() {
    let file = |confidence| diverges(confidence, "file", "pay.py");
    let command = |text| diverges(0.9, "command", text);
    let bare = || saying("it charges twice", 0.9, Value::Null);
    let garbage = || Ok("LGTM!".to_owned());
    let crash = || Err(Failure::Failed("exited with status 1".into()));
    let chatty = || {
        Ok(format!(
            "Let me see {{x}}.\n```json\n{}\n```\nDone.",
            file(0.9).unwrap()
        ))
    };
    #[rustfmt::skip]
    let table = [
        (vec![file(0.9), file(0.9), file(0.9)], "blocked", 3, "charges twice"),
        (vec![file(0.9), agrees(), file(0.9)], "blocked", 2, "charges twice"),
        (vec![chatty(), chatty(), agrees()], "blocked", 2, "charges twice"),
        (vec![file(1.0), agrees(), agrees()], "abstained", 1, "only 1 of 3"),
        (vec![agrees(), agrees(), agrees()], "abstained", 0, "no sample saw"),
        // The threshold.
        (vec![file(0.8), file(0.8), file(0.8)], "withheld", 3, "0.8 is not above 0.8"),
        (vec![file(0.7), file(0.9), agrees()], "withheld", 2, "0.8 is not above 0.8"),
        (vec![file(0.8004), file(0.8004), agrees()], "withheld", 2, "not above"),
        (vec![file(0.801), file(0.801), agrees()], "blocked", 2, ""),
        (vec![file(0.95), file(0.95), file(0.1)], "withheld", 3, "0.667 is not above"),
        // Pointers.
        (vec![command("fails"), command("fails"), agrees()], "blocked", 2, ""),
        (vec![diverges(0.9, "test", "fails"), bare(), agrees()], "blocked", 2, ""),
        (vec![diverges(0.9, "file", "./pay.py"), bare(), bare()], "blocked", 3, ""),
        (vec![command("passes"), command("unrunnable"), command("fails")], "blocked", 3, ""),
        (vec![command("passes"), command("passes"), bare()], "abstained", 3, "was refuted"),
        (vec![diverges(0.9, "file", "gone.py"), bare(), agrees()], "abstained", 2, "`gone.py` was refuted"),
        (vec![command("passes"), command("unrunnable"), agrees()], "withheld", 2, "no such tool"),
        (vec![bare(), bare(), bare()], "withheld", 3, "no evidence"),
        (vec![diverges(0.9, "url", "fails"), command(" "), agrees()], "withheld", 2, "no evidence"),
        // Failures: each sample has a second try, and the count stays out of three.
        (vec![crash(), file(0.9), garbage(), file(0.9), agrees()], "blocked", 2, ""),
        (vec![crash(), crash(), file(0.9), file(0.9)], "blocked", 2, ""),
        (vec![file(1.0), crash(), crash(), crash(), crash(), file(1.0)], "abstained", 1, "2 failed: the agent exited"),
        (vec![file(93.0); 6], "abstained", 0, "not the JSON"),
        (vec![Ok(format!("{} {}", file(0.9).unwrap(), r#"{"divergence": "no"}"#)); 6], "abstained", 0, "not the JSON"),
        (vec![], "abstained", 0, "timed out"),
    ];
    for (row, (replies, expected, agreed, reason)) in table.into_iter().enumerate() {
        let ruling = ruling(SMALL, replies);
        assert_eq!(
            (name(&ruling), ruling.opinion().agreed),
            (expected, agreed),
            "row {row}: {ruling:?}"
        );
        assert!(
            ruling.opinion().reason.contains(reason),
            "row {row}: {ruling:?}"
        );
    }
}

#[test]
fn a_trimmed_view_proves_no_absence() {
    let big = "x = 1\n".repeat(1000);
    let hidden_name = format!("refund({})", "1,".repeat(1000));
    let flagged = diverges(0.9, "file", "pay.py")
        .map(|reply| reply.replacen('{', r#"{"absence": true, "#, 1));
    let absent = |pointer| saying("refund isn't called", 0.9, pointer);
    for (big, reply, expected) in [
        ("x = 1\n", absent(pointer("file", "pay.py")), "blocked"),
        (&big, absent(pointer("file", "pay.py")), "withheld"),
        (&big, flagged, "withheld"),
        (&big, diverges(0.9, "file", "big.py"), "withheld"),
        (&hidden_name, diverges(0.9, "file", "pay.py"), "withheld"),
        (&big, diverges(0.9, "file", "pay.py"), "blocked"),
        (&big, absent(pointer("command", "fails")), "blocked"),
    ] {
        let ruling = ruling(&[SMALL[0], ("big.py", big)], vec![reply.clone(); 3]);
        assert_eq!(name(&ruling), expected, "{reply:?}");
    }
}

#[test]
fn a_name_that_the_agent_drops_is_asked_about_anyway() {
    let agent =
        scripted(
            |input| match (is_audit(input), input.contains("says of `payment_failed`?")) {
                (false, _) => checks(&["Is refund called?", "Is refund called?", " "]),
                (true, true) => diverges(0.9, "file", "pay.py"),
                (true, false) => agrees(),
            },
        );
    let oracle = Oracle::default();
    let audit = hear(
        &agent,
        &oracle,
        SMALL,
        &["the refund function is called on payment_failed"],
        9,
    );
    assert_eq!(name(&audit.rulings[0]), "blocked");
    assert_eq!((audit.usage.calls, audit.usage.cost_usd), (7, Some(1.75)));
}

#[test]
fn the_phases_are_told_apart_whatever_the_criterion_says() {
    let agent = in_turn(vec![agrees(); 3]);
    hear(
        &agent,
        &Oracle::default(),
        SMALL,
        &[r#"`refund` prints "divergence" and "checks""#],
        1,
    );
    let inputs = agent.1.into_inner().unwrap();
    assert!(
        inputs[0].contains("\"checks\"")
            && !is_audit(&inputs[0])
            && !inputs[0].contains("charge()")
    );
    assert!(
        inputs[1..]
            .iter()
            .all(|input| is_audit(input) && !input.contains("\"checks\""))
            && inputs.len() == 4
    );
}

#[test]
fn a_flood_of_questions_is_cut_and_said_so() {
    let many: Vec<_> = (0..500)
        .map(|number| format!("Question {number}?"))
        .collect();
    let agent = scripted(|input| {
        if is_audit(input) {
            agrees()
        } else {
            checks(&many.iter().map(String::as_str).collect::<Vec<_>>())
        }
    });
    let audit = hear(&agent, &Oracle::default(), SMALL, &["it works"], 9);
    assert_eq!(audit.usage.calls, 1 + 8 * 3);
    assert!(audit.warnings[0].contains("492 were not asked"));
}

#[test]
fn an_agent_that_is_down_is_not_asked_about_every_criterion() {
    for (failure, calls) in [
        (Failure::NotLoggedIn("run /login".into()), 1),
        (Failure::TimedOut(5), 12),
    ] {
        let audit = hear(
            &scripted(|_| Err(failure.clone())),
            &Oracle::default(),
            SMALL,
            &["it works"; 50],
            1,
        );
        assert_eq!(
            (audit.usage.calls, audit.warnings),
            (calls, vec![mask(&failure.to_string())])
        );
        assert!(
            audit
                .rulings
                .iter()
                .all(|ruling| *ruling == Ruling::unheard(mask(&failure.to_string())))
        );
    }
}

#[test]
fn calls_overlap_up_to_the_bound_and_no_further() {
    let (running, peak, reached) = (AtomicUsize::new(0), Mutex::new(0), Condvar::new());
    let agent = scripted(|input| {
        if !is_audit(input) {
            return checks(&["One?", "Two?", "Three?"]);
        }
        let now = running.fetch_add(1, Ordering::SeqCst) + 1;
        let mut highest = peak.lock().unwrap();
        *highest = now.max(*highest);
        reached.notify_all();
        drop(reached.wait_timeout_while(highest, Duration::from_secs(30), |highest| *highest < 4));
        running.fetch_sub(1, Ordering::SeqCst);
        agrees()
    });
    assert_eq!(
        hear(&agent, &Oracle::default(), SMALL, &["it works"; 5], 4)
            .usage
            .calls,
        50
    );
    assert_eq!(*peak.lock().unwrap(), 4);
}

#[test]
fn no_secret_and_no_lone_sample_reaches_a_prompt_or_the_trace() {
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    let leak = saying(
        &format!("it logs {secret}"),
        0.9,
        pointer("command", &format!("echo {secret}")),
    );
    let replies = Mutex::new(vec![
        leak.clone(),
        leak,
        saying("one voice", 0.85, pointer("command", "unrunnable")),
    ]);
    let agent = scripted(|input| match is_audit(input) {
        true => replies.lock().unwrap().remove(0),
        false => checks(&[&format!("Is {secret} used?")]),
    });
    let audit = hear(
        &agent,
        &Oracle::default(),
        &[("pay.py", &format!("use('{secret}')"))],
        &[&format!("use {secret}")],
        1,
    );
    let trace = serde_json::to_string(&audit.trace).unwrap();
    assert!(
        trace.contains("it logs [masked]") && !trace.contains("one voice"),
        "{trace}"
    );
    assert!(!format!("{trace} {:?} {:?}", audit.rulings, agent.1).contains(&secret[4..]));
}

fn any_reply() -> impl Strategy<Value = Reply> {
    let kind = prop::sample::select(&["file", "test", "command", "pass"][..]);
    let text = prop::sample::select(&["pay.py", "fails", "passes", "unrunnable", ""][..]);
    prop_oneof![
        8 => (0.6..1.1, kind, text).prop_map(|(confidence, kind, text)| diverges(confidence, kind, text)),
        1 => Just(agrees()),
        1 => Just(Ok(r#"{"divergence": false, "verdict": "ready", "outcome": "pass"}"#.to_owned())),
        1 => Just(Err(Failure::OutputTooLarge)),
        1 => prop::collection::vec(any::<char>(), 0..40).prop_map(|text| Ok(text.into_iter().collect())),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn no_output_blocks_without_a_quorum_confidence_and_a_confirmed_pointer(replies in prop::collection::vec(any_reply(), 0..7)) {
        let oracle = Oracle::default();
        let diverging = replies.iter().flatten().filter(|reply| reply.contains(r#""divergence":true"#)).count();
        let audit = hear(&in_turn(replies), &oracle, SMALL, &["`refund` is called"], 1);
        match &audit.rulings[0] {
            Ruling::Blocked { opinion, evidence } => {
                prop_assert!(oracle.0.lock().unwrap().contains(&evidence.pointer));
                prop_assert!(diverging >= 2 && opinion.confidence > Some(0.8));
            }
            Ruling::Withheld { .. } => prop_assert!(diverging >= 2),
            Ruling::Abstained { .. } => prop_assert!(oracle.0.lock().unwrap().is_empty()),
        }
    }
}
