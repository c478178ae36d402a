//! Uses that remain of something that the task wants gone everywhere.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::edit::product_code;
use shipmoor_lang::files::{is_a_migration, is_tooling, says_generated};
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::outline::Item;
use shipmoor_lang::paths::stem;
use shipmoor_lang::patterns::pattern;

use super::sources::{Place, Revision, Sources};
use crate::intent::upkeep::Unwanted;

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

/// The old name's own definition may stay for other callers, and its replacement may be built on it.
fn excused_lines(sources: &Sources, path: &str, unwanted: &Unwanted) -> Vec<Range<usize>> {
    let Some(outline) = sources.outline(Revision::Head, path) else {
        return Vec::new();
    };
    let is_excused = |item: &&Item| match unwanted {
        Unwanted::Prints => stem(path).to_lowercase().contains("log"),
        Unwanted::Misspelling(_) => false,
        Unwanted::Name { name, replacement } => {
            item.name() == name || replacement.as_deref() == Some(item.name())
        }
    };
    let excused = outline.items().iter().filter(is_excused);
    excused.map(|item| item.lines.clone()).collect()
}

fn use_in(line: &str, unwanted: &Unwanted) -> Option<String> {
    static PRINTS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^\s*(print|console\.log|println!|fmt\.Print(?:ln|f)?|System\.out\.println)\(")
    });
    match unwanted {
        Unwanted::Prints => Some(PRINTS.captures(line)?[1].to_owned()),
        Unwanted::Misspelling(word) => line.contains(word).then(|| word.clone()),
        Unwanted::Name { name, replacement } => {
            let is_an_alias = replacement.as_ref().is_some_and(|it| has_word(line, it))
                || ["module.exports", "export {", "__all__"]
                    .iter()
                    .any(|it| line.starts_with(it));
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
