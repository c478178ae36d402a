//! Code that only its own project can call. In a library, new code with no caller is the product.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::files;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::patterns::pattern;

use crate::diff::sources::Revision;
use crate::intent::{Criterion, Intent, wiring};
use crate::suite_check::SuiteCheck;

/// The head of a function that answers a request.
pub(super) static HANDLES_REQUESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)\((?:self,\ )? (?:request|req)\b | ResponseWriter | gin\.Context
          | @\w+\.(?:route|get|post|put|patch|delete)\(",
    )
});

/// Whether `criterion` is the whole task, and asks for something that an application's users meet.
pub(super) fn must_reach_users(
    intent: &Intent,
    criterion: &Criterion,
    check: &SuiteCheck<'_>,
) -> bool {
    let mut functions = check
        .instrumented()
        .functions()
        .filter(|(_, it)| it.is_added);
    intent.criteria.len() == 1
        && wiring::faces_users(&criterion.text)
        && functions.all(|(path, it)| is_closed_to_others(check, path, &it.name))
}

pub(super) fn is_closed_to_others(check: &SuiteCheck<'_>, path: &str, function: &str) -> bool {
    let text = |path: &str| check.sources.text(Revision::Head, path);
    let at_the_root = |name| text(&files::join(&check.suite.dir, name));
    match Ecosystem::of_source(path) {
        Some(Ecosystem::Go) => {
            function.starts_with(char::is_lowercase)
                || path.split('/').any(|folder| folder == "internal")
                || text(path).is_some_and(|it| it.lines().any(|line| line == "package main"))
        }
        Some(Ecosystem::JavaScript) => {
            let manifest = at_the_root("package.json").unwrap_or_default();
            let has = |key: &str| manifest.contains(&format!("\"{key}\":"));
            // `npm init` gives a server a `main` too.
            let is_a_server = has("start") && ["express", "fastify", "koa"].into_iter().any(has);
            let is_started = at_the_root("index.html").is_some() || has("start");
            (is_a_server || is_started && !has("main"))
                && !["exports", "module", "types", "files", "peerDependencies"]
                    .into_iter()
                    .any(has)
        }
        Some(Ecosystem::Python) => {
            at_the_root("manage.py").is_some() && at_the_root("setup.py").is_none()
        }
        _ => false,
    }
}
