//! Tests for `go test`, with the standard library alone.

use shipmoor_core::files;
use shipmoor_lang::paths::{parent, stem};

use super::{Go, imports, package, returns_error};
use crate::language::Language;
use crate::outcome::End;
use crate::script::Script;
use crate::sources::Sources;
use crate::syntax::split;
use crate::test_case::{Check, TestCase, TestFile, free_path};
use crate::types::Type;
use crate::value::{Value, to_json};

pub(super) fn write(sources: &Sources<'_>, cases: &[TestCase<'_>]) -> Option<TestFile> {
    let module = &cases.first()?.function.module;
    let mut names = Vec::new();
    let mut tests = String::new();
    for case in cases {
        if let Some(body) = body(case) {
            let body = body.join("\n").replace('\n', "\n\t");
            tests += &format!("\nfunc {}(t *testing.T) {{\n\t{body}\n}}\n", case.name);
            names.push(case.name.clone());
        }
    }
    let path = free_path(sources, |word| {
        files::join(
            parent(&module.path),
            &format!("{}_{word}_test.go", stem(&module.path)),
        )
    });
    let text = format!(
        "package {}\n\n{}\n{tests}",
        package(module),
        imports(&tests)
    );
    (!names.is_empty()).then_some(TestFile { path, text, names })
}

fn body(case: &TestCase<'_>) -> Option<Vec<String>> {
    let check_error = |action: &str| format!("if err != nil {{\n\t{action}\n}}");
    let setup = case
        .script
        .setup
        .iter()
        .map(|line| match line.starts_with("if err != nil") {
            true => check_error("t.Fatal(err)"),
            false => line.clone(),
        });
    let mut lines: Vec<_> = setup.collect();
    let call = &case.script.call;
    let returns = &case.function.definition.returns;
    let has_error = returns_error(case.function);
    let all = split(returns.strip_prefix('(').unwrap_or(returns), ',').len();
    let count = all - usize::from(has_error);
    match (&case.check, &case.outcome.end) {
        (_, End::Unknown) | (Check::Printed, _) => return None,
        (_, End::Raised(error)) if error.kind == "panic" => {
            let check = "if recover() == nil {\n\t\tt.Error(\"want a panic\")\n\t}";
            lines.push(format!("defer func() {{\n\t{check}\n}}()"));
            lines.push(call.clone());
        }
        (_, End::Raised(_)) => lines.push(format!(
            "if {}err := {call}; err == nil {{\n\tt.Error(\"want an error\")\n}}",
            "_, ".repeat(count)
        )),
        (Check::End, End::Returned(_)) if count == 0 && has_error => {
            lines.push(format!(
                "if err := {call}; err != nil {{\n\tt.Fatal(err)\n}}"
            ));
        }
        (Check::End, End::Returned(_)) if count == 0 => lines.push(call.clone()),
        (Check::End, End::Returned(value)) => {
            let results: Vec<_> = (1..=count)
                .map(|number| {
                    if count == 1 {
                        "got".to_owned()
                    } else {
                        format!("got{number}")
                    }
                })
                .collect();
            let results = results.join(", ");
            if has_error {
                lines.push(format!("{results}, err := {call}"));
                lines.push(check_error("t.Fatal(err)"));
            } else {
                lines.push(format!("{results} := {call}"));
            }
            let is_direct = !returns.contains('*') && !returns.contains("interface");
            lines.extend(assertions(
                &results,
                value,
                is_direct,
                case.outcome.texts.first()?,
            ));
        }
        (Check::Input(_), _) => lines.push(call.clone()),
    }
    if let Check::Input(index) = case.check {
        let name = case.script.watched.get(index)?;
        let text = case.outcome.texts.get(index + 1)?;
        lines.extend(assertions(
            name,
            case.outcome.inputs.get(index)?,
            false,
            text,
        ));
    }
    Some(lines)
}

/// A struct is compared by its plain fields and getters, if it has any.
fn assertions(actual: &str, expected: &Value, is_direct: bool, text: &str) -> Vec<String> {
    let mut lines = Vec::new();
    if let Value::Object { fields, .. } = expected {
        for (name, value) in fields.iter().filter(|(_, it)| is_plain(it)).take(12) {
            lines.push(assertion(&format!("{actual}.{name}"), value, true, ""));
        }
    }
    if lines.is_empty() {
        lines.push(assertion(actual, expected, is_direct, text));
    }
    lines
}

fn is_plain(value: &Value) -> bool {
    matches!(
        value,
        Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Str(_)
    )
}

/// Compares a plain value directly, and any other as it prints.
fn assertion(actual: &str, expected: &Value, is_direct: bool, text: &str) -> String {
    if is_plain(expected) && is_direct {
        let want = Go.literal(expected, &Type::any(), &mut Script::default());
        let verb = if matches!(expected, Value::Str(_)) {
            "%q"
        } else {
            "%v"
        };
        let report = format!("t.Errorf(\"got {verb}, want {verb}\", {actual}, {want})");
        return format!("if {actual} != {want} {{\n\t{report}\n}}");
    }
    format!(
        "if text, want := fmt.Sprint({actual}), {}; text != want {{\n\t\
         t.Errorf(\"got %s, want %s\", text, want)\n}}",
        to_json(text)
    )
}
