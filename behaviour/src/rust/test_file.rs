//! Tests for `cargo test`, as a module at the end of the function's own file.

use shipmoor_lang::identifiers::has_word;

use super::Rust;
use crate::language::Language;
use crate::outcome::End;
use crate::script::Script;
use crate::test_case::{Check, TestCase, TestFile};
use crate::types::Type;
use crate::value::Value;

pub(super) fn write(cases: &[TestCase<'_>]) -> Option<TestFile> {
    let module = &cases.first()?.function.module;
    let mut names = Vec::new();
    let mut tests = String::new();
    for case in cases {
        let Some(check) = check(case) else {
            continue;
        };
        tests += "\n    #[test]\n";
        if matches!(&case.outcome.end, End::Raised(error) if error.kind == "panic") {
            tests += "    #[should_panic]\n";
        }
        let body = [case.script.setup.clone(), check]
            .concat()
            .join("\n        ");
        tests += &format!("    fn {}() {{\n        {body}\n    }}\n", case.name);
        names.push(case.name.clone());
    }
    let mut name = "behaviour_tests".to_owned();
    while has_word(&module.text, &name) {
        name = format!("more_{name}");
    }
    (!names.is_empty()).then(|| TestFile {
        path: module.path.clone(),
        text: format!("\n#[cfg(test)]\nmod {name} {{\n    use super::*;\n{tests}}}\n"),
        names,
    })
}

fn check(case: &TestCase<'_>) -> Option<Vec<String>> {
    let call = &case.script.call;
    let returns = case.function.definition.returns.as_str();
    Some(match (&case.check, &case.outcome.end) {
        (_, End::Unknown) | (Check::End, End::Returned(Value::Opaque)) | (Check::Printed, _) => {
            return None;
        }
        (_, End::Raised(error)) if error.kind == "panic" => vec![format!("let _ = {call};")],
        (Check::End, End::Raised(_)) => vec![format!("assert!({call}.is_err());")],
        (Check::End, End::Returned(value)) => {
            let is_primitive = matches!(returns, "String" | "&str")
                || !returns.is_empty()
                    && returns
                        .chars()
                        .all(|it| it.is_ascii_lowercase() || it.is_ascii_digit());
            vec![match value {
                Value::Bool(true) if is_primitive => format!("assert!({call});"),
                Value::Bool(false) if is_primitive => format!("assert!(!{call});"),
                Value::Int(_) | Value::Float(_) | Value::Char(_) | Value::Str(_)
                    if is_primitive =>
                {
                    let expected = Rust.literal(value, &Type::any(), &mut Script::default());
                    format!("assert_eq!({call}, {expected});")
                }
                Value::Null => format!("assert!({call}.is_none());"),
                _ => as_printed(call, case.outcome.texts.first()?),
            }]
        }
        (Check::Input(index), _) => {
            let text = case.outcome.texts.get(index + 1)?;
            vec![
                format!("let _ = {call};"),
                as_printed(case.script.watched.get(*index)?, text),
            ]
        }
    })
}

/// `text` is what the driver showed of the value: its `Debug` form, or failing that its `Display`.
fn as_printed(actual: &str, text: &str) -> String {
    match text
        .strip_prefix("Display(")
        .and_then(|it| it.strip_suffix(')'))
    {
        Some(displayed) => format!("assert_eq!({actual}.to_string(), {displayed});"),
        None => format!("assert_eq!(format!(\"{{:?}}\", {actual}), {text:?});"),
    }
}
