//! Reads a type as one file spells it. One reader serves every language, since their names for
//! plain types do not clash.

use std::rc::Rc;

use super::{Function, Shape, Type, bare};
use crate::literals::unescape;
use crate::module::{Definition, Module};
use crate::project::Side;
use crate::sources::Sources;
use crate::syntax::split;
use crate::value::Value;

/// Types that nest deeper than this, as recursive ones do, are not followed.
const DEEPEST: usize = 5;
const LONGEST_ARRAY: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct Resolver<'a> {
    pub(super) sources: &'a Sources<'a>,
    pub(super) side: Side,
    /// The file whose call is being written, and which must be able to name each type.
    pub(super) home: &'a Module,
    /// The file that spells the type.
    pub(super) module: &'a Rc<Module>,
    pub(super) depth: usize,
    /// Off for the parameters of a constructor, which would lead to more constructors.
    pub(super) finds_makers: bool,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(sources: &'a Sources<'a>, side: Side, module: &'a Rc<Module>) -> Self {
        Self {
            sources,
            side,
            home: module,
            module,
            depth: 0,
            finds_makers: true,
        }
    }

    pub(crate) fn function(&self, definition: &Rc<Definition>) -> Function {
        let parameters = definition.parameters.iter();
        Function {
            module: Rc::clone(self.module),
            definition: Rc::clone(definition),
            receiver: self.resolve(&definition.receiver),
            parameters: parameters.map(|it| self.resolve(&it.declared)).collect(),
        }
    }

    pub(crate) fn resolve(&self, text: &str) -> Type {
        let inner = Self {
            depth: self.depth + 1,
            ..*self
        };
        let shape = if self.depth > DEEPEST {
            Shape::Unknown
        } else {
            inner.shape(bare(text))
        };
        Type {
            text: text.trim().into(),
            shape,
        }
    }

    fn shape(&self, text: &str) -> Shape {
        let inner = |text: &str| Rc::new(self.resolve(text));
        let choices = split(text, '|');
        if choices.len() > 1 {
            return self.union(&choices);
        }
        if matches!(text, "interface{}" | "any") && self.sources.language.is_compiled() {
            return self.union(&["string", "int", "float64", "bool", "[]byte"]);
        }
        if let Some(plain) = plain(text).or_else(|| literal(text)) {
            return plain;
        }
        if let Some(item) = text.strip_prefix("[]").or(text.strip_suffix("[]")) {
            return Shape::List(inner(item));
        }
        if let Some((key, value)) = text.strip_prefix("map[").and_then(|it| it.split_once(']')) {
            return Shape::Map(inner(key), inner(value));
        }
        if let Some((item, length)) = array(text) {
            return Shape::Tuple(vec![self.resolve(item); length].into());
        }
        let Some(open) = text.find(['[', '<', '(']) else {
            return self.declared(text);
        };
        let Some(arguments) = text[open + 1..].strip_suffix([']', '>', ')']) else {
            return Shape::Unknown;
        };
        let name = text[..open].rsplit(['.', ':']).next().unwrap_or_default();
        match (name, split(arguments, ',').as_slice()) {
            ("", [item]) if text.starts_with('(') => self.resolve(item).shape,
            ("" | "Vec", ["u8"]) => Shape::Bytes,
            ("", [item]) if !item.contains(';') => Shape::List(inner(item)),
            (
                "list" | "List" | "Sequence" | "Iterable" | "Collection" | "Vec" | "Array"
                | "ReadonlyArray",
                [item],
            ) => Shape::List(inner(item)),
            ("Optional" | "Option", [item]) => Shape::Optional(inner(item)),
            ("Union" | "Literal", choices) => self.union(choices),
            ("dict" | "Dict" | "Mapping" | "HashMap" | "BTreeMap", [key, value]) => {
                Shape::Map(inner(key), inner(value))
            }
            ("" | "tuple" | "Tuple", items) if items.len() > 1 && !items.contains(&"...") => {
                Shape::Tuple(items.iter().map(|item| self.resolve(item)).collect())
            }
            _ if self.sources.language.is_compiled() => self.declared(text),
            _ => Shape::Unknown,
        }
    }

    fn union(&self, choices: &[&str]) -> Shape {
        let mut members = Vec::new();
        let mut values = Vec::new();
        for choice in choices {
            if matches!(*choice, "None" | "null" | "undefined") {
                continue;
            }
            let member = self.resolve(choice);
            match &member.shape {
                Shape::OneOf(own) => values.extend_from_slice(own),
                _ => members.push(member),
            }
        }
        if !values.is_empty() {
            members.push(Type::unnamed(Shape::OneOf(values.into())));
        }
        let required = match &members[..] {
            [only] => only.clone(),
            _ => Type::unnamed(Shape::Either(members.into())),
        };
        // Where `undefined` is allowed, `null` is not.
        if choices.contains(&"None") || choices.contains(&"null") {
            Shape::Optional(Rc::new(required))
        } else {
            required.shape
        }
    }
}

/// The item and the length of Go's `[4]byte` or Rust's `[u8; 4]`.
fn array(text: &str) -> Option<(&str, usize)> {
    let (inside, after) = text.strip_prefix('[')?.split_once(']')?;
    let (item, length) = inside.split_once(';').unwrap_or((after, inside));
    let length = length.trim().parse().ok()?;
    (!item.is_empty() && length <= LONGEST_ARRAY).then_some((item, length))
}

/// The shape of a type that the language itself provides.
pub(crate) fn plain(name: &str) -> Option<Shape> {
    let signed = |bits: u32| Shape::Int {
        min: -(1 << (bits - 1)),
        max: (1 << (bits - 1)) - 1,
    };
    let unsigned = |bits: u32| Shape::Int {
        min: 0,
        max: (1 << bits) - 1,
    };
    Some(match name {
        "" | "any" | "Any" | "object" | "list" | "dict" => Shape::Any,
        "bool" | "boolean" => Shape::Bool,
        "i8" | "int8" => signed(8),
        "i16" | "int16" => signed(16),
        "i32" | "int32" => signed(32),
        "int" | "number" | "i64" | "i128" | "isize" | "int64" | "time.Duration" => signed(64),
        "u8" | "uint8" | "byte" => unsigned(8),
        "u16" | "uint16" => unsigned(16),
        "u32" | "uint32" => unsigned(32),
        "u64" | "u128" | "usize" | "uint" | "uint64" => unsigned(64),
        "float" | "f32" | "f64" | "float32" | "float64" => Shape::Float,
        "char" | "rune" => Shape::Char,
        "str" | "string" | "String" | "impl AsRef<str>" | "impl Into<String>" => Shape::Str,
        "bytes" | "[]byte" => Shape::Bytes,
        _ => return None,
    })
}

/// A type that has one value, as `"fast"` in `"fast" | "slow"`.
fn literal(text: &str) -> Option<Shape> {
    let value = match text.strip_prefix(['"', '\'']) {
        Some(rest) => Value::Str(unescape(rest.strip_suffix(['"', '\''])?)),
        None => Value::Int(text.parse().ok()?),
    };
    Some(Shape::OneOf([value].into()))
}
