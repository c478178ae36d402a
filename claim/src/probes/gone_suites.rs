//! What became of the tests of a suite whose project the change moves or deletes?
//!
//! They cannot be run where they were, so their source is held against the results of other suites.

use shipmoor_lang::outline::Outline;
use shipmoor_runner::{Status, Suite, Test};

use crate::diff::sources::{ChangedFile, Sources};
use crate::evidence::{GoneSuite, SuiteEvidence};

pub(super) fn follow(sources: &Sources, suite: &Suite, others: &[SuiteEvidence]) -> GoneSuite {
    let files = sources.changed.iter();
    let lost = files
        .filter(|file| !file.is_new && suite.may_hold_tests(&file.old_path))
        .filter(|file| !is_kept(sources, file, others));
    let as_a_test = |file: &ChangedFile| Test {
        file: file.old_path.clone(),
        id: file.old_path.clone(),
        ..Test::default()
    };
    GoneSuite {
        name: suite.name.clone(),
        dir: suite.dir.clone(),
        lost_files: lost.map(as_a_test).collect(),
    }
}

/// Whether each test of the file is unedited, and still passes.
fn is_kept(sources: &Sources, file: &ChangedFile, suites: &[SuiteEvidence]) -> bool {
    let outlines = sources.outlines(file);
    let old = outlines.old.as_deref().map(tests_of);
    if old.as_ref().is_some_and(Vec::is_empty) {
        return true;
    }
    let results = suites.iter().flat_map(|it| it.head.run.in_file(&file.path));
    let passed = Vec::from_iter(results.filter(|it| it.status == Status::Passed));
    let [old_text, new_text] = sources.texts(file);
    if old_text == new_text {
        return !passed.is_empty();
    }
    // A move often edits the imports above the tests.
    let new = outlines.new.as_deref().map(tests_of).unwrap_or_default();
    let passes = |name: &str| passed.iter().any(|it| it.test.name() == name);
    old.is_some_and(|old| old.iter().all(|it| new.contains(it) && passes(it.0)))
}

/// The name and the source of each.
fn tests_of(outline: &Outline) -> Vec<(&str, &str)> {
    let tests = outline.tests();
    tests.map(|it| (it.name(), outline.source(it))).collect()
}
