//! The text that a change gives a test, and the code that it changes.

use std::collections::BTreeSet;

use shipmoor_lang::files::FileKind;
use shipmoor_runner::{Role, Test};

use crate::diff::sources::{ChangedFile, Revision, Sources};
use crate::suite_check::SuiteCheck;

/// Enough test files to tell a common word from a rare one.
pub(super) const MOST_FILES: usize = 60;

/// The lines, tables and data that the change gives a test.
pub(crate) fn added_source(check: &SuiteCheck<'_>, test: &Test) -> String {
    let Some(definition) = check.definition(Revision::Head, test) else {
        return if test.names.is_empty() {
            added_to_program(check, test)
        } else {
            added_examples(check.sources, test)
        };
    };
    let Some(old) = check.definition(Revision::Base, test) else {
        return definition.source().to_owned();
    };
    let old_lines: BTreeSet<_> = old.source().lines().map(str::trim).collect();
    let mut added: Vec<_> = definition.source().lines().collect();
    added.retain(|line| !old_lines.contains(line.trim()));
    if !added.is_empty() {
        return added.join("\n");
    }
    // An unedited test came to need the change through its table or its data.
    let is_test_file = check.suite.role(&definition.path) != Role::Product;
    let old_frame = BTreeSet::from_iter(old.outline.frame(is_test_file));
    let frame = definition.outline.frame(is_test_file).into_iter();
    added.extend(frame.filter(|line| !old_frame.contains(line)));
    format!("{}\n{}", added.join("\n"), added_data(check))
}

/// The names of the changed fixtures and helpers, and the start of what is added to each.
fn added_data(check: &SuiteCheck<'_>) -> String {
    const MOST_LINES: usize = 20;
    let files = check.sources.changed.iter();
    let support = files.filter(|file| check.suite.role(&file.path) == Role::Support);
    let mut text = Vec::new();
    for file in support.take(MOST_FILES) {
        let lines = check.sources.added_lines(file).into_iter();
        text.push(file.path.clone());
        text.extend(lines.take(MOST_LINES).map(|(_, line)| line));
    }
    text.join("\n")
}

/// For a test that is a whole program: the lines added to its file, or to any that it may be built from.
fn added_to_program(check: &SuiteCheck<'_>, test: &Test) -> String {
    let is_its_own = |file: &&ChangedFile| match test.file.as_str() {
        "" => check.suite.role(&file.path) != Role::Product,
        own => file.path == own,
    };
    let files = check.sources.changed.iter().filter(is_its_own);
    let lines = (files.take(MOST_FILES)).flat_map(|file| check.sources.added_lines(file));
    Vec::from_iter(lines.map(|(_, line)| line)).join("\n")
}

/// The documentation around an example that the change adds or edits.
fn added_examples(sources: &Sources, test: &Test) -> String {
    let old = sources.outline(Revision::Base, &test.file);
    let new = sources.outline(Revision::Head, &test.file);
    let examples = new
        .iter()
        .flat_map(|new| new.examples_unlike(old.as_deref()));
    examples
        .filter(|example| {
            example
                .owner
                .is_none_or(|owner| test.name().contains(owner))
        })
        .map(|example| format!("{}\n", example.text))
        .collect()
}

/// The lines that the change adds to a file, without comments and inline tests, each with its number.
pub(crate) fn added_code(sources: &Sources, file: &ChangedFile) -> Vec<(usize, String)> {
    let outline = sources.outline(Revision::Head, &file.path);
    let tests = outline.iter().flat_map(|outline| outline.tests());
    let in_tests = BTreeSet::from_iter(tests.flat_map(|test| test.lines.clone()));
    let code = sources.code(&file.path);
    let code = Vec::from_iter(code.lines());
    let numbers = sources.added_lines(file).into_iter().map(|(at, _)| at);
    let numbers = numbers.filter(|number| !in_tests.contains(number));
    Vec::from_iter(numbers.filter_map(|at| Some((at, (*code.get(at - 1)?).to_owned()))))
}

pub(crate) fn changed_code<'c>(check: &'c SuiteCheck<'_>) -> impl Iterator<Item = &'c ChangedFile> {
    let is_code = |file: &&ChangedFile| {
        check.suite.role(&file.path) == Role::Product
            && FileKind::of(&file.path) != Some(FileKind::Prose)
    };
    check
        .sources
        .changed
        .iter()
        .filter(is_code)
        .take(MOST_FILES)
}
