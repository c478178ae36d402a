//! A verdict that can be checked later: an in-toto statement of a SLSA verification summary, in a DSSE envelope.

mod envelope;
mod error;
mod key;
mod record;
mod replay;
mod statement;

use std::path::Path;

use envelope::Envelope;
pub use error::{Error, Refusal};
pub use key::{PublicKey, SigningKey};
pub use record::{Record, Run, Settings};
pub use replay::Replay;
use shipmoor_core::{limits, text};

/// The attestation of `record`, as the text of its file.
pub fn attest(record: &Record, key: Option<&SigningKey>) -> String {
    Envelope::seal(
        statement::write(record, jiff::Timestamp::now()).as_bytes(),
        key,
    )
    .json()
}

/// The record of a passing check, from an attestation that is intact and, if a key is given, signed by it.
pub fn open(path: &Path, key: Option<&PublicKey>) -> Result<Record, Error> {
    Ok(read(
        &text::read_file(path, limits::TEST_REPORT_BYTES)?,
        key,
    )?)
}

fn read(text: &str, key: Option<&PublicKey>) -> Result<Record, Refusal> {
    let record = statement::read(&Envelope::parse(text)?.payload(key)?)?;
    if record.passed() {
        Ok(record)
    } else {
        Err(Refusal::Failing(record.verdict().to_owned()))
    }
}

#[cfg(test)]
mod tests;
