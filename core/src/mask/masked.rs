//! Text that is known to have been masked, and the ways to cut and combine it that keep it so.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::ops::{Deref, Range};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

/// Text that may go to an agent, a report or a trace. It comes from [`mask`](super::mask), from our
/// own string literals, or from other `Masked` values through [`masked!`](crate::masked).
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct Masked(pub(super) String);

impl Masked {
    /// A path, a digest or a recorded test's id. These stay as they are, since they must be handed back exactly.
    pub fn identifier(name: &str) -> Self {
        Self(name.to_owned())
    }

    /// The text, with its secrets already replaced.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The zero-based lines in `range` that exist, with their line endings.
    pub fn window(&self, range: Range<usize>) -> Self {
        Self(
            self.0
                .split_inclusive('\n')
                .take(range.end)
                .skip(range.start)
                .collect(),
        )
    }

    /// Each line, without its ending.
    pub fn masked_lines(&self) -> impl DoubleEndedIterator<Item = Self> + '_ {
        self.0.lines().map(|line| Self(line.to_owned()))
    }

    /// The part of this text that `select` picks, as in `text.part(str::trim)`.
    pub fn part(&self, select: impl FnOnce(&str) -> &str) -> Self {
        Self(select(&self.0).to_owned())
    }

    /// At most `bytes` of the text, and an ellipsis if there was more.
    pub fn shortened(&self, bytes: usize) -> Self {
        let kept = &self.0[..self.0.floor_char_boundary(bytes)];
        Self(if kept.len() < self.0.len() {
            format!("{kept}…")
        } else {
            kept.to_owned()
        })
    }

    /// The text as a JSON string, quotes included.
    pub fn quoted(&self) -> Self {
        Self(serde_json::Value::from(self.as_str()).to_string())
    }

    /// Appends something that can hold no secret.
    pub fn push(&mut self, part: impl Safe) {
        self.0.push_str(&part.to_string());
    }

    /// The parts, with `separator` between them.
    pub fn join<T: Safe>(parts: impl IntoIterator<Item = T>, separator: &'static str) -> Self {
        Self(
            parts
                .into_iter()
                .map(|part| part.to_string())
                .collect::<Vec<_>>()
                .join(separator),
        )
    }

    #[doc(hidden)]
    pub fn from_macro(text: fmt::Arguments<'_>) -> Self {
        Self(text.to_string())
    }
}

/// What can hold no secret: masked text, our own literals and numbers.
pub trait Safe: Display {}

impl Safe for Masked {}
impl Safe for &'static str {}
impl Safe for char {}
impl Safe for usize {}
impl Safe for u32 {}
impl Safe for u64 {}
impl Safe for i32 {}
impl<T: Safe> Safe for &T {}

#[doc(hidden)]
pub fn safe<T: Safe>(part: &T) -> &T {
    part
}

/// `format!` for [`Masked`] text. Arguments are positional, and each must be [`Safe`].
#[macro_export]
macro_rules! masked {
    ($format:literal $(, $part:expr)* $(,)?) => {
        // `concat!` turns off `{name}` captures, which would get past the check.
        $crate::mask::Masked::from_macro(format_args!(concat!($format) $(, $crate::mask::safe(&$part))*))
    };
}

impl From<&'static str> for Masked {
    fn from(literal: &'static str) -> Self {
        Self(literal.to_owned())
    }
}

impl From<Masked> for String {
    fn from(masked: Masked) -> Self {
        masked.0
    }
}

impl<T: Safe> FromIterator<T> for Masked {
    fn from_iter<I: IntoIterator<Item = T>>(parts: I) -> Self {
        Self::join(parts, "")
    }
}

impl Deref for Masked {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Masked {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl PartialEq<&str> for Masked {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl Display for Masked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Reading masks, so a field of this type is safe whoever wrote the document.
impl<'de> Deserialize<'de> for Masked {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| super::mask(&text))
    }
}

impl JsonSchema for Masked {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}
