//! The project's own types: where each is declared, and how a caller gets a value of it.

use std::cmp::Reverse;
use std::rc::Rc;

use shipmoor_lang::identifiers::has_word;

use super::{FieldType, Function, Maker, Resolver, Shape, Type, bare};
use crate::module::{Definition, Field, Kind, Module, TypeBody};
use crate::syntax::split;
use crate::value::Value;

const MOST_METHODS: usize = 48;

impl Resolver<'_> {
    /// A constructor comes before a literal, as it keeps invariants.
    pub(super) fn declared(&self, text: &str) -> Shape {
        let name = text.split('<').next().unwrap_or_default();
        let scope = self.scope(name);
        let mut found = scope
            .iter()
            .filter_map(|it| Some((it, it.type_named(name)?)));
        let Some((module, body)) = found.next() else {
            return Shape::Unknown;
        };
        let is_compiled = self.sources.language.is_compiled();
        if is_compiled && !self.is_near(module) && !has_word(&self.home.text, name) {
            return Shape::Unknown;
        }
        let is_open = match body {
            TypeBody::Fields(fields) => fields.iter().all(|field| field.is_public),
            TypeBody::Alias(_) | TypeBody::Members(_) => true,
            _ => false,
        };
        if is_compiled
            && self.finds_makers
            && let Some(constructor) = self.constructor(&scope, text)
            && !(is_open && constructor.parameters.is_empty())
        {
            let methods = self.methods(&scope, text);
            return Shape::Made(Rc::new(Maker {
                constructor,
                methods,
            }));
        }
        let resolver = Resolver { module, ..*self };
        match body {
            _ if text != name => Shape::Unknown,
            TypeBody::Alias(text) => resolver.resolve(text).shape,
            TypeBody::Members(members) => Shape::OneOf(members.iter().map(Value::source).collect()),
            TypeBody::Fields(fields) if is_open || starts_as_zero(&scope, name, fields) => {
                resolver.fields(fields)
            }
            _ => Shape::Unknown,
        }
    }

    fn fields(&self, fields: &[Field]) -> Shape {
        let public = fields.iter().filter(|field| field.is_public);
        let types = public.map(|field| FieldType {
            name: field.name.clone(),
            declared: self.resolve(&field.declared),
            is_optional: field.is_optional,
        });
        Shape::Fields(types.collect())
    }

    /// The files that declare the type and its methods, this one first. Imports are not followed,
    /// so other files count only if the name means one type in all of them.
    fn scope(&self, name: &str) -> Vec<Rc<Module>> {
        let language = self.sources.language;
        let own = self.module.path.as_str();
        let is_package = language.shares_names(own, own);
        let mut paths = self.sources.files_declaring(name);
        if is_package {
            let neighbours = self.sources.product_paths();
            let neighbours = neighbours.filter(|path| language.shares_names(path, own));
            paths = neighbours.map(str::to_owned).collect();
        }
        paths.retain(|path| path != own && package(path) == package(own));
        let others = paths
            .iter()
            .filter_map(|it| self.sources.module(self.side, it));
        let mut scope: Vec<_> = [Rc::clone(self.module)].into_iter().chain(others).collect();
        let declarations = scope.iter().filter(|it| it.type_named(name).is_some());
        if !is_package && declarations.count() > 1 {
            scope.truncate(1);
        }
        scope
    }

    /// Whether a call in the home file sees this file's names with no import.
    fn is_near(&self, module: &Module) -> bool {
        let home = &self.home.path;
        module.path == *home || self.sources.language.shares_names(&module.path, home)
    }

    /// One that reads text can make the most values, and the tests know which is the usual one.
    fn constructor(&self, scope: &[Rc<Module>], text: &str) -> Option<Function> {
        let candidates = self.functions(scope, |definition| {
            definition.kind == Kind::Function
                && (definition.is_public || definition.name().starts_with("new"))
                && bare(unwrapped(&definition.returns)) == text
        });
        candidates.into_iter().min_by_key(|function| {
            let reads_text =
                matches!(&function.parameters[..], [it] if matches!(it.shape, Shape::Str));
            let uses = self.sources.uses_in_tests(function.definition.name());
            (function.parameters.is_empty(), !reads_text, Reverse(uses))
        })
    }

    fn methods(&self, scope: &[Rc<Module>], text: &str) -> Vec<Function> {
        let uses = |definition: &Definition| self.sources.uses_in_tests(definition.name());
        let mut methods = self.functions(scope, |definition| {
            let receiver = &definition.receiver;
            let is_getter = definition.parameters.is_empty() && !definition.returns.is_empty();
            let can_change =
                receiver.starts_with("&mut ") || receiver.starts_with('*') && !is_getter;
            can_change
                && bare(receiver) == text
                && definition.is_public
                && definition.implements.is_none()
                && definition.type_arguments.is_empty()
                && uses(definition) > 0
        });
        methods.sort_by_key(|method| Reverse(uses(&method.definition)));
        methods.truncate(MOST_METHODS);
        methods
    }

    /// The wanted functions of plain values that the home file can call.
    fn functions(
        &self,
        scope: &[Rc<Module>],
        is_wanted: impl Fn(&Definition) -> bool,
    ) -> Vec<Function> {
        let mut functions = Vec::new();
        for module in scope {
            let resolver = Resolver {
                module,
                finds_makers: false,
                ..*self
            };
            let is_in_reach = |it: &Definition| {
                let needs_no_import = it
                    .implements
                    .as_ref()
                    .is_none_or(|it| it.ends_with("FromStr"));
                self.is_near(module) || it.is_public && !it.own_type.is_empty() && needs_no_import
            };
            let definitions = module.definitions.iter().filter(|it| {
                is_wanted(it)
                    && it.obstacle.is_none()
                    && is_in_reach(it)
                    && !it.parameters.iter().any(|parameter| parameter.is_rest)
            });
            functions.extend(definitions.map(|it| resolver.function(it)));
        }
        functions.retain(|function| function.parameters.iter().all(is_plain));
        functions
    }
}

/// The folder of a crate or a package, as far as the path tells.
fn package(path: &str) -> &str {
    path.split_once("src/").map_or("", |(root, _)| root)
}

/// A result type without the error or the option around it.
fn unwrapped(returns: &str) -> &str {
    match returns.split_once(['(', '<']) {
        Some(("", rest)) => rest.strip_suffix(", error)").unwrap_or_default(),
        Some((wrapper, rest)) if wrapper.ends_with("Result") || wrapper == "Option" => {
            let arguments = split(rest.strip_suffix('>').unwrap_or_default(), ',');
            arguments.first().copied().unwrap_or_default()
        }
        _ => returns,
    }
}

/// Callers start from the zero value of an exported Go struct that no function gives them.
fn starts_as_zero(scope: &[Rc<Module>], name: &str, fields: &[Field]) -> bool {
    let mut definitions = scope.iter().flat_map(|module| &module.definitions);
    let gives_one = |it: &Definition| !it.has_receiver() && has_word(&it.returns, name);
    fields.iter().all(|field| field.is_optional)
        && name.starts_with(char::is_uppercase)
        && !definitions.any(|it| gives_one(it))
}

fn is_plain(declared: &Type) -> bool {
    match &declared.shape {
        Shape::List(inner) | Shape::Optional(inner) => is_plain(inner),
        Shape::Any | Shape::Unknown => false,
        _ => true,
    }
}
