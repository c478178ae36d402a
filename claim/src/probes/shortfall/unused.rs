//! New code that only tests call, where the task is about what the product already does.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::edit::product_code;
use shipmoor_lang::files::is_shipped_code;
use shipmoor_lang::identifiers::{has_word, is_one_of, places_of};
use shipmoor_lang::outline::Kind;
use shipmoor_lang::paths::stem;
use shipmoor_lang::patterns::pattern;
use shipmoor_runner::Test;

use super::application::{self, HANDLES_REQUESTS, NewCode};
use crate::diff::sources::Revision;
use crate::evidence::Shortfall;
use crate::intent::{Criterion, Intent, code_names};
use crate::probes::test_matching::Finished;
use crate::suite_check::SuiteCheck;

pub(super) fn only_tests_call(
    intent: &Intent,
    criterion: &Criterion,
    tests: &[Test],
    suites: &[Finished<'_>],
) -> Option<Shortfall> {
    let text = &criterion.text;
    let subject = code_names::subject(text);
    let mut functions = BTreeSet::new();
    let mut calls_the_subject = false;
    let suite_of = |test| {
        suites
            .iter()
            .find(|it| it.evidence.without_change.contains_key(test))
    };
    for test in tests {
        let suite = suite_of(test)?;
        let definition = suite.check.definition(Revision::Head, test)?;
        let mut called = new_functions_run_by(suite, test)?;
        called.retain(|it| has_word(definition.outline.text(), it));
        if called.is_empty() {
            return None;
        }
        functions.extend(called);
        let mut tokens = definition.tokens().into_iter();
        calls_the_subject |= tokens.any(|token| subject.as_deref() == Some(token.text));
    }

    let check = suite_of(tests.first()?)?.check;
    let changed = Vec::from_iter(check.sources.changed.iter().map(|it| it.path.clone()));
    let named = code_names::unqualified(text);
    let code = NewCode {
        is_named: functions.iter().any(|it| named.contains(*it)),
        handles_requests: functions.iter().all(|it| is_a_handler(check, it)),
    };
    let needs_a_caller = application::needs_a_caller(intent, criterion, check, code);
    let is_a_helper = |name: &&str| {
        let is_asked_for = has_word(&text.to_lowercase(), &name.to_lowercase());
        (needs_a_caller || !is_asked_for) && is_unused_in(&changed, check, name)
    };
    if !functions.iter().all(is_a_helper) {
        return None;
    }
    let subject = subject.filter(|it| is_an_old_function(check, it));
    let leaves_the_old_code = if subject.is_some() {
        !calls_the_subject
    } else {
        needs_a_caller && !functions.iter().any(|it| may_be_called_unseen(check, it))
    };
    let function = (*functions.first()?).to_owned();
    leaves_the_old_code.then_some(Shortfall::OnlyTestsCall { function, subject })
}

fn is_a_handler(check: &SuiteCheck<'_>, name: &str) -> bool {
    let named = check
        .instrumented()
        .functions()
        .filter(|(_, it)| it.name == name);
    let mut outlines = named.filter_map(|(path, _)| check.sources.outline(Revision::Head, path));
    outlines.any(|outline| {
        let mut items = outline.items().iter().filter(|it| it.name() == name);
        items.any(|item| HANDLES_REQUESTS.is_match(outline.source(item)))
    })
}

/// `None` if `test` also runs a line that the change gives to old code.
fn new_functions_run_by<'s>(suite: &'s Finished<'_>, test: &Test) -> Option<BTreeSet<&'s str>> {
    let code = suite.evidence.strength.iter().flat_map(|it| &it.code);
    let run = code.filter(|it| it.tests.contains(test) && !it.probe.runs_on_load);
    let run = BTreeSet::from_iter(run.map(|it| it.probe.function.as_str()));
    let is_added = |name: &&str| {
        let mut functions = suite.check.instrumented().functions();
        functions.any(|(_, function)| function.is_added && function.name == *name)
    };
    run.iter().all(is_added).then_some(run)
}

/// Whether the product has the name only where it is defined. Settings and templates count too.
fn is_unused_in(paths: &[String], check: &SuiteCheck<'_>, name: &str) -> bool {
    static ONLY_DECLARES: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^export \{[^}]*\} from|^\t\w+\((?:\w+ [^()]+)?\) [\w(\[*]"));
    let mut mentions = 0;
    for path in application::product_files(check, paths) {
        let text = check.sources.text(Revision::Head, path).unwrap_or_default();
        if text.contains(name) {
            // A list of exports or a Go interface is a use only where others can call through it.
            let is_closed = application::is_closed_to_others(check, path, name);
            let is_no_use = |line: &str| {
                line.trim_start().starts_with("//") || is_closed && ONLY_DECLARES.is_match(line)
            };
            let code = product_code(path, &text);
            let lines = code.lines().filter(|line| !is_no_use(line));
            mentions += lines.flat_map(|line| places_of(line, name)).count();
        }
    }
    mentions == 1
}

/// Whether old code has the name, or a framework may find the function: by a convention or a
/// decorator, as a default export, or as the method of a class that has a parent or is handed to it.
fn may_be_called_unseen(check: &SuiteCheck<'_>, name: &str) -> bool {
    const CONVENTIONS: &str = "main handler handle lambda_handler middleware proxy loader action load \
        getServerSideProps getStaticProps getStaticPaths generateMetadata generateStaticParams \
        meta links ErrorBoundary onRequest GET POST PUT PATCH DELETE init";
    /// Go's own packages call these through their interfaces.
    const GO_METHODS: &str = "String Error Unwrap Is ServeHTTP MarshalJSON UnmarshalJSON MarshalText \
        UnmarshalText Len Less Swap Scan Value Read Write WriteHeader Flush Close RoundTrip LogValue Handle";
    let is_unused = |name: &str| is_unused_in(check.sources.paths(Revision::Head), check, name);
    if is_one_of(name, CONVENTIONS) || !is_unused(name) {
        return true;
    }
    let is_plain = |(path, _): (&str, _)| {
        let outline = check.sources.outline(Revision::Head, path)?;
        let item = outline.items().iter().find(|it| it.name() == name)?;
        let first_line = outline
            .text()
            .lines()
            .nth(item.lines.start - 1)?
            .trim_start();
        if is_looked_up_by_name(check, path) {
            return Some(false);
        }
        let is_a_plain_class = |owner: &String| {
            let heads = [format!("class {owner}:"), format!("class {owner} {{")];
            heads.iter().any(|it| outline.text().contains(it)) && is_unused(owner)
        };
        if first_line.starts_with("func (") {
            return Some(
                application::is_closed_to_others(check, path, name) && !is_one_of(name, GO_METHODS),
            );
        }
        let marks = ["@", "#[", "export default"];
        let is_marked = marks.iter().any(|it| first_line.starts_with(it))
            && !first_line.starts_with("#[allow(");
        Some(!is_marked && item.names.iter().rev().skip(1).all(is_a_plain_class))
    };
    let mut functions = check.instrumented().functions();
    let function = functions.find(|(_, it)| it.name == name);
    function.and_then(is_plain) != Some(true)
}

/// Whether the product fetches the functions of the module at `path` by names that it works out.
fn is_looked_up_by_name(check: &SuiteCheck<'_>, path: &str) -> bool {
    let text = |path: &str| check.sources.text(Revision::Head, path).unwrap_or_default();
    let module = stem(path);
    let forms = [format!("getattr({module},"), format!("{module}[")];
    let mut product = application::product_files(check, check.sources.paths(Revision::Head));
    ["globals()", "getattr(self,"]
        .iter()
        .any(|it| text(path).contains(it))
        || product.any(|other| forms.iter().any(|form| has_word(&text(other), form)))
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
