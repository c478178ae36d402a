//! Which of base's tests does the run at head say nothing about?
//!
//! A change can hide an old test without editing it, in more ways than we could list: a manifest, a
//! build script, a plugin, a flag set from another file. So base's source is held against head's
//! results, and base is asked about the rest.

use std::collections::HashSet;

use shipmoor_lang::edit;
use shipmoor_runner::{Selection, Status, Test};

use crate::diff::sources::Revision;
use crate::diff::test_changes::filter_for;
use crate::evidence::HeadRun;
use crate::run::Run;
use crate::suite_check::SuiteCheck;

/// The tests to ask base about. Those in `followed` are accounted for already.
pub(super) fn without_a_result<'t>(
    check: &SuiteCheck<'_>,
    head: &HeadRun,
    followed: impl Iterator<Item = &'t Test>,
) -> Selection {
    let SuiteCheck {
        suite,
        sources,
        changes,
        ..
    } = check;
    let mut unheard = Selection::default();
    let has_heard_all = head.selection.is_open_ended() && !head.is_slice;
    if !changes.may_hide_tests || suite.is_opaque() || !has_heard_all {
        return unheard;
    }
    // Only base's own report can list tests whose source may be in any language, or that are no
    // more than a line of a build file.
    let mut changed = sources.changed.iter();
    if !suite.selects() || changed.any(|file| suite.registers_tests(&file.old_path)) {
        return Selection::everything();
    }
    let followed = by_file_and_name(followed);
    for path in sources.paths(Revision::Base) {
        let was_due = suite.may_hold_tests(path) && head.selection.reaches(path);
        if !was_due || head.run.breakage(path).is_some() {
            continue;
        }
        let results = head.run.in_file(path).iter();
        let heard: HashSet<_> = results
            .flat_map(|it| &it.test.names)
            .map(String::as_str)
            .collect();
        let is_unheard = |name: &str| !heard.contains(name) && !followed.contains(&(path, name));
        let text = sources.text(Revision::Base, path).unwrap_or_default();
        let is_in_doubt = match edit::likely_test_names(path, &text) {
            Some(names) => names.into_iter().any(is_unheard),
            None => heard.is_empty(),
        };
        if is_in_doubt && let Some(outline) = sources.outline(Revision::Base, path) {
            let items = outline.tests().filter(|item| is_unheard(item.name()));
            unheard.extend(items.map(|item| filter_for(path, item)));
        }
    }
    unheard
}

/// The tests that passed in `on_base` and have no result at head.
pub(super) fn passed_before<'r, 't>(
    head: &HeadRun,
    on_base: &'r Run,
    followed: impl Iterator<Item = &'t Test>,
) -> Vec<&'r Test> {
    let followed = by_file_and_name(followed);
    let is_gone = |test: &&Test| {
        head.run.rows(test).is_empty()
            && head.run.breakage(&test.file).is_none()
            && !followed.contains(&(&test.file, test.name()))
    };
    let passed = on_base.with_status(Status::Passed).map(|it| &it.test);
    passed.filter(is_gone).collect()
}

fn by_file_and_name<'t>(tests: impl Iterator<Item = &'t Test>) -> HashSet<(&'t String, &'t str)> {
    tests.map(|test| (&test.file, test.name())).collect()
}
