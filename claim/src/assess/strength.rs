//! What the tests leave unheld: changed code that none runs, mutants that survive, special cases.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_core::text::count;
use shipmoor_lang::instrument::{Mutant, MutantKind};

use super::diagnostic::{Diagnostic, names};
use super::reach;
use crate::evidence::{
    BaseOutcome, Evidence, Flaw, MutantOutcome, SpecialCased, SuiteEvidence, TestStrength,
    Unexamined,
};
use crate::report::{Effect, ProblemKind, StrengthSummary, Survivor, UnrunRange};

/// Problems of each kind. The report's `strength` lists them all.
const MOST_PROBLEMS: usize = 10;
const SNIPPET_LINES: usize = 6;
const CODE_BYTES: usize = 160;

/// `None` where no changed code was examined.
pub(super) fn assess(
    evidence: &Evidence,
    diagnostics: &mut Vec<Diagnostic>,
    notes: &mut Vec<Masked>,
) -> Option<StrengthSummary> {
    let suites = evidence.suites.iter();
    let suites: Vec<_> = suites.filter_map(|it| it.strength.as_ref()).collect();
    let snippet = |path: &str, lines| {
        let source = suites.iter().find_map(|suite| suite.sources.get(path));
        snippet(source.map_or("", String::as_str), lines)
    };
    for found in suites.iter().flat_map(|suite| &suite.special_cases) {
        let mut diagnostic = special_case(found);
        diagnostic.output = snippet(&found.path, found.case.line..=found.case.line);
        diagnostics.push(diagnostic);
    }

    let lines = reach::lines(&suites);
    let not_run = reach::unrun_ranges(&lines);
    for range in not_run.iter().take(MOST_PROBLEMS) {
        let mut diagnostic = untested(range, reach::is_partly_run(&suites, range));
        diagnostic.output = snippet(&range.path, range.start_line..=range.end_line);
        diagnostics.push(diagnostic);
    }

    let mutants = reach::mutants(&suites);
    let with = |outcome| mutants.iter().filter(move |it| it.2 == outcome);
    let mut shown = BTreeSet::new();
    for (path, mutant, _) in with(MutantOutcome::Survived) {
        // A branch that never runs says the same, and more plainly.
        let is_told = not_run.iter().any(|range| {
            range.path == *path && (mutant.line..=mutant.line + 1).contains(&range.start_line)
        });
        if !is_told && shown.len() < MOST_PROBLEMS && shown.insert((path, mutant.line)) {
            let mut diagnostic = survivor(path, mutant);
            diagnostic.output = snippet(path, mutant.line..=mutant.line);
            diagnostic.problem.tests = reach::tests_of_line(&suites, path, mutant.line);
            diagnostics.push(diagnostic);
        }
    }

    let hung = with(MutantOutcome::Hung).count();
    if hung > 0 {
        let hung = mask(&count(hung, "mutant"));
        notes.push(masked!(
            "the tests hung with {}, which counts as caught",
            hung
        ));
    }
    if lines.values().any(|line| line.has_run.is_none()) {
        notes.push(
            "some tests could not be traced, so more changed lines may be run than this shows"
                .into(),
        );
    }
    notes.extend(limits(&suites));
    notes.extend(dismissed(evidence));
    let mutants_untried = with(MutantOutcome::Untried).count();
    let survived = with(MutantOutcome::Survived).map(|(path, mutant, _)| Survivor {
        path: path.clone(),
        function: mutant.function.clone(),
        line: mutant.line,
        original: mask(&mutant.original),
        replacement: mask(&mutant.replacement),
    });
    (!lines.is_empty()).then(|| StrengthSummary {
        changed_lines: lines.len(),
        lines_run: lines.values().filter(|it| it.has_run == Some(true)).count(),
        mutants_tried: mutants.len() - mutants_untried,
        mutants_untried,
        survived: survived.collect(),
        not_run,
    })
}

/// What a test does in place of testing behaviour, and what it should do.
pub(super) fn explain(flaw: &Flaw) -> (Masked, Masked) {
    let call_it = "Make it call the changed code, and assert on the result.".into();
    match flaw {
        Flaw::ReadsSource(path) => {
            let path = Masked::identifier(path);
            let what = masked!(
                "reads {} as text, which does not show what the code does",
                path
            );
            (what, call_it)
        }
        Flaw::RunsNoChangedCode => ("runs none of the changed code".into(), call_it),
        Flaw::Replaces(function) => (
            masked!(
                "replaces {}, and no test of the change runs the real one",
                code(function)
            ),
            masked!("Add a test that calls the real {}.", code(function)),
        ),
        Flaw::IgnoresResult(function) => (
            masked!("passes whatever {} returns", code(function)),
            masked!(
                "Make it assert the value that {} should return.",
                code(function)
            ),
        ),
    }
}

fn untested(range: &UnrunRange, is_partly_run: bool) -> Diagnostic {
    let mut place = masked!("{}:{}", Masked::identifier(&range.path), range.start_line);
    if range.end_line > range.start_line {
        place.push(masked!("-{}", range.end_line));
    }
    let extent = if is_partly_run { "all of " } else { "" };
    let message = masked!(
        "no test runs {}{}{}",
        extent,
        place,
        within(&range.function)
    );
    Diagnostic::new(ProblemKind::UntestedChange, Effect::Gap, message)
        .at(&range.path, Some(range.start_line))
        .then(masked!(
            "{} that gets to this code, and assert what it does.",
            add_a_test(&range.function)
        ))
}

fn survivor(path: &str, mutant: &Mutant) -> Diagnostic {
    let original = code(&mutant.original);
    let replacement = code(&mutant.replacement);
    let fault = match mutant.kind {
        MutantKind::DropStatement => masked!("without {}", original),
        MutantKind::EmptyBody => masked!("with a body that is only {}", replacement),
        _ => masked!("with {} in place of {}", replacement, original),
    };
    let case = match (mutant.kind, mutant.replacement.to_lowercase().as_str()) {
        (MutantKind::Boundary, _) => masked!("in which the two sides of {} are equal", original),
        (MutantKind::Condition, "false") => masked!("whose result needs {} to be true", original),
        (MutantKind::Condition, "true") => masked!("whose result needs {} to be false", original),
        (MutantKind::DropStatement, _) => "that asserts the effect of this statement".into(),
        (MutantKind::EmptyBody, _) => "that asserts what it returns or does".into(),
        (MutantKind::Constant, _) => masked!(
            "whose result needs the {} on line {}",
            original,
            mutant.line
        ),
        _ => masked!("whose result tells {} from {}", original, replacement),
    };
    let place = masked!("{}:{}", Masked::identifier(path), mutant.line);
    let message = masked!(
        "{}{}: the tests still pass {}",
        place,
        within(&mutant.function),
        fault
    );
    Diagnostic::new(ProblemKind::WeakTests, Effect::Gap, message)
        .at(path, Some(mutant.line))
        .then(masked!("{} {}.", add_a_test(&mutant.function), case))
}

fn special_case(SpecialCased { path, case, tests }: &SpecialCased) -> Diagnostic {
    let message = masked!(
        "{} at {}:{} {}",
        code(&case.function),
        Masked::identifier(path),
        case.line,
        mask(&case.what).shortened(CODE_BYTES)
    );
    Diagnostic::new(ProblemKind::SpecialCased, Effect::Inconclusive, message)
        .about(&Vec::from_iter(tests))
        .at(path, Some(case.line))
        .then(
            "Write the general rule, and test it with other values too. If this value really is \
             special, name it in the task.",
        )
}

/// What kept files or tests out of the examination.
fn limits(suites: &[&TestStrength]) -> Vec<Masked> {
    let mut by_cause: BTreeMap<Unexamined, BTreeSet<&str>> = BTreeMap::new();
    for (path, why) in suites.iter().flat_map(|suite| &suite.unexamined) {
        by_cause.entry(*why).or_default().insert(path);
    }
    let mut notes = Vec::new();
    for (why, paths) in by_cause {
        let cause = match why {
            Unexamined::Language => "the language is not supported",
            Unexamined::DoesNotParse => "the source could not be parsed",
            Unexamined::TooLarge => "the change is too large",
            Unexamined::BreaksWithProbes => {
                "the tests do not build or finish once the code is instrumented"
            }
            Unexamined::CopyNotSeen => "the tests were not seen to run that source",
            Unexamined::OutOfTime => "the time ran out",
        };
        let files = names(paths);
        notes.push(masked!(
            "could not tell how well {} is tested: {}",
            files,
            cause
        ));
    }
    let disturbed: Vec<_> = suites.iter().flat_map(|suite| &suite.disturbed).collect();
    if !disturbed.is_empty() {
        let tests = names(disturbed.iter().map(|test| test.id.as_str()));
        notes.push(masked!(
            "these tests fail once the code is instrumented, so no mutant met them: {}",
            tests
        ));
    }
    notes
}

/// The tests that are no witnesses, where other witnesses hide that from the criteria.
fn dismissed(evidence: &Evidence) -> Vec<Masked> {
    let mut by_flaw: BTreeMap<&Flaw, Vec<&str>> = BTreeMap::new();
    let has_witness = |suite: &&SuiteEvidence| suite.needing_the_change().next().is_some();
    for suite in evidence.suites.iter().filter(has_witness) {
        for (test, outcome) in &suite.without_change {
            if let BaseOutcome::TestsNoBehaviour(flaw) = outcome {
                by_flaw.entry(flaw).or_default().push(&test.id);
            }
        }
    }
    let note = |(flaw, ids)| masked!("{} is not counted: it {}", names(ids), explain(flaw).0);
    by_flaw.into_iter().map(note).collect()
}

fn code(text: &str) -> Masked {
    masked!("`{}`", mask(text).shortened(CODE_BYTES))
}

fn within(function: &str) -> Masked {
    match function {
        "" => Masked::default(),
        _ => masked!(", in {}", code(function)),
    }
}

fn add_a_test(function: &str) -> Masked {
    match function {
        "" => "Add a test".into(),
        _ => masked!("Add a test of {}", code(function)),
    }
}

/// The lines with their numbers, less the indentation that they share.
fn snippet(source: &str, lines: RangeInclusive<usize>) -> Masked {
    // A key or a password can span lines, so the file is masked before it is cut.
    let source = mask(source);
    let numbered = (1..).zip(source.lines());
    let shown: Vec<(usize, &str)> = numbered
        .filter(|(number, line)| lines.contains(number) && !line.trim().is_empty())
        .take(SNIPPET_LINES)
        .collect();
    let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = shown.iter().map(|(_, line)| indentation(line)).min();
    let width = lines.end().to_string().len();
    let rows = shown.iter().map(|(number, line)| {
        let row = format!("{number:>width$}  {}", &line[margin.unwrap_or(0)..]);
        mask(&row.replace('\t', "    ")).shortened(CODE_BYTES)
    });
    Masked::join(rows, "\n")
}

#[cfg(test)]
mod tests {
    use shipmoor_lang::instrument::Probe;

    use super::*;
    use crate::evidence::ChangedCode;

    /// One statement a line, from line 1, and one mutant on line 9.
    fn suite(has_run: &[Option<bool>], outcome: MutantOutcome) -> SuiteEvidence {
        let code = (1..).zip(has_run).map(|(line, has_run)| ChangedCode {
            path: "a.py".to_owned(),
            probe: Probe {
                id: 1,
                function: "f".to_owned(),
                lines: vec![line],
                runs_on_load: false,
            },
            has_run: *has_run,
            tests: BTreeSet::new(),
        });
        let mutant = Mutant {
            id: 2,
            kind: MutantKind::Boundary,
            function: "f".to_owned(),
            line: 9,
            original: "n >= 100".to_owned(),
            replacement: "n > 100".to_owned(),
        };
        SuiteEvidence {
            strength: Some(TestStrength {
                code: code.collect(),
                mutants: vec![("a.py".to_owned(), mutant, outcome)],
                ..TestStrength::default()
            }),
            ..SuiteEvidence::default()
        }
    }

    fn said(suites: Vec<SuiteEvidence>) -> Vec<String> {
        let evidence = Evidence {
            suites,
            ..Evidence::default()
        };
        let mut diagnostics = Vec::new();
        let summary = assess(&evidence, &mut diagnostics, &mut Vec::new());
        let messages = diagnostics.iter().map(|it| it.problem.message.to_string());
        messages.chain(summary.map(|it| it.headline())).collect()
    }

    const RUN: Option<bool> = Some(true);
    const UNRUN: Option<bool> = Some(false);

    #[test]
    fn lines_that_no_test_runs_are_told_as_ranges() {
        assert_eq!(
            said(vec![suite(
                &[UNRUN, UNRUN, RUN, UNRUN],
                MutantOutcome::Survived
            )]),
            [
                "no test runs a.py:1-2, in `f`",
                "no test runs a.py:4, in `f`",
                "a.py:9, in `f`: the tests still pass with `n > 100` in place of `n >= 100`",
                "the tests run 1 of 4 changed lines, and catch 0 of 1 mutant",
            ]
        );
    }

    #[test]
    fn a_snippet_shows_no_line_of_a_key() {
        let body: String = ('a'..='z')
            .chain('A'..='Z')
            .chain('0'..='9')
            .cycle()
            .step_by(27)
            .take(64)
            .collect();
        let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} PRIVATE KEY-----"));
        let shown = snippet(&format!("pem = '''{begin}\n{body}\n{end}'''\n"), 2..=2);
        assert_eq!(shown.to_string(), "2  [masked]");
    }

    #[test]
    fn a_test_in_any_suite_is_enough() {
        let unit = suite(&[RUN, UNRUN], MutantOutcome::Survived);
        let integration = suite(&[UNRUN, RUN], MutantOutcome::Caught);
        assert_eq!(
            said(vec![unit, integration]),
            ["the tests run 2 of 2 changed lines, and catch 1 of 1 mutant"]
        );
    }

    #[test]
    fn what_is_unknown_is_neither_held_nor_a_gap() {
        assert_eq!(
            said(vec![suite(&[RUN, None], MutantOutcome::Untried)]),
            ["the tests run 1 of 2 changed lines (1 mutant left untried)"]
        );
    }
}
