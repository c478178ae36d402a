//! Inputs and results, in one form for every language. Recorders and drivers write it as JSON.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Value {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Char(char),
    Str(String),
    /// Each character up to U+00FF stands for one byte.
    Bytes(String),
    List(Vec<Value>),
    /// What an iterator or a generator gave.
    Yielded(Vec<Value>),
    Tuple(Vec<Value>),
    Set(Vec<Value>),
    Map(Vec<(Value, Value)>),
    /// An object by its public fields. A JavaScript object literal has no name.
    Object {
        name: String,
        fields: Vec<(String, Value)>,
    },
    /// An input object, by the calls that make it. Its private state is never copied, since a
    /// refactoring is free to change that.
    Made(Box<Recipe>),
    /// An expression that we use as it is, such as a member of an enum.
    Source {
        text: String,
        import: Option<Symbol>,
    },
    /// Something that cannot be described, and so equals everything.
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recipe {
    /// The class, or the function that makes the object.
    pub(crate) maker: Symbol,
    pub(crate) arguments: Vec<Argument>,
    /// The methods that were called on it since.
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    pub(crate) method: String,
    pub(crate) arguments: Vec<Argument>,
}

/// A name at the top of a module.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Symbol {
    /// In Python a dotted name, and in JavaScript a path from the repository's root.
    pub(crate) module: String,
    pub(crate) name: String,
    /// In JavaScript, the name under which it is exported.
    #[serde(default)]
    pub(crate) export: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Argument {
    #[serde(default)]
    pub(crate) keyword: Option<String>,
    pub(crate) value: Value,
}

/// The inputs of one call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    #[serde(default)]
    pub(crate) receiver: Option<Value>,
    pub(crate) arguments: Vec<Argument>,
}

impl Value {
    pub(crate) fn source(text: impl Into<String>) -> Self {
        Self::Source {
            text: text.into(),
            import: None,
        }
    }

    pub(crate) fn number(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            _ => None,
        }
    }

    /// The items of anything that has them in an order.
    pub(crate) fn sequence(&self) -> Option<&[Self]> {
        match self {
            Self::List(items) | Self::Yielded(items) | Self::Tuple(items) => Some(items),
            _ => None,
        }
    }

    /// Whether a call could change it.
    pub(crate) fn is_mutable(&self) -> bool {
        matches!(
            self,
            Self::List(_) | Self::Set(_) | Self::Map(_) | Self::Object { .. } | Self::Made(_)
        )
    }

    /// Whether all of it could be described.
    pub(crate) fn is_whole(&self) -> bool {
        !self.any(&|part| *part == Self::Opaque)
    }

    /// Whether `test` holds for this value or for any inside it.
    pub(crate) fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        let in_arguments = |arguments: &[Argument]| arguments.iter().any(|it| it.value.any(test));
        test(self)
            || match self {
                Self::List(items)
                | Self::Yielded(items)
                | Self::Tuple(items)
                | Self::Set(items) => items.iter().any(|item| item.any(test)),
                Self::Map(entries) => entries
                    .iter()
                    .any(|(key, value)| key.any(test) || value.any(test)),
                Self::Object { fields, .. } => fields.iter().any(|(_, value)| value.any(test)),
                Self::Made(recipe) => {
                    in_arguments(&recipe.arguments)
                        || recipe.steps.iter().any(|it| in_arguments(&it.arguments))
                }
                _ => false,
            }
    }
}

impl From<Value> for Argument {
    fn from(value: Value) -> Self {
        Self {
            keyword: None,
            value,
        }
    }
}

impl Call {
    pub(crate) fn values(&self) -> impl Iterator<Item = &Value> {
        let arguments = self.arguments.iter().map(|argument| &argument.value);
        self.receiver.iter().chain(arguments)
    }

    /// Equal for equal calls, and longer for larger ones.
    pub(crate) fn key(&self) -> String {
        to_json(self)
    }
}

/// JSON text. For a string that is also its literal in Python, JavaScript and Go.
pub(crate) fn to_json(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("our values have only string keys")
}
