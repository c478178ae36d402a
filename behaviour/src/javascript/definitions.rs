//! The functions, classes, constants, types and exports of a JavaScript or TypeScript file.

use std::rc::Rc;

use shipmoor_lang::javascript::is_function;
use tree_sitter::Node;

use super::jsdoc;
use crate::literals::default_value;
use crate::module::{Definition, Field, Kind, Module, Parameter, TypeBody, TypeDeclaration};
use crate::syntax::{field, has_child, items_of, named_children};
use crate::value::Value;

/// Stands for what is exported as the default and has no name.
const UNNAMED: &str = "main";

pub(super) fn read(root: Node<'_>, text: &str, module: &mut Module) {
    let mut reader = Reader { text, module };
    for statement in named_children(root) {
        reader.statement(statement);
    }
    let has_methods = |name: &str| {
        let mut definitions = module.definitions.iter();
        definitions.any(|it| it.has_receiver() && it.names[0] == name)
    };
    let finished = module.definitions.iter().map(|definition| {
        let mut definition = Definition::clone(definition);
        // A function with a prototype is a class.
        if definition.kind == Kind::Function && has_methods(&definition.names.join(".")) {
            definition.kind = Kind::Constructor;
            definition.names.push("constructor".to_owned());
        }
        let is_exported = module.exports.iter().any(|it| it.0 == definition.names[0]);
        let is_hidden = definition.name().starts_with('#') || !definition.is_public;
        if !is_exported || is_hidden {
            definition.obstacle = Some("it is private, so it is reached only through its callers");
        }
        definition.is_public = is_exported && !is_hidden && !definition.name().starts_with('_');
        Rc::new(definition)
    });
    module.definitions = finished.collect();
}

struct Reader<'a> {
    text: &'a str,
    module: &'a mut Module,
}

impl<'a> Reader<'a> {
    /// Gives the names that it declares.
    fn statement(&mut self, node: Node<'_>) -> Vec<&'a str> {
        let name = field(node, "name", self.text);
        match node.kind() {
            "export_statement" => self.export(node),
            "lexical_declaration" | "variable_declaration" => {
                let mut names = Vec::new();
                for declarator in named_children(node) {
                    let name = field(declarator, "name", self.text);
                    if let Some(value) = declarator.child_by_field_name("value") {
                        self.binding(name, value);
                        names.push(name);
                    }
                }
                return names;
            }
            "expression_statement" => {
                if let Some(assignment) = node.named_child(0) {
                    self.assignment(assignment);
                }
            }
            "type_alias_declaration" | "interface_declaration" => self.type_declaration(name, node),
            _ if is_function(node) || is_class(node) => {
                self.binding(name, node);
                return vec![name];
            }
            _ => {}
        }
        Vec::new()
    }

    fn export(&mut self, node: Node<'_>) {
        if let Some(declaration) = node.child_by_field_name("declaration") {
            for name in self.statement(declaration) {
                self.add_export(
                    name,
                    if has_child(node, "default") {
                        "default"
                    } else {
                        name
                    },
                );
            }
        } else if let Some(value) = node.child_by_field_name("value") {
            self.export_value("default", value);
        } else if node.child_by_field_name("source").is_none() {
            for specifier in named_children(node).into_iter().flat_map(named_children) {
                let name = field(specifier, "name", self.text);
                let alias = field(specifier, "alias", self.text);
                self.add_export(name, if alias.is_empty() { name } else { alias });
            }
        }
    }

    /// CommonJS exports, and methods put on a prototype.
    fn assignment(&mut self, node: Node<'_>) {
        let Some(mut value) = node.child_by_field_name("right") else {
            return;
        };
        while value.kind() == "assignment_expression"
            && let Some(inner) = value.child_by_field_name("right")
        {
            value = inner;
        }
        let target = field(node, "left", self.text);
        let parts: Vec<_> = target.trim_start_matches("module.").split('.').collect();
        match parts[..] {
            ["exports"] if value.kind() == "object" => {
                for member in named_children(value) {
                    let (name, value) = self.member(member);
                    self.export_value(name, value);
                }
            }
            ["exports"] => self.export_value("default", value),
            ["exports", name] => self.export_value(name, value),
            [class, "prototype", name] if is_function(value) => {
                self.function(Kind::Method, &[class, name], value);
            }
            [owner, name] if is_function(value) => {
                self.function(Kind::Function, &[owner, name], value);
            }
            _ => {}
        }
    }

    fn export_value(&mut self, export: &str, value: Node<'_>) {
        if value.kind().ends_with("identifier") {
            return self.add_export(&self.text[value.byte_range()], export);
        }
        let name = match (export, field(value, "name", self.text)) {
            ("default", "") => UNNAMED,
            ("default", own) => own,
            _ => export,
        };
        self.binding(name, value);
        self.add_export(name, export);
    }

    fn add_export(&mut self, name: &str, export: &str) {
        self.module
            .exports
            .push((name.to_owned(), export.to_owned()));
    }

    /// The name and the value of a member of an object or a class.
    fn member<'n>(&self, node: Node<'n>) -> (&'a str, Node<'n>) {
        let name = ["key", "name", "property"].map(|it| field(node, it, self.text));
        let name = name.into_iter().find(|it| !it.is_empty());
        let value = node.child_by_field_name("value").unwrap_or(node);
        (name.unwrap_or(&self.text[node.byte_range()]), value)
    }

    fn binding(&mut self, name: &str, value: Node<'_>) {
        if !is_identifier(name) {
            return;
        }
        if is_function(value) {
            return self.function(Kind::Function, &[name], value);
        }
        if is_class(value) {
            return self.class(name, value);
        }
        let names = vec![name.to_owned()];
        let is_made = matches!(value.kind(), "call_expression" | "as_expression");
        self.module.add(Definition {
            is_public: true,
            may_be_function: is_made,
            body: value.byte_range(),
            ..Definition::new(Kind::Value, names, value, self.text)
        });
        for member in named_children(value)
            .into_iter()
            .filter(|_| value.kind() == "object")
        {
            let (key, member) = self.member(member);
            if is_function(member) && !has_child(member, "get") {
                self.function(Kind::Function, &[name, key], member);
            }
        }
    }

    fn class(&mut self, class: &str, node: Node<'_>) {
        self.module.types.push(TypeDeclaration {
            name: class.to_owned(),
            body: TypeBody::Other(String::new()),
        });
        for member in items_of(node, "body") {
            let (name, value) = self.member(member);
            for part in items_of(member, "parameters").into_iter().chain([member]) {
                if self.is_private(part) {
                    let name = [field(part, "pattern", self.text), name];
                    let name = name.into_iter().find(|it| !it.is_empty());
                    self.module.private_fields.extend(name.map(str::to_owned));
                }
            }
            let kind = match name {
                _ if has_child(member, "set") => continue,
                _ if !is_function(value) => Kind::Value,
                "constructor" => Kind::Constructor,
                _ if has_child(member, "static") && has_child(member, "get") => Kind::Value,
                _ if has_child(member, "static") => Kind::Function,
                _ if has_child(member, "get") => Kind::Getter,
                _ => Kind::Method,
            };
            self.function(kind, &[class, name], member);
        }
    }

    fn is_private(&self, member: Node<'_>) -> bool {
        named_children(member).iter().any(|it| {
            it.kind() == "accessibility_modifier" && &self.text[it.byte_range()] != "public"
        })
    }

    fn function(&mut self, kind: Kind, names: &[&str], whole: Node<'_>) {
        if !names
            .iter()
            .all(|it| is_identifier(it.trim_start_matches('#')))
        {
            return;
        }
        let node = whole.child_by_field_name("value").unwrap_or(whole);
        let mut parameters = items_of(node, "parameters");
        parameters.extend(node.child_by_field_name("parameter"));
        let names = names.iter().map(|name| (*name).to_owned()).collect();
        // An arrow function has no `arguments`, so the recorder wraps it whole.
        let body = node.child_by_field_name("body");
        let body = body
            .filter(|_| node.kind() != "arrow_function")
            .unwrap_or(node);
        let comment = jsdoc::before(self.text, whole.start_byte());
        self.module.add(Definition {
            parameters: parameters
                .into_iter()
                .map(|it| self.parameter(it, comment))
                .collect(),
            is_async: has_child(node, "async"),
            is_public: !self.is_private(whole),
            body: body.byte_range(),
            ..Definition::new(kind, names, whole, self.text)
        });
    }

    fn parameter(&self, node: Node<'_>, comment: &str) -> Parameter {
        let child = |name: &str| node.child_by_field_name(name);
        let pattern = child("pattern").or(child("left")).unwrap_or(node);
        let name = &self.text[pattern.byte_range()];
        let default = child("value").or(child("right"));
        let is_rest = name.starts_with("...");
        let (declared, is_said_optional) = match field(node, "type", self.text).strip_prefix(':') {
            Some(declared) => (declared.trim(), false),
            None => jsdoc::parameter(comment, name).unwrap_or_default(),
        };
        let is_optional = is_said_optional || node.kind() == "optional_parameter";
        Parameter {
            name: name.trim_start_matches('.').to_owned(),
            declared: declared
                .strip_suffix("[]")
                .filter(|_| is_rest)
                .unwrap_or(declared)
                .to_owned(),
            default: (default.map(|it| default_value(it, self.text)))
                .or(is_optional.then_some(Value::Opaque)),
            is_keyword_only: false,
            is_rest,
        }
    }

    fn type_declaration(&mut self, name: &str, node: Node<'_>) {
        let Some(body) = node
            .child_by_field_name("value")
            .or(node.child_by_field_name("body"))
        else {
            return;
        };
        let members = named_children(body);
        let is_record = matches!(body.kind(), "object_type" | "interface_body")
            && !has_child(node, "extends_type_clause")
            && members.iter().all(|it| it.kind() == "property_signature");
        let fields = members.into_iter().map(|member| Field {
            name: field(member, "name", self.text).to_owned(),
            declared: field(member, "type", self.text)
                .trim_start_matches(':')
                .to_owned(),
            is_public: true,
            is_optional: has_child(member, "?"),
        });
        let body = if is_record {
            TypeBody::Fields(fields.collect())
        } else {
            TypeBody::Alias(self.text[body.byte_range()].to_owned())
        };
        let name = name.to_owned();
        self.module.types.push(TypeDeclaration { name, body });
    }
}

fn is_class(node: Node<'_>) -> bool {
    matches!(
        node.kind(),
        "class" | "class_declaration" | "abstract_class_declaration"
    )
}

pub(super) fn is_identifier(name: &str) -> bool {
    name.starts_with(|it: char| !it.is_ascii_digit())
        && name
            .chars()
            .all(|it| it.is_alphanumeric() || "_$".contains(it))
}
