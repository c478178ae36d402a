//! SHA-256, spelled one way.

use sha2::{Digest, Sha256};

/// The SHA-256 of `bytes`, as 64 lower-case digits.
pub fn hex(bytes: impl AsRef<[u8]>) -> String {
    ::hex::encode(Sha256::digest(bytes))
}

/// The digest as reports show it: `sha256:` and the hex.
pub fn labelled(bytes: impl AsRef<[u8]>) -> String {
    format!("sha256:{}", hex(bytes))
}

/// A key for several fields. Each is hashed with its length, so no two lists share a key.
pub fn of_fields<T: AsRef<[u8]>>(fields: impl IntoIterator<Item = T>) -> String {
    let mut hasher = Sha256::new();
    for field in fields {
        hasher.update((field.as_ref().len() as u64).to_le_bytes());
        hasher.update(field);
    }
    ::hex::encode(hasher.finalize())
}

#[cfg(test)]
mod tests {
    #[test]
    fn field_boundaries_count() {
        assert_ne!(super::of_fields(["ab", "c"]), super::of_fields(["a", "bc"]));
    }
}
