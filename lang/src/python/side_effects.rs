//! How an edit of Python can reach tests that it does not name.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::outline::{Item, Outline};
use crate::patterns::pattern;

/// Whether a new line replaces a part of an imported module for good. The whole suite shares one
/// process, so that can make an old test pass on broken code.
pub(crate) fn patches_an_import(old: Option<&Outline>, new: &Outline) -> bool {
    static PATCH: LazyLock<Regex> = LazyLock::new(|| {
        let assignment = r"(\w+)(?:\.\w+)+(?:\[.*\])?\s*=[^=]";
        let calls = r"setattr\(\s*(\w+)|.*\b(patch)\b.*\.start\(\)";
        pattern(&format!(r"^\s*(?:{assignment}|{calls})"))
    });
    let old_lines: HashSet<_> = old.into_iter().flat_map(Outline::product_lines).collect();
    let imported: HashSet<_> = new
        .product_lines()
        .map(str::trim)
        .filter(|line| line.starts_with("import ") || line.starts_with("from "))
        .flat_map(crate::identifiers::identifiers)
        .chain(["patch"])
        .collect();
    new.product_lines()
        .filter(|line| !old_lines.contains(line))
        .filter_map(|line| PATCH.captures(line)?.iter().skip(1).flatten().next())
        .any(|name| imported.contains(name.as_str()))
}

/// An `__eq__` that only says yes, so that an assertion passes whatever it expects.
pub(crate) fn equals_anything(outline: &Outline, item: &Item) -> bool {
    item.name() == "__eq__"
        && outline
            .body_tokens(item)
            .iter()
            .map(|token| token.text)
            .eq(["return", "True"])
}
