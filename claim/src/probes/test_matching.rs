//! Which of the tests that ran speak for which criterion? This needs no run of its own.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use shipmoor_lang::assertions::{compares, identifiers, is_assertion};
use shipmoor_lang::outline::Kind;
use shipmoor_runner::{Selection, Test};

use crate::diff::sources::{Revision, Sources};
use crate::evidence::{BaseOutcome, ChangedCode, CriterionEvidence, SuiteEvidence};
use crate::intent::{Criterion, Intent, requests};
use crate::matching::{self, Match, TicketTest, Topics, Words, key_words, words};
use crate::suite_check::SuiteCheck;

/// A suite whose probes have all finished.
pub(super) struct Finished<'a> {
    pub(super) check: &'a SuiteCheck<'a>,
    pub(super) topics: &'a Topics,
    pub(super) evidence: &'a SuiteEvidence,
}

/// A test that could speak for a criterion.
struct Candidate<'a> {
    test: &'a Test,
    needs_the_change: bool,
    suite: &'a Finished<'a>,
}

/// Fills in the tests of each of `criteria`. `own_tests` are those that its own commit wrote.
pub(super) fn match_tests(
    intent: &Intent,
    suites: &[Finished<'_>],
    own_tests: &BTreeMap<usize, Selection>,
    criteria: &mut [CriterionEvidence],
) {
    let all = intent.criteria.iter();
    let is_ticket = all.filter(|it| it.claims_new_behaviour).count() > 1;
    let mut candidates: Vec<_> = suites.iter().flat_map(candidates).collect();
    // Tests that pass on base can speak only beside tests that do not.
    if !is_ticket || !candidates.iter().any(|it| it.needs_the_change) {
        candidates.retain(|it| it.needs_the_change);
    }
    let matches = if is_ticket {
        match_ticket(intent, suites, &mut candidates)
    } else {
        match_alone(intent, &candidates)
    };

    for (index, (evidence, found)) in criteria.iter_mut().zip(matches).enumerate() {
        let is_from_its_commit = |it: &&Candidate<'_>| {
            it.needs_the_change && own_tests.get(&index).is_some_and(|own| own.covers(it.test))
        };
        let mut own: Vec<_> = found.tests.iter().map(|at| &candidates[*at]).collect();
        if own.is_empty() {
            own.extend(candidates.iter().filter(is_from_its_commit));
        }
        for candidate in own {
            if candidate.needs_the_change {
                evidence.tests.push(candidate.test.clone());
            } else {
                evidence.guard_tests.push(candidate.test.clone());
            }
        }
        evidence.likeliest = found.likeliest.map(|at| candidates[at].test.clone());
    }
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

/// With no rival, one word in common would be enough, so a lone claim is weighed against the suite.
fn match_alone(intent: &Intent, candidates: &[Candidate<'_>]) -> Vec<Match> {
    let mut matches: Vec<_> = intent.criteria.iter().map(|_| Match::default()).collect();
    for (at, Candidate { test, suite, .. }) in candidates.iter().enumerate() {
        let head = &suite.evidence.head.run;
        let concerned = suite.topics.concerned(suite.check, head, test);
        for (index, found) in matches.iter_mut().enumerate() {
            found.likeliest.get_or_insert(at);
            if intent.criteria[index].claims_new_behaviour && concerned.contains(&index) {
                found.tests.push(at);
            }
        }
    }
    matches
}

/// The rows of a table are one case, unless their labels name different things in the ticket.
struct Cases {
    ticket: Words,
}

impl Cases {
    fn of(intent: &Intent) -> Self {
        let criteria = intent.criteria.iter();
        let mut ticket: Words = criteria.flat_map(|it| key_words(&it.text)).collect();
        ticket.retain(|word| word.chars().all(char::is_alphabetic));
        Self { ticket }
    }

    fn key<'t>(&self, row: &'t Test) -> (&'t str, &'t [String], Words) {
        (&row.file, &row.names, &words(&row.id) & &self.ticket)
    }

    /// Keeps one row of each case, in the order of the source.
    fn reduce(&self, rows: &mut Vec<Candidate<'_>>) {
        rows.sort_by_cached_key(|row| {
            let definition = row.suite.check.definition(Revision::Head, row.test);
            let line = definition.map(|it| it.item().lines.start);
            (row.test.file.clone(), line, !row.needs_the_change)
        });
        let mut seen = BTreeSet::new();
        rows.retain(|row| seen.insert(self.key(row.test)));
    }
}

fn match_ticket(
    intent: &Intent,
    suites: &[Finished<'_>],
    candidates: &mut Vec<Candidate<'_>>,
) -> Vec<Match> {
    let cases = Cases::of(intent);
    cases.reduce(candidates);
    let mut tests = Vec::new();
    let mut by_case = BTreeMap::new();
    for candidate in candidates.iter() {
        let may_serve = |criterion: &Criterion| {
            criterion.claims_new_behaviour
                && (candidate.needs_the_change || requests::guards(&criterion.text))
        };
        by_case.insert(cases.key(candidate.test), tests.len());
        tests.push(TicketTest {
            wording: matching::wording(candidate.suite.check, candidate.test),
            lines: BTreeSet::new(),
            may_serve: intent.criteria.iter().map(may_serve).collect(),
        });
    }

    for suite in suites {
        let rows = suite.evidence.without_change.keys();
        let case_of: HashMap<_, _> = rows
            .filter_map(|row| Some((row, *by_case.get(&cases.key(row))?)))
            .collect();
        for code in suite.evidence.strength.iter().flat_map(|it| &it.code) {
            let words = words_around(suite.check.sources, code);
            for at in code.tests.iter().filter_map(|row| case_of.get(row)) {
                let test = &mut tests[*at];
                test.wording.ran.extend(words.iter().cloned());
                let lines = code.probe.lines.iter();
                test.lines.extend(lines.map(|it| (code.path.clone(), *it)));
            }
        }
    }
    let texts: Vec<_> = intent.criteria.iter().map(|it| it.text.as_str()).collect();
    matching::match_ticket(&texts, &tests)
}

/// The words of a statement, of the condition and comments above it, and of its constants.
fn words_around(sources: &Sources, code: &ChangedCode) -> Words {
    let Some(outline) = sources.outline(Revision::Head, &code.path) else {
        return Words::new();
    };
    let last = code.probe.lines.last().copied().unwrap_or_default();
    let lines: Vec<_> = outline.text().lines().take(last).map(str::trim).collect();
    let is_comment = |line: &&&str| {
        ["#", "/", "*", "\"\"\""]
            .iter()
            .any(|it| line.starts_with(it))
    };
    let is_condition = |line: &&&str| line.ends_with([':', '{']) && line.contains("if ");
    let mut text: Vec<&str> = Vec::new();
    for number in &code.probe.lines {
        if let Some((own, above)) = lines.get(..*number).and_then(<[_]>::split_last) {
            text.push(own);
            text.extend(above.last().filter(is_condition));
            text.extend(above.iter().rev().take_while(is_comment));
        }
    }
    let used: BTreeSet<_> = text.iter().flat_map(|line| identifiers(line)).collect();
    let items = outline.items().iter();
    let constants = items.filter(|it| it.kind == Kind::Value && used.contains(it.name()));
    text.extend(constants.map(|item| outline.source(item)));
    words(&text.join("\n"))
}
