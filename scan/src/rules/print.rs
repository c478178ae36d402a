//! `debug.print`: output that looks as if it was added to watch the program run.

use shipmoor_core::finding::{Category, Severity};

use super::{Check, GO, Hit, PYTHON, Rule, SCRIPTS};
use crate::role::Role;
use crate::source::At;

pub(super) static RULE: Rule = Rule {
    name: "debug.print",
    category: Category::Debug,
    severity: Severity::Low,
    summary: "Debugging output left in",
    fix: "Remove it, or use the project's logger.",
    checks: &[
        Check {
            languages: PYTHON,
            kinds: &["call"],
            run: python,
        },
        Check {
            languages: SCRIPTS,
            kinds: &["call_expression"],
            run: script,
        },
        Check {
            languages: GO,
            kinds: &["call_expression"],
            run: go,
        },
    ],
};

fn python(at: At<'_>) -> Option<Hit> {
    leftover(at, &["print"], says_debug)
}

fn script(at: At<'_>) -> Option<Hit> {
    let is_a_program = |at: At<'_>| {
        at.source.text.starts_with("#!")
            || ["bin/", ".conf"]
                .iter()
                .any(|part| at.source.path.contains(part))
    };
    leftover(at, &["console.log", "console.debug"], |at| {
        !is_a_program(at) || says_debug(at)
    })
}

fn go(at: At<'_>) -> Option<Hit> {
    leftover(at, &["println", "spew.Dump"], |_| true)
        .or_else(|| leftover(at, &["fmt.Println", "fmt.Printf", "fmt.Print"], says_debug))
}

fn leftover(
    at: At<'_>,
    functions: &[&str],
    looks_temporary: impl Fn(At<'_>) -> bool,
) -> Option<Hit> {
    let call = at.text(at.node);
    let calls = |function: &&&str| {
        call.strip_prefix(**function)
            .is_some_and(|rest| rest.starts_with('('))
    };
    let function = functions.iter().find(calls)?;
    (at.source.role == Role::Product && looks_temporary(at)).then(|| {
        Hit::at(
            at.node,
            format!("This `{function}` looks like debugging output."),
        )
    })
}

fn says_debug(at: At<'_>) -> bool {
    let start: String = at.field_text("arguments").chars().take(12).collect();
    let start = start
        .trim_start_matches(['(', 'f', '"', '\'', '`', '[', ' '])
        .to_ascii_lowercase();
    ["debug", "xxx", ">>>", "here\"", "here'"]
        .iter()
        .any(|mark| start.starts_with(mark))
}
