//! The functions, classes and constants of a Python file.

use tree_sitter::Node;

use crate::literals::default_value;
use crate::module::{Definition, Kind, Module, Parameter, TypeBody, TypeDeclaration};
use crate::syntax::{field, has_child, items_of, named_children, within};

const DEEPEST: usize = 8;

pub(super) fn read(block: Node<'_>, text: &str, scope: &[String], module: &mut Module) {
    for statement in named_children(block) {
        let node = statement
            .child_by_field_name("definition")
            .unwrap_or(statement);
        let name = field(node, "name", text);
        match (node.kind(), node.child_by_field_name("body")) {
            ("function_definition", _) => function(statement, node, text, scope, module),
            ("class_definition", Some(body)) if scope.len() < DEEPEST => {
                module.types.push(TypeDeclaration {
                    name: name.to_owned(),
                    body: TypeBody::Other(String::new()),
                });
                read(body, text, &within(scope, name), module);
            }
            ("expression_statement", _) => assignment(node, text, scope, module),
            // What depends on a version or on an import is defined inside these.
            ("if_statement" | "try_statement", _) if statement.start_position().column < 16 => {
                for block in blocks(node) {
                    read(block, text, scope, module);
                }
            }
            _ => {}
        }
    }
}

/// The blocks of a statement and of its clauses.
fn blocks(statement: Node<'_>) -> Vec<Node<'_>> {
    let clauses = named_children(statement).into_iter();
    let clauses = clauses.filter(|it| it.kind().ends_with("_clause"));
    let parts = [statement]
        .into_iter()
        .chain(clauses)
        .flat_map(named_children);
    parts.filter(|it| it.kind() == "block").collect()
}

fn function(whole: Node<'_>, node: Node<'_>, text: &str, scope: &[String], module: &mut Module) {
    let name = field(node, "name", text);
    let decorators = &text[whole.start_byte()..node.start_byte()];
    if decorators.contains(".setter") || decorators.contains(".deleter") {
        return;
    }
    let kind = match name {
        _ if scope.is_empty() => Kind::Function,
        _ if decorators.contains("staticmethod") || decorators.contains("classmethod") => {
            Kind::Function
        }
        _ if decorators.contains("property") => Kind::Getter,
        "__init__" | "__post_init__" => Kind::Constructor,
        _ => Kind::Method,
    };
    let mut parameters = parameters(node, text);
    if !scope.is_empty() && !decorators.contains("staticmethod") && !parameters.is_empty() {
        parameters.remove(0);
    }
    // A dataclass runs this from the `__init__` that it generates.
    let name = if kind == Kind::Constructor {
        "__init__"
    } else {
        name
    };
    let names = within(scope, name);
    let is_special = |name: &str| name.starts_with("__") && name.ends_with("__");
    let obstacle = if matches!(
        name,
        "__hash__" | "__new__" | "__del__" | "__init_subclass__"
    ) {
        Some("only Python itself calls it")
    } else if name.starts_with("__") && !is_special(name) && !scope.is_empty() {
        Some("it is private to its class, so it is reached only through its callers")
    } else {
        None
    };
    module.add(Definition {
        parameters,
        obstacle,
        is_async: has_child(node, "async"),
        is_public: names
            .iter()
            .all(|it| !it.starts_with('_') || is_special(it)),
        ..Definition::new(kind, names, whole, text)
    });
}

fn parameters(function: Node<'_>, text: &str) -> Vec<Parameter> {
    let mut parameters = Vec::new();
    let mut is_keyword_only = false;
    for node in items_of(function, "parameters") {
        let source = &text[node.byte_range()];
        let name = source.split([':', '=']).next().unwrap_or_default().trim();
        if !matches!(name, "*" | "/") && !name.starts_with("**") {
            let default = node.child_by_field_name("value");
            parameters.push(Parameter {
                name: name.trim_start_matches('*').to_owned(),
                declared: annotation(field(node, "type", text)).to_owned(),
                default: default.map(|value| default_value(value, text)),
                is_keyword_only,
                is_rest: name.starts_with('*'),
            });
        }
        is_keyword_only |= name.starts_with('*');
    }
    parameters
}

/// Without the quotes of a forward reference.
fn annotation(text: &str) -> &str {
    text.trim_matches(['"', '\''])
}

fn assignment(statement: Node<'_>, text: &str, scope: &[String], module: &mut Module) {
    let Some(node) = statement
        .named_child(0)
        .filter(|it| it.kind() == "assignment")
    else {
        return;
    };
    let name = field(node, "left", text);
    let value = field(node, "right", text);
    let is_alias = field(node, "type", text).ends_with("TypeAlias");
    if is_alias || value.contains("Literal[") || value.contains("Union[") {
        module.types.push(TypeDeclaration {
            name: name.to_owned(),
            body: TypeBody::Alias(annotation(value).to_owned()),
        });
    }
    module.add(Definition {
        is_public: !name.starts_with('_'),
        ..Definition::new(Kind::Value, within(scope, name), node, text)
    });
}
