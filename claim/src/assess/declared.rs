//! A declared test or symbol: what it did at head, and before.

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{files, masked};
use shipmoor_runner::{Status, TestResult};

use super::check_result::{CheckResult, Strength};
use super::diagnostic::Reproduction;
use super::unknown;
use crate::diff::edits::is_changelog;
use crate::evidence::{BaseOutcome, BrokenBuild, Evidence, FailureClass, SuiteEvidence};
use crate::intent::Expect;

type Named<'e> = (&'e SuiteEvidence, &'e TestResult);

pub(super) fn test(evidence: &Evidence, id: &str, expect: Expect) -> CheckResult {
    let name = Masked::identifier(id);
    let members = evidence.named(id);
    if members.is_empty() {
        return missing(evidence, id);
    }
    let with = |status| {
        members
            .iter()
            .copied()
            .filter(move |(_, result)| result.status == status)
    };
    if let Some(worst) = with(Status::Failed)
        .map(failed)
        .max_by_key(|it| it.strength)
    {
        return worst;
    }
    if members.iter().any(|(suite, _)| !suite.head.run.is_normal()) {
        return CheckResult::new(
            Strength::NotRun,
            masked!("{} was in a run that did not end normally", name),
        );
    }
    if let Some(skipped) = skipped(id, &members) {
        return skipped;
    }
    // A declared folder can hold a file that did not load beside others that did.
    let is_inside =
        |build: &BrokenBuild| files::is_within(&build.broken.path, id.trim_end_matches('/'));
    if let Some(unloaded) = unloaded(evidence, id, is_inside) {
        return unloaded;
    }
    // A file may hold an old test of a known bug beside the one that counts.
    let outcomes = with(Status::Passed).filter_map(|(suite, result)| {
        let outcome = suite.without_change.get(&result.test)?;
        let is_aside =
            *outcome == BaseOutcome::ExpectedToFail && !suite.written.covers(&result.test);
        Some((is_aside, outcome))
    });
    let best = outcomes
        .min()
        .map_or(&BaseOutcome::Passes, |(_, outcome)| outcome);
    CheckResult::compared(&name, best, expect)
}

pub(super) fn is_written_by_the_change(evidence: &Evidence, id: &str) -> bool {
    let mut members = evidence.named(id).into_iter();
    members.any(|(suite, result)| suite.written.covers(&result.test))
}

pub(super) fn symbol(
    evidence: &Evidence,
    name: &str,
    glob: Option<&String>,
    must_be_absent: bool,
) -> CheckResult {
    let place = evidence.symbols.get(&(name.to_owned(), glob.cloned()));
    // A changelog may well name what is gone.
    let is_only_told_of = |path: &str| must_be_absent && glob.is_none() && is_changelog(path);
    let place = place.filter(|(path, _)| !is_only_told_of(path));
    let place = place.map(|(path, line)| masked!("{}:{}", Masked::identifier(path), *line));
    let name = masked!("`{}`", mask(name));
    let within = glob.map(|glob| masked!(" of {}", Masked::identifier(glob)));
    let nowhere = masked!("{} is in no added line{}", name, within.unwrap_or_default());
    match (place, must_be_absent) {
        (Some(place), false) => {
            CheckResult::new(Strength::Holds, masked!("{} is added at {}", name, place))
        }
        (None, true) => CheckResult::new(Strength::Holds, nowhere),
        (None, false) => CheckResult::new(Strength::Fails, nowhere)
            .then("Add the code that the criterion names."),
        (Some(place), true) => CheckResult::new(
            Strength::Fails,
            masked!("{} must be absent, and is added at {}", name, place),
        )
        .then("Take it out."),
    }
}

fn failed((suite, result): Named<'_>) -> CheckResult {
    let name = Masked::identifier(&result.test.id);
    let checked = match suite.failures.tests.get(&result.test) {
        Some(FailureClass::Unknown(why)) => {
            return CheckResult::new(
                Strength::NotRun,
                masked!("{} failed, but {}", name, unknown::cause(why)),
            );
        }
        Some(FailureClass::Flaky | FailureClass::NewlyFlaky) => CheckResult::new(
            Strength::Open,
            masked!("{} failed, then passed on a rerun", name),
        )
        .then("Find what makes it fail at times."),
        _ if !suite.head.run.is_normal() => {
            return CheckResult::new(
                Strength::NotRun,
                masked!("{} failed in a run that did not end normally", name),
            );
        }
        _ => CheckResult::new(Strength::Fails, masked!("{} fails with the change", name))
            .then("Change the code so that the test passes."),
    };
    checked.showing(&result.output, Reproduction::of_test(suite, &result.test))
}

/// A file or class may hold tests that were always skipped on this platform, and those do not count.
fn skipped(id: &str, members: &[Named<'_>]) -> Option<CheckResult> {
    let passed = || {
        members
            .iter()
            .filter(|(_, result)| result.status == Status::Passed)
    };
    let none_passes = passed().next().is_none();
    let (suite, skipped) = members.iter().find(|(suite, result)| {
        result.status == Status::Skipped
            && (none_passes || result.test.id == id || suite.written.covers(&result.test))
    })?;
    if let Some(hint) = suite.head.run.skip_hints.get(&skipped.test.id) {
        return Some(skipped_by_the_sandbox(&skipped.test.id, hint));
    }
    let has_passing_row =
        passed().any(|(_, result)| result.test.shares_function_with(&skipped.test));
    let strength = if has_passing_row && skipped.test.id != id {
        Strength::Open
    } else {
        Strength::Fails
    };
    let reproduction = Reproduction::of_test(suite, &skipped.test);
    Some(CheckResult::skipped(strength, skipped).showing(&Masked::default(), reproduction))
}

pub(super) fn skipped_by_the_sandbox(id: &str, hint: &Masked) -> CheckResult {
    let what = masked!("{} is skipped in the sandbox", Masked::identifier(id));
    CheckResult::new(Strength::NotRun, what).then(masked!("Allow what the test needs: {}.", hint))
}

fn unloaded(
    evidence: &Evidence,
    id: &str,
    holds_it: impl Fn(&BrokenBuild) -> bool,
) -> Option<CheckResult> {
    evidence.suites.iter().find_map(|suite| {
        let build = suite.failures.builds.iter().find(|build| holds_it(build))?;
        let what = masked!(
            "{} cannot be built or loaded with the change",
            Masked::identifier(id)
        );
        Some(match build.class {
            FailureClass::Unknown(_) => CheckResult::new(Strength::NotRun, what),
            _ => CheckResult::new(Strength::Fails, what)
                .then("Fix the error shown.")
                .showing(&build.broken.output, Reproduction::of_suite(suite)),
        })
    })
}

/// A test with no result blocks only where every run that could have held it ended normally.
fn missing(evidence: &Evidence, id: &str) -> CheckResult {
    let name = Masked::identifier(id);
    let suites = &evidence.suites;
    if let Some(unloaded) = unloaded(evidence, id, |build| {
        build.declared.iter().any(|it| it == id)
    }) {
        return unloaded;
    }
    let file = id.split("::").next().unwrap_or(id);
    for suite in suites {
        let mut results = suite.head.run.in_file(file).iter();
        if let Some(whole_file) = results.find(|result| result.test.names.is_empty()) {
            return match suite.head.run.skip_hints.get(&whole_file.test.id) {
                Some(hint) => skipped_by_the_sandbox(id, hint),
                None => CheckResult::skipped(Strength::Fails, whole_file),
            };
        }
    }

    let did_not_finish =
        |suite: &SuiteEvidence| !suite.head.run.is_normal() || suite.head.selection.is_empty();
    let ran_in_part = !evidence.coverage.left_out.is_empty()
        || !evidence.coverage.idle.is_empty()
        || suites
            .iter()
            .any(|suite| !suite.head.selection.is_everything());
    if !evidence.has_any_suite() || suites.iter().any(did_not_finish) {
        let what = masked!(
            "{} has no result, because its suite did not run to its end",
            name
        );
        CheckResult::new(Strength::NotRun, what)
    } else if ran_in_part {
        CheckResult::new(
            Strength::Open,
            masked!("{} has no result, and not every test was run", name),
        )
        .then("Run its suite whole: name it with --suite, and leave out --affected and --budget.")
    } else if let Some(opaque) = suites.iter().find(|suite| suite.is_opaque) {
        let suite = Masked::identifier(&opaque.name);
        let what = masked!(
            "{} has no result, and the suite {} gives none for single tests",
            name,
            suite
        );
        CheckResult::new(Strength::Open, what).then(
            "Declare a command with --check, or give the suite a runner that reports each test.",
        )
    } else {
        let nearest = nearest(evidence, id)
            .map(|id| masked!(": the nearest that ran is {}", Masked::identifier(id)));
        CheckResult::new(
            Strength::Fails,
            masked!("{} did not run: it is missing or deselected", name),
        )
        .then(masked!(
            "Write the test, or correct its id{}.",
            nearest.unwrap_or_default()
        ))
        .showing(
            &Masked::default(),
            suites
                .first()
                .map(Reproduction::of_suite)
                .unwrap_or_default(),
        )
    }
}

/// The id that shares the longest start and end with `id`, if that is most of it.
fn nearest<'e>(evidence: &'e Evidence, id: &str) -> Option<&'e str> {
    let shared = |other: &str| {
        let same = |(a, b): &(u8, u8)| a == b;
        let start = id.bytes().zip(other.bytes()).take_while(same).count();
        start
            + id.bytes()
                .rev()
                .zip(other.bytes().rev())
                .take_while(same)
                .count()
    };
    let results = evidence
        .suites
        .iter()
        .flat_map(|suite| suite.head.run.records());
    let nearest = results
        .map(|result| result.test.id.as_str())
        .max_by_key(|other| shared(other));
    nearest.filter(|other| shared(other) + 4 >= id.len())
}
