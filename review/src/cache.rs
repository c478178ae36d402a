//! Finished conversations, so that a second review asks only about what changed.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use shipmoor_core::{digest, output};

use crate::prompts;
use crate::tools::{self, Comment};

/// What a conversation came to. Comments are placed afresh on each run.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) comments: Vec<Comment>,
    /// How many more the filter dropped.
    pub(crate) dropped: usize,
}

pub(crate) struct Cache {
    folder: PathBuf,
    /// Everything but the opening message that an answer depends on.
    setting: String,
}

impl Cache {
    pub(crate) fn new(folder: PathBuf, agent: &str, filters: bool) -> Self {
        let filter = if filters { prompts::FILTER } else { "" };
        let version = env!("CARGO_PKG_VERSION");
        let setting =
            digest::of_fields([version, agent, prompts::REVIEW, &tools::DEFINITIONS, filter]);
        Self { folder, setting }
    }

    /// A damaged entry is a miss.
    pub(crate) fn get(&self, opening: &str) -> Option<Entry> {
        serde_json::from_slice(&fs::read(self.path(opening)).ok()?).ok()
    }

    /// An entry that cannot be written only costs the next run a conversation.
    pub(crate) fn put(&self, opening: &str, entry: &Entry) {
        if let Ok(json) = serde_json::to_vec(entry) {
            output::replace(&self.path(opening), &json).ok();
        }
    }

    fn path(&self, opening: &str) -> PathBuf {
        self.folder
            .join(digest::of_fields([&self.setting, opening]))
            .with_extension("json")
    }
}
