//! Which of a suite's files can an edit affect? Where that cannot be told, the answer is all.

use std::collections::{BTreeSet, HashSet};

use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::edit;
use shipmoor_lang::graph::{Graph, Read, Unfollowed};
use shipmoor_lang::paths::file_name;
use shipmoor_runner::{Role, Selection, Suite, TestFilter};

use super::sources::Revision;
use super::test_ids;
use crate::evidence::WholeSuite;
use crate::suite_check::SuiteCheck;

/// The suite, less the test files that the change cannot reach.
pub(crate) fn selection(check: &SuiteCheck<'_>) -> Result<Selection, WholeSuite> {
    let SuiteCheck {
        suite,
        sources,
        changes,
        ..
    } = check;
    let paths = sources.paths(Revision::Head);
    let read = |path: &str| sources.text(Revision::Head, path);
    let changed = sources.changed.iter();
    let changed: Vec<&str> = changed.flat_map(|it| [&*it.path, &it.old_path]).collect();
    let affected = files(suite, paths, &read, &changed)?;

    // The runner loads these for the tests around them, which need not import them.
    let mut settings = Vec::from_iter(&affected);
    settings.retain(|path| suite.role(path) == Role::Settings);
    settings.sort();
    let mut wanted = changes.affected.union(&changes.base_tests);
    for path in settings {
        wanted.extend(own_folder(suite, path, read).or_else(|| suite.reach(path)));
        if wanted.is_everything() {
            return Err(WholeSuite::Unfollowed(Unfollowed::Global(path.clone())));
        }
    }

    let is_hook_for_all = |path: &&String| {
        let text = read(path).unwrap_or_default();
        suite.role(path) != Role::Product && suite.has_hook_for_every_test(&text)
    };
    if let Some(path) = affected.iter().filter(is_hook_for_all).min() {
        return Err(WholeSuite::Unfollowed(Unfollowed::Global(path.clone())));
    }

    let test_files = || paths.iter().filter(|path| suite.may_hold_tests(path));
    let is_needed = |path: &&String| {
        affected.contains(*path) || wanted.reaches(path) || may_hold_a_declared_test(check, path)
    };
    let needed = test_files().filter(is_needed);
    let mut units: HashSet<_> = needed.map(|path| sources.unit_of(suite, path)).collect();
    if units.is_empty() {
        // One small file still shows that the suite starts.
        let sized = test_files().filter_map(|path| Some((read(path)?, path)));
        let with_tests = sized.filter(|(text, path)| edit::likely_test_count(path, text) > 0);
        let smallest = with_tests.map(|(text, path)| (text.len(), path)).min();
        units.extend(smallest.map(|(_, path)| sources.unit_of(suite, path)));
    }
    let unneeded = test_files().filter(|path| !units.contains(sources.unit_of(suite, path)));
    Ok(Selection::all_but(BTreeSet::from_iter(unneeded.cloned())))
}

/// The folder of a JavaScript project's config, unless that config looks outside it.
fn own_folder(
    suite: &Suite,
    path: &str,
    read: impl Fn(&str) -> Option<String>,
) -> Option<TestFilter> {
    let (folder, name) = path.rsplit_once('/')?;
    let is_config = suite.ecosystem() == Some(Ecosystem::JavaScript) && name.contains(".config.");
    let is_beneath = suite.dir != folder && shipmoor_core::files::is_within(folder, &suite.dir);
    (is_config && is_beneath && !read(path)?.contains("../")).then(|| TestFilter::whole(folder))
}

/// The `changed` files of a tree, and those that depend on them.
pub(crate) fn files(
    suite: &Suite,
    paths: &[String],
    read: Read<'_>,
    changed: &[&str],
) -> Result<HashSet<String>, WholeSuite> {
    if suite.has_own_steps() {
        return Err(WholeSuite::HasOwnSteps);
    }
    let ecosystem = suite.ecosystem().filter(|_| suite.can_leave_out());
    let ecosystem = ecosystem.ok_or(WholeSuite::RunsAsOne)?;
    for path in changed {
        let is_compiled_in = Ecosystem::of_source(path).is_some() && suite.can_run(path);
        let is_test_data = suite.role(path) != Role::Product && suite.reach(path).is_some();
        if Graph::is_unrelated(ecosystem, path) && (is_compiled_in || is_test_data) {
            let why = Unfollowed::NotCode((*path).to_owned());
            return Err(WholeSuite::Unfollowed(why));
        }
    }
    let config = &suite.config;
    let words = config.command.iter().chain(config.env.values());
    let command = Vec::from_iter(words.map(String::as_str)).join(" ");
    let graph = Graph::new(ecosystem, paths, read, &command).ok_or(WholeSuite::RunsAsOne)?;
    let is_test = |path: &str| {
        matches!(suite.role(path), Role::Module | Role::Settings)
            || suite.reach(path).is_none() && shipmoor_runner::looks_like_a_test(path)
    };
    let affected = graph
        .affected(changed, &is_test)
        .map_err(WholeSuite::Unfollowed)?;
    match affected.iter().filter(|path| suite.preloads(path)).min() {
        Some(path) => Err(WholeSuite::Unfollowed(Unfollowed::Global(path.clone()))),
        None => Ok(affected),
    }
}

fn may_hold_a_declared_test(check: &SuiteCheck<'_>, path: &str) -> bool {
    let mut declared = check.intent.declared_tests().peekable();
    if declared.peek().is_none() {
        return false;
    }
    let text = check.sources.text(Revision::Head, path).unwrap_or_default();
    declared.any(|id| may_hold(id, path, &text))
}

/// Whether the test that `id` names could be in the file. An id may also name a folder.
pub(crate) fn may_hold(id: &str, path: &str, text: &str) -> bool {
    let folder = format!("/{}/", id.trim_start_matches("./").trim_end_matches('/'));
    let module = path.rsplit_once('.').map_or(path, |(module, _)| module);
    let name = file_name(module);
    test_ids::guess(id, path, text).is_some()
        || format!("/{path}").contains(&folder)
        || id
            .split(|c: char| "/.:#> ".contains(c))
            .any(|part| part == name)
}
