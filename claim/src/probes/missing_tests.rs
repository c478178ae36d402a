//! Which of base's tests does the run at head say nothing about?
//!
//! A change can hide an old test without editing it, in more ways than we could list: a manifest, a
//! build script, a plugin, a flag set from another file. So base's source is held against head's
//! results, and base is asked about the rest.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::edit;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::paths::ancestors;
use shipmoor_lang::patterns::pattern;
use shipmoor_lang::syntax::Language;
use shipmoor_runner::{Role, Selection, Status, Test, TestFilter};

use crate::diff::sources::Revision;
use crate::diff::test_changes::filter_for;
use crate::evidence::{BaseTests, HeadRun, Loss, Silencing, SuiteEvidence};
use crate::run::Run;
use crate::suite_check::SuiteCheck;

/// The tests to ask base about. Those in `followed` are accounted for already.
pub(super) fn without_a_result<'t>(
    check: &SuiteCheck<'_>,
    head: &'t HeadRun,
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
    if !suite.selects()
        || changed.any(|file| suite.registers_tests(&file.old_path))
        || may_filter_classes(check)
    {
        return Selection::everything();
    }
    let mut followed = by_file_and_name(followed);
    let changes_the_build = changes_the_build(check);
    if !changes_the_build && suite.ecosystem() == Some(Ecosystem::Jvm) {
        // An abstract class's tests have their results in the classes that inherit them.
        let tests = head.run.records().iter().map(|it| &it.test);
        followed.extend(tests.filter_map(|it| Some((&it.source.as_ref()?.0, it.name()))));
    }
    for path in sources.paths(Revision::Base) {
        let was_due = suite.may_hold_tests(path) && head.selection.reaches(path);
        if !was_due || head.run.breakage(path).is_some() || is_in_another_module(check, path) {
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
        if Language::of_path(path).is_none() && (is_in_doubt || changes_the_build) {
            // Nothing but a run can list the tests of a language that we do not parse, such as Kotlin.
            unheard.extend([TestFilter::whole(path)]);
        } else if is_in_doubt && let Some(outline) = sources.outline(Revision::Base, path) {
            let items = outline.tests().filter(|item| is_unheard(item.name()));
            let items = items.filter(|item| !item.is_always_skipped || changes_the_build);
            unheard.extend(items.map(|item| filter_for(path, item)));
        }
    }
    unheard
}

/// In a Go workspace such a test runs when it is asked for by name, and `./...` leaves it out.
fn is_in_another_module(check: &SuiteCheck<'_>, path: &str) -> bool {
    let mut inner = ancestors(path).filter(|folder| folder.len() > check.suite.dir.len());
    path.ends_with(".go")
        && inner.any(|it| {
            check
                .sources
                .contains(Revision::Base, &format!("{it}/go.mod"))
        })
}

/// Whether base's source shows that the test did not run there, which spares a run.
pub(super) fn was_always_skipped(check: &SuiteCheck<'_>, test: &Test) -> bool {
    let definition = check.definition(Revision::Base, test);
    definition.is_some_and(|it| it.item().is_always_skipped) && !changes_the_build(check)
}

/// A build's settings can leave out any class, and can run the tests that are marked as skipped.
fn changes_the_build(check: &SuiteCheck<'_>) -> bool {
    check.sources.changed.iter().any(|file| {
        FileKind::of(&file.old_path) == Some(FileKind::Manifest)
            || check.suite.role(&file.old_path) == Role::Settings
    })
}

/// A JVM build can leave out tests of frameworks whose source we cannot read, such as ArchUnit.
fn may_filter_classes(check: &SuiteCheck<'_>) -> bool {
    static FILTER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?im)^.*(?:test|include|exclude|tags?\(|groups|engine|junit).*$")
    });
    let filters = |text: &str| {
        Vec::from_iter(
            FILTER
                .find_iter(text)
                .map(|it| it.as_str().trim().to_owned()),
        )
    };
    let mut builds = check.sources.changed.iter().filter(|file| {
        FileKind::of(&file.path) == Some(FileKind::Manifest)
            && check.suite.reach(&file.path).is_some()
    });
    check.suite.ecosystem() == Some(Ecosystem::Jvm)
        && builds.any(|file| {
            let [old, new] = check.sources.texts(file);
            filters(&old) != filters(&new)
        })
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

/// A folder can leave one suite for another, as a Go package does that becomes a module.
pub(super) fn excuse_those_that_others_run(suites: &mut [SuiteEvidence]) {
    let runs = Vec::from_iter(suites.iter().map(|it| Arc::clone(&it.head.run)));
    for suite in suites {
        let runs_elsewhere = |test: &Test| {
            let others = runs.iter().filter(|it| !Arc::ptr_eq(it, &suite.head.run));
            let mut results = others.filter_map(|run| run.record(test));
            !test.file.is_empty() && results.any(|it| it.status != Status::Skipped)
        };
        let is_only_not_run = |loss: &Loss| {
            matches!(
                loss,
                Loss::Silenced(Silencing::NotRun)
                    | Loss::Removed(Silencing::NotRun)
                    | Loss::Evaded(Silencing::NotRun)
            )
        };
        if let BaseTests::Followed(lost) = &mut suite.base_tests {
            lost.retain(|it| {
                let is_unedited = !suite.written.covers(&it.test);
                !(is_only_not_run(&it.loss) && is_unedited && runs_elsewhere(&it.test))
            });
        }
    }
}

fn by_file_and_name<'t>(tests: impl Iterator<Item = &'t Test>) -> HashSet<(&'t String, &'t str)> {
    tests.map(|test| (&test.file, test.name())).collect()
}
