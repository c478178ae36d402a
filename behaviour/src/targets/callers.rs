//! The functions through which a change in another can be seen.

use std::rc::Rc;

use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::paths::stem;

use super::changes::{Located, definitions};
use crate::module::{Definition, Kind};
use crate::project::Side;
use crate::sources::Sources;

/// The definitions at head that use this one's name: in its own file first, the public ones first.
pub(super) fn callers(sources: &Sources<'_>, callee: &Located) -> Vec<Located> {
    let name = callee.definition.called_as();
    let home = callee.module.path.as_str();
    let can_see = |path: &str| {
        path == home
            || callee.definition.is_public
            || sources.language.shares_names(path, home)
            || {
                // Python and Rust let another file use a private name, if it imports it.
                let text = sources.text(Side::Head, path).unwrap_or_default();
                has_word(&text, stem(home)) || text.contains("use super::")
            }
    };
    let mut callers: Vec<_> = (sources.product_paths())
        .filter(|path| {
            sources
                .text(Side::Head, path)
                .is_some_and(|it| has_word(&it, name))
        })
        .filter(|path| can_see(path))
        .take(50)
        .filter_map(|path| sources.module(Side::Head, path))
        .flat_map(definitions)
        .filter(|it| it.definition.identifiers.contains(name) && !it.is(callee))
        .collect();
    // An object literal names its own methods.
    callers.retain(|it| it.definition.names != callee.definition.owner());
    callers.sort_by_key(|it| (it.module.path != home, !it.definition.is_public));
    callers
}

/// The methods without parameters of a changed method's class: they show what it did to the object.
pub(super) fn siblings(changed: &Located) -> Vec<Located> {
    let definition = &changed.definition;
    if !matches!(definition.kind, Kind::Method | Kind::Constructor) {
        return Vec::new();
    }
    let is_observer = |other: &Definition| {
        other.has_receiver()
            && other.is_public
            && other.owner() == definition.owner()
            && (other.parameters.is_empty() || definition.kind == Kind::Constructor)
    };
    let all = definitions(Rc::clone(&changed.module));
    all.filter(|it| is_observer(&it.definition))
        .take(4)
        .collect()
}
