//! The Dead Simple Signing Envelope, version 1.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};

use super::{PublicKey, Refusal, SigningKey};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a DSSE envelope")]
pub(super) struct Envelope {
    // First, because that is how a later run tells this file from the change.
    payload_type: String,
    payload: String,
    signatures: Vec<Signature>,
}

#[derive(Serialize, Deserialize)]
struct Signature {
    /// A hint for other tools. It is not signed, so nothing here relies on it.
    keyid: Option<String>,
    sig: String,
}

impl Envelope {
    pub(super) fn seal(payload: &[u8], key: Option<&SigningKey>) -> Self {
        let signature = key.map(|key| Signature {
            keyid: Some(key.public().fingerprint()),
            sig: STANDARD.encode(key.sign(&signed_form(payload))),
        });
        Self {
            payload_type: PAYLOAD_TYPE.to_owned(),
            payload: STANDARD.encode(payload),
            signatures: signature.into_iter().collect(),
        }
    }

    pub(super) fn json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    pub(super) fn parse(text: &str) -> Result<Self, Refusal> {
        serde_json::from_str(text).map_err(|error| Refusal::Damaged(error.to_string()))
    }

    /// The payload, once a signature by `key` is found on it.
    pub(super) fn payload(&self, key: Option<&PublicKey>) -> Result<Vec<u8>, Refusal> {
        if self.payload_type != PAYLOAD_TYPE {
            return Err(Refusal::Damaged(format!(
                "its payloadType is not {PAYLOAD_TYPE}"
            )));
        }
        let payload = decode(&self.payload)
            .ok_or(Refusal::Damaged("its payload is not base64".to_owned()))?;
        let Some(key) = key else { return Ok(payload) };
        let message = signed_form(&payload);
        let mut signatures = self
            .signatures
            .iter()
            .filter_map(|signature| decode(&signature.sig));
        if signatures.any(|signature| key.signed(&message, &signature)) {
            Ok(payload)
        } else if self.signatures.is_empty() {
            Err(Refusal::Unsigned)
        } else {
            Err(Refusal::BadSignature(key.fingerprint()))
        }
    }
}

/// DSSE's pre-authentication encoding, which binds the payload to its type.
fn signed_form(payload: &[u8]) -> Vec<u8> {
    let header = format!(
        "DSSEv1 {} {PAYLOAD_TYPE} {} ",
        PAYLOAD_TYPE.len(),
        payload.len()
    );
    [header.as_bytes(), payload].concat()
}

/// A verifier must take both alphabets.
fn decode(text: &str) -> Option<Vec<u8>> {
    let text = text.trim_end_matches('=');
    STANDARD_NO_PAD
        .decode(text)
        .or_else(|_| URL_SAFE_NO_PAD.decode(text))
        .ok()
}
