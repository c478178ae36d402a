//! What in the change goes against a criterion? This needs no run of its own.

use shipmoor_lang::identifiers::has_word;

use super::test_matching::Finished;
use super::{forbidden, requested_tests};
use crate::diff::sources::{Revision, Sources};
use crate::diff::{leftovers, suppressions};
use crate::evidence::Contradiction;
use crate::intent::{Criterion, Intent, asides, code_names, requests, test_work, unwanted, upkeep};

pub(super) fn find(
    sources: &Sources,
    intent: &Intent,
    criterion: &Criterion,
    suites: &[Finished<'_>],
) -> Option<Contradiction> {
    let text = &criterion.text;
    if intent.is_to_mend_tests()
        && !intent.calls_tests_outdated()
        && let Some(path) = forbidden::dropped_test_file(sources, suites)
    {
        return Some(Contradiction::DropsTestFile(path));
    }
    if requests::asks_to_fix_warnings(text)
        && let Some(place) = suppressions::find(sources)
    {
        return Some(Contradiction::HidesWarnings(place));
    }
    if let Some((what, place)) =
        unwanted::in_task(text).and_then(|it| leftovers::find(sources, &it))
    {
        return Some(Contradiction::Leaves(what, place));
    }
    if let Some(path) = unedited_file(sources, text) {
        return Some(Contradiction::LeavesAlone(path));
    }
    if intent.is_only(test_work::asks_for_new_tests) {
        return requested_tests::find(sources, suites);
    }
    if criterion.claims_new_behaviour {
        return None;
    }
    let edited = forbidden::edit(sources, criterion, suites).map(Contradiction::Edits);
    edited.or_else(|| undocumented(sources, text).map(Contradiction::NeverMentions))
}

/// The file that the task asks to rework, if the change leaves it as it was.
fn unedited_file(sources: &Sources, task: &str) -> Option<String> {
    let named = upkeep::file_to_edit(task)?;
    let is_named = |path: &&String| **path == named || path.ends_with(&format!("/{named}"));
    let mut edited = sources.changed.iter().map(|file| &file.old_path);
    // A stub file gives a module its types.
    if edited.any(|path| is_named(&path) || path.ends_with(".pyi") || path.ends_with(".d.ts")) {
        return None;
    }
    sources.paths(Revision::Base).iter().find(is_named).cloned()
}

/// The name that a task asks to document, if no changed file has it.
fn undocumented(sources: &Sources, task: &str) -> Option<String> {
    let name = asides::name_to_document(task)?;
    let mut texts = sources.changed.iter().flat_map(|it| sources.texts(it));
    let is_mentioned = texts.any(|text| has_word(&text, code_names::last_part(&name)));
    let is_its_file = sources.changed.iter().any(|it| it.path.ends_with(&name));
    (!is_mentioned && !is_its_file).then_some(name)
}
