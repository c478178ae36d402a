//! Go. The recorder and the driver are files added to the function's own package.

mod definitions;
mod literal;
mod test_file;

use std::collections::BTreeMap;

use shipmoor_core::files;
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::paths::parent;
use tree_sitter::Node;

use crate::batch::Batch;
use crate::language::{Driver, Language};
use crate::module::Module;
use crate::recording::with_first_statements;
use crate::script::Script;
use crate::sources::Sources;
use crate::test_case::{TestCase, TestFile};
use crate::types::{Function, Shape, Type};
use crate::value::{Value, to_json};

pub(crate) struct Go;

const VALUES: (&str, &str) = ("shipmoor_values.go", include_str!("runtime/values.go"));
const RECORDER: (&str, &str) = ("shipmoor_recorder.go", include_str!("runtime/recorder.go"));
const DRIVER: (&str, &str) = ("shipmoor_driver_test.go", include_str!("runtime/driver.go"));
const DRIVER_TEST: &str = "TestShipmoorCalls";

impl Language for Go {
    fn owns(&self, path: &str) -> bool {
        path.ends_with(".go")
    }

    fn read(&self, root: Node<'_>, text: &str, module: &mut Module) {
        definitions::read(root, text, module);
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn calls_getters(&self) -> bool {
        true
    }

    fn shares_names(&self, path: &str, other: &str) -> bool {
        parent(path) == parent(other)
    }

    fn recorder(&self, _: &Sources<'_>, functions: &[Function]) -> BTreeMap<String, String> {
        let mut files = BTreeMap::new();
        for (module, text) in with_first_statements(functions, record) {
            files.insert(module.path.clone(), text);
            files.extend([VALUES, RECORDER].map(|part| runtime(module, part)));
        }
        files
    }

    fn driver(&self, _: &Sources<'_>, batches: &[Batch<'_>]) -> Driver {
        let mut packages: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for batch in batches {
            packages
                .entry(parent(&batch.function.module.path))
                .or_default()
                .push(batch);
        }
        let mut driver = Driver::default();
        for (folder, batches) in packages {
            let module = &batches[0].function.module;
            let calls: String = batches.iter().map(|batch| drive(batch)).collect();
            let test = format!(
                "func {DRIVER_TEST}(t *testing.T) {{\n\
                 shipmoorDrive(t.Name(), []shipmoorBatch{{\n{calls}}})\n}}\n"
            );
            let text = format!(
                "package {}\n\n{}\n\n{test}",
                package(module),
                imports(&test)
            );
            let path = files::join(folder, "shipmoor_calls_test.go");
            driver
                .tests
                .push((path.clone(), Some(DRIVER_TEST.to_owned())));
            driver.files.insert(path, text);
            driver
                .files
                .extend([VALUES, DRIVER].map(|part| runtime(module, part)));
        }
        driver
    }

    fn literal(&self, value: &Value, declared: &Type, script: &mut Script) -> String {
        literal::write(value, declared, script)
    }

    fn can_change(&self, value: &Value, declared: &Type) -> bool {
        let is_shared = value.is_mutable() || matches!(value, Value::Bytes(_));
        is_shared || declared.text.starts_with('*')
    }

    fn bind(&self, name: &str, _: &Type, expression: &str) -> String {
        format!("{name} := {expression}")
    }

    fn invoke(&self, function: &Function, inputs: &[String], _: &mut Script) -> String {
        let definition = &function.definition;
        let is_variadic = definition.parameters.last().is_some_and(|it| it.is_rest);
        let end = if is_variadic { "...)" } else { ")" };
        let name = literal::name(definition);
        match inputs {
            [receiver, rest @ ..] if definition.has_receiver() => {
                let is_constant = matches!(
                    function.receiver.shape,
                    Shape::Bool | Shape::Int { .. } | Shape::Float | Shape::Char | Shape::Str
                );
                let receiver = if receiver.starts_with(['&', '*']) {
                    format!("({receiver})")
                } else if is_constant && !definition.receiver.starts_with('*') {
                    format!("{}({receiver})", definition.receiver)
                } else {
                    receiver.clone()
                };
                format!("{receiver}.{name}({}{end}", rest.join(", "))
            }
            _ => format!("{name}({}{end}", inputs.join(", ")),
        }
    }

    fn raises(&self) -> &'static str {
        "panics"
    }

    fn tests(&self, sources: &Sources<'_>, cases: &[TestCase<'_>]) -> Option<TestFile> {
        test_file::write(sources, cases)
    }

    fn test_name(&self, words: &[String]) -> String {
        let mut name = "Test".to_owned();
        for word in words {
            let mut letters = word.chars();
            name.extend(letters.next().into_iter().flat_map(char::to_uppercase));
            name.extend(letters);
        }
        name
    }
}

fn returns_error(function: &Function) -> bool {
    let returns = &function.definition.returns;
    returns == "error" || returns.ends_with(", error)")
}

fn package(module: &Module) -> &str {
    let clause = module
        .text
        .lines()
        .find_map(|line| line.trim_start_matches('\u{feff}').strip_prefix("package "));
    clause
        .and_then(|it| it.split_whitespace().next())
        .unwrap_or("main")
}

/// A part of the runtime, as a file of the module's package.
fn runtime(module: &Module, (name, text): (&str, &str)) -> (String, String) {
    let clause = format!("package {}", package(module));
    let text = text.replacen("package runtime", &clause, 1);
    (files::join(parent(&module.path), name), text)
}

/// The statement that records a call. Only plain data is read, which no other goroutine is likely
/// to be writing.
fn record(id: usize, function: &Function) -> String {
    let parameters = function
        .definition
        .parameters
        .iter()
        .zip(&function.parameters);
    let names = parameters.map(|(parameter, declared)| match declared.shape {
        Shape::Any | Shape::Unknown | Shape::Made(_) => "nil",
        _ if parameter.name == "_" => "nil",
        _ => &parameter.name,
    });
    let names: String = names.map(|name| format!(", {name}")).collect();
    let definition = &function.definition;
    let has_history = definition.receiver.starts_with('*') && definition.receiver_name != "_";
    let object = if has_history {
        &definition.receiver_name
    } else {
        "nil"
    };
    format!(
        " defer shipmoorRecord({id}, {object}, {}{names})();",
        to_json(definition.name())
    )
}

fn drive(batch: &Batch<'_>) -> String {
    let (templates, rows) = batch.table(|script| {
        let action = match batch.function.definition.returns.as_str() {
            "" => format!("{}; return nil", script.call),
            _ => format!("return shipmoorValues({})", script.call),
        };
        format!(
            "func(data_ shipmoorData) (func() shipmoorList, shipmoorList) {{\n{}\n\
             return func() shipmoorList {{ {action} }}, shipmoorList{{{}}}\n}},\n",
            script.setup.join("\n"),
            script.watched.join(", ")
        )
    });
    format!(
        "{{{}, {}, []shipmoorTemplate{{\n{templates}}}, `{rows}`}},\n",
        returns_error(batch.function),
        batch.milliseconds
    )
}

/// The import declaration of a file of tests with this code.
fn imports(code: &str) -> String {
    let is_used = |call: &&str| has_word(code, call);
    let uses = ["fmt.Sprint", "testing.T", "time.Duration"]
        .into_iter()
        .filter(is_used);
    let packages: Vec<_> = uses
        .filter_map(|it| it.split('.').next())
        .map(to_json)
        .collect();
    match &packages[..] {
        [only] => format!("import {only}"),
        several => format!("import (\n\t{}\n)", several.join("\n\t")),
    }
}
