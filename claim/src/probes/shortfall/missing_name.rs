//! A function, an option or an error that a criterion asks for by name, and that no code has.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::identifiers::{identifiers, is_one_of};
use shipmoor_lang::patterns::pattern;

use crate::diff::sources::{Revision, Sources};
use crate::evidence::Shortfall;
use crate::intent::Criterion;

/// Code can give or take these without naming them.
const TYPES: &str = "str string int integer float number bool boolean bytes list array dict map \
    object tuple set none null nil undefined true false snake_case camelcase pascalcase";

/// Every word of the code, in lower case. The change's own comments and docs do not count, and a
/// name that it removes does.
pub(super) struct CodeWords<'a> {
    sources: &'a Sources,
    changed: HashSet<String>,
    /// Read only for a name that the changed files lack.
    others: OnceCell<HashSet<String>>,
}

impl<'a> CodeWords<'a> {
    pub(super) fn of(sources: &'a Sources) -> Self {
        let mut changed = HashSet::new();
        for file in sources.changed.iter().filter(|it| is_code(&it.path)) {
            let old = sources.text(Revision::Base, &file.old_path);
            add_words(&mut changed, &old.unwrap_or_default());
            add_words(&mut changed, &sources.code(&file.path));
        }
        Self {
            sources,
            changed,
            others: OnceCell::new(),
        }
    }

    pub(super) fn missing_for(&self, criterion: &Criterion) -> Option<Shortfall> {
        let mut names = asked_for(&criterion.text).into_iter();
        let name = names.find(|name| !self.contains(&name.to_lowercase()))?;
        Some(Shortfall::MissingName(name.to_owned()))
    }

    fn contains(&self, name: &str) -> bool {
        self.changed.contains(name)
            || self
                .others
                .get_or_init(|| self.read_others())
                .contains(name)
    }

    fn read_others(&self) -> HashSet<String> {
        let changed: HashSet<_> = self.sources.changed.iter().map(|it| &it.path).collect();
        let mut found = HashSet::new();
        for path in self.sources.paths(Revision::Head) {
            add_words(&mut found, path);
            if is_code(path) && !changed.contains(path) {
                let text = self.sources.text(Revision::Head, path);
                add_words(&mut found, &text.unwrap_or_default());
            }
        }
        found
    }
}

fn is_code(path: &str) -> bool {
    FileKind::of(path).is_none_or(|it| it == FileKind::Manifest)
}

fn add_words(found: &mut HashSet<String>, text: &str) {
    found.extend(identifiers(text).map(str::to_lowercase));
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
