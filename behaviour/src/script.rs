//! One call as source code. The driver, the report and a suggested test are all written from it.

use std::collections::BTreeSet;

use serde::Serialize;

use shipmoor_lang::identifiers::is_in_word;

use crate::language::Language;
use crate::sources::Sources;
use crate::syntax::words;
use crate::types::{Function, Type};
use crate::value::{Argument, Call, Symbol, Value};

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Script {
    pub(crate) imports: BTreeSet<Symbol>,
    pub(crate) setup: Vec<String>,
    pub(crate) call: String,
    /// The variables that hold the inputs which the call could change.
    pub(crate) watched: Vec<String>,
    /// The numbers and strings that a template reads as it runs.
    #[serde(skip)]
    pub(crate) data: Vec<Vec<u8>>,
    #[serde(skip)]
    form: Form,
    #[serde(skip)]
    variables: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Form {
    /// As short as it can be.
    #[default]
    Plain,
    /// Each input that the call could change has a variable.
    Watched,
    /// Watched, and in Go and Rust with its numbers and strings taken out, so that calls which
    /// differ only in those are compiled once.
    Template,
}

impl Script {
    pub(crate) fn of(sources: &Sources<'_>, function: &Function, call: &Call, form: Form) -> Self {
        let language = sources.language;
        let definition = &function.definition;
        let mut script = Self {
            form,
            variables: definition.names.clone(),
            ..Self::default()
        };
        script.imports.extend(language.symbol(sources, function));
        let mut inputs = Vec::new();
        if let Some(receiver) = &call.receiver {
            let owner = definition.owner().last().map_or("it", String::as_str);
            let name = words(owner).join("_");
            inputs.push(script.input(language, receiver, &function.receiver, &name));
        }
        for (position, Argument { keyword, value }) in call.arguments.iter().enumerate() {
            let keyword = keyword.as_deref();
            let declared = function.parameter(position, keyword);
            let name = function.parameter_name(position, keyword);
            let input = script.input(language, value, &declared, name);
            inputs.push(with_keyword(keyword, input));
        }
        script.call = language.invoke(function, &inputs, &mut script);
        script
    }

    fn input(
        &mut self,
        language: &dyn Language,
        value: &Value,
        declared: &Type,
        name: &str,
    ) -> String {
        let expression = language.literal(value, declared, self);
        if self.form == Form::Plain || !language.can_change(value, declared) {
            return expression;
        }
        if self.variables.contains(&expression) {
            self.watched.push(expression.clone());
            return expression;
        }
        let name = self.variable(name);
        self.setup.push(language.bind(&name, declared, &expression));
        self.watched.push(name.clone());
        name
    }

    /// In a template: takes a number or a string out, and gives its index in the data.
    pub(crate) fn take_out(&mut self, value: &Value) -> Option<usize> {
        if self.form != Form::Template {
            return None;
        }
        self.data.push(match value {
            Value::Int(number) => number.to_string().into_bytes(),
            Value::Float(number) => format!("{number:?}").into_bytes(),
            Value::Char(letter) => letter.to_string().into_bytes(),
            Value::Str(text) => text.clone().into_bytes(),
            Value::Bytes(text) => bytes(text),
            _ => return None,
        });
        Some(self.data.len() - 1)
    }

    /// A name like `wanted` that is not in use, and is no keyword.
    pub(crate) fn variable(&mut self, wanted: &str) -> String {
        const RESERVED: &str = "_ as async box case class const default enum err error fmt fn for \
            func function go got if impl import in interface iter lambda let list loop map match \
            mod module new package range ref result return select self set struct switch t time \
            trait type use var where while with";
        let is_name = !wanted.is_empty()
            && wanted.chars().all(is_in_word)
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

fn with_keyword(keyword: Option<&str>, expression: String) -> String {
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
    callee: Option<&Function>,
    script: &mut Script,
) -> String {
    let mut written = Vec::new();
    for (position, Argument { keyword, value }) in arguments.iter().enumerate() {
        let declared = callee.map_or_else(Type::any, |it| it.parameter(position, None));
        let expression = language.literal(value, &declared, script);
        written.push(with_keyword(keyword.as_deref(), expression));
    }
    written.join(", ")
}

/// The bytes that a [`Value::Bytes`] stands for.
fn bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    for letter in text.chars() {
        match u8::try_from(letter) {
            Ok(byte) => bytes.push(byte),
            Err(_) => bytes.extend(letter.to_string().bytes()),
        }
    }
    bytes
}

/// The same, with `\x` escapes.
pub(crate) fn escaped_bytes(text: &str) -> String {
    bytes(text).escape_ascii().to_string().replace("\\'", "'")
}
