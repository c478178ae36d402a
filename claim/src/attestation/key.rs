//! Ed25519 keys in OpenSSH's formats. The only module that knows the signing libraries.

use std::path::Path;

use shipmoor_core::{limits, text};
use signature::{Signer, Verifier};
use ssh_key::private::Ed25519Keypair;
use ssh_key::public::{Ed25519PublicKey, KeyData};
use ssh_key::{Algorithm, HashAlg, PrivateKey, Signature};

use super::Error;

pub struct SigningKey(pub(super) Ed25519Keypair);

pub struct PublicKey(Ed25519PublicKey);

impl SigningKey {
    pub fn load(path: &Path) -> Result<Self, Error> {
        let key = PrivateKey::from_openssh(read(path)?).map_err(not_a_key(path, "private"))?;
        ed25519(path, key.public_key().key_data())?;
        let pair = key
            .key_data()
            .ed25519()
            .ok_or_else(|| Error::Encrypted(path.to_owned()))?;
        // Halves that do not belong together show only when the key is used.
        pair.try_sign(b"")
            .map_err(|_| not_a_key(path, "private")(ssh_key::Error::PublicKey))?;
        Ok(Self(pair.clone()))
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.public)
    }

    pub(super) fn sign(&self, message: &[u8]) -> Vec<u8> {
        self.0.sign(message).as_bytes().to_vec()
    }
}

impl PublicKey {
    /// From a `.pub` file, or from the private key's, which holds it too.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let text = read(path)?;
        let key = if text.starts_with("-----") {
            PrivateKey::from_openssh(text).map(|key| key.public_key().clone())
        } else {
            ssh_key::PublicKey::from_openssh(&text)
        };
        ed25519(path, key.map_err(not_a_key(path, "public"))?.key_data()).map(Self)
    }

    /// As `ssh-keygen -l` prints it.
    pub fn fingerprint(&self) -> String {
        KeyData::Ed25519(self.0)
            .fingerprint(HashAlg::Sha256)
            .to_string()
    }

    pub(super) fn signed(&self, message: &[u8], signature: &[u8]) -> bool {
        Signature::new(Algorithm::Ed25519, signature)
            .is_ok_and(|found| self.0.verify(message, &found).is_ok())
    }
}

/// A key that went through a CI secret or an editor comes back with other white space.
fn read(path: &Path) -> Result<String, Error> {
    let text = text::read_file(path, limits::DOCUMENT_BYTES)?;
    Ok(text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .flat_map(|line| [line, "\n"])
        .collect())
}

fn ed25519(path: &Path, key: &KeyData) -> Result<Ed25519PublicKey, Error> {
    let other = || Error::OtherAlgorithm {
        path: path.to_owned(),
        algorithm: key.algorithm().to_string(),
    };
    key.ed25519().copied().ok_or_else(other)
}

fn not_a_key(path: &Path, half: &'static str) -> impl Fn(ssh_key::Error) -> Error {
    move |reason| Error::NotAKey {
        path: path.to_owned(),
        half,
        reason: reason.to_string(),
    }
}
