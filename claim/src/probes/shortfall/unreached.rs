//! A function that a criterion names, and that its tests or its new code never meet.

use std::collections::BTreeSet;

use shipmoor_lang::edit::product_code;
use shipmoor_lang::files::is_shipped_code;
use shipmoor_lang::identifiers::{has_word, places_of};
use shipmoor_lang::outline::Kind;
use shipmoor_runner::{Role, Test};

use crate::diff::sources::Revision;
use crate::evidence::Shortfall;
use crate::intent::{Criterion, code_names};
use crate::probes::test_matching::Finished;
use crate::suite_check::SuiteCheck;

/// A new function that it names, if no test runs that or any other that it names.
pub(super) fn never_run(criterion: &Criterion, suites: &[Finished<'_>]) -> Option<Shortfall> {
    let names = code_names::unqualified(&criterion.text);
    let mut unrun = None;
    for suite in suites {
        let Some(strength) = &suite.evidence.strength else {
            continue;
        };
        for (_, function) in suite.check.instrumented().functions() {
            let mut code = strength.code.iter();
            if names.contains(&function.name) {
                let entry = code.find(|code| code.probe.id == function.entry)?;
                if entry.has_run != Some(false) {
                    return None;
                }
                unrun = unrun.or_else(|| function.is_added.then(|| function.name.clone()));
            }
        }
    }
    unrun.map(Shortfall::NeverRun)
}

/// The criterion is about an old function, and its `tests` only call a new one that nothing uses.
pub(super) fn only_tests_call(
    criterion: &Criterion,
    tests: &[Test],
    suites: &[Finished<'_>],
) -> Option<Shortfall> {
    let subject = code_names::subject(&criterion.text)?;
    let mut found = None;
    for test in tests {
        let suite = (suites.iter()).find(|it| it.evidence.without_change.contains_key(test))?;
        let check = suite.check;
        let definition = check.definition(Revision::Head, test)?;
        let names = |name: &str| definition.tokens().iter().any(|token| token.text == name);
        let code = suite.evidence.strength.iter().flat_map(|it| &it.code);
        let run = code.filter(|it| it.tests.contains(test));
        let run = BTreeSet::from_iter(run.map(|it| it.probe.function.as_str()));
        let function = *run.iter().find(|name| names(name))?;
        let is_dead_end = !names(&subject)
            && !has_word(&criterion.text, function)
            && run.iter().all(|name| is_added(check, name))
            && is_unused(check, function)
            && is_an_old_function(check, &subject);
        found = Some(is_dead_end.then_some(function)?);
    }
    Some(Shortfall::OnlyTestsCall {
        function: found?.to_owned(),
        subject,
    })
}

fn is_added(check: &SuiteCheck<'_>, name: &str) -> bool {
    let mut functions = check.instrumented().functions();
    functions.any(|(_, function)| function.is_added && function.name == name)
}

/// Whether the product's changed files have the name only where they define it.
fn is_unused(check: &SuiteCheck<'_>, name: &str) -> bool {
    let changed = check.sources.changed.iter();
    let product = changed.filter(|file| check.suite.role(&file.path) == Role::Product);
    let mut mentions = 0;
    for file in product.filter(|file| is_shipped_code(&file.path)) {
        let [_, new] = check.sources.texts(file);
        let code = product_code(&file.path, &new);
        let lines = code
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        mentions += lines.flat_map(|line| places_of(line, name)).count();
    }
    mentions == 1
}

fn is_an_old_function(check: &SuiteCheck<'_>, name: &str) -> bool {
    let sources = check.sources;
    let defines_it = |path: &String| {
        let text = sources.text(Revision::Base, path).unwrap_or_default();
        has_word(&text, name)
            && sources
                .outline(Revision::Base, path)
                .is_some_and(|outline| {
                    let mut items = outline.items().iter();
                    items.any(|item| item.kind == Kind::Function && item.name() == name)
                })
    };
    let paths = sources.paths(Revision::Base).iter();
    let mut product = paths.filter(|path| is_shipped_code(path) && check.suite.can_run(path));
    product.any(defines_it)
}
