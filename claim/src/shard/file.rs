//! The file that a shard writes. Only the version that wrote it reads it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use shipmoor_core::{digest, limits, text};
use shipmoor_sandbox::Tier;

use super::Shard;
use crate::check::Checker;
use crate::error::Result;
use crate::intent::Intent;
use crate::run::{Run, RunSpec};

const SCHEMA: &str = "shipmoor.evidence.v1";
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<'a> {
    schema_version: &'a str,
    shipmoor_version: &'a str,
    /// Of the text of `slice`. It shows damage, and is no signature.
    digest: &'a str,
    #[serde(borrow)]
    slice: &'a RawValue,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Slice {
    pub(crate) shard: Shard,
    pub(crate) identity: Identity,
    pub(crate) tier: Tier,
    /// What named its planted tests.
    pub(crate) seed: String,
    pub(crate) runs: Vec<Recorded>,
}

/// What the shards and the verdict must have in common, each under the name that an error gives it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Identity(BTreeMap<String, String>);

#[derive(Serialize, Deserialize)]
pub(crate) struct Recorded {
    /// A digest, since a spec can hold source code.
    pub(super) key: String,
    pub(super) timeout: Option<Duration>,
    pub(super) run: Run,
}

/// Why the files of `--evidence` cannot give a verdict.
#[derive(Debug, thiserror::Error)]
pub enum EvidenceError {
    #[error("{} is damaged, or is not a shard's evidence", .0.display())]
    Damaged(PathBuf),
    #[error("{} was made with another {what}", .path.display())]
    Foreign { path: PathBuf, what: String },
    #[error("the evidence of shard {0} is given twice")]
    Repeated(Shard),
    #[error("the evidence of shard {0} is missing")]
    Missing(Shard),
}

impl EvidenceError {
    pub(crate) fn fix(&self) -> &'static str {
        match self {
            Self::Damaged(_) => "run that shard again, and pass its --evidence-out file unchanged",
            Self::Foreign { .. } => {
                "give every shard and this command the same commit, config, flags and version, and \
                 keep evidence files outside the working copy"
            }
            Self::Repeated(_) | Self::Missing(_) => "pass one file for each shard",
        }
    }
}

impl Identity {
    pub(crate) fn of(checker: &Checker<'_>, intent: &Intent) -> Self {
        let Checker {
            change,
            config,
            options,
            ..
        } = checker;
        let mut suites = options.suites.clone();
        suites.sort();
        let fields = [
            ("base", change.base_tree.to_string()),
            ("head", change.head_tree.to_string()),
            ("path", change.scope.clone()),
            ("config", config.digest.clone()),
            ("intent", intent.digest.clone()),
            ("choice of --suite", suites.join("\n")),
            ("choice of --affected", options.affected.to_string()),
        ];
        Self(fields.map(|(name, it)| (name.to_owned(), it)).into())
    }
}

impl Recorded {
    pub(super) fn new(spec: &RunSpec, run: Run) -> Self {
        Self {
            key: Self::key_of(spec),
            timeout: spec.timeout,
            run,
        }
    }

    pub(super) fn key_of(spec: &RunSpec) -> String {
        let untimed = spec.clone().with_timeout(None);
        digest::hex(serde_json::json!(untimed).to_string())
    }
}

impl Slice {
    pub(crate) fn json(&self) -> String {
        const EXPECTATION: &str = "a slice has only string keys";
        let slice = serde_json::value::to_raw_value(self).expect(EXPECTATION);
        let envelope = Envelope {
            schema_version: SCHEMA,
            shipmoor_version: VERSION,
            digest: &digest::labelled(slice.get()),
            slice: &slice,
        };
        serde_json::to_string(&envelope).expect(EXPECTATION) + "\n"
    }

    fn parse(path: &Path, text: &str, identity: &Identity) -> Result<Self, EvidenceError> {
        let damaged = || EvidenceError::Damaged(path.to_owned());
        let foreign = |what: &str| EvidenceError::Foreign {
            path: path.to_owned(),
            what: what.to_owned(),
        };
        let envelope: Envelope<'_> = serde_json::from_str(text).map_err(|_| damaged())?;
        if envelope.schema_version != SCHEMA || envelope.shipmoor_version != VERSION {
            return Err(foreign("version of Shipmoor"));
        }
        if envelope.digest != digest::labelled(envelope.slice.get()) {
            return Err(damaged());
        }
        let slice: Self = serde_json::from_str(envelope.slice.get()).map_err(|_| damaged())?;
        let mut fields = identity.0.iter();
        match fields.find(|(name, value)| slice.identity.0.get(*name) != Some(value)) {
            Some((name, _)) => Err(foreign(name)),
            None => Ok(slice),
        }
    }
}

/// Every shard's slice, in order; none if there are no `paths`.
pub(crate) fn read_all(paths: &[PathBuf], identity: &Identity) -> Result<Vec<Slice>> {
    let mut slices: Vec<Slice> = Vec::new();
    for path in paths {
        let text = text::read_file(path, limits::TEST_REPORT_BYTES)?;
        let slice = Slice::parse(path, &text, identity)?;
        if slices.iter().any(|it| it.shard.count != slice.shard.count) {
            let path = path.clone();
            let what = "number of shards".to_owned();
            return Err(EvidenceError::Foreign { path, what }.into());
        }
        if slices.iter().any(|it| it.shard == slice.shard) {
            return Err(EvidenceError::Repeated(slice.shard).into());
        }
        slices.push(slice);
    }
    slices.sort_by_key(|slice| slice.shard.index);
    let count = slices.first().map_or(0, |slice| slice.shard.count);
    let mut shards = (0..count).map(|index| Shard { index, count });
    match shards.find(|shard| slices.iter().all(|slice| slice.shard != *shard)) {
        Some(shard) => Err(EvidenceError::Missing(shard).into()),
        None => Ok(slices),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(head: &str) -> Identity {
        Identity([("head".to_owned(), head.to_owned())].into())
    }

    fn file(shard: &str, head: &str) -> String {
        let slice = Slice {
            shard: shard.parse().unwrap(),
            identity: identity(head),
            tier: Tier::Landlock,
            seed: "seed".to_owned(),
            runs: Vec::new(),
        };
        slice.json()
    }

    fn read(texts: &[String]) -> String {
        let folder = tempfile::tempdir().unwrap();
        let write = |(index, text)| {
            let path = folder.path().join(format!("{index}.json"));
            std::fs::write(&path, text).unwrap();
            path
        };
        let paths: Vec<_> = texts.iter().enumerate().map(write).collect();
        match read_all(&paths, &identity("a")) {
            Ok(slices) => format!("{} slices from {}", slices.len(), slices[0].shard),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn only_one_sound_file_for_each_shard_will_do() {
        let first = file("1/2", "a");
        for (other, expected) in [
            (first.clone(), "2 slices from 1/2"),
            (format!("\u{feff}{}\r\n", first.trim()), "2 slices from 1/2"),
            (file("2/2", "a"), "shard 2/2 is given twice"),
            (file("1/3", "a"), "another number of shards"),
            (file("1/2", "b"), "another head"),
            (first.replace(VERSION, "0.0.1"), "another version"),
            (first.replace(":\"seed", ":\"weed"), "1.json is damaged"),
            (String::new(), "1.json is damaged"),
        ] {
            let found = read(&[file("2/2", "a"), other]);
            assert!(found.contains(expected), "{expected}: {found}");
        }
        assert!(read(&[first]).contains("shard 2/2 is missing"));
    }

    #[test]
    fn no_cut_and_no_changed_byte_goes_unnoticed() {
        let text = file("1/1", "a");
        let is_refused = |text: &str| Slice::parse(Path::new("f"), text, &identity("a")).is_err();
        for at in 0..text.trim().len() {
            assert!(is_refused(&text[..at]), "{at}");
            let mut changed = text.clone();
            changed.replace_range(at..=at, "~");
            assert!(is_refused(&changed), "{changed}");
        }
    }

    #[test]
    fn a_shard_is_counted_from_one() {
        for text in ["0/4", "5/4", "1/0", "1", "a/b", "-1/2", "1/257", ""] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
