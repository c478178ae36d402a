//! A function, an option or an error that a criterion asks for by name, and that no code has.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::identifiers::{has_word, is_one_of};
use shipmoor_lang::patterns::pattern;

use crate::diff::sources::{Revision, Sources};
use crate::evidence::Shortfall;
use crate::intent::Criterion;

/// Code can give or take these without naming them.
const TYPES: &str = "str string int integer float number bool boolean bytes list array dict map \
    object tuple set none null nil undefined true false snake_case camelcase pascalcase";

pub(super) fn find(criterion: &Criterion, sources: &Sources) -> Option<Shortfall> {
    let mut names = asked_for(&criterion.text).into_iter();
    let name = names.find(|name| !is_in_the_code(&name.to_lowercase(), sources))?;
    Some(Shortfall::MissingName(name.to_owned()))
}

/// The names in backticks, each without what it belongs to.
fn asked_for(criterion: &str) -> Vec<&str> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:\w+\.)*([A-Za-z_]\w+)(?:\(.*|[:=] ?(?:true|false|\d+))?$"));
    // What follows may name something that is ruled out, or lies elsewhere.
    static TURN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(instead|rather|not|no|never|without|so that|because|since|like|such as|for example|for instance|e\.g)\b|n['’]t\b",
        )
    });
    let request = TURN.split(criterion).next().unwrap_or(criterion);
    let spans = request.split('`').skip(1).step_by(2);
    let names = spans.filter_map(|span| Some(NAME.captures(span)?.get(1)?.as_str()));
    Vec::from_iter(names.filter(|name| !is_one_of(&name.to_lowercase(), TYPES)))
}

/// The change's own comments and docs do not count. A name that it removes does.
fn is_in_the_code(name: &str, sources: &Sources) -> bool {
    let has_it = |text: &str| has_word(&text.to_lowercase(), name);
    let has_it_at =
        |revision, path: &str| sources.text(revision, path).is_some_and(|it| has_it(&it));
    let is_code = |path: &str| FileKind::of(path).is_none_or(|it| it == FileKind::Manifest);
    let mut changed = sources.changed.iter().filter(|file| is_code(&file.path));
    let mut all = sources.paths(Revision::Head).iter();
    changed.any(|it| has_it(&sources.code(&it.path)) || has_it_at(Revision::Base, &it.old_path))
        || all.any(|path| {
            has_it(path)
                || (is_code(path) && !sources.is_changed(path) && has_it_at(Revision::Head, path))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_the_work_must_bring_is_asked_for() {
        for (criterion, expected) in [
            ("`Cache.forget(sku)` raises `Unknown`", "forget Unknown"),
            ("`negate: true` inverts a rule", "negate"),
            ("`mean` gives 0 instead of `ZeroDivisionError`", "mean"),
            ("`KEY=value` and `a-b` come back as a `str`", ""),
        ] {
            assert_eq!(asked_for(criterion).join(" "), expected);
        }
    }
}
