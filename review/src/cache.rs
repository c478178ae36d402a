//! Finished conversations, so that a second review asks only about what changed.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use shipmoor_core::{digest, output};

use crate::prompts::{self, FilePrompt};
use crate::revision::Revision;
use crate::tools::{self, Answer, Comment};
use crate::wire::Call;

/// What a conversation came to. Comments are placed afresh on each run.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) comments: Vec<Comment>,
    /// How many more the filter dropped.
    pub(crate) dropped: usize,
    /// The entry holds only while each of these gives the same result.
    pub(crate) lookups: Vec<Lookup>,
}

/// A read or a search that the agent made.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Lookup {
    tool: String,
    /// JSON.
    arguments: String,
    result_digest: String,
}

impl Lookup {
    pub(crate) fn new(call: &Call, answer: &Answer) -> Self {
        Self {
            tool: call.name.to_string(),
            arguments: call.arguments.to_string(),
            result_digest: digest_of(answer),
        }
    }

    fn still_holds(&self, revision: &Revision<'_>) -> bool {
        serde_json::from_str(&self.arguments).is_ok_and(|arguments| {
            digest_of(&tools::inspect(&self.tool, &arguments, revision)) == self.result_digest
        })
    }
}

fn digest_of(answer: &Answer) -> String {
    let (Ok(text) | Err(text)) = answer;
    digest::hex(text.as_str())
}

pub(crate) struct Cache {
    folder: PathBuf,
    /// Everything but the file's prompt that an answer depends on.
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
    pub(crate) fn get(&self, prompt: &FilePrompt<'_>, revision: &Revision<'_>) -> Option<Entry> {
        let entry: Entry = serde_json::from_slice(&fs::read(self.path(prompt)).ok()?).ok()?;
        let is_current = entry
            .lookups
            .iter()
            .all(|lookup| lookup.still_holds(revision));
        is_current.then_some(entry)
    }

    /// An entry that cannot be written only costs the next run a conversation.
    pub(crate) fn put(&self, prompt: &FilePrompt<'_>, entry: &Entry) {
        if let Ok(json) = serde_json::to_vec(entry) {
            output::replace(&self.path(prompt), &json).ok();
        }
    }

    /// The list of other changed files is left out, or each new file would cost a whole review.
    fn path(&self, prompt: &FilePrompt<'_>) -> PathBuf {
        let name = digest::of_fields([&self.setting, prompt.about_the_file().as_str()]);
        self.folder.join(name).with_extension("json")
    }
}
