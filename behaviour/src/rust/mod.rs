//! Rust. The recorder, the driver and suggested tests are each a module added to the end of the
//! function's own file, where its private names are in reach.

mod debug;
mod definitions;
mod generics;
mod literal;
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

use shipmoor_lang::identifiers::is_in_word;
use shipmoor_lang::paths::file_name;

use crate::batch::Batch;
use crate::language::{Driver, Language};
use crate::module::{Definition, Module};
use crate::outcome::{Cause, End, Error, Outcome};
use crate::recording::with_first_statements;
use crate::script::Script;
use crate::sources::Sources;
use crate::syntax::named_children;
use crate::test_case::{TestCase, TestFile};
use crate::types::{Function, Shape, Type, bare};
use crate::value::{Call, Value};

pub(crate) struct Rust;

const DRIVER_TEST: &str = "shipmoor_calls";
const IMPORTS: &str = "shipmoor_runtime::{self as shipmoor, ByDebug, ByDisplay, ByNothing, Shown}";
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
        for (module, text) in with_first_statements(functions, record) {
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
                 use super::*;\nuse super::{IMPORTS};\n\
                 static BATCHES: &[shipmoor::Batch] = &[\n{calls}];\n\
                 #[test]\nfn {DRIVER_TEST}() {{\n\
                 let test = std::concat!(std::module_path!(), \"::{DRIVER_TEST}\");\n\
                 shipmoor::drive(test, BATCHES).unwrap();\n}}\n}}\n",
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
        let mut outcome = Outcome::default();
        if let [_, ending, printed, result, inputs @ ..] = &fields[..] {
            outcome.end = end(ending, result);
            if let Value::Str(printed) = debug::parse(printed) {
                outcome.printed = printed;
            }
            outcome.inputs = inputs.iter().map(|input| debug::parse(input)).collect();
            outcome.texts = fields[3..].iter().map(|it| (*it).to_owned()).collect();
        }
        Some((fields[0].parse().ok()?, outcome))
    }

    fn literal(&self, value: &Value, declared: &Type, script: &mut Script) -> String {
        literal::write(value, declared, script)
    }

    fn can_change(&self, _: &Value, declared: &Type) -> bool {
        declared.text.starts_with("&mut ")
    }

    fn bind(&self, name: &str, declared: &Type, expression: &str) -> String {
        format!("let {name}: {} = {expression};", declared.text)
    }

    fn invoke(&self, function: &Function, inputs: &[String], _: &mut Script) -> String {
        let definition = &function.definition;
        let is_literal = !matches!(function.receiver.shape, Shape::Made(_) | Shape::OneOf(_));
        let is_inherent = definition.has_receiver() && definition.implements.is_none();
        let call = match inputs {
            [receiver, rest @ ..] if is_inherent => {
                let receiver = match bare(receiver) {
                    literal if is_literal && literal.contains(' ') => format!("({literal})"),
                    other => other.to_owned(),
                };
                format!(
                    "{receiver}.{}({})",
                    literal::name(definition),
                    rest.join(", ")
                )
            }
            _ => format!("{}({})", literal::path(definition), inputs.join(", ")),
        };
        if definition.returns.starts_with("impl Iterator") {
            return format!("{call}.take(200).collect::<Vec<_>>()");
        }
        call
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

fn end(ending: &str, text: &str) -> End {
    let raised = |kind: &str, message: &str, cause| {
        End::Raised(Error {
            kind: kind.to_owned(),
            module: String::new(),
            message: message.to_owned(),
            cause,
        })
    };
    let error = text
        .strip_prefix("Err(")
        .and_then(|it| it.strip_suffix(')'));
    match (ending, error) {
        ("panicked", _) if CRASHES.iter().any(|it| text.starts_with(it)) => {
            raised("panic", text, Cause::Crash)
        }
        ("panicked", _) => raised("panic", text, Cause::Refusal),
        (_, Some(error)) => raised("error", error, Cause::Refusal),
        (_, None) => End::Returned(debug::parse(text)),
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
    let arguments = parameters.map(|(parameter, declared)| {
        let name = &parameter.name;
        let is_name = name != "_" && name.chars().all(is_in_word);
        let is_plain = !matches!(declared.shape, Shape::Unknown | Shape::Made(_));
        shown(if is_name && is_plain { name } else { "()" })
    });
    format!(
        " {ALLOW} {{ use self::{IMPORTS}; \
         static CALLS: shipmoor::Counter = shipmoor::Counter::new(0); \
         shipmoor::record({id}, &CALLS, &|| shipmoor::list(&[{}])); }};",
        arguments.collect::<Vec<_>>().join(", ")
    )
}

fn shown(expression: &str) -> String {
    format!("(&&Shown(&{expression})).shown()")
}

fn drive(batch: &Batch<'_>) -> String {
    let (templates, rows) = batch.table(|script| {
        let expressions = std::iter::once(&script.call).chain(&script.watched);
        let pushes: String = expressions
            .map(|it| format!("out_.push({});", shown(it)))
            .collect();
        format!("|data_, out_| {{ {} {pushes} }},\n", script.setup.join(" "))
    });
    format!(
        "shipmoor::Batch {{ milliseconds: {}, templates: &[\n{templates}], rows: \"{rows}\" }},\n",
        batch.milliseconds
    )
}
