//! The in-toto statement. Its standard fields are for other tools, and all follow from the [`Record`].

use serde::Deserialize;
use serde_json::{Value, json};
use shipmoor_core::digest;

use super::{Record, Refusal};

/// SLSA has a predicate's own fields named by URI. A change to the record that an older release would
/// misread needs a new name here, and this one must stay readable.
const RECORD: &str = "urn:shipmoor:claim-check:v1";

pub(super) fn write(record: &Record, time: jiff::Timestamp) -> String {
    let mut statement = around(record, &json!(record));
    statement["predicate"]["verifier"]["version"] = json!({"shipmoor": env!("CARGO_PKG_VERSION")});
    statement["predicate"]["timeVerified"] = json!(format!("{time:.0}"));
    statement.to_string()
}

pub(super) fn read(payload: &[u8]) -> Result<Record, Refusal> {
    let damaged = |error: serde_json::Error| Refusal::Damaged(format!("in its payload, {error}"));
    let statement: Value = serde_json::from_slice(payload).map_err(damaged)?;
    let stored = statement["predicate"].get(RECORD);
    let stored =
        stored.ok_or_else(|| Refusal::Damaged(format!("its predicate has no `{RECORD}`")))?;
    let record = Record::deserialize(stored).map_err(damaged)?;
    if !holds(&statement, &around(&record, stored)) {
        return Err(Refusal::Damaged(
            "its summary does not match the evidence in it".to_owned(),
        ));
    }
    Ok(record)
}

fn around(record: &Record, stored: &Value) -> Value {
    let mut digests = json!({"gitTree": record.head_tree});
    if let Some(commit) = record.head_commit {
        digests["gitCommit"] = json!(commit);
    }
    let level = if record.passed() {
        format!("SHIPMOOR_{}", record.verdict().to_uppercase())
    } else {
        "FAILED".into()
    };
    let intent = &record.intent.digest;
    let canonical =
        serde_json_canonicalizer::to_vec(stored).expect("a JSON value has a canonical form");
    json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"name": "tree", "digest": digests}],
        "predicateType": "https://slsa.dev/verification_summary/v1",
        "predicate": {
            "verifier": {"id": "urn:shipmoor:claim-check"},
            "resourceUri": format!("urn:shipmoor:tree:{}", record.head_tree),
            "policy": {
                "uri": format!("urn:shipmoor:intent:{intent}"),
                "digest": {"sha256": intent.trim_start_matches("sha256:")},
            },
            "inputAttestations": [{"uri": RECORD, "digest": {"sha256": digest::hex(canonical)}}],
            "verificationResult": if record.passed() { "PASSED" } else { "FAILED" },
            "verifiedLevels": [level],
            RECORD: stored,
        },
    })
}

/// Whether `found` says all that `wanted` does. Like any in-toto consumer, we let other fields be.
fn holds(found: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(fields) => fields
            .iter()
            .all(|(name, value)| holds(&found[name], value)),
        _ => found == wanted,
    }
}
