//! The part of a source file that decides what it does: its syntax tree without layout, comments and
//! the type annotations that nothing reads at run time.

use std::collections::BTreeSet;

use tree_sitter::Node;

use crate::outline::{children, field};
use crate::syntax::{self, Language};

/// Comments that a compiler, a bundler or the kernel reads.
const DIRECTIVES: &str = "#! //go: //export //line +build @jsx @flow webpack \
                          @vite-ignore __PURE__ <reference #cgo #include";
/// Code that shows its own documentation, in `--help` or an API's description.
const READS_DOCS: &str = "__doc__ getdoc .command .group( .callback FastAPI APIRouter .tool \
                          clap displaydoc JsonSchema ToSchema";
/// Python decorators that read no annotation.
const PLAIN_DECORATORS: &str = "property setter deleter staticmethod classmethod abstractmethod \
                                overload override final wraps contextmanager cached_property \
                                lru_cache cache";
const PYTHON_TYPING_MODULES: [&str; 4] = [
    "typing",
    "typing_extensions",
    "collections.abc",
    "__future__",
];
const TYPESCRIPT_TYPES: [&str; 6] = [
    "type_annotation",
    "type_alias_declaration",
    "interface_declaration",
    "type_arguments",
    "type_parameters",
    "function_signature",
];

/// Two texts with the same tokens behave alike. `None` if the text does not parse.
pub(crate) fn tokens(language: Language, text: &str) -> Option<Vec<String>> {
    let tree = syntax::parse(language, text);
    if tree.root_node().has_error() {
        return None;
    }
    let reader = Reader {
        language,
        text,
        reads_docs: READS_DOCS
            .split_whitespace()
            .any(|sign| text.contains(sign)),
        imports_typing: text.lines().any(|line| line == "import typing"),
        has_decorators: text.lines().any(|line| line.trim_start().starts_with('@')),
    };
    let mut tokens = Vec::new();
    let mut pending = vec![Piece::Node(tree.root_node())];
    while let Some(piece) = pending.pop() {
        match piece {
            Piece::Text(text) => tokens.push(text.to_owned()),
            Piece::Node(node) => pending.extend(reader.expand(node).into_iter().rev()),
        }
    }
    // An import for annotations matters after all, where other code uses what it binds.
    let mut used = reader.typing_imports(tree.root_node());
    used.retain(|name| tokens.iter().any(|token| token == name));
    tokens.extend(used.into_iter().map(str::to_owned));
    Some(tokens)
}

enum Piece<'t> {
    Node(Node<'t>),
    Text(&'t str),
}

struct Reader<'t> {
    language: Language,
    text: &'t str,
    reads_docs: bool,
    has_decorators: bool,
    imports_typing: bool,
}

impl<'t> Reader<'t> {
    fn expand(&self, node: Node<'t>) -> Vec<Piece<'t>> {
        let source = self.source(node);
        let kind = node.kind();
        if kind == "string" {
            return self.string(source);
        }
        if node.child_count() == 0 || kind.contains("string") || kind.contains("comment") {
            return vec![Piece::Text(source)];
        }
        let mut parts = children(node);
        if let Some(inner) = self.unwrapped(node, &parts) {
            return vec![Piece::Node(inner)];
        }
        parts.retain(|part| !self.is_inert(*part, node));
        // In a subscript or a macro's input, even the last comma has a meaning.
        if let [.., comma, close] = parts[..]
            && comma.kind() == ","
            && matches!(close.kind(), ")" | "]" | "}")
            && !matches!(kind, "subscript" | "token_tree")
        {
            parts.remove(parts.len() - 2);
        }
        // The brackets keep the tree's shape, which in Python is all that indentation says.
        let mut pieces = vec![Piece::Text(shape(kind))];
        pieces.extend(parts.into_iter().map(Piece::Node));
        pieces.push(Piece::Text("\0"));
        pieces
    }

    /// Python's and JavaScript's strings mean the same in either kind of quote.
    fn string(&self, source: &'t str) -> Vec<Piece<'t>> {
        let (prefix, quoted) = source.split_at(source.find(['"', '\'']).unwrap_or(0));
        let quote = if quoted.starts_with("\"\"\"") || quoted.starts_with("'''") {
            3
        } else {
            1
        };
        let content = quoted.get(quote..quoted.len().saturating_sub(quote));
        vec![
            Piece::Text("string"),
            Piece::Text(prefix),
            Piece::Text(content.unwrap_or(quoted)),
        ]
    }

    /// The expression or name inside a wrapper that adds nothing to it.
    fn unwrapped(&self, node: Node<'t>, parts: &[Node<'t>]) -> Option<Node<'t>> {
        let mut named = parts
            .iter()
            .copied()
            .filter(|it| it.is_named() && !it.kind().contains("comment"));
        match node.kind() {
            "parenthesized_expression" if !self.source(node).contains("?.") => {
                named.next().filter(|_| named.next().is_none())
            }
            "as_expression" | "satisfies_expression" | "non_null_expression" => named.next(),
            "typed_parameter" if !self.reads_annotations(node) => named.next(),
            "call" => self.value_of_cast(node),
            _ => None,
        }
    }

    /// The `x` of `typing.cast(list[int], x)`. The type is evaluated, so it must need no other import.
    fn value_of_cast(&self, call: Node<'t>) -> Option<Node<'t>> {
        const BUILT_IN: &str = "bool bytes dict float frozenset int list object set str tuple type";
        let is_cast = field(call, "function", self.text) == Some("typing.cast");
        let arguments = call.child_by_field_name("arguments")?;
        if !is_cast || arguments.named_child_count() != 2 {
            return None;
        }
        let mut names = self
            .source(arguments.named_child(0)?)
            .split(['[', ']', ',', ' '])
            .filter(|name| !name.is_empty());
        let is_at_hand =
            |name: &str| name.starts_with("typing.") || BUILT_IN.split(' ').any(|it| it == name);
        arguments
            .named_child(1)
            .filter(|_| self.imports_typing && names.all(is_at_hand))
    }

    fn is_inert(&self, node: Node<'_>, parent: Node<'_>) -> bool {
        let source = self.source(node);
        if node.kind().contains("comment") {
            let is_doc = self.language == Language::Rust && source.starts_with("///");
            let start = source.lines().next().unwrap_or_default();
            let is_cgo = self.language == Language::Go && self.text.contains("import \"C\"");
            let is_encoding = self.language == Language::Python
                && node.start_position().row < 2
                && start.contains("coding");
            let is_read = is_cgo || is_encoding || (is_doc && self.reads_docs);
            return !is_read && !DIRECTIVES.split_whitespace().any(|it| start.contains(it));
        }
        match self.language {
            Language::Python => self.is_inert_python(node, parent),
            Language::JavaScript | Language::Go => {
                node.kind() == ";" && !parent.kind().starts_with("for")
            }
            Language::TypeScript | Language::Tsx => {
                let is_type = TYPESCRIPT_TYPES.contains(&node.kind())
                    || ["import type ", "export type ", "export interface "]
                        .iter()
                        .any(|it| source.starts_with(it));
                // A decorator can read types, through the metadata that the compiler emits.
                (is_type && !self.has_decorators)
                    || (node.kind() == ";" && !parent.kind().starts_with("for"))
            }
            _ => false,
        }
    }

    fn is_inert_python(&self, node: Node<'_>, parent: Node<'_>) -> bool {
        let field = |name| field(node, name, self.text).unwrap_or_default();
        match node.kind() {
            "line_continuation" | "future_import_statement" => true,
            "expression_statement" => {
                let is_plain_string = node.named_child_count() == 1
                    && node
                        .named_child(0)
                        .is_some_and(|it| it.kind() == "string" && it.named_child_count() <= 3);
                is_plain_string && !self.source(node).starts_with(['f', 'F']) && !self.reads_docs
            }
            "import_from_statement" => PYTHON_TYPING_MODULES.contains(&field("module_name")),
            "import_statement" => {
                let module = field("name").split(' ').next().unwrap_or_default();
                node.named_child_count() == 1 && PYTHON_TYPING_MODULES.contains(&module)
            }
            "if_statement" => {
                field("condition").rsplit('.').next() == Some("TYPE_CHECKING")
                    && !field("condition").contains(' ')
                    && node.child_by_field_name("alternative").is_none()
            }
            "(" | ")" => parent.kind() == "import_from_statement",
            // A model may use the alias.
            "type"
                if std::iter::successors(Some(parent), Node::parent)
                    .any(|it| it.kind() == "type_alias_statement") =>
            {
                false
            }
            "type" | "->" => !self.reads_annotations(parent),
            ":" => {
                matches!(parent.kind(), "typed_default_parameter" | "assignment")
                    && !self.reads_annotations(parent)
            }
            _ => false,
        }
    }

    /// The names that the module's own imports take from [`PYTHON_TYPING_MODULES`].
    fn typing_imports(&self, module: Node<'t>) -> BTreeSet<&'t str> {
        let mut names = BTreeSet::new();
        for import in children(module) {
            if import.kind().starts_with("import_") && self.is_inert(import, module) {
                let mut cursor = import.walk();
                let bound = import.children_by_field_name("name", &mut cursor);
                let bound = bound.map(|it| it.child_by_field_name("alias").unwrap_or(it));
                names.extend(bound.filter_map(|it| self.source(it).split('.').next()));
            }
        }
        names
    }

    /// Dataclasses and models read a class's annotations, and a decorator can read a function's.
    fn reads_annotations(&self, node: Node<'_>) -> bool {
        let is_scope =
            |it: &Node<'_>| matches!(it.kind(), "function_definition" | "class_definition");
        let Some(scope) = std::iter::successors(Some(node), Node::parent).find(is_scope) else {
            return false;
        };
        let is_plain = |decorator: &Node<'_>| {
            let call = self
                .source(*decorator)
                .split('(')
                .next()
                .unwrap_or_default();
            let name = call.rsplit(['.', '@']).next().unwrap_or_default().trim();
            decorator.kind() != "decorator"
                || PLAIN_DECORATORS.split_whitespace().any(|it| it == name)
        };
        let decorated = scope
            .parent()
            .filter(|it| it.kind() == "decorated_definition");
        scope.kind() == "class_definition"
            || [
                "get_type_hints",
                "Annotated[",
                "__annotations__",
                "Depends",
                "typer",
            ]
            .iter()
            .any(|it| self.text.contains(it))
            || decorated.is_some_and(|it| !children(it).iter().all(is_plain))
    }

    fn source(&self, node: Node<'_>) -> &'t str {
        &self.text[node.byte_range()]
    }
}

/// A parameter is of one kind with its annotation and without.
fn shape(kind: &str) -> &str {
    match kind {
        "typed_default_parameter" => "default_parameter",
        "optional_parameter" => "required_parameter",
        kind => kind,
    }
}
