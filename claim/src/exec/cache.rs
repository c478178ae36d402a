//! Finished runs, kept outside the repository. A damaged entry is a miss.

use std::fs;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use shipmoor_core::git::Repo;
use shipmoor_core::{digest, output};

pub(crate) struct Cache {
    /// `None` where nothing is to be read or kept.
    folder: Option<PathBuf>,
    seed: String,
}

const DIGEST_LENGTH: usize = 64;

impl Cache {
    pub(crate) fn new(repo: &Repo, is_on: bool) -> Self {
        let fresh = || {
            std::iter::repeat_with(fastrand::alphanumeric)
                .take(32)
                .collect::<String>()
        };
        let folder = is_on.then(|| repo.cache_dir().join("runs"));
        let seed = folder
            .as_ref()
            .map(|folder| folder.join("seed"))
            .map_or_else(fresh, |path| {
                fs::read_to_string(&path)
                    .ok()
                    .filter(|seed| seed.len() == 32)
                    .unwrap_or_else(|| {
                        let seed = fresh();
                        output::replace(&path, seed.as_bytes()).ok();
                        seed
                    })
            });
        Self { folder, seed }
    }

    /// Random to the code under test, and the same from one check to the next so that its runs can
    /// be cached.
    pub(crate) fn seed(&self) -> &str {
        &self.seed
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let bytes = fs::read(self.folder.as_ref()?.join(key)).ok()?;
        let (seal, json) = bytes.split_at_checked(DIGEST_LENGTH)?;
        (seal == digest::of_fields([key.as_bytes(), json]).as_bytes())
            .then(|| serde_json::from_slice(json).ok())?
    }

    /// A cache that cannot be written only makes the next check slower.
    pub(crate) fn put(&self, key: &str, value: &impl Serialize) {
        let Some(folder) = &self.folder else { return };
        let mut bytes = vec![0; DIGEST_LENGTH];
        if serde_json::to_writer(&mut bytes, value).is_ok() {
            let seal = digest::of_fields([key.as_bytes(), &bytes[DIGEST_LENGTH..]]);
            bytes[..DIGEST_LENGTH].copy_from_slice(seal.as_bytes());
            output::replace(&folder.join(key), &bytes).ok();
        }
    }
}
