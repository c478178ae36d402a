//! What a sample cites for a divergence, and what came of checking it.

use serde::Deserialize;
use shipmoor_core::files::Files;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

/// Written by a model: run it only in the sandbox, and show it only through [`Pointer::target`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(tag = "kind", content = "fields", rename_all = "lowercase")]
pub enum Pointer {
    File { path: String },
    Test { id: String },
    Command { command: String },
}

/// Checks pointers at the change's head.
pub trait Confirm: Sync {
    fn confirm(&self, pointer: &Pointer) -> Confirmation;
}

/// Each holds what was seen, in a few words or lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Confirmation {
    /// The file exists, or the test or command really fails.
    Confirmed(Masked),
    /// There is no such file, or the test or command passes.
    Refuted(Masked),
    /// No sandbox, a missing tool, an unknown test, a time-out: nothing was learnt.
    NotRun(Masked),
}

impl Confirmation {
    /// What a file pointer comes to.
    pub fn of_file(head: &Files, path: &str) -> Self {
        match head.contains(path) {
            Ok(true) => Self::Confirmed("exists at head".into()),
            Ok(false) => Self::Refuted("does not exist at head".into()),
            Err(error) => Self::NotRun(mask(&error.to_string())),
        }
    }
}

impl Pointer {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::File { .. } => "file",
            Self::Test { .. } => "test",
            Self::Command { .. } => "command",
        }
    }

    /// The path, id or command, fit to be shown.
    pub fn target(&self) -> Masked {
        mask(self.text())
    }

    pub(crate) fn described(&self) -> Masked {
        masked!(
            "the cited {} `{}`",
            self.kind(),
            self.target().shortened(200)
        )
    }

    /// `None` if it points at nothing.
    pub(crate) fn tidied(self) -> Option<Self> {
        let pointer = match self {
            Self::File { path } => Self::File {
                path: path.trim().trim_start_matches("./").to_owned(),
            },
            other => other,
        };
        (!pointer.text().trim().is_empty() && !pointer.text().contains('\0')).then_some(pointer)
    }

    fn text(&self) -> &str {
        let (Self::File { path: text } | Self::Test { id: text } | Self::Command { command: text }) =
            self;
        text
    }
}
