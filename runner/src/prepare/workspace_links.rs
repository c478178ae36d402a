//! The links that an install made for the repository's own npm packages, which outlast a rename.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;
use shipmoor_core::files::Files;
use shipmoor_lang::paths::file_name;

use super::installed::{install_command, text};
use crate::session::Session;

/// Why the run cannot count, if a name that the change gives up still leads to its package.
pub(super) fn stale(session: &Session<'_>) -> Option<String> {
    let change = session.workspace.change();
    if !session.suite.scope.is_npm_package || session.workspace.tree() != change.head_tree {
        return None;
    }
    let (base, head) = (change.base(), change.head());
    let mut manifests = Vec::from_iter(&change.files);
    manifests.retain(|file| file_name(&file.path) == "package.json");
    let before = manifests.iter().flat_map(|it| links(&base, it.old_path()));
    let after = manifests.iter().flat_map(|it| links(&head, &it.path));
    let given_up = &BTreeSet::from_iter(before) - &BTreeSet::from_iter(after);
    let is_installed = |link: &&String| {
        let in_folder = |folder| head.root().join(folder).join("node_modules").join(link);
        let mut places = session.suite.folders().map(in_folder);
        // pnpm links published packages too, but within `node_modules`.
        let is_our_own = |target: PathBuf| target.iter().all(|part| part != "node_modules");
        places.any(|place| place.canonicalize().is_ok_and(is_our_own))
    };
    let link = given_up.iter().find(is_installed)?;
    let install = install_command(session.suite, &head)?;
    Some(format!(
        "would still find node_modules/{link}, a name that the change gives up. Run `{install}`"
    ))
}

/// What an install puts in `node_modules` for the package.
fn links(tree: &Files, manifest: &str) -> Vec<String> {
    let manifest: Value = serde_json::from_str(&text(tree, manifest)).unwrap_or_default();
    let programs = manifest["bin"].as_object().into_iter().flatten();
    let programs = programs.map(|(name, _)| format!(".bin/{name}"));
    let name = manifest["name"].as_str().map(str::to_owned);
    let namesake = name.iter().filter(|_| manifest["bin"].is_string());
    let namesake = namesake.map(|name| format!(".bin/{}", file_name(name)));
    programs.chain(namesake).chain(name.clone()).collect()
}
