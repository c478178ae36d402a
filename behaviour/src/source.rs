//! The functions, constants and types of one source file.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;

use shipmoor_lang::syntax;
use tree_sitter::Node;

use crate::language::Language;
use crate::value::Value;

/// A longer string is a message or a document, and no input.
const LONGEST_CONSTANT: usize = 80;

#[derive(Default)]
pub(crate) struct Module {
    pub(crate) path: String,
    pub(crate) text: Rc<str>,
    pub(crate) definitions: Vec<Rc<Definition>>,
    pub(crate) types: Vec<TypeDeclaration>,
    /// Fields that the language's own rules hide, though a program can still see them.
    pub(crate) private_fields: Vec<String>,
    /// In JavaScript: each exported name, with the name that importers use.
    pub(crate) exports: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Called by its names alone, as a static method is too.
    #[default]
    Function,
    Constructor,
    Method,
    /// A method that is read as a field.
    Getter,
    /// A constant or a table. It is never called, but what uses it changes with it.
    Value,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Definition {
    pub(crate) kind: Kind,
    /// The classes, types or modules around it, then its own name.
    pub(crate) names: Vec<String>,
    /// Without the receiver.
    pub(crate) parameters: Vec<Parameter>,
    /// In Go and Rust: the receiver's type, and the result's, as written.
    pub(crate) receiver: String,
    pub(crate) returns: String,
    /// In Rust: the trait that it implements.
    pub(crate) implements: Option<String>,
    pub(crate) is_async: bool,
    pub(crate) is_public: bool,
    /// Why we cannot call it, if we cannot.
    pub(crate) obstacle: Option<&'static str>,
    /// Counted from 1.
    pub(crate) lines: Range<usize>,
    pub(crate) span: Range<usize>,
    pub(crate) body: Range<usize>,
    /// Equal for code that differs only in layout and comments.
    pub(crate) fingerprint: u64,
    pub(crate) identifiers: BTreeSet<String>,
    /// Its literals, each with the offset at which it stands.
    pub(crate) constants: Vec<(Value, usize)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    /// As written; empty if there is none.
    pub(crate) declared: String,
    /// [`Value::Opaque`] where it is not a literal.
    pub(crate) default: Option<Value>,
    pub(crate) is_keyword_only: bool,
    /// It takes all further arguments.
    pub(crate) is_rest: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct TypeDeclaration {
    pub(crate) name: String,
    pub(crate) body: TypeBody,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TypeBody {
    Alias(String),
    Fields(Vec<Field>),
    /// An expression for each member.
    Members(Vec<String>),
    /// The members of a Rust enum, as written, where some have fields.
    Variants(Vec<String>),
    /// What we cannot make a value from, with the text that its layout depends on.
    Other(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) declared: String,
    pub(crate) is_public: bool,
}

impl Module {
    pub(crate) fn parse(language: &dyn Language, path: &str, text: Rc<str>) -> Option<Self> {
        let tree = syntax::parse(syntax::Language::of_path(path)?, &text);
        let mut module = Self {
            path: path.to_owned(),
            text: Rc::clone(&text),
            ..Self::default()
        };
        language.read(tree.root_node(), &text, &mut module);
        Some(module)
    }

    /// The last definition of a name is the one that holds.
    pub(crate) fn find(&self, like: &Definition) -> Option<&Rc<Definition>> {
        let mut all = self.definitions.iter();
        all.rfind(|it| it.names == like.names && it.implements == like.implements)
    }

    pub(crate) fn add(&mut self, definition: Definition) {
        self.definitions.push(Rc::new(definition));
    }

    pub(crate) fn line_at(&self, offset: usize) -> &str {
        let start = self.text[..offset].rfind('\n').map_or(0, |at| at + 1);
        self.text[start..].lines().next().unwrap_or_default().trim()
    }
}

impl Definition {
    /// Reads all that is alike in every language from the whole of `node`.
    pub(crate) fn new(kind: Kind, names: Vec<String>, node: Node<'_>, text: &str) -> Self {
        let mut definition = Self {
            kind,
            names,
            lines: node.start_position().row + 1..node.end_position().row + 2,
            span: node.byte_range(),
            ..Self::default()
        };
        let mut hasher = DefaultHasher::new();
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            if is_comment(node) {
                continue;
            }
            let source = &text[node.byte_range()];
            let mut children: Vec<_> = node.children(&mut node.walk()).collect();
            children.retain(|child| !is_comment(*child));
            (node.kind_id(), children.len()).hash(&mut hasher);
            if children.is_empty() || node.kind().contains("string") {
                source.hash(&mut hasher);
            }
            if node.kind().ends_with("identifier") && children.is_empty() {
                definition.identifiers.insert(source.to_owned());
            }
            if let Some(value) = literal(node, text) {
                definition.constants.push((value, node.start_byte()));
            }
            pending.extend(children.into_iter().rev());
        }
        definition.fingerprint = hasher.finish();
        definition
    }

    pub(crate) fn name(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    /// The class, type or module that it is in.
    pub(crate) fn owner(&self) -> &[String] {
        &self.names[..self.names.len().saturating_sub(1)]
    }

    /// The name that its callers write.
    pub(crate) fn called_as(&self) -> &str {
        match (self.kind, self.owner()) {
            (Kind::Constructor, [.., class]) => class,
            _ => self.name(),
        }
    }

    pub(crate) fn has_receiver(&self) -> bool {
        matches!(self.kind, Kind::Method | Kind::Getter)
    }
}

/// A docstring counts as one.
fn is_comment(node: Node<'_>) -> bool {
    let is_docstring = node.kind() == "expression_statement"
        && node.child_count() == 1
        && node.child(0).is_some_and(|it| it.kind() == "string");
    is_docstring || node.kind().contains("comment")
}

/// The value of a number, character or string in any of the grammars.
pub(crate) fn literal(node: Node<'_>, text: &str) -> Option<Value> {
    let source = &text[node.byte_range()];
    match node.kind() {
        _ if !node.is_named() => None,
        "integer" | "float" | "number" | "int_literal" | "float_literal" | "integer_literal" => {
            number(source)
        }
        "string"
        | "template_string"
        | "string_literal"
        | "interpreted_string_literal"
        | "raw_string_literal"
        | "rune_literal"
        | "char_literal" => {
            let start = source.find(['"', '\'', '`'])?;
            let quote = source[start..].chars().next()?;
            let inner = source[start + 1..].trim_end_matches('#');
            let inner = inner.strip_suffix(quote)?;
            (inner.len() <= LONGEST_CONSTANT).then(|| Value::Str(unescape(inner)))
        }
        "regex_pattern" if source.len() <= LONGEST_CONSTANT => Some(Value::Str(source.to_owned())),
        _ => None,
    }
}

/// A parameter's default, as far as it tells the parameter's type.
pub(crate) fn default_value(node: Node<'_>, text: &str) -> Value {
    match node.kind() {
        "true" => Value::Bool(true),
        "false" => Value::Bool(false),
        _ => literal(node, text).unwrap_or(Value::Opaque),
    }
}

pub(crate) fn number(source: &str) -> Option<Value> {
    let digits = source.replace('_', "").to_lowercase();
    let without_suffix = digits.split(['u', 'i', 'n']).next()?;
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
        if let Some(rest) = without_suffix.strip_prefix(prefix) {
            return i128::from_str_radix(rest, radix).ok().map(Value::Int);
        }
    }
    let decimal = without_suffix.split('f').next()?;
    let float = || decimal.parse().ok().filter(|it: &f64| it.is_finite());
    let integer = decimal.parse().ok().map(Value::Int);
    integer.or_else(|| float().map(Value::Float))
}

/// Reads the escapes that the languages share. Any other stays as written, as in a pattern.
pub(crate) fn unescape(text: &str) -> String {
    let mut result = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        result.push_str(before);
        let (letter, length) = escaped(after).unwrap_or(('\\', 0));
        result.push(letter);
        rest = &after[length..];
    }
    result + rest
}

/// The character that follows a backslash, and how many bytes spell it.
fn escaped(text: &str) -> Option<(char, usize)> {
    let code = |digits: &str| char::from_u32(u32::from_str_radix(digits, 16).ok()?);
    Some(match text.chars().next()? {
        'n' => ('\n', 1),
        'r' => ('\r', 1),
        't' => ('\t', 1),
        '0' => ('\0', 1),
        letter @ ('\\' | '"' | '\'') => (letter, 1),
        'x' => (code(text.get(1..3)?)?, 3),
        'u' if text.starts_with("u{") => {
            let end = text.find('}')?;
            (code(&text[2..end])?, end + 1)
        }
        'u' => (code(text.get(1..5)?)?, 5),
        _ => return None,
    })
}

pub(crate) fn named_children(node: Node<'_>) -> Vec<Node<'_>> {
    let mut children: Vec<_> = node.named_children(&mut node.walk()).collect();
    children.retain(|child| !child.kind().contains("comment"));
    children
}

/// The named children of a field of `node`.
pub(crate) fn items_of<'n>(node: Node<'n>, name: &str) -> Vec<Node<'n>> {
    let list = node.child_by_field_name(name);
    list.map(named_children).unwrap_or_default()
}

/// The text of a field of `node`; empty if it has none.
pub(crate) fn field<'t>(node: Node<'_>, name: &str, text: &'t str) -> &'t str {
    let child = node.child_by_field_name(name);
    child.map_or("", |child| &text[child.byte_range()])
}

pub(crate) fn has_child(node: Node<'_>, kind: &str) -> bool {
    node.children(&mut node.walk()).any(|it| it.kind() == kind)
}

pub(crate) fn within(scope: &[String], name: &str) -> Vec<String> {
    [scope, &[name.to_owned()]].concat()
}

/// `text` with each piece inserted at its offset.
pub(crate) fn with_insertions(text: &str, mut insertions: Vec<(usize, String)>) -> String {
    insertions.sort_by_key(|(offset, _)| *offset);
    let mut result = String::new();
    let mut from = 0;
    for (offset, piece) in insertions {
        result.push_str(&text[from..offset]);
        result.push_str(&piece);
        from = offset;
    }
    result + &text[from..]
}
