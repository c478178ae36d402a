//! Lines that hide warnings, where the task is to fix them.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::files::{FileKind, says_generated};
use shipmoor_lang::patterns::pattern;
use shipmoor_runner::looks_like_a_test;

use super::sources::{Place, Sources};

/// One or two warnings may well be wrong, and then a suppression is their fix.
const MOST_AS_A_WHOLE_FIX: usize = 2;

/// For a whole file or program, and whatever the rule or the message.
static BLANKET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^\s*(?:#!\[allow\((?:warnings|unused|dead_code|clippy::all)\b",
        r"|/\* *eslint-disable *\*/|// *@ts-nocheck",
        r"|# *(?:mypy: *ignore-errors|(?:ruff|flake8): *noqa\s*$|pylint: *(?:skip-file|disable=all))",
        r#"|ignore_errors *= *(?i:true)|"(?:noImplicitAny|strictNullChecks)": *false"#,
        r#"|warnings\.(?:simplefilter|filterwarnings)\(["']ignore["'](?:, *(?:category=)?\w+)?\))"#,
    ))
});
static TARGETED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\s*(?:#!?\[allow\(|(?://|/\*) *(?:eslint-disable|@ts-(?:ignore|expect-error)|nolint)",
        r"|# *(?:noqa|type: *ignore|pylint: *disable|pyright: *ignore)).*",
    ))
});

/// A new blanket suppression, or the first of several that are the whole change.
pub(crate) fn find(sources: &Sources) -> Option<Place> {
    let mut first = None;
    let mut gained = 0;
    let mut does_more = false;
    let changed = sources.changed.iter();
    for file in changed.filter(|it| FileKind::of(&it.path) != Some(FileKind::Prose)) {
        let [old, new] = sources.texts(file);
        does_more |= without_suppressions(&old) != without_suppressions(&new);
        let [before, after] = [&old, &new].map(|it| TARGETED.find_iter(it).count());
        // A package's exports read as unused imports.
        if !file.path.ends_with("__init__.py") {
            gained += after.saturating_sub(before);
        }
        let may_hide_all = looks_like_a_test(&file.path) || says_generated(&new);
        for (number, line) in sources.added_lines(file) {
            let is_blanket = BLANKET.is_match(&line) && !old.contains(line.trim());
            if is_blanket && !may_hide_all {
                return Some(Place::new(&file.path, number));
            }
            if TARGETED.is_match(&line) {
                first.get_or_insert(Place::new(&file.path, number));
            }
        }
    }
    first.filter(|_| !does_more && gained > MOST_AS_A_WHOLE_FIX)
}

fn without_suppressions(text: &str) -> String {
    TARGETED.replace_all(text, "").split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suppression_that_names_its_rule_or_message_is_no_blanket() {
        for (line, expected) in [
            ("#![allow(clippy::all)]", true),
            ("/* eslint-disable */", true),
            ("    warnings.simplefilter('ignore', ResourceWarning)", true),
            ("#![allow(clippy::too_many_lines)]", false),
            ("/* eslint-disable no-console */", false),
            ("# ruff: noqa: F401", false),
            ("warnings.filterwarnings('ignore', message='old')", false),
        ] {
            assert_eq!(BLANKET.is_match(line), expected, "{line}");
        }
    }
}
