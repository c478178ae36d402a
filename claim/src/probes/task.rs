//! Which of the change's edits and tests answer to which criterion? This needs no run of its own.

use std::collections::{BTreeMap, BTreeSet};

use shipmoor_core::files;
use shipmoor_lang::edit_kind::EditKind;
use shipmoor_lang::files::is_only_looked_at;
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::outline::Token;
use shipmoor_lang::paths::{ancestors, file_name, stem};
use shipmoor_runner::{Role, Selection, Test};

use super::test_matching::{Finished, match_tests};
use super::{contradiction, forbidden, shortfall};
use crate::diff::edits;
use crate::diff::sources::{Revision, Sources};
use crate::evidence::{BaseTests, CriterionEvidence, Loss, LostTest, Silencing, TaskEvidence};
use crate::intent::{Criterion, Intent, asides, code_names, requests, topics, unwanted};
use crate::matching::{Words, key_words, words};

/// Settings that a test runner reads, and the product's build too.
fn builds_the_product(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with("vite.config.")
        || name == "go.mod"
        || path.contains(".cargo/config")
        || path.starts_with(".mvn/")
}

/// `own_tests` are those that a criterion's own commit wrote.
pub(super) fn evidence(
    sources: &Sources,
    intent: &Intent,
    suites: &[Finished<'_>],
    own_tests: &BTreeMap<usize, Selection>,
) -> TaskEvidence {
    let is_test_file = |path: &str| match suites {
        [] => shipmoor_runner::looks_like_a_test(path),
        _ => suites
            .iter()
            .any(|it| it.check.suite.role(path) != Role::Product),
    };
    let mut task = TaskEvidence {
        edit_kinds: edits::kinds(sources, |path| {
            is_test_file(path) && !builds_the_product(path)
        }),
        criteria: vec![CriterionEvidence::default(); intent.criteria.len()],
        dependencies_edited_in: forbidden::dependencies(sources, intent),
        edits_only_looks: sources.changed.iter().all(|it| is_only_looked_at(&it.path)),
        moves_code_as_asked: intent.is_only(requests::asks_for_a_move)
            && edits::moves_code(sources),
        ..TaskEvidence::default()
    };
    let cannot_alter_behaviour = task.cannot_alter_behaviour();
    if !cannot_alter_behaviour {
        match_tests(intent, suites, own_tests, &mut task.criteria);
        shortfall::find(intent, suites, &mut task.criteria);
    }

    let paths = sources.changed.iter().map(|file| file.path.as_str());
    let file_names: Vec<_> = paths
        .map(file_name)
        .filter(|it| it.contains('.'))
        .map(str::to_owned)
        .collect();
    for (criterion, evidence) in intent.criteria.iter().zip(&mut task.criteria) {
        evidence.is_about_the_edits = cannot_alter_behaviour
            && (topics::is_about(&criterion.text, &task.edit_kinds, &file_names)
                || is_about_settings(sources, criterion)
                || intent.is_to_mend_tests() && task.edit_kinds.contains(&EditKind::Tests));
        evidence.contradiction = contradiction::find(sources, intent, criterion, suites);
        evidence.missing_name = missing_name(sources, criterion);
        if asides::asks_for_docs(&criterion.text) {
            evidence.documented_in = documented_in(sources, intent, criterion);
        }
        if requests::asks_for_a_removal(&criterion.text) {
            evidence.removed = removed_as_asked(sources, criterion, is_test_file);
        }
    }
    let removed: BTreeSet<_> = task
        .criteria
        .iter()
        .flat_map(|it| &it.removed)
        .map(String::as_str)
        .collect();
    task.removed_with_their_code = suites
        .iter()
        .flat_map(|suite| tests_of(&removed, suite))
        .collect();
    task
}

/// Whether most of its words were already in the settings that the change edits. Only the old
/// text counts, since the change could write any word there.
fn is_about_settings(sources: &Sources, criterion: &Criterion) -> bool {
    let mut asked = key_words(&criterion.text);
    asked.retain(|word| !word.contains('_'));
    let known = words(&edits::former_settings(sources));
    let shared = asked.intersection(&known).count();
    shared >= 2 && 2 * shared > asked.len()
}

/// The name or keyword that a rename or a substitution asks for, if the change writes it nowhere.
fn missing_name(sources: &Sources, criterion: &Criterion) -> Option<String> {
    let text = &criterion.text;
    if unwanted::replaces_prints(text) {
        let mut added = sources
            .changed
            .iter()
            .flat_map(|it| sources.added_lines(it));
        let logs = added.any(|(_, line)| line.to_lowercase().contains("log"));
        return (!logs).then(|| "log".to_owned());
    }
    let name = code_names::new_name(text)
        .or_else(|| code_names::substitute(text))
        .or_else(|| code_names::entry_to_add(text).filter(|_| !text.contains(':')))
        .or_else(|| code_names::keyword(text))?;
    // An import may bring in the last part alone, and a file's name ends in its extension.
    let is_there = |part: &str| edits::adds_name(sources, part);
    (!is_there(&name) && !is_there(code_names::last_part(&name))).then_some(name)
}

fn documented_in(sources: &Sources, intent: &Intent, criterion: &Criterion) -> Option<String> {
    const PAPERWORK: &str = "readme changelog log docs doc documentation document docstring release notes \
                             entry mention describe explain list show cover include record say state \
                             write extend md rst section example about how what why usage syntax policy \
                             behaviour behavior feature option parameter guide faq runbook jsdoc api comment \
                             snippet public";
    let subject_of = |text: &str| -> Words { &key_words(text) - &words(PAPERWORK) };
    let own = subject_of(&criterion.text);
    let others = intent
        .criteria
        .iter()
        .filter(|it| it.claims_new_behaviour)
        .map(|it| it.text.as_str());
    let title = intent.text.lines().next();
    let task: Words = others.chain(title).flat_map(subject_of).collect();
    let names_the_subject = |added: &Words| match (own.len(), task.len()) {
        (0, 0) => true,
        (0, _) => !task.is_disjoint(added),
        (count, _) if own.intersection(added).count() >= count.div_ceil(3) => true,
        // "The README describes the tiers" has a word of its own for the task as a whole.
        (count, _) => count <= 2 && own.is_disjoint(&task) && task.intersection(added).count() >= 3,
    };
    let mut files = edits::added_documentation(sources, &criterion.text).into_iter();
    files
        .find(|(_, added)| names_the_subject(&words(added)))
        .map(|(path, _)| path.to_owned())
}

/// The definitions that `criterion` asks to remove and that are gone, or else such other names.
fn removed_as_asked(
    sources: &Sources,
    criterion: &Criterion,
    is_test_file: impl Fn(&str) -> bool + Copy,
) -> Vec<String> {
    let definitions = edits::removed_names(sources, is_test_file).into_iter();
    let definitions = Vec::from_iter(definitions.filter(|name| is_asked_for(name, criterion)));
    if !definitions.is_empty() {
        return definitions;
    }
    if let Some(folder) = removed_folder(sources, criterion) {
        return vec![format!("{folder}/")];
    }
    let is_gone = |code: &String| edits::is_gone(sources, code, is_test_file);
    let was_a_string =
        |key: &String| is_gone(&format!("'{key}'")) || is_gone(&format!("\"{key}\""));
    let key = code_names::key_to_remove(&criterion.text).filter(was_a_string);
    // Other code may use a plain word, such as `clear`, in another sense.
    let key = key.filter(|key| key.contains(char::is_lowercase) || is_gone(key));
    let named = code_names::all(&criterion.text).into_iter();
    named.filter(is_gone).chain(key).collect()
}

/// One that `criterion` asks to remove as a whole, and of which nothing is left.
fn removed_folder<'s>(sources: &'s Sources, criterion: &Criterion) -> Option<&'s str> {
    let deleted = sources.changed.iter().filter(|file| file.is_deleted);
    let folders = BTreeSet::from_iter(deleted.flat_map(|file| ancestors(&file.path)));
    let left = sources.paths(Revision::Head);
    folders.into_iter().find(|folder| {
        requests::asks_to_remove(&criterion.text, file_name(folder))
            && !left.iter().any(|path| files::is_within(path, folder))
    })
}

/// "Remove dead code" asks for whatever goes; any other removal names what it is about.
fn is_asked_for(name: &str, criterion: &Criterion) -> bool {
    let asked = words(&criterion.text);
    !asked.is_disjoint(&words("dead unused")) || is_spelled_by(name, &asked)
}

fn is_spelled_by(name: &str, known: &Words) -> bool {
    let mut parts = words(name);
    parts.retain(|part| !part.contains('_'));
    !parts.is_empty() && parts.is_subset(known)
}

/// The deleted tests that use one of the `removed` names, or are named after one that the task names.
fn tests_of(removed: &BTreeSet<&str>, suite: &Finished<'_>) -> Vec<Test> {
    let BaseTests::Followed(lost) = &suite.evidence.base_tests else {
        return Vec::new();
    };
    let asked = words(&suite.check.intent.text);
    let uses_one = |test: &Test| {
        let definition = suite.check.definition(Revision::Base, test);
        let has_lost_its_file = !suite.check.sources.contains(Revision::Head, &test.file);
        // A flag or a route is often named after the function behind it.
        let is_removed = |token: &Token<'_>| removed.contains(token.text.trim_matches(['-', '/']));
        let title = letters(test.name());
        let is_its_subject = |name: &&str| {
            title.trim_start_matches("test").starts_with(&letters(name))
                && is_spelled_by(name, &asked)
        };
        definition.is_some_and(|it| it.tokens().iter().any(is_removed))
            || removed.iter().any(is_its_subject)
            || has_lost_its_file && removed.contains(subject_of(&test.file))
    };
    let has_gone_with_one = |it: &&LostTest| match &it.loss {
        Loss::Silenced(Silencing::Deleted) if uses_one(&it.test) => true,
        Loss::Silenced(_) => has_lost_its_class(suite, &it.test, removed),
        _ => false,
    };
    lost.iter()
        .filter(has_gone_with_one)
        .map(|it| it.test.clone())
        .collect()
}

/// A Python class may name what the tests that it inherits are run on.
fn has_lost_its_class(suite: &Finished<'_>, test: &Test, removed: &BTreeSet<&str>) -> bool {
    let [class, _] = &test.names[..] else {
        return false;
    };
    let body_at = |revision| {
        let outline = suite.check.sources.outline(revision, &test.file)?;
        Some(outline.class_body(class)?.to_owned())
    };
    let names_one = |body: String| {
        !has_word(&body, test.name()) && removed.iter().any(|name| has_word(&body, name))
    };
    body_at(Revision::Head).is_none() && body_at(Revision::Base).is_some_and(names_one)
}

fn letters(name: &str) -> String {
    name.to_lowercase()
        .replace(|it: char| !it.is_alphanumeric(), "")
}

/// `cart`, for `test_cart.py`, `cart_test.go` and `cart.test.js`.
fn subject_of(test_file: &str) -> &str {
    let name = stem(test_file).trim_start_matches("test_");
    name.trim_end_matches("_test").trim_end_matches("Test")
}
