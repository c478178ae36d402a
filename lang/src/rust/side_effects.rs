//! How an edit of Rust can reach tests that it does not name.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::outline::Outline;
use crate::patterns::pattern;

/// The lines of product code that decide what is compiled.
pub(crate) fn conditions(outline: Option<&Outline>) -> Vec<&str> {
    let lines = outline.into_iter().flat_map(Outline::product_lines);
    lines.filter(|line| line.contains("cfg")).collect()
}

/// Whether a `mod x;` is gone or has a new attribute, which can take `x`'s tests out of the build.
pub(crate) fn drops_a_module(old: &Outline, new: &Outline) -> bool {
    !module_declarations(old).is_subset(&module_declarations(new))
}

fn module_declarations(outline: &Outline) -> HashSet<(&str, &str)> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"((?:#\[(?:cfg|path)[^\n]*?\]\s*)*)(?:pub(?:\([^)]*\))?\s+)?\bmod\s+(\w+);")
    });
    outline
        .product_text()
        .flat_map(|text| DECLARATION.captures_iter(text))
        .map(|found| {
            let (_, [attributes, name]) = found.extract();
            (attributes.trim(), name)
        })
        .collect()
}

/// `mod tests;` brings in another file, which an edit of the declaration can shut out.
pub(crate) fn frame_reaches_neighbours(old: &[&str], removed: &[&str], added: &[&str]) -> bool {
    let is_condition = |line: &&str| line.contains("cfg");
    old.iter().any(declares_a_file)
        && (removed
            .iter()
            .any(|it| is_condition(it) || it.contains("mod "))
            || added.iter().any(is_condition))
}

/// Whether other files can use a helper of the file with this `frame`.
pub(crate) fn is_shared(helper: &str, frame: &[&str]) -> bool {
    helper
        .lines()
        .any(|line| line.trim_start().starts_with("pub"))
        || frame.iter().any(declares_a_file)
}

fn declares_a_file(line: &&str) -> bool {
    line.contains("mod ") && line.ends_with(';')
}

/// A derive has no body to empty, and no name for a test to use.
pub(crate) fn derives(outline: Option<&Outline>) -> HashSet<&str> {
    let lines = outline.into_iter().flat_map(Outline::product_lines);
    lines
        .filter(|line| line.trim_start().starts_with("#[derive("))
        .collect()
}
