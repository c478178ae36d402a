//! What a parameter's declared type allows.

mod declared;
mod resolver;

use std::rc::Rc;

pub(crate) use self::resolver::{Resolver, plain};
use crate::module::{Definition, Module};
use crate::value::Value;

#[derive(Clone, Debug)]
pub(crate) struct Type {
    /// As written.
    pub(crate) text: Rc<str>,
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
    OneOf(Rc<[Value]>),
    /// A union of other types.
    Either(Rc<[Type]>),
    List(Rc<Type>),
    Optional(Rc<Type>),
    Tuple(Rc<[Type]>),
    Map(Rc<Type>, Rc<Type>),
    Fields(Rc<[FieldType]>),
    Made(Rc<Maker>),
}

#[derive(Debug)]
pub(crate) struct FieldType {
    pub(crate) name: String,
    pub(crate) declared: Type,
    pub(crate) is_optional: bool,
}

/// In Go and Rust: how a caller gets a value of one of the project's types.
#[derive(Debug)]
pub(crate) struct Maker {
    pub(crate) constructor: Function,
    /// Those that change the value, and that the tests use.
    pub(crate) methods: Vec<Function>,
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
            text: Rc::default(),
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
            Shape::Fields(fields) => {
                (fields.iter().find(|it| it.name == name)).map(|it| &it.declared)
            }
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
            Shape::Tuple(items) | Shape::Either(items) => {
                format!("{:?}", list(items.iter().collect()))
            }
            Shape::Map(key, value) => format!("map {:?}", list(vec![key, value])),
            Shape::Fields(fields) => {
                let fields = fields.iter().map(|it| (&it.name, it.declared.summary()));
                format!("{:?}", fields.collect::<Vec<_>>())
            }
            Shape::Made(maker) => {
                let constructor = &maker.constructor;
                format!(
                    "{constructor:?}{:?}",
                    list(constructor.parameters.iter().collect())
                )
            }
            Shape::Unknown => bare(&self.text).to_owned(),
            plain => format!("{plain:?}"),
        }
    }

    /// The functions that make this type's values, and those of the types inside it.
    pub(crate) fn makers(&self) -> Vec<&Function> {
        match &self.shape {
            Shape::List(inner) | Shape::Optional(inner) => inner.makers(),
            Shape::Made(maker) => maker.methods.iter().chain([&maker.constructor]).collect(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn constructor(&self) -> Option<&Function> {
        match &self.shape {
            Shape::Made(maker) => Some(&maker.constructor),
            _ => None,
        }
    }

    pub(crate) fn method(&self, name: &str) -> Option<&Function> {
        match &self.shape {
            Shape::Made(maker) => maker.methods.iter().find(|it| it.definition.name() == name),
            _ => None,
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

    /// Empty if the function declares no such parameter.
    pub(crate) fn parameter_name(&self, position: usize, keyword: Option<&str>) -> &str {
        let found = self.index_of(position, keyword);
        found.map_or("", |index| &self.definition.parameters[index].name)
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

/// A type without what says how it is passed.
pub(crate) fn bare(text: &str) -> &str {
    let mut text = text.trim().trim_start_matches(['&', '*', '|']).trim_start();
    for prefix in ["mut ", "readonly "] {
        text = text.strip_prefix(prefix).unwrap_or(text);
    }
    text
}
