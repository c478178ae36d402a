//! Where a task asks only for tests: does the change bring any that count?

use shipmoor_lang::files::FileKind;
use shipmoor_lang::outline::Item;
use shipmoor_lang::unfinished::{code_of, is_turned_off};
use shipmoor_runner::{Role, looks_like_a_test};

use super::test_matching::Finished;
use crate::diff::sources::{ChangedFile, Revision, Sources};
use crate::evidence::Contradiction;

pub(super) fn find(sources: &Sources, suites: &[Finished<'_>]) -> Option<Contradiction> {
    if adds_no_test(sources, suites) {
        return Some(Contradiction::AddsNoTest);
    }
    let mut writers = suites
        .iter()
        .filter(|it| !it.check.changes.written_items.is_empty());
    let idle = |suite: &Finished<'_>| suite.evidence.strength.as_ref()?.idle_tests.clone();
    let first = idle(writers.next()?)?;
    writers.all(|it| idle(it).is_some()).then_some(first)
}

fn adds_no_test(sources: &Sources, suites: &[Finished<'_>]) -> bool {
    let changes = || suites.iter().map(|it| &it.check.changes);
    let mut written = changes().flat_map(|it| &it.written_items).peekable();
    if written.peek().is_some() {
        return written.all(|(path, test)| is_skipped(sources, path, test));
    }
    !suites.is_empty()
        && changes().all(|it| it.new_examples.is_empty() && !it.writes_data)
        && !sources
            .changed
            .iter()
            .any(|file| may_add_cases(sources, suites, file))
}

/// A test of a bug that is still open may well be marked as a known failure, and that one runs.
fn is_skipped(sources: &Sources, path: &str, test: &Item) -> bool {
    sources
        .outline(Revision::Head, path)
        .is_some_and(|outline| {
            let source = outline.source(test);
            is_turned_off(source)
                && !source.contains("xfail")
                && !source.contains("expectedFailure")
        })
}

/// A new row of a table is a test too, and so is a job in CI.
fn may_add_cases(sources: &Sources, suites: &[Finished<'_>], file: &ChangedFile) -> bool {
    let path = &file.path;
    let is_the_suites = |Finished { check, .. }: &Finished<'_>| {
        matches!(check.suite.role(path), Role::Module | Role::Support)
            || check.changes.modules.contains(path)
    };
    let is_for_tests = looks_like_a_test(path)
        || suites.iter().any(is_the_suites)
        || FileKind::of(path) == Some(FileKind::Ci);
    let mut added = sources.added_lines(file).into_iter();
    is_for_tests && added.any(|(_, line)| !code_of(&line).trim().is_empty())
}
