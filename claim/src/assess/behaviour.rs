//! Weighs the calls on which base and head differ. They count only against a claim that nothing
//! does.

use std::path::Path;

use shipmoor_behaviour::{Difference, DifferenceKind, SuggestedTest, Suggestions};
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

use super::{Assessment, Diagnostic, Reproduction};
use crate::diff::spelling;
use crate::evidence::{BehaviourEvidence, Evidence};
use crate::intent::{Intent, unwanted};
use crate::report::{
    BehaviourDifference, BehaviourSummary, Effect, ProblemKind, SkippedFunction, SuggestedTests,
    Suggestion,
};

const RESTORE: &str = "Restore the old behaviour. If the new one is meant, call the change a fix \
                       or a feature, and test it.";

/// Adds the problems to `assessment`. `command` spells a reproduction for this machine.
pub(crate) fn assess(
    intent: &Intent,
    evidence: &[BehaviourEvidence],
    assessment: &mut Assessment,
    command: impl Fn(&Reproduction) -> Masked,
) -> BehaviourSummary {
    let claims_no_change = intent.claims_no_change();
    let mut summary = BehaviourSummary::default();
    let mut differences = Vec::new();
    for BehaviourEvidence {
        suite,
        comparison,
        is_cut_short,
    } in evidence
    {
        if *is_cut_short {
            let note = "the check ran out of time before the old and the new code were compared";
            assessment.notes.push(note.into());
            continue;
        }
        summary.functions_compared += comparison.functions_compared;
        summary.calls += comparison.calls;
        summary
            .skipped
            .extend(comparison.skipped.iter().map(|it| SkippedFunction {
                path: it.path.clone(),
                function: it.function.clone(),
                reason: mask(&it.reason),
            }));
        differences.extend(comparison.differences.iter().map(|it| (suite, it)));
    }
    differences.sort_by_key(|(_, it)| (it.kind, !it.is_observable));

    let mut reported = Vec::new();
    for (suite, difference) in differences {
        if claims_no_change && !difference.is_observable {
            continue;
        }
        let reproduction = match &difference.test {
            Some(test) => Reproduction::NewTest(suite.clone(), test.clone()),
            None => Reproduction::None,
        };
        summary.differences.push(BehaviourDifference {
            path: difference.path.clone(),
            function: difference.function.clone(),
            line: difference.line,
            call: mask(&difference.call),
            before: mask(&difference.before),
            after: mask(&difference.after),
            reproduce: command(&reproduction),
        });
        let function = (&difference.path, &difference.function);
        if claims_no_change && !is_asked_for(intent, difference) && !reported.contains(&function) {
            reported.push(function);
            assessment
                .diagnostics
                .push(diagnostic(difference, reproduction));
        }
    }
    summary
}

/// Some upkeep is meant to show: in what is printed, or in how a word is spelled.
fn is_asked_for(intent: &Intent, difference: &Difference) -> bool {
    difference.kind == DifferenceKind::Output && intent.is_only(unwanted::removes_prints)
        || intent.is_only(unwanted::fixes_a_typo)
            && spelling::is_respelled(&difference.before, &difference.after)
}

/// A boundary that has moved shows in the source, even where no call could be compared.
pub(super) fn moved_boundaries(intent: &Intent, evidence: &Evidence) -> Vec<Diagnostic> {
    let suites = evidence.suites.iter().filter(|_| intent.claims_no_change());
    let mut diagnostics = Vec::new();
    for strength in suites.filter_map(|suite| suite.strength.as_ref()) {
        for (path, mutant, _) in &strength.mutants {
            if strength.restoring.contains(&mutant.id) {
                let message = masked!(
                    "the change claims no new behaviour, but `{}` was `{}`",
                    mask(&mutant.original),
                    mask(&mutant.replacement)
                );
                let diagnostic =
                    Diagnostic::new(ProblemKind::BehaviourChanged, Effect::Inconclusive, message);
                diagnostics.push(diagnostic.at(path, Some(mutant.line)).then(RESTORE));
            }
        }
    }
    diagnostics
}

fn diagnostic(difference: &Difference, reproduction: Reproduction) -> Diagnostic {
    let [call, before, after] =
        [&difference.call, &difference.before, &difference.after].map(|text| mask(text));
    let message = masked!(
        "the change claims no new behaviour, but {} behaves differently",
        Masked::identifier(&difference.function)
    );
    Diagnostic {
        output: masked!("{}\nbefore: {}\nafter:  {}", call, before, after),
        reproduction,
        ..Diagnostic::new(ProblemKind::BehaviourChanged, Effect::Inconclusive, message)
    }
    .at(&difference.path, Some(difference.line))
    .then(RESTORE)
}

pub(crate) fn suggested(patch: &Path, suggestions: &Suggestions) -> SuggestedTests {
    SuggestedTests {
        patch: patch.to_string_lossy().into_owned(),
        tests: suggestions.tests.iter().map(suggestion).collect(),
    }
}

fn suggestion(test: &SuggestedTest) -> Suggestion {
    Suggestion {
        path: test.path.clone(),
        name: test.name.clone(),
        call: mask(&test.call),
        expects: mask(&test.expects),
        catches: match &test.mutant {
            Some((path, line)) => mask(&format!("a fault at {path}:{line} that no test catches")),
            None => "the old behaviour".into(),
        },
    }
}
