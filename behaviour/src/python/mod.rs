//! Python. The recorder wraps functions from the end of their module, and the driver is a
//! `unittest` case, which pytest runs too.

mod definitions;
mod test_file;

use std::collections::BTreeMap;

use serde_json::json;
use tree_sitter::Node;

use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::paths::file_name;

use crate::batch::Batch;
use crate::language::{Driver, Language};
use crate::module::{Definition, Kind, Module};
use crate::project::Side;
use crate::script::{self, Script};
use crate::sources::Sources;
use crate::syntax::words;
use crate::test_case::{TestCase, TestFile};
use crate::types::{Function, Type};
use crate::value::{Step, Symbol, Value, to_json};

pub(crate) struct Python;

const VALUES: (&str, &str) = ("shipmoor_values", include_str!("shipmoor_values.py"));
const RECORDER: (&str, &str) = ("shipmoor_recorder", include_str!("shipmoor_recorder.py"));
const DRIVER: (&str, &str) = ("shipmoor_driver", include_str!("shipmoor_driver.py"));
const DRIVER_TEST: &str = "test_shipmoor_calls";

impl Language for Python {
    fn owns(&self, path: &str) -> bool {
        path.ends_with(".py") && !matches!(file_name(path), "setup.py" | "__main__.py")
    }

    fn read(&self, root: Node<'_>, text: &str, module: &mut Module) {
        definitions::read(root, text, &[], module);
    }

    /// What a private module holds is public only if its package passes the name on.
    fn is_public(&self, sources: &Sources<'_>, function: &Function) -> bool {
        let (path, definition) = (&function.module.path, &function.definition);
        let is_private = |part: &str| part.starts_with('_') && !part.starts_with("__");
        let passes_on = |other: &str| {
            file_name(other) == "__init__.py"
                && !other.split('/').any(is_private)
                && (sources.text(Side::Head, other))
                    .is_some_and(|text| has_word(&text, &definition.names[0]))
        };
        definition.is_public
            && (!path.split('/').any(is_private) || sources.product_paths().any(passes_on))
    }

    fn recorder(&self, _: &Sources<'_>, functions: &[Function]) -> BTreeMap<String, String> {
        let mut modules: BTreeMap<_, (&Module, BTreeMap<_, _>)> = BTreeMap::new();
        for (id, function) in functions.iter().enumerate() {
            let module = &function.module;
            let entry = modules.entry(&module.path);
            let (_, ids) = entry.or_insert_with(|| (module, BTreeMap::new()));
            ids.insert(function.definition.names.join("."), id);
        }
        let files = modules.into_values().map(|(module, ids)| {
            let watch = with_runtime(RECORDER, &format!("watch(globals(), {})", to_json(&ids)));
            (module.path.clone(), format!("{}\n{watch}", module.text))
        });
        files.collect()
    }

    fn driver(&self, sources: &Sources<'_>, batches: &[Batch<'_>]) -> Driver {
        let Some(first) = batches.first().map(|batch| batch.function) else {
            return Driver::default();
        };
        let orders = batches.iter().map(|batch| {
            let (root, module) = import_path(sources, &batch.function.module.path);
            let root = root.strip_prefix(sources.project.dir).unwrap_or(&root);
            json!({"module": module, "import_root": root.trim_matches('/'), "batch": batch})
        });
        let orders = to_json(&to_json(&orders.collect::<Vec<_>>()));
        let drive = with_runtime(DRIVER, &format!("drive(json.loads({orders}))"));
        let text = format!(
            "import json\nimport unittest\n\nclass TestShipmoor(unittest.TestCase):\n    \
             def {DRIVER_TEST}(self):\n        {}",
            drive.replace('\n', "\n        "),
        );
        // It takes the place of a file of tests, which the runner is sure to collect.
        let nearest = sources.nearest_test(&first.module.path, first.definition.called_as());
        let path = nearest.map_or_else(|| test_file::path(sources, first), str::to_owned);
        Driver {
            tests: vec![(path.clone(), Some(DRIVER_TEST.to_owned()))],
            files: BTreeMap::from([(path, text)]),
        }
    }

    fn literal(&self, value: &Value, declared: &Type, script: &mut Script) -> String {
        let mut list = |values| script::items(self, values, declared, script);
        match value {
            Value::Null => "None".to_owned(),
            Value::Bool(true) => "True".to_owned(),
            Value::Bool(false) => "False".to_owned(),
            Value::Int(number) => number.to_string(),
            Value::Float(number) => format!("{number:?}"),
            Value::Char(letter) => to_json(letter),
            Value::Str(text) => to_json(text),
            Value::Bytes(text) => format!("b\"{}\"", script::escaped_bytes(text)),
            Value::List(values) | Value::Yielded(values) => format!("[{}]", list(values)),
            Value::Tuple(values) if values.len() == 1 => format!("({},)", list(values)),
            Value::Tuple(values) => format!("({})", list(values)),
            Value::Set(values) if values.is_empty() => "set()".to_owned(),
            Value::Set(values) => format!("{{{}}}", list(values)),
            Value::Map(entries) => {
                let mut show = |value| self.literal(value, declared, script);
                let entries: Vec<_> = (entries.iter())
                    .map(|(key, value)| format!("{}: {}", show(key), show(value)))
                    .collect();
                format!("{{{}}}", entries.join(", "))
            }
            Value::Object { name, fields } => {
                let fields: Vec<_> = (fields.iter())
                    .map(|(name, value)| {
                        format!("{name}={}", self.literal(value, declared, script))
                    })
                    .collect();
                format!("{name}({})", fields.join(", "))
            }
            Value::Made(recipe) => {
                script.imports.insert(recipe.maker.clone());
                let arguments = script::arguments(self, &recipe.arguments, None, script);
                let made = format!("{}({arguments})", recipe.maker.name);
                if recipe.steps.is_empty() {
                    return made;
                }
                let name = script.variable(&words(&recipe.maker.name).join("_"));
                script.setup.push(format!("{name} = {made}"));
                for it in &recipe.steps {
                    let statement = step(&name, it, script);
                    script.setup.push(statement);
                }
                name
            }
            Value::Source { text, import } => {
                script.imports.extend(import.clone());
                text.clone()
            }
            Value::Opaque => "...".to_owned(),
        }
    }

    fn bind(&self, name: &str, _: &Type, expression: &str) -> String {
        format!("{name} = {expression}")
    }

    fn invoke(&self, function: &Function, inputs: &[String], _: &mut Script) -> String {
        let definition = &function.definition;
        let name = definition.name();
        match (definition.kind, inputs) {
            (Kind::Getter, [receiver, ..]) => format!("{receiver}.{name}"),
            (Kind::Method, [receiver]) if matches!(name, "__str__" | "__repr__" | "__len__") => {
                format!("{}({receiver})", name.trim_matches('_'))
            }
            (Kind::Method, [receiver, key]) if name == "__getitem__" => {
                format!("{receiver}[{key}]")
            }
            (Kind::Method, [receiver, rest @ ..]) => {
                format!("{receiver}.{name}({})", rest.join(", "))
            }
            _ => format!("{}({})", self.display_name(definition), inputs.join(", ")),
        }
    }

    fn symbol(&self, sources: &Sources<'_>, function: &Function) -> Option<Symbol> {
        (!function.definition.has_receiver()).then(|| Symbol {
            module: import_path(sources, &function.module.path).1,
            name: function.definition.names[0].clone(),
            export: String::new(),
        })
    }

    fn raises(&self) -> &'static str {
        "raises"
    }

    fn tests(&self, sources: &Sources<'_>, cases: &[TestCase<'_>]) -> Option<TestFile> {
        test_file::write(sources, cases)
    }

    fn test_name(&self, words: &[String]) -> String {
        format!("test_{}", words.join("_"))
    }

    fn display_name(&self, definition: &Definition) -> String {
        match definition.kind {
            Kind::Constructor => definition.owner().join("."),
            _ => definition.names.join("."),
        }
    }
}

/// Statements that load a part of the runtime, once in a process, and make this call of it.
fn with_runtime(part: (&str, &str), call: &str) -> String {
    let mut statements = "import sys as _shipmoor\n".to_owned();
    for (name, text) in [VALUES, part] {
        statements += &format!(
            "if '{name}' not in _shipmoor.modules: exec({}, \
             vars(_shipmoor.modules.setdefault('{name}', type(_shipmoor)('{name}'))))\n",
            to_json(text)
        );
    }
    statements + &format!("_shipmoor.modules['{}'].{call}\n", part.0)
}

/// The statement that calls a method, or that uses the operator which it stands for.
fn step(object: &str, Step { method, arguments }: &Step, script: &mut Script) -> String {
    let mut argument = |index: usize| Python.literal(&arguments[index].value, &Type::any(), script);
    match (method.as_str(), arguments.len()) {
        ("__setitem__", 2) => format!("{object}[{}] = {}", argument(0), argument(1)),
        ("__delitem__", 1) => format!("del {object}[{}]", argument(0)),
        ("__getitem__", 1) => format!("{object}[{}]", argument(0)),
        ("__next__", 0) => format!("next({object})"),
        _ => format!(
            "{object}.{method}({})",
            script::arguments(&Python, arguments, None, script)
        ),
    }
}

/// The folder that imports start from, and the module's dotted name. The tests show which it is;
/// failing that, the packages around the file do.
fn import_path(sources: &Sources<'_>, path: &str) -> (String, String) {
    let mut known = sources.import_paths.borrow_mut();
    let entry = known.entry(path.to_owned());
    entry
        .or_insert_with(|| find_import_path(sources, path))
        .clone()
}

fn find_import_path(sources: &Sources<'_>, path: &str) -> (String, String) {
    let module = path.trim_end_matches(".py").trim_end_matches("/__init__");
    let parts: Vec<_> = module.split('/').collect();
    let mut top = parts.len() - 1;
    let is_package = |parts: &[&str]| {
        let marker = format!("{}/__init__.py", parts.join("/"));
        sources.text(Side::Head, &marker).is_some()
    };
    while top > 0 && is_package(&parts[..top]) {
        top -= 1;
    }
    let is_imported = |start: &usize| {
        let dotted = format!("{}.{}", parts[*start], parts[start + 1]);
        let forms = [
            format!("from {dotted}"),
            format!("import {dotted}"),
            format!("from {} import", parts[*start]),
        ];
        let mut tests = sources
            .test_paths()
            .filter_map(|it| sources.text(Side::Head, it));
        tests.any(|text| forms.iter().any(|form| text.contains(form)))
    };
    let start = (0..top).find(is_imported).unwrap_or(top);
    (parts[..start].join("/"), parts[start..].join("."))
}
