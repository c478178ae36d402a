//! The config that governs a turn: the one at its prompt, unless an agent wrote that and it is not
//! yet committed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use shipmoor_core::Result;
use shipmoor_core::change::Change;
use shipmoor_core::config::{FILE_NAME, Loaded, Trust};
use shipmoor_core::git::{Mode, Object, Oid};

use crate::Store;
use crate::session::{Turn, ignored_config};

const FILE: &str = "config-edits.json";

/// Each version of the config that an agent left. `None` is a deletion.
#[derive(Default, Serialize, Deserialize)]
struct Edits {
    blobs: BTreeSet<Option<Oid>>,
}

pub(super) fn governing(store: &Store, turn: &Turn, change: &Change) -> Result<Loaded> {
    let blob_in = |tree| {
        change
            .repo
            .find(tree, FILE_NAME)
            .map(|file| file.map(|file| file.id))
    };
    let at_prompt = blob_in(change.base_tree)?.or(turn.ignored_config);
    let now = blob_in(change.head_tree)?.or(ignored_config(&change.repo, change.head_tree)?);
    let mut edits: Edits = store.read(FILE).unwrap_or_default();
    if now != at_prompt && edits.blobs.insert(now) {
        store.write(FILE, &edits)?;
    }
    let is_an_agents = edits.blobs.contains(&at_prompt);
    let base_tree = if is_an_agents {
        turn.committed_tree(&change.repo)?
    } else if let Some(id) = turn.ignored_config {
        let file = Object {
            id,
            mode: Mode::File,
        };
        change
            .repo
            .edit_tree(change.base_tree, [(FILE_NAME, Some(file))])?
    } else {
        change.base_tree
    };
    Loaded::for_change(
        &Change {
            base_tree,
            ..change.clone()
        },
        None,
        Trust::BaseOnly,
    )
}
