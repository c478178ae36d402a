//! What the hooks remember of one conversation: where its turn began, and what the agent was told
//! since.

mod others_work;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shipmoor_claim::intent::ACCEPTANCE_FILE;
use shipmoor_core::change::{Change, Selection};
use shipmoor_core::config::{FILE_NAME, HarnessMode};
use shipmoor_core::git::{Oid, Repo};
use shipmoor_core::{Result, digest};

use crate::CodingAgent;
use crate::store::{self, Store};

/// The cache looks for this name, and keeps the trees of the sessions in it.
const FOLDER: &str = "sessions";
const LIFE: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Session {
    pub(crate) turn: Option<Turn>,
    /// The fingerprints of the review comments passed on. They outlast a turn, as the saved review
    /// does.
    pub(crate) advised: BTreeSet<String>,
}

/// The agent's work from one prompt until a stop has checked it. More prompts may come meanwhile.
#[derive(Serialize, Deserialize)]
pub(crate) struct Turn {
    /// Masked, and empty if the prompt hook did not run.
    pub(crate) prompt: String,
    pub(crate) base: Oid,
    commit: Option<Oid>,
    started: u64,
    /// No stop has checked the latest work and let the agent go, so the next prompt keeps the base.
    #[serde(default)]
    pub(crate) is_open: bool,
    /// At the prompt there was an acceptance file for the work in hand. The agent's commits can
    /// make it look like an earlier task's.
    #[serde(default)]
    pub(crate) has_acceptance_file: bool,
    /// The blob of a config that git ignores, and so no tree holds, as it was at the prompt.
    #[serde(default)]
    pub(crate) ignored_config: Option<Oid>,
    /// How many times the agent was kept from stopping.
    pub(crate) sent_back: u32,
    /// The agent has been told which code its tests miss.
    #[serde(default)]
    pub(crate) knows_of_weak_tests: bool,
    /// The agent has been told of what may be a fault.
    #[serde(default)]
    pub(crate) knows_of_doubts: bool,
    /// The ids of its own tests that failed when it was sent back.
    #[serde(default)]
    pub(crate) failing_tests: BTreeSet<String>,
    /// The ids of the tests that earlier turns wrote, and that failed when the agent stopped.
    #[serde(default)]
    pub(crate) awaited_tests: BTreeSet<String>,
    /// The working copy at each earlier prompt, the oldest first.
    #[serde(default)]
    earlier_bases: Vec<Oid>,
    /// The newest stash at the prompt, which holds the user's work.
    #[serde(default)]
    stash: Option<Oid>,
    /// The tree that the edit hook last looked at, and in which mode.
    pub(crate) scanned: Option<(Oid, HarnessMode)>,
    /// The fingerprints of the findings and the paths of the broken files reported so far, and
    /// whether each failed the scan.
    pub(crate) reported: BTreeMap<String, bool>,
}

/// A session's file. An agent runs tools in parallel, so their hooks take turns through this.
pub(crate) struct SessionLock<'a> {
    store: &'a Store,
    name: String,
    _lock: File,
}

impl<'a> SessionLock<'a> {
    pub(crate) fn acquire(store: &'a Store, agent: CodingAgent, id: &str) -> Result<Self> {
        let name = file_name(agent, id);
        Ok(Self {
            store,
            _lock: store.lock(&format!("{name}.lock"))?,
            name,
        })
    }

    pub(crate) fn exists(store: &Store, agent: CodingAgent, id: &str) -> bool {
        store.folder().join(file_name(agent, id)).exists()
    }

    pub(crate) fn read(&self) -> Session {
        self.store.read(&self.name).unwrap_or_default()
    }

    pub(crate) fn write(&self, session: &Session) -> Result<()> {
        self.store.write(&self.name, session)
    }
}

fn file_name(agent: CodingAgent, id: &str) -> String {
    format!("{FOLDER}/{}-{}.json", agent.name(), &digest::hex(id)[..16])
}

pub(crate) fn forget_old(store: &Store) {
    for entry in fs::read_dir(store.folder().join(FOLDER))
        .into_iter()
        .flatten()
        .flatten()
    {
        let age = entry
            .metadata()
            .ok()
            .and_then(|meta| meta.modified().ok()?.elapsed().ok());
        let path = entry.path();
        if age.is_some_and(|age| age > LIFE) && path.extension().is_some_and(|end| end == "json") {
            // One that stays costs a few bytes.
            fs::remove_file(path.with_extension("json.lock"))
                .and(fs::remove_file(&path))
                .ok();
        }
    }
}

impl Turn {
    pub(crate) fn from_working_copy(repo: &Repo, prompt: String) -> Result<Self> {
        let turn = Self::from_commit(repo, repo.head())?;
        let base = repo.working_tree(turn.base, &[])?;
        Ok(Self {
            prompt,
            is_open: true,
            base,
            has_acceptance_file: repo.find(base, ACCEPTANCE_FILE)?.is_some()
                && has_pending_acceptance_file(repo).unwrap_or(false),
            ignored_config: ignored_config(repo, base)?,
            stash: repo.try_resolve("refs/stash"),
            ..turn
        })
    }

    pub(crate) fn from_commit(repo: &Repo, commit: Option<Oid>) -> Result<Self> {
        Ok(Self {
            prompt: String::new(),
            base: tree_of(repo, commit)?,
            commit: repo.head(),
            started: store::now(),
            is_open: false,
            has_acceptance_file: false,
            ignored_config: None,
            sent_back: 0,
            knows_of_weak_tests: false,
            knows_of_doubts: false,
            failing_tests: BTreeSet::new(),
            awaited_tests: BTreeSet::new(),
            earlier_bases: Vec::new(),
            stash: None,
            scanned: None,
            reported: BTreeMap::new(),
        })
    }

    /// Takes over what the turn before it knew of the conversation.
    pub(crate) fn after(mut self, last: Option<Self>) -> Self {
        if let Some(last) = last {
            self.awaited_tests = last.awaited_tests;
            self.earlier_bases = last.earlier_bases;
            self.earlier_bases.push(last.base);
        }
        self
    }

    /// Whether the working copy is as it was at an earlier prompt: work was undone, or put aside.
    pub(crate) fn returns_to_an_earlier_state(&self, change: &Change) -> bool {
        // An agent that was sent back may be throwing good work away with the bad.
        self.sent_back == 0 && self.earlier_bases.contains(&change.head_tree)
    }

    /// Each of a person's prompts has its own count of tries, and hears of each finding once.
    pub(crate) fn forget_feedback(&mut self) {
        self.sent_back = 0;
        self.knows_of_weak_tests = false;
        self.knows_of_doubts = false;
        self.failing_tests.clear();
        self.scanned = None;
        self.reported.clear();
    }

    /// Whether the base can still be read. The cache may have been emptied or damaged since.
    pub(crate) fn has_its_base(&self, repo: &Repo) -> bool {
        repo.deltas(self.base, self.base).is_ok()
    }

    /// What the agent has done since the prompt, less the work of others that it brought in.
    pub(crate) fn change(&self, repo: &Repo) -> Result<Change> {
        let change = Change::since(repo.clone(), self.base, "the agent's work since the prompt")?;
        let brought = others_work::brought(self, &change)?;
        if brought.is_empty() {
            return Ok(change);
        }
        let base_tree = repo.edit_tree(self.base, brought)?;
        Ok(Change {
            base_tree,
            files: repo.diff(base_tree, change.head_tree)?,
            ..change
        })
    }

    /// The tree of the commit that was checked out at the prompt.
    pub(crate) fn committed_tree(&self, repo: &Repo) -> Result<Oid> {
        tree_of(repo, self.commit)
    }
}

/// Whether work that is not yet merged adds or edits the acceptance file.
fn has_pending_acceptance_file(repo: &Repo) -> Result<bool> {
    let branch = Selection::Automatic.resolve(Some(repo.root()), &[])?;
    Ok(branch.head_commit.is_none() && branch.touches(ACCEPTANCE_FILE)?)
}

/// The blob of the config on disk, if `working_tree` lacks it.
pub(crate) fn ignored_config(repo: &Repo, working_tree: Oid) -> Result<Option<Oid>> {
    if repo.find(working_tree, FILE_NAME)?.is_some() {
        return Ok(None);
    }
    let bytes = fs::read(repo.root().join(FILE_NAME)).ok();
    bytes.map(|bytes| repo.write_blob(&bytes)).transpose()
}

fn tree_of(repo: &Repo, commit: Option<Oid>) -> Result<Oid> {
    match commit {
        Some(commit) => Ok(repo.commit(commit)?.tree),
        None => Ok(repo.empty_tree()),
    }
}
