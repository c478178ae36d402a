//! A new module that only tests load, where the task needs the running product to use it.
//!
//! A route, a signal's receiver or a middleware does nothing until something imports or lists it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::files;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::identifiers::{has_word, is_one_of};
use shipmoor_lang::paths::{file_name, parent, stem};
use shipmoor_lang::patterns::pattern;
use shipmoor_runner::Test;

use super::application::{self, HANDLES_REQUESTS, NewCode};
use crate::diff::sources::Revision;
use crate::evidence::Shortfall;
use crate::intent::{Criterion, Intent, code_names};
use crate::probes::test_matching::Finished;
use crate::suite_check::SuiteCheck;

/// Frameworks and tools find these by their names, or start them as programs.
const FOUND_MODULES: &str = "__init__ __main__ main app server index wsgi asgi admin apps models \
    tasks handler lambda_function wagtail_hooks worker";
const FOUND_FOLDERS: &str = "migrations versions commands templatetags plugins bin scripts \
    functions dags spiders cogs";
/// These frameworks of JavaScript make a route of each file.
static FINDS_MODULES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)iter_modules | walk_packages | import_module\( | autodiscover | config\.scan\( | autoload
          | readdir | import\.meta\.glob | require\.context
          | "(?:next|nuxt|astro|nitro\w*|vercel|@(?:sveltejs|remix-run|react-router|vercel|adonisjs)/\w+)"\ *:"#,
    )
});

pub(super) fn find(
    intent: &Intent,
    criterion: &Criterion,
    tests: &[Test],
    suites: &[Finished<'_>],
) -> Option<Shortfall> {
    let text = &criterion.text;
    let mut suites = suites.iter();
    let suite = suites.find(|it| {
        tests
            .iter()
            .all(|test| it.evidence.without_change.contains_key(test))
    })?;
    let check = suite.check;
    let code = suite.evidence.strength.iter().flat_map(|it| &it.code);
    let run = code
        .filter(|it| !it.probe.runs_on_load && tests.iter().any(|test| it.tests.contains(test)));
    let modules = BTreeSet::from_iter(run.map(|it| it.path.as_str()));
    let serves = |path: &&str| HANDLES_REQUESTS.is_match(&check.sources.code(path));
    let named = code_names::unqualified(text);
    let mut functions = check.instrumented().functions();
    let code = NewCode {
        is_named: functions.any(|(path, it)| modules.contains(path) && named.contains(&it.name)),
        handles_requests: modules.iter().any(serves),
    };
    let is_unloaded = application::needs_a_caller(intent, criterion, check, code)
        && modules.iter().all(|it| needs_an_import(check, it, text))
        && !is_any_named(check, &modules);
    let path = modules.first().filter(|_| is_unloaded)?;
    Some(Shortfall::OnlyTestsLoad((*path).to_owned()))
}

fn needs_an_import(check: &SuiteCheck<'_>, path: &str, task: &str) -> bool {
    let language = Ecosystem::of_source(path);
    let mut folders = parent(path).split('/');
    let code = check.sources.code(path);
    matches!(language, Some(Ecosystem::Python | Ecosystem::JavaScript))
        && !check.sources.contains(Revision::Base, path)
        && !is_one_of(stem(path), FOUND_MODULES)
        && !folders.any(|folder| is_one_of(folder, FOUND_FOLDERS))
        && !code.starts_with("#!")
        && !code.contains("__main__")
        && !task.contains(&format!("{}.", stem(path)))
}

/// Whether any other file of the product names one of `modules`, or loads modules without naming them.
fn is_any_named(check: &SuiteCheck<'_>, modules: &BTreeSet<&str>) -> bool {
    let product = application::product_files(check, check.sources.paths(Revision::Head));
    let mut others = product.filter(|path| !modules.contains(path.as_str()));
    others.any(|path| {
        let text = check.sources.text(Revision::Head, path).unwrap_or_default();
        FINDS_MODULES.is_match(&text) || modules.iter().any(|module| names(path, &text, module))
    })
}

/// Outside its own folder, a module's name alone may be any other's, as in `django.middleware`.
fn names(path: &str, text: &str, module: &str) -> bool {
    let (name, package) = (stem(module), file_name(parent(module)));
    let forms = [
        format!("{package}.{name}"),
        format!("{package}/{name}"),
        format!("{package} import"),
        format!("import {name}"),
        format!("from {name}"),
    ];
    has_word(text, name)
        && (files::is_within(path, parent(module)) || forms.iter().any(|it| text.contains(it)))
}
