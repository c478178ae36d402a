//! The packages that a lock file puts at the top of `node_modules`, whoever asked for them.
//!
//! npm and Yarn put them there. pnpm and Yarn's Plug'n'Play hide what a package does not declare.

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
    packages
}

/// `@a/b` of `"@a/b@^1", "@a/b@^2":`.
fn name_in_entry(line: &str) -> Option<String> {
    let entry = line.trim_start_matches('"');
    let (end, _) = entry.match_indices('@').find(|(at, _)| *at > 0)?;
    Some(entry[..end].to_owned())
}
