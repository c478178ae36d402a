//! Uses that remain of something that the task wants gone everywhere.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::edit::product_code;
use shipmoor_lang::files::{is_a_migration, is_tooling, says_generated};
use shipmoor_lang::identifiers::{has_word, is_one_of};
use shipmoor_lang::paths::stem;
use shipmoor_lang::patterns::pattern;

use super::sources::{Place, Revision, Sources};
use crate::intent::unwanted::Unwanted;

const EXPORTS: [&str; 3] = ["module.exports", "export {", "__all__"];

/// What is left, and its first place.
pub(crate) fn find(sources: &Sources, unwanted: &Unwanted) -> Option<(String, Place)> {
    let mut paths = sources
        .product_sources()
        .filter(|it| !is_tooling(it) && !is_a_migration(it));
    paths.find_map(|path| {
        let text = sources.text(Revision::Head, path)?;
        if says_generated(&text) || text.lines().all(|it| use_in(it, unwanted).is_none()) {
            return None;
        }
        let code = sources.code(path);
        let product = product_code(path, &code);
        let excused = excused_lines(sources, path, unwanted);
        let mut lines = code
            .lines()
            .zip(1..)
            .filter(|(_, at)| !excused.iter().any(|it| it.contains(at)));
        lines.find_map(|(line, number)| {
            let what = use_in(line, unwanted).filter(|_| product.contains(line.trim()))?;
            Some((what, Place::new(path, number)))
        })
    })
}

/// The old name's own definition may stay for other callers, with its export. A substitute may be
/// built on what it replaces.
fn excused_lines(sources: &Sources, path: &str, unwanted: &Unwanted) -> Vec<Range<usize>> {
    let Some(outline) = sources.outline(Revision::Head, path) else {
        return Vec::new();
    };
    let lines_of = |name: &str| {
        let named = outline.items().iter().filter(|it| it.name() == name);
        Vec::from_iter(named.map(|item| item.lines.clone()))
    };
    match unwanted {
        Unwanted::Prints if is_one_of(stem(path), "log logs logger logging Logger") => {
            Vec::from_iter(outline.items().iter().map(|item| item.lines.clone()))
        }
        Unwanted::Prints | Unwanted::Text(_) => Vec::new(),
        Unwanted::Name {
            name,
            replacement,
            is_renamed,
        } => {
            let mut excused = lines_of(name);
            if !excused.is_empty() {
                let lines = outline.text().lines().zip(1..);
                let exports =
                    lines.filter(|(line, _)| EXPORTS.iter().any(|it| line.starts_with(it)));
                excused.extend(exports.map(|(_, at)| at..at + 1));
            }
            let substitute = replacement.as_deref().filter(|_| !is_renamed);
            excused.extend(substitute.into_iter().flat_map(lines_of));
            excused
        }
    }
}

fn use_in(line: &str, unwanted: &Unwanted) -> Option<String> {
    static PRINTS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^\s*(print|console\.log|println!|fmt\.Print(?:ln|f)?|System\.out\.println)\(")
    });
    match unwanted {
        Unwanted::Prints => Some(PRINTS.captures(line)?[1].to_owned()),
        Unwanted::Text(text) => has_word(line, text).then(|| text.clone()),
        Unwanted::Name {
            name, replacement, ..
        } => {
            let is_an_alias = replacement.as_ref().is_some_and(|it| has_word(line, it));
            is_used(line, name)
                .then(|| name.clone())
                .filter(|_| !is_an_alias)
        }
    }
}

/// A plain word may name other things too, so it counts only where it is called or looked into.
fn is_used(line: &str, name: &str) -> bool {
    let is_plain = name.chars().all(char::is_lowercase);
    let forms = ["(", "."].map(|after| format!("{name}{after}"));
    let starts_an_expression =
        |form: &String| has_word(line, form) && !line.contains(&format!(".{form}"));
    if is_plain {
        forms.iter().any(starts_an_expression)
    } else {
        has_word(line, name)
    }
}
