//! Which of the tests that ran speak for which criterion? This needs no run of its own.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::assertions::{compares, is_assertion};
use shipmoor_lang::patterns::pattern;
use shipmoor_runner::{Selection, Test};

use crate::diff::sources::Revision;
use crate::evidence::{BaseOutcome, CriterionEvidence, SuiteEvidence};
use crate::intent::{Criterion, Intent, code_names, unchanged, upkeep};
use crate::matching::{
    self, Match, Text, TicketCode, TicketCriterion, TicketTest, Topics, Words, key_words,
    key_words_and_digits, words,
};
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
    /// It is an old test, in a task to make such tests pass.
    is_to_be_mended: bool,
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
        if intent.criteria.len() == 1 {
            // An old test that was edited may only follow a side effect.
            own.sort_by_cached_key(|it| {
                let was_seen_to_fail = it.suite.evidence.without_change[it.test].is_witness();
                (!it.suite.check.adds(it.test), !was_seen_to_fail)
            });
        }
        if !own.iter().any(is_from_its_commit) {
            own.splice(..0, candidates.iter().filter(is_from_its_commit));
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
    let speaks_of_failing_tests = check.intent.speaks_of_failing_tests();
    let only_exports = check.intent.is_only(upkeep::only_exports)
        && check.instrumented().functions().next().is_none();
    let mut candidates: Vec<Candidate<'_>> = Vec::new();
    for (test, outcome) in &evidence.without_change {
        let is_to_be_mended = speaks_of_failing_tests && !evidence.written.covers(test)
            || check.intent.calls_flaky(test);
        let a_name_will_do =
            *outcome == BaseOutcome::NeedsOnlyTheName && (is_to_be_mended || only_exports);
        let needs_the_change = outcome.needs_the_change() || a_name_will_do;
        let holds_anyway = matches!(outcome, BaseOutcome::Passes | BaseOutcome::NeedsOnlyTheName);
        if needs_the_change || (holds_anyway && is_new_and_asserts(test)) {
            candidates.push(Candidate {
                test,
                needs_the_change,
                is_to_be_mended,
                suite,
            });
        }
    }
    candidates
}

/// With no rival, one word in common would be enough, so a lone claim is weighed against the suite.
fn match_alone(intent: &Intent, candidates: &[Candidate<'_>]) -> Vec<Match> {
    let mut matches: Vec<_> = intent.criteria.iter().map(|_| Match::default()).collect();
    for (at, candidate) in candidates.iter().enumerate() {
        let Candidate { test, suite, .. } = candidate;
        let head = &suite.evidence.head.run;
        let concerned = suite.topics.concerned(suite.check, head, test);
        for (index, found) in matches.iter_mut().enumerate() {
            found.likeliest.get_or_insert(at);
            let criterion = &intent.criteria[index];
            if criterion.claims_new_behaviour
                && (concerned.contains(&index)
                    || candidate.is_to_be_mended
                    || runs_what_it_names(suite, test, criterion)
                    || fails_as_it_reports(suite, test, criterion))
            {
                found.tests.push(at);
            }
        }
    }
    matches
}

/// A test that a macro or a loop makes has no words to go by, but it does have the code that it
/// runs.
fn runs_what_it_names(suite: &Finished<'_>, test: &Test, criterion: &Criterion) -> bool {
    if suite.check.definition(Revision::Head, test).is_some() {
        return false;
    }
    let names = code_names::unqualified(&criterion.text);
    let mut code = suite.evidence.strength.iter().flat_map(|it| &it.code);
    code.any(|it| names.contains(&it.probe.function) && it.tests.contains(test))
}

fn fails_as_it_reports(suite: &Finished<'_>, test: &Test, criterion: &Criterion) -> bool {
    let first_try = suite.evidence.first_try.as_ref();
    let Some(on_base) = first_try.and_then(|run| run.record(test)) else {
        return false;
    };
    let definition = suite.check.definition(Revision::Head, test);
    let source = definition.as_ref().map_or("", |it| it.source());
    matching::reports_the_error(&criterion.text, source, &on_base.output)
}

/// The rows of a table or a loop are one case, unless their names say different things of the
/// ticket.
struct Cases {
    ticket: Words,
    /// Its numbers of several parts, such as `1,234.50`. Rows share plainer ones by chance.
    amounts: Vec<String>,
}

/// A file, the line of the test's definition or else its names, and its words from the ticket.
type CaseKey<'t> = (&'t str, Result<usize, &'t [String]>, Words);

impl Cases {
    fn of(intent: &Intent) -> Self {
        static AMOUNT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d+(?:[.,:]\d+)+"));
        let criteria = intent.criteria.iter();
        let mut ticket: Words = criteria.flat_map(|it| key_words(&it.text)).collect();
        ticket.retain(|word| word.chars().all(char::is_alphabetic));
        let texts = intent.criteria.iter().map(|it| it.text.as_str());
        let amounts = texts.flat_map(|text| AMOUNT.find_iter(text));
        let amounts = amounts.map(|it| it.as_str().to_owned()).collect();
        Self { ticket, amounts }
    }

    fn key<'t>(&self, suite: &Finished<'_>, row: &'t Test) -> CaseKey<'t> {
        let definition = suite.check.definition(Revision::Head, row);
        let line = definition.map(|it| it.item().lines.start);
        let words = self.words_in(&format!("{} {}", row.name(), label(row)));
        (&row.file, line.ok_or(&row.names[..]), words)
    }

    fn words_in(&self, text: &str) -> Words {
        let amounts = self.amounts.iter().filter(|it| text.contains(*it));
        let mut found = &words(text) & &self.ticket;
        found.extend(amounts.flat_map(|it| words(it)));
        found
    }

    /// Keeps one row of each case, in the order of the source.
    fn reduce(&self, rows: &mut Vec<Candidate<'_>>) {
        rows.sort_by_key(|row| !row.needs_the_change);
        let mut seen = BTreeSet::new();
        rows.retain(|row| seen.insert(self.key(row.suite, row.test)));
        rows.sort_by_cached_key(|row| (row.test.file.clone(), place(row)));
    }
}

/// What follows the function's name in the id of a table's row.
fn label(row: &Test) -> &str {
    let after_name = row.id.rsplit_once(row.name()).map_or("", |(_, rest)| rest);
    after_name.trim_matches(['[', ']', '/', ' '])
}

/// The line on which a test starts, and how far into it the row is.
fn place(row: &Candidate<'_>) -> (Option<usize>, Option<usize>) {
    let Some(definition) = row.suite.check.definition(Revision::Head, row.test) else {
        return (row.test.source.as_ref().map(|(_, line)| *line), None);
    };
    // Go writes each space of a label as an underscore.
    let source = definition.source().replace(' ', "_");
    let offset = source.find(&label(row.test).replace(' ', "_"));
    (Some(definition.item().lines.start), offset)
}

fn match_ticket(
    intent: &Intent,
    suites: &[Finished<'_>],
    candidates: &mut Vec<Candidate<'_>>,
) -> Vec<Match> {
    let cases = Cases::of(intent);
    cases.reduce(candidates);
    let mut tests: Vec<_> = candidates.iter().map(|it| describe(it, &cases)).collect();
    let keys = candidates.iter().map(|it| cases.key(it.suite, it.test));
    let by_case: BTreeMap<_, usize> = keys.zip(0..).collect();
    for suite in suites {
        let evidence = suite.evidence;
        let rows = evidence.without_change.keys();
        let case_of: HashMap<_, _> = rows
            .filter_map(|row| Some((row, *by_case.get(&cases.key(suite, row))?)))
            .collect();
        for code in evidence.strength.iter().flat_map(|it| &it.code) {
            for at in code.tests.iter().filter_map(|row| case_of.get(row)) {
                tests[*at].lines.insert((code.path.clone(), code.probe.id));
            }
        }
    }

    let witnesses = tests.iter().filter(|it| it.needs_the_change);
    let witnessed: BTreeSet<_> = witnesses.flat_map(|it| it.lines.clone()).collect();
    for test in &mut tests {
        test.has_code_to_itself = !test.lines.is_subset(&witnessed);
    }

    let can_have_tests =
        |it: &&Criterion| it.claims_new_behaviour || unchanged::preserves(&it.text);
    let criteria = intent.criteria.iter().filter(can_have_tests);
    let criteria = criteria.map(|it| TicketCriterion {
        text: &it.text,
        needs_a_test: it.claims_new_behaviour,
        is_guard: unchanged::guards(&it.text),
        keeps_old_behaviour: unchanged::keeps(&it.text),
    });
    let code = ticket_code(suites);
    let mut found = matching::match_ticket(&Vec::from_iter(criteria), &tests, &code).into_iter();
    let match_of = |criterion| {
        Some(criterion)
            .filter(can_have_tests)
            .and_then(|_| found.next())
    };
    let matches = intent.criteria.iter().map(match_of);
    matches.map(Option::unwrap_or_default).collect()
}

fn ticket_code(suites: &[Finished<'_>]) -> TicketCode {
    let unrun = unrun_lines(suites);
    let (mut added, mut former) = (Vec::new(), Vec::new());
    let mut seen = BTreeSet::new();
    for check in suites.iter().map(|it| it.check) {
        for file in matching::changed_code(check).filter(|file| seen.insert(&file.path)) {
            let mut lines = matching::added_code(check.sources, file);
            lines.retain(|(number, _)| !unrun.contains(&(file.path.as_str(), *number)));
            added.extend(lines.into_iter().map(|(_, line)| line));
            former.push(file.path.clone());
            former.extend(check.sources.text(Revision::Base, &file.old_path));
        }
    }
    TicketCode {
        added: Text::new(added.join("\n")),
        former: Text::new(former.join("\n")),
    }
}

/// By file and number: the changed lines that are known not to run.
fn unrun_lines<'a>(suites: &[Finished<'a>]) -> BTreeSet<(&'a str, usize)> {
    let (mut run, mut unrun) = (BTreeSet::new(), BTreeSet::new());
    let strengths = suites.iter().flat_map(|it| &it.evidence.strength);
    for code in strengths.flat_map(|it| &it.code) {
        let lines = code.probe.lines.iter().map(|at| (code.path.as_str(), *at));
        match code.has_run {
            Some(false) => unrun.extend(lines),
            Some(true) | None => run.extend(lines),
        }
    }
    &unrun - &run
}

fn describe(candidate: &Candidate<'_>, cases: &Cases) -> TicketTest {
    let test = candidate.test;
    let label_words = cases.words_in(label(test));
    let name = &key_words_and_digits(&test.names.join(" ")) | &label_words;
    let mut text = Text::new(matching::added_source(candidate.suite.check, test));
    text.words.extend(name.iter().cloned());
    let group = match test.names.split_last() {
        _ if !label_words.is_empty() => &test.names[..],
        Some((_, outer)) => outer,
        None => &[],
    };
    TicketTest {
        name,
        text,
        group: (!group.is_empty()).then(|| format!("{} {group:?}", test.file)),
        needs_the_change: candidate.needs_the_change,
        ..TicketTest::default()
    }
}
