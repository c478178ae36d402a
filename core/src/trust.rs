//! What the user has allowed one repository's config to do, as `shipmoor trust` records it.
//!
//! A config is written by whoever wrote the repository. A setting that would give it the user's
//! rights is a [`Permission`], and applies only once that exact permission is in the store.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::mask::Masked;
use crate::{Error, Result, digest, dirs, output};

/// One thing that a config asks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Permission {
    /// The config key that asks for it, such as `review.agent`.
    pub key: String,
    /// The value, for a person to read.
    pub summary: Masked,
    /// Of the value and of all else that decides what it does, such as a script's content.
    pub digest: String,
}

/// One repository's permissions. Each is a file of its own, so no two writers can lose one, and a
/// release keeps those whose keys it does not know.
pub struct TrustStore {
    folder: PathBuf,
}

impl TrustStore {
    /// The store of the work tree at `root`.
    pub fn of(root: &Path) -> Result<Self> {
        let folder = dirs::state()?.join("trust").join(dirs::key(root));
        Ok(Self { folder })
    }

    /// Whether the user has allowed exactly this, down to its digest.
    pub fn allows(&self, permission: &Permission) -> bool {
        self.path(permission).is_file()
    }

    /// Records the permission for later runs.
    pub fn allow(&self, permission: &Permission) -> Result<()> {
        let path = self.path(permission);
        let json = serde_json::to_vec_pretty(permission).expect("its keys are strings");
        output::replace(&path, &json).map_err(|source| Error::Unwritable { path, source })
    }

    /// Everything that is allowed, by key.
    pub fn list(&self) -> Vec<Permission> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut permissions: Vec<Permission> = entries
            .filter_map(|entry| serde_json::from_slice(&fs::read(entry.path()).ok()?).ok())
            .collect();
        permissions.sort_by(|a, b| (&a.key, &a.summary).cmp(&(&b.key, &b.summary)));
        permissions
    }

    /// Removes the permission. One that was never given is no error.
    pub fn revoke(&self, permission: &Permission) -> Result<()> {
        let path = self.path(permission);
        match fs::remove_file(&path) {
            Err(source) if source.kind() != io::ErrorKind::NotFound => {
                Err(Error::Unwritable { path, source })
            }
            _ => Ok(()),
        }
    }

    fn path(&self, permission: &Permission) -> PathBuf {
        let name = digest::of_fields([&permission.key, &permission.digest]);
        self.folder.join(name).with_extension("json")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_permission_holds_for_its_own_key_and_digest_until_it_is_revoked() {
        let state = tempfile::tempdir().unwrap();
        let store = TrustStore {
            folder: state.path().join("repository"),
        };
        let permission = |key: &str, digest: &str| Permission {
            key: key.to_owned(),
            summary: "sh judge.sh".into(),
            digest: digest.to_owned(),
        };
        let granted = permission("review.agent", "1");
        store.allow(&granted).unwrap();
        assert!(store.allows(&granted));
        assert!(!store.allows(&permission("review.agent", "2")));
        assert!(!store.allows(&permission("sandbox.env", "1")));
        assert_eq!(store.list(), std::slice::from_ref(&granted));
        store.revoke(&granted).unwrap();
        assert!(!store.allows(&granted));
    }
}
