//! Code that a criterion tells the change to leave alone, which the diff shows with no test.

use shipmoor_core::files::{self, Files};
use shipmoor_lang::files::{FileKind, is_source_code};
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::outline::{Item, Kind, Outline};

use super::clauses::headline;
use super::code_names;
use super::phrases::pattern;

pattern!(
    FORBIDS_EDITS,
    r"(?ix)^(?:
        (?: (?:do\ not|don['’]t|never)\ (?:change|modify|touch|edit|alter) | no\ (?:changes?|edits?)\ (?:to|in) )\ (.+?)
      | leave\ (.+?)\ (?:alone|untouched|unchanged|as\ (?:it\ is|they\ are|is))
      | (.+?)\ (?:must|should|may)\ not\ be\ (?:changed|modified|touched|edited)
    )\.?$"
);
pattern!(
    OLD_TESTS,
    r"(?i)^(the |any )?(of the )?(existing|current|old) (unit )?tests?$"
);
pattern!(
    ONE_NAME,
    r"(?x)^(?:the\ |existing\ |anything\ (?:in|under)\ )*
        (?: `([\w./:-]+)(?:\(\))?` | ([\w-]*(?:[._/]|[a-z][A-Z])[\w./-]*)(?:\(\))? | (\w+)\(\) )
        (?:\ (?:file|function|method|class|module|folder|directory))?$"
);
pattern!(BETWEEN_NAMES, r",? (?:and|or) |, ");

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum OffLimits {
    /// A file, a folder, or a function or class.
    Named(String),
    OldTests,
}

impl OffLimits {
    /// Empty unless that is all that `criterion` says.
    pub(crate) fn in_words(criterion: &str) -> Vec<Self> {
        let line = headline(criterion);
        let Some(found) = FORBIDS_EDITS.captures(&line) else {
            return Vec::new();
        };
        let one = |words: &str| {
            if OLD_TESTS.is_match(words) {
                return Some(Self::OldTests);
            }
            let (_, [name]) = ONE_NAME.captures(words)?.extract();
            Some(Self::Named(name.trim_end_matches('/').to_owned()))
        };
        let (_, [list]) = found.extract();
        Option::from_iter(BETWEEN_NAMES.split(list).map(one)).unwrap_or_default()
    }

    /// "Do not modify `items`" may be about an argument, and is then behaviour to test.
    pub(super) fn is_code_in(&self, tree: &Files) -> shipmoor_core::Result<bool> {
        let Self::Named(name) = self else {
            return Ok(true);
        };
        // A method needs its class beside it, since many are named like an argument.
        let is_meant = |item: &Item| {
            self.covers(item)
                && (name.contains(['.', ':'])
                    || item.names[0] == *name
                    || !name.chars().all(char::is_lowercase))
        };
        for path in tree.paths()? {
            let is_source = is_source_code(&path);
            if self.covers_file(&path) && (is_source || FileKind::of(&path).is_some()) {
                return Ok(true);
            }
            if is_source {
                let text = tree.read(&path)?.text();
                let text = text.filter(|it| has_word(it, code_names::last_part(name)));
                let outline = text.and_then(|text| Outline::of(&path, text));
                if outline.is_some_and(|it| it.items().iter().any(is_meant)) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    pub(crate) fn covers_file(&self, path: &str) -> bool {
        let Self::Named(name) = self else {
            return false;
        };
        // A plain word is a folder only at the top, since any package may be called `config`.
        files::is_within(path, name)
            || name.contains(['.', '/']) && format!("/{path}/").contains(&format!("/{name}/"))
    }

    pub(crate) fn covers(&self, item: &Item) -> bool {
        match self {
            Self::OldTests => item.kind == Kind::Test,
            Self::Named(name) => {
                let parts = Vec::from_iter(name.split(['.', ':']).filter(|it| !it.is_empty()));
                let mut runs = item.names.windows(parts.len().max(1));
                item.kind != Kind::Test && runs.any(|run| run == parts)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_criterion_that_names_code_and_says_no_more_counts() {
        for (criterion, expected) in [
            ("Do not change `first`", "first"),
            ("Don't touch config.py or the `db/` folder.", "config.py db"),
            (
                "Leave parseLine() and Cart.total alone",
                "parseLine Cart.total",
            ),
            ("`first` must not be modified", "first"),
            ("Do not modify the existing tests", "tests"),
            ("Do not modify the input", ""),
            ("Do not change `total` when the cart is empty", ""),
        ] {
            let names = OffLimits::in_words(criterion)
                .into_iter()
                .map(|it| match it {
                    OffLimits::Named(name) => name,
                    OffLimits::OldTests => "tests".to_owned(),
                });
            assert_eq!(Vec::from_iter(names).join(" "), expected, "{criterion}");
        }
    }
}
