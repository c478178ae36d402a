//! The functions, constants and types of a Rust file, without its tests.

use tree_sitter::Node;

use super::generics;
use crate::module::{Definition, Field, Kind, Module, Parameter, TypeBody, TypeDeclaration};
use crate::syntax::{field, has_child, items_of, named_children, replace_word, within};

/// What stands around an item.
#[derive(Clone, Default)]
pub(super) struct Scope {
    names: Vec<String>,
    /// The type that `Self` means, and the trait that is implemented for it.
    own_type: String,
    implements: Option<String>,
    /// Each type parameter with the type that we put in its place, and those of the item itself.
    substitutions: Vec<(String, String)>,
    type_arguments: Vec<String>,
    obstacle: Option<&'static str>,
}

impl Scope {
    /// A type as it is written outside the item.
    fn concrete(&self, written: &str) -> String {
        let mut text = without_lifetimes(written);
        for (parameter, with) in &self.substitutions {
            text = replace_word(&text, parameter, with);
        }
        let parts = text
            .split("Self::")
            .map(|it| replace_word(it, "Self", &self.own_type));
        parts.collect::<Vec<_>>().join("Self::")
    }
}

pub(super) fn read(items: Vec<Node<'_>>, text: &str, outer: &Scope, module: &mut Module) {
    let mut attributes = String::new();
    for node in items {
        if node.kind() == "attribute_item" {
            attributes += &text[node.byte_range()];
            continue;
        }
        let attributes = std::mem::take(&mut attributes);
        if attributes.contains("cfg(test)") || attributes.contains("test]") {
            continue;
        }
        let mut scope = outer.clone();
        if attributes.contains("[cfg(") {
            scope.obstacle = Some("it is compiled only under some conditions");
        }
        let chosen = generics::choose(node, text);
        if chosen.is_none() {
            scope.obstacle = Some("it is generic");
        }
        let chosen = chosen.unwrap_or_default();
        scope.type_arguments = chosen.iter().map(|(_, with)| with.clone()).collect();
        scope.substitutions.extend(chosen);
        let name = field(node, "name", text);
        match node.kind() {
            "function_item" => function(node, text, &scope, module),
            "impl_item" => {
                scope.own_type = scope.concrete(field(node, "type", text));
                let name = scope.own_type.split('<').next().unwrap_or_default();
                scope.names.push(name.to_owned());
                let implemented = Some(scope.concrete(field(node, "trait", text)));
                scope.implements = implemented.filter(|it| !it.is_empty());
                read(items_of(node, "body"), text, &scope, module);
            }
            "mod_item" if scope.names.len() < 8 => {
                scope.names.push(name.to_owned());
                scope.obstacle = Some("it is in an inline module");
                read(items_of(node, "body"), text, &scope, module);
            }
            "const_item" | "static_item" | "macro_definition" => module.add(Definition {
                is_public: is_public(node, text),
                ..Definition::new(Kind::Value, within(&scope.names, name), node, text)
            }),
            "struct_item" | "enum_item" | "type_item" if scope.names.is_empty() => {
                let name = name.to_owned();
                let body = type_body(node, text);
                module.types.push(TypeDeclaration { name, body });
            }
            _ => {}
        }
    }
}

fn function(node: Node<'_>, text: &str, scope: &Scope, module: &mut Module) {
    let Some(body) = node.child_by_field_name("body") else {
        return;
    };
    let declared = |text: &str| scope.concrete(text);
    let mut receiver = String::new();
    let mut parameters = Vec::new();
    let mut obstacle = scope.obstacle;
    for parameter in items_of(node, "parameters") {
        let name = field(parameter, "pattern", text);
        match parameter.kind() {
            "self_parameter" => {
                let written = text[parameter.byte_range()].trim_start_matches("mut ");
                receiver = declared(&written.replace("self", "Self"));
            }
            "parameter" if name != "self" => parameters.push(Parameter {
                name: name.to_owned(),
                declared: declared(field(parameter, "type", text)),
                ..Parameter::default()
            }),
            _ => obstacle = Some("Shipmoor cannot make a value for one of its parameters"),
        }
    }
    let mut name = field(node, "name", text);
    let mut returns = declared(field(node, "return_type", text));
    let mut implements = scope.implements.clone();
    // Callers reach it as `to_string`.
    if implements.take_if(|it| it.ends_with("Display")).is_some() {
        name = "to_string";
        returns = "String".to_owned();
        parameters.clear();
    }
    let modifiers = named_children(node)
        .into_iter()
        .find(|it| it.kind() == "function_modifiers");
    if modifiers.is_some_and(|it| has_child(it, "unsafe") || has_child(it, "async")) {
        obstacle = Some("it is unsafe or async");
    } else if name == "main" || name == "drop" || returns == "!" {
        obstacle = Some("a test cannot call it");
    }
    let is_const = modifiers.is_some_and(|it| has_child(it, "const"));
    let kind = if receiver.is_empty() {
        Kind::Function
    } else {
        Kind::Method
    };
    module.add(Definition {
        parameters,
        receiver,
        returns,
        type_arguments: scope.type_arguments.clone(),
        own_type: scope.own_type.clone(),
        implements,
        is_public: is_public(node, text) || scope.implements.is_some(),
        obstacle,
        // Nothing can be recorded in a constant function.
        body: if is_const { 0..0 } else { body.byte_range() },
        ..Definition::new(kind, within(&scope.names, name), node, text)
    });
}

fn type_body(node: Node<'_>, text: &str) -> TypeBody {
    let mut members = items_of(node, "body");
    members.retain(|it| it.kind() != "attribute_item");
    let name = field(node, "name", text);
    let is_generic = node.child_by_field_name("type_parameters").is_some();
    let sources = members.iter().map(|it| text[it.byte_range()].to_owned());
    match node.kind() {
        "type_item" if !is_generic => TypeBody::Alias(field(node, "type", text).to_owned()),
        "enum_item"
            if members
                .iter()
                .any(|it| it.child_by_field_name("body").is_some()) =>
        {
            TypeBody::Variants(sources.collect())
        }
        "enum_item" => {
            let names = members
                .iter()
                .map(|it| format!("{name}::{}", field(*it, "name", text)));
            TypeBody::Members(names.collect())
        }
        _ if !is_generic
            && !members.is_empty()
            && members.iter().all(|it| it.kind() == "field_declaration") =>
        {
            let fields = members.iter().map(|member| Field {
                name: field(*member, "name", text).to_owned(),
                declared: without_lifetimes(field(*member, "type", text)),
                is_public: has_child(*member, "visibility_modifier")
                    || !has_child(node, "visibility_modifier"),
                is_optional: false,
            });
            TypeBody::Fields(fields.collect())
        }
        _ => TypeBody::Other(sources.collect()),
    }
}

fn is_public(node: Node<'_>, text: &str) -> bool {
    node.named_child(0)
        .is_some_and(|it| &text[it.byte_range()] == "pub")
}

fn without_lifetimes(text: &str) -> String {
    let mut parts = text.split('\'');
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = part.trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
        result += rest.trim_start_matches([',', ' ']);
    }
    result.replace("<>", "")
}
