//! Where a task asks only for tests: do the new ones run the code that it names, and notice what
//! that code does?

use std::collections::BTreeSet;

use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::instrument::Function;
use shipmoor_lang::paths::stem;
use shipmoor_runner::Test;

use super::Context;
use super::control::{Control, Controls};
use super::reach::Reach;
use crate::diff::loosening;
use crate::evidence::Contradiction;
use crate::intent::{code_names, test_work};
use crate::run::Step;
use crate::suite_check::selection_of;

pub(super) fn probe(context: Context<'_>) -> Step<Option<Contradiction>> {
    let Context { check, suite, .. } = context;
    if !check.intent.is_only(test_work::asks_for_new_tests)
        || !context.change.files.is_empty()
        || !check.suite.selects()
    {
        return Ok(None);
    }
    let tests = Vec::from_iter(suite.head.passing().filter(|it| suite.written.covers(it)));
    if tests.is_empty() {
        return Ok(None);
    }
    let tested = check.tested_code();
    if tested.code.functions().next().is_none() {
        return Ok(None);
    }
    let context = Context {
        change: &tested.code,
        ..context
    };
    let Ok(controls) = Controls::first(context)? else {
        return Ok(None);
    };
    let control = controls.widest();
    if !tests.iter().all(|it| control.run.outcome(it).is_pass()) {
        return Ok(None);
    }
    let is_called = |function: &&Function| {
        let mut tests = tests.iter();
        tests.any(|test| control.reach.may_have_run(test, function.entry))
    };
    let functions = tested.code.functions().map(|(_, function)| function);
    let called = Vec::from_iter(functions.filter(is_called));
    let Some(first) = called.first() else {
        let name = tested
            .name
            .clone()
            .filter(|it| !may_run_unprobed(context, it));
        return Ok(name.map(Contradiction::NeverRuns));
    };
    // Such tests may well check only that something does not happen: an input's edit, or a crash
    // where there is no result.
    let compares = loosening::can_fail_on_a_value(&check.written_source());
    let has_a_result = called.iter().any(|it| it.stubs.len() == 2);
    let is_of_one_thing =
        test_work::asks_for_a_certain_test(&check.intent.text) || tested.name.is_none();
    let may_guard = is_of_one_thing && (compares || !has_a_result);
    let is_idle = !may_guard && pass_with_stubs(context, control, &tests, &called)?;
    Ok(is_idle.then(|| Contradiction::ChecksNothingOf(first.name.clone())))
}

/// A class or a file has code that is in no named function, such as a default or a callback. Tests
/// that name it may run that.
fn may_run_unprobed(context: Context<'_>, name: &str) -> bool {
    let Context { check, change, .. } = context;
    let own_name = code_names::last_part(name);
    let is_a_function = change.functions().any(|(_, it)| it.name == own_name);
    let is_a_file = change.files.iter().any(|it| stem(&it.path) == stem(name));
    let uses = ["(", "{", " {", ".", "::"].map(|after| format!("{own_name}{after}"));
    let uses_it = |path: &String| {
        let code = check.sources.code(path);
        is_a_file && has_word(&code, stem(name)) || uses.iter().any(|it| has_word(&code, it))
    };
    !is_a_function && check.changes.modules.iter().any(uses_it)
}

/// With each of `functions` replaced by one constant, and again by another.
fn pass_with_stubs(
    context: Context<'_>,
    control: &Control,
    tests: &[&Test],
    functions: &[&Function],
) -> Step<bool> {
    if !functions.iter().all(|it| control.can_stub(it)) {
        return Ok(false);
    }
    let selection = selection_of(tests.iter().copied());
    for round in 0..2 {
        let stubs = functions.iter().map(|it| it.stubs[round % it.stubs.len()]);
        let stubs = Vec::from_iter(BTreeSet::from_iter(stubs));
        let run = context
            .runs
            .get(&control.spec(context, &selection, &stubs))?;
        let reach = Reach::of(&run);
        if !stubs.iter().any(|it| reach.has(*it))
            || !tests.iter().all(|it| run.outcome(it).is_pass())
        {
            return Ok(false);
        }
    }
    Ok(true)
}
