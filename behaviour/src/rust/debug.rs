//! Reads a value from the text that `{:?}` gives.

use crate::literals::{number, unescape};
use crate::value::Value;

const DEEPEST: usize = 32;

/// What a hand-written `Debug` prints is kept as its text.
pub(super) fn parse(text: &str) -> Value {
    let mut parser = Parser { rest: text };
    let value = parser.value(0).filter(|_| parser.rest.is_empty());
    value.unwrap_or_else(|| Value::source(text))
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > DEEPEST {
            return None;
        }
        if self.eat("\"") {
            return Some(Value::Str(self.quoted('"')?));
        }
        if self.eat("'") {
            return Some(Value::Char(self.quoted('\'')?.chars().next()?));
        }
        if self.eat("[") {
            return Some(Value::List(self.list("]", |it| it.value(depth + 1))?));
        }
        if self.eat("(") {
            return Some(Value::Tuple(self.list(")", |it| it.value(depth + 1))?));
        }
        if self.eat("{") {
            return self.map_or_set(depth);
        }
        match self.word()? {
            "_" => Some(Value::Opaque),
            "true" => Some(Value::Bool(true)),
            "false" => Some(Value::Bool(false)),
            "None" => Some(Value::Null),
            word @ ("NaN" | "inf" | "-inf") => Some(Value::source(word)),
            word if word.starts_with(char::is_alphabetic) => self.named(word, depth),
            word if word.ends_with(|it: char| it.is_ascii_digit()) => {
                number(word).or_else(|| Some(Value::source(word)))
            }
            word => Some(Value::source(word)),
        }
    }

    fn named(&mut self, name: &str, depth: usize) -> Option<Value> {
        let mut fields = Vec::new();
        if name == "PhantomData" && self.eat("<") {
            let end = self.rest.find([',', '}', ')']).unwrap_or(self.rest.len());
            self.rest = &self.rest[end..];
        } else if self.eat("(") {
            let mut items = self.list(")", |it| it.value(depth + 1))?;
            if name == "Some" {
                return items.pop();
            }
            fields.extend((0..).map(|index: usize| index.to_string()).zip(items));
        } else if self.eat("{") {
            fields = self.list("}", |parser| match parser.word()? {
                ".." => Some(("..".to_owned(), Value::Opaque)),
                name if parser.eat(":") => Some((name.to_owned(), parser.value(depth + 1)?)),
                _ => None,
            })?;
        }
        let name = name.to_owned();
        Some(Value::Object { name, fields })
    }

    fn map_or_set(&mut self, depth: usize) -> Option<Value> {
        let mut entries = self.list("}", |parser| {
            let key = parser.value(depth + 1)?;
            let value = if parser.eat(":") {
                Some(parser.value(depth + 1)?)
            } else {
                None
            };
            Some((key, value))
        })?;
        // A hash map prints in another order each time.
        entries.sort_by_cached_key(|(key, _)| crate::value::to_json(key));
        if entries.iter().any(|(_, value)| value.is_none()) {
            return Some(Value::Set(
                entries.into_iter().map(|(key, _)| key).collect(),
            ));
        }
        let entries = entries
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)));
        Some(Value::Map(entries.collect()))
    }

    fn list<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(item(self)?);
            self.eat(",");
        }
        Some(items)
    }

    fn quoted(&mut self, quote: char) -> Option<String> {
        let mut is_escaped = false;
        let end = self.rest.find(|letter| {
            let is_end = letter == quote && !is_escaped;
            is_escaped = letter == '\\' && !is_escaped;
            is_end
        })?;
        let text = unescape(&self.rest[..end]);
        self.rest = &self.rest[end + 1..];
        Some(text)
    }

    fn word(&mut self) -> Option<&'a str> {
        let rest = self.rest.trim_start();
        let is_end = |it: char| !it.is_alphanumeric() && !"_-.".contains(it);
        let (word, rest) = rest.split_at(rest.find(is_end).unwrap_or(rest.len()));
        self.rest = rest;
        (!word.is_empty()).then_some(word)
    }

    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_range_or_a_marker_does_not_turn_its_struct_into_text() {
        let value = parse("Token { span: 0..5, marker: PhantomData<u8> }");
        assert!(matches!(value, Value::Object { fields, .. } if fields.len() == 2));
    }

    proptest! {
        #[test]
        fn reads_what_debug_prints(text: String, letter: char, whole: i64, part in -1e20..1e20) {
            let printed = format!("{:?}", (&text, [Some(letter), None], BTreeMap::from([(whole, part)])));
            let expected = Value::Tuple(vec![
                Value::Str(text),
                Value::List(vec![Value::Char(letter), Value::Null]),
                Value::Map(vec![(Value::Int(whole.into()), Value::Float(part))]),
            ]);
            prop_assert_eq!(parse(&printed), expected);
        }

        #[test]
        fn takes_any_text(text in r#"[\[\](){}"'\\:, a1_é.-]{0,20}"#) {
            parse(&text);
        }
    }
}
