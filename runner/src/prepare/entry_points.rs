//! Python entry points that a change edits. Those of the installed project are the ones that tests see.

use std::collections::BTreeSet;

use serde_json::Value;
use shipmoor_core::escape;
use shipmoor_lang::dependencies;
use shipmoor_lang::paths::{file_name, parent};
use shipmoor_lang::requirements::python_name;

use super::installed::{ChangedManifest, ask_python, install_command, text};
use crate::session::Session;

/// A group, a name and what it loads.
type EntryPoint = (String, String, String);

const SCRIPTS: &str = "console_scripts";
const LIST: &str = "import importlib.metadata as m, json; \
    print(json.dumps([(d.metadata['Name'] or '', [(e.group, e.name, e.value) for e in d.entry_points]) for d in m.distributions()]))";

/// Why the run cannot count, if the project is installed with the entry points from before the change.
pub(super) fn stale(session: &mut Session<'_>, manifest: &ChangedManifest) -> Option<String> {
    let change = session.workspace.change();
    if file_name(&manifest.path) != "pyproject.toml" || session.workspace.tree() != change.head_tree
    {
        return None;
    }
    let project_in = |text: &str| dependencies::parse(text)?.get("project").cloned();
    let project = project_in(&manifest.text_after)?;
    let before = declared(&project_in(&text(&change.base(), &manifest.path))?);
    let after = declared(&project);
    // A new script is seldom started by name, and a test that does so says what it lacks.
    let mut edited = &before ^ &after;
    edited.retain(|entry| entry.0 != SCRIPTS || before.contains(entry));
    if edited.is_empty() {
        return None;
    }
    let name = python_name(project["name"].as_str()?);
    let packages: Vec<(String, BTreeSet<EntryPoint>)> = ask_python(session, LIST)?;
    let (_, installed) = packages.iter().find(|(it, _)| python_name(it) == name)?;
    let (_, entry, _) = (edited.iter()).find(|it| installed.contains(it) != after.contains(it))?;
    // A list of requirements need not hold the project itself.
    let install = install_command(session.suite, &change.head());
    let install = install
        .filter(|it| !it.contains("pip install"))
        .unwrap_or_else(|| {
            let folder = match parent(&manifest.path) {
                "" => ".".to_owned(),
                folder => format!("./{folder}"),
            };
            format!("pip install -e {}", escape::shell(&folder))
        });
    Some(format!(
        "would run on the installed entry points of {name}, but {} changes `{entry}`. Run `{install}`",
        manifest.path
    ))
}

fn declared(project: &Value) -> BTreeSet<EntryPoint> {
    let groups = project["entry-points"].as_object().into_iter().flatten();
    let groups = groups.map(|(group, table)| (group.as_str(), table));
    let mut entries = BTreeSet::new();
    for (group, table) in groups.chain([(SCRIPTS, &project["scripts"])]) {
        for (name, target) in table.as_object().into_iter().flatten() {
            let target = target.as_str().unwrap_or_default();
            entries.insert((group.to_owned(), name.clone(), target.to_owned()));
        }
    }
    entries
}
