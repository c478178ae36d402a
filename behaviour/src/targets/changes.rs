//! What differs between the two sides' definitions.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::module::{Definition, Module, Parameter, TypeBody};
use crate::project::Side;
use crate::sources::Sources;
use crate::types::{Function, Resolver};
use crate::value::Value;

#[derive(Clone)]
pub(super) struct Located {
    pub(super) module: Rc<Module>,
    pub(super) definition: Rc<Definition>,
}

impl Located {
    pub(super) fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.definition, &other.definition)
    }

    pub(super) fn function(&self, sources: &Sources<'_>, side: Side) -> Function {
        Resolver::new(sources, side, &self.module).function(&self.definition)
    }
}

pub(super) fn definitions(module: Rc<Module>) -> impl Iterator<Item = Located> {
    let definitions = module.definitions.clone().into_iter();
    definitions.filter_map(move |definition| {
        let holds = module
            .find(&definition)
            .is_some_and(|it| Rc::ptr_eq(it, &definition));
        holds.then(|| Located {
            module: Rc::clone(&module),
            definition,
        })
    })
}

pub(super) fn changed_definitions(sources: &Sources<'_>) -> Vec<Located> {
    let modules = sources.changed_paths();
    let modules = modules.filter_map(|path| sources.module(Side::Head, path));
    let mut changed: Vec<_> = modules.flat_map(definitions).collect();
    changed.retain(|new| {
        at_base(sources, new).is_none_or(|old| {
            old.definition.fingerprint != new.definition.fingerprint
                || old.definition.names != new.definition.names
        })
    });
    changed
}

/// The same definition at base: in the same file, or in the file or the class that it moved from.
pub(super) fn at_base(sources: &Sources<'_>, new: &Located) -> Option<Located> {
    let find = |side: Side, path: &str| {
        let module = sources.module(side, path)?;
        let definition = Rc::clone(module.find(&new.definition)?);
        Some(Located { module, definition })
    };
    let in_other_file = || {
        let mut moved = (sources.changed_paths())
            .filter(|path| find(Side::Head, path).is_none())
            .filter_map(|path| find(Side::Base, path));
        moved.next().filter(|_| moved.next().is_none())
    };
    find(Side::Base, &new.module.path)
        .or_else(in_other_file)
        .or_else(|| in_other_class(sources, new))
}

/// A method that moved to a base class is still called on objects of the class that it left.
fn in_other_class(sources: &Sources<'_>, new: &Located) -> Option<Located> {
    if sources.language.is_compiled() || !new.definition.has_receiver() {
        return None;
    }
    definitions(sources.module(Side::Base, &new.module.path)?).find(|old| {
        old.definition.has_receiver()
            && old.definition.name() == new.definition.name()
            && new.module.find(&old.definition).is_none()
    })
}

/// Whether a call that is written for one side means the same on the other.
pub(super) fn same_shape(sources: &Sources<'_>, old: &Function, new: &Function) -> bool {
    let (before, after) = (&old.definition, &new.definition);
    let is_moved = |(index, parameter): (usize, &Parameter)| {
        let position = after
            .parameters
            .iter()
            .position(|it| it.name == parameter.name);
        position.is_some_and(|position| position != index) && !parameter.is_keyword_only
    };
    let Some(added) = after.parameters.get(before.parameters.len()..) else {
        return false;
    };
    if before.kind != after.kind
        || before.is_async != after.is_async
        || before.parameters.iter().enumerate().any(is_moved)
        || added.iter().any(|it| it.default.is_none())
    {
        return false;
    }
    let types = |function: &Function, side: Side| {
        let resolver = Resolver::new(sources, side, &function.module);
        let returns = resolver.resolve(&function.definition.returns);
        let all = function
            .parameters
            .iter()
            .chain([&function.receiver, &returns]);
        all.map(|it| it.summary()).collect::<Vec<_>>()
    };
    !sources.language.is_compiled() || types(old, Side::Base) == types(new, Side::Head)
}

/// The literals of both versions, and of the constants and helpers in the same file that they use.
pub(super) fn constants(sources: &Sources<'_>, new: &Located) -> Vec<Value> {
    const WEIGHT_OF_CHANGED: usize = 4;
    let old = at_base(sources, new);
    let mut constants = Vec::new();
    let sides = [(Some(new), old.as_ref()), (old.as_ref(), Some(new))];
    for (located, other) in sides {
        let Some(Located { module, definition }) = located else {
            continue;
        };
        let other = other.map_or("", |it| &it.module.text[it.definition.span.clone()]);
        for (value, offset) in definition.constants.iter().take(200) {
            let is_kept = other.contains(module.line_at(*offset));
            let weight = if is_kept { 1 } else { WEIGHT_OF_CHANGED };
            constants.extend(std::iter::repeat_n(value.clone(), weight));
        }
        let used = module.definitions.iter().filter(|it| {
            it.name() != definition.name() && definition.identifiers.contains(it.name())
        });
        let used = used.flat_map(|it| it.constants.iter().take(40));
        constants.extend(used.map(|(value, _)| value.clone()).take(100));
    }
    constants
}

/// Private fields, and the types that are not declared alike on both sides.
pub(super) fn hidden_names(sources: &Sources<'_>) -> BTreeSet<String> {
    let modules = |side| {
        let paths = sources.changed_paths();
        paths.filter_map(move |path| sources.module(side, path))
    };
    let mut hidden = BTreeSet::new();
    for (side, other) in [(Side::Base, Side::Head), (Side::Head, Side::Base)] {
        let others: Vec<_> = modules(other).collect();
        for module in modules(side) {
            hidden.extend(module.private_fields.iter().cloned());
            for declaration in &module.types {
                let mut twins = others.iter().flat_map(|module| &module.types);
                if twins.any(|it| it.name == declaration.name && it.body == declaration.body) {
                    continue;
                }
                hidden.insert(declaration.name.clone());
                // A member of an enum prints as its own name alone.
                if let TypeBody::Members(members) | TypeBody::Variants(members) = &declaration.body
                {
                    let names = members.iter().filter_map(|it| {
                        let name = it.rsplit("::").next()?;
                        name.split(['(', '{', ' ']).next()
                    });
                    hidden.extend(names.map(str::to_owned));
                }
            }
        }
    }
    hidden
}
