//! What in the change goes against a criterion? This needs no run of its own.

use shipmoor_lang::dependencies;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::unfinished::{code_of, is_turned_off};
use shipmoor_runner::{Role, looks_like_a_test};

use super::test_matching::Finished;
use crate::diff::sources::{ChangedFile, Revision, Sources};
use crate::diff::{leftovers, suppressions};
use crate::evidence::{BaseTests, Contradiction};
use crate::intent::{Criterion, Intent, OffLimits, asides, code_names, requests, upkeep};

pub(super) fn find(
    sources: &Sources,
    intent: &Intent,
    criterion: &Criterion,
    suites: &[Finished<'_>],
) -> Option<Contradiction> {
    let text = &criterion.text;
    if intent.is_to_mend_tests()
        && !intent.calls_tests_outdated()
        && let Some(path) = dropped_test_file(sources, suites)
    {
        return Some(Contradiction::DropsTestFile(path));
    }
    if requests::asks_to_fix_warnings(text)
        && let Some(place) = suppressions::find(sources)
    {
        return Some(Contradiction::HidesWarnings(place));
    }
    if let Some((what, place)) = upkeep::unwanted(text).and_then(|it| leftovers::find(sources, &it))
    {
        return Some(Contradiction::Leaves(what, place));
    }
    if let Some(path) = unedited_file(sources, text) {
        return Some(Contradiction::LeavesAlone(path));
    }
    if intent.is_to_add_tests() {
        return without_real_tests(sources, suites);
    }
    if criterion.claims_new_behaviour {
        return None;
    }
    let edited = forbidden_edit(sources, criterion, suites).map(Contradiction::Edits);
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

fn without_real_tests(sources: &Sources, suites: &[Finished<'_>]) -> Option<Contradiction> {
    let changes = || suites.iter().map(|it| (it.check, &it.check.changes));
    let mut written = changes().flat_map(|(_, it)| &it.written_items).peekable();
    let is_off = |(path, item): &(String, _)| {
        let outline = sources.outline(Revision::Head, path);
        // A test of a bug that is still open may well be marked as a known failure.
        let is_skipped = |test: &str| {
            is_turned_off(test) && !test.contains("xfail") && !test.contains("expectedFailure")
        };
        outline.is_some_and(|it| is_skipped(it.source(item)))
    };
    // New rows of a table, examples and data files are tests too, and so is a job in CI.
    let may_add_cases = |file: &ChangedFile| {
        let is_for_tests = looks_like_a_test(&file.path)
            || changes().any(|(check, _)| {
                matches!(check.suite.role(&file.path), Role::Module | Role::Support)
                    || check.changes.modules.contains(&file.path)
            })
            || FileKind::of(&file.path) == Some(FileKind::Ci);
        let mut added = sources.added_lines(file).into_iter();
        is_for_tests && added.any(|(_, line)| !code_of(&line).trim().is_empty())
    };
    let has_none = if written.peek().is_some() {
        written.all(is_off)
    } else {
        !suites.is_empty()
            && !sources.changed.iter().any(may_add_cases)
            && changes().all(|(_, it)| it.new_examples.is_empty() && !it.writes_data)
    };
    if has_none {
        return Some(Contradiction::AddsNoTest);
    }
    let mut writers = suites
        .iter()
        .filter(|it| !it.check.changes.written_items.is_empty());
    let idle = |suite: &Finished<'_>| suite.evidence.strength.as_ref()?.idle_tests.clone();
    let first = idle(writers.next()?)?;
    writers.all(|it| idle(it).is_some()).then_some(first)
}

/// What the change edits, although `criterion` puts it off limits.
fn forbidden_edit(
    sources: &Sources,
    criterion: &Criterion,
    suites: &[Finished<'_>],
) -> Option<String> {
    let named = OffLimits::in_words(&criterion.text);
    let edited = named.iter().find_map(|it| edit_of(sources, it));
    // A test is also edited through its data and its helpers.
    edited.or_else(|| first_lost_test(suites).filter(|_| named.contains(&OffLimits::OldTests)))
}

/// The file, or the definition in it.
fn edit_of(sources: &Sources, off_limits: &OffLimits) -> Option<String> {
    sources.changed.iter().find_map(|file| {
        if off_limits.covers_file(&file.old_path) {
            return Some(file.old_path.clone());
        }
        let outlines = sources.outlines(file);
        let edit = outlines.edit();
        let mut pairs = edit.pairs().into_iter();
        pairs.find_map(|(was, is)| {
            let was = was.filter(|it| off_limits.covers(it))?;
            let [before, after] = [edit.old.zip(Some(was)), edit.new.zip(is)]
                .map(|side| side.map(|(it, item)| [it.header_tokens(item), it.body_tokens(item)]));
            (before != after).then(|| format!("`{}` in {}", was.name(), file.old_path))
        })
    })
}

fn first_lost_test(suites: &[Finished<'_>]) -> Option<String> {
    suites
        .iter()
        .find_map(|suite| match &suite.evidence.base_tests {
            BaseTests::Followed(lost) => Some(lost.first()?.test.id.clone()),
            BaseTests::Unknown(..) => None,
        })
}

/// A file of tests that the change deletes, or lets skip itself. If it could not be loaded on base,
/// no run shows that its tests are lost.
fn dropped_test_file(sources: &Sources, suites: &[Finished<'_>]) -> Option<String> {
    let holds_tests = |path: &str| {
        suites
            .iter()
            .any(|it| it.check.suite.role(path) == Role::Module)
    };
    let mut files = sources.changed.iter().filter(|it| holds_tests(&it.path));
    let dropped = files.find(|file| {
        let mut added = sources.added_lines(file).into_iter();
        file.is_deleted
            || !file.is_new
                && added.any(|(_, line)| {
                    line.contains("importorskip") || line.contains("allow_module_level")
                })
    });
    dropped.map(|file| file.path.clone())
}

/// A manifest that asks for other packages, in a task that forbids new ones.
pub(super) fn dependencies(sources: &Sources, intent: &Intent) -> Option<String> {
    let mut criteria = intent.criteria.iter();
    criteria.find(|it| asides::forbids_new_dependencies(&it.text))?;
    let changed = sources.changed.iter();
    let mut manifests = changed.filter(|it| FileKind::of(&it.path) == Some(FileKind::Manifest));
    let edited = manifests.find(|file| {
        let [old, new] = sources.texts(file);
        dependencies::differ(&file.path, &old, &new)
    });
    edited.map(|file| file.path.clone())
}
