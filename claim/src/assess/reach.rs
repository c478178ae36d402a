//! What the suites together do with each changed line and mutant. They can share code, and one test
//! anywhere is enough.

use std::collections::{BTreeMap, BTreeSet};

use shipmoor_lang::instrument::Mutant;

use crate::evidence::{Evidence, LineStatus, MutantOutcome, TestStrength};
use crate::report::UnrunRange;

const MOST_TESTS: usize = 10;

/// What the tests do with each changed line, by path and number.
pub(crate) fn line_statuses(evidence: &Evidence) -> BTreeMap<String, BTreeMap<usize, LineStatus>> {
    let suites = evidence.suites.iter();
    let suites: Vec<_> = suites.filter_map(|it| it.strength.as_ref()).collect();
    let mut is_held = BTreeMap::new();
    for (path, mutant, outcome) in mutants(&suites) {
        let is_caught = matches!(outcome, MutantOutcome::Caught | MutantOutcome::Hung);
        *is_held.entry((path.as_str(), mutant.line)).or_insert(true) &= is_caught;
    }
    let mut files: BTreeMap<String, BTreeMap<_, _>> = BTreeMap::new();
    for ((path, number), line) in lines(&suites) {
        let status = match line.has_run {
            Some(true) if is_held.get(&(path, number)) == Some(&true) => LineStatus::Held,
            Some(true) => LineStatus::Run,
            Some(false) => LineStatus::NotRun,
            None => continue,
        };
        files
            .entry(path.to_owned())
            .or_default()
            .insert(number, status);
    }
    files
}

#[derive(Clone, Copy)]
pub(super) struct Line<'e> {
    function: &'e str,
    pub(super) has_run: Option<bool>,
}

/// A line has run if every statement and branch on it has.
pub(super) fn lines<'e>(suites: &[&'e TestStrength]) -> BTreeMap<(&'e str, usize), Line<'e>> {
    // Not run, unknown, run.
    let certainty = |has_run: Option<bool>| has_run.map_or(1, |it| 2 * u8::from(it));
    let mut best = BTreeMap::new();
    for suite in suites {
        for file in suite.code.chunk_by(|a, b| a.path == b.path) {
            for (index, code) in file.iter().enumerate() {
                let known = best.entry((&code.path, index)).or_insert(code);
                if certainty(code.has_run) > certainty(known.has_run) {
                    *known = code;
                }
            }
        }
    }
    let mut lines = BTreeMap::new();
    for code in best.into_values() {
        // A suite that could not look may be the one that runs it.
        let mut unexamined = suites.iter().flat_map(|suite| &suite.unexamined);
        let is_in_doubt = unexamined.any(|(path, _)| *path == code.path);
        let line = Line {
            function: &code.probe.function,
            has_run: code.has_run.filter(|has_run| *has_run || !is_in_doubt),
        };
        for number in &code.probe.lines {
            let known = lines.entry((code.path.as_str(), *number)).or_insert(line);
            if certainty(line.has_run) < certainty(known.has_run) {
                *known = line;
            }
        }
    }
    lines
}

pub(super) fn unrun_ranges(lines: &BTreeMap<(&str, usize), Line<'_>>) -> Vec<UnrunRange> {
    /// Room for a comment, a brace or a blank line.
    const WIDEST_HOLE: usize = 4;
    let mut ranges: Vec<UnrunRange> = Vec::new();
    let mut is_open = false;
    for ((path, number), line) in lines {
        let is_unrun = line.has_run == Some(false);
        let open = ranges.last_mut().filter(|last| {
            is_open
                && last.path == *path
                && last.function == line.function
                && *number <= last.end_line + WIDEST_HOLE
        });
        match open {
            _ if !is_unrun => {}
            Some(last) => last.end_line = *number,
            None => ranges.push(UnrunRange {
                path: (*path).to_owned(),
                function: line.function.to_owned(),
                start_line: *number,
                end_line: *number,
            }),
        }
        is_open = is_unrun;
    }
    ranges
}

/// Each mutant once, with the most that any suite did about it, in the order of the source.
pub(super) fn mutants<'e>(suites: &[&'e TestStrength]) -> Vec<&'e (String, Mutant, MutantOutcome)> {
    let mut best = BTreeMap::new();
    for tried @ (path, mutant, outcome) in suites.iter().flat_map(|suite| &suite.mutants) {
        let key = (
            path,
            mutant.line,
            mutant.kind,
            &mutant.original,
            &mutant.replacement,
        );
        let known = best.entry(key).or_insert(tried);
        if *outcome > known.2 {
            *known = tried;
        }
    }
    best.into_values().collect()
}

/// The first few tests that run a line, which are the ones to strengthen.
pub(super) fn tests_of_line(suites: &[&TestStrength], path: &str, line: usize) -> Vec<String> {
    let code = suites.iter().flat_map(|suite| &suite.code);
    let there = code.filter(|code| code.path == path && code.probe.lines.contains(&line));
    let ids: BTreeSet<_> = there
        .flat_map(|code| &code.tests)
        .map(|it| &it.id)
        .collect();
    ids.into_iter().take(MOST_TESTS).cloned().collect()
}

/// One line can hold a branch that runs and another that does not.
pub(super) fn is_partly_run(suites: &[&TestStrength], range: &UnrunRange) -> bool {
    let lines = range.start_line..=range.end_line;
    let code = suites.iter().flat_map(|suite| &suite.code);
    let mut run = code.filter(|code| code.path == range.path && code.has_run == Some(true));
    run.any(|code| code.probe.lines.iter().any(|line| lines.contains(line)))
}
