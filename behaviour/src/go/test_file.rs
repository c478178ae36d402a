//! Tests for `go test`, with the standard library alone.

use shipmoor_core::files;

use super::{Go, package, returns_error};
use crate::language::{Check, Language, Script, TestCase, TestFile, free_path};
use crate::outcome::End;
use crate::project::{Sources, folder, stem};
use crate::types::{self, Type};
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
    let imports = if tests.contains(":= fmt.Sprint(") {
        "(\n\t\"fmt\"\n\t\"testing\"\n)"
    } else {
        "\"testing\""
    };
    let path = free_path(sources, |word| {
        files::join(
            folder(&module.path),
            &format!("{}_{word}_test.go", stem(&module.path)),
        )
    });
    let text = format!("package {}\n\nimport {imports}\n{tests}", package(module));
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
    let all = types::split(returns.strip_prefix('(').unwrap_or(returns), ',').len();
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
            lines.push(assertion(
                &results,
                value,
                is_direct,
                case.outcome.texts.first()?,
            ));
        }
        (Check::Input(index), _) => {
            lines.push(call.clone());
            let text = case.outcome.texts.get(index + 1)?;
            lines.push(assertion(
                case.script.watched.get(*index)?,
                &Value::Opaque,
                false,
                text,
            ));
        }
    }
    Some(lines)
}

/// Compares a plain value directly, and any other as it prints.
fn assertion(actual: &str, expected: &Value, is_direct: bool, text: &str) -> String {
    let is_plain = matches!(
        expected,
        Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Str(_)
    );
    if is_plain && is_direct {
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
