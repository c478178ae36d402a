//! Tests for jest, vitest or node, written as the nearest of the project's own is.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use shipmoor_core::config::RunnerKind;
use shipmoor_core::files;
use shipmoor_lang::paths::{file_name, parent, stem};

use super::definitions::is_identifier;
use super::{JavaScript, relative};
use crate::language::Language;
use crate::outcome::End;
use crate::project::Side;
use crate::script::Script;
use crate::sources::Sources;
use crate::test_case::{Check, TestCase, TestFile, free_path, plain_parts};
use crate::types::{Function, Type};
use crate::value::{Symbol, Value, to_json};

pub(super) struct Style<'a> {
    /// The path of the nearest test.
    pub(super) example: Option<&'a str>,
    pub(super) test_function: &'static str,
    runner: RunnerKind,
    text: Rc<str>,
    uses_import: bool,
}

impl<'a> Style<'a> {
    pub(super) fn near(sources: &'a Sources<'_>, function: &Function) -> Self {
        let example = sources.nearest_test(&function.module.path, function.definition.called_as());
        let text = example.and_then(|path| sources.text(Side::Head, path));
        let text = text.unwrap_or_else(|| Rc::clone(&function.module.text));
        let starts = |word: &str| text.lines().any(|it| it.trim_start().starts_with(word));
        let runner = sources.project.runner;
        Self {
            example,
            test_function: if starts("it(") || starts("describe(") && !starts("test(") {
                "it"
            } else {
                "test"
            },
            runner,
            uses_import: starts("import ") || starts("export ") || runner == RunnerKind::Vitest,
            text,
        }
    }

    pub(super) fn path(&self, sources: &Sources<'_>, function: &Function) -> String {
        let source = &function.module.path;
        let model = self.example.unwrap_or(source);
        let ending = &file_name(model)[stem(model).len()..];
        let is_marked = ending.contains("test") || ending.contains("spec");
        let marker = if is_marked { "" } else { ".test" };
        free_path(sources, |word| {
            files::join(
                parent(model),
                &format!("{}-{word}{marker}{ending}", stem(source)),
            )
        })
    }

    pub(super) fn runner_import(&self, asserts: bool) -> String {
        let test = self.test_function;
        let with_expect = format!("{{ expect, {test} }}");
        match self.runner {
            RunnerKind::Vitest => self.import(&with_expect, "vitest"),
            RunnerKind::Jest if self.text.contains("@jest/globals") => {
                self.import(&with_expect, "@jest/globals")
            }
            RunnerKind::Jest => String::new(),
            _ => {
                let mut lines = String::new();
                if asserts {
                    lines += &self.import("assert", "node:assert/strict");
                }
                if self.runner == RunnerKind::Node {
                    lines += &self.import(&format!("{{ {test} }}"), "node:test");
                }
                lines
            }
        }
    }

    /// What ends the call of a test that may take long.
    pub(super) fn no_timeout(&self) -> &'static str {
        match self.runner {
            RunnerKind::Jest | RunnerKind::Vitest => ", 3600000)",
            RunnerKind::Node => ")",
            _ => ").timeout(0)",
        }
    }

    fn has_expect(&self) -> bool {
        matches!(self.runner, RunnerKind::Jest | RunnerKind::Vitest)
    }

    fn import(&self, binding: &str, module: &str) -> String {
        if self.uses_import {
            format!("import {binding} from {};\n", to_json(module))
        } else {
            format!("const {binding} = require({});\n", to_json(module))
        }
    }

    fn imports(&self, from: &str, symbols: &BTreeSet<Symbol>) -> String {
        let mut lines = String::new();
        let mut named: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for Symbol {
            module,
            name,
            export,
        } in symbols
        {
            let module = self.specifier(from, module);
            let separator = if self.uses_import { " as " } else { ": " };
            match export.as_str() {
                "default" => lines += &self.import(name, &module),
                same if same == name => named.entry(module).or_default().push(name.clone()),
                _ => named
                    .entry(module)
                    .or_default()
                    .push(format!("{export}{separator}{name}")),
            }
        }
        for (module, names) in named {
            lines += &self.import(&format!("{{ {} }}", names.join(", ")), &module);
        }
        lines
    }

    /// With the extension that the example gives its own relative imports.
    fn specifier(&self, from: &str, module: &str) -> String {
        let path = relative(from, module);
        let Some((bare, extension)) = path.rsplit_once('.') else {
            return path;
        };
        let mut quoted = self.text.split(['"', '\'']);
        let model = quoted.find(|it| it.starts_with("./") || it.starts_with("../"));
        match model.map(|it| file_name(it).rsplit_once('.').map(|(_, it)| it)) {
            Some(Some("js")) if extension == "ts" => format!("{bare}.js"),
            Some(Some("js" | "mjs" | "cjs" | "ts")) | None => path,
            _ if matches!(extension, "mjs" | "cjs") => path,
            _ if self.uses_import && self.runner == RunnerKind::Node && extension == "js" => path,
            _ => bare.to_owned(),
        }
    }

    fn body(&self, case: &TestCase<'_>) -> Option<Vec<String>> {
        let mut lines = case.script.setup.clone();
        let call = &case.script.call;
        let is_async = case.outcome.awaited;
        let result = if is_async {
            format!("await {call}")
        } else {
            call.clone()
        };
        match (&case.check, &case.outcome.end) {
            (_, End::Unknown) | (Check::Printed, _) => return None,
            (_, End::Raised(error)) => {
                let message = to_json(&error.message);
                lines.push(match (self.has_expect(), is_async) {
                    (true, true) => format!("await expect({call}).rejects.toThrow({message});"),
                    (true, false) => format!("expect(() => {call}).toThrow({message});"),
                    (false, true) => {
                        format!("await assert.rejects({call}, {{ message: {message} }});")
                    }
                    (false, false) => {
                        format!("assert.throws(() => {call}, {{ message: {message} }});")
                    }
                });
            }
            (Check::End, End::Returned(Value::Yielded(items))) => {
                let items = Value::List(items.clone());
                lines.extend(self.assertions(&format!("Array.from({result})"), &items)?);
            }
            (Check::End, End::Returned(value)) => lines.extend(self.assertions(&result, value)?),
            (Check::Input(_), _) => lines.push(format!("{result};")),
        }
        if let Check::Input(index) = case.check {
            let name = case.script.watched.get(index)?;
            lines.extend(self.assertions(name, case.outcome.inputs.get(index)?)?);
        }
        Some(lines)
    }

    fn assertions(&self, actual: &str, expected: &Value) -> Option<Vec<String>> {
        let field = |object: &str, name: &str| match name {
            "Array.from()" => Some(format!("Array.from({object})")),
            _ => is_identifier(name.trim_end_matches("()")).then(|| format!("{object}.{name}")),
        };
        let mut parts = plain_parts(actual, expected, field);
        let mut lines = Vec::new();
        if parts.first()?.0 != actual && actual.contains('(') {
            lines.push(format!("const result = {actual};"));
            parts = plain_parts("result", expected, field);
        }
        for (actual, part) in parts.iter().take(12) {
            let expected = JavaScript.literal(part, &Type::any(), &mut Script::default());
            lines.push(if self.has_expect() {
                format!("expect({actual}).toEqual({expected});")
            } else {
                format!("assert.deepEqual({actual}, {expected});")
            });
        }
        Some(lines)
    }
}

pub(super) fn write(sources: &Sources<'_>, cases: &[TestCase<'_>]) -> Option<TestFile> {
    let function = cases.first()?.function;
    let style = Style::near(sources, function);
    let path = style.path(sources, function);
    let mut symbols = BTreeSet::new();
    let mut names = Vec::new();
    let mut tests = String::new();
    for case in cases {
        let Some(body) = style.body(case) else {
            continue;
        };
        symbols.extend(case.script.imports.clone());
        names.push(case.name.clone());
        tests += &format!(
            "\n{}({}, {}() => {{\n  {}\n}});\n",
            style.test_function,
            to_json(&case.name),
            if case.outcome.awaited { "async " } else { "" },
            body.join("\n  ")
        );
    }
    let text = style.runner_import(true) + &style.imports(&path, &symbols) + &tests;
    (!names.is_empty()).then_some(TestFile { path, text, names })
}
