//! Whether the sources that `FetchContent` has downloaded are those that the change asks for.
//!
//! The build takes them in place of a download, whatever version the scripts name.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use shipmoor_core::files::{Content, Files};
use shipmoor_lang::patterns::pattern;
use walkdir::{DirEntry, WalkDir};

use super::sources::is_cmake_script;
use crate::session::Session;

/// A tag or address that the change adds, and that the working copy's builds have not downloaded.
pub(super) fn missing(session: &Session<'_>) -> Option<String> {
    let change = session.workspace.change();
    if !change.files.iter().any(|file| is_cmake_script(&file.path)) {
        return None;
    }
    let [old, new] = [change.base(), change.head()].map(|tree| versions(&scripts(session, &tree)));
    let mut added = new.difference(&old).peekable();
    added.peek()?;
    let project = change.repo.root().join(&session.suite.dir);
    let folders = WalkDir::new(project).max_depth(3).into_iter().flatten();
    let builds: Vec<_> = folders
        .map(DirEntry::into_path)
        .filter(|it| it.join("_deps").is_dir())
        .collect();
    // What was never downloaded cannot stand in for another version.
    let is_stale = |(name, version): &&(String, String)| {
        let mut holders = builds
            .iter()
            .filter(|it| it.join(format!("_deps/{name}-src")).is_dir())
            .peekable();
        holders.peek().is_some() && !holders.any(|build| records(build, name).contains(version))
    };
    added
        .find(is_stale)
        .map(|(name, version)| format!("{name} {version}"))
}

fn scripts(session: &Session<'_>, tree: &Files) -> String {
    let mut paths = tree.paths().unwrap_or_default();
    paths.retain(|path| is_cmake_script(path) && session.suite.inside(path).is_some());
    let texts = paths
        .iter()
        .filter_map(|path| tree.read(path).ok().and_then(Content::text));
    Vec::from_iter(texts).join("\n")
}

/// CMake's notes of what it downloaded under `name`. Version 3.30 moved them.
fn records(build: &Path, name: &str) -> String {
    let folders = [
        format!("_deps/{name}-subbuild"),
        format!("CMakeFiles/fc-tmp/{name}"),
        format!("CMakeFiles/fc-stamp/{name}"),
    ];
    let files = folders
        .iter()
        .flat_map(|it| WalkDir::new(build.join(it)).max_depth(1));
    files
        .flatten()
        .filter_map(|it| fs::read_to_string(it.path()).ok())
        .collect()
}

/// The name of each download, in lower case, with its tag, address or version.
fn versions(scripts: &str) -> BTreeSet<(String, String)> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?im)^\s*(?:FetchContent_Declare|CPMAddPackage)\s*\(\s*(?:NAME\s+|"\w+:[^\s"]*/)?"?([\w.-]+)([^)]*)"#,
        )
    });
    static VERSION: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"\b(?:GIT_TAG|URL|VERSION)\s+"?([^\s"]+)|^[#@]([^\s"]+)"#));
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{(\w+)\}"));
    let value_of = |variable: &Captures<'_>| {
        let set = pattern(&format!(
            r#"(?i:set)\s*\(\s*{}\s+"?([^\s")]+)"#,
            &variable[1]
        ));
        set.captures(scripts)
            .map_or(variable[0].to_owned(), |it| it[1].to_owned())
    };
    let mut versions = BTreeSet::new();
    for (_, [name, arguments]) in CALL.captures_iter(scripts).map(|it| it.extract()) {
        for found in VERSION.captures_iter(arguments) {
            let (_, [version]) = found.extract();
            let version = VARIABLE.replace_all(version, value_of);
            versions.insert((name.to_lowercase(), version.into_owned()));
        }
    }
    versions.retain(|(_, version)| !version.contains('$'));
    versions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_found_however_it_is_declared() {
        let scripts = "project(shop VERSION 9.9)\nset(JSON_VERSION \"3.1\")\n\
            FetchContent_Declare(fmt\n  GIT_REPOSITORY x\n  GIT_TAG 11.0.2)\n\
            fetchcontent_declare(json URL https://x.test/${JSON_VERSION}.zip)\n\
            FetchContent_Declare(other GIT_TAG ${FROM_OUTSIDE})\n\
            CPMAddPackage(\"gh:a/b#v2\")\n";
        let found = versions(scripts)
            .into_iter()
            .map(|(name, version)| format!("{name} {version}"));
        assert_eq!(
            Vec::from_iter(found),
            ["b v2", "fmt 11.0.2", "json https://x.test/3.1.zip"]
        );
    }
}
