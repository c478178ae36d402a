//! Names for what git stores.

use std::fmt;
use std::str::FromStr;

use gix::objs::tree::{EntryKind, EntryMode};
use serde::{Deserialize, Serialize};

/// The id of a commit, tree or blob.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Oid(pub(super) gix::ObjectId);

impl Oid {
    pub fn short(&self) -> String {
        self.0.to_hex_with_len(10).to_string()
    }
}

impl AsRef<gix::oid> for Oid {
    fn as_ref(&self) -> &gix::oid {
        &self.0
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Oid {
    type Err = String;

    fn from_str(hex: &str) -> Result<Self, String> {
        gix::ObjectId::from_hex(hex.as_bytes())
            .map(Self)
            .map_err(|_| format!("`{hex}` is not an object id"))
    }
}

impl TryFrom<String> for Oid {
    type Error = String;

    fn try_from(hex: String) -> Result<Self, String> {
        hex.parse()
    }
}

impl From<Oid> for String {
    fn from(id: Oid) -> Self {
        id.to_string()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    File,
    Executable,
    Link,
    Submodule,
    Folder,
}

impl From<Mode> for EntryKind {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::File => Self::Blob,
            Mode::Executable => Self::BlobExecutable,
            Mode::Link => Self::Link,
            Mode::Submodule => Self::Commit,
            Mode::Folder => Self::Tree,
        }
    }
}

/// What a tree holds under one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    pub id: Oid,
    pub mode: Mode,
}

impl Object {
    pub(super) fn new(id: impl Into<gix::ObjectId>, mode: impl Into<EntryMode>) -> Self {
        let mode = match mode.into().kind() {
            EntryKind::Blob => Mode::File,
            EntryKind::BlobExecutable => Mode::Executable,
            EntryKind::Link => Mode::Link,
            EntryKind::Commit => Mode::Submodule,
            EntryKind::Tree => Mode::Folder,
        };
        Self {
            id: Oid(id.into()),
            mode,
        }
    }
}
