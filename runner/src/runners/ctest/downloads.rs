//! Whether the sources that `FetchContent` has downloaded are those that the change asks for.
//!
//! The build takes them in place of a download, whatever version the scripts name.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use shipmoor_core::files::{Content, Files};
use walkdir::WalkDir;

use super::sources::is_cmake_script;
use crate::diagnosis::pattern;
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
    let records = records(&change.repo.root().join(&session.suite.dir));
    // With no download at all, the project builds on what the system has, or not at all.
    added
        .find(|version| !records.is_empty() && !records.contains(*version))
        .cloned()
}

fn scripts(session: &Session<'_>, tree: &Files) -> String {
    let mut paths = tree.paths().unwrap_or_default();
    paths.retain(|path| is_cmake_script(path) && session.suite.inside(path).is_some());
    let texts = paths
        .iter()
        .filter_map(|path| tree.read(path).ok().and_then(Content::text));
    Vec::from_iter(texts).join("\n")
}

/// CMake's notes of what it has downloaded, from each build folder in `project`.
fn records(project: &Path) -> String {
    let folders = WalkDir::new(project).max_depth(3).into_iter().flatten();
    let mut text = String::new();
    for build in folders.filter(|it| it.path().join("_deps").is_dir()) {
        // Version 3.30 moved them.
        for (folder, name) in [("_deps", "-subbuild"), ("CMakeFiles/fc-tmp", "")] {
            let holders = fs::read_dir(build.path().join(folder))
                .into_iter()
                .flatten()
                .flatten();
            let holders = holders.filter(|it| it.file_name().to_string_lossy().ends_with(name));
            let files = holders
                .flat_map(|it| WalkDir::new(it.path()).max_depth(1))
                .flatten();
            text.extend(files.filter_map(|it| fs::read_to_string(it.path()).ok()));
        }
    }
    text
}

/// What the calls that download give as their tag, address or version.
fn versions(scripts: &str) -> BTreeSet<String> {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?im)^\s*(?:FetchContent_Declare|CPMAddPackage)\s*\([^)]*"));
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"\b(?:GIT_TAG|URL|VERSION)\s+"?([^\s"]+)|"\w+:[^\s"]*[#@]([^\s"]+)""#)
    });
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
    for call in CALL.find_iter(scripts) {
        for found in VERSION.captures_iter(call.as_str()) {
            let (_, [version]) = found.extract();
            versions.insert(VARIABLE.replace_all(version, value_of).into_owned());
        }
    }
    versions.retain(|version| !version.contains('$'));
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
        assert_eq!(
            Vec::from_iter(versions(scripts)),
            ["11.0.2", "https://x.test/3.1.zip", "v2"]
        );
    }
}
