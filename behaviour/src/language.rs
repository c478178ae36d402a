//! What differs between the languages, behind one trait.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use shipmoor_core::config::RunnerKind;
use tree_sitter::Node;

use crate::outcome::Outcome;
use crate::project::Sources;
use crate::source::{Definition, Module};
use crate::types::{Function, Shape, Type};
use crate::value::{Argument, Call, Symbol, Value};
use crate::{go, javascript, python, rust};

pub(crate) trait Language {
    fn owns(&self, path: &str) -> bool;

    /// Fills `module` from its syntax tree.
    fn read(&self, root: Node<'_>, text: &str, module: &mut Module);

    /// Whether every call must fit the declared types, and costs time to compile.
    fn is_compiled(&self) -> bool {
        false
    }

    /// Whether two files see each other's names with no import.
    fn shares_names(&self, _path: &str, _other: &str) -> bool {
        false
    }

    /// What starts the tests that share a file with product code.
    fn inline_test_marker(&self) -> Option<&'static str> {
        None
    }

    /// Whether code outside the project is meant to call it.
    fn is_public(&self, _: &Sources<'_>, function: &Function) -> bool {
        function.definition.is_public
    }

    /// Files that log each call of `functions`, under its index there.
    fn recorder(&self, sources: &Sources<'_>, functions: &[Function]) -> BTreeMap<String, String>;

    /// A test that runs each of `batches`, and logs two outcomes for each script.
    fn driver(&self, sources: &Sources<'_>, batches: &[Batch<'_>]) -> Driver;

    fn recorded_call(&self, line: &str) -> Option<(usize, Call)> {
        serde_json::from_str(line).ok()
    }

    fn outcome(&self, line: &str) -> Option<(usize, Outcome)> {
        serde_json::from_str(line).ok()
    }

    /// An expression for `value`. It adds to `script` what that needs.
    fn literal(&self, value: &Value, declared: &Type, script: &mut Script) -> String;

    /// The statement that gives a name to an input; `None` if no call could change that input.
    fn bind(&self, name: &str, declared: &Type, expression: &str) -> Option<String>;

    /// The expression that calls `function`. The receiver is the first of `inputs`, if it has one.
    fn invoke(&self, function: &Function, inputs: &[String], script: &mut Script) -> String;

    /// What a test imports to call `function`.
    fn symbol(&self, _: &Sources<'_>, _: &Function) -> Option<Symbol> {
        None
    }

    /// The language's word for ending with an error.
    fn raises(&self) -> &'static str;

    /// Tests, in the style of the project's own, for functions of one file. A case whose outcome
    /// cannot be asserted is left out.
    fn tests(&self, sources: &Sources<'_>, cases: &[TestCase<'_>]) -> Option<TestFile>;

    /// The name of a test, from words in lower case.
    fn test_name(&self, words: &[String]) -> String;

    /// A function's name in a report.
    fn display_name(&self, definition: &Definition) -> String {
        definition.names.join(".")
    }
}

pub(crate) fn of(runner: RunnerKind) -> Option<&'static dyn Language> {
    match runner {
        RunnerKind::Pytest | RunnerKind::Unittest => Some(&python::Python),
        RunnerKind::Node | RunnerKind::Jest | RunnerKind::Vitest | RunnerKind::Mocha => {
            Some(&javascript::JavaScript)
        }
        RunnerKind::Go => Some(&go::Go),
        RunnerKind::Cargo | RunnerKind::Nextest => Some(&rust::Rust),
        _ => None,
    }
}

/// Whether functions can be compared under this runner.
pub fn is_supported(runner: RunnerKind) -> bool {
    of(runner).is_some()
}

/// Whether a test under this runner can call what the file holds.
pub fn can_load(runner: RunnerKind, path: &str) -> bool {
    of(runner).is_some_and(|language| language.owns(path))
}

/// One call as source code. The driver, the report and a suggested test all use this one text.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Script {
    pub(crate) imports: BTreeSet<Symbol>,
    pub(crate) setup: Vec<String>,
    pub(crate) call: String,
    /// The variables that hold the inputs which the call could change.
    pub(crate) watched: Vec<String>,
    #[serde(skip)]
    variables: Vec<String>,
}

/// The calls of one function, each with its number in the log.
pub(crate) struct Batch<'a> {
    pub(crate) function: &'a Function,
    pub(crate) scripts: Vec<(usize, Script)>,
}

#[derive(Default)]
pub(crate) struct Driver {
    pub(crate) files: BTreeMap<String, String>,
    pub(crate) tests: Vec<(String, Option<String>)>,
}

pub(crate) struct TestCase<'a> {
    pub(crate) name: String,
    pub(crate) function: &'a Function,
    pub(crate) script: Script,
    pub(crate) outcome: &'a Outcome,
    pub(crate) check: Check,
}

/// The part of an outcome that a test asserts.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Check {
    /// What it returned or raised.
    End,
    Printed,
    /// A watched input, by its index, after the call.
    Input(usize),
}

/// Tests to add to the project.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestFile {
    pub path: String,
    /// What goes at the end of the file, or the whole of a new one.
    pub text: String,
    /// The tests in it.
    pub names: Vec<String>,
}

impl Script {
    /// With `watch`, each input that the call could change gets a variable.
    pub(crate) fn of(sources: &Sources<'_>, function: &Function, call: &Call, watch: bool) -> Self {
        let language = sources.language;
        let definition = &function.definition;
        let mut script = Self {
            variables: definition.names.clone(),
            ..Self::default()
        };
        script.imports.extend(language.symbol(sources, function));
        let mut inputs = Vec::new();
        if let Some(receiver) = &call.receiver {
            let owner = definition.owner().last().map_or("it", String::as_str);
            let name = watch.then(|| words(owner).join("_"));
            inputs.push(script.input(language, receiver, &function.receiver, name));
        }
        for (position, Argument { keyword, value }) in call.arguments.iter().enumerate() {
            let index = function.index_of(position, keyword.as_deref());
            let name = index.map_or("", |index| &definition.parameters[index].name);
            let declared = function.parameter(position, keyword.as_deref());
            let name = watch.then(|| name.to_owned());
            let input = script.input(language, value, &declared, name);
            inputs.push(with_keyword(keyword.as_deref(), input));
        }
        script.call = language.invoke(function, &inputs, &mut script);
        script
    }

    fn input(
        &mut self,
        language: &dyn Language,
        value: &Value,
        declared: &Type,
        name: Option<String>,
    ) -> String {
        let expression = language.literal(value, declared, self);
        let is_buffer = matches!(declared.shape, Shape::Bytes) && language.is_compiled();
        let Some(name) = name.filter(|_| value.is_mutable() || is_buffer) else {
            return expression;
        };
        if self.variables.contains(&expression) {
            self.watched.push(expression.clone());
            return expression;
        }
        let name = self.variable(&name);
        let Some(statement) = language.bind(&name, declared, &expression) else {
            return expression;
        };
        self.setup.push(statement);
        self.watched.push(name.clone());
        name
    }

    /// A name like `wanted` that is not in use, and is no keyword.
    pub(crate) fn variable(&mut self, wanted: &str) -> String {
        const RESERVED: &str = "_ as async class const default enum error fmt fn for func function \
            go if impl import in interface lambda let loop map match mod module new package range \
            ref result return select self struct switch t trait type use var where while with got";
        let is_name = !wanted.is_empty()
            && wanted.chars().all(|it| it.is_alphanumeric() || it == '_')
            && !RESERVED.split(' ').any(|word| word == wanted);
        let wanted = if is_name { wanted } else { "value" };
        let mut name = wanted.to_owned();
        for number in 2.. {
            if !self.variables.contains(&name) {
                break;
            }
            name = format!("{wanted}{number}");
        }
        self.variables.push(name.clone());
        name
    }

    /// On one line.
    pub(crate) fn display(&self) -> String {
        let statements = self.setup.iter().chain([&self.call]);
        let statements: Vec<_> = statements.map(|it| it.trim_end_matches(';')).collect();
        statements.join("; ")
    }
}

pub(crate) fn with_keyword(keyword: Option<&str>, expression: String) -> String {
    match keyword {
        Some(keyword) => format!("{keyword}={expression}"),
        None => expression,
    }
}

/// The items of a list or a tuple, with commas between them.
pub(crate) fn items(
    language: &dyn Language,
    values: &[Value],
    declared: &Type,
    script: &mut Script,
) -> String {
    let items: Vec<_> = (values.iter().enumerate())
        .map(|(index, value)| language.literal(value, &declared.item(index), script))
        .collect();
    items.join(", ")
}

/// The arguments of a recipe or of one of its steps, with commas between them.
pub(crate) fn arguments(
    language: &dyn Language,
    arguments: &[Argument],
    declared: &Type,
    script: &mut Script,
) -> String {
    let mut written = Vec::new();
    for (position, Argument { keyword, value }) in arguments.iter().enumerate() {
        let declared = match &declared.shape {
            Shape::Made(maker) => maker.parameter(position, None),
            _ => Type::any(),
        };
        let expression = language.literal(value, &declared, script);
        written.push(with_keyword(keyword.as_deref(), expression));
    }
    written.join(", ")
}

/// The words of an identifier, in lower case.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() {
            letter
        } else {
            ' '
        });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// The bytes that a [`Value::Bytes`] stands for, with `\x` escapes.
pub(crate) fn escaped_bytes(text: &str) -> String {
    let mut bytes = Vec::new();
    for letter in text.chars() {
        match u8::try_from(letter) {
            Ok(byte) => bytes.push(byte),
            Err(_) => bytes.extend(letter.to_string().bytes()),
        }
    }
    bytes.escape_ascii().to_string().replace("\\'", "'")
}

/// `wanted`, or a path like it where the project has that file already.
pub(crate) fn free_path(sources: &Sources<'_>, wanted: impl Fn(&str) -> String) -> String {
    let mut path = wanted("behaviour");
    for number in 2.. {
        if sources.text(crate::Side::Head, &path).is_none() {
            break;
        }
        path = wanted(&format!("behaviour{number}"));
    }
    path
}

/// Each part of `value` that a literal can state, with the way to it, such as `.items[0]`.
pub(crate) fn plain_parts(
    value: &Value,
    field: fn(&str) -> Option<String>,
) -> Vec<(String, &Value)> {
    let is_unstatable = |value: &Value| match value {
        Value::Object { name, .. } => !name.is_empty(),
        Value::Opaque | Value::Yielded(_) => true,
        _ => false,
    };
    if !value.any(&is_unstatable) {
        return vec![(String::new(), value)];
    }
    let children: Vec<(String, &Value)> = match value {
        Value::Object { fields, .. } => fields
            .iter()
            .filter_map(|(name, value)| Some((field(name)?, value)))
            .collect(),
        Value::List(items) | Value::Tuple(items) => (items.iter().enumerate())
            .map(|(index, item)| (format!("[{index}]"), item))
            .collect(),
        _ => Vec::new(),
    };
    let mut parts = Vec::new();
    for (step, child) in children {
        let inner = plain_parts(child, field).into_iter();
        parts.extend(inner.map(|(rest, part)| (format!("{step}{rest}"), part)));
    }
    parts
}
