//! The functions, constants and types of one source file.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;

use shipmoor_lang::syntax;
use tree_sitter::Node;

use crate::language::Language;
use crate::literals::literal;
use crate::value::Value;

#[derive(Default)]
pub(crate) struct Module {
    pub(crate) path: String,
    pub(crate) text: Rc<str>,
    pub(crate) definitions: Vec<Rc<Definition>>,
    pub(crate) types: Vec<TypeDeclaration>,
    /// Fields that the language's own rules hide, though a program can still see them.
    pub(crate) private_fields: Vec<String>,
    /// Its parameters have declared types, as a rule.
    pub(crate) is_typed: bool,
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
    /// In Go: the receiver's name.
    pub(crate) receiver_name: String,
    /// In Go and Rust: the types that we put in place of its type parameters.
    pub(crate) type_arguments: Vec<String>,
    /// In Rust: the type that `Self` means, and the trait that it implements.
    pub(crate) own_type: String,
    pub(crate) implements: Option<String>,
    /// A value that a call made, as in `const parse = memoize(...)`.
    pub(crate) may_be_function: bool,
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
    /// The names that it uses, without the one that it defines.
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
    /// A literal may leave it out.
    pub(crate) is_optional: bool,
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
        let parameters = module.definitions.iter().flat_map(|it| &it.parameters);
        let typed = parameters.clone().filter(|it| !it.declared.is_empty());
        module.is_typed = typed.count() * 4 > parameters.count();
        Some(module)
    }

    /// The last definition of a name is the one that holds.
    pub(crate) fn find(&self, like: &Definition) -> Option<&Rc<Definition>> {
        let mut all = self.definitions.iter();
        all.rfind(|it| it.names == like.names && it.implements == like.implements)
    }

    pub(crate) fn type_named(&self, name: &str) -> Option<&TypeBody> {
        let declaration = self.types.iter().find(|it| it.name == name)?;
        Some(&declaration.body)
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
        let mut is_named = false;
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
                if is_named || source != definition.name() {
                    definition.identifiers.insert(source.to_owned());
                }
                is_named |= source == definition.name();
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
