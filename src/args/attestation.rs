//! The flags that ask for an attestation.

use std::path::PathBuf;

use shipmoor_claim::attestation::{self, Record, Run, SigningKey};
use shipmoor_core::change::Change;
use shipmoor_core::output;

use crate::exit::Failure;

#[derive(clap::Args, Debug, Default)]
#[command(next_help_heading = "Attestation")]
pub(crate) struct AttestationArgs {
    /// Write an attestation of the verdict to this file, for `shipmoor verify`
    #[arg(long, value_name = "FILE")]
    vsa_out: Option<PathBuf>,
    /// Sign it with this OpenSSH Ed25519 private key
    #[arg(long, value_name = "FILE", requires = "vsa_out")]
    sign_key: Option<PathBuf>,
}

/// Ready to write the attestation, if one was asked for.
pub(crate) struct Attester {
    out: Option<PathBuf>,
    key: Option<SigningKey>,
}

impl AttestationArgs {
    /// The files to keep out of the change. With the key among them, it is in no tree that tests
    /// see.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        self.vsa_out
            .iter()
            .chain(&self.sign_key)
            .cloned()
            .chain(self.key_path())
            .collect()
    }

    /// Where the key really is, for hiding it from every child. A pipe has no such place.
    pub(crate) fn key_path(&self) -> Option<PathBuf> {
        self.sign_key
            .as_ref()?
            .canonicalize()
            .ok()
            .filter(|path| path.is_file())
    }

    /// Reads the key now, so that a bad one does not cost a test run.
    pub(crate) fn prepare(&self, change: &Change) -> Result<Attester, Failure> {
        let key = self.sign_key.as_deref().map(SigningKey::load).transpose()?;
        if let Some(path) = self.key_path().and_then(|path| change.repo.relative(&path))
            && (change.head().contains(&path)? || change.base().contains(&path)?)
        {
            return Err(attestation::Error::KeyInTree(path).into());
        }
        // Tests can read git's objects and ours, so a copy there is as good as the file.
        if let Some(path) = self.key_path()
            && std::fs::read(&path).is_ok_and(|bytes| change.repo.has_blob(&bytes))
        {
            return Err(attestation::Error::KeyWasStored(path).into());
        }
        let out = self
            .vsa_out
            .as_ref()
            .and_then(|path| path.canonicalize().ok());
        if out.is_some() && out == self.key_path() {
            return Err(Failure::usage(
                "--vsa-out would overwrite the signing key",
                "name another file",
            ));
        }
        Ok(Attester {
            out: self.vsa_out.clone(),
            key,
        })
    }
}

impl Attester {
    pub(crate) fn write(&self, run: Run, report: &impl serde::Serialize) -> Result<(), Failure> {
        let Some(path) = &self.out else { return Ok(()) };
        Ok(output::write(
            path,
            attestation::attest(&Record::new(run, report), self.key.as_ref()).as_bytes(),
        )?)
    }
}
