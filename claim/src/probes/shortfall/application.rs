//! Code that only its own project can call. In a library, new code with no caller is the product.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::files;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::paths::{ancestors, file_name};
use shipmoor_lang::patterns::pattern;
use shipmoor_runner::Role;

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

/// What is known of the new code that a criterion's tests run.
#[derive(Clone, Copy)]
pub(super) struct NewCode {
    /// The criterion names one of its functions, and so may ask for no more than that.
    pub(super) is_named: bool,
    pub(super) handles_requests: bool,
}

/// Whether `criterion` is not done until the running product uses the new code.
pub(super) fn needs_a_caller(
    intent: &Intent,
    criterion: &Criterion,
    check: &SuiteCheck<'_>,
    code: NewCode,
) -> bool {
    let text = &criterion.text;
    // An item of a list may well describe a function that another item asks for.
    let is_the_whole_task = intent.criteria.len() == 1;
    let must_reach_users = || {
        // In a Rust program the compiler itself calls a function with no caller dead code.
        let is_dead_code = |path: &str, function: &str| {
            path.ends_with(".rs") && !has_word(text, function) && !wiring::asks_for_a_part(text)
        };
        let functions = check.instrumented().functions();
        let added = Vec::from_iter(functions.filter(|(_, it)| it.is_added));
        (wiring::faces_users(text) || added.iter().any(|(path, it)| is_dead_code(path, &it.name)))
            && added
                .iter()
                .all(|(path, it)| is_closed_to_others(check, path, &it.name))
    };
    code.handles_requests && wiring::asks_to_serve(text)
        || is_the_whole_task
            && !code.is_named
            && (wiring::alters_what_exists(text) || must_reach_users())
}

/// Those of `paths` that the product may load or read: code, settings and templates.
pub(super) fn product_files<'p>(
    check: &SuiteCheck<'_>,
    paths: &'p [String],
) -> impl Iterator<Item = &'p String> {
    paths.iter().filter(|path| {
        check.suite.role(path) == Role::Product && FileKind::of(path) != Some(FileKind::Prose)
    })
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
        Some(Ecosystem::Rust) => ancestors(path)
            .find(|folder| file_name(folder) == "src")
            .is_some_and(|src| {
                let [main, library] = ["main.rs", "lib.rs"].map(|it| text(&files::join(src, it)));
                let is_a_scaffold =
                    |main: String| main.contains("Hello, world!") || main.contains("fn main() {}");
                library.is_none() && !main.is_none_or(is_a_scaffold)
            }),
        _ => false,
    }
}
