//! Which of the change's edits and tests answer to which criterion? This needs no run of its own.

use std::collections::{BTreeMap, BTreeSet};

use shipmoor_lang::assertions::{compares, is_assertion};
use shipmoor_runner::{Role, Selection, Test};

use crate::diff::edits;
use crate::diff::sources::{Revision, Sources};
use crate::evidence::{
    BaseOutcome, BaseTests, CriterionEvidence, Loss, Silencing, SuiteEvidence, TaskEvidence,
};
use crate::intent::{Criterion, Intent, requests};
use crate::matching::{self, Fit, Topics, Wording, Words, key_words, words};
use crate::suite_check::SuiteCheck;

/// A suite whose probes have all finished.
pub(super) struct Finished<'a> {
    pub(super) check: &'a SuiteCheck<'a>,
    pub(super) topics: &'a Topics,
    pub(super) evidence: &'a SuiteEvidence,
}

/// A test function that could speak for a criterion.
struct Candidate<'a> {
    test: &'a Test,
    needs_the_change: bool,
    suite: &'a Finished<'a>,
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
        edit_kinds: edits::kinds(sources, is_test_file),
        criteria: vec![CriterionEvidence::default(); intent.criteria.len()],
        ..TaskEvidence::default()
    };
    let cannot_alter_behaviour = task.cannot_alter_behaviour();
    if !cannot_alter_behaviour {
        match_tests(intent, suites, own_tests, &mut task.criteria);
    }

    let paths = sources.changed.iter().map(|file| file.path.as_str());
    let file_names: Vec<_> = paths
        .filter_map(|path| path.rsplit('/').next())
        .filter(|it| it.contains('.'))
        .map(str::to_owned)
        .collect();
    for (criterion, evidence) in intent.criteria.iter().zip(&mut task.criteria) {
        evidence.is_about_the_edits = cannot_alter_behaviour
            && requests::is_about(&criterion.text, &task.edit_kinds, &file_names);
        if requests::asks_for_docs(&criterion.text) {
            evidence.documented_in = documented_in(sources, intent, criterion);
        }
        if requests::asks_for_a_removal(&criterion.text) {
            let removed = edits::removed_names(sources, is_test_file).into_iter();
            evidence.removed = removed
                .filter(|name| is_asked_for(name, criterion))
                .collect();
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

fn match_tests(
    intent: &Intent,
    suites: &[Finished<'_>],
    own_tests: &BTreeMap<usize, Selection>,
    criteria: &mut [CriterionEvidence],
) {
    let mut candidates: Vec<_> = suites.iter().flat_map(candidates).collect();
    // Tests that pass on base can speak only beside tests that do not.
    if claims(intent) < 2 || !candidates.iter().any(|it| it.needs_the_change) {
        candidates.retain(|it| it.needs_the_change);
    }
    let fits = fits(intent, &candidates);
    let assigned = matching::assign(&fits, intent.criteria.len());
    for (index, evidence) in criteria.iter_mut().enumerate() {
        let is_from_its_commit = |it: &&Candidate<'_>| {
            it.needs_the_change && own_tests.get(&index).is_some_and(|own| own.covers(it.test))
        };
        let mut own: Vec<_> = assigned[index].iter().map(|at| &candidates[*at]).collect();
        if own.is_empty() {
            own.extend(candidates.iter().filter(is_from_its_commit));
        }
        for candidate in own {
            let list = if candidate.needs_the_change {
                &mut evidence.tests
            } else {
                &mut evidence.guard_tests
            };
            list.push(candidate.test.clone());
        }
        let likeliest = matching::likeliest(&fits, &assigned, index).map(|at| &candidates[at]);
        let can_prove = |it: &&Candidate<'_>| {
            it.needs_the_change || requests::guards(&intent.criteria[index].text)
        };
        evidence.likeliest = likeliest.filter(can_prove).map(|it| it.test.clone());
    }
}

fn fits(intent: &Intent, candidates: &[Candidate<'_>]) -> Vec<Vec<Fit>> {
    // With no rival, one word in common would be enough, so a lone claim is weighed against the suite.
    if claims(intent) < 2 {
        let alone = |Candidate { test, suite, .. }: &Candidate<'_>| {
            let concerned = suite
                .topics
                .concerned(suite.check, &suite.evidence.head.run, test);
            let fit = |(index, criterion): (usize, &Criterion)| {
                let is_plain = criterion.claims_new_behaviour && concerned.contains(&index);
                Fit {
                    score: 0.0,
                    is_enough: is_plain,
                    is_plain,
                }
            };
            intent.criteria.iter().enumerate().map(fit).collect()
        };
        return candidates.iter().map(alone).collect();
    }
    let texts: Vec<_> = intent.criteria.iter().map(|it| it.text.as_str()).collect();
    let wordings: Vec<_> = candidates.iter().map(wording).collect();
    let mut fits = matching::fits_in_ticket(&texts, &wordings);
    for (index, criterion) in intent.criteria.iter().enumerate() {
        let is_guard = requests::guards(&criterion.text);
        for (row, candidate) in fits.iter_mut().zip(candidates) {
            if !criterion.claims_new_behaviour || !(candidate.needs_the_change || is_guard) {
                row[index].is_enough = false;
            }
        }
    }
    fits
}

fn claims(intent: &Intent) -> usize {
    let criteria = intent.criteria.iter();
    criteria.filter(|it| it.claims_new_behaviour).count()
}

fn wording(Candidate { test, suite, .. }: &Candidate<'_>) -> Wording {
    let mut wording = matching::wording(suite.check, test);
    let Some(strength) = &suite.evidence.strength else {
        return wording;
    };
    for (path, source) in &strength.sources {
        let lines: Vec<_> = source.lines().collect();
        let ran = strength
            .code
            .iter()
            .filter(|it| it.path == *path && it.tests.contains(test));
        for number in ran.flat_map(|code| &code.probe.lines) {
            // A branch is told by its condition, which may stand on the line above.
            let above = number.checked_sub(2).and_then(|index| lines.get(index));
            let condition = above.filter(|line| line.trim_end().ends_with([':', '{']));
            let own = lines.get(number - 1).into_iter().chain(condition);
            wording.ran.extend(own.flat_map(|line| words(line)));
        }
    }
    wording
}

fn candidates<'a>(suite: &'a Finished<'a>) -> Vec<Candidate<'a>> {
    let Finished {
        check, evidence, ..
    } = *suite;
    let is_new_and_asserts = |test: &Test| {
        let definition = check
            .definition(Revision::Head, test)
            .filter(|_| evidence.written.covers(test));
        definition.is_some_and(|it| {
            let tokens = it.tokens();
            tokens
                .iter()
                .any(|token| is_assertion(token.text) || compares(token.text))
        })
    };
    let mut candidates: Vec<Candidate<'_>> = Vec::new();
    for (test, outcome) in &evidence.without_change {
        let needs_the_change = outcome.needs_the_change();
        let holds_anyway = matches!(outcome, BaseOutcome::Passes | BaseOutcome::NeedsOnlyTheName);
        if needs_the_change || (holds_anyway && is_new_and_asserts(test)) {
            candidates.push(Candidate {
                test,
                needs_the_change,
                suite,
            });
        }
    }
    candidates
}

fn documented_in(sources: &Sources, intent: &Intent, criterion: &Criterion) -> Option<String> {
    const PAPERWORK: &str = "readme changelog log docs doc documentation document docstring release notes \
                             entry mention describe explain list show cover include record say state \
                             write extend md rst section example about how what why";
    let subject_of = |text: &str| -> Words { &key_words(text) - &words(PAPERWORK) };
    let own = subject_of(&criterion.text);
    let others = intent
        .criteria
        .iter()
        .filter(|it| it.claims_new_behaviour)
        .map(|it| it.text.as_str());
    let task: Words = others.flat_map(subject_of).collect();
    let names_the_subject = |added: &Words| match (own.len(), task.len()) {
        (0, 0) => true,
        (0, _) => !task.is_disjoint(added),
        (count, _) => own.intersection(added).count() >= count.div_ceil(3),
    };
    let mut files = edits::added_documentation(sources, &criterion.text).into_iter();
    files
        .find(|(_, added)| names_the_subject(&words(added)))
        .map(|(path, _)| path.to_owned())
}

/// "Remove dead code" asks for whatever goes; any other removal names what it is about.
fn is_asked_for(name: &str, criterion: &Criterion) -> bool {
    let asked = words(&criterion.text);
    let mut parts = words(name);
    parts.retain(|part| !part.contains('_'));
    !asked.is_disjoint(&words("dead unused")) || (!parts.is_empty() && parts.is_subset(&asked))
}

/// The deleted tests that use one of the `removed` names.
fn tests_of(removed: &BTreeSet<&str>, suite: &Finished<'_>) -> Vec<Test> {
    let BaseTests::Followed(lost) = &suite.evidence.base_tests else {
        return Vec::new();
    };
    let uses_one = |test: &Test| {
        let definition = suite.check.definition(Revision::Base, test);
        definition.is_some_and(|it| it.tokens().iter().any(|token| removed.contains(token.text)))
            || removed.iter().any(|name| {
                test.file
                    .rsplit('/')
                    .next()
                    .is_some_and(|file| file.contains(name))
            })
    };
    let deleted = lost
        .iter()
        .filter(|it| it.loss == Loss::Silenced(Silencing::Deleted));
    deleted.map(|it| it.test.clone()).filter(uses_one).collect()
}
