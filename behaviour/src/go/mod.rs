//! Go. The recorder and the driver are files added to the function's own package.

mod definitions;
mod test_file;

use std::collections::BTreeMap;

use shipmoor_core::files;
use tree_sitter::Node;

use crate::language::{self, Batch, Driver, Language, Script, TestCase, TestFile};
use crate::project::{Sources, folder};
use crate::source::{Module, with_insertions};
use crate::types::{Function, Shape, Type};
use crate::value::{Value, to_json};

pub(crate) struct Go;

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

    fn shares_names(&self, path: &str, other: &str) -> bool {
        folder(path) == folder(other)
    }

    fn recorder(&self, _: &Sources<'_>, functions: &[Function]) -> BTreeMap<String, String> {
        let mut files = BTreeMap::new();
        for module in functions.iter().map(|function| &function.module) {
            let own = functions.iter().enumerate();
            let own = own.filter(|(_, function)| function.module.path == module.path);
            let insertions = own
                .map(|(id, function)| (function.definition.body.start + 1, record(id, function)));
            files.insert(
                module.path.clone(),
                with_insertions(&module.text, insertions.collect()),
            );
            files.extend([runtime(module, "shipmoor_runtime.go")]);
        }
        files
    }

    fn driver(&self, _: &Sources<'_>, batches: &[Batch<'_>]) -> Driver {
        let mut packages: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for batch in batches {
            packages
                .entry(folder(&batch.function.module.path))
                .or_default()
                .push(batch);
        }
        let mut driver = Driver::default();
        for (folder, batches) in packages {
            let module = &batches[0].function.module;
            let calls: String = batches.iter().map(|batch| drive(batch)).collect();
            let text = format!(
                "package {}\n\nimport \"testing\"\n\n\
                 func {DRIVER_TEST}(*testing.T) {{\n{calls}}}\n",
                package(module)
            );
            let path = files::join(folder, "shipmoor_calls_test.go");
            driver
                .tests
                .push((path.clone(), Some(DRIVER_TEST.to_owned())));
            driver
                .files
                .extend([(path, text), runtime(module, "shipmoor_runtime_test.go")]);
        }
        driver
    }

    fn literal(&self, value: &Value, declared: &Type, script: &mut Script) -> String {
        let name = declared.text.trim_start_matches('*');
        let written = match value {
            Value::Null => return "nil".to_owned(),
            Value::Bool(flag) => flag.to_string(),
            Value::Int(number) => number.to_string(),
            Value::Float(number) => format!("{number:?}"),
            Value::Char(letter) if letter.is_ascii() => {
                format!("'{}'", (*letter as u8).escape_ascii()).replace("\\\"", "\"")
            }
            Value::Char(letter) => format!("'\\U{:08x}'", u32::from(*letter)),
            Value::Str(text) => to_json(text).replace('\u{feff}', "\\ufeff"),
            Value::Bytes(text) => format!("{name}(\"{}\")", language::escaped_bytes(text)),
            Value::Tuple(values) => {
                format!("({})", language::items(self, values, declared, script))
            }
            Value::List(values) | Value::Yielded(values) | Value::Set(values) => {
                let items = language::items(self, values, declared, script);
                // A result is shown without its type, as `fmt` shows it.
                if name.is_empty() {
                    format!("[{items}]")
                } else {
                    format!("{name}{{{items}}}")
                }
            }
            Value::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| {
                    let key = self.literal(key, &declared.key(), script);
                    format!(
                        "{key}: {}",
                        self.literal(value, &declared.field(""), script)
                    )
                });
                format!("{name}{{{}}}", entries.collect::<Vec<_>>().join(", "))
            }
            Value::Object { name: own, fields } => {
                let fields = fields.iter().map(|(name, value)| {
                    format!(
                        "{name}: {}",
                        self.literal(value, &declared.field(name), script)
                    )
                });
                format!("{name}{own}{{{}}}", fields.collect::<Vec<_>>().join(", "))
            }
            Value::Made(recipe) => {
                let arguments = language::arguments(self, &recipe.arguments, declared, script);
                return made(
                    format!("{}({arguments})", recipe.maker.name),
                    declared,
                    script,
                );
            }
            Value::Source { text, .. } => text.clone(),
            Value::Opaque => "...".to_owned(),
        };
        match declared.text.starts_with('*') {
            false => written,
            true if written.ends_with('}') => format!("&{written}"),
            true => {
                let variable = script.variable("value");
                script
                    .setup
                    .push(format!("{variable} := {name}({written})"));
                format!("&{variable}")
            }
        }
    }

    fn bind(&self, name: &str, _: &Type, expression: &str) -> Option<String> {
        Some(format!("{name} := {expression}"))
    }

    fn invoke(&self, function: &Function, inputs: &[String], _: &mut Script) -> String {
        let definition = &function.definition;
        let is_variadic = definition.parameters.last().is_some_and(|it| it.is_rest);
        let end = if is_variadic { "...)" } else { ")" };
        let name = definition.name();
        match inputs {
            [receiver, rest @ ..] if definition.has_receiver() => {
                let is_constant = matches!(
                    function.receiver.shape,
                    Shape::Bool | Shape::Int { .. } | Shape::Float | Shape::Char | Shape::Str
                );
                let receiver = match receiver.starts_with(['&', '*']) {
                    true => format!("({receiver})"),
                    false if is_constant => format!("{}({receiver})", definition.receiver),
                    false => receiver.clone(),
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

/// What a constructor's `call` gives, as a pointer or a value, whichever is wanted.
fn made(call: String, wanted: &Type, script: &mut Script) -> String {
    let Shape::Made(maker) = &wanted.shape else {
        return call;
    };
    let returns = &maker.definition.returns;
    let prefix = match (returns.contains('*'), wanted.text.starts_with('*')) {
        (true, false) => "*",
        (false, true) => "&",
        _ => "",
    };
    if !returns_error(maker) && prefix != "&" {
        return format!("{prefix}{call}");
    }
    let name = script.variable(&language::words(&wanted.text).join(""));
    if returns_error(maker) {
        script.setup.push(format!("{name}, err := {call}"));
        script.setup.push("if err != nil { panic(err) }".to_owned());
    } else {
        script.setup.push(format!("{name} := {call}"));
    }
    format!("{prefix}{name}")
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

fn runtime(module: &Module, name: &str) -> (String, String) {
    let clause = format!("package {}", package(module));
    let text = include_str!("runtime.go").replacen("package runtime", &clause, 1);
    (files::join(folder(&module.path), name), text)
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
    format!(" shipmoorRecord({id}{names});")
}

fn drive(batch: &Batch<'_>) -> String {
    let mut calls = String::new();
    for (id, script) in &batch.scripts {
        let action = match batch.function.definition.returns.as_str() {
            "" => format!("{}; return nil", script.call),
            _ => format!("return shipmoorValues({})", script.call),
        };
        calls += &format!(
            "{{{id}, func() (func() []interface{{}}, []interface{{}}) {{\n{}\n\
             return func() []interface{{}} {{ {action} }}, []interface{{}}{{{}}}\n}}}},\n",
            script.setup.join("\n"),
            script.watched.join(", ")
        );
    }
    let returns_error = returns_error(batch.function);
    format!("shipmoorDrive({returns_error}, []shipmoorCall{{\n{calls}}})\n")
}
