//! A declared test: what it did at head, and before.

use shipmoor_core::mask::Masked;
use shipmoor_core::{Result, masked};
use shipmoor_runner::{Status, TestResult};

use super::evidence::{Evidence, Outcome};
use super::failures::Fate;
use super::trial::Tried;
use super::witnesses::Before;
use super::{Suites, naming};
use crate::intent::Expect;

pub(super) fn check(
    suites: &Suites,
    tried: &[Tried<'_>],
    id: &str,
    expect: Expect,
) -> Result<Evidence> {
    let (name, members) = (Masked::identifier(id), naming::members(tried, id));
    if members.is_empty() {
        return missing(suites, tried, id);
    }
    let with = |status| {
        members
            .iter()
            .filter(move |(_, record)| record.status == status)
    };
    if let Some(checked) = with(Status::Failed)
        .map(|(tried, record)| failed(tried, record))
        .max_by_key(|checked| checked.result)
    {
        return Ok(checked);
    }
    if members.iter().any(|(tried, _)| !tried.head.run.is_normal()) {
        return Ok(Evidence::new(
            Outcome::NotRun,
            masked!("{} was in a run that did not end normally", name),
        ));
    }
    // A file or class may hold tests that were always skipped on this platform.
    let none_passes = with(Status::Passed).next().is_none();
    if let Some((tried, skipped)) = with(Status::Skipped).find(|(tried, record)| {
        none_passes || record.test.id == id || tried.trial.survey.fresh.covers(&record.test)
    }) {
        let has_passing_row =
            with(Status::Passed).any(|(_, record)| record.test.shares_function_with(&skipped.test));
        let result = if has_passing_row && skipped.test.id != id {
            Outcome::Open
        } else {
            Outcome::Fails
        };
        let checked = Evidence::skipped(result, &skipped.test.id);
        return Ok(checked.showing(
            &Masked::default(),
            tried.trial.reproduce(Some(&skipped.test)),
        ));
    }
    if let Some(broken) = tried.iter().find_map(|tried| broken_member(tried, id)) {
        return Ok(broken);
    }
    let mut befores: Vec<_> = with(Status::Passed)
        .filter_map(|(tried, record)| tried.before.get(&record.test))
        .collect();
    for (tried, record) in with(Status::Passed) {
        if tried
            .trial
            .define_at_head(&record.test)?
            .is_some_and(|definition| definition.is_expected_to_fail())
        {
            befores.push(&Before::ExpectedToFail);
        }
    }
    let telling = befores.into_iter().min_by_key(|before| match before {
        Before::ExpectedToFail => 0,
        Before::Fails | Before::Unfinished(_) => 1,
        Before::NotRun(_) => 2,
        Before::ProvesOnlyAName => 3,
        Before::Passes => 4,
    });
    Ok(Evidence::compared(
        &name,
        telling.unwrap_or(&Before::Passes),
        expect,
    ))
}

fn failed(tried: &Tried<'_>, record: &TestResult) -> Evidence {
    let name = Masked::identifier(&record.test.id);
    let checked = match tried.fates.of(&record.test) {
        Some(Fate::NotRun(trouble)) => {
            return Evidence::new(
                Outcome::NotRun,
                masked!("{} failed, but {}", name, trouble.cause),
            );
        }
        Some(Fate::Flaky) => Evidence::new(
            Outcome::Open,
            masked!("{} failed, then passed on a rerun", name),
        )
        .then("Find what makes it fail at times."),
        _ if !tried.head.run.is_normal() => {
            return Evidence::new(
                Outcome::NotRun,
                masked!("{} failed in a run that did not end normally", name),
            );
        }
        _ => Evidence::new(Outcome::Fails, masked!("{} fails at head", name))
            .then("Change the code so that the test passes."),
    };
    checked.showing(&record.output, tried.trial.reproduce(Some(&record.test)))
}

/// A declared folder can hold a file that did not load beside others that did.
fn broken_member(tried: &Tried<'_>, id: &str) -> Option<Evidence> {
    let broken =
        tried.head.run.broken.iter().find(|broken| {
            shipmoor_core::files::is_within(&broken.path, id.trim_end_matches('/'))
        })?;
    Some(unloaded(tried, id, broken))
}

fn unloaded(tried: &Tried<'_>, id: &str, broken: &shipmoor_runner::Broken) -> Evidence {
    let what = masked!(
        "{} cannot be built or loaded at head",
        Masked::identifier(id)
    );
    match tried.fates.broken.get(&broken.path) {
        Some(Fate::NotRun(_)) => Evidence::new(Outcome::NotRun, what),
        _ => Evidence::new(Outcome::Fails, what)
            .then("Mend the error shown.")
            .showing(&broken.output, tried.trial.reproduce(None)),
    }
}

/// A test with no record blocks only where every run that could have held it ended normally.
fn missing(suites: &Suites, tried: &[Tried<'_>], id: &str) -> Result<Evidence> {
    let name = Masked::identifier(id);
    for tried in tried {
        let head = tried.trial.lab.change.head();
        for broken in &tried.head.run.broken {
            let text = head.read(&broken.path)?.text();
            if text.is_none_or(|text| naming::guess(id, &broken.path, &text).is_some()) {
                return Ok(unloaded(tried, id, broken));
            }
        }
        let file = id.split("::").next().unwrap_or(id);
        if let Some(skipped) = tried
            .head
            .run
            .in_file(file)
            .iter()
            .find(|record| record.test.names.is_empty())
        {
            let what = masked!(
                "{} is skipped with the whole of {}",
                name,
                Masked::identifier(&skipped.test.file)
            );
            return Ok(
                Evidence::new(Outcome::Fails, what).then("Let the test run, and make it pass.")
            );
        }
    }
    Ok(
        if suites.all().next().is_none()
            || tried
                .iter()
                .any(|tried| !tried.head.run.is_normal() || tried.head.selection.is_empty())
        {
            Evidence::new(
                Outcome::NotRun,
                masked!(
                    "{} has no record, because its suite did not run to its end",
                    name
                ),
            )
        } else if !suites.are_all_run()
            || tried
                .iter()
                .any(|tried| !tried.head.selection.is_everything())
        {
            let what = masked!("{} has no record, and not every test was run", name);
            Evidence::new(Outcome::Open, what)
                .then("Run its suite whole: name it with --suite, and leave out --budget.")
        } else if let Some(opaque) = tried.iter().find(|tried| tried.trial.suite.is_opaque()) {
            let what = masked!(
                "{} has no record, and the suite {} gives none for single tests",
                name,
                opaque.trial.name()
            );
            Evidence::new(Outcome::Open, what)
                .then("Declare a command with --check, or give the suite a runner that reports each test.")
        } else {
            let next = match nearest(tried, id) {
                Some(near) => masked!(
                    "Write the test, or correct its id: the nearest that ran is {}.",
                    Masked::identifier(near)
                ),
                None => "Write the test, or correct its id.".into(),
            };
            let reproduce = tried
                .first()
                .map(|tried| tried.trial.reproduce(None))
                .unwrap_or_default();
            Evidence::new(
                Outcome::Fails,
                masked!("{} did not run at head: it is missing or deselected", name),
            )
            .then(next)
            .showing(&Masked::default(), reproduce)
        },
    )
}

/// The id that shares the longest start and end with `id`, if that is most of it.
fn nearest<'t>(tried: &'t [Tried<'_>], id: &str) -> Option<&'t str> {
    let shared = |other: &str| {
        let same = |(a, b): &(u8, u8)| a == b;
        id.bytes().zip(other.bytes()).take_while(same).count()
            + id.bytes()
                .rev()
                .zip(other.bytes().rev())
                .take_while(same)
                .count()
    };
    let ids = tried
        .iter()
        .flat_map(|tried| tried.head.run.records())
        .map(|record| record.test.id.as_str());
    ids.max_by_key(|other| shared(other))
        .filter(|other| shared(other) + 4 >= id.len())
}
