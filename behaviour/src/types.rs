//! What a parameter's declared type allows. One reader serves every language, since their names
//! for plain types do not clash.

use std::rc::Rc;

use crate::project::{Side, Sources};
use crate::source::{self, Definition, Kind, Module, TypeBody};
use crate::value::Value;

/// Types that nest deeper than this, as recursive ones do, are not followed.
const DEEPEST: usize = 5;

#[derive(Clone, Debug)]
pub(crate) struct Type {
    /// As written.
    pub(crate) text: String,
    pub(crate) shape: Shape,
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    /// No type is declared.
    Any,
    /// A type is declared, and we do not know its values.
    Unknown,
    Bool,
    Int {
        min: i128,
        max: i128,
    },
    Float,
    Char,
    Str,
    Bytes,
    OneOf(Vec<Value>),
    List(Box<Type>),
    Optional(Box<Type>),
    Tuple(Vec<Type>),
    Map(Box<Type>, Box<Type>),
    Fields(Vec<(String, Type)>),
    /// In Go and Rust: the function that makes one.
    Made(Rc<Function>),
}

/// A definition on one side of the change, with its types looked up.
#[derive(Clone)]
pub(crate) struct Function {
    pub(crate) module: Rc<Module>,
    pub(crate) definition: Rc<Definition>,
    pub(crate) receiver: Type,
    pub(crate) parameters: Vec<Type>,
}

impl std::fmt::Debug for Function {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.definition.names.join("."))
    }
}

impl Type {
    pub(crate) fn any() -> Self {
        Self::unnamed(Shape::Any)
    }

    pub(crate) fn unnamed(shape: Shape) -> Self {
        Self {
            text: String::new(),
            shape,
        }
    }

    /// The type of a list's or a tuple's item.
    pub(crate) fn item(&self, index: usize) -> Self {
        match &self.shape {
            Shape::List(item) => (**item).clone(),
            Shape::Tuple(items) if index < items.len() => items[index].clone(),
            _ => self.unknown_part(),
        }
    }

    pub(crate) fn key(&self) -> Self {
        match &self.shape {
            Shape::Map(key, _) => (**key).clone(),
            _ => self.unknown_part(),
        }
    }

    /// The type of a field, or of any value of a map.
    pub(crate) fn field(&self, name: &str) -> Self {
        let found = match &self.shape {
            Shape::Map(_, value) => Some(&**value),
            Shape::Fields(fields) => fields.iter().find(|it| it.0 == name).map(|it| &it.1),
            _ => None,
        };
        found.cloned().unwrap_or_else(|| self.unknown_part())
    }

    /// The type of the value where there is one.
    pub(crate) fn required(&self) -> &Self {
        match &self.shape {
            Shape::Optional(inner) => inner.required(),
            _ => self,
        }
    }

    /// Equal for two types that take the same values, such as `&[u32]` and `Vec<u32>`.
    pub(crate) fn summary(&self) -> String {
        let list = |types: Vec<&Self>| types.into_iter().map(Self::summary).collect::<Vec<_>>();
        match &self.shape {
            Shape::List(item) => format!("list {}", item.summary()),
            Shape::Optional(inner) => format!("optional {}", inner.summary()),
            Shape::Tuple(items) => format!("{:?}", list(items.iter().collect())),
            Shape::Map(key, value) => format!("map {:?}", list(vec![key, value])),
            Shape::Fields(fields) => {
                let fields = fields.iter().map(|(name, it)| (name, it.summary()));
                format!("{:?}", fields.collect::<Vec<_>>())
            }
            Shape::Made(maker) => {
                format!("{maker:?}{:?}", list(maker.parameters.iter().collect()))
            }
            Shape::Unknown => bare(&self.text).to_owned(),
            plain => format!("{plain:?}"),
        }
    }

    /// The functions that make this type's values, and those of the types inside it.
    pub(crate) fn makers(&self) -> Vec<Rc<Function>> {
        match &self.shape {
            Shape::List(inner) | Shape::Optional(inner) => inner.makers(),
            Shape::Made(maker) => vec![Rc::clone(maker)],
            _ => Vec::new(),
        }
    }

    fn unknown_part(&self) -> Self {
        match self.shape {
            Shape::Any => Self::any(),
            _ => Self::unnamed(Shape::Unknown),
        }
    }
}

impl Function {
    /// The type of the argument with this keyword, or at this position.
    pub(crate) fn parameter(&self, position: usize, keyword: Option<&str>) -> Type {
        let found = self.index_of(position, keyword);
        found.map_or_else(Type::any, |index| self.parameters[index].clone())
    }

    pub(crate) fn index_of(&self, position: usize, keyword: Option<&str>) -> Option<usize> {
        let mut parameters = self.definition.parameters.iter().enumerate();
        let (index, _) = parameters.find(|(index, parameter)| match keyword {
            Some(keyword) => parameter.name == keyword,
            None => !parameter.is_keyword_only && (*index == position || parameter.is_rest),
        })?;
        Some(index)
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.definition, &other.definition)
    }
}

/// Reads types as one file spells them.
pub(crate) struct Resolver<'a> {
    pub(crate) sources: &'a Sources<'a>,
    pub(crate) side: Side,
    pub(crate) module: &'a Rc<Module>,
}

impl Resolver<'_> {
    pub(crate) fn function(&self, definition: &Rc<Definition>) -> Function {
        self.function_at(definition, 0)
    }

    pub(crate) fn resolve(&self, text: &str) -> Type {
        self.resolve_at(text, 0)
    }

    fn function_at(&self, definition: &Rc<Definition>, depth: usize) -> Function {
        let parameters = definition.parameters.iter();
        Function {
            module: Rc::clone(self.module),
            definition: Rc::clone(definition),
            receiver: self.resolve_at(&definition.receiver, depth),
            parameters: parameters
                .map(|it| self.resolve_at(&it.declared, depth))
                .collect(),
        }
    }

    fn resolve_at(&self, text: &str, depth: usize) -> Type {
        let shape = if depth > DEEPEST {
            Shape::Unknown
        } else {
            self.shape(bare(text), depth + 1)
        };
        Type {
            text: text.trim().to_owned(),
            shape,
        }
    }

    fn shape(&self, text: &str, depth: usize) -> Shape {
        let inner = |text: &str| Box::new(self.resolve_at(text, depth));
        let all = |parts: &[&str]| parts.iter().map(|part| *inner(part)).collect();
        let choices = split(text, '|');
        if choices.len() > 1 {
            return self.union(&choices, depth);
        }
        if let Some(plain) = plain(text) {
            return plain;
        }
        if let Some(item) = text.strip_prefix("[]").or(text.strip_suffix("[]")) {
            return Shape::List(inner(item));
        }
        if let Some((key, value)) = text.strip_prefix("map[").and_then(|it| it.split_once(']')) {
            return Shape::Map(inner(key), inner(value));
        }
        let Some(open) = text.find(['[', '<', '(']) else {
            return self.declared(text, depth);
        };
        let Some(arguments) = text[open + 1..].strip_suffix([']', '>', ')']) else {
            return Shape::Unknown;
        };
        let name = text[..open].rsplit(['.', ':']).next().unwrap_or_default();
        match (name, split(arguments, ',').as_slice()) {
            ("", [item]) if text.starts_with('(') => self.shape(item, depth),
            ("" | "Vec", ["u8"]) => Shape::Bytes,
            ("", [item]) if !item.contains(';') => Shape::List(inner(item)),
            (
                "list" | "List" | "Sequence" | "Iterable" | "Collection" | "Vec" | "Array"
                | "ReadonlyArray",
                [item],
            ) => Shape::List(inner(item)),
            ("Optional" | "Option", [item]) => Shape::Optional(inner(item)),
            ("Union" | "Literal", choices) => self.union(choices, depth),
            ("dict" | "Dict" | "Mapping" | "HashMap" | "BTreeMap", [key, value]) => {
                Shape::Map(inner(key), inner(value))
            }
            ("" | "tuple" | "Tuple", items) if items.len() > 1 && !items.contains(&"...") => {
                Shape::Tuple(all(items))
            }
            _ => Shape::Unknown,
        }
    }

    fn union(&self, choices: &[&str], depth: usize) -> Shape {
        let is_empty = |choice: &&str| matches!(*choice, "None" | "null" | "undefined");
        let rest: Vec<_> = choices.iter().copied().filter(|it| !is_empty(it)).collect();
        let literals: Option<Vec<_>> = rest.iter().map(|choice| literal(choice)).collect();
        let required = match (literals, rest.as_slice()) {
            (Some(values), [_, ..]) => Type::unnamed(Shape::OneOf(values)),
            (_, [only]) => self.resolve_at(only, depth),
            _ if rest.iter().all(|choice| plain(choice).is_some()) => Type::any(),
            _ => Type::unnamed(Shape::Unknown),
        };
        // Where `undefined` is allowed, `null` is not.
        if choices.contains(&"None") || choices.contains(&"null") {
            Shape::Optional(Box::new(required))
        } else {
            required.shape
        }
    }

    /// A type of the project's own. A constructor comes before a literal, as it keeps invariants.
    fn declared(&self, name: &str, depth: usize) -> Shape {
        let language = self.sources.language;
        let neighbours = self.sources.product_paths();
        let scope: Vec<_> = neighbours
            .filter(|path| *path != self.module.path)
            .filter(|path| language.shares_names(path, &self.module.path))
            .filter_map(|path| self.sources.module(self.side, path))
            .collect();
        let scope = || std::iter::once(self.module).chain(&scope);
        for module in scope().filter(|_| language.is_compiled()) {
            let resolver = Resolver { module, ..*self };
            let makers = module.definitions.iter().filter(|it| makes(it, name));
            let maker = makers
                .map(|it| resolver.function_at(it, depth + 2))
                .filter(|maker| maker.parameters.iter().all(is_plain))
                .min_by_key(|maker| maker.parameters.is_empty());
            if let Some(maker) = maker.filter(|it| !it.parameters.is_empty() || !self.is_open(name))
            {
                return Shape::Made(Rc::new(maker));
            }
        }
        let mut declarations = scope().flat_map(|module| &module.types);
        match declarations.find(|it| it.name == name).map(|it| &it.body) {
            Some(TypeBody::Alias(text)) => self.resolve_at(text, depth).shape,
            Some(TypeBody::Members(members)) => {
                Shape::OneOf(members.iter().map(Value::source).collect())
            }
            Some(TypeBody::Fields(fields)) if fields.iter().all(|field| field.is_public) => {
                let resolve = |it: &source::Field| self.resolve_at(&it.declared, depth);
                Shape::Fields(
                    fields
                        .iter()
                        .map(|field| (field.name.clone(), resolve(field)))
                        .collect(),
                )
            }
            _ => Shape::Unknown,
        }
    }

    /// Whether this file declares the type so that anyone can write a value of it.
    fn is_open(&self, name: &str) -> bool {
        let mut types = self.module.types.iter();
        types.any(|it| match &it.body {
            _ if it.name != name => false,
            TypeBody::Fields(fields) => fields.iter().all(|field| field.is_public),
            TypeBody::Members(_) => true,
            _ => false,
        })
    }
}

/// Whether a function gives a value of the type, or that and an error.
fn makes(definition: &Definition, name: &str) -> bool {
    let returns = definition.returns.as_str();
    let wrapped = match returns.split_once(['(', '<']) {
        None => returns,
        Some(("", rest)) => rest.strip_suffix(", error)").unwrap_or_default(),
        Some((wrapper, rest)) if wrapper.ends_with("Result") || wrapper == "Option" => {
            rest.split([',', '>']).next().unwrap_or_default()
        }
        Some(_) => "",
    };
    let is_usable = definition.kind == Kind::Function
        && definition.obstacle.is_none()
        && (definition.is_public || definition.name().starts_with("new"))
        && !definition.parameters.iter().any(|it| it.is_rest);
    is_usable && wrapped.trim_start_matches('*') == name
}

fn is_plain(declared: &Type) -> bool {
    match &declared.shape {
        Shape::List(inner) | Shape::Optional(inner) => is_plain(inner),
        Shape::Any | Shape::Unknown | Shape::Made(_) => false,
        _ => true,
    }
}

/// A type without what says how it is passed.
pub(crate) fn bare(text: &str) -> &str {
    let mut text = text.trim().trim_start_matches(['&', '*', '|']).trim_start();
    for prefix in ["mut ", "readonly "] {
        text = text.strip_prefix(prefix).unwrap_or(text);
    }
    text
}

fn plain(name: &str) -> Option<Shape> {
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
        "int" | "number" | "i64" | "i128" | "isize" | "int64" => signed(64),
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

fn literal(text: &str) -> Option<Value> {
    match text.strip_prefix(['"', '\'']) {
        Some(rest) => Some(Value::Str(source::unescape(
            rest.strip_suffix(['"', '\''])?,
        ))),
        None => text.parse().ok().map(Value::Int),
    }
}

/// The parts between the separators that stand outside all brackets.
pub(crate) fn split(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0_i32;
    let parts = text.split(|letter| {
        match letter {
            '[' | '<' | '(' | '{' => depth += 1,
            ']' | '>' | ')' | '}' => depth -= 1,
            _ => {}
        }
        letter == separator && depth == 0
    });
    parts.map(str::trim).filter(|it| !it.is_empty()).collect()
}
