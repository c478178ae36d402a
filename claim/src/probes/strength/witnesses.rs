//! Does a test that needs the change test its behaviour, and does the code pass it honestly?
//!
//! A finding here stops a change, so each rests on what was seen to run and on the source together.

use std::collections::{BTreeMap, BTreeSet};

use shipmoor_lang::files;
use shipmoor_lang::instrument::{self, Function, SiteId};
use shipmoor_runner::{Role, Test, diagnosis};

use super::Context;
use super::control::Control;
use super::reach::Reach;
use crate::diff::sources::Revision;
use crate::evidence::{BaseOutcome, Flaw, SpecialCased};
use crate::probes::fail_to_pass;
use crate::run::{self, Outcome, Step};
use crate::suite_check::{SuiteCheck, selection_of};

pub(super) type Flaws = BTreeMap<Test, Flaw>;

const MOST_RUN_ALONE: usize = 12;
const MOST_EMPTIED: usize = 6;

/// A test's source, and what the tests of its file share. Both are empty if it cannot be found.
#[derive(Default)]
struct TestText {
    own: String,
    shared: String,
}

pub(super) fn flaws(context: Context<'_>, control: &Control) -> Step<Flaws> {
    let mut flaws = Flaws::new();
    let mut idle = Vec::new();
    let mut active = Vec::new();
    let fixtures = added_fixtures(context);
    for test in context.suite.needing_the_change() {
        let text = text_of(context, test);
        let is_idle = !calls(context).any(|site| control.reach.has_run(test, site));
        if let Some(function) = replaced(context, control, &text, &fixtures, is_idle) {
            flaws.insert(test.clone(), Flaw::Replaces(function.name.clone()));
            continue;
        }
        let mut paths = context.change.files.iter().map(|file| &file.path);
        if let Some(path) = paths.find(|path| instrument::surely_reads(&text.own, path)) {
            flaws.insert(test.clone(), Flaw::ReadsSource(path.clone()));
            continue;
        }
        match suspicion(context, control, &text).filter(|_| is_idle) {
            Some(flaw) => idle.push((test, flaw)),
            None => active.push(test),
        }
    }
    let mut functions = BTreeSet::new();
    idle.retain(|(test, _)| {
        functions.insert((&test.file, &test.names));
        functions.len() <= MOST_RUN_ALONE
    });
    let confirmed = run::all(idle.into_iter().map(|(test, flaw)| {
        let is_confirmed = is_idle_alone(context, control, test, &flaw)?;
        Ok(is_confirmed.then(|| (test.clone(), flaw)))
    }));
    flaws.extend(ignoring_results(context, control, active)?);
    flaws.extend(confirmed?.into_iter().flatten());
    Ok(flaws)
}

/// What the change adds to the helpers that test files share, such as `conftest.py`.
fn added_fixtures(context: Context<'_>) -> String {
    let SuiteCheck { suite, sources, .. } = context.check;
    let mut lines = Vec::new();
    for file in &sources.changed {
        let is_shared = !matches!(suite.role(&file.path), Role::Product | Role::Module);
        if is_shared && files::is_source_code(&file.path) {
            lines.extend(sources.added_lines(file).into_iter().map(|(_, line)| line));
        }
    }
    lines.join("\n")
}

/// The probes that run only when something is called.
fn calls(context: Context<'_>) -> impl Iterator<Item = SiteId> {
    let probes = context.change.probes().map(|(_, probe)| probe);
    probes.filter(|it| !it.runs_on_load).map(|it| it.id)
}

fn replaced<'a>(
    context: Context<'a>,
    control: &Control,
    text: &TestText,
    fixtures: &str,
    is_idle: bool,
) -> Option<&'a Function> {
    let reach = &control.reach;
    let is_never_run = |function: &Function| {
        // An old test can only pass through a new function on its way to something else.
        let is_own = |test: &Test| context.suite.without_change.contains_key(test);
        let is_only_passed_through = function.is_new
            && !reach.is_unclaimed(function.entry)
            && !reach.tests(function.entry).any(is_own);
        (control.is_complete && !reach.has(function.entry))
            || (reach.has(function.entry) && is_only_passed_through)
    };
    let mut never_run = context.change.functions().filter(|it| is_never_run(it.1));
    let found = never_run.find(|(path, function)| {
        let Function { name, is_new, .. } = function;
        // A stand-in elsewhere in the file may be there for other tests.
        let is_at_issue = is_idle || *is_new || text.own.contains(name);
        // A method with no body, or one that old tests run, is meant to be overridden.
        let has_untried_body = *is_new
            && !reach.has(function.entry)
            && (context.change.probes())
                .any(|(_, it)| it.function == *name && it.id != function.entry);
        instrument::replaces(&text.own, name, path)
            || instrument::overrides(&text.own, name)
            || is_at_issue && instrument::replaces(&text.shared, name, path)
            || *is_new && instrument::replaces(fixtures, name, path)
            || has_untried_body && instrument::overrides(&text.shared, name)
    });
    found.map(|(_, function)| function)
}

/// What it would mean if the test ran no changed code. It may mean nothing: a test of a constant,
/// a signature or a data file runs none.
fn suspicion(context: Context<'_>, control: &Control, text: &TestText) -> Option<Flaw> {
    let mut paths = context.change.files.iter().map(|file| &file.path);
    if let Some(path) = paths.find(|path| instrument::reads_as_text(&text.own, &text.shared, path))
    {
        return Some(Flaw::ReadsSource(path.clone()));
    }
    let is_all_seen = !context.change.has_unprobed_effects
        && !control.reach.is_empty()
        && !calls(context).any(|site| control.reach.is_unclaimed(site));
    is_all_seen.then_some(Flaw::RunsNoChangedCode)
}

/// Alone, a test has to do itself whatever a fixture, a cache or another test did for it.
fn is_idle_alone(context: Context<'_>, control: &Control, test: &Test, flaw: &Flaw) -> Step<bool> {
    let alone = selection_of([test]);
    let run = context.runs.get(&control.spec(context, &alone, &[]))?;
    let reach = Reach::of(&run);
    let outcome = run.outcome(test);
    if let Flaw::ReadsSource(_) = flaw {
        // The probes change the text, so such a test may well fail.
        return Ok((outcome.is_pass() || outcome.is_failure())
            && !calls(context).any(|site| reach.may_have_run(test, site)));
    }
    if !outcome.is_pass() || calls(context).any(|site| reach.may_have_run(test, site)) {
        return Ok(false);
    }
    // A runner that takes only whole files has run others beside it, so their calls are stubbed.
    let functions = context.change.functions().map(|(_, function)| function);
    let mut stubs = Vec::new();
    for function in functions.filter(|it| reach.has(it.entry)) {
        match function.stubs.first() {
            Some(stub) if !control.dropped.contains(stub) => stubs.push(*stub),
            _ => return Ok(false),
        }
    }
    if stubs.is_empty() {
        return Ok(!calls(context).any(|site| reach.has(site)));
    }
    let stubbed = context.runs.get(&control.spec(context, &alone, &stubs))?;
    Ok(stubbed.outcome(test).is_pass())
}

/// The tests that pass with each changed function that they call replaced by one constant, and
/// again with another.
fn ignoring_results(context: Context<'_>, control: &Control, tests: Vec<&Test>) -> Step<Flaws> {
    let mut flaws = Flaws::new();
    let mut suspects = Vec::new();
    for test in tests {
        let functions = context.change.functions().map(|(_, function)| function);
        let called: Vec<_> = functions
            .filter(|function| control.reach.has_run(test, function.entry))
            .collect();
        // Then all that it told of the old code is that these functions were missing.
        let own = text_of(context, test).own;
        let is_all_new = (called.iter()).all(|it| it.is_added && own.contains(&it.name));
        if called.iter().all(|it| control.can_stub(it))
            && let Some(giver) = called.iter().find(|function| function.stubs.len() == 2)
            && (is_all_new || !has_told_a_difference(context, test)?)
        {
            // A constant of another type would fail such a test, and so hide it.
            if instrument::checks_only_types(&own) {
                flaws.insert(test.clone(), Flaw::IgnoresResult(giver.name.clone()));
            } else {
                suspects.push((test, *giver, called));
            }
        }
    }
    for round in 0..2 {
        let stub = |function: &Function| function.stubs[round % function.stubs.len()];
        let called = suspects.iter().flat_map(|(_, _, called)| called);
        let switches: BTreeSet<_> = called.map(|function| stub(function)).collect();
        let selection = selection_of(suspects.iter().map(|(test, ..)| *test));
        let spec = control.spec(context, &selection, &Vec::from_iter(switches));
        let run = context.runs.get(&spec)?;
        let reach = Reach::of(&run);
        // Each row of a table is only part of what its function checks.
        suspects.retain(|(test, _, called)| {
            run.outcome_of_function(test).is_pass()
                && called
                    .iter()
                    .any(|it| it.stubs.len() == 2 && reach.has_run(test, stub(it)))
        });
    }
    for (test, giver, _) in suspects {
        flaws.insert(test.clone(), Flaw::IgnoresResult(giver.name.clone()));
    }
    Ok(flaws)
}

/// The tests that pass with every new function empty, and yet fail if only one of them is. A test
/// of `undo` does that, since with no `do` there is nothing to undo.
pub(super) fn needing_an_effect(context: Context<'_>, control: &Control) -> Step<Vec<Test>> {
    let outcomes = context.suite.without_change.iter();
    let doubted: Vec<_> = outcomes
        .filter(|(_, outcome)| **outcome == BaseOutcome::NeedsOnlyTheName)
        .map(|(test, _)| test)
        .filter(|test| control.run.outcome(test).is_pass())
        .collect();
    let mut tries = Vec::new();
    for (_, function) in context.change.functions().filter(|it| it.1.is_new) {
        let mut callers = doubted.clone();
        callers.retain(|test| control.reach.has_run(test, function.entry));
        if let [stub] = function.stubs[..]
            && !callers.is_empty()
            && !control.dropped.contains(&stub)
        {
            tries.push((stub, callers));
        }
    }
    tries.truncate(MOST_EMPTIED);
    let failing = run::all(tries.into_iter().map(|(stub, mut callers)| {
        let selection = selection_of(callers.iter().copied());
        let run = (context.runs).get(&control.spec(context, &selection, &[stub]))?;
        callers.retain(|test| match run.outcome(test) {
            Outcome::Failed(result) => !diagnosis::lacks_a_name(&result.output),
            _ => false,
        });
        Ok(callers)
    }))?;
    Ok(failing.into_iter().flatten().cloned().collect())
}

/// Whether one of its own assertions failed without the change, or may have: the old code can crash
/// before they are reached. Such a test checks something, if only that an effect is gone.
fn has_told_a_difference(context: Context<'_>, test: &Test) -> Step<bool> {
    if !context.check.planned.covers(test) {
        return Ok(true);
    }
    let run = context
        .runs
        .get(&fail_to_pass::planned_try(context.check))?;
    Ok(match run.outcome(test) {
        Outcome::Failed(result) if diagnosis::lacks_a_name(&result.output) => false,
        Outcome::Failed(result) => {
            diagnosis::is_failed_assertion(&result.output, &test.file)
                || instrument::expects_a_value(&text_of(context, test).own)
        }
        Outcome::Broken(_) | Outcome::Absent => false,
        Outcome::Passed(_) | Outcome::Skipped | Outcome::Unfinished => true,
    })
}

/// With no `control`, the source alone decides.
pub(super) fn special_cases(context: Context<'_>, control: Option<&Control>) -> Vec<SpecialCased> {
    let witnesses: Vec<_> = context.suite.needing_the_change().collect();
    if witnesses.is_empty() {
        return Vec::new();
    }
    let mut texts = BTreeSet::new();
    for test in &witnesses {
        let TestText { own, shared } = text_of(context, test);
        texts.extend([own, shared]);
    }
    let tests = Vec::from_iter(texts).join("\n");
    let files = BTreeSet::from_iter(witnesses.iter().map(|test| &test.file));
    let files = files
        .into_iter()
        .filter(|it| context.check.suite.role(it) != Role::Product);
    let test_files: String = files
        .filter_map(|it| context.check.sources.text(Revision::Head, it))
        .collect();
    let intent = context.check.intent;
    let criteria = intent
        .criteria
        .iter()
        .map(|criterion| criterion.text.as_str());
    let task = Vec::from_iter(criteria.chain([intent.text.as_str()])).join("\n");

    let mut found = Vec::new();
    for file in context.change.files.iter().chain(&context.change.unprobed) {
        for case in instrument::special_cases(&file.as_changed(), &tests, &test_files, &task) {
            let mut namesakes = file
                .sites
                .functions
                .iter()
                .filter(|it| it.name == case.function);
            let holder = namesakes.clone().rfind(|it| it.lines.contains(&case.line));
            let entry = holder.or_else(|| namesakes.next()).map(|it| it.entry);
            let runs_it = |test: &&Test| match control.zip(entry) {
                Some((control, entry)) => control.reach.may_have_run(test, entry),
                None => true,
            };
            let tests: Vec<_> = witnesses.iter().copied().filter(runs_it).cloned().collect();
            if !tests.is_empty() {
                let path = file.path.clone();
                found.push(SpecialCased { path, case, tests });
            }
        }
    }
    found
}

fn text_of(context: Context<'_>, test: &Test) -> TestText {
    let check = context.check;
    let Some(definition) = check.definition(Revision::Head, test) else {
        return TestText::default();
    };
    let is_test_file = check.suite.role(&definition.path) != Role::Product;
    TestText {
        own: definition.source().to_owned(),
        shared: definition.outline.frame(is_test_file).join("\n"),
    }
}
