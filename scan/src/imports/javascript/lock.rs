//! The packages that a lock file puts at the top of `node_modules`, whoever asked for them.
//!
//! npm and Yarn put them there. Yarn's Plug'n'Play hides what a package does not declare, and so
//! does pnpm unless it is told not to.

use std::collections::HashSet;

use shipmoor_core::files;

use crate::imports::Project;

pub(super) fn hoisted(project: &Project<'_>, folder: &str) -> HashSet<String> {
    let read = |name: &str| project.text(&files::join(folder, name)).unwrap_or_default();
    let mut packages = HashSet::new();
    for key in read("package-lock.json").split("\"node_modules/").skip(1) {
        packages.extend(key.split_once('"').map(|(name, _)| name.to_owned()));
    }
    let yarn = read("yarn.lock");
    if yarn.contains("# yarn lockfile v1") || read(".yarnrc.yml").contains("node-modules") {
        let entries = yarn.lines().filter(|line| !line.starts_with([' ', '#']));
        packages.extend(entries.filter_map(name_in_entry));
    }
    let settings = read(".npmrc") + "\n" + &read("pnpm-workspace.yaml");
    if settings.lines().any(makes_pnpm_hoist) {
        let pnpm = read("pnpm-lock.yaml");
        let entries = pnpm.lines().filter_map(|line| line.strip_prefix("  "));
        let entries = entries.filter(|entry| !entry.starts_with(' '));
        packages.extend(entries.filter_map(name_in_entry));
    }
    packages
}

fn makes_pnpm_hoist(setting: &str) -> bool {
    let letters = setting
        .to_ascii_lowercase()
        .replace([' ', '-', '=', ':', '"', '\''], "");
    matches!(
        letters.as_str(),
        "nodelinkerhoisted" | "shamefullyhoisttrue"
    )
}

/// `@a/b` of `"@a/b@^1", "@a/b@^2":`.
fn name_in_entry(line: &str) -> Option<String> {
    let entry = line.trim_start_matches(['"', '\'', '/']);
    let (end, _) = entry.match_indices('@').find(|(at, _)| *at > 0)?;
    Some(entry[..end].to_owned())
}
