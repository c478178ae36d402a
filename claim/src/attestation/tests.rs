use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use serde_json::{Value, json};
use ssh_key::private::Ed25519Keypair;

use super::*;
use crate::intent::{Confidence, Intent};

fn key(seed: u8) -> SigningKey {
    SigningKey(Ed25519Keypair::from_seed(&[seed; 32]))
}

fn report(verdict: &str, exit_code: u8, result: &str, witnesses: &[&str]) -> Value {
    let criteria = [json!({"id": "c1", "result": result})];
    json!({"verdict": verdict, "exit_code": exit_code, "criteria": criteria, "witnesses": witnesses})
}

fn record(verdict: &str, exit_code: u8) -> Record {
    Record {
        head_tree: "1".repeat(40).parse().unwrap(),
        head_commit: None,
        base_tree: "2".repeat(40).parse().unwrap(),
        base_commit: None,
        scope: String::new(),
        left_out: Vec::new(),
        intent: Intent {
            text: "Refund ~~~ ???".to_owned(),
            sources: Vec::new(),
            confidence: Confidence::Low,
            digest: shipmoor_core::digest::labelled(""),
            criteria: Vec::new(),
            retires: Vec::new(),
            self_written: false,
            notes: Vec::new(),
        },
        config_digest: String::new(),
        settings: Settings::default(),
        report: report(verdict, exit_code, "proven", &["t"]),
    }
}

fn with_payload(attestation: &str, edit: impl FnOnce(String) -> String) -> String {
    let mut envelope: Value = serde_json::from_str(attestation).unwrap();
    let payload = STANDARD
        .decode(envelope["payload"].as_str().unwrap())
        .unwrap();
    envelope["payload"] = edit(String::from_utf8(payload).unwrap()).into();
    envelope.to_string()
}

#[test]
fn only_the_signing_key_opens_it() {
    let ready = record("ready", 0);
    let signed = attest(&ready, Some(&key(1)));
    assert_eq!(read(&signed, Some(&key(1).public())), Ok(ready.clone()));
    assert!(matches!(
        read(&signed, Some(&key(2).public())),
        Err(Refusal::BadSignature(_))
    ));
    assert_eq!(
        read(&attest(&ready, None), Some(&key(1).public())),
        Err(Refusal::Unsigned)
    );
}

#[test]
fn either_base64_alphabet_will_do() {
    let signed = attest(&record("ready", 0), Some(&key(1)));
    let other = with_payload(&signed, |payload| {
        assert_ne!(URL_SAFE.encode(&payload), STANDARD.encode(&payload));
        URL_SAFE.encode(payload)
    });
    assert!(read(&other, Some(&key(1).public())).is_ok());
}

#[test]
fn fail_on_can_raise_the_bar_and_cannot_lower_it() {
    for (verdict, exit_code) in [
        ("blocked", 1),
        ("inconclusive", 4),
        ("inconclusive", 0),
        ("ready_with_gaps", 4),
    ] {
        let attestation = attest(&record(verdict, exit_code), None);
        assert_eq!(
            read(&attestation, None),
            Err(Refusal::Failing(verdict.to_owned()))
        );
    }
}

#[test]
fn an_edit_shows_even_without_a_signature() {
    for (verdict, from, to) in [
        ("blocked", "FAILED", "PASSED"),
        ("ready", "Refund", "Charge"),
        ("ready", "111", "333"),
    ] {
        let attestation = attest(&record(verdict, 0), None);
        let edited = with_payload(&attestation, |payload| {
            STANDARD.encode(payload.replace(from, to))
        });
        assert!(
            matches!(read(&edited, None), Err(Refusal::Damaged(_))),
            "{from}"
        );
    }
}

#[test]
fn damage_is_refused() {
    let whole = attest(&record("ready", 0), None);
    let payloads = ["", "[]", "3", r#"{"predicate": 1}"#]
        .map(|text| with_payload(&whole, |_| STANDARD.encode(text)));
    let files = [
        "",
        "{}",
        "[]",
        &whole[..whole.len() / 2],
        &whole.replace("in-toto", "other"),
    ]
    .map(String::from);
    for text in payloads.iter().chain(&files) {
        assert!(
            matches!(read(text, None), Err(Refusal::Damaged(_))),
            "{text}"
        );
    }
}

#[test]
fn a_replay_may_prove_more_and_never_less() {
    assert_eq!(
        record("ready_with_gaps", 0).compare(&report("ready", 0, "proven", &["t", "u"])),
        Ok(())
    );
    assert!(
        record("ready", 0)
            .compare(&report("ready_with_gaps", 0, "proven", &["t"]))
            .is_err()
    );
    for weaker in [
        report("blocked", 1, "proven", &["t"]),
        report("ready_with_gaps", 0, "supported", &["t"]),
        report("ready_with_gaps", 0, "proven", &["u"]),
    ] {
        assert!(
            record("ready_with_gaps", 0).compare(&weaker).is_err(),
            "{weaker}"
        );
    }
}
