//! Tests for pytest, or for unittest.

use std::collections::{BTreeMap, BTreeSet};

use shipmoor_core::config::RunnerKind;
use shipmoor_core::files;
use shipmoor_lang::paths::{file_name, parent, stem};

use super::Python;
use crate::language::Language;
use crate::outcome::End;
use crate::project::Side;
use crate::script::Script;
use crate::sources::Sources;
use crate::test_case::{Check, TestCase, TestFile, free_path, plain_parts};
use crate::types::{Function, Type};
use crate::value::{Symbol, Value, to_json};

/// Beside the nearest tests, and named as they are.
pub(super) fn path(sources: &Sources<'_>, function: &Function) -> String {
    let source = &function.module.path;
    let nearest = sources.nearest_test(source, function.definition.called_as());
    let subject = match stem(source) {
        "__init__" => file_name(parent(source)),
        other => other.trim_start_matches('_'),
    };
    free_path(sources, |word| {
        let name = match nearest {
            Some(test) if test.ends_with("_test.py") => format!("{subject}_{word}_test.py"),
            _ => format!("test_{subject}_{word}.py"),
        };
        files::join(nearest.map_or(sources.project.dir, parent), &name)
    })
}

pub(super) fn write(sources: &Sources<'_>, cases: &[TestCase<'_>]) -> Option<TestFile> {
    let function = cases.first()?.function;
    let nearest = sources.nearest_test(&function.module.path, function.definition.called_as());
    let example = nearest.and_then(|path| sources.text(Side::Head, path));
    let mut writer = Writer {
        is_unittest: sources.project.runner == RunnerKind::Unittest
            || example.is_some_and(|text| text.contains("unittest.TestCase")),
        script: Script::default(),
    };
    let mut names = Vec::new();
    let mut tests = Vec::new();
    for case in cases {
        let Some(body) = writer.body(case) else {
            continue;
        };
        writer.script.imports.extend(case.script.imports.clone());
        let name = &case.name;
        tests.push(if writer.is_unittest {
            format!(
                "    def {name}(self):\n        {}\n",
                body.join("\n        ")
            )
        } else {
            format!("def {name}():\n    {}\n", body.join("\n    "))
        });
        names.push(name.clone());
    }
    let tests = if writer.is_unittest {
        writer.import("unittest");
        format!(
            "class BehaviourTest(unittest.TestCase):\n{}",
            tests.join("\n")
        )
    } else {
        tests.join("\n\n")
    };
    (!names.is_empty()).then(|| TestFile {
        path: path(sources, function),
        text: format!("{}\n\n{tests}", imports(&writer.script.imports)),
        names,
    })
}

struct Writer {
    is_unittest: bool,
    /// Gathers the imports.
    script: Script,
}

impl Writer {
    fn body(&mut self, case: &TestCase<'_>) -> Option<Vec<String>> {
        let mut lines = case.script.setup.clone();
        let mut call = case.script.call.clone();
        if case.outcome.awaited {
            self.import("asyncio");
            call = format!("asyncio.run({call})");
        }
        match (&case.check, &case.outcome.end) {
            (_, End::Unknown) => return None,
            (_, End::Raised(error)) => {
                self.script.imports.insert(Symbol {
                    module: error.module.clone(),
                    name: error.kind.clone(),
                    export: String::new(),
                });
                let raises = if self.is_unittest {
                    "self.assertRaises"
                } else {
                    self.import("pytest");
                    "pytest.raises"
                };
                lines.push(format!("with {raises}({}):", error.kind));
                lines.push(format!("    {call}"));
            }
            (Check::End, End::Returned(Value::Yielded(items))) => {
                let items = Value::List(items.clone());
                lines.extend(self.assertions(&format!("list({call})"), &items)?);
            }
            (Check::End, End::Returned(value)) => lines.extend(self.assertions(&call, value)?),
            (Check::Printed, _) => {
                self.import("contextlib");
                self.import("io");
                lines.push("with contextlib.redirect_stdout(io.StringIO()) as printed:".to_owned());
                lines.push(format!("    {call}"));
                lines.push(self.equal("printed.getvalue()", &to_json(&case.outcome.printed)));
            }
            (Check::Input(_), _) => lines.push(call),
        }
        if let Check::Input(index) = case.check {
            let name = case.script.watched.get(index)?;
            lines.extend(self.assertions(name, case.outcome.inputs.get(index)?)?);
        }
        Some(lines)
    }

    fn assertions(&mut self, actual: &str, expected: &Value) -> Option<Vec<String>> {
        // A field such as `str()` stands for what that function makes of the object.
        let field = |object: &str, name: &str| match name.strip_suffix("()") {
            Some(function) => Some(format!("{function}({object})")),
            None => Some(format!("{object}.{name}")),
        };
        let mut parts = plain_parts(actual, expected, field);
        let mut lines = Vec::new();
        if parts.len() > 1 && actual.contains('(') {
            lines.push(format!("result = {actual}"));
            parts = plain_parts("result", expected, field);
        }
        for (actual, part) in parts.iter().take(12) {
            let expected = Python.literal(part, &Type::any(), &mut self.script);
            lines.push(self.equal(actual, &expected));
        }
        (!parts.is_empty()).then_some(lines)
    }

    fn equal(&self, actual: &str, expected: &str) -> String {
        let is_singleton = matches!(expected, "None" | "True" | "False");
        match (self.is_unittest, is_singleton) {
            (true, true) => format!("self.assertIs({actual}, {expected})"),
            (true, false) => format!("self.assertEqual({actual}, {expected})"),
            (false, true) => format!("assert {actual} is {expected}"),
            (false, false) => format!("assert {actual} == {expected}"),
        }
    }

    fn import(&mut self, module: &str) {
        self.script.imports.insert(Symbol {
            module: module.to_owned(),
            ..Symbol::default()
        });
    }
}

fn imports(symbols: &BTreeSet<Symbol>) -> String {
    let mut whole = String::new();
    let mut names: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for Symbol { module, name, .. } in symbols.iter().filter(|it| it.module != "builtins") {
        match name.split('.').next().filter(|it| !it.is_empty()) {
            Some(outermost) => drop(names.entry(module).or_default().insert(outermost)),
            None => whole += &format!("import {module}\n"),
        }
    }
    if !whole.is_empty() && !names.is_empty() {
        whole.push('\n');
    }
    for (module, names) in names {
        let names: Vec<_> = names.into_iter().collect();
        whole += &format!("from {module} import {}\n", names.join(", "));
    }
    whole
}
