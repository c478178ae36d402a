//! Chooses a plain type for each type parameter, where its bounds allow one.

use tree_sitter::Node;

use crate::syntax::{field, named_children, split};

/// Both `i64` and `String` have these.
const COMMON: &str = "Clone Debug Default Display Eq Hash Ord PartialEq PartialOrd Send Sync \
    Sized ?Sized ToString";
const OF_TEXT: [&str; 3] = ["AsRef<str>", "Into<String>", "AsRef<[u8]>"];

/// Each type parameter of a function or an `impl`, with its type; `None` if one has no such type.
pub(super) fn choose(item: Node<'_>, text: &str) -> Option<Vec<(String, String)>> {
    let list = field(item, "type_parameters", text);
    let mut parameters = split(
        list.get(1..list.len().saturating_sub(1))
            .unwrap_or_default(),
        ',',
    );
    parameters.retain(|it| !it.starts_with('\''));
    let clause = named_children(item)
        .into_iter()
        .find(|it| it.kind() == "where_clause");
    let predicates = clause.map(named_children).unwrap_or_default();
    let predicates = predicates.iter().map(|it| &text[it.byte_range()]);

    let mut chosen: Vec<_> = parameters.iter().map(|it| (name(it), "i64")).collect();
    for predicate in parameters.iter().copied().chain(predicates) {
        let bounds = predicate.split_once(':').map_or("", |(_, bounds)| bounds);
        let own = chosen.iter().position(|(it, _)| *it == name(predicate));
        for bound in split(bounds, '+') {
            let bound = bound.rsplit("::").next()?;
            let is_common = COMMON.split(' ').any(|it| it == bound) || bound.starts_with('\'');
            if OF_TEXT.contains(&bound) {
                chosen[own?].1 = "String";
            } else if !is_common && bound != "Copy" {
                return None;
            }
        }
    }
    let owned = chosen
        .into_iter()
        .map(|(name, with)| (name.to_owned(), with.to_owned()));
    Some(owned.collect())
}

fn name(predicate: &str) -> &str {
    predicate.split(':').next().unwrap_or_default().trim()
}
