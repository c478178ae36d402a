//! Rust. The recorder, the driver and suggested tests are each a module added to the end of the
//! function's own file, where its private names are in reach.

mod debug;
mod definitions;
// The text of this module runs in the project. It is compiled here only to be checked.
#[cfg(test)]
#[allow(
    dead_code,
    unused_qualifications,
    clippy::collapsible_str_replace,
    clippy::uninlined_format_args
)]
mod runtime;
mod test_file;

use std::collections::BTreeMap;

use tree_sitter::Node;

use crate::language::{self, Batch, Driver, Language, Script, TestCase, TestFile};
use crate::outcome::{End, Error, Outcome};
use crate::project::{Sources, file_name};
use crate::source::{Definition, Module, named_children, with_insertions};
use crate::types::{Function, Shape, Type, bare};
use crate::value::{Call, Value};

pub(crate) struct Rust;

const DRIVER_TEST: &str = "shipmoor_calls";
const ALLOW: &str = "#[allow(warnings, unused, unused_qualifications, unreachable_pub, \
    overflowing_literals, trivial_casts, unused_results, missing_debug_implementations)]";
/// How the panics start that the language and its library raise at an unexpected input.
const CRASHES: [&str; 12] = [
    "attempt to",
    "index out of",
    "called `",
    "byte index",
    "begin <",
    "begin >",
    "range ",
    "slice index",
    "start byte",
    "end byte",
    "assertion",
    "capacity overflow",
];

impl Language for Rust {
    fn owns(&self, path: &str) -> bool {
        let is_other_target = ["examples/", "benches/", "fuzz/"]
            .iter()
            .any(|folder| path.starts_with(folder) || path.contains(&format!("/{folder}")));
        path.ends_with(".rs") && file_name(path) != "build.rs" && !is_other_target
    }

    fn read(&self, root: Node<'_>, text: &str, module: &mut Module) {
        definitions::read(named_children(root), text, &Default::default(), module);
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn inline_test_marker(&self) -> Option<&'static str> {
        Some("#[cfg(test)]")
    }

    fn recorder(&self, _: &Sources<'_>, functions: &[Function]) -> BTreeMap<String, String> {
        let mut files = BTreeMap::new();
        for module in functions.iter().map(|function| &function.module) {
            let own = functions.iter().enumerate().filter(|(_, function)| {
                function.module.path == module.path && !function.definition.body.is_empty()
            });
            let insertions = own.map(|(id, it)| (it.definition.body.start + 1, record(id, it)));
            let text = with_insertions(&module.text, insertions.collect());
            files.insert(module.path.clone(), format!("{text}\n{}", runtime()));
        }
        files
    }

    fn driver(&self, _: &Sources<'_>, batches: &[Batch<'_>]) -> Driver {
        let mut driver = Driver::default();
        for module in batches.iter().map(|batch| &batch.function.module) {
            if driver.files.contains_key(&module.path) {
                continue;
            }
            let own = batches
                .iter()
                .filter(|it| it.function.module.path == module.path);
            let calls: String = own.map(drive).collect();
            let text = format!(
                "{}\n#[cfg(test)]\n{}\n#[cfg(test)]\n{ALLOW}\nmod shipmoor_driver {{\n\
                 extern crate std;\nuse self::std::{{vec, vec::Vec, string::ToString}};\n\
                 use super::*;\nuse super::shipmoor_runtime::{{self as runtime, ByDebug, ByNothing, Shown}};\n\
                 #[test]\nfn {DRIVER_TEST}() {{\n{calls}}}\n}}\n",
                module.text,
                runtime()
            );
            driver.files.insert(module.path.clone(), text);
            driver
                .tests
                .push((module.path.clone(), Some(DRIVER_TEST.to_owned())));
        }
        driver
    }

    fn recorded_call(&self, line: &str) -> Option<(usize, Call)> {
        let (id, fields) = line.split_once('\t')?;
        let arguments = fields
            .split_terminator('\t')
            .map(|it| debug::parse(it).into());
        let call = Call {
            receiver: None,
            arguments: arguments.collect(),
        };
        Some((id.parse().ok()?, call))
    }

    fn outcome(&self, line: &str) -> Option<(usize, Outcome)> {
        let fields: Vec<_> = line.split('\t').collect();
        let raised = |kind: &str, message: &str| {
            End::Raised(Error {
                kind: kind.to_owned(),
                module: String::new(),
                message: message.to_owned(),
                is_crash: kind == "panic" && CRASHES.iter().any(|it| message.starts_with(it)),
            })
        };
        let mut outcome = Outcome::default();
        match fields.get(1..)? {
            ["panicked", message, ..] => outcome.end = raised("panic", message),
            ["returned", result, inputs @ ..] => {
                outcome.end = match result.strip_prefix("Err(") {
                    Some(error) => raised("error", error.strip_suffix(')').unwrap_or(error)),
                    None => End::Returned(debug::parse(result)),
                };
                outcome.inputs = inputs.iter().map(|input| debug::parse(input)).collect();
                outcome.texts = fields[2..].iter().map(|it| (*it).to_owned()).collect();
            }
            _ => {}
        }
        Some((fields[0].parse().ok()?, outcome))
    }

    fn literal(&self, value: &Value, declared: &Type, script: &mut Script) -> String {
        let name = bare(&declared.text);
        let borrow = &declared.text[..declared.text.len() - name.len()];
        let owned = match (value, &declared.shape) {
            (Value::Null, _) => "None".to_owned(),
            (_, Shape::Optional(inner)) => format!("Some({})", self.literal(value, inner, script)),
            (Value::Bool(flag), _) => flag.to_string(),
            (Value::Int(number), _) => number.to_string(),
            (Value::Float(number), _) => format!("{number:?}"),
            (Value::Char(letter), _) => format!("{letter:?}"),
            (Value::Str(text), _) if name == "String" => format!("{text:?}.to_string()"),
            (Value::Str(text), _) => return format!("{text:?}"),
            (Value::Bytes(text), _) => {
                let bytes = format!("b\"{}\"", language::escaped_bytes(text));
                match (name, borrow) {
                    ("[u8]", "&") => return bytes,
                    _ => format!("{bytes}.to_vec()"),
                }
            }
            (Value::List(values) | Value::Yielded(values) | Value::Set(values), _) => {
                let start = if name.starts_with('[') || name.is_empty() {
                    ""
                } else {
                    "vec!"
                };
                format!(
                    "{start}[{}]",
                    language::items(self, values, declared, script)
                )
            }
            (Value::Tuple(values), _) => {
                format!("({})", language::items(self, values, declared, script))
            }
            (Value::Map(entries), _) => {
                let entries = entries.iter().map(|(key, value)| {
                    let key = self.literal(key, &declared.key(), script);
                    format!(
                        "({key}, {})",
                        self.literal(value, &declared.field(""), script)
                    )
                });
                let entries = entries.collect::<Vec<_>>().join(", ");
                match name.split_once('<') {
                    Some((map, _)) => format!("{map}::from([{entries}])"),
                    None if name.is_empty() => format!("[{entries}]"),
                    None => format!("{name}::from([{entries}])"),
                }
            }
            (Value::Object { name: own, fields }, _) => {
                let is_tuple = fields.first().is_some_and(|(name, _)| name == "0");
                let fields = fields.iter().map(|(name, value)| {
                    let value = self.literal(value, &declared.field(name), script);
                    if is_tuple {
                        value
                    } else {
                        format!("{name}: {value}")
                    }
                });
                match fields.collect::<Vec<_>>().join(", ").as_str() {
                    "" => own.clone(),
                    fields if is_tuple => format!("{own}({fields})"),
                    fields => format!("{name}{own} {{ {fields} }}"),
                }
            }
            (Value::Made(recipe), Shape::Made(maker)) => {
                let arguments = language::arguments(self, &recipe.arguments, declared, script);
                let can_fail = maker.definition.returns.contains('<');
                let end = if can_fail { ".unwrap()" } else { "" };
                format!("{}({arguments}){end}", path(&maker.definition))
            }
            (Value::Source { text, .. }, _) => text.clone(),
            (Value::Made(_) | Value::Opaque, _) => "..".to_owned(),
        };
        format!("{borrow}{owned}")
    }

    fn bind(&self, name: &str, declared: &Type, expression: &str) -> Option<String> {
        let declared = &declared.text;
        (declared.starts_with("&mut ")).then(|| format!("let {name}: {declared} = {expression};"))
    }

    fn invoke(&self, function: &Function, inputs: &[String], _: &mut Script) -> String {
        let definition = &function.definition;
        let is_literal = !matches!(function.receiver.shape, Shape::Made(_) | Shape::OneOf(_));
        match inputs {
            [receiver, rest @ ..]
                if definition.has_receiver() && definition.implements.is_none() =>
            {
                let receiver = match bare(receiver) {
                    literal if is_literal && literal.contains(' ') => format!("({literal})"),
                    other => other.to_owned(),
                };
                format!("{receiver}.{}({})", definition.name(), rest.join(", "))
            }
            _ => format!("{}({})", path(definition), inputs.join(", ")),
        }
    }

    fn raises(&self) -> &'static str {
        "panics"
    }

    fn tests(&self, _: &Sources<'_>, cases: &[TestCase<'_>]) -> Option<TestFile> {
        test_file::write(cases)
    }

    fn test_name(&self, words: &[String]) -> String {
        words.join("_")
    }

    fn display_name(&self, definition: &Definition) -> String {
        definition.names.join("::")
    }
}

/// How a call names the function.
fn path(definition: &Definition) -> String {
    let (owner, name) = (definition.owner().join("::"), definition.name());
    match &definition.implements {
        Some(implemented) => format!("<{owner} as {implemented}>::{name}"),
        None => definition.names.join("::"),
    }
}

fn runtime() -> String {
    format!(
        "{ALLOW}\nmod shipmoor_runtime {{\n{}}}\n",
        include_str!("runtime.rs")
    )
}

/// The statement that records a call.
fn record(id: usize, function: &Function) -> String {
    let parameters = function
        .definition
        .parameters
        .iter()
        .zip(&function.parameters);
    let shown = parameters.map(|(parameter, declared)| {
        let name = &parameter.name;
        let is_name = name != "_" && name.chars().all(|it| it.is_alphanumeric() || it == '_');
        match declared.shape {
            Shape::Unknown | Shape::Made(_) => "(&Shown(&())).shown()".to_owned(),
            _ if is_name => format!("(&Shown(&{name})).shown()"),
            _ => "(&Shown(&())).shown()".to_owned(),
        }
    });
    format!(
        " {ALLOW} {{ use self::shipmoor_runtime::{{self as shipmoor, ByDebug, ByNothing, Shown}}; \
         static CALLS: shipmoor::Counter = shipmoor::Counter::new(0); \
         shipmoor::record({id}, &CALLS, &|| shipmoor::list(&[{}])); }};",
        shown.collect::<Vec<_>>().join(", ")
    )
}

fn drive(batch: &Batch<'_>) -> String {
    let mut calls = String::new();
    for (id, script) in &batch.scripts {
        let shown = std::iter::once(&script.call).chain(&script.watched);
        let shown: String = shown
            .map(|it| format!("out_.push((&Shown(&{it})).shown());"))
            .collect();
        calls += &format!("({id}, |out_| {{ {} {shown} }}),\n", script.setup.join(" "));
    }
    format!("{{ static CALLS: &[runtime::Call] = &[\n{calls}];\nruntime::drive(CALLS); }}\n")
}
