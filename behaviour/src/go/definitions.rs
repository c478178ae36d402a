//! The functions, constants and types of a Go file.

use tree_sitter::Node;

use shipmoor_lang::paths::stem;

use crate::module::{Definition, Field, Kind, Module, Parameter, TypeBody, TypeDeclaration};
use crate::syntax::{field, items_of, named_children, replace_word};

/// The constraints under which a type parameter can be `int`.
const ALLOW_INT: [&str; 6] = [
    "any",
    "interface{}",
    "comparable",
    "cmp.Ordered",
    "constraints.Ordered",
    "constraints.Integer",
];

pub(super) fn read(root: Node<'_>, text: &str, module: &mut Module) {
    // The constants of each named type.
    let mut members: Vec<(&str, &str)> = Vec::new();
    for node in named_children(root) {
        match node.kind() {
            "function_declaration" | "method_declaration" => function(node, text, module),
            "type_declaration" => {
                let specs = named_children(node).into_iter();
                module
                    .types
                    .extend(specs.filter_map(|it| declaration(it, text)));
            }
            "const_declaration" | "var_declaration" => {
                let mut declared = "";
                for spec in specs(node) {
                    let name = field(spec, "name", text);
                    // A constant with no value repeats the one before it.
                    if spec.child_by_field_name("value").is_some() {
                        declared = field(spec, "type", text);
                    }
                    if spec.kind() == "const_spec" && name != "_" {
                        members.push((declared, name));
                    }
                    module.add(Definition {
                        is_public: is_exported(name),
                        ..Definition::new(Kind::Value, vec![name.to_owned()], spec, text)
                    });
                }
            }
            _ => {}
        }
    }
    for declaration in &mut module.types {
        let own = members
            .iter()
            .filter(|(declared, _)| *declared == declaration.name);
        let own: Vec<_> = own.map(|(_, name)| (*name).to_owned()).collect();
        if !own.is_empty() {
            declaration.body = TypeBody::Members(own);
        }
    }
}

fn specs(declaration: Node<'_>) -> Vec<Node<'_>> {
    let children = named_children(declaration).into_iter();
    let specs = children.flat_map(|it| match it.kind() {
        "var_spec_list" => named_children(it),
        _ => vec![it],
    });
    specs.collect()
}

fn function(node: Node<'_>, text: &str, module: &mut Module) {
    let name = field(node, "name", text);
    let receiver = parameters(node, "receiver", text).pop();
    let declared = receiver.as_ref().map_or("", |it| &it.declared);
    let owner = receiver
        .as_ref()
        .map(|it| it.declared.trim_start_matches('*'));
    let names = owner.into_iter().chain([name]).map(str::to_owned).collect();
    let systems = [
        "windows", "darwin", "js", "wasm", "plan9", "freebsd", "arm64", "386",
    ];
    let is_conditional = text.contains("//go:build")
        || systems
            .iter()
            .any(|it| stem(&module.path).ends_with(&format!("_{it}")));
    let generics = parameters(node, "type_parameters", text);
    let concrete = |declared: &str| {
        let names = generics.iter().map(|it| &it.name);
        names.fold(declared.to_owned(), |text, name| {
            replace_word(&text, name, "int")
        })
    };
    let takes_int = generics
        .iter()
        .all(|it| ALLOW_INT.contains(&it.declared.as_str()));
    let obstacle = if !takes_int || declared.contains('[') {
        Some("it is generic")
    } else if is_conditional {
        Some("it is compiled only under some conditions")
    } else if receiver.is_none() && matches!(name, "init" | "main") {
        Some("only Go itself calls it")
    } else {
        None
    };
    let Some(body) = node.child_by_field_name("body") else {
        return;
    };
    let kind = if receiver.is_some() {
        Kind::Method
    } else {
        Kind::Function
    };
    let mut parameters = parameters(node, "parameters", text);
    for parameter in &mut parameters {
        parameter.declared = concrete(&parameter.declared);
    }
    module.add(Definition {
        parameters,
        receiver_name: receiver
            .as_ref()
            .map(|it| it.name.clone())
            .unwrap_or_default(),
        type_arguments: vec!["int".to_owned(); generics.len()],
        receiver: declared.to_owned(),
        returns: concrete(&results(node, text)),
        is_public: is_exported(name),
        obstacle,
        body: body.byte_range(),
        ..Definition::new(kind, names, node, text)
    });
}

/// Without their names.
fn results(function: Node<'_>, text: &str) -> String {
    let written = field(function, "result", text);
    if !written.starts_with('(') {
        return written.to_owned();
    }
    let results = parameters(function, "result", text).into_iter();
    match &results.map(|it| it.declared).collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        several => format!("({})", several.join(", ")),
    }
}

fn parameters(function: Node<'_>, list: &str, text: &str) -> Vec<Parameter> {
    let mut parameters = Vec::new();
    for node in items_of(function, list) {
        let is_rest = node.kind() == "variadic_parameter_declaration";
        let declared = field(node, "type", text);
        for name in names(node, text) {
            parameters.push(Parameter {
                name: name.to_owned(),
                declared: if is_rest {
                    format!("[]{declared}")
                } else {
                    declared.to_owned()
                },
                is_rest,
                ..Parameter::default()
            });
        }
    }
    parameters
}

/// The names that share one type; a blank one where there is none.
fn names<'t>(node: Node<'_>, text: &'t str) -> Vec<&'t str> {
    let mut cursor = node.walk();
    let names = node.children_by_field_name("name", &mut cursor);
    let names: Vec<_> = names.map(|it| &text[it.byte_range()]).collect();
    if names.is_empty() { vec!["_"] } else { names }
}

fn declaration(spec: Node<'_>, text: &str) -> Option<TypeDeclaration> {
    let node = spec.child_by_field_name("type")?;
    let body = if node.kind() == "struct_type" {
        let mut fields = Vec::new();
        for member in named_children(node).into_iter().flat_map(named_children) {
            fields.extend(names(member, text).into_iter().map(|name| Field {
                name: name.to_owned(),
                declared: field(member, "type", text).to_owned(),
                is_public: is_exported(name),
                is_optional: true,
            }));
        }
        // Private fields are never compared, so one stands for all, however they change.
        let count = fields.len();
        fields.retain(|field| field.is_public);
        if fields.len() < count {
            fields.push(Field {
                name: "_".to_owned(),
                declared: String::new(),
                is_public: false,
                is_optional: true,
            });
        }
        TypeBody::Fields(fields)
    } else {
        TypeBody::Alias(text[node.byte_range()].to_owned())
    };
    let name = field(spec, "name", text).to_owned();
    Some(TypeDeclaration { name, body })
}

fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}
