//! A criterion that declares no check: what the change and its own tests say of it.

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_lang::edit_kind::EditKind;
use shipmoor_runner::{Status, Test};

use super::check_result::{CheckResult, Strength};
use super::diagnostic::names;
use super::next_steps::declaring;
use super::{Assessment, contradiction, coverage, declared, shortfall};
use crate::evidence::{BaseOutcome, Contradiction, CriterionEvidence, Evidence, SuiteEvidence};
use crate::intent::{Criterion, Expect, Intent, OffLimits, asides, requests, unchanged};
use crate::report::CriterionStatus;

const WRITE_A_TEST: &str =
    "Write a test that fails without the change, and name it after the behaviour.";

pub(super) fn check(intent: &Intent, index: usize, evidence: &Evidence) -> CheckResult {
    let criterion = &intent.criteria[index];
    let own = &evidence.task.criteria[index];
    if evidence.coverage.is_change_empty {
        return CheckResult::new(Strength::Open, "the change is empty")
            .then("Make the change, or choose it with --from BASE or --commit REF.");
    }
    if let Some(contradiction) = &own.contradiction {
        return contradiction::explain(contradiction);
    }
    if !criterion.claims_new_behaviour && !OffLimits::in_words(&criterion.text).is_empty() {
        return CheckResult::new(Strength::Holds, "the change leaves that code as it was");
    }
    if let Some(result) = about_docs_or_tests(intent, criterion, own, evidence) {
        return result;
    }
    if !criterion.claims_new_behaviour && asides::forbids_new_dependencies(&criterion.text) {
        return without_new_dependencies(evidence);
    }
    if let Some(name) = &own.missing_name
        && !criterion.claims_new_behaviour
    {
        let what = masked!("no line that the change adds has `{}`", mask(name));
        return CheckResult::new(Strength::Open, what).then("Make the edit that it asks for.");
    }
    if evidence.task.cannot_alter_behaviour() {
        return without_behaviour(criterion, own, evidence);
    }
    let has_run =
        |suite: &SuiteEvidence| suite.head.run.is_normal() && !suite.head.run.records().is_empty();
    if let Some(shortfall) = own
        .shortfall
        .as_ref()
        .filter(|_| criterion.claims_new_behaviour)
    {
        shortfall::explain(shortfall)
    } else if !own.tests.is_empty() && criterion.claims_new_behaviour {
        let what = masked!(
            "a test that seems to check this passes with the change and not without it: {}",
            ids(&own.tests)
        );
        CheckResult::new(Strength::Holds, what)
    } else if !evidence.has_any_suite() || !evidence.suites.iter().all(has_run) {
        CheckResult::new(Strength::NotRun, "the tests did not run")
    } else if !criterion.claims_new_behaviour {
        no_new_behaviour(intent, criterion, evidence)
    } else if !own.guard_tests.is_empty() {
        let what = masked!(
            "a new test that seems to check this passes, with the change and without: {}",
            ids(&own.guard_tests)
        );
        CheckResult::new(Strength::Holds, what)
    } else if !own.removed.is_empty() {
        let removed = names(own.removed.iter().map(String::as_str));
        CheckResult::new(
            Strength::Holds,
            masked!("the change removes {}, and the suite ran", removed),
        )
    } else if let Some(result) = evidence.suites.iter().find_map(|it| dismissed(it, index)) {
        result
    } else {
        untested(intent, criterion, own, evidence)
    }
}

/// `None` for a criterion that asks for something else, or whose one line is weighed by the edits.
fn about_docs_or_tests(
    intent: &Intent,
    criterion: &Criterion,
    own: &CriterionEvidence,
    evidence: &Evidence,
) -> Option<CheckResult> {
    let is_alone = intent.criteria.len() == 1;
    if criterion.claims_new_behaviour
        || (is_alone && !crate::intent::is_plainly_worded(&criterion.text))
    {
        return None;
    }
    if asides::asks_for_docs(&criterion.text) {
        let is_met_by_any_edit =
            is_alone && evidence.task.cannot_alter_behaviour() && own.is_about_the_edits;
        return match &own.documented_in {
            _ if is_met_by_any_edit => None,
            Some(_) if is_alone => None,
            Some(path) => {
                let what = masked!("the lines added to {} mention it", Masked::identifier(path));
                Some(CheckResult::new(Strength::Holds, what))
            }
            None => Some(
                CheckResult::new(
                    Strength::Open,
                    "no line added to that documentation mentions it",
                )
                .then("Write the documentation that it asks for."),
            ),
        };
    }
    let writes_a_test =
        |suite: &SuiteEvidence| suite.head.passing().any(|test| suite.written.covers(test));
    let has_tests = evidence.suites.iter().any(writes_a_test)
        || evidence.task.edit_kinds.contains(&EditKind::Tests);
    (asides::asks_for_tests(&criterion.text) && !has_tests)
        .then(|| contradiction::explain(&Contradiction::AddsNoTest))
}

fn without_new_dependencies(evidence: &Evidence) -> CheckResult {
    let Some(path) = &evidence.task.dependencies_edited_in else {
        return CheckResult::new(Strength::Holds, "no manifest asks for other packages");
    };
    let what = masked!(
        "the change edits {}, and may add a dependency there",
        Masked::identifier(path)
    );
    CheckResult::new(Strength::Open, what)
        .then("Do without the new package. If there is none, a person can accept this criterion.")
}

/// For a change that cannot alter what the product does.
pub(super) fn without_behaviour(
    criterion: &Criterion,
    own: &CriterionEvidence,
    evidence: &Evidence,
) -> CheckResult {
    let kinds = &evidence.task.edit_kinds;
    let edits_no_code = kinds
        .iter()
        .all(|kind| matches!(kind, EditKind::Docs | EditKind::Cosmetic));
    let next = if own.is_about_the_edits {
        None
    } else if criterion.claims_new_behaviour {
        Some("Change the code so that it does this, with a test that fails without the change.")
    } else if (edits_no_code && requests::reshapes(&criterion.text))
        || crate::intent::only_reads_as_a_refactor(&criterion.text)
    {
        Some("Make the edit that it asks for.")
    } else {
        None
    };
    match next {
        Some(next) => CheckResult::new(Strength::Open, only_edits(evidence)).then(next),
        None => CheckResult::new(Strength::Holds, only_edits(evidence)),
    }
}

fn only_edits(evidence: &Evidence) -> Masked {
    let kinds = evidence.task.edit_kinds.iter().map(|kind| match kind {
        EditKind::Docs => "documentation",
        EditKind::Cosmetic => "comments, layout or types",
        EditKind::Tests => "tests",
        EditKind::Tooling => "CI or tool settings",
        EditKind::Metadata => "the version or other metadata",
        EditKind::Behaviour => "code",
    });
    masked!(
        "the change cannot alter behaviour: it edits only {}",
        Masked::join(kinds, "; ")
    )
}

/// A suite speaks only for the code that it can run.
fn no_new_behaviour(intent: &Intent, criterion: &Criterion, evidence: &Evidence) -> CheckResult {
    let unrunnable = &evidence.coverage.unrunnable;
    if !unrunnable.is_empty() {
        let files = names(unrunnable.iter().map(String::as_str));
        let what = masked!(
            "it claims no new behaviour, but no test suite can run {}",
            files
        );
        return CheckResult::new(Strength::Open, what).then(coverage::ADD_A_SUITE);
    }
    if intent.criteria.len() > 1
        && unchanged::preserves(&criterion.text)
        && evidence.suites.iter().any(SuiteEvidence::has_a_regression)
    {
        return CheckResult::new(Strength::NotRun, "a test that passed before now fails");
    }
    let ran = if evidence.suites.is_empty() {
        "no suite covers the changed files"
    } else {
        "the suite ran"
    };
    CheckResult::new(
        Strength::Holds,
        masked!("it claims no new behaviour, and {}", ran),
    )
}

/// Plain words such as "Extract a helper" are easily said, so they need some of the code to have
/// run.
pub(crate) fn doubt_unrun_rewording(
    intent: &Intent,
    evidence: &Evidence,
    functions_compared: usize,
    assessment: &mut Assessment,
) {
    let ([criterion], [assessed]) = (&intent.criteria[..], &mut assessment.criteria[..]) else {
        return;
    };
    let strengths = evidence
        .suites
        .iter()
        .filter_map(|suite| suite.strength.as_ref());
    let mut code = strengths
        .flat_map(|it| &it.code)
        .filter(|it| !it.probe.runs_on_load)
        .peekable();
    let nothing_ran = code.peek().is_some()
        && code.all(|it| it.has_run == Some(false))
        && functions_compared == 0;
    let rests_on_its_words = !criterion.claims_new_behaviour
        && criterion.checks.is_empty()
        && crate::intent::is_plainly_worded(&criterion.text)
        && !evidence.task.moves_code_as_asked
        && !evidence.task.cannot_alter_behaviour();
    if nothing_ran && rests_on_its_words && assessed.report.result == CriterionStatus::Supported {
        assessed.report.result = CriterionStatus::Open;
        assessed.report.evidence.clear();
        assessed.report.reason =
            Some("it claims no new behaviour, but none of the changed code was run".into());
        assessed.report.next = Some("Write a test that runs the changed code.".into());
    }
}

fn untested(
    intent: &Intent,
    criterion: &Criterion,
    own: &CriterionEvidence,
    evidence: &Evidence,
) -> CheckResult {
    if let Some(likeliest) = &own.likeliest {
        let mut suites = evidence.suites.iter();
        if let Some(outcome) = suites.find_map(|it| it.without_change.get(likeliest))
            && !outcome.needs_the_change()
            && !unchanged::guards(&criterion.text)
        {
            let name = Masked::identifier(&likeliest.id);
            return CheckResult::compared(&name, outcome, Expect::FailsBefore);
        }
        let flags = declaring(intent, criterion, likeliest);
        let name = Masked::identifier(&likeliest.id);
        let mut opaque = evidence.suites.iter().filter(|it| it.is_opaque);
        let what = if opaque.any(|it| it.without_change.contains_key(likeliest)) {
            masked!(
                "the suite `{}` fails without the change, but does not say in which test",
                name
            )
        } else {
            masked!("no test clearly checks this; the nearest is {}", name)
        };
        let next = masked!(
            "If that test checks this requirement, add {}. If not, write one that fails without \
             the change.",
            flags
        );
        return CheckResult {
            flags,
            ..CheckResult::new(Strength::Open, what).then(next)
        };
    }
    if evidence.task.edits_only_looks {
        let next = masked!(
            "Look at the result. If it is right, a person can add --accept {} --accepted-by NAME.",
            Masked::identifier(&criterion.id)
        );
        return CheckResult::new(Strength::Open, "no test shows how it looks").then(next);
    }
    if requests::asks_for_speed(&criterion.text) {
        return CheckResult::new(Strength::Open, "no test shows that it is faster").then(
            "Declare a command that fails if it is too slow, with --check. To check only that its \
             results stay the same, a person can add --kind refactor.",
        );
    }
    let suites = || {
        evidence
            .suites
            .iter()
            .filter(|_| intent.criteria.len() == 1)
    };
    let explained = suites()
        .find_map(never_ran)
        .or_else(|| suites().find_map(shows_too_little));
    let mut next = Masked::from(WRITE_A_TEST);
    if intent.criteria.len() == 1 && requests::may_keep_results(&criterion.text) {
        next = masked!(
            "{} If results are meant to stay the same, a person can add --kind refactor to check that.",
            next
        );
    }
    let what = "no test of it fails without the change and passes with it";
    explained.unwrap_or_else(|| CheckResult::new(Strength::Open, what).then(next))
}

/// Why a test on the criterion's topic does not count, though it needs the change.
fn dismissed(suite: &SuiteEvidence, index: usize) -> Option<CheckResult> {
    let mut dismissed = suite.strength.as_ref()?.dismissed.iter();
    let (test, _) = dismissed.find(|(_, criteria)| criteria.contains(&index))?;
    let name = Masked::identifier(&test.id);
    Some(CheckResult::compared(
        &name,
        &suite.without_change[test],
        Expect::FailsBefore,
    ))
}

fn ids(tests: &[Test]) -> Masked {
    names(tests.iter().map(|test| test.id.as_str()))
}

/// Why the change's own tests are no evidence, where none of them ran.
fn never_ran(suite: &SuiteEvidence) -> Option<CheckResult> {
    let first = suite.first_written.as_ref()?;
    let run = &suite.head.run;
    let written: Vec<_> = run
        .records()
        .iter()
        .filter(|result| suite.written.covers(&result.test))
        .collect();
    if !run.broken.is_empty()
        || written
            .iter()
            .any(|result| result.status != Status::Skipped)
    {
        return None;
    }
    Some(match written.first() {
        Some(skipped) => match run.skip_hints.get(&skipped.test.id) {
            Some(hint) => declared::skipped_by_the_sandbox(&skipped.test.id, hint),
            None => CheckResult::skipped(Strength::Open, skipped),
        },
        None => {
            let what = masked!("the suite did not run {}", Masked::identifier(first));
            CheckResult::new(Strength::Open, what).then(suite.how_to_include)
        }
    })
}

/// The same, where they ran and do not need the change.
fn shows_too_little(suite: &SuiteEvidence) -> Option<CheckResult> {
    let is_weak = |outcome: &BaseOutcome| *outcome >= BaseOutcome::Flaky;
    let outcomes = suite.without_change.iter();
    let weak = outcomes.filter(|(test, outcome)| is_weak(outcome) && suite.written.covers(test));
    let (test, outcome) = weak.min_by_key(|(_, outcome)| *outcome)?;
    Some(CheckResult::compared(
        &Masked::identifier(&test.id),
        outcome,
        Expect::FailsBefore,
    ))
}
