//! JavaScript and TypeScript. The driver is a test, so the project's runner transpiles the code
//! and resolves its imports as it always does.

mod definitions;
mod jsdoc;
mod recorder;
mod test_file;

use std::collections::{BTreeMap, BTreeSet};

use shipmoor_core::config::RunnerKind;
use shipmoor_core::files;
use shipmoor_lang::paths::parent;
use shipmoor_lang::syntax;
use tree_sitter::Node;

use self::definitions::is_identifier;
use self::test_file::Style;
use crate::batch::Batch;
use crate::language::{Driver, Language};
use crate::module::{Definition, Kind, Module};
use crate::script::{self, Script};
use crate::sources::Sources;
use crate::syntax::words;
use crate::test_case::{TestCase, TestFile};
use crate::types::{Function, Type};
use crate::value::{Step, Symbol, Value, to_json};

pub(crate) struct JavaScript;

impl Language for JavaScript {
    fn owns(&self, path: &str) -> bool {
        let language = syntax::Language::of_path(path).map(syntax::Language::name);
        matches!(language, Some("javascript" | "typescript"))
            && !path.ends_with(".d.ts")
            && !path.contains(".test-d.")
    }

    fn read(&self, root: Node<'_>, text: &str, module: &mut Module) {
        definitions::read(root, text, module);
    }

    fn recorder(&self, sources: &Sources<'_>, functions: &[Function]) -> BTreeMap<String, String> {
        recorder::files(sources, functions)
    }

    fn driver(&self, sources: &Sources<'_>, batches: &[Batch<'_>]) -> Driver {
        let Some(first) = batches.first().map(|batch| batch.function) else {
            return Driver::default();
        };
        // It takes the place of a file of tests, which the runner is sure to collect.
        let style = Style::near(sources, first);
        let path = style
            .example
            .map_or_else(|| style.path(sources, first), str::to_owned);
        let scripts = batches.iter().flat_map(Batch::scripts);
        let symbols = scripts.flat_map(|script| &script.imports);
        let modules: BTreeSet<_> = symbols.map(|symbol| symbol.module.as_str()).collect();
        let loaders: Vec<_> = (modules.into_iter())
            .map(|module| {
                // Out of a variable, so that a bundler does not fail on a file which base lacks.
                let load = format!("load({})", to_json(&relative(&path, module)));
                format!("{}: () => {load}", to_json(module))
            })
            .collect();
        let load = match sources.project.runner {
            RunnerKind::Vitest => "import(/* @vite-ignore */ path)",
            _ => "typeof require === 'function' ? require(path) : import(path)",
        };
        let text = format!(
            "// @ts-nocheck\n{}\nconst load = (path) => {load};\n\
             {}('shipmoor calls', async () => {{\n  \
             await __shipmoor().drive({{{}}}, JSON.parse({}));\n}}{};\n{}",
            style.runner_import(false),
            style.test_function,
            loaders.join(", "),
            to_json(&to_json(batches)),
            style.no_timeout(),
            runtime_loader(),
        );
        Driver {
            tests: vec![(path.clone(), None)],
            files: BTreeMap::from([(path, text)]),
        }
    }

    fn literal(&self, value: &Value, declared: &Type, script: &mut Script) -> String {
        let mut list = |values| script::items(self, values, declared, script);
        match value {
            Value::Null => "null".to_owned(),
            Value::Bool(flag) => flag.to_string(),
            Value::Int(number) => number.to_string(),
            Value::Float(number) => number.to_string(),
            Value::Char(letter) => to_json(letter),
            Value::Str(text) => to_json(text),
            Value::Bytes(text) if text.is_ascii() => format!("Buffer.from({})", to_json(text)),
            Value::Bytes(text) => format!("Buffer.from({}, \"latin1\")", to_json(text)),
            Value::List(values) | Value::Yielded(values) | Value::Tuple(values) => {
                format!("[{}]", list(values))
            }
            Value::Set(values) => format!("new Set([{}])", list(values)),
            Value::Map(entries) => {
                let pairs = entries.iter().cloned();
                let pairs: Vec<_> = pairs.map(|it| Value::List(vec![it.0, it.1])).collect();
                format!(
                    "new Map([{}])",
                    script::items(self, &pairs, declared, script)
                )
            }
            Value::Object { name, fields } => {
                let fields: Vec<_> = (fields.iter())
                    .map(|(name, value)| {
                        let key = if is_identifier(name) {
                            name.clone()
                        } else {
                            to_json(name)
                        };
                        format!(" {key}: {}", self.literal(value, declared, script))
                    })
                    .collect();
                let end = if fields.is_empty() { "}" } else { " }" };
                format!("{name} {{{}{end}", fields.join(","))
                    .trim_start()
                    .to_owned()
            }
            Value::Made(recipe) => {
                script.imports.insert(recipe.maker.clone());
                let arguments = script::arguments(self, &recipe.arguments, None, script);
                let made = format!("new {}({arguments})", recipe.maker.name);
                if recipe.steps.is_empty() {
                    return made;
                }
                let name = script.variable(&words(&recipe.maker.name).join("_"));
                script.setup.push(format!("const {name} = {made};"));
                for Step { method, arguments } in &recipe.steps {
                    let arguments = script::arguments(self, arguments, None, script);
                    script.setup.push(format!("{name}.{method}({arguments});"));
                }
                name
            }
            Value::Source { text, .. } => text.clone(),
            Value::Opaque => "...".to_owned(),
        }
    }

    fn bind(&self, name: &str, _: &Type, expression: &str) -> String {
        format!("const {name} = {expression};")
    }

    fn invoke(&self, function: &Function, inputs: &[String], _: &mut Script) -> String {
        let definition = &function.definition;
        let name = definition.name();
        match (definition.kind, inputs) {
            (Kind::Getter, [receiver, ..]) => format!("{receiver}.{name}"),
            (Kind::Method, [receiver, rest @ ..]) => {
                format!("{receiver}.{name}({})", rest.join(", "))
            }
            _ => format!("{}({})", self.display_name(definition), inputs.join(", ")),
        }
    }

    fn symbol(&self, _: &Sources<'_>, function: &Function) -> Option<Symbol> {
        let definition = &function.definition;
        exported(&function.module, &definition.names[0]).filter(|_| !definition.has_receiver())
    }

    fn raises(&self) -> &'static str {
        "throws"
    }

    fn tests(&self, sources: &Sources<'_>, cases: &[TestCase<'_>]) -> Option<TestFile> {
        test_file::write(sources, cases)
    }

    fn test_name(&self, words: &[String]) -> String {
        words.join(" ")
    }

    fn display_name(&self, definition: &Definition) -> String {
        match definition.kind {
            Kind::Constructor => format!("new {}", definition.owner().join(".")),
            _ => definition.names.join("."),
        }
    }
}

fn exported(module: &Module, name: &str) -> Option<Symbol> {
    let (_, export) = module.exports.iter().find(|(local, _)| local == name)?;
    Some(Symbol {
        module: module.path.clone(),
        name: name.to_owned(),
        export: export.clone(),
    })
}

/// A declaration is hoisted, so this can stand at the end of a file and move no line.
fn runtime_loader() -> String {
    let body = format!("{}\nreturn createRuntime();", include_str!("runtime.js"));
    format!(
        "function __shipmoor() {{\n  \
         return globalThis.__shipmoorRuntime || \
         (globalThis.__shipmoorRuntime = new Function({})());\n}}\n",
        to_json(&body)
    )
}

/// How the file at `from` names the file at `to`.
fn relative(from: &str, to: &str) -> String {
    let path = files::relative(parent(from), to);
    if path.starts_with("../") {
        path
    } else {
        format!("./{path}")
    }
}
